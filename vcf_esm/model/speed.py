"""How fast a model would run here, from timing one layer of its size with random weights."""

from functools import cache
from time import perf_counter

import torch

from vcf_esm.model.checkpoint import Checkpoint, weight_sizes
from vcf_esm.model.device import choose_device, choose_precision, kernels_for
from vcf_esm.model.identity import Model
from vcf_esm.model.loading import shape_of
from vcf_esm.model.named import Shape
from vcf_esm.model.network import SAMPLE_PROTEINS, Network

# Half of the human proteome's residues are in proteins longer than about this.
_TYPICAL_LENGTH = 766
_SECONDS = 0.3


@cache
def residues_per_second(model: Model, device: str = "auto", precision: str = "auto") -> float:
    """At the machine's present load, and without the time to load the model."""
    shape, chosen = shape_of(model), choose_device(device)
    kernels = kernels_for(chosen, choose_precision(chosen, precision))
    network = Network(_random_layer(shape), kernels)
    protein = ("".join(SAMPLE_PROTEINS) * 2)[:_TYPICAL_LENGTH]
    sequences = [protein] * (16 if chosen.type == "cuda" else 1)

    @torch.inference_mode()
    def seconds_a_layer(at_least: float) -> float:
        batch, started, runs = network.embed(sequences), perf_counter(), 0
        while not runs or perf_counter() - started < at_least:
            network.layers[0](batch)
            batch.states[0, 0].item()  # Waits for a GPU.
            runs += 1
        return (perf_counter() - started) / runs

    # The first run also starts the device and compiles kernels, which matters only if a layer is quick.
    if (seconds := seconds_a_layer(0)) < _SECONDS or chosen.type == "cuda":
        seconds = seconds_a_layer(_SECONDS)
    # The output layer and the heads cost about as much as half a layer.
    return len(sequences) * len(protein) / (seconds * (shape.layers + 0.5))


def _random_layer(shape: Shape) -> Checkpoint:
    noise = torch.rand(4 * shape.width**2, generator=torch.Generator().manual_seed(0)).sub_(0.5).div_(20)
    weights = {
        name: noise[: torch.Size(size).numel()].view(size)
        for name, size in weight_sizes(shape._replace(layers=1)).items()
    }
    return Checkpoint(weights, 1, shape.attention_heads, rotary=True, token_dropout=True)
