"""From variants to figures: each kind of change, each score and each subset apart."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from vcf_esm.base.progress import progress_bar
from vcf_esm.errors import MalformedInputError
from vcf_esm.evaluate.bands import Band, bands_of_points
from vcf_esm.evaluate.labels import PATHOGENIC, UNCERTAIN, UNKNOWN
from vcf_esm.evaluate.mixture import Mixture, fit_mixture
from vcf_esm.evaluate.question import LLR, OWN_SCORES, STOP, Signed
from vcf_esm.evaluate.statistics import (
    ROC_AUC,
    SPEARMAN,
    Estimate,
    Floats,
    GeneFigure,
    Sample,
    Settings,
    mean_of,
    threshold_of,
)
from vcf_esm.evaluate.variants import KINDS, MISSENSE, LabelledVariant, LabelledVariants
from vcf_esm.scoring.table import SCORES

ALL, UNSEEN, SEEN, MAYBE_SEEN = "all", "unseen in training", "seen in training", "perhaps seen in training"
PER_GENE = {ROC_AUC: "mean_gene_roc_auc", SPEARMAN: "mean_gene_spearman"}
_NMD_CALLS = ("escape", "trigger", "uncertain")


@dataclass(frozen=True)
class Comparison:
    """Two scores on the variants that have both."""

    other: Signed
    metric: str
    variants: int
    ours: float
    theirs: float
    difference: Estimate
    p_value: float | None = None


@dataclass
class Result:
    """The figures of one score, on one subset of one kind of change."""

    kind: str
    score: Signed
    subset: str
    sample: Sample
    scores: Floats
    """Turned so that higher is worse."""
    figures: dict[str, Estimate] = field(default_factory=dict)
    """Empty if there is one class only, or too few measurements."""
    threshold: float | None = None
    """On the score's own scale: where the sensitivity is reached."""
    genes: list[GeneFigure] = field(default_factory=list)
    comparisons: list[Comparison] = field(default_factory=list)
    bands: list[Band] = field(default_factory=list)
    """Of the ACMG points that follow from this score."""

    def counts(self) -> dict[str, int]:
        genes = {"genes": len(self.sample.rows_by_gene), "genes_in_mean": len(self.genes)}
        return self.sample.counts() | genes


@dataclass
class Evaluation:
    """All that `evaluate` measured."""

    variants: LabelledVariants
    settings: Settings
    results: list[Result]
    mixture: Mixture | None
    warnings: list[str]


def analyse(variants: LabelledVariants, settings: Settings) -> Evaluation:
    """Measure each of our scores on each kind of change that has it."""
    if not variants.kept:
        reasons = "; ".join(f"{count:,}: {reason}" for reason, count in variants.left_out.most_common(6))
        raise MalformedInputError(
            f"{variants.source} has no variant with {variants.truth} and a score ({reasons or 'no rows'})"
        )
    classified = [variant for variant in variants.kept if variant.truth != UNCERTAIN]
    parts = []
    for kind in KINDS:
        for name in OWN_SCORES:
            scored = [variant for variant in classified if variant.kind == kind and name in variant.scores]
            for subset, members in _subsets(scored, name, variants):
                if members:
                    parts.append((kind, name, subset, members))
    results = []
    with progress_bar("Resampling", len(parts), "scores") as bar:
        for kind, name, subset, members in parts:
            results.append(_result(kind, name, subset, members, variants, settings))
            bar.update()
    mixture = fit_mixture(missense_llr(variants, UNCERTAIN), settings)
    return Evaluation(variants, settings, results, mixture, list(_warnings(variants, results)))


def missense_llr(variants: LabelledVariants, label: str) -> Floats:
    """Gather the LLRs of the missense variants of one class."""
    chosen = (variant for variant in variants.kept if variant.truth == label and variant.kind == MISSENSE)
    return np.array([variant.scores[LLR] for variant in chosen if LLR in variant.scores])


def _subsets(
    members: list[LabelledVariant], name: str, variants: LabelledVariants
) -> Iterator[tuple[str, list[LabelledVariant]]]:
    if OWN_SCORES[name].is_trained:
        # There is no figure for all together, which the training labels would flatter.
        seen = [variant.was_seen(variants.training.get(name)) for variant in members]
        for subset, wanted in ((UNSEEN, False), (SEEN, True), (MAYBE_SEEN, None)):
            yield subset, [variant for variant, found in zip(members, seen, strict=True) if found is wanted]
        return
    yield ALL, members
    if name == STOP and len({variant.truth for variant in members}) > 1:
        for call in _NMD_CALLS:
            yield f"NMD {call}", [variant for variant in members if variant.nmd == call]


def _sample(members: Sequence[LabelledVariant], assay: Signed | None, settings: Settings) -> Sample:
    if assay:
        truth = [float(member.truth) * assay.sign for member in members]
    else:
        truth = [float(member.truth == PATHOGENIC) for member in members]
    genes = np.array([member.gene for member in members], str)
    return Sample(np.array(truth), genes, is_assay=bool(assay), settings=settings)


def _can_pool(sample: Sample, variants: LabelledVariants) -> bool:
    """Whether one figure may cover the whole sample: different assays have different scales."""
    return sample.is_measurable and not (variants.grouped_by_assay and len(set(sample.genes)) > 1)


def _values(figures: list[GeneFigure]) -> Floats:
    return np.array([figure.estimate.value for figure in figures])


