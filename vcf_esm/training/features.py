"""The model's states for training sequences, kept on disk so that an interrupted run resumes."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import groupby
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import Tensor

from vcf_esm.base.files import staged
from vcf_esm.base.progress import log, progress_bar
from vcf_esm.errors import CacheError
from vcf_esm.method.matrix import Matrix, quantize
from vcf_esm.method.tiling import stitch, window_starts, windows
from vcf_esm.model.engine import Engine
from vcf_esm.model.head_network import Sites, describe
from vcf_esm.model.identity import Model
from vcf_esm.model.keys import sequence_hash
from vcf_esm.model.network import Pass

FORMAT_VERSION = 1


class FeatureStore:
    def __init__(self, model: Model, folder: Path, device: str = "auto") -> None:
        self.model = model
        self.folder = folder / f"v{FORMAT_VERSION}-{hashlib.sha256(model.identity.encode()).hexdigest()[:16]}"
        self.folder.mkdir(parents=True, exist_ok=True)
        self._device = device

    def extract(self, sequences: Iterable[str]) -> None:
        """Run the model on the sequences that have no file yet."""
        missing = [sequence for sequence in dict.fromkeys(sequences) if not self._path(sequence).exists()]
        if not missing:
            return
        residues = sum(map(len, missing))
        log.info(f"Running {self.model.name} on {residues:,} residues, keeping its states in {self.folder}.")
        with progress_bar("Extracting", residues, "residues") as bar:
            for batch in self._batches(missing):
                result = self._engine.network(batch)
                tensors = {
                    "hidden": result.hidden.half(),
                    "log_probabilities": result.log_probabilities,
                    "tokens": result.tokens,
                }
                for sequence, rows in zip(batch, result.residues, strict=True):
                    with staged(self._path(sequence)) as temporary:
                        save_file({name: values[rows].cpu() for name, values in tensors.items()}, temporary)
                    bar.update(len(sequence))

    def load(self, sequence: str) -> Sites:
        """Every residue of an extracted sequence."""
        path = self._path(sequence)
        try:
            stored = load_file(path)
            states = stored["tokens"], stored["hidden"].float(), stored["log_probabilities"]
        except (SafetensorError, KeyError) as error:
            raise CacheError(f"{path} is damaged ({error}). Delete it, and it is made again.") from error
        return describe(Pass(*states, residues=[slice(0, len(sequence))]))

    def sites(self, places: Sequence[tuple[str, int]]) -> Sites:
        """Single residues, by sequence and index. Sorted places cost one read for each sequence."""
        parts = [
            self.load(sequence).take(torch.tensor([index for _, index in group]))
            for sequence, group in groupby(places, lambda place: place[0])
        ]
        return Sites(*map(torch.cat, zip(*parts, strict=True)))

    def matrix(self, protein: str, network: Callable[[Sites], Tensor]) -> Matrix:
        """What the cache would hold for a protein whose windows are extracted."""
        parts = [quantize(network(self.load(window)).numpy()) for window in windows(protein)]
        return stitch(
            len(protein), dict(zip(window_starts(len(protein)), parts, strict=True)), 0, len(protein)
        )

    @cached_property
    def _engine(self) -> Engine:
        return Engine(self.model, self._device)

    def _batches(self, sequences: list[str]) -> Iterator[list[str]]:
        batch: list[str] = []
        for sequence in sequences:
            if batch and sum(map(len, batch)) + len(sequence) > self._engine.batch_tokens:
                yield batch
                batch = []
            batch.append(sequence)
        yield batch

    def _path(self, sequence: str) -> Path:
        return self.folder / f"{sequence_hash(sequence).hex()}.safetensors"
