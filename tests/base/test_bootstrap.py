import numpy as np

from vcf_esm.base.bootstrap import resample_groups


def test_a_gene_is_drawn_whole_and_as_often_as_any_other():
    weights = resample_groups(["TTR", "NPC1", "TTR", "DSC2", "TTR"], 3000, np.random.default_rng(0))
    assert weights.shape == (3000, 5)
    assert (weights[:, [2, 4]] == weights[:, [0]]).all()
    assert (weights[:, [0, 1, 3]].sum(axis=1) == 3).all()
    assert np.abs(weights.mean(axis=0) - 1).max() < 0.06
