"""A file of alleles with a few numbers for each, which the frequency and ClinVar stores both are.

docs/cache.md describes the format.
"""

import json
from abc import ABC, abstractmethod
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import numpy as np
from isal import isal_zlib
from numpy.typing import NDArray

from vcf_esm.base.database import Database, Format
from vcf_esm.base.files import DECOMPRESSION_ERRORS
from vcf_esm.base.text import counted
from vcf_esm.knowledge.alleles import Change
from vcf_esm.reference.layout import CONTIG_SHIFT, Key, Loci, unsealed

FOLDER = "knowledge"
WINDOW_SHIFT = 14
"""The alleles that start in one window of 16,384 bases are stored together."""
TABLES = (
    "CREATE TABLE parts (name TEXT PRIMARY KEY, data BLOB NOT NULL)",
    "CREATE TABLE windows (number INTEGER PRIMARY KEY, data BLOB NOT NULL)",
)
BASES = "ACGT"
SPELT_OUT = 16
"""The code of an allele that is no SNV. An SNV's code is 4 times the number of its REF, plus its ALT's."""
_SNV_CODES = {(ref, alt): 4 * BASES.index(ref) + BASES.index(alt) for ref in BASES for alt in BASES}
_SNVS = list(_SNV_CODES)
_DISTANCE, _OFFSET = np.dtype("<u2"), np.dtype(np.uint16)
_DAMAGE = (*DECOMPRESSION_ERRORS, ValueError, TypeError, LookupError)


class Source(NamedTuple):
    """Where a store's data came from, for the audit trail."""

    kind: str
    """`frequencies` or `ClinVar`."""
    name: str
    version: str
    """The date that the file gave itself. It may be empty."""
    checksum: str
    """The SHA-256 of the file that was imported."""
    assembly: str | None
    file: str


class Window:
    """The alleles of one window, in order of position.

    Each allele has a row of bytes: its distance from the one before (2), its code (1), and its values. The
    rows are stored column by column, which compresses well, and then come the alleles that are spelt out.
    """

    def __init__(self, number: int, data: bytes, value_bytes: int) -> None:
        self.start = (number << WINDOW_SHIFT) % 2**CONTIG_SHIFT
        self.size = size = int.from_bytes(data[:4], "little")
        self._data = data
        self._codes_start = 4 + 2 * size
        self._values_start = self._codes_start + size
        self._values_end = self._values_start + value_bytes * size
        distances = bytearray(2 * size)
        distances[0::2], distances[1::2] = data[4 : 4 + size], data[4 + size : self._codes_start]
        self.offsets = np.add.accumulate(np.frombuffer(distances, _DISTANCE), dtype=_OFFSET)
        self._offsets = self.offsets.data

    def find(self, change: Change) -> int | None:
        """The row of an allele."""
        position, removed, added = change
        offset = position - self.start
        code = _SNV_CODES.get((removed, added), SPELT_OUT)
        row = bisect_left(self._offsets, offset)
        while row < self.size and self._offsets[row] == offset:
            if self._data[self._codes_start + row] == code and (
                code != SPELT_OUT or self.change(row) == change
            ):
                return row
            row += 1
        return None

    def change(self, row: int) -> Change:
        position, code = self.start + self._offsets[row], self._data[self._codes_start + row]
        if code != SPELT_OUT:
            return position, *_SNVS[code]
        earlier = self._data.count(SPELT_OUT, self._codes_start, self._codes_start + row)
        removed, _, added = self.spellings[earlier].decode().partition(">")
        return position, removed, added

    def values(self, row: int) -> bytes:
        return self._data[self._values_start + row : self._values_end : self.size]

    def all_codes(self) -> NDArray[np.uint8]:
        return np.frombuffer(self._data, np.uint8, self.size, self._codes_start)

    def all_values(self) -> NDArray[np.uint8]:
        """A row of bytes for each allele."""
        columns = np.frombuffer(self._data[self._values_start : self._values_end], np.uint8)
        return np.ascontiguousarray(columns.reshape(-1, self.size).T)

    @cached_property
    def spellings(self) -> list[bytes]:
        """`REMOVED>ADDED` for each allele that is no SNV."""
        return self._data[self._values_end :].split()


class AlleleStore(ABC):
    """An imported file, which is never written again. Damage raises DamagedCacheError."""

    FORMAT: ClassVar[Format]
    VALUES: ClassVar[np.dtype[Any]]
    """The numbers that each allele has."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._database = Database(path, self.FORMAT, is_final=True)
        self.about: dict[str, Any] = json.loads(self.part("about"))
        self.source = Source(**self.about["source"])
        self.origins = {
            contig: number << CONTIG_SHIFT for number, contig in enumerate(self.about["contigs"], 1)
        }
        """The first locus of each contig, by its canonical name."""
        self.window = lru_cache(64)(self._read_window)

    @property
    def version(self) -> str:
        return self.source.version

    @staticmethod
    @abstractmethod
    def precedence(values: NDArray[Any]) -> NDArray[Any]:
        """If a file lists an allele twice, the copy with the lower number here counts."""

    def describe(self) -> str:
        source = self.source
        dated = f" of {source.version}" if source.version else ""
        return (
            f"{source.kind} from {source.file}{dated} ({source.assembly or 'unknown assembly'}), "
            f"format {self._database.version}, {counted(self.about['alleles'], 'allele')}"
        )

    def find(self, contig: str, spellings: Sequence[Change]) -> bytes | None:
        """The values of an allele, under the first of its spellings that is stored."""
        origin = self.origins.get(contig)
        if origin is None:
            return None
        for change in spellings:
            window = self.window((origin + change[0]) >> WINDOW_SHIFT)
            if window is not None:
                row = window.find(change)
                if row is not None:
                    return window.values(row)
        return None

    def windows_over(self, contig: str, spans: Sequence[tuple[int, int]]) -> Iterator[Window]:
        """The windows that overlap any of these spans, each once."""
        origin = self.origins.get(contig)
        if origin is None:
            return
        numbers: set[int] = set()
        for start, end in spans:
            numbers.update(range((origin + start) >> WINDOW_SHIFT, ((origin + end) >> WINDOW_SHIFT) + 1))
        yield from filter(None, map(self.window, sorted(numbers)))

    def part(self, name: str) -> bytes:
        rows = self._database.query("SELECT data FROM parts WHERE name = ?", (name,))
        if not rows:
            raise self._database.damaged(f"'{name}' is missing")
        return self._inflated(name, rows[0][0])

    def loci(self, name: str) -> Loci:
        """A part that holds loci in order, each as its distance from the one before."""
        return np.frombuffer(self.part(name), "<i8").cumsum()

    def verify(self) -> None:
        """Read every row, so that any damage is reported."""
        for (name,) in self._database.query("SELECT name FROM parts"):
            self.part(name)
        alleles = 0
        for (number,) in self._database.query("SELECT number FROM windows"):
            window = self._read_window(number)
            alleles += window.size if window else 0
        if alleles != self.about["alleles"]:
            raise self._database.damaged(f"it has {alleles:,} of its {self.about['alleles']:,} alleles")

    def _read_window(self, number: int) -> Window | None:
        rows = self._database.query("SELECT data FROM windows WHERE number = ?", (number,))
        if not rows:
            return None
        return Window(number, self._inflated(number, rows[0][0]), self.VALUES.itemsize)

    def _inflated(self, key: Key, row: bytes) -> bytes:
        try:
            return isal_zlib.decompress(unsealed(key, row))
        except _DAMAGE as error:
            raise self._database.damaged("a row fails its checksum") from error
