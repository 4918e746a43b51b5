"""Streaming sequences through the network in batches."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from vcf_esm.base.progress import log
from vcf_esm.errors import ModelError
from vcf_esm.method.matrix import SCALE, Matrix, quantize
from vcf_esm.model import self_check
from vcf_esm.model.checkpoint import Checkpoint
from vcf_esm.model.device import choose_device, choose_precision, kernels_for
from vcf_esm.model.head_network import describe, load_network
from vcf_esm.model.heads import INDEL_PATH, Head
from vcf_esm.model.identity import Model
from vcf_esm.model.kernels.cuda import CudaKernels
from vcf_esm.model.kernels.plain import PlainKernels
from vcf_esm.model.keys import LLR, PLL, MatrixKind
from vcf_esm.model.loading import load_checkpoint
from vcf_esm.model.network import Network, Pass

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
        kernels = kernels_for(self.device, self.precision)
        self._scores_indels = self.precision != "int8"
        self._heads = {
            head.kind: load_network(head).to(self.device)
            for head in heads
            if self._scores_indels or head.field != INDEL_PATH
        }
        checkpoint = load_checkpoint(model)
        self._load(checkpoint, kernels)
        if isinstance(kernels, CudaKernels):
            self._check_or_fall_back(checkpoint, kernels)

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
        options = []
        if self.precision != "fp32":
            options.append("--precision fp32")
        if self.device.type == "cuda":
            options.append("--device cpu")
        return f"Use {', or '.join(options)}." if options else ""

    def _load(self, checkpoint: Checkpoint, kernels: PlainKernels) -> None:
        self.batch_tokens = kernels.batch_tokens
        name = self.model.name
        try:
            self.network = Network(checkpoint, kernels)
        except (KeyError, ValueError) as error:
            raise ModelError(f"{name} is not an ESM-2 or ESM1b language model ({error!r})") from error
        except torch.OutOfMemoryError as error:
            raise ModelError(f"the weights of {name} do not fit in the memory of {self.device}") from error

    def _check_or_fall_back(self, checkpoint: Checkpoint, kernels: CudaKernels) -> None:
        try:
            self._check_kernels(checkpoint)
        except ModelError:
            if kernels.fallback is None:
                raise
            log.warning("Triton's kernels fail their check on this GPU, so torch's own are used.")
            self.network.layers.clear()
            self._load(checkpoint, kernels.fallback)
            self._check_kernels(checkpoint)

    def _check_kernels(self, checkpoint: Checkpoint) -> None:
        """Raise a ModelError unless the trial batches get the scores of plain float32."""
        try:
            expected = self_check.expected_llr(checkpoint, self.device)
            trials = self_check.trial_batches(self.batch_tokens)
            batches = [results for trial in trials for results in self.run(trial)]
        except ModelError:
            raise
        except Exception as error:  # Triton's errors share no class with torch's.
            reason = str(error).strip().partition("\n")[0]
            raise ModelError(
                f"the {self.precision} kernels fail on {self.device} ({reason}). {self._remedy}"
            ) from error
        for results in batches:
            for sequence in results.keys() & expected.keys():
                gap = np.abs(results[sequence][LLR] / SCALE - expected[sequence].numpy()).mean()
                if not gap <= self_check.TOLERANCE[self.precision]:
                    raise ModelError(
                        f"the {self.precision} kernels on {self.device} disagree with plain float32 on a "
                        f"test protein (mean LLR error {gap:.2f}), so nothing was scored. {self._remedy}"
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
        outputs = {LLR: result.llr()}
        if self._scores_indels:
            outputs[PLL] = result.log_probabilities.gather(1, result.tokens[:, None])
        if self._heads:
            sites = describe(result)
            outputs |= {kind: head(sites) for kind, head in self._heads.items()}
        return outputs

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
