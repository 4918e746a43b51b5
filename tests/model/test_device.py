"""The choice of device and the check of a GPU's kernels. The GPUs are pretended, but for `needs_cuda`."""

import logging
import sys

import numpy as np
import pytest
import slow_esm
import torch
from model_helpers import matrices, needs_cuda

from vcf_esm import Scorer
from vcf_esm.errors import ModelError, UsageError
from vcf_esm.model import device, engine
from vcf_esm.model.device import CPU, choose_device, choose_precision
from vcf_esm.model.kernels import cpu, cuda, plain
from vcf_esm.model.keys import LLR
from vcf_esm.model.network import SAMPLE_PROTEINS
from vcf_esm.scoring.matrices import PRECISIONS


@pytest.fixture(autouse=True)
def fresh_choice():
    choose_device.cache_clear()
    yield
    choose_device.cache_clear()


@pytest.fixture
def machine(monkeypatch, tmp_path):
    def pretend(*, fitted=True, build="13.0", seen=1, capability=(9, 0), error=None):
        if fitted:
            (tmp_path / "nvidia0").touch()

        def ones(*size, device):
            if error:
                raise RuntimeError(error)
            return torch.zeros(size)

        monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
        monkeypatch.setattr(device, "_GPU_FILES", (tmp_path, "nvidia[0-9]*"))
        monkeypatch.setattr(torch.version, "cuda", build)
        monkeypatch.setattr(torch, "ones", ones)
        monkeypatch.setattr(torch.cuda, "is_available", lambda: bool(seen))
        monkeypatch.setattr(torch.cuda, "device_count", lambda: seen)
        monkeypatch.setattr(torch.cuda, "get_device_capability", lambda _: capability)
        monkeypatch.setattr(torch.cuda, "get_device_name", lambda _: "Tesla V100")

    return pretend


@pytest.fixture
def warnings(monkeypatch):
    said = []
    monkeypatch.setattr(logging.getLogger(device.log.name), "warning", said.append)
    return said


NO_KERNEL = "CUDA error: no kernel image is available for execution on the device\nCUDA kernel errors might"


@pytest.mark.parametrize(
    ("state", "message"),
    [
        ({"build": None, "seen": 0}, "a build without CUDA.*pip install"),
        ({"seen": 0}, "built for CUDA 13.0. Update the driver, or.*cu126"),
        ({"capability": (7, 0), "error": NO_KERNEL}, r"no kernels for the Tesla V100 .*7\.0.*cu126"),
        ({"capability": (12, 0), "error": NO_KERNEL}, r"12\.0.*cu130"),
        ({"error": "CUDA error: device is busy or unavailable"}, "busy.*nvidia-smi"),
    ],
)
def test_an_unusable_gpu_gives_one_message_with_the_remedy(machine, warnings, state, message):
    machine(**state)
    assert choose_device("auto") == choose_device("auto") == CPU
    with pytest.raises(UsageError, match=message) as refusal:
        choose_device("cuda")
    (warning,) = warnings
    assert warning.partition(": ")[2] == str(refusal.value).partition(": ")[2]
    assert "\n" not in warning


def test_nothing_is_said_without_a_gpu_or_if_the_user_hid_it(machine, warnings, monkeypatch):
    machine(fitted=False, seen=0)
    assert choose_device.__wrapped__("auto") == CPU
    machine(seen=0)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    assert choose_device.__wrapped__("auto") == CPU
    assert warnings == []


def test_a_working_gpu_is_chosen_and_other_names_are_refused(machine):
    machine()
    assert choose_device("auto").type == "cuda"
    for name, message in {"cuda:1": "sees only cuda:0", "mps": "no kernels", "gpu": "unknown"}.items():
        with pytest.raises(UsageError, match=message):
            choose_device(name)


@pytest.mark.parametrize(("capability", "best"), [((6, 0), "fp32"), ((7, 0), "fp16"), ((8, 0), "fp16")])
def test_a_gpu_gets_only_kernels_that_it_has(machine, capability, best):
    machine(capability=capability)
    chosen = [choose_precision(torch.device("cuda"), asked) for asked in ("auto", "bf16", "int8", "fp32")]
    assert chosen == [best, best, best, "fp32"]
    if capability < (8, 0):
        assert cuda._packed_attention.__wrapped__(torch.device("cuda")) is None


