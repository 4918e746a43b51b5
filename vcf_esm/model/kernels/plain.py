"""A layer on torch's public operators, for any device. The other kernels replace parts of it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple, Protocol

import torch
from torch import Tensor
from torch.nn import functional


class Affine(NamedTuple):
    weight: Tensor
    bias: Tensor

    def to(self, device: torch.device, dtype: torch.dtype = torch.float32) -> "Affine":
        # In two steps, so that a GPU does the conversion itself.
        return Affine(self.weight.to(device).to(dtype), self.bias.to(device).to(dtype))


class LayerWeights(NamedTuple):
    attention_heads: int
    attention_norm: Affine
    query_key_value: Affine
    attention_output: Affine
    feed_forward_norm: Affine
    expand: Affine
    contract: Affine


@dataclass
class Batch:
    """Sequences packed end to end, on their way through the layers."""

    tokens: Tensor
    states: Tensor
    """The residual stream, to which each layer adds in place."""
    rotations: Tensor | None
    """The rotary angles of each token, as complex numbers."""
    bounds: list[int]
    device_bounds: Tensor


class Linear(Protocol):
    def __call__(self, states: Tensor, *, gelu: bool = False) -> Tensor: ...


Layer = Callable[[Batch], None]


def normalize(states: Tensor, norm: Affine) -> Tensor:
    return functional.layer_norm(states, norm.weight.shape, *norm)


def rotate(projected: Tensor, rotations: Tensor) -> None:
    """Turn the queries and keys in place, in float32 whatever their type."""
    # bf16 has no complex type.
    pairs = projected[:, :2].float() if projected.dtype == torch.bfloat16 else projected[:, :2]
    torch.view_as_complex(pairs.unflatten(-1, (-1, 2))).mul_(rotations[:, None, None])
    if projected.dtype != pairs.dtype:
        projected[:, :2] = pairs


class PlainKernels:
    # A CPU is fastest when a batch's states stay in its cache.
    batch_tokens = 2048
    row_multiple = 1

    def __init__(self, device: torch.device, dtype: torch.dtype) -> None:
        self.device = device
        self.dtype = dtype
        # In bf16, the residual stream would move scores by whole units.
        self.stream_dtype = torch.float32 if dtype == torch.bfloat16 else dtype

    def layers(self, weights: Iterable[LayerWeights], sample: Batch) -> list[Layer]:
        """`sample` holds typical proteins, for kernels that fit themselves to what each layer sees."""
        return [self._layer(own) for own in weights]

    def linear(self, weights: Affine, dtype: torch.dtype) -> Linear:
        weight, bias = weights.to(self.device, dtype)

        def linear(states: Tensor, *, gelu: bool = False) -> Tensor:
            states = functional.linear(states, weight, bias)
            return functional.gelu(states) if gelu else states

        return linear

    def attend(self, projected: Tensor, batch: Batch) -> Tensor:
        """Attention within each sequence, from (token, query/key/value, head, feature)."""
        attended = torch.empty_like(projected[:, 0])
        for start, end in pairwise(batch.bounds):
            self._attend_one(projected[start:end].permute(1, 2, 0, 3), attended[start:end].transpose(0, 1))
        return attended

    def _attend_one(self, parts: Tensor, target: Tensor) -> None:
        target.copy_(functional.scaled_dot_product_attention(*parts[:, None])[0])

    def _layer(self, weights: LayerWeights) -> Layer:
        heads = weights.attention_heads
        attention_norm = weights.attention_norm.to(self.device, self.stream_dtype)
        query_key_value = self.linear(weights.query_key_value, self.dtype)
        attention_output = self.linear(weights.attention_output, self.dtype)
        feed_forward_norm = weights.feed_forward_norm.to(self.device, self.stream_dtype)
        expand = self.linear(weights.expand, self.dtype)
        contract = self.linear(weights.contract, self.dtype)

        def layer(batch: Batch) -> None:
            states = batch.states
            projected = query_key_value(normalize(states, attention_norm).to(self.dtype))
            projected = projected.view(len(states), 3, heads, -1)
            if batch.rotations is not None:
                rotate(projected, batch.rotations)
            states += attention_output(self.attend(projected, batch).flatten(1))
            states += contract(expand(normalize(states, feed_forward_norm).to(self.dtype), gelu=True))

        return layer
