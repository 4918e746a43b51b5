"""Whether each band of ACMG points has the likelihood ratio that its points stand for."""

from typing import NamedTuple

import numpy as np

from vcf_esm.acmg.points import RATIO_PER_POINT
from vcf_esm.evaluate.statistics import Floats, Sample


class Band(NamedTuple):
    """The labelled variants that earn one number of points."""

    points: int
    pathogenic: int
    benign: int
    likelihood_ratio: float | None
    """The band's share of the pathogenic variants over its share of the benign. None if it has no benign."""
    low: float | None
    high: float | None
    """With `low`, the 95% interval."""

    @property
    def needed(self) -> float | None:
        """The likelihood ratio that the points stand for."""
        return RATIO_PER_POINT**self.points if self.points else None

    @property
    def verdict(self) -> str | None:
        """`met` or `short` if the whole interval lies on one side of the ratio needed; else `open`."""
        if self.needed is None:
            return None
        is_above = self.low is not None and self.low >= self.needed
        is_below = self.high is not None and self.high <= self.needed
        if is_above == is_below:
            return "open"
        is_met = is_above if self.points > 0 else is_below
        return "met" if is_met else "short"


def bands_of_points(sample: Sample, points: Floats, stands_for: Floats | float = 1) -> list[Band]:
    """Measure the likelihood ratio of each band, from the most points down.

    The sample has both classes. `stands_for` weighs each variant, if the sample is one of a larger set.
    """
    distinct = np.unique(points)[::-1]
    columns = []
    for label in (1, 0):
        is_member = (points[:, None] == distinct) & (sample.truth == label)[:, None]
        weighted = is_member * np.reshape(stands_for, (-1, 1))
        # In each class the weights add up to its variants, which is the scale of the prior below.
        columns.append(weighted * is_member.sum() / weighted.sum())
    cells = np.hstack(columns)
    counts, resampled = sample.bootstrap(lambda weights: list((weights @ cells).T))
    counts = counts.reshape(2, len(distinct))
    resampled = resampled.reshape(2, len(distinct), -1)
    # No resample finds a class in a band that lacks it. Jeffreys' prior gives such a band its doubt.
    prior = np.random.default_rng(sample.settings.seed).gamma(0.5, size=resampled.shape)
    shares = np.maximum(resampled + prior, 0.1) / resampled.sum(1, keepdims=True)
    return [
        _band(int(band), in_band, counts.sum(1), ratios)
        for band, in_band, ratios in zip(distinct, counts.T, shares[0] / shares[1], strict=True)
    ]


def _band(points: int, counts: Floats, totals: Floats, resampled_ratios: Floats) -> Band:
    """`counts` and `totals` are of the pathogenic and of the benign variants."""
    pathogenic_share, benign_share = (counts / totals).tolist()
    low = high = ratio = None
    if len(resampled_ratios):
        low, high = np.percentile(resampled_ratios, [2.5, 97.5]).tolist()
        if not pathogenic_share:
            low = 0.0
    if benign_share:
        ratio = pathogenic_share / benign_share
    else:
        high = None
    return Band(points, round(counts[0]), round(counts[1]), ratio, low, high)
