"""Cut-offs for ACMG points, by the local posterior method of Pejaver et al. 2022."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from scipy.special import logit
from sklearn.linear_model import LogisticRegression

from vcf_esm.acmg.points import MOST_POINTS, RATIO_PER_POINT
from vcf_esm.base.bootstrap import resample_groups

_WINDOW_VARIANTS = 100
# A window of 100 can hold one class alone by luck, and no resampling would then show any doubt.
_WINDOW_SHARE = 0.03
_BOOTSTRAPS = 1000
_CONFIDENCE = 0.95
_STEPS = 1000

Numbers = NDArray[np.float64]


def calibrate(
    scores: Numbers, labels: Numbers, weights: Numbers, genes: NDArray[np.str_]
) -> dict[int, float]:
    """For each number of points that is reached, the mildest score from 0 to 1 that earns it.

    A cut-off holds if, there and at every more extreme score, the one-sided 95% bound of the local
    likelihood ratio reaches the band's. At a fixed prior that is the paper's bound on the posterior.
    Whole genes are resampled, because the variants of one gene are not independent.
    """
    if min(labels.sum(), (1 - labels).sum()) < _WINDOW_VARIANTS:
        return {}
    steps = np.rint(scores * _STEPS).astype(int)
    low, high = _windows(steps)

    def local_share(weight: Numbers) -> Numbers:
        running = np.concatenate([[0], np.bincount(steps, weight, _STEPS + 1).cumsum()])
        share: Numbers = (running[high + 1] - running[low] + 1e-9) / (running[-1] + 1e-9)
        return share

    return _cutoffs(
        [
            local_share(drawn * labels) / local_share(drawn * (1 - labels))
            for drawn in _resamples(weights, genes)
        ]
    )


def calibrate_by_curve(
    log_odds: Numbers, labels: Numbers, weights: Numbers, genes: NDArray[np.str_]
) -> dict[int, float]:
    """As `calibrate`, for labels too few for windows: the local ratio is that of a logistic curve."""
    if min(labels.sum(), (1 - labels).sum()) < _WINDOW_VARIANTS:
        return {}
    grid = logit(np.linspace(0, 1, _STEPS + 1).clip(0.5 / _STEPS, 1 - 0.5 / _STEPS))[:, None]
    ratios = []
    for drawn in _resamples(weights, genes):
        curve = LogisticRegression(C=100).fit(log_odds[:, None], labels, drawn)
        ratios.append(np.exp(curve.decision_function(grid) - logit(np.average(labels, weights=drawn))))
    return _cutoffs(ratios)


def _resamples(weights: Numbers, genes: NDArray[np.str_]) -> Iterator[Numbers]:
    # Numbers are grouped far more quickly than names.
    _, gene_numbers = np.unique(genes, return_inverse=True)
    random = np.random.default_rng(0)
    for _ in range(_BOOTSTRAPS):
        yield weights * resample_groups(gene_numbers, 1, random)[0]


def _cutoffs(ratios: list[Numbers]) -> dict[int, float]:
    """From each resample's local likelihood ratio at every possible score."""
    at_least, at_most = np.quantile(ratios, [1 - _CONFIDENCE, _CONFIDENCE], axis=0)

    cutoffs = {}
    for points in range(1, MOST_POINTS + 1):
        ratio = RATIO_PER_POINT**points
        if reach := int(np.cumprod(at_least[::-1] >= ratio).sum()):
            cutoffs[points] = (_STEPS + 1 - reach) / _STEPS
        if reach := int(np.cumprod(at_most <= 1 / ratio).sum()):
            cutoffs[-points] = (reach - 1) / _STEPS
    return dict(sorted(cutoffs.items()))


def _windows(steps: NDArray[np.int_]) -> tuple[NDArray[np.int_], NDArray[np.int_]]:
    """Around each possible score, the narrowest interval that holds enough variants."""
    centres = np.arange(_STEPS + 1)
    count = max(_WINDOW_VARIANTS, round(_WINDOW_SHARE * len(steps)))
    radius = np.array([np.partition(abs(steps - centre), count - 1)[count - 1] for centre in centres])
    return np.maximum(centres - radius, 0), np.minimum(centres + radius, _STEPS)
