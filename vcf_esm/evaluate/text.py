"""An evaluation as text for people."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby

import numpy as np

from vcf_esm.base.text import counted
from vcf_esm.evaluate.analysis import PER_GENE, Comparison, Evaluation, Result, missense_llr
from vcf_esm.evaluate.bands import Band
from vcf_esm.evaluate.labels import BENIGN, CLASSES, PATHOGENIC, UNCERTAIN
from vcf_esm.evaluate.mixture import FEWEST_VUS
from vcf_esm.evaluate.statistics import FEWEST_MEASUREMENTS, PR_AUC, ROC_AUC, SENSITIVITY, SPEARMAN

_LISTED_GENES, _LISTED_REASONS = 10, 15


def metric_title(metric: str, group: str) -> str:
    return {
        ROC_AUC: "ROC-AUC",
        PR_AUC: "balanced PR-AUC",
        SENSITIVITY: "sensitivity at 5% false positives",
        SPEARMAN: "Spearman",
        PER_GENE[ROC_AUC]: f"mean ROC-AUC per {group}",
        PER_GENE[SPEARMAN]: f"mean Spearman per {group}",
    }[metric]


def printable(text: str) -> str:
    """Replace what cannot be printed, so that a name can neither steer a terminal nor break a line."""
    return "".join(letter if letter.isprintable() else "?" for letter in text)


def as_text(evaluation: Evaluation) -> str:
    """Write the summary that the command prints."""
    lines = list(_overview(evaluation))
    for result in evaluation.results:
        lines += ["", *_result(result, evaluation.variants.group)]
    lines += _mixture(evaluation)
    if evaluation.warnings:
        lines += ["", "Warnings", *(f"  {warning}" for warning in evaluation.warnings)]
    return "".join(printable(line).rstrip() + "\n" for line in lines)


def _aligned(rows: Sequence[Sequence[str]]) -> Iterator[str]:
    width = max((len(row[0]) for row in rows), default=0)
    return (f"  {title:<{width}}  {value}" for title, value in rows)


def _overview(evaluation: Evaluation) -> Iterator[str]:
    variants = evaluation.variants
    model = f", scores of {variants.model}" if variants.model else ""
    yield f"{variants.source}: against {variants.assay or variants.truth}{model}"
    classes = Counter(variant.truth for variant in variants.kept)
    listed = "" if variants.assay else f" ({', '.join(f'{classes[name]:,} {name}' for name in CLASSES)})"
    used, left_out = len(variants.kept), variants.left_out.total()
    yield f"{used + left_out:,} variants: {used:,} scored{listed}, {left_out:,} left out"
    reasons = variants.left_out.most_common(_LISTED_REASONS)
    rest = left_out - sum(count for _, count in reasons)
    if rest:
        reasons.append(("for other reasons", rest))
    yield from (f"  {count:>7,}  {reason}" for reason, count in reasons)
    yield "Brackets hold 95% intervals. A figure with none rests on too few data."
    if variants.assay:
        yield "Spearman is positive where score and assay agree on what is damaging."


def _size(counts: dict[str, int]) -> str:
    names = (PATHOGENIC, BENIGN) if PATHOGENIC in counts else ("variants",)
    return ", ".join(f"{counts[name]:,} {name}" for name in names)


def _result(result: Result, group: str) -> Iterator[str]:
    counts, sample = result.counts(), result.sample
    size = _size(counts)
    yield f"{result.kind.capitalize()}: {result.score}, {result.subset}"
    if counts["genes"]:
        size += f" in {counted(counts['genes'], group)}"
    if not result.figures:
        need = f"{FEWEST_MEASUREMENTS} measurements that vary" if sample.is_assay else "both classes"
        yield f"  {size}; a figure needs {need}"
        return
    if sample.metrics[0] in result.figures and sample.resampled:
        size += f"; {sample.resampled} are resampled"
    yield f"  {size}"
    rows = _figure_rows(result, group)
    if counts["genes"] > 1:
        rows += _gene_rows(result)
    yield from _aligned(rows)
    if result.bands:
        yield f"  {'ESM_POINTS':>10}  {'pathogenic':>10}  {'benign':>6}  {'likelihood ratio':<28}  needed"
        yield from map(_band, result.bands)
    for other, comparisons in groupby(result.comparisons, lambda comparison: comparison.other):
        yield f"  against {other}, on the variants that have both"
        yield from _aligned([_comparison(comparison, group) for comparison in comparisons])


def _figure_rows(result: Result, group: str) -> list[tuple[str, str]]:
    rows = []
    for metric, estimate in result.figures.items():
        text = f"{estimate}"
        if metric in PER_GENE.values():
            text += f", over {len(result.genes):,}"
        if metric == SENSITIVITY and result.threshold is not None:
            side = "above" if result.score.high_is_damaging else "below"
            text += f", at {result.threshold:zg} or {side}"
        rows.append((metric_title(metric, group), text))
    return rows


def _gene_rows(result: Result) -> list[tuple[str, str]]:
    """List the genes with the most variants."""
    largest = sorted(result.genes, key=lambda figure: -len(figure.rows))[:_LISTED_GENES]
    rows = []
    for gene, places, estimate in largest:
        rows.append((f"  {gene[:50]}", f"{estimate}, {_size(result.sample.counts(places))}"))
    if len(result.genes) > len(largest):
        rows.append((f"  and {len(result.genes) - len(largest):,} more", "in genes.tsv, with -o"))
    return rows


def ratio_text(band: Band) -> str:
    """Write a band's likelihood ratio with its interval."""
    interval = "no interval" if band.low is None else f"{_ratio(band.low)} to {_ratio(band.high)}"
    return f"{_ratio(band.likelihood_ratio)} ({interval})"


