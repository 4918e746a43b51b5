"""One model's stored matrices, in the precisions that a run accepts, stitched from windows where need be."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from vcf_esm.method.indel import IndelPair
from vcf_esm.method.matrix import Matrix
from vcf_esm.method.tiling import WINDOW, stitch, window_starts
from vcf_esm.model.keys import MatrixKind
from vcf_esm.scoring.plan import ProteinWindow
from vcf_esm.scoring.store import Row, ScoreStore

PRECISIONS = ("fp32", "fp16", "bf16", "int8")
"""From the most exact to the least."""
_REMEMBERED_BYTES = 32 * 2**20


@dataclass(slots=True)
class ProteinMatrix:
    values: Matrix
    """A row for each residue."""
    is_scored: bytearray | None = None
    """For a protein that is stitched piece by piece: 1 for each residue whose row is filled."""

    def covers(self, start: int, end: int) -> bool:
        return self.is_scored is None or self.is_scored.find(0, start, end) < 0


def windows_over(protein: str, start: int, end: int) -> list[ProteinWindow]:
    """All that weigh in the scores of these residues."""
    return [ProteinWindow(protein, at) for at in window_starts(len(protein)) if start - WINDOW < at < end]


def stored_kind(kind: MatrixKind, sequence: str) -> MatrixKind:
    return kind.window if len(sequence) == WINDOW else kind


class Matrices:
    def __init__(
        self, store: ScoreStore, model: str, accepted: Sequence[str] = PRECISIONS, former: str | None = None
    ) -> None:
        """`model` is an identity, and `former` another that it had. `accepted` is in order of preference."""
        self.store, self.model, self.accepted, self.former = store, model, accepted, former
        self._models = (model, former) if former else (model,)
        self.refused: set[str] = set()
        """The precisions of stored scores that were looked for, and not accepted."""
        self._remembered: dict[tuple[str, MatrixKind], ProteinMatrix | None] = {}
        self._remembered_bytes = 0
        # Without it, one thread could remember as missing what another has just stored.
        self._turn = threading.RLock()

    def find(
        self, kind: MatrixKind, protein: str, start: int, end: int, along: Sequence[MatrixKind] = ()
    ) -> ProteinMatrix | None:
        """The protein's matrix, if the cache holds at least the rows from `start` to `end`.

        The kinds `along` will be asked for next, and are read from the disk with it.
        """
        found = self._remembered.get((protein, kind)) or self._recall(protein, kind, along)
        if found and (found.is_scored is None or found.covers(start, end)):
            return found
        return self._stitch(kind, protein, start, end, found, along) if len(protein) >= WINDOW else None

    def find_pair(self, kind: MatrixKind, pair: IndelPair) -> tuple[Row, Row] | None:
        """Wild type and mutant in one precision, so that its rounding bias cancels."""
        for mutant in self._rows(pair.mutant, [kind]):
            for wild_type in self._rows(pair.wild_type, [kind]):
                if wild_type.precision == mutant.precision:
                    return wild_type, mutant
        return None

    def precisions(self, kind: MatrixKind, sequence: str) -> set[str]:
        """The accepted ones that a matrix is stored in, without reading it."""
        stored = {one for model in self._models for one in self.store.precisions(model, sequence, kind)}
        if not (accepted := stored.intersection(self.accepted)):
            self.refused |= stored
        return accepted

    def has_window(self, kind: MatrixKind, window: ProteinWindow) -> bool:
        return bool(
            self.precisions(kind, window.protein)
            or (len(window.protein) >= WINDOW and self.precisions(kind.window, window.sequence))
        )

    def has_protein(self, kind: MatrixKind, protein: str) -> bool:
        return all(self.has_window(kind, window) for window in windows_over(protein, 0, len(protein)))

    def describe_precision(self) -> str:
        """Say which precisions the run accepts, such as `bf16 or more exact`."""
        if len(self.accepted) == 1:
            return self.accepted[0]
        return f"{self.accepted[-1]} or more exact"

    def forget(self) -> None:
        """Call when the cache may have gained what was looked for in vain."""
        with self._turn:
            self._remembered, self._remembered_bytes = {}, 0

    def _rows(self, sequence: str, kinds: Sequence[MatrixKind]) -> list[Row]:
        """The accepted ones, the most exact first."""
        stored = [row for model in self._models for row in self.store.rows(model, sequence, kinds)]
        accepted = [row for precision in self.accepted for row in stored if row.precision == precision]
        if len(accepted) < len(stored):
            served = {row.kind for row in accepted}
            self.refused.update(row.precision for row in stored if row.kind not in served)
        return accepted

    def _recall(self, sequence: str, kind: MatrixKind, along: Sequence[MatrixKind]) -> ProteinMatrix | None:
        with self._turn:
            if (sequence, kind) not in self._remembered:
                if self._remembered_bytes > _REMEMBERED_BYTES:
                    self.forget()
                kinds = [
                    kind,
                    *(one for one in along if one != kind and (sequence, one) not in self._remembered),
                ]
                best = {row[2:5]: row for row in reversed(self._rows(sequence, kinds))}
                for one in kinds:
                    row = best.get(one)
                    self._remember(sequence, one, row and ProteinMatrix(row.matrix()))
            return self._remembered[sequence, kind]

    def _remember(self, sequence: str, kind: MatrixKind, matrix: ProteinMatrix | None) -> None:
        self._remembered[sequence, kind] = matrix
        self._remembered_bytes += len(sequence) + (matrix.values.nbytes if matrix else 0)

    def _stitch(
        self,
        kind: MatrixKind,
        protein: str,
        start: int,
        end: int,
        matrix: ProteinMatrix | None,
        along: Sequence[MatrixKind],
    ) -> ProteinMatrix | None:
        parts, windows_along = {}, [one.window for one in along]
        for window in windows_over(protein, start, end):
            if (part := self._recall(window.sequence, kind.window, windows_along)) is None:
                return None
            parts[window.start] = part.values
        if matrix and matrix.is_scored and any(matrix.is_scored[max(0, start - 1) : end + 1]):
            # A reader that goes residue by residue gets all that the same windows decide.
            edges = [edge for at in window_starts(len(protein)) for edge in (at, at + WINDOW)]
            start, end = max(at for at in edges if at <= start), min(at for at in edges if at >= end)
        rows = stitch(len(protein), parts, start, end)
        if matrix is None or matrix.is_scored is None:
            is_scored = bytearray(len(protein))
            matrix = ProteinMatrix(np.zeros((len(protein), rows.shape[1]), rows.dtype), is_scored)
            self._remember(protein, kind, matrix)
        else:
            is_scored = matrix.is_scored
        matrix.values = matrix.values.astype(np.promote_types(matrix.values.dtype, rows.dtype), copy=False)
        matrix.values[start:end] = rows
        is_scored[start:end] = b"\1" * (end - start)
        return matrix
