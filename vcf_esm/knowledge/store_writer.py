"""Writing the file that `allele_store` reads."""

import json
import zlib
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from isal import isal_zlib
from numpy.typing import NDArray

from vcf_esm.base.database import Database
from vcf_esm.knowledge.allele_store import SPELT_OUT, WINDOW_SHIFT, AlleleStore, Window
from vcf_esm.reference.layout import CONTIG_SHIFT, Loci, sealed, unsealed

_ALLELES_AT_ONCE = 500_000
# In a window this large, a Huffman code for each section saves a fifth. In a small one it doubles the time.
_LARGE_WINDOW = 1200


class Alleles(NamedTuple):
    """Columns, with a row for each allele."""

    loci: Loci
    codes: NDArray[np.uint8]
    spellings: NDArray[np.object_]
    """`REMOVED>ADDED`, for those that are no SNV."""
    values: NDArray[Any]

    def take(self, rows: NDArray[np.intp] | slice) -> "Alleles":
        return Alleles(self.loci[rows], self.codes[rows], self.spellings[rows], self.values[rows])


class StoreWriter:
    """Takes alleles in any order, and is quickest if they are sorted."""

    def __init__(self, path: Path, kind: type[AlleleStore]) -> None:
        self._kind = kind
        self._database = Database(path, kind.FORMAT, create=True)
        self._database.query("PRAGMA journal_mode = OFF")
        self._database.query("PRAGMA synchronous = OFF")
        self._origins: dict[str, int] = {}
        self._waiting: list[Alleles] = []
        self._waiting_count = 0
        self._written_windows: set[int] = set()
        self.count = 0

    def origin_of(self, contig: str) -> int:
        """The first locus of a contig, which is numbered when it is first met."""
        return self._origins.setdefault(contig, (len(self._origins) + 1) << CONTIG_SHIFT)

    @property
    def contigs(self) -> list[str]:
        return list(self._origins)

    def add(self, alleles: Alleles) -> None:
        self._waiting.append(alleles)
        self._waiting_count += len(alleles.loci)
        self.count += len(alleles.loci)
        if self._waiting_count >= _ALLELES_AT_ONCE:
            self._flush()

    def add_part(self, name: str, data: bytes) -> None:
        self._database.query("INSERT INTO parts VALUES (?, ?)", sealed(name, zlib.compress(data)))

    def add_loci(self, name: str, loci: Loci) -> None:
        self.add_part(name, np.diff(loci, prepend=0).astype("<i8").tobytes())

    def finish(self, about: dict[str, Any]) -> None:
        self._flush()
        self.add_part("about", json.dumps({**about, "contigs": self.contigs, "alleles": self.count}).encode())
        self._database.close()

    def _flush(self) -> None:
        if not self._waiting_count:
            return
        alleles = self._sorted(self._waiting)
        self._waiting, self._waiting_count = [], 0
        numbers = alleles.loci >> WINDOW_SHIFT
        bounds = [0, *(np.flatnonzero(np.diff(numbers)) + 1).tolist(), len(numbers)]
        with self._database.transaction():
            for first, past in pairwise(bounds):
                number, window = int(numbers[first]), alleles.take(slice(first, past))
                if number in self._written_windows:
                    window = self._sorted([self._read_back(number), window])
                self._written_windows.add(number)
                self._database.query("REPLACE INTO windows VALUES (?, ?)", sealed(number, _packed(window)))

    def _sorted(self, batches: Sequence[Alleles]) -> Alleles:
        """By locus. If a file has an allele twice, a look-up finds the copy that comes first."""
        alleles = Alleles(*(np.concatenate(column) for column in zip(*batches, strict=True)))
        return alleles.take(np.lexsort([self._kind.precedence(alleles.values), alleles.loci]))

    def _read_back(self, number: int) -> Alleles:
        ((row,),) = self._database.query("SELECT data FROM windows WHERE number = ?", (number,))
        window = Window(number, isal_zlib.decompress(unsealed(number, row)), self._kind.VALUES.itemsize)
        spellings = np.full(window.size, None, object)
        spellings[window.all_codes() == SPELT_OUT] = [spelling.decode() for spelling in window.spellings]
        loci = window.offsets.astype(np.int64) + (number << WINDOW_SHIFT)
        return Alleles(
            loci, window.all_codes(), spellings, window.all_values().view(self._kind.VALUES).ravel()
        )


def _packed(alleles: Alleles) -> bytes:
    size = len(alleles.loci)
    distances = np.diff(alleles.loci % 2**WINDOW_SHIFT, prepend=0).astype("<u2")
    sections = [
        size.to_bytes(4, "little") + _by_column(distances, size),
        alleles.codes.tobytes(),
        _by_column(alleles.values, size),
        " ".join(alleles.spellings[alleles.codes == SPELT_OUT].tolist()).encode(),
    ]
    # Runs of one byte are the only repeats worth finding.
    compressor = zlib.compressobj(strategy=zlib.Z_RLE)
    if size < _LARGE_WINDOW:
        return compressor.compress(b"".join(sections)) + compressor.flush()
    packed = [compressor.compress(section) + compressor.flush(zlib.Z_BLOCK) for section in sections]
    return b"".join(packed) + compressor.flush()


def _by_column(rows: NDArray[Any], size: int) -> bytes:
    """The first byte of every row, then the second, and so on."""
    return rows.view(np.uint8).reshape(size, -1).T.tobytes()
