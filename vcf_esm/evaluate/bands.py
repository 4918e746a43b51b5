"""Whether each band of ACMG points has the likelihood ratio that its points stand for."""

from typing import NamedTuple

import numpy as np

from vcf_esm.acmg.points import RATIO_PER_POINT
from vcf_esm.evaluate.statistics import Floats, Sample


class Band(NamedTuple):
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
        return RATIO_PER_POINT**self.points if self.points else None

    @property
    def verdict(self) -> str | None:
        if self.needed is None:
            return None
        if self.low is None:
            return "open"
        above, below = self.low >= self.needed, self.high is not None and self.high <= self.needed
        return "open" if above == below else "met" if above == (self.points > 0) else "short"


def bands_of_points(sample: Sample, points: Floats, stands_for: Floats | float = 1) -> list[Band]:
    """From the most points down. The sample has both classes."""
    given = np.unique(points)[::-1]
    members = [(points[:, None] == given) * (sample.truth == label)[:, None] for label in (1, 0)]
    # In each class the weights add up to its variants, which is the scale of the prior below.
    weighted = [member * np.reshape(stands_for, (-1, 1)) for member in members]
    cells = np.hstack([own * member.sum() / own.sum() for own, member in zip(weighted, members, strict=True)])
    counts, resampled = sample.bootstrap(lambda weights: list((weights @ cells).T))
    counts, resampled = counts.reshape(2, len(given)), resampled.reshape(2, len(given), -1)
    # No resample finds a class in a band that lacks it. Jeffreys' prior gives such a band its doubt.
    prior = np.random.default_rng(sample.settings.seed).gamma(0.5, size=resampled.shape)
    shares = np.maximum(resampled + prior, 0.1) / resampled.sum(1, keepdims=True)
    bands = []
    for band, own, ratios in zip(given, counts.T, shares[0] / shares[1], strict=True):
        pathogenic, benign = (own / counts.sum(1)).tolist()
        low = high = None
        if len(ratios):
            low, high = np.percentile(ratios, [2.5, 97.5]).tolist()
            low, high = low if pathogenic else 0.0, high if benign else None
        bands.append(
            Band(int(band), round(own[0]), round(own[1]), pathogenic / benign if benign else None, low, high)
        )
    return bands