def test_a_cpu_asked_for_fp16_runs_nothing_rougher(monkeypatch):
    monkeypatch.setattr(cpu, "has_bf16", lambda: True)
    assert [choose_precision(CPU, asked) for asked in ("auto", "fp16")] == ["bf16", "fp32"]


def test_a_cpu_without_bf16_instructions_runs_float32_in_its_place(monkeypatch):
    monkeypatch.setattr(cpu, "has_bf16", lambda: False)
    scorer = Scorer("esm2-8m", precision="bf16", device="cpu")
    matrices(scorer, ["MAKQ"])
    assert scorer.matrices.precisions(LLR, "MAKQ") == {"fp32"}


def test_without_private_operators_the_public_ones_give_the_same(proteins, tmp_path, monkeypatch):
    expected = matrices(Scorer("esm2-8m", tmp_path, precision="fp32", device="cpu"), [proteins["TTR"]])
    monkeypatch.setattr(cpu, "_OPERATORS", ("_no_such_operator",))
    assert type(device.kernels_for(CPU, "fp32")) is plain.PlainKernels
    found = matrices(Scorer("esm2-8m", device="cpu"), [proteins["TTR"]])
    assert np.abs(found[0] - expected[0]).max() < 0.003


def packed_attention(query, key, value, bounds, key_bounds, longest, longest_key):
    """What FlashAttention's call for packed sequences promises."""
    assert bounds.dtype == torch.int32 and longest == longest_key == bounds.diff().max()
    sequences = torch.stack([query, key, value]).transpose(1, 2).float().split(bounds.diff().tolist(), 2)
    attended = [torch.nn.functional.scaled_dot_product_attention(*parts[:, None])[0] for parts in sequences]
    return torch.cat(attended, 1).transpose(0, 1).to(query.dtype)


def leaking(query, key, value, bounds, *_):
    whole = bounds[[0, -1]]
    return packed_attention(query, key, value, whole, whole, len(query), len(query))


def misscaled(query, *rest):
    return packed_attention(query * 0.8, *rest)


def wrong_if(is_affected):
    """As a library that has another kernel for some batches."""

    def attention(query, key, value, bounds, key_bounds, longest, longest_key):
        chosen = misscaled if is_affected(len(query), longest) else packed_attention
        return chosen(query, key, value, bounds, key_bounds, longest, longest_key)

    return attention


def forgetting_far_keys(query, key, value, bounds, *_):
    cuts = torch.cat([bounds, (bounds[:-1] + 512).minimum(bounds[1:])]).unique()
    return packed_attention(query, key, value, cuts, cuts, cuts.diff().max(), cuts.diff().max())


def failing(*_):
    raise RuntimeError("FlashAttention only supports Ampere GPUs or newer.")


@pytest.fixture
def with_gpu_kernels(monkeypatch):
    """A scorer that runs a GPU's kernels on the CPU, around the attention that it is given."""

    def make(attention, batch_tokens=1400):
        monkeypatch.setattr(cuda.CudaKernels, "batch_tokens", batch_tokens)
        monkeypatch.setattr(engine, "kernels_for", lambda *_: cuda.CudaKernels(CPU, torch.float16))
        monkeypatch.setattr(engine, "choose_precision", lambda *_: "fp16")
        monkeypatch.setattr(cuda, "_packed_attention", lambda _: attention)
        return Scorer("esm2-8m", device="cpu")

    return make


@pytest.mark.parametrize("attention", [packed_attention, None])
def test_sound_gpu_kernels_pass_the_check(with_gpu_kernels, attention):
    (found,) = matrices(with_gpu_kernels(attention), [SAMPLE_PROTEINS[1]])
    assert np.abs(found - slow_esm.llr(slow_esm.fair_esm("esm2-8m"), SAMPLE_PROTEINS[1])).mean() < 0.01


def test_a_cpu_uses_what_a_gpu_stored_unless_asked_for_float32(with_gpu_kernels):
    matrices(with_gpu_kernels(None), ["MAKQ"])
    served = [
        one for one in ("auto", *PRECISIONS) if Scorer("esm2-8m", precision=one).matrix("MAKQ") is not None
    ]
    assert served == ["auto", "fp16", "bf16", "int8"]


def test_an_overflow_after_the_check_stores_nothing(with_gpu_kernels):
    def overflowing(query, *rest):
        return packed_attention(query, *rest) * (1e9 if len(query) == 192 else 1)

    scorer = with_gpu_kernels(overflowing)
    with pytest.raises(ModelError, match=r"not numbers, in fp16.*--precision fp32"):
        matrices(scorer, [SAMPLE_PROTEINS[1]])
    assert scorer.store.models() == set()


