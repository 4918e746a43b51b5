"""NVIDIA GPUs on which Triton compiles: the steps between the matrix products, each as one kernel.

Import this only through `device.kernels_for`, which knows whether it works here.
"""

from collections.abc import Iterable
from itertools import pairwise

import torch
from torch import Tensor

from vcf_esm.model.kernels import triton_kernels
from vcf_esm.model.kernels.cuda import CudaKernels
from vcf_esm.model.kernels.plain import Affine, Batch, Layer, LayerWeights


class FusedKernels(CudaKernels):
    """cuBLAS adds a product to the residual stream at no cost, but cannot add a bias as well.

    So the stream is kept without those biases. Their running sum is added inside each layer norm, and to
    the stream itself after the last layer.
    """

    def __init__(self, device: torch.device, dtype: torch.dtype) -> None:
        super().__init__(device, dtype)
        self.fallback = CudaKernels(device, dtype)

    def layers(self, weights: Iterable[LayerWeights], sample: Batch) -> list[Layer]:
        layers = []
        bias_so_far = torch.zeros(sample.states.shape[1], device=self.device)
        for own in weights:
            bias_after_attention = bias_so_far + own.attention_output.bias.to(self.device)
            layers.append(self._fused_layer(own, bias_so_far, bias_after_attention))
            bias_so_far = bias_after_attention + own.contract.bias.to(self.device)

        def add_biases(batch: Batch) -> None:
            batch.states = batch.states + bias_so_far

        return [*layers, add_biases]

    def attend(self, projected: Tensor, batch: Batch) -> Tensor:
        longest = max(end - start for start, end in pairwise(batch.bounds))
        return triton_kernels.attend(projected, batch.device_bounds, longest)

    def _fused_layer(self, weights: LayerWeights, bias_before: Tensor, bias_after_attention: Tensor) -> Layer:
        heads = weights.attention_heads
        attention_norm = weights.attention_norm.to(self.device)
        query_key_value = self.linear(weights.query_key_value, self.dtype)
        attention_output = self._matrix(weights.attention_output)
        feed_forward_norm = weights.feed_forward_norm.to(self.device)
        expand = self.linear(weights.expand, self.dtype)
        contract = self._matrix(weights.contract)

        def layer(batch: Batch) -> None:
            states = batch.states
            projected = query_key_value(triton_kernels.normalize(states, bias_before, attention_norm))
            projected = projected.view(len(states), 3, heads, -1)
            if batch.rotations is not None:
                triton_kernels.rotate(projected, batch.rotations)
            states.addmm_(self.attend(projected, batch).flatten(1), attention_output)
            normalized = triton_kernels.normalize(states, bias_after_attention, feed_forward_norm)
            states.addmm_(expand(normalized, gelu=True), contract)

        return layer

    def _matrix(self, weights: Affine) -> Tensor:
        return weights.to(self.device, self.dtype).weight.T
