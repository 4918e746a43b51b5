"""Checking a GPU's kernels against plain float32, before any of their scores is stored.

Libraries choose a kernel by the size of the batch and by the length of its longest sequence. So the check
runs both extremes: a full batch with whole windows, and a small batch of short sequences.
"""

from collections.abc import Iterator

import torch
from torch import Tensor
from torch.nn import functional

from vcf_esm.method.tiling import WINDOW
from vcf_esm.model.checkpoint import Checkpoint
from vcf_esm.model.kernels.plain import Affine, Linear, PlainKernels
from vcf_esm.model.network import SAMPLE_PROTEINS, Network

TOLERANCE = {"fp32": 0.01, "fp16": 0.1}
"""Of the mean LLR error in a protein: over three times what rounding gives."""

_SHORT = [SAMPLE_PROTEINS[0], SAMPLE_PROTEINS[0][10:40]]
# Its repeats make the scores depend on attention from one end of the window to the other.
_WHOLE_WINDOW = ("".join(SAMPLE_PROTEINS) * 3)[:WINDOW]
_LONG = [_WHOLE_WINDOW, SAMPLE_PROTEINS[1]]


def trial_batches(batch_tokens: int) -> list[list[str]]:
    """Return the batches to run. The full one has sequences with known scores at both ends."""
    first, last = [_LONG[0], _SHORT[0]], [_SHORT[1], _LONG[1]]
    room = batch_tokens - sum(len(sequence) + 2 for sequence in first + last)
    filler = [_WHOLE_WINDOW[::-1]] * (room // (WINDOW + 2))
    return [first + filler + last, _SHORT]


def expected_llr(checkpoint: Checkpoint, device: torch.device) -> dict[str, Tensor]:
    """Score the trial sequences in float32.

    The short ones run on the CPU, which shares nothing with the GPU. The long ones would take it many
    seconds, so they run on the GPU, with no kernel of the real batches' attention.
    """
    cpu = torch.device("cpu")
    return dict(_plain_llr(checkpoint, cpu, _SHORT)) | dict(_plain_llr(checkpoint, device, _LONG))


def _plain_llr(
    checkpoint: Checkpoint, device: torch.device, batch: list[str]
) -> Iterator[tuple[str, Tensor]]:
    result = Network(checkpoint, _ReferenceKernels(device, torch.float32))(batch)
    llr = result.llr().cpu()
    for sequence, rows in zip(batch, result.residues, strict=True):
        yield sequence, llr[rows]


class _ReferenceKernels(PlainKernels):
    """Attention is written out, and a matrix is in the device's memory only while it is used."""

    def linear(self, weights: Affine, dtype: torch.dtype) -> Linear:
        def linear(states: Tensor, *, gelu: bool = False) -> Tensor:
            states = functional.linear(states, *weights.to(self.device, dtype))
            return functional.gelu(states) if gelu else states

        return linear

    def _attend_one(self, parts: Tensor, target: Tensor) -> None:
        queries, keys, values = parts
        logits = queries @ keys.mT / queries.shape[-1] ** 0.5
        target.copy_(logits.softmax(-1) @ values)
