import itertools

import pytest

from vcf_esm import Scorer
from vcf_esm.model import loading, speed
from vcf_esm.model.hub import download
from vcf_esm.model.loading import load_checkpoint, shape_of


@pytest.mark.parametrize("precision", ["auto", "int8"])
def test_the_estimate_counts_layers_and_needs_no_weights(monkeypatch, precision):
    monkeypatch.delattr(loading, "download")
    monkeypatch.delattr(loading, "hub_file")
    monkeypatch.setattr(speed, "perf_counter", itertools.count().__next__)
    small, large = (
        speed.residues_per_second.__wrapped__(Scorer(name).model, "cpu", precision)
        for name in ("esm2-8m", "esm2-35m")
    )
    assert small / large == pytest.approx(2, rel=0.1)


def test_a_named_models_shape_is_that_of_its_weights():
    model = Scorer("esm2-8m").model
    assert (
        shape_of(model)
        == load_checkpoint(model).shape
        == shape_of(Scorer(str(download(model.identity))).model)
    )