@pytest.mark.parametrize(
    ("attention", "message"),
    [
        (leaking, "disagree"),
        (failing, "Ampere"),
        pytest.param(wrong_if(lambda _, longest: longest > 128), "disagree", id="over 128 residues"),
        pytest.param(wrong_if(lambda _, longest: longest <= 128), "disagree", id="up to 128 residues"),
        (forgetting_far_keys, "disagree"),
    ],
)
def test_wrong_gpu_kernels_store_nothing(with_gpu_kernels, attention, message):
    scorer = with_gpu_kernels(attention)
    with pytest.raises(ModelError, match=f"{message}.*--precision fp32"):
        matrices(scorer, ["MAKQ"])
    assert scorer.store.models() == set()


def test_the_check_runs_a_full_batch(with_gpu_kernels):
    scorer = with_gpu_kernels(wrong_if(lambda tokens, _: tokens > 2000), batch_tokens=2400)
    with pytest.raises(ModelError, match="disagree"):
        matrices(scorer, ["MAKQ"])


def test_kernels_that_fail_the_check_give_way_to_their_fallback(with_gpu_kernels, warnings, monkeypatch):
    class Wrong(cuda.CudaKernels):
        fallback = cuda.CudaKernels(CPU, torch.float16)

        def attend(self, projected, batch):
            return projected[:, 2]

    scorer = with_gpu_kernels(packed_attention)
    monkeypatch.setattr(engine, "kernels_for", lambda *_: Wrong(CPU, torch.float16))
    (found,) = matrices(scorer, [SAMPLE_PROTEINS[0]])
    assert np.abs(found - slow_esm.llr(slow_esm.fair_esm("esm2-8m"), SAMPLE_PROTEINS[0])).mean() < 0.01
    assert ["torch's own are used" in warning for warning in warnings] == [True]


def test_without_triton_a_gpu_gets_torchs_own_kernels(machine, monkeypatch):
    machine()
    monkeypatch.setitem(sys.modules, "vcf_esm.model.kernels.triton_kernels", None)
    monkeypatch.setattr(device, "triton_compiles", device.triton_compiles.__wrapped__)
    assert type(device.kernels_for(torch.device("cuda"), "fp16")) is cuda.CudaKernels


@needs_cuda
def test_a_real_gpu_refuses_wrong_attention(monkeypatch):
    monkeypatch.setattr(device, "triton_compiles", lambda _: False)
    if not cuda.has_fp16(torch.device("cuda")):
        pytest.skip("needs tensor cores")
    monkeypatch.setattr(cuda, "_packed_attention", lambda _: lambda query, key, value, *_: value)
    with pytest.raises(ModelError, match="disagree"):
        matrices(Scorer("esm2-8m", device="cuda"), ["MAKQ"])


@needs_cuda
@pytest.mark.parametrize("kernels", ["fused", "packed", "one by one"])
def test_a_real_gpu_keeps_the_sequences_of_a_full_batch_apart(proteins, kernels, warnings, monkeypatch):
    if kernels != "fused":
        monkeypatch.setattr(device, "triton_compiles", lambda _: False)
    elif not device.triton_compiles(torch.device("cuda")):
        pytest.skip("needs Triton")
    if kernels == "one by one":
        monkeypatch.setattr(cuda, "_packed_attention", lambda _: None)
    sequences = [proteins["NPC1"][:length] for length in range(1, 1023, 6)]
    found = matrices(Scorer("esm2-8m", device="cuda"), sequences)
    for sequence, matrix in list(zip(sequences, found, strict=True))[::10]:
        assert np.abs(matrix - slow_esm.llr(slow_esm.fair_esm("esm2-8m"), sequence)).mean() < 0.01
    assert warnings == []


@needs_cuda
def test_a_real_gpu_goes_on_when_its_memory_runs_out(proteins):
    sequences = [proteins["NPC1"][start : start + 1000] for start in range(70)]
    running = engine.Engine(Scorer("esm2-8m").model, "cuda")
    torch.cuda.empty_cache()
    allowed = torch.cuda.memory_reserved() + 200 * 2**20
    torch.cuda.set_per_process_memory_fraction(allowed / torch.cuda.mem_get_info()[1])
    try:
        assert [sequence for results in running.run(sequences) for sequence in results] == sequences
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
    assert running.batch_tokens < cuda.CudaKernels.batch_tokens
