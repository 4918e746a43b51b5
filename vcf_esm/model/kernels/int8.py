"""The layers' products in 8-bit integers on x86, with a scale for each row of weights.

Plain rounding would lose much to a few large values. So each input channel is first centred, and shares its
range with its weights. Then an orthogonal matrix, which the weights undo, spreads what still stands out over
neighbouring channels or, after attention, over the heads.
"""

import math
from collections.abc import Callable, Iterable
from functools import cache
from typing import NamedTuple

import torch
from torch import Tensor

from vcf_esm.model.kernels.cpu import CpuKernels, has_onednn, pack, product
from vcf_esm.model.kernels.plain import Affine, Batch, Layer, LayerWeights, normalize, rotate

_LARGEST = 127
_ZERO = 128
# Added to a float32, this rounds it and leaves the whole number in its lowest byte, far faster than a cast.
_ROUNDER = 2.0**23 + _ZERO
# Without VNNI, neighbouring products are summed in 16 bits. This bound on two weights makes overflow rare.
_LARGEST_PAIR = 160
# Wider blocks round better and take longer. The feed-forward neurons, few of which fire, gain the most.
_STATES_MIXED, _NEURONS_MIXED = 32, 64
# So that a step's results are still in the cache for the next. The sample, under twice this, stays whole.
_ROWS_AT_ONCE, _WEIGHTS_AT_ONCE = 512, 400_000

Mix = Callable[[Tensor], Tensor]


class _IntegerProduct:
    def __init__(self, weight: Tensor, scales: Tensor) -> None:
        self._packed = torch.ops.onednn.qlinear_prepack(weight, [_ROWS_AT_ONCE, weight.shape[1]])
        self._scales = scales
        self._zeros = torch.zeros(len(weight), dtype=torch.long)

    def __call__(
        self,
        states: Tensor,
        step: float = 1.0,
        bias: Tensor | None = None,
        activation: str = "none",
        dtype: torch.dtype = torch.float32,
    ) -> Tensor:
        result: Tensor = torch.ops.onednn.qlinear_pointwise(
            states, step, _ZERO, self._packed, self._scales, self._zeros, bias, 1.0, 0, dtype,
            activation, [], "none",
        )  # fmt: skip
        return result


def _is_exact(weight: int) -> bool:
    ones = torch.ones(64, 64)
    found = _IntegerProduct((ones * weight).to(torch.int8), ones[0])((ones * 255).to(torch.uint8))
    return bool((found == 64 * weight * (255 - _ZERO)).all())


@cache
def has_int8() -> bool:
    """The operators are private to torch, so they must show that they exist and give the right answer."""
    try:
        return has_onednn(torch.float32) and _is_exact(-3)
    except (AttributeError, RuntimeError):
        return False


@cache
def _overflows() -> bool:
    """Tried, as oneDNN can be told to leave instructions unused."""
    return not _is_exact(_LARGEST)


def _largest(rows: Tensor) -> Tensor:
    return torch.maximum(rows.amax(1, keepdim=True), -rows.amin(1, keepdim=True)).clamp_(min=1e-12)


@cache
def _orthogonal(size: int) -> Tensor:
    """The Hartley transform, with fixed random signs so that a level input does not gather in one place."""
    angles = torch.outer(torch.arange(size), torch.arange(size)) * (2 * torch.pi / size)
    signs = torch.randint(2, (size,), generator=torch.Generator().manual_seed(0)) * 2 - 1
    return (angles.cos() + angles.sin()) * signs / torch.tensor(size).sqrt()


@cache
def _packed_orthogonal(size: int, dtype: torch.dtype) -> Tensor:
    return pack(_orthogonal(size).to(dtype))


def _in_blocks(size: int) -> Mix:
    def mix(states: Tensor) -> Tensor:
        block = math.gcd(states.shape[1], size)
        return product(states.view(-1, block), _packed_orthogonal(block, states.dtype)).view(states.shape)

    return mix


def _across(heads: int) -> Mix:
    return lambda states: (_orthogonal(heads) @ states.view(len(states), heads, -1)).flatten(1)


class _Fit(NamedTuple):
    """`product` of the mixed `states * gain + shift`, plus `bias`, is what the weights gave."""

    gain: Tensor
    shift: Tensor
    product: _IntegerProduct
    bias: Tensor


