"""Accuracy figures with bootstrap intervals. Here every score is higher where it is worse.

A resample is a row of weights: how often each variant was drawn. Scores are then sorted only once.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vcf_esm.base.bootstrap import resample_groups
from vcf_esm.errors import UsageError

Floats = NDArray[np.float64]
Rows = NDArray[np.intp]
FALSE_POSITIVES = 0.05
FEWEST_TO_RESAMPLE = 5
"""Of genes, or of the variants of each class. A bootstrap of fewer gives far too narrow an interval."""
FEWEST_MEASUREMENTS = 10
_CELLS_AT_ONCE = 2**16
ROC_AUC, PR_AUC, SENSITIVITY, SPEARMAN = "roc_auc", "balanced_pr_auc", "sensitivity_at_5pct_fp", "spearman"


@dataclass(frozen=True)
class Settings:
    """How the intervals are resampled, and which genes get a figure of their own."""

    resamples: int = 1000
    seed: int = 0
    min_labels: int = 1
    """How many of each class a gene needs for an AUC of its own."""

    def __post_init__(self) -> None:
        if self.resamples < 100 or self.seed < 0 or self.min_labels < 1:
            raise UsageError("--resamples must be 100 or more, --min-labels 1 or more, and --seed 0 or more")


class Estimate(NamedTuple):
    """A figure with its interval."""

    value: float
    low: float | None = None
    high: float | None = None
    """With `low`, the 95% interval; None where the data are too few for one."""

    def __format__(self, spec: str) -> str:
        spec = spec or ".3f"
        interval = " (no interval)" if self.low is None else f" ({self.low:{spec}} to {self.high:{spec}})"
        return f"{self.value:{spec}}{interval}"


class GeneFigure(NamedTuple):
    """The figure of one gene or assay, and the rows that it rests on."""

    gene: str
    rows: Rows
    estimate: Estimate


def with_interval(value: float, resampled: Floats) -> Estimate:
    """Add the percentile interval of the resamples to a figure.

    There is none if they all agree, as under perfect separation: that shows no certainty.
    """
    if not len(resampled):
        return Estimate(float(value))
    low, high = np.percentile(resampled, [2.5, 97.5]).tolist()
    return Estimate(float(value), low, high) if high - low > 1e-9 else Estimate(float(value))


def mean_of(values: Floats, settings: Settings) -> Estimate:
    """Average the figures of several genes or assays, and resample those for the interval."""
    count = settings.resamples if len(values) >= FEWEST_TO_RESAMPLE else 0
    weights = resample_groups(np.arange(len(values)), count, np.random.default_rng(settings.seed))
    return with_interval(values.mean(), weights @ values / len(values))


class _Ranking:
    """Variants from the highest value down, in groups of equal ones."""

    def __init__(self, values: Floats) -> None:
        distinct, self.group_of, sizes = np.unique(-values, return_inverse=True, return_counts=True)
        self.values, self._order, self._ends = -distinct, np.argsort(self.group_of), sizes.cumsum()

    def running(self, weights: Floats) -> Floats:
        """In each resample, the weight down to the end of each group, after a first 0."""
        sums = np.zeros((len(weights), len(self._order) + 1))
        np.cumsum(weights.take(self._order, 1), 1, out=sums[:, 1:])
        return sums if len(self._ends) == len(self._order) else sums.take(np.append(0, self._ends), 1)

    def rates(self, truth: Floats, weights: Floats) -> tuple[Floats, Floats]:
        """Compute the rates of false and of true positives at each threshold, in each resample."""
        false, true = self.running(weights * (1 - truth)), self.running(weights * truth)
        return false / false[:, -1:], true / true[:, -1:]

    def centred_ranks(self, weights: Floats) -> Floats:
        running = self.running(weights)
        return (running[:, 1:] + running[:, :-1] - running[:, -1:]).take(self.group_of, 1)


def _row_products(first: Floats, second: Floats) -> Floats:
    products: Floats = np.einsum("ij,ij->i", first, second)
    return products


def curves(truth: Floats, scores: Floats) -> tuple[Floats, Floats, Floats]:
    """False and true positive rates at each threshold, and the thresholds."""
    ranking = _Ranking(scores)
    false, true = ranking.rates(truth, np.ones((1, len(truth))))
    return false[0], true[0], np.append(np.inf, ranking.values)


def balanced_precision(false: Floats, true: Floats) -> Floats:
    """The precision if both classes were as common, at every threshold that calls something."""
    precision: Floats = true[..., 1:] / np.maximum(true + false, 1e-300)[..., 1:]
    return precision


def threshold_of(truth: Floats, scores: Floats) -> float | None:
    """The mildest score of a pathogenic variant that is caught within the allowed false positives."""
    false, true, thresholds = curves(truth, scores)
    best = int(true[false <= FALSE_POSITIVES].argmax())
    return float(thresholds[best]) if best else None


@dataclass(frozen=True)
class Sample:
    """The truth about some variants: 1 or 0 for labels, or measurements of which higher is worse."""

    truth: Floats
    genes: NDArray[np.str_]
    """Empty where not known."""
    is_assay: bool
    settings: Settings

    @property
    def metrics(self) -> tuple[str, ...]:
        return (SPEARMAN,) if self.is_assay else (ROC_AUC, PR_AUC, SENSITIVITY)

    def counts(self, rows: Rows | slice = slice(None)) -> dict[str, int]:
        total, pathogenic = len(self.truth[rows]), int(self.truth[rows].sum())
        classes = {} if self.is_assay else {"pathogenic": pathogenic, "benign": total - pathogenic}
        return {"variants": total, **classes}

    @cached_property
    def is_measurable(self) -> bool:
        return len(set(self.truth)) > 1 and (not self.is_assay or len(self.truth) >= FEWEST_MEASUREMENTS)

    @cached_property
    def rows_by_gene(self) -> dict[str, Rows]:
        names, sizes = np.unique(self.genes, return_counts=True)
        groups = np.split(np.argsort(self.genes, kind="stable"), sizes.cumsum())
        return {str(gene): rows for gene, rows in zip(names, groups, strict=False) if gene}

    @cached_property
    def resampled(self) -> str | None:
        """Say what is resampled: genes if there are enough, since a gene's variants are not independent."""
        strata = self._strata(np.arange(len(self.truth)))
        if all(len(set(self.genes[rows]) - {""}) >= FEWEST_TO_RESAMPLE for rows in strata):
            return "genes"
        return "variants" if min(map(len, strata)) >= FEWEST_TO_RESAMPLE else None

    def figures(self, scores: Floats) -> dict[str, Estimate]:
        point, resampled = self.bootstrap(self._measure(scores, self.metrics))
        return dict(zip(self.metrics, map(with_interval, point, resampled), strict=True))

    def difference(self, first: Floats, second: Floats) -> tuple[float, float, Estimate, float | None]:
        """Each score's main figure, their difference over the same resamples, and its two-sided p-value."""
        one, other = (self._measure(scores, self.metrics[:1]) for scores in (first, second))
        point, resampled = self.bootstrap(lambda weights: one(weights) + other(weights))
        (ours, theirs), gaps = point.tolist(), resampled[0] - resampled[1]
        gap = with_interval(ours - theirs, gaps)
        if gap.low is None:
            return ours, theirs, gap, None
        rarer_side = int(min((gaps <= 0).sum(), (gaps >= 0).sum()))
        p_value = min(1.0, 2 * (rarer_side + 1) / (len(gaps) + 1))
        return ours, theirs, gap, p_value

    def by_gene(self, scores: Floats, *, intervals: bool = True) -> list[GeneFigure]:
        """ROC-AUC or Spearman within each gene that has enough variants, whatever their scores."""
        fewest = FEWEST_MEASUREMENTS if self.is_assay else self.settings.min_labels
        figures = []
        for gene, rows in self.rows_by_gene.items():
            if len(rows) > 1 and min(map(len, self._strata(rows))) >= fewest and np.ptp(self.truth[rows]):
                own = Sample(self.truth[rows], self.genes[rows], self.is_assay, self.settings)
                figures.append(GeneFigure(gene, rows, own._within_gene(scores[rows], intervals)))
        return figures

    def bootstrap(self, measure: Callable[[Floats], list[Floats]]) -> tuple[Floats, Floats]:
        """Measure the sample and its resamples. Returns the figures, and a row of resamples for each."""
        found = np.hstack([measure(weights) for weights in self._weights()])
        return found[:, 0], found[:, 1:]

    def _within_gene(self, scores: Floats, with_bootstrap: bool) -> Estimate:
        measure = self._measure(scores, self.metrics[:1])
        if with_bootstrap and not self.is_assay:
            (value,), (resampled,) = self.bootstrap(measure)
            return with_interval(value, resampled)
        value = measure(np.ones((1, len(scores))))[0].item()
        if self.is_assay and np.ptp(scores):
            return _with_fisher_interval(value, len(scores))
        return Estimate(value)

    def _measure(self, scores: Floats, metrics: tuple[str, ...]) -> Callable[[Floats], list[Floats]]:
        ranking, measured = _Ranking(scores), _Ranking(self.truth) if self.is_assay else None

        def spearman(weights: Floats) -> list[Floats]:
            """A score that is the same everywhere ranks nothing, and gets 0."""
            assert measured
            ours, theirs = ranking.centred_ranks(weights), measured.centred_ranks(weights)
            spread = np.sqrt(_row_products(ours * weights, ours) * _row_products(theirs * weights, theirs))
            return [_row_products(ours * weights, theirs) / np.maximum(spread, 1e-300)]

        def of_labels(weights: Floats) -> list[Floats]:
            false, true = ranking.rates(self.truth, weights)
            steps = np.diff(true)
            found = [1 - _row_products(steps, false[:, 1:] + false[:, :-1]) / 2]
            if len(metrics) > 1:
                allowed = (false <= FALSE_POSITIVES).sum(1) - 1
                found += (
                    _row_products(steps, balanced_precision(false, true)),
                    true[np.arange(len(true)), allowed],
                )
            return found

        return spearman if self.is_assay else of_labels

    def _strata(self, rows: Rows) -> list[Rows]:
        return [rows] if self.is_assay else [rows[self.truth[rows] == label] for label in (1, 0)]

    def _weights(self) -> Iterator[Floats]:
        """The sample itself, and then its resamples, a few at a time."""
        everything = np.arange(len(self.truth))
        yield np.ones((1, len(everything)))
        if not self.resampled:
            return
        random = np.random.default_rng(self.settings.seed)
        at_once = _CELLS_AT_ONCE // len(everything) + 1
        for done in range(0, self.settings.resamples, at_once):
            weights = self._resample(min(at_once, self.settings.resamples - done), random)
            # A resample whose variants all have the same truth has no figure.
            first_drawn = self.truth[(weights > 0).argmax(1), None]
            yield weights[_row_products(weights, self.truth != first_drawn) > 0]

    def _resample(self, count: int, random: np.random.Generator) -> Floats:
        """Draw whole genes, or else the variants of each class apart."""
        if self.resampled == "genes":
            return resample_groups(self._gene_numbers, count, random)
        weights = np.empty((count, len(self.truth)))
        for rows in self._strata(np.arange(len(self.truth))):
            weights[:, rows] = resample_groups(rows, count, random)
        return weights

    @cached_property
    def _gene_numbers(self) -> Rows:
        """Number the genes. A variant of no known gene gets a number of its own."""
        own_names = np.char.add("\t", np.arange(len(self.genes)).astype(str))
        return np.unique(np.where(self.genes == "", own_names, self.genes), return_inverse=True)[1]


def _with_fisher_interval(correlation: float, count: int) -> Estimate:
    if abs(correlation) >= 1:
        return Estimate(correlation, correlation, correlation)
    centre, reach = math.atanh(correlation), 1.959964 / math.sqrt(count - 3)
    return Estimate(correlation, math.tanh(centre - reach), math.tanh(centre + reach))
