"""Scores for protein sequences: from the cache, else from the model and into the cache."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from vcf_esm.cache.folders import CacheFolders, CacheOption
from vcf_esm.cache.store import LLR, PLL, Kind, Row, ScoreStore
from vcf_esm.errors import UsageError
from vcf_esm.model.identity import DEFAULT_MODEL, identify, name_of
from vcf_esm.progress import log, progress_bar
from vcf_esm.scores.indel import IndelPair
from vcf_esm.scores.matrix import SCALE, Matrix
from vcf_esm.scores.tiling import WINDOW, stitch, windows

if TYPE_CHECKING:
    from vcf_esm.model.engine import Engine

PRECISIONS = ("auto", "fp32", "bf16")
_REMEMBERED_BYTES = 64 * 2**20


@dataclass
class Work:
    """Proteins whose matrices are wanted, and indels whose PLLR is."""

    proteins: set[str] = field(default_factory=set)
    indels: set[IndelPair] = field(default_factory=set)

    def __bool__(self) -> bool:
        return bool(self.proteins or self.indels)

    def update(self, other: Work) -> None:
        self.proteins |= other.proteins
        self.indels |= other.indels


class Scorer:
    """One model, one precision and the cache folders. The model is loaded only when a score is missing."""

    def __init__(
        self,
        model: str = DEFAULT_MODEL,
        cache: CacheOption = None,
        *,
        cached_only: bool = False,
        precision: str = "auto",
        device: str = "auto",
    ) -> None:
        if precision not in PRECISIONS:
            raise UsageError(f"unknown precision '{precision}': use {', '.join(PRECISIONS)}")
        self.folders = CacheFolders(cache)
        self.model = identify(model, self.folders)
        self.store = ScoreStore(self.folders)
        self.cached_only = cached_only
        self.precision = precision
        self.residues_computed = 0
        self._device = device
        self._accepted = ("fp32",) if precision == "fp32" else ("fp32", "bf16")
        self._remembered: dict[tuple[str, Kind], Matrix | None] = {}
        self._remembered_bytes = 0

    def matrix(self, protein: str, kind: Kind = LLR) -> Matrix | None:
        """A stored matrix. `compute` is what runs the model."""
        key = (protein, kind)
        if key not in self._remembered:
            if self._remembered_bytes > _REMEMBERED_BYTES:
                self._forget()
            self._remembered[key] = matrix = self._read(protein, kind, self._accepted)
            self._remembered_bytes += len(protein) + (0 if matrix is None else matrix.nbytes)
        return self._remembered[key]

    def likelihoods(self, pair: IndelPair) -> tuple[float, float] | None:
        """The stored PLL of wild type and mutant, in one precision so that its rounding bias cancels."""
        for mutant in self.store.rows(self.model.identity, pair.mutant, PLL):
            if mutant.precision in self._accepted:
                wild_type = self._read(pair.wild_type, PLL, (mutant.precision,))
                if wild_type is not None:
                    return wild_type.item() / SCALE, mutant.matrix().item() / SCALE
        return None

    def pllr(self, pair: IndelPair) -> float | None:
        likelihoods = self.likelihoods(pair)
        return None if likelihoods is None else round(likelihoods[1] - likelihoods[0], 3)

    def missing(self, work: Work) -> Work:
        return Work(
            {protein for protein in work.proteins if self._missing_kinds(protein)},
            {pair for pair in work.indels if self.likelihoods(pair) is None},
        )

    def compute(self, work: Work) -> None:
        """Run the model on what the cache lacks, storing each batch as it ends."""
        if self.cached_only:
            return
        # Another job may have stored what an earlier look-up missed.
        self._forget()
        if not (work := self.missing(work)):
            return
        self._announce(work)
        job = _Job(self, work, self._engine.precision)
        job.store({})
        with progress_bar("Scoring", sum(map(len, job.sequences)), "residues") as bar:
            for results in self._engine.run(job.sequences):
                job.store(results)
                residues = sum(map(len, results))
                self.residues_computed += residues
                bar.update(residues)

    def other_models(self) -> list[str]:
        """What the cache has scores for, if it has none for this model."""
        models = self.store.models()
        return [] if self.model.identity in models else sorted(map(name_of, models))

    @cached_property
    def _engine(self) -> Engine:
        from vcf_esm.model.engine import Engine

        engine = Engine(self.model, self._device, self.precision)
        log.info(f"Running {self.model.name} on {engine.device} in {engine.precision}.")
        return engine

    def _announce(self, work: Work) -> None:
        sequences = {window for protein in work.proteins for window in windows(protein)}
        sequences.update(*work.indels)
        log.info(
            f"The cache lacks {len(work.proteins):,} proteins and {len(work.indels):,} indels: "
            f"up to {sum(map(len, sequences)):,} residues for {self.model.name}."
        )
        if others := self.other_models():
            log.warning(
                f"The cache has no scores of {self.model.name}, but has scores of {', '.join(others)}. "
                "To use those, stop this run and give that --model."
            )

    def _read(self, sequence: str, kind: Kind, precisions: tuple[str, ...]) -> Matrix | None:
        for row in self.store.rows(self.model.identity, sequence, kind):
            if row.precision in precisions:
                return row.matrix()
        return None

    def _missing_kinds(self, protein: str) -> list[Kind]:
        return [
            kind
            for kind in self.model.matrix_kinds
            if self.store.precisions(self.model.identity, protein, kind).isdisjoint(self._accepted)
        ]

    def _forget(self) -> None:
        self._remembered.clear()
        self._remembered_bytes = 0


class _Job:
    """Turns work into distinct sequences for the model, and their results into cache rows."""

    def __init__(self, scorer: Scorer, work: Work, precision: str) -> None:
        self._scorer = scorer
        self._identity = scorer.model.identity
        self._kinds = scorer.model.matrix_kinds
        self._precision = precision
        self._short_proteins = {protein for protein in work.proteins if len(protein) <= WINDOW}
        self._long_proteins_of: dict[str, set[str]] = defaultdict(set)
        self._windows_left: Counter[str] = Counter()
        self._windows: dict[str, dict[Kind, Matrix]] = {}
        self._mutants = {pair.mutant for pair in work.indels} - {pair.wild_type for pair in work.indels}

        # In sorted order, isoforms that share windows end together, and few windows wait in memory.
        sequences = dict.fromkeys(window for protein in sorted(work.proteins) for window in windows(protein))
        for protein in work.proteins - self._short_proteins:
            for window in set(windows(protein)):
                self._long_proteins_of[window].add(protein)
                self._windows_left[protein] += 1
        self._resumed = self._stored_windows()
        for window in self._resumed.keys() - self._short_proteins:
            del sequences[window]
        for pair in sorted(work.indels):
            for sequence in pair:
                if precision not in scorer.store.precisions(self._identity, sequence, PLL):
                    sequences[sequence] = None
        self.sequences = list(sequences)

    def store(self, results: dict[str, dict[Kind, Matrix]]) -> None:
        rows = []
        for sequence, matrices in results.items():
            rows.append(self._row(sequence, PLL, matrices[PLL]))
            # A later missense change in an indel's wild type then needs no second pass.
            if sequence in self._short_proteins or (len(sequence) < WINDOW and sequence not in self._mutants):
                rows += [self._row(sequence, k, matrices[k]) for k in self._scorer._missing_kinds(sequence)]
        arrived = {
            window: matrices
            for window, matrices in (results | self._resumed).items()
            if window in self._long_proteins_of and window not in self._windows
        }
        self._resumed = {}
        self._windows |= arrived
        finished = list(self._count_off(arrived))
        for protein in finished:
            for kind in self._scorer._missing_kinds(protein):
                parts = [self._windows[window][kind] for window in windows(protein)]
                rows.append(self._row(protein, kind, stitch(len(protein), parts)))
        released = list(self._release(finished))
        for window in arrived.keys() & self._windows.keys():
            rows += [self._row(window, kind.window, arrived[window][kind]) for kind in self._kinds]
        obsolete = [(self._identity, window, kind.window) for window in released for kind in self._kinds]
        self._scorer.store.add(rows, obsolete)

    def _stored_windows(self) -> dict[str, dict[Kind, Matrix]]:
        """The windows that an interrupted run left."""
        stored = {}
        for window in self._long_proteins_of:
            found = {
                kind: self._scorer._read(window, kind.window, (self._precision,)) for kind in self._kinds
            }
            matrices = {kind: matrix for kind, matrix in found.items() if matrix is not None}
            if len(matrices) == len(found):
                stored[window] = matrices
        return stored

    def _count_off(self, arrived: Iterable[str]) -> Iterator[str]:
        """The long proteins that these windows complete."""
        for window in arrived:
            for protein in self._long_proteins_of[window]:
                self._windows_left[protein] -= 1
                if not self._windows_left[protein]:
                    yield protein

    def _release(self, finished: Iterable[str]) -> Iterator[str]:
        """The windows that no unfinished protein needs any more."""
        for protein in finished:
            for window in set(windows(protein)):
                self._long_proteins_of[window].remove(protein)
                if not self._long_proteins_of[window]:
                    del self._long_proteins_of[window], self._windows[window]
                    yield window

    def _row(self, sequence: str, kind: Kind, matrix: Matrix) -> Row:
        return Row.of(self._identity, sequence, kind, self._precision, matrix)
