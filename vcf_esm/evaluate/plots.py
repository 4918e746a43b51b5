"""An evaluation as one picture: a row of panels for each kind of change."""

import warnings
from collections.abc import Sequence
from typing import Any, BinaryIO

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from vcf_esm.evaluate.analysis import Evaluation, Result, missense_llr
from vcf_esm.evaluate.labels import UNCERTAIN
from vcf_esm.evaluate.mixture import Mixture
from vcf_esm.evaluate.question import LLR
from vcf_esm.evaluate.statistics import FALSE_POSITIVES, PR_AUC, ROC_AUC, Floats, balanced_precision, curves
from vcf_esm.evaluate.text import metric_title, printable
from vcf_esm.evaluate.variants import LabelledVariants

_DAMAGING, _TOLERATED, _NEUTRAL = "#d55e00", "#0072b2", "#888888"
_NAMED_GENES = 20
# Without the first two, a name with dollar signs would be typeset as a formula.
_STYLE: dict[Any, Any] = {
    "text.parse_math": False,
    "text.usetex": False,
    "font.size": 8,
    "legend.fontsize": 7,
}


def draw(evaluation: Evaluation, stream: BinaryIO) -> None:
    """Write a PNG."""
    variants = evaluation.variants
    by_kind: dict[str, list[Result]] = {}
    for result in evaluation.results:
        if result.figures:
            by_kind.setdefault(result.kind, []).append(result)
    # An assay's scores have a row each, and the curves of labels share one.
    rows = list(by_kind.values())
    if variants.assay:
        rows = [[result] for results in rows for result in results]
    count = max(1, len(rows) + bool(evaluation.mixture))
    with rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        figure = Figure(figsize=(10 if variants.assay else 15, 3.6 * count), layout="constrained")
        strips = figure.subfigures(count, 1, squeeze=False)[:, 0]
        for strip, results in zip(strips, rows, strict=False):
            strip.suptitle(results[0].kind.capitalize(), fontweight="bold")
            *panels, genes = strip.subplots(1, 2 if variants.assay else 4)
            if variants.assay:
                _scatter(panels[0], results[0], variants)
            else:
                _curves(panels[0], panels[1], results)
                _histograms(panels[2], results[0])
            _genes(genes, results[0], variants.group)
        if evaluation.mixture:
            strips[-1].suptitle("Missense VUS", fontweight="bold")
            _mixture(strips[-1].subplots(), evaluation.mixture, missense_llr(variants, UNCERTAIN))
        elif not rows:
            figure.text(0.5, 0.5, "Too few labelled variants to plot", ha="center")
        figure.savefig(stream, format="png", dpi=110)


def _title(result: Result) -> str:
    return f"{result.score.name}, {result.subset}"


def _curves(roc: Axes, precision: Axes, results: Sequence[Result]) -> None:
    for result in results:
        false, true, _ = curves(result.sample.truth, result.scores)
        roc.plot(false, true, label=f"{_title(result)}: {result.figures[ROC_AUC].value:.3f}")
        heights = balanced_precision(false, true)
        label = f"{_title(result)}: {result.figures[PR_AUC].value:.3f}"
        precision.step(true, [heights[0], *heights], where="pre", label=label)
    roc.plot([0, 1], [0, 1], color=_NEUTRAL, linewidth=0.5)
    roc.axvline(FALSE_POSITIVES, color=_NEUTRAL, linewidth=0.5, linestyle=":")
    roc.set(title="ROC", xlabel="false positive rate", ylabel="sensitivity")
    precision.set(
        title="Precision and recall", xlabel="sensitivity", ylabel="balanced precision", ylim=(0, 1.03)
    )
    roc.legend(loc="lower right")
    precision.legend(loc="lower left")


def _histograms(axes: Axes, result: Result) -> None:
    scores = result.scores * result.score.sign
    edges = np.histogram_bin_edges(scores, 30).tolist()
    for label, name, colour in ((0, "benign", _TOLERATED), (1, "pathogenic", _DAMAGING)):
        own = scores[result.sample.truth == label]
        axes.hist(own, edges, density=True, alpha=0.55, color=colour, label=f"{len(own):,} {name}")
    axes.set(title=_title(result), xlabel=str(result.score), ylabel="density")
    axes.legend()


def _scatter(axes: Axes, result: Result, variants: LabelledVariants) -> None:
    assert variants.assay
    rows, title = np.arange(len(result.scores)), _title(result)
    if result.sample.metrics[0] not in result.figures:
        name, rows, _ = max(result.genes, key=lambda figure: len(figure.rows))
        title += f": {printable(name[:40])}, the largest"
    scores = result.scores[rows] * result.score.sign
    measured = result.sample.truth[rows] * variants.assay.sign
    axes.scatter(scores, measured, s=8, alpha=max(0.05, min(0.8, 500 / len(rows))), linewidths=0)
    axes.set(title=title, xlabel=str(result.score), ylabel=printable(str(variants.assay))[-70:])


def _genes(axes: Axes, result: Result, group: str) -> None:
    figures = sorted(result.genes, key=lambda figure: figure.estimate.value)
    axes.set(title=f"{_title(result)}, by {group}", xlabel=metric_title(result.sample.metrics[0], group))
    if not figures:
        axes.text(0.5, 0.5, f"No {group} has enough variants", ha="center", transform=axes.transAxes)
        axes.set_yticks([])
    elif len(figures) > _NAMED_GENES:
        axes.hist([figure.estimate.value for figure in figures], 20, color=_NEUTRAL)
        axes.set(ylabel=f"{group}s")
    else:
        for place, (_, _, (value, low, high)) in enumerate(figures):
            axes.plot(value, place, "o", color=_TOLERATED, fillstyle="none" if low is None else "full")
            if low is not None and high is not None:
                axes.hlines(place, low, high, color=_TOLERATED)
        axes.set_yticks(range(len(figures)), [printable(figure.gene[:30]) for figure in figures])
        axes.set_xlabel(f"{axes.get_xlabel()}, with 95% interval (hollow: too few data)")
        axes.axvline(0 if result.sample.is_assay else 0.5, color=_NEUTRAL, linewidth=0.5)


def _mixture(axes: Axes, mixture: Mixture, llr: Floats) -> None:
    axes.hist(llr, 50, density=True, color=_NEUTRAL, alpha=0.5, label=f"{len(llr):,} VUS")
    grid = np.linspace(llr.min(), llr.max(), 200)
    for name, part, colour in (
        ("damaging", mixture.damaging, _DAMAGING),
        ("tolerated", mixture.tolerated, _TOLERATED),
    ):
        axes.plot(grid, part.density(grid), colour, label=f"{name}: {part.weight:.0%}")
    axes.set(xlabel=LLR, ylabel="density")
    axes.legend()
