"""x86 processors, through oneDNN: on AMD's, its products can be twice as fast as torch's default ones.

These operators are private to torch, so each is used only where it exists.
"""

import torch
from torch import Tensor

from vcf_esm.model.kernels.plain import Affine, Linear, PlainKernels

# Below this, a head's products are too small to repay a call each.
_FEWEST_VALUES_BY_HEAD = 200 * 64
# A query's highest logit is nearly always between -10 and 40.
_LOGIT_SHIFT = 50
# Outside these, a query's sigmoids underflow, or differ from exponentials by more than bf16's rounding.
_LEAST_TOTAL, _GREATEST_TOTAL = 2.0**-100, 2.0**-9
_OPERATORS = ("_linear_pointwise", "_reorder_linear_weight", "_is_mkldnn_bf16_supported")


def has_instructions(name: str) -> bool:
    return bool(getattr(torch.cpu, f"_is_{name}_supported", bool)())


def has_onednn(dtype: torch.dtype) -> bool:
    if not has_instructions("avx2") or not all(hasattr(torch.ops.mkldnn, name) for name in _OPERATORS):
        return False
    return dtype == torch.float32 or bool(torch.ops.mkldnn._is_mkldnn_bf16_supported())


def has_bf16() -> bool:
    """Emulated, bf16 is slower than float32."""
    return has_instructions("avx512_bf16") and has_onednn(torch.bfloat16)


def pack(weight: Tensor) -> Tensor:
    """In the layout that `product` would otherwise make at every call."""
    packed: Tensor = torch.ops.mkldnn._reorder_linear_weight(weight, 1024)
    return packed


def product(states: Tensor, weight: Tensor, bias: Tensor | None = None, activation: str = "none") -> Tensor:
    form = "none" if activation == "gelu" else ""
    result: Tensor = torch.ops.mkldnn._linear_pointwise(states, weight, bias, activation, [], form)
    return result


class CpuKernels(PlainKernels):
    # oneDNN compiles a kernel for each number of rows, and whole tiles are the fastest.
    row_multiple = 32

    def linear(self, weights: Affine, dtype: torch.dtype) -> Linear:
        weight, bias = weights.to(self.device, dtype)
        packed = pack(weight)
        return lambda states, gelu=False: product(states, packed, bias, "gelu" if gelu else "none")

    def _attend_one(self, parts: Tensor, target: Tensor) -> None:
        """Without AMX, torch's fused attention leaves the bf16 instructions unused."""
        if has_instructions("amx_tile"):
            super()._attend_one(parts.to(self.dtype), target)
        elif self.dtype == torch.float32 or target[0].numel() < _FEWEST_VALUES_BY_HEAD:
            super()._attend_one(parts, target)
        else:
            self._attend_by_head(parts, target)

    def _attend_by_head(self, parts: Tensor, target: Tensor) -> None:
        """Far below zero a sigmoid is the exponential, and oneDNN applies it to the logits while they are
        float32 in its registers. So softmax needs only the division, and the logits are never stored.
        """
        queries, keys, values = parts.to(self.dtype, memory_format=torch.contiguous_format, copy=True)
        torch.mul(parts[0], parts.shape[-1] ** -0.5, out=queries)
        shift = torch.full_like(keys[0, :, 0], -_LOGIT_SHIFT)
        attended, totals = torch.empty_like(values), torch.empty_like(values[..., 0])
        for query, key, value, rows, total in zip(queries, keys, values, attended, totals, strict=True):
            shares = product(query, key, shift, "sigmoid")
            torch.mm(shares, value, out=rows)
            torch.sum(shares, 1, out=total)
        torch.div(attended, totals[..., None], out=target)
        in_range = ((totals > _LEAST_TOTAL) & (totals < _GREATEST_TOTAL)).all(1)
        for head in (~in_range).nonzero()[:, 0].tolist():
            super()._attend_one(parts[:, head : head + 1], target[head : head + 1])
