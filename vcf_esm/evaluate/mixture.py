"""The pathogenic share of VUS as Brandes et al. estimate it: two Gaussians fitted to their LLRs."""

import warnings
from typing import NamedTuple

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import GaussianMixture

from vcf_esm.evaluate.statistics import Estimate, Floats, Settings, with_interval

FEWEST_VUS = 50
# Each resample is a whole fit, so both are capped.
MOST_VUS, MOST_RESAMPLES = 20_000, 200


class Component(NamedTuple):
    weight: float
    mean: float
    sd: float


class Mixture(NamedTuple):
    variants: int
    """How many were fitted: a seeded sample, if there are over `MOST_VUS`."""
    pathogenic_share: Estimate
    damaging: Component
    tolerated: Component
    beats_one_gaussian: bool
    """By BIC. If not, the share says little."""


def fit_mixture(llr: Floats, settings: Settings) -> Mixture | None:
    """None if there are too few distinct scores."""
    if len(llr) < FEWEST_VUS or len(set(llr)) < 10:
        return None
    random = np.random.default_rng(settings.seed)
    scores = random.permutation(np.sort(llr))[:MOST_VUS, None]
    fitted = _fit(scores, random)
    damaging, tolerated = _components(fitted)
    shares = [
        _components(_fit(random.choice(scores, len(scores)), random))[0].weight
        for _ in range(min(settings.resamples, MOST_RESAMPLES))
    ]
    single = GaussianMixture(1, covariance_type="spherical", random_state=0).fit(scores)
    share = with_interval(damaging.weight, np.array(shares))
    return Mixture(len(scores), share, damaging, tolerated, bool(fitted.bic(scores) < single.bic(scores)))


def _fit(scores: Floats, random: np.random.Generator) -> GaussianMixture:
    # The default tolerance stops overlapping components near their starting split, close to half and half.
    model = GaussianMixture(
        2, covariance_type="spherical", tol=1e-6, max_iter=300, random_state=random.integers(2**31)
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return model.fit(scores)


def _components(model: GaussianMixture) -> list[Component]:
    """The one with the lower mean first."""
    parts = zip(model.weights_, model.means_[:, 0], np.sqrt(model.covariances_), strict=True)
    return sorted((Component(*map(float, part)) for part in parts), key=lambda component: component.mean)
