"""The pathogenic share of VUS as Brandes et al. estimate it: two Gaussians fitted to their LLRs."""

from typing import NamedTuple

import numpy as np

from vcf_esm.evaluate.statistics import Estimate, Floats, Settings, with_interval

FEWEST_VUS = 50
# Each resample is a whole fit, so they are capped, and the scores are put in bins.
MOST_RESAMPLES = 200
_BINS = 200
# A looser tolerance stops overlapping components near their starting split, close to half and half.
_TOLERANCE, _MOST_STEPS = 1e-6, 300
_TINY = 1e-300


class Component(NamedTuple):
    """One Gaussian of the mixture."""

    weight: float
    mean: float
    sd: float

    def density(self, scores: Floats) -> Floats:
        return _density(scores, *self)


class Mixture(NamedTuple):
    """Two Gaussians fitted to the LLRs of the VUS."""

    variants: int
    pathogenic_share: Estimate
    damaging: Component
    tolerated: Component
    beats_one_gaussian: bool
    """By BIC. If not, the share says little."""


def fit_mixture(llr: Floats, settings: Settings) -> Mixture | None:
    """Fit two Gaussians to the LLRs. Returns None if there are too few distinct scores."""
    if len(llr) < FEWEST_VUS or len(set(llr)) < 10:
        return None
    counts, edges = np.histogram(llr, _BINS)
    scores = (edges[1:] + edges[:-1])[counts > 0] / 2
    shares = counts[counts > 0] / len(llr)
    random = np.random.default_rng(settings.seed)
    resamples = random.multinomial(len(llr), shares, min(settings.resamples, MOST_RESAMPLES)) / len(llr)
    fits = _fit(scores, np.vstack([shares, resamples]), least_variance=(edges[1] - edges[0]) ** 2 / 12)
    damaging, tolerated = (Component(*part) for part in fits[0].tolist())
    single = Component(1, llr.mean(), llr.std())
    gain = np.log((damaging.density(llr) + tolerated.density(llr) + _TINY) / (single.density(llr) + _TINY))
    share = with_interval(damaging.weight, fits[1:, 0, 0])
    # Two Gaussians have three more parameters.
    return Mixture(len(llr), share, damaging, tolerated, bool(2 * gain.sum() > 3 * np.log(len(llr))))


def _density(scores: Floats, weight: Floats | float, mean: Floats | float, sd: Floats | float) -> Floats:
    density: Floats = weight / (sd * np.sqrt(2 * np.pi)) * np.exp(-(((scores - mean) / sd) ** 2) / 2)
    return density


def _fit(scores: Floats, shares: Floats, least_variance: float) -> Floats:
    """Fit two components (weight, mean, s.d.) to each row of shares by EM. The lower one is first."""
    lower = scores < (shares @ scores)[:, None]
    owned = np.stack([lower, ~lower], 1) * shares[:, None]
    fits, likelihoods = np.zeros((len(shares), 2, 3)), np.full(len(shares), -np.inf)
    active = np.arange(len(shares))
    for _ in range(_MOST_STEPS):
        weight = owned.sum(2) + _TINY
        mean = owned @ scores / weight
        sd = np.sqrt(np.maximum(owned @ scores**2 / weight - mean**2, least_variance))
        fits[active] = np.stack([weight, mean, sd], 2)
        densities = _density(scores, weight[..., None], mean[..., None], sd[..., None])
        total = densities.sum(1) + _TINY
        likelihood = (shares[active] * np.log(total)).sum(1)
        moving = abs(likelihood - likelihoods[active]) > _TOLERANCE
        likelihoods[active] = likelihood
        active = active[moving]
        if not len(active):
            break
        owned = densities[moving] * (shares[active] / total[moving])[:, None]
    return np.take_along_axis(fits, fits[:, :, 1:2].argsort(1), 1)