def _result(
    kind: str,
    name: str,
    subset: str,
    members: list[LabelledVariant],
    variants: LabelledVariants,
    settings: Settings,
) -> Result:
    score = Signed.of(OWN_SCORES[name])
    sample = _sample(members, variants.assay, settings)
    values = np.array([member.scores[name] for member in members]) * score.sign
    result = Result(kind, score, subset, sample, values)
    if not sample.is_measurable:
        return result
    if _can_pool(sample, variants):
        result.figures = sample.figures(values)
    if not sample.is_assay:
        threshold = threshold_of(sample.truth, values)
        if threshold is not None:
            result.threshold = threshold * score.sign
        if kind == MISSENSE:
            result.bands = _bands(name, members, settings)
    result.genes = sample.by_gene(values)
    if result.genes and len(set(sample.genes)) > 1:
        result.figures[PER_GENE[sample.metrics[0]]] = mean_of(_values(result.genes), settings)
    for rival, rival_values in _rivals(name, members, variants.compare):
        theirs = np.array(rival_values, float) * rival.sign
        shared = np.isfinite(theirs)
        both = Sample(sample.truth[shared], sample.genes[shared], sample.is_assay, settings)
        result.comparisons += compare(both, values[shared], theirs[shared], rival, _can_pool(both, variants))
    return result


def _rivals(
    name: str, members: list[LabelledVariant], others: list[Signed]
) -> Iterator[tuple[Signed, list[float | None]]]:
    """List what a score is compared with: its untrained baseline, and the user's predictors."""
    baseline = SCORES.get(OWN_SCORES[name].baseline)
    if baseline:
        yield Signed.of(baseline), [member.scores.get(baseline.field) for member in members]
    for other in others:
        yield other, [member.others.get(other.name) for member in members]


def _bands(name: str, members: list[LabelledVariant], settings: Settings) -> list[Band]:
    """Measure the bands of the points that this score earns."""
    earning, points = [], []
    for member in members:
        if member.points is not None and member.points_basis == name:
            earning.append(member)
            points.append(member.points)
    sample = _sample(earning, None, settings)
    return bands_of_points(sample, np.array(points)) if sample.is_measurable else []


def compare(
    sample: Sample, ours: Floats, theirs: Floats, other: Signed, pooled: bool = True
) -> list[Comparison]:
    """Compare two scores over all the variants, and gene by gene."""
    metric = sample.metrics[0]
    comparisons = []
    if pooled:
        comparisons.append(Comparison(other, metric, len(ours), *sample.difference(ours, theirs)))
    genes = sample.by_gene(ours, intervals=False) if len(set(sample.genes)) > 1 else []
    if genes:
        our_figures = _values(genes)
        their_figures = _values(sample.by_gene(theirs, intervals=False))
        comparisons.append(
            Comparison(
                other=other,
                metric=PER_GENE[metric],
                variants=sum(len(gene.rows) for gene in genes),
                ours=float(our_figures.mean()),
                theirs=float(their_figures.mean()),
                difference=mean_of(our_figures - their_figures, sample.settings),
            )
        )
    return comparisons


def _warnings(variants: LabelledVariants, results: list[Result]) -> Iterator[str]:
    yield from variants.notes
    yield from _input_warnings(variants)
    if any(SPEARMAN in result.figures and len(result.sample.rows_by_gene) > 1 for result in results):
        yield "Spearman over several genes assumes one scale. If they differ, use the mean per gene."
    yield from _direction_warnings(variants, results)
    yield from _training_warnings(variants, results)


def _input_warnings(variants: LabelledVariants) -> Iterator[str]:
    unknown = sum(count for reason, count in variants.left_out.items() if reason.startswith(UNKNOWN))
    if unknown:
        yield f"{unknown:,} labels were not understood, and their variants are left out."
    repeats = len(variants.kept) - len({(variant.gene, variant.name) for variant in variants.kept})
    if repeats:
        yield f"{repeats:,} rows repeat an earlier variant. Each row counts, so intervals may be too narrow."
    unnamed = sum(not variant.gene for variant in variants.kept)
    if 0 < unnamed < len(variants.kept):
        yield f"{unnamed:,} variants name no {variants.group}, so they are in no figure per {variants.group}."


def _direction_warnings(variants: LabelledVariants, results: list[Result]) -> Iterator[str]:
    """Warn of a score that does worse than chance, which most often has its direction wrong."""
    chance = 0.0 if variants.assay else 0.5
    comparisons = [comparison for result in results for comparison in result.comparisons]
    for other in variants.compare:
        own = [comparison for comparison in comparisons if comparison.other is other]
        if not own:
            yield f"{other.name} is not compared: too few of the scored variants have it."
        elif max(own, key=lambda comparison: comparison.variants).theirs < chance:
            yield f"{other} does worse than chance. Check its direction."
    measured = [result for result in results if result.figures]
    if measured:
        largest = max(measured, key=lambda result: len(result.scores))
        main_figure = next(iter(largest.figures.values()))
        at_best = main_figure.value if main_figure.high is None else main_figure.high
        if at_best < chance:
            truth = variants.assay or f"{variants.truth} (1 is pathogenic)"
            yield f"{largest.score.name} does worse than chance. Check the direction of {truth}."


def _training_warnings(variants: LabelledVariants, results: list[Result]) -> Iterator[str]:
    """Warn where a head may have been trained on proteins that pass as unseen."""
    for name in dict.fromkeys(result.score.name for result in results if result.subset == MAYBE_SEEN):
        cause = "its head is not at hand"
        if name in variants.training:
            cause = "some proteins cannot be identified"
        yield f"Training proteins may flatter {name}: {cause} (see --model, --head and --proteins)."
    trained = [variant for variant in variants.kept if variants.training.keys() & variant.scores]
    if any(variant.symbol and not variant.protein for variant in trained):
        yield (
            "Training proteins were matched by gene symbol alone, so a renamed gene passes as unseen. "
            "With a reference or --proteins they are also matched by sequence."
        )
