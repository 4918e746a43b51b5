"""One model's stored matrices, in the precisions that a run accepts, stitched from windows where need be."""

import threading
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

import numpy as np

from vcf_esm.base.arrays import Floats, Ints
from vcf_esm.method.indel import IndelPair
from vcf_esm.method.matrix import SCALE, Matrix
from vcf_esm.method.tiling import WINDOW, stitch, window_starts, window_weights
from vcf_esm.model.keys import MatrixKind
from vcf_esm.scoring.plan import ProteinWindow
from vcf_esm.scoring.store import Row, ScoreStore

PRECISIONS = ("fp32", "fp16", "bf16", "int8")
"""From the most exact to the least."""
_REMEMBERED_BYTES = 32 * 2**20
Kinds = tuple[MatrixKind, ...]


@dataclass(slots=True)
class ProteinMatrix:
    values: Matrix
    """A row for each residue."""
    is_scored: bytearray | None = None
    """For a protein that is stitched piece by piece: 1 for each residue whose row is filled."""

    def covers(self, start: int, end: int) -> bool:
        return self.is_scored is None or self.is_scored.find(0, start, end) < 0


def windows_over(protein: str, start: int, end: int) -> list[ProteinWindow]:
    """List the windows that weigh in the scores of these residues."""
    return [ProteinWindow(protein, at) for at in window_starts(len(protein)) if start - WINDOW < at < end]


def stored_kind(kind: MatrixKind, sequence: str) -> MatrixKind:
    """Give the kind that a sequence's matrix is stored under."""
    return kind.window if len(sequence) == WINDOW else kind


class Matrices:
    """Reads matrices from the store, and remembers the latest."""

    def __init__(
        self, store: ScoreStore, model: str, accepted: Sequence[str] = PRECISIONS, former: str | None = None
    ) -> None:
        """`model` is an identity, and `former` another that it had. `accepted` is in order of preference."""
        self.store, self.model, self.accepted, self.former = store, model, accepted, former
        self._models = (model, former) if former else (model,)
        self.refused: set[str] = set()
        """The precisions of stored scores that were looked for, and not accepted."""
        self._remembered: dict[str, dict[MatrixKind, ProteinMatrix | None]] = {}
        self._remembered_bytes = 0
        # Without it, one thread could remember as missing what another has just stored.
        self._lock = threading.RLock()

    def find(
        self, kind: MatrixKind, protein: str, start: int, end: int, along: Kinds = ()
    ) -> ProteinMatrix | None:
        """Give the protein's matrix, if the cache holds at least the rows from `start` to `end`.

        The kinds `along` will be asked for next, and are read from the disk with it.
        """
        known = self._remembered.get(protein)
        if known is None or kind not in known:
            known = self._load(protein, (kind, *along))
        found = known[kind]
        if found and found.covers(start, end):
            return found
        if len(protein) < WINDOW:
            return None
        return self._stitch(kind, protein, start, end, found, along)

    def cells(
        self, kinds: Kinds, proteins: Sequence[str], protein: Ints, rows: Ints, columns: Ints
    ) -> Floats:
        """Read many cells of each kind of matrix; NaN where the cache lacks one.

        Cells are in order of their `protein`, which is a place in `proteins`, and then of their row.
        """
        cells = _Cells(len(kinds), rows, columns)
        bounds = protein.searchsorted(np.arange(len(proteins) + 1)).tolist()
        with self.store.reading():
            for sequence, (first, past) in zip(proteins, pairwise(bounds), strict=True):
                if first < past:
                    self._read_cells(kinds, sequence, cells, slice(first, past))
        return cells.values()

    def find_pair(self, kind: MatrixKind, pair: IndelPair) -> tuple[Row, Row] | None:
        """Give the wild type's and the mutant's rows in one precision, so that its rounding bias cancels."""
        for mutant in self._rows(pair.mutant, (kind,)):
            for wild_type in self._rows(pair.wild_type, (kind,)):
                if wild_type.precision == mutant.precision:
                    return wild_type, mutant
        return None

    def precisions(self, kind: MatrixKind, sequence: str) -> set[str]:
        """Give the accepted precisions that a matrix is stored in, without reading it."""
        stored = set()
        for model in self._models:
            stored |= self.store.precisions(model, sequence, kind)
        accepted = stored.intersection(self.accepted)
        if not accepted:
            self.refused |= stored
        return accepted

    def has_window(self, kind: MatrixKind, window: ProteinWindow) -> bool:
        if self.precisions(kind, window.protein):
            return True
        return len(window.protein) >= WINDOW and bool(self.precisions(kind.window, window.sequence))

    def has_protein(self, kind: MatrixKind, protein: str) -> bool:
        return all(self.has_window(kind, window) for window in windows_over(protein, 0, len(protein)))

    def describe_precision(self) -> str:
        """Say which precisions the run accepts, such as `bf16 or more exact`."""
        if len(self.accepted) == 1:
            return self.accepted[0]
        return f"{self.accepted[-1]} or more exact"

    def forget(self) -> None:
        """Drop what is remembered. Call it when the cache may have gained what was missing."""
        with self._lock:
            self._remembered, self._remembered_bytes = {}, 0

    def _rows(self, sequence: str, kinds: Kinds) -> list[Row]:
        """Read the rows of accepted precisions, the most exact first."""
        stored = []
        for model in self._models:
            stored += self.store.rows(model, sequence, kinds)
        accepted = [row for row in stored if row.precision in self.accepted]
        if len(accepted) < len(stored):
            served = {row.kind for row in accepted}
            self.refused.update(row.precision for row in stored if row.kind not in served)
        return sorted(accepted, key=lambda row: self.accepted.index(row.precision))

    def _load(self, sequence: str, kinds: Kinds) -> dict[MatrixKind, ProteinMatrix | None]:
        """Give a sequence's matrices by kind, reading those of these kinds that are not remembered."""
        with self._lock:
            if self._remembered_bytes > _REMEMBERED_BYTES:
                self.forget()
            known = self._remembered.setdefault(sequence, {})
            unread = dict.fromkeys([kind for kind in kinds if kind not in known])
            if unread:
                for row in reversed(self._rows(sequence, tuple(unread))):
                    unread[row.matrix_kind] = ProteinMatrix(row.matrix())
                    self._remembered_bytes += len(row.data)
                self._remembered_bytes += len(sequence)
                known.update(unread)
            return known

    def _read_cells(self, kinds: Kinds, protein: str, cells: "_Cells", places: slice) -> None:
        """Read one protein's cells: from its whole matrix where that is stored, and else from its windows."""
        stored = self._load(protein, kinds)
        in_windows = []
        for number, kind in enumerate(kinds):
            matrix = stored[kind]
            if matrix and matrix.is_scored is None:
                cells.read_whole(number, places, matrix.values)
            elif len(protein) >= WINDOW:
                in_windows.append(number)
        if not in_windows:
            return
        window_kinds = _of_windows(kinds)
        for start in window_starts(len(protein)):
            inside = cells.within(places, start, start + WINDOW)
            if inside.start < inside.stop:
                stored = self._load(protein[start : start + WINDOW], window_kinds)
                windows = {number: stored[window_kinds[number]] for number in in_windows}
                cells.add_window(inside, start, window_weights(len(protein), start), windows)

    def _stitch(
        self,
        kind: MatrixKind,
        protein: str,
        start: int,
        end: int,
        matrix: ProteinMatrix | None,
        along: Kinds,
    ) -> ProteinMatrix | None:
        """Fill some rows of a long protein's `matrix` from its windows, if the cache has them."""
        parts, window_kinds = {}, _of_windows((kind, *along))
        for window in windows_over(protein, start, end):
            part = self._load(window.sequence, window_kinds)[window_kinds[0]]
            if part is None:
                return None
            parts[window.start] = part.values
        if matrix and matrix.is_scored and any(matrix.is_scored[max(0, start - 1) : end + 1]):
            # A reader that goes residue by residue gets all that the same windows decide.
            edges = [edge for at in window_starts(len(protein)) for edge in (at, at + WINDOW)]
            start, end = max(at for at in edges if at <= start), min(at for at in edges if at >= end)
        rows = stitch(len(protein), parts, start, end)
        if matrix is None:
            values = np.zeros((len(protein), rows.shape[1]), rows.dtype)
            matrix = ProteinMatrix(values, is_scored=bytearray(len(protein)))
            self._remembered.setdefault(protein, {})[kind] = matrix
            self._remembered_bytes += values.nbytes
        assert matrix.is_scored is not None
        matrix.values = matrix.values.astype(np.promote_types(matrix.values.dtype, rows.dtype), copy=False)
        matrix.values[start:end] = rows
        matrix.is_scored[start:end] = b"\1" * (end - start)
        return matrix


