import pytest
import torch

from vcf_esm.model.device import CPU
from vcf_esm.model.kernels import cpu


@pytest.mark.parametrize("offset", [0, -15, -25, -35, -45, -200, 30, 38, 42, 46, 60, 200])
@pytest.mark.parametrize("length", [256, 301])
@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float32], ids=str)
def test_attention_is_softmax_wherever_the_logits_lie(offset, length, dtype):
    if not cpu.has_onednn(dtype):
        pytest.skip(f"needs oneDNN's products in {dtype}")
    torch.manual_seed(0)
    parts = torch.randn(3, 4, length, 64)
    parts[1] *= 2
    # Moves all the logits of one query in one head, which softmax ignores.
    parts[1, 2, :, 0], parts[0, 2, 9, 0] = 8, offset
    parts = parts.to(dtype)
    found = torch.empty_like(parts[0])
    cpu.CpuKernels(CPU, dtype)._attend_by_head(parts, found)
    expected = torch.nn.functional.scaled_dot_product_attention(*parts.double())
    assert ((found - expected).norm(dim=-1) / expected.norm(dim=-1)).max() < 0.015
