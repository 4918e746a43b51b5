"""Accuracy figures with bootstrap intervals. Here every score is higher where it is worse."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.stats import mannwhitneyu, pearsonr, rankdata
from sklearn.metrics import auc, roc_curve

from vcf_esm.errors import UsageError

Floats = NDArray[np.float64]
Rows = NDArray[np.intp]
FALSE_POSITIVES = 0.05
FEWEST_TO_RESAMPLE = 5
"""Of genes, or of the variants of each class. A bootstrap of fewer gives far too narrow an interval."""
FEWEST_MEASUREMENTS = 10
ROC_AUC, PR_AUC, SENSITIVITY, SPEARMAN = "roc_auc", "balanced_pr_auc", "sensitivity_at_5pct_fp", "spearman"


@dataclass(frozen=True)
class Settings:
    resamples: int = 1000
    seed: int = 0
    min_labels: int = 1
    """How many of each class a gene needs for an AUC of its own."""

    def __post_init__(self) -> None:
        if self.resamples < 100 or self.seed < 0 or self.min_labels < 1:
            raise UsageError("--resamples must be 100 or more, --min-labels 1 or more, and --seed 0 or more")


class Estimate(NamedTuple):
    value: float
    low: float | None = None
    high: float | None = None
    """With `low`, the 95% interval; None where the data are too few for one."""

    def __format__(self, spec: str) -> str:
        spec = spec or ".3f"
        interval = " (no interval)" if self.low is None else f" ({self.low:{spec}} to {self.high:{spec}})"
        return f"{self.value:{spec}}{interval}"


class GeneFigure(NamedTuple):
    gene: str
    rows: Rows
    estimate: Estimate


def with_interval(value: float, resampled: Floats) -> Estimate:
    """No interval if the resamples all agree, as under perfect separation: that shows no certainty."""
    if not len(resampled):
        return Estimate(float(value))
    low, high = np.percentile(resampled, [2.5, 97.5]).tolist()
    return Estimate(float(value), low, high) if high - low > 1e-9 else Estimate(float(value))


def mean_of(values: Floats, settings: Settings) -> Estimate:
    """Of one figure for each gene or assay, which are what is resampled."""
    count = settings.resamples if len(values) >= FEWEST_TO_RESAMPLE else 0
    draws = np.random.default_rng(settings.seed).choice(values, (count, len(values)))
    return with_interval(values.mean(), draws.mean(axis=1))


def curves(truth: Floats, scores: Floats) -> tuple[Floats, Floats, Floats]:
    """False and true positive rates at each threshold, and the thresholds."""
    false, true, thresholds = roc_curve(truth, scores, drop_intermediate=False)
    return false, true, thresholds


def balanced_precision(false: Floats, true: Floats) -> Floats:
    """The precision if both classes were as common, at every threshold that calls something."""
    precision: Floats = true[1:] / (true[1:] + false[1:])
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
        groups = pd.Series(self.genes).groupby(self.genes).indices
        return {str(gene): np.asarray(rows) for gene, rows in groups.items() if gene}

    @cached_property
    def resampled(self) -> str | None:
        """Genes where there are enough, because the variants of one gene are not independent."""
        strata = self._strata(np.arange(len(self.truth)))
        if all(len(set(self.genes[rows]) - {""}) >= FEWEST_TO_RESAMPLE for rows in strata):
            return "genes"
        return "variants" if min(map(len, strata)) >= FEWEST_TO_RESAMPLE else None

    def figures(self, scores: Floats) -> dict[str, Estimate]:
        point = self._measure(self.truth, scores)
        draws = [self._measure(self.truth[rows], scores[rows]) for rows in self.resamples()]
        columns = np.reshape(draws, (-1, len(point))).T
        return dict(zip(self.metrics, map(with_interval, point, columns), strict=True))

    def difference(self, first: Floats, second: Floats) -> tuple[float, float, Estimate, float | None]:
        """Each score's main figure, their difference over the same resamples, and its two-sided p-value."""

        def both(rows: Rows) -> tuple[float, float]:
            truth = self.truth[rows]
            return self._measure(truth, first[rows])[0], self._measure(truth, second[rows])[0]

        ours, theirs = both(np.arange(len(first)))
        gaps = np.array([np.subtract(*both(rows)) for rows in self.resamples()])
        gap = with_interval(ours - theirs, gaps)
        rarer_side = int(min((gaps <= 0).sum(), (gaps >= 0).sum()))
        return (
            ours,
            theirs,
            gap,
            None if gap.low is None else min(1.0, 2 * (rarer_side + 1) / (len(gaps) + 1)),
        )

    def by_gene(self, scores: Floats, *, intervals: bool = True) -> list[GeneFigure]:
        """ROC-AUC or Spearman within each gene that has enough variants, whatever their scores."""
        figures = []
        for gene, rows in self.rows_by_gene.items():
            if self.is_assay:
                if len(rows) >= FEWEST_MEASUREMENTS and len(set(self.truth[rows])) > 1:
                    figures.append(GeneFigure(gene, rows, _spearman(self.truth[rows], scores[rows])))
            else:
                classes = [scores[stratum] for stratum in self._strata(rows)]
                if min(map(len, classes)) >= self.settings.min_labels:
                    figures.append(GeneFigure(gene, rows, self._gene_auc(classes, intervals)))
        return figures

    def _gene_auc(self, classes: list[Floats], with_bootstrap: bool) -> Estimate:
        def area(pathogenic: Floats, benign: Floats) -> Floats:
            wins: Floats = mannwhitneyu(pathogenic, benign, axis=-1, method="asymptotic").statistic
            return wins / (len(classes[0]) * len(classes[1]))

        value = float(area(*classes))
        if not with_bootstrap or min(map(len, classes)) < FEWEST_TO_RESAMPLE:
            return Estimate(value)
        random = np.random.default_rng(self.settings.seed)
        draws = [random.choice(scores, (self.settings.resamples, len(scores))) for scores in classes]
        return with_interval(value, area(*draws))

    def _measure(self, truth: Floats, scores: Floats) -> tuple[float, ...]:
        if self.is_assay:
            return (_spearman(truth, scores).value,)
        false, true, _ = curves(truth, scores)
        average_precision = np.diff(true) @ balanced_precision(false, true)
        return float(auc(false, true)), float(average_precision), float(true[false <= FALSE_POSITIVES].max())

    def _strata(self, rows: Rows) -> list[Rows]:
        return [rows] if self.is_assay else [rows[self.truth[rows] == label] for label in (1, 0)]

    def resamples(self) -> Iterator[Rows]:
        random = np.random.default_rng(self.settings.seed)
        everything = np.arange(len(self.truth))
        strata = self._strata(everything)
        # A variant of no known gene is drawn on its own.
        names = np.where(self.genes == "", np.char.add("\t", everything.astype(str)), self.genes)
        distinct, gene_of = np.unique(names, return_inverse=True)
        for _ in range(self.settings.resamples if self.resampled else 0):
            if self.resampled == "genes":
                times = np.bincount(
                    random.integers(len(distinct), size=len(distinct)), minlength=len(distinct)
                )
                rows = np.repeat(everything, times[gene_of])
            else:
                rows = np.concatenate([random.choice(stratum, len(stratum)) for stratum in strata])
            if np.ptp(self.truth[rows]):
                yield rows


def _spearman(truth: Floats, scores: Floats) -> Estimate:
    """With Fisher's interval. A score that is the same everywhere ranks nothing, and gets 0."""
    if not np.ptp(scores):
        return Estimate(0.0)
    result = pearsonr(rankdata(truth), rankdata(scores))
    return Estimate(float(result.statistic), *map(float, result.confidence_interval()))