def _ratio(ratio: float | None) -> str:
    if ratio is None:
        return "inf"
    return f"{ratio:.3g}" if ratio < 100 else f"{ratio:.0f}"


def _band(band: Band) -> str:
    points, verdict = "0", ""
    if band.points:
        points, verdict = f"{band.points:+}", f"{band.needed:.3g}: {band.verdict}"
    return f"  {points:>10}  {band.pathogenic:>10,}  {band.benign:>6,}  {ratio_text(band):<28}  {verdict}"


def _comparison(comparison: Comparison, group: str) -> tuple[str, str]:
    p_value = "" if comparison.p_value is None else f", p = {comparison.p_value:.2g}"
    return (
        f"  {metric_title(comparison.metric, group)} of {comparison.variants:,} variants",
        f"{comparison.ours:.3f} - {comparison.theirs:.3f} = {comparison.difference:+z.3f}{p_value}",
    )


def _mixture(evaluation: Evaluation) -> Iterator[str]:
    mixture, count = evaluation.mixture, len(missense_llr(evaluation.variants, UNCERTAIN))
    if not count:
        return
    yield from ("", "Missense VUS: two Gaussians fitted to ESM_LLR")
    if mixture is None:
        yield f"  {count:,} VUS; the estimate needs {FEWEST_VUS} with varied scores"
        return
    yield f"  {count:,} VUS"
    rows = [("pathogenic share", f"{mixture.pathogenic_share:.0%}")]
    for title, component, label in (
        ("damaging component", mixture.damaging, PATHOGENIC),
        ("tolerated component", mixture.tolerated, BENIGN),
    ):
        known = missense_llr(evaluation.variants, label)
        beside = f"; labelled {label}: mean {np.mean(known):.1f}" if len(known) else ""
        rows.append((title, f"mean {component.mean:.1f}, s.d. {component.sd:.1f}{beside}"))
    yield from _aligned(rows)
    if not mixture.beats_one_gaussian:
        yield "  One Gaussian fits as well as two (BIC), so do not rely on this share."
    yield "  The fit uses no labels: the share holds only if the components resemble the labelled classes."
