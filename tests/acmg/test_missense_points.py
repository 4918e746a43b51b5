"""ACMG points: the published bands, and the calibration of our own."""

import numpy as np
import pytest
from scipy.special import expit, logit

from vcf_esm import Scorer
from vcf_esm.acmg.points import ESM1B_BANDS, RATIO_PER_POINT, Bands
from vcf_esm.training.calibration import calibrate, calibrate_by_curve


@pytest.mark.parametrize(
    ("llr", "points"),
    [
        *[(-30, 4), (-24, 4), (-23.95, 3), (-14, 3), (-13.95, 2), (-12.2, 2), (-12.15, 1), (-10.7, 1)],
        *[(-10.65, 0), (-7.5, 0), (-6.35, 0), (-6.3, -1), (-3.15, -1), (-3.1, -2), (8.75, -2), (8.8, -3)],
    ],
)
def test_esm1b_has_the_published_bands(world, llr, points):
    world.store("MAKQLWEDFGHIR", llr, "esm1b")
    assert world.one(world.change(5, 1, "T"), scorer=world.scorer("esm1b"))["ESM_POINTS"] == str(points)


@pytest.mark.parametrize("model", ["esm2-8m", "esm2-650m"])
def test_the_bands_of_esm1b_serve_no_other_model(world, model):
    world.store("MAKQLWEDFGHIR", -30, model)
    fields = world.one(world.change(5, 1, "T"), scorer=world.scorer(model))
    assert "ESM_LLR" in fields and "ESM_POINTS" not in fields


@pytest.mark.parametrize(("llr", "away", "near"), [(-1, "-2", "0"), (-30, "4", "4")])
def test_no_bp4_within_three_bases_of_a_junction(gene, llr, away, near):
    world = gene("gccacc ATG GCT AAA CAT CAT | CAT CAT GAT TAA ggc")
    world.store("MAKHHHHD", llr, "esm1b")
    found = [world.one(world.change(base, 1, "G"), scorer=world.scorer("esm1b")) for base in range(12, 20)]
    assert [fields["ESM_POINTS"] for fields in found] == [away, *[near] * 6, away]
    assert [fields["Flags"] for fields in found] == ["", *["bp4_withheld" * (near == "0")] * 6, ""]


def test_the_default_models_points_rise_with_path():
    bands = Scorer().reader().lookup.bands
    points = [bands.points(step / 1000) for step in range(1001)]
    assert points == sorted(points)
    assert points[0] < 0 == points[500] < points[-1]


def test_a_strength_that_is_not_reached_is_skipped():
    bands = Bands({1: 0.7, 3: 0.9, -1: 0.2}, higher_is_worse=True)
    assert [bands.points(score) for score in (0, 0.2, 0.5, 0.7, 0.899, 0.9)] == [-1, -1, 0, 1, 1, 3]


def test_ratios_are_pejavers():
    assert [RATIO_PER_POINT**points for points in (1, 2, 3, 4)] == pytest.approx(
        [2.406, 5.790, 13.93, 33.53], rel=1e-3
    )


def simulated(count):
    """Scores whose odds are exactly their likelihood ratio."""
    chance = np.random.default_rng(1)
    labels = chance.integers(2, size=count).astype(float)
    scores = expit(chance.normal((2 * labels - 1) * 3, 6**0.5)).round(3)
    return scores, labels, np.ones(count), chance.integers(count // 5, size=count).astype(str)


def test_cutoffs_are_just_on_the_safe_side_of_the_true_ratios():
    cutoffs = calibrate(*simulated(20_000))
    assert sorted(cutoffs) == [-4, -3, -2, -1, 1, 2, 3, 4]
    for points, cutoff in cutoffs.items():
        true_points = np.sign(points) * logit(cutoff) / np.log(RATIO_PER_POINT)
        # A 95% bound may fall a little short.
        assert abs(points) - 0.05 < true_points < abs(points) + 1


def test_weights_undo_a_biased_sample():
    scores, labels, weights, genes = simulated(20_000)
    rare = (labels == 0) & (scores > 0.5)
    kept = ~rare | (np.arange(len(scores)) % 4 == 0)
    unweighted = calibrate(scores[kept], labels[kept], weights[kept], genes[kept])
    weighted = calibrate(scores[kept], labels[kept], np.where(rare, 4.0, 1.0)[kept], genes[kept])
    assert unweighted[2] < expit(2 * np.log(RATIO_PER_POINT)) < weighted[2]


def test_no_points_from_noise_or_from_few_labels():
    scores, labels, weights, genes = simulated(3000)
    assert calibrate(scores, labels[::-1], weights, genes) == {}
    assert calibrate(*simulated(150)) == {}


def test_a_curves_cutoffs_lie_a_little_beyond_the_true_ones():
    random = np.random.default_rng(0)
    labels = np.repeat([0.0, 1.0], 600)
    # With these Gaussians, a score is its own log likelihood ratio.
    log_odds = random.normal(np.where(labels, 2, -2), 2)
    cutoffs = calibrate_by_curve(log_odds, labels, np.ones(1200), np.arange(1200).astype(str))
    assert sorted(cutoffs) == [-4, -3, -2, -1, 1, 2, 3, 4]
    for points, cutoff in cutoffs.items():
        margin = np.log(cutoff / (1 - cutoff) / RATIO_PER_POINT**points) * np.sign(points)
        assert -0.1 < margin < 0.8


def test_points_follow_the_score_that_the_bands_were_set_on():
    scores = {"LLR": -14.0, "PATH": 0.1}
    assert ESM1B_BANDS.points_of(scores) == 3
    assert Bands.of_head({"1": 0.7, "-1": 0.2}).points_of(scores) == -1
    assert ESM1B_BANDS.points_of({"PATH": 0.1}) is None