def _fit(weights: Affine, mix: Mix, sample: Tensor) -> _Fit:
    weight, bias = weights.to(sample.device)
    mean = sample.mean(0)
    spread = (sample - mean).square_().mean(0).sqrt_()
    # A small sample misses channels that are rarely active, so none counts as quiet.
    spread += spread.median() + 1e-6
    parts = weight.split(_WEIGHTS_AT_ONCE // weight.shape[1])
    strength = torch.stack([part.square().sum(0) for part in parts]).sum(0).div_(len(weight)).sqrt_()
    gain = (strength.clamp_(min=1e-5) / spread).sqrt_()
    rounded, steps = zip(*(_round_weights(mix(part / gain)) for part in parts), strict=True)
    return _Fit(
        gain, -mean * gain, _IntegerProduct(torch.cat(rounded), torch.cat(steps)), bias + weight @ mean
    )


def _round_weights(rows: Tensor) -> tuple[Tensor, Tensor]:
    step = _largest(rows) / _LARGEST
    if _overflows():
        step = step.maximum(_largest(rows[:, ::2] + rows[:, 1::2]) / _LARGEST_PAIR)
    return rows.div_(step).round_().to(torch.int8), step[:, 0]


def _to_bytes(states: Tensor, step: Tensor) -> Tensor:
    rounder = torch.full_like(states[0], _ROUNDER)
    return torch.addcmul(rounder, states, step.reciprocal(), out=states).view(torch.int32).to(torch.uint8)


class _Linear:
    """Gives each token its own step. Fits itself to the first states it sees. Overwrites its input."""

    def __init__(self, weights: Affine, mix: Mix) -> None:
        self._unfitted: Affine | None = weights
        self._mix = mix

    def __call__(self, states: Tensor) -> Tensor:
        if self._unfitted:
            self._fit, self._unfitted = _fit(self._unfitted, self._mix, states.float()), None
        fit = self._fit
        torch.addcmul(fit.shift.to(states.dtype), states, fit.gain.to(states.dtype), out=states)
        states = self._mix(states).float()
        step = _largest(states).div_(_LARGEST)
        result = fit.product(_to_bytes(states, step))
        return torch.addcmul(fit.bias, result, step, out=result)


class _NormedLinear:
    """After a norm, tokens are alike enough to share a step, so oneDNN can also add the bias and activate."""

    def __init__(self, norm: Affine, weights: Affine) -> None:
        self._unfitted: Affine | None = weights
        self._norm = norm.to(norm.weight.device)
        self._mix = _in_blocks(_STATES_MIXED)

    def __call__(
        self, states: Tensor, activation: str = "none", dtype: torch.dtype = torch.float32
    ) -> Tensor:
        if self._unfitted:
            self._fit, self._unfitted = _fit(self._unfitted, self._mix, normalize(states, self._norm)), None
            gain, shift = self._fit.gain, self._fit.shift
            self._norm = Affine(self._norm.weight * gain, self._norm.bias * gain + shift)
        states = self._mix(normalize(states, self._norm))
        step = _largest(states).max() / _LARGEST
        return self._fit.product(_to_bytes(states, step), step.item(), self._fit.bias, activation, dtype)


class Int8Kernels(CpuKernels):
    """Its `dtype` is that of attention and of the neurons."""

    # Rounding turns the last bit of a float into a whole step. Run alone, a sequence always scores the same.
    batch_tokens = 0
    # With finer steps, the kernels for all numbers of rows would overflow oneDNN's cache of them.
    row_multiple = 16

    def layers(self, weights: Iterable[LayerWeights], sample: Batch) -> list[Layer]:
        layers = []
        for own in weights:
            layers.append(self._layer(own))
            layers[-1](sample)
        return layers

    def _layer(self, weights: LayerWeights) -> Layer:
        heads = weights.attention_heads
        query_key_value = _NormedLinear(weights.attention_norm, weights.query_key_value)
        attention_output = _Linear(weights.attention_output, _across(heads))
        expand = _NormedLinear(weights.feed_forward_norm, weights.expand)
        contract = _Linear(weights.contract, _in_blocks(_NEURONS_MIXED))

        def layer(batch: Batch) -> None:
            projected = query_key_value(batch.states, dtype=self.dtype).view(len(batch.states), 3, heads, -1)
            if batch.rotations is not None:
                rotate(projected, batch.rotations)
            attended = self.attend(projected, batch).flatten(1).float()
            parts = max(1, len(attended) // _ROWS_AT_ONCE)
            for states, rows in zip(batch.states.chunk(parts), attended.chunk(parts), strict=True):
                states += attention_output(rows)
                states += contract(expand(states, "gelu", self.dtype))

        return layer
