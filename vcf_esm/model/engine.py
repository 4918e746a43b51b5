"""Streaming sequences through the network in batches."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from vcf_esm.base.progress import log
from vcf_esm.errors import ModelError
from vcf_esm.method.matrix import AMINO_ACIDS, SCALE, Matrix, quantize
from vcf_esm.model.checkpoint import Checkpoint
from vcf_esm.model.device import CPU, choose_device, choose_precision, kernels_for
from vcf_esm.model.head_network import describe, load_network
from vcf_esm.model.heads import INDEL_PATH, Head
from vcf_esm.model.identity import Model
from vcf_esm.model.kernels.cuda import CudaKernels
from vcf_esm.model.kernels.plain import PlainKernels
from vcf_esm.model.keys import LLR, PLL, MatrixKind
from vcf_esm.model.loading import load_checkpoint
from vcf_esm.model.network import ALPHABET, SAMPLE_PROTEINS, Network, Pass

# Of the mean LLR error in a protein: over three times what rounding gives.
_TOLERANCE = {"fp32": 0.01, "fp16": 0.1}

Results = dict[str, dict[MatrixKind, Matrix]]
"""For each sequence of a batch: its per-residue matrices, and its PLL as a matrix of one cell.

An indel's score is a small difference between sums over whole proteins, so int8 gives no PLL or INDEL_PATH.
"""


@dataclass(frozen=True)
class _RunningBatch:
    sequences: list[str]
    residues: list[slice]
    outputs: dict[MatrixKind, Tensor]
    copied: torch.cuda.Event | None


class Engine:
    def __init__(
        self, model: Model, device: str = "auto", precision: str = "auto", heads: Iterable[Head] = ()
    ) -> None:
        self.model = model
        self.device = choose_device(device)
        self.precision = choose_precision(self.device, precision)
        if precision not in ("auto", self.precision):
            log.info(
                f"There are no {precision} kernels for {self.device} here, so it runs in {self.precision}."
            )
        kernels = kernels_for(self.device, self.precision)
        self.batch_tokens = kernels.batch_tokens
        self._scores_indels = self.precision != "int8"
        self._heads = {
            head.kind: load_network(head).to(self.device)
            for head in heads
            if self._scores_indels or head.field != INDEL_PATH
        }
        checkpoint = load_checkpoint(model)
        try:
            self.network = Network(checkpoint, kernels)
        except (KeyError, ValueError) as error:
            raise ModelError(f"{model.name} is not an ESM-2 or ESM1b language model ({error!r})") from error
        except torch.OutOfMemoryError as error:
            raise ModelError(
                f"the weights of {model.name} do not fit in the memory of {self.device}"
            ) from error
        self._columns = torch.tensor(
            [ALPHABET.get_idx(residue) for residue in AMINO_ACIDS], device=self.device
        )
        if isinstance(kernels, CudaKernels):
            self._check_kernels(checkpoint)

    def run(self, sequences: Iterable[str]) -> Iterator[Results]:
        """Results by batch, in order. A CPU starts a batch only when asked for it; a GPU works one ahead."""
        waiting = deque(sequences)
        running: deque[_RunningBatch] = deque()
        depth = 2 if self.device.type == "cuda" else 1
        while waiting or running:
            while waiting and len(running) < depth:
                running.append(self._start_next(waiting))
            yield self._finish(running.popleft())

    @property
    def _remedy(self) -> str:
        options = ["--precision fp32"] * (self.precision != "fp32")
        options += ["--device cpu"] * (self.device.type == "cuda")
        return f"Use {', or '.join(options)}." if options else ""

    def _check_kernels(self, checkpoint: Checkpoint) -> None:
        """Against plain float32 on the CPU. Two sequences show too whether a batch keeps them apart."""
        sequences = [SAMPLE_PROTEINS[0], SAMPLE_PROTEINS[0][10:40]]
        plain = Network(checkpoint, PlainKernels(CPU, torch.float32))(sequences)
        expected = self._llr(plain).numpy()
        try:
            found = {key: own[LLR] for results in self.run(sequences) for key, own in results.items()}
        except RuntimeError as error:
            reason = str(error).strip().partition("\n")[0]
            raise ModelError(
                f"the {self.precision} kernels fail on {self.device} ({reason}). {self._remedy}"
            ) from error
        for sequence, rows in zip(sequences, plain.residues, strict=True):
            gap = np.abs(found[sequence] / SCALE - expected[rows]).mean()
            if not gap <= _TOLERANCE[self.precision]:
                raise ModelError(
                    f"the {self.precision} kernels on {self.device} disagree with plain float32 on a test "
                    f"protein (mean LLR error {gap:.2f}), so nothing was scored. {self._remedy}"
                )

    def _start_next(self, waiting: deque[str]) -> _RunningBatch:
        while True:
            batch = [waiting.popleft()]
            tokens = len(batch[0]) + 2
            while waiting and tokens + len(waiting[0]) + 2 <= self.batch_tokens:
                batch.append(waiting.popleft())
                tokens += len(batch[-1]) + 2
            try:
                return self._start(batch)
            except torch.OutOfMemoryError as error:
                if len(batch) == 1:
                    raise ModelError(
                        f"{self.device} has too little free memory for {self.model.name}"
                    ) from error
            waiting.extendleft(reversed(batch))
            self.batch_tokens = tokens // 2
            log.info(
                f"Out of memory on {self.device}; going on with batches of {self.batch_tokens:,} tokens."
            )

    @torch.inference_mode()
    def _start(self, sequences: list[str]) -> _RunningBatch:
        result = self.network(sequences)
        outputs = {
            kind: values.to("cpu", non_blocking=True) for kind, values in self._outputs(result).items()
        }
        copied = torch.cuda.current_stream(self.device).record_event() if self.device.type == "cuda" else None
        return _RunningBatch(sequences, result.residues, outputs, copied)

    def _outputs(self, result: Pass) -> dict[MatrixKind, Tensor]:
        """Everything that is kept of a pass, one row for each token."""
        outputs = {LLR: self._llr(result)}
        if self._scores_indels:
            outputs[PLL] = result.log_probabilities.gather(1, result.tokens[:, None])
        if self._heads:
            sites = describe(result)
            outputs |= {kind: head(sites) for kind, head in self._heads.items()}
        return outputs

    def _llr(self, result: Pass) -> Tensor:
        columns = self._columns.to(result.tokens.device)
        own = result.log_probabilities.gather(1, result.tokens[:, None])
        is_standard = (result.tokens[:, None] == columns).any(1, keepdim=True)
        return (result.log_probabilities[:, columns] - own) * is_standard

    def _finish(self, batch: _RunningBatch) -> Results:
        if batch.copied:
            batch.copied.synchronize()
        results: Results = {sequence: {} for sequence in batch.sequences}
        for kind, tensor in batch.outputs.items():
            values = tensor.numpy()
            if not np.isfinite(values).all():
                raise ModelError(
                    f"{self.model.name} gave scores that are not numbers, in {self.precision} on "
                    f"{self.device}. {self._remedy}".strip()
                )
            for sequence, rows in zip(batch.sequences, batch.residues, strict=True):
                part = values[rows].sum(keepdims=True, dtype=np.float64) if kind == PLL else values[rows]
                results[sequence][kind] = quantize(part)
        return results
