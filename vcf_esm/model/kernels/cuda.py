"""NVIDIA GPUs, in float16: the models were trained in it, so it holds their weights exactly."""

from collections.abc import Callable
from functools import cache
from itertools import pairwise
from typing import Any

import torch
from torch import Tensor
from torch.nn.attention import SDPBackend, sdpa_kernel

from vcf_esm.model.kernels.plain import Affine, Batch, Linear, PlainKernels

# Not cuDNN, which takes far longer to plan for each new length than to run it.
_FOR_ANY_LENGTH = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]


def has_fp16(device: torch.device) -> bool:
    """Tensor cores came with compute capability 7.0."""
    return torch.cuda.get_device_capability(device) >= (7, 0)


def has_bf16(device: torch.device) -> bool:
    return torch.cuda.get_device_capability(device) >= (8, 0)


@cache
def _packed_attention(device: torch.device) -> Callable[..., Any] | None:
    """FlashAttention came with bf16."""
    try:
        from torch.nn.attention.varlen import varlen_attn
    except ImportError:  # Before torch 2.10.
        return None
    return varlen_attn if has_bf16(device) else None


class CudaKernels(PlainKernels):
    # A GPU needs many rows to fill it.
    batch_tokens = 65536
    row_multiple = 32
    fallback: "CudaKernels | None" = None
    """The kernels to try if these fail their check."""

    def linear(self, weights: Affine, dtype: torch.dtype) -> Linear:
        """cuBLAS can apply GELU inside a product, but in its tanh form, which is too rough for float32."""
        weights = weights.to(self.device, dtype)
        plain = super().linear(weights, dtype)

        def linear(states: Tensor, *, gelu: bool = False) -> Tensor:
            if gelu and dtype == torch.float16:
                return torch._addmm_activation(weights.bias, states, weights.weight.T, use_gelu=True)
            return plain(states, gelu=gelu)

        return linear

    def attend(self, projected: Tensor, batch: Batch) -> Tensor:
        """The whole batch in one FlashAttention call, where there is one for it."""
        attention = _packed_attention(self.device)
        if attention is None or self.dtype == torch.float32 or projected.shape[-1] % 8:
            with sdpa_kernel(_FOR_ANY_LENGTH):
                return super().attend(projected, batch)
        longest = max(end - start for start, end in pairwise(batch.bounds))
        bounds = batch.device_bounds
        attended: Tensor = attention(*projected.unbind(1), bounds, bounds, longest, longest)
        return attended