class _Cells:
    """Gathers cells of several kinds of matrix, each as the weighted mean that `stitch` would give it."""

    def __init__(self, kinds: int, rows: Ints, columns: Ints) -> None:
        self._rows, self._columns = rows, columns
        self._row_list: list[int] = rows.tolist()
        self._whole = np.full((kinds, len(rows)), np.nan)
        self._sums = np.zeros((kinds, len(rows)))
        self._weights = np.zeros(len(rows))

    def within(self, places: slice, start: int, end: int) -> slice:
        """Narrow one protein's cells to those whose rows lie from `start` to `end`."""
        first = bisect_left(self._row_list, start, places.start, places.stop)
        return slice(first, bisect_left(self._row_list, end, first, places.stop))

    def read_whole(self, kind: int, places: slice, matrix: Matrix) -> None:
        self._whole[kind, places] = matrix[self._rows[places], self._columns[places]]

    def add_window(
        self, places: slice, start: int, row_weights: Floats, windows: dict[int, ProteinMatrix | None]
    ) -> None:
        rows, columns = self._rows[places] - start, self._columns[places]
        weights = row_weights.take(rows)
        self._weights[places] += weights
        for kind, window in windows.items():
            self._sums[kind, places] += weights * window.values[rows, columns] if window else np.nan

    def values(self) -> Floats:
        means = self._sums / np.where(self._weights > 0, self._weights, np.nan)
        # Through the same steps as in `stitch`, so that a tie is rounded the same way.
        return np.where(np.isnan(self._whole), np.rint(means / SCALE * SCALE), self._whole)


@cache
def _of_windows(kinds: Kinds) -> Kinds:
    return tuple(kind.window for kind in kinds)
