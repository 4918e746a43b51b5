"""The cache's file of imported alignments.

For each aligned protein it holds a matrix of intolerance: how much the alignment speaks against each
substitution. Any other protein borrows the rows of the stretches that it shares with aligned ones.
"""

import hashlib
import json
from collections.abc import Callable, Iterable
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from isal.isal_zlib import crc32

from vcf_esm.alignments.intolerance import UNCOVERED, Intolerance
from vcf_esm.alignments.shared_stretches import Stretch, locate, match, seeds
from vcf_esm.base.database import Database, Format
from vcf_esm.method.matrix import AMINO_ACIDS
from vcf_esm.model.keys import sequence_hash

FILE_NAME = "alignments.sqlite"
FORMAT = Format(
    name="file of alignments",
    application_id=0x45534D41,
    version=1,
    tables=(
        "CREATE TABLE about (key INTEGER PRIMARY KEY, checksum INTEGER NOT NULL, data BLOB NOT NULL)",
        "CREATE TABLE proteins (key INTEGER PRIMARY KEY, checksum INTEGER NOT NULL, data BLOB NOT NULL)",
        "CREATE TABLE matrices (key INTEGER PRIMARY KEY, checksum INTEGER NOT NULL, data BLOB NOT NULL)",
        # The result of `match` for the proteins that were known at the import, by their hashes.
        "CREATE TABLE matches (key BLOB PRIMARY KEY, checksum INTEGER, data BLOB) WITHOUT ROWID",
        "CREATE TABLE seeds (seed TEXT, protein INTEGER, PRIMARY KEY (seed, protein)) WITHOUT ROWID",
    ),
    remedy="Run `vcf-esm cache import-alignments` again.",
)


class Origin(NamedTuple):
    """Which file the alignments were imported from, and what it held."""

    file: str
    assembly: str
    mammals: int
    proteins: int
    network: str
    """The digest of the network that read them."""
    digest: str
    """A hash of the proteins and their matrices."""

    def __str__(self) -> str:
        holds = f"{self.proteins:,} proteins, {self.mammals} mammals"
        return f"{self.file} ({self.assembly}, {holds}, {self.digest})"


class AlignmentStore:
    """Reads and writes the file. Every row has a checksum, which is checked whenever it is read."""

    def __init__(self, path: Path, *, create: bool = False) -> None:
        self.path = path
        self._database = Database(path, FORMAT, create=create)
        self._stretches = lru_cache(1024)(self._load_stretches)
        self._matrix = lru_cache(256)(self._load_matrix)

    @property
    def origin(self) -> Origin:
        return Origin(**json.loads(self._require("about", 0)))

    def intolerance(self, protein: str, index: int, column: int) -> int | None:
        """Return the intolerance of a substitution, or None if no alignment covers the residue."""
        place = locate(self._stretches(protein), index)
        if place is None:
            return None
        source, row = place
        value = int(self._matrix(source).item(row, column))
        return None if value == UNCOVERED else value

    def covered(self, protein: str) -> int:
        """Count the residues of a protein that an alignment covers."""
        is_covered = np.zeros(len(protein), bool)
        # Where stretches overlap the first counts, so it is written last.
        for start, end, source, shift in reversed(self._stretches(protein)):
            is_covered[start:end] = self._matrix(source)[start + shift : end + shift, 0] != UNCOVERED
        return int(is_covered.sum())

    def fill(
        self,
        matrices: Iterable[tuple[str, Intolerance]],
        others: Iterable[str],
        origin: Callable[[int, str], Origin],
    ) -> None:
        """Write a new file from the aligned proteins and their matrices.

        The `others` are matched to them now, which saves each later run the time. `origin` is called at the
        end, with the number of aligned proteins and their digest.
        """
        # The file is published only once it is whole, so it needs no journal.
        self._database.query("PRAGMA journal_mode = OFF")
        self._database.query("PRAGMA cache_size = -65536")
        with self._database.transaction():
            count, digest = self._write_aligned(matrices)
            for protein in others:
                self._write("matches", sequence_hash(protein), _packed(self._stretches(protein)))
            self._write("about", 0, json.dumps(origin(count, digest)._asdict()).encode())

    def verify(self) -> None:
        """Read every row, and raise an error if any is damaged or missing."""
        for (key,) in self._database.query("SELECT key FROM matches"):
            self._require("matches", key)
        for number in range(self.origin.proteins):
            self._require("matrices", number)
            self._require("proteins", number)
        result = self._database.query("PRAGMA integrity_check(1)")[0][0]
        if result != "ok":
            raise self._database.damaged(" ".join(result.split()))

    def close(self) -> None:
        self._database.close()

    def _write_aligned(self, matrices: Iterable[tuple[str, Intolerance]]) -> tuple[int, str]:
        """Write the aligned proteins, and return their number and their digest."""
        digest = hashlib.sha256()
        numbers: dict[bytes, int] = {}
        best_coverage: dict[bytes, int] = {}
        for protein, matrix in matrices:
            key = sequence_hash(protein)
            coverage = int((matrix[:, 0] != UNCOVERED).sum())
            # Of a gene's copies, the one that is best aligned serves for all.
            if coverage <= best_coverage.get(key, 0):
                continue
            best_coverage[key] = coverage
            number = numbers.setdefault(key, len(numbers))
            digest.update(key + matrix.tobytes())
            self._write("proteins", number, protein.encode())
            self._write("matrices", number, matrix.tobytes())
            whole_protein = Stretch(start=0, end=len(protein), source=number, shift=0)
            self._write("matches", key, _packed([whole_protein]))
            rows = ((seed, number) for seed in seeds(protein))
            self._database.insert("INSERT OR IGNORE INTO seeds VALUES (?, ?)", rows)
        return len(numbers), digest.hexdigest()[:16]

    def _load_stretches(self, protein: str) -> list[Stretch]:
        stored = self._read("matches", sequence_hash(protein))
        if stored is not None:
            return list(map(Stretch._make, np.frombuffer(stored, "<i4").reshape(-1, 4).tolist()))
        return match(
            protein, self._proteins_with_seeds, lambda source: self._require("proteins", source).decode()
        )

    def _load_matrix(self, source: int) -> Intolerance:
        return np.frombuffer(self._require("matrices", source), np.int8).reshape(-1, len(AMINO_ACIDS))

    def _proteins_with_seeds(self, wanted: list[str]) -> list[int]:
        sql = f"SELECT protein FROM seeds WHERE seed IN ({','.join('?' * len(wanted))})"
        return [number for (number,) in self._database.query(sql, wanted)]

    def _write(self, table: str, key: int | bytes, data: bytes) -> None:
        self._database.query(
            f"INSERT OR REPLACE INTO {table} VALUES (?, ?, ?)", (key, _checksum(key, data), data)
        )

    def _read(self, table: str, key: int | bytes) -> bytes | None:
        for checksum, data in self._database.query(
            f"SELECT checksum, data FROM {table} WHERE key = ?", (key,)
        ):
            if not isinstance(data, bytes) or checksum != _checksum(key, data):
                raise self._database.damaged(f"a row of its {table} fails its checksum")
            return data
        return None

    def _require(self, table: str, key: int | bytes) -> bytes:
        data = self._read(table, key)
        if data is None:
            raise self._database.damaged(f"a row is missing from its {table}")
        return data


def _packed(stretches: list[Stretch]) -> bytes:
    return np.array(stretches, "<i4").tobytes()


def _checksum(key: int | bytes, data: bytes) -> int:
    """The checksum covers the key too, so that a damaged file cannot give another protein's row."""
    start = key if isinstance(key, int) else crc32(key)
    return crc32(data, start)
