import numpy as np
import pytest
import torch
from model_helpers import matrices

from vcf_esm import Scorer
from vcf_esm.method.mutation import mutation_of
from vcf_esm.model.device import CPU
from vcf_esm.model.engine import Engine
from vcf_esm.model.kernels import cpu, int8
from vcf_esm.model.kernels.plain import Affine, normalize
from vcf_esm.model.keys import LLR
from vcf_esm.model.network import Network

pytestmark = pytest.mark.skipif(not int8.has_int8(), reason="needs oneDNN's int8 products")


@pytest.fixture(scope="module")
def engine():
    return Engine(Scorer("esm2-8m").model, "cpu", "int8")


@pytest.mark.parametrize("floats", [torch.float32, torch.bfloat16])
def test_int8_stays_near_float32(proteins, tmp_path, monkeypatch, floats):
    if not cpu.has_onednn(floats):
        pytest.skip("needs oneDNN's bf16 products")
    monkeypatch.setattr("vcf_esm.model.kernels.cpu.has_bf16", lambda: floats == torch.bfloat16)
    sequences = [proteins["TTR"], proteins["MC4R"], proteins["DSC2"], "M", "MAUGKXLW"]
    rough, exact = (
        matrices(Scorer("esm2-8m", tmp_path / precision, precision=precision, device="cpu"), sequences)
        for precision in ("int8", "fp32")
    )
    errors = [np.abs(found - expected) for found, expected in zip(rough, exact, strict=True)]
    assert 0 < np.concatenate(errors).mean() < 0.05
    assert max(own.mean() for own in errors) < 0.15


def test_a_protein_scores_the_same_in_any_company(engine, proteins):
    own, other = proteins["TTR"], proteins["MC4R"]
    (alone,) = engine.run([own])
    (found,) = (results[own] for results in engine.run([other, own, other[:33]]) if own in results)
    assert np.array_equal(found[LLR], alone[own][LLR])


@pytest.mark.parametrize("runs", ["indel missense", "missense indel", "indel+missense"])
def test_a_missense_score_does_not_depend_on_an_indel_of_the_protein(proteins, tmp_path, runs):
    protein = proteins["TTR"]
    mutations = {
        "missense": mutation_of(protein, protein[:49] + "W" + protein[50:]),
        "indel": mutation_of(protein, protein[:30] + protein[31:]),
    }
    (expected,) = matrices(Scorer("esm2-8m", tmp_path, precision="int8", device="cpu"), [protein])
    scorer = Scorer("esm2-8m", precision="int8", device="cpu")
    for run in runs.split():
        assert all(scorer.score([mutations[name] for name in run.split("+")]))
    assert np.array_equal(scorer.matrix(protein) / 1000, expected)


def test_int8_gives_nothing_for_indels():
    scorer = Scorer()
    # The default model's heads, of which only the kinds matter here.
    engine = Engine(Scorer("esm2-8m").model, "cpu", "int8", [scorer.heads["INDEL_PATH"]])
    assert list(next(engine.run(["MAKQ"]))["MAKQ"]) == [LLR]


def test_no_batch_starts_before_it_is_asked_for(engine, monkeypatch):
    started, real = [], Network.__call__
    monkeypatch.setattr(Network, "__call__", lambda self, batch: started.append(batch) or real(self, batch))
    results = engine.run(["MAKQ", "MLLW"])
    assert started == []
    next(results)
    assert started == [["MAKQ"]]


@pytest.mark.parametrize("width", [320, 480, 640])
def test_a_product_survives_outliers_and_dead_channels(width):
    torch.manual_seed(0)
    weights = Affine(torch.randn(96, width), torch.randn(96))
    weights.weight[:, 0] = weights.weight[0] = 0
    sample, states = torch.randn(2, 200, width) + 50 * (torch.arange(width) == 7)
    sample[:, 3] = states[:, 3] = 0
    linear = int8._Linear(weights, int8._in_blocks(32))
    linear(sample)
    expected = torch.nn.functional.linear(states, *weights)
    assert (linear(states) - expected).std() < 0.02 * width**0.5


@pytest.mark.parametrize("activation", ["none", "gelu"])
def test_a_shared_step_clips_no_unusual_token(activation):
    torch.manual_seed(0)
    norm, weights = (
        Affine(torch.rand(320) + 0.5, torch.randn(320)),
        Affine(torch.randn(96, 320), torch.randn(96)),
    )
    sample, states = torch.randn(2, 200, 320)
    states[5, 7] = 1000
    linear = int8._NormedLinear(norm, weights)
    linear(sample)
    expected = torch.nn.functional.linear(normalize(states, norm), *weights)
    if activation == "gelu":
        expected = torch.nn.functional.gelu(expected)
    assert (linear(states, activation) - expected).std(1).max() < 0.03 * 320**0.5


def test_without_the_operators_a_more_exact_precision_runs(monkeypatch):
    monkeypatch.setattr(int8, "has_int8", lambda: False)
    engine = Engine(Scorer("esm2-8m").model, "cpu", "int8")
    assert (engine.device, engine.precision in ("fp32", "bf16")) == (CPU, True)
