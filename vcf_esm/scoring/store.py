"""Score matrices, keyed by the model's identity and the hash of a protein sequence."""

import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache, cached_property, lru_cache
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np
from isal.isal_zlib import crc32

from vcf_esm.base.database import Database, Format
from vcf_esm.base.folders import CacheFolders
from vcf_esm.errors import CacheError
from vcf_esm.method.matrix import Matrix
from vcf_esm.model.keys import MatrixKind, sequence_hash

FILE_NAME = "scores.sqlite"
FORMAT = Format(
    name="score cache",
    application_id=0x45534D53,
    version=1,
    tables=(
        """CREATE TABLE scores (
            sequence BLOB NOT NULL, model TEXT NOT NULL, kind TEXT NOT NULL, method INTEGER NOT NULL,
            head TEXT NOT NULL, precision TEXT NOT NULL, origin TEXT NOT NULL, rows INTEGER NOT NULL,
            columns INTEGER NOT NULL, checksum INTEGER NOT NULL, data BLOB NOT NULL,
            UNIQUE (sequence, model, kind, method, head, precision))""",
    ),
    remedy="`vcf-esm cache merge` copies what is still sound into a new cache.",
)


@lru_cache(4096, typed=True)
def _described(*columns: object) -> bytes:
    return "|".join(map(str, columns)).encode()


class Row(NamedTuple):
    """A stored matrix, with the columns of the table `scores`."""

    sequence: bytes
    model: str
    kind: str
    method: int
    head: str
    precision: str
    origin: str
    rows: int
    columns: int
    checksum: int
    data: bytes

    @classmethod
    def of(
        cls,
        model: str,
        sequence: str,
        kind: MatrixKind,
        precision: str,
        matrix: Matrix,
        origin: str = "computed",
    ) -> "Row":
        data = matrix.astype(matrix.dtype.newbyteorder("<")).tobytes()
        rows, columns = matrix.shape
        row = cls(sequence_hash(sequence), model, *kind, precision, origin, rows, columns, 0, data)
        return row._replace(checksum=row.expected_checksum())

    @property
    def matrix_kind(self) -> MatrixKind:
        return MatrixKind(self.kind, self.method, self.head)

    def expected_checksum(self) -> int:
        """Checksum the data and the key, so that a damaged file cannot hand out another protein's scores."""
        return crc32(self.data, crc32(self.sequence + _described(*self[1:9])))

    def is_sound(self) -> bool:
        readable = isinstance(self.data, bytes) and isinstance(self.sequence, bytes)
        return readable and self.checksum == self.expected_checksum()

    def matrix(self) -> Matrix:
        is_16_bit = len(self.data) == 2 * self.rows * self.columns
        return np.ndarray((self.rows, self.columns), "<i2" if is_16_bit else "<i4", self.data)


_KIND = "kind = ? AND method = ? AND head = ?"
_KEY = f"sequence = ? AND model = ? AND {_KIND}"


@cache
def _rows_query(kinds: int) -> str:
    return f"SELECT * FROM scores WHERE sequence = ? AND model = ? AND ({' OR '.join([_KIND] * kinds)})"


class ScoreStore:
    """The score files of all the cache's folders. All are read, and one is written."""

    def __init__(self, folders: CacheFolders) -> None:
        self._folders = folders
        opened = (Database(path, FORMAT) for path in folders.find(FILE_NAME))
        self.databases = [database for database in opened if not database.is_blank()]
        # Threads share the connections, so none may write while another is `reading`.
        self._transaction_lock = threading.RLock()

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Lock the files once for many reads. Other jobs must wait to write, so keep it short."""
        with self._transaction_lock:
            for database in self.databases:
                database.query("BEGIN")
            try:
                yield
            finally:
                for database in self.databases:
                    # A read that failed may have ended the transaction.
                    with suppress(CacheError):
                        database.query("COMMIT")

    def rows(self, model: str, sequence: str, kinds: Sequence[MatrixKind]) -> list[Row]:
        """Read and verify a sequence's rows of these kinds, in any precision, folder by folder."""
        key, found = (sequence_hash(sequence), model), []
        sql, parameters = _rows_query(len(kinds)), [*key, *chain(*kinds)]
        for database in self.databases:
            for values in database.query(sql, parameters):
                row = Row._make(values)
                is_as_asked = (row.sequence, row.model) == key and (row.kind, row.method, row.head) in kinds
                if not is_as_asked or not row.is_sound():
                    raise database.damaged("a matrix fails its checksum")
                found.append(row)
        return found

    def precisions(self, model: str, sequence: str, kind: MatrixKind) -> set[str]:
        """List the precisions in which a matrix is stored, without reading it."""
        key = (sequence_hash(sequence), model, *kind)
        return self._distinct(f"SELECT precision FROM scores WHERE {_KEY}", key)

    def models(self) -> set[str]:
        """List the identities of the models that have scores here."""
        return self._distinct("SELECT DISTINCT model FROM scores")

    def add(self, rows: Iterable[Row]) -> int:
        """Store rows in one transaction, and return how many are new. One that is there already stays."""
        with self._transaction_lock, self.target.transaction():
            return self.target.insert("INSERT OR IGNORE INTO scores VALUES (?,?,?,?,?,?,?,?,?,?,?)", rows)

    @cached_property
    def target(self) -> Database:
        """The database that is written. It is made on first use, so that reading leaves a cache as it is."""
        path: Path = self._folders.writable / FILE_NAME
        target = Database(path, FORMAT, create=True)
        self.databases = [target, *(database for database in self.databases if database.path != path)]
        return target

    def _distinct(self, sql: str, parameters: Sequence[object] = ()) -> set[str]:
        found: set[str] = set()
        for database in self.databases:
            found.update(value for (value,) in database.query(sql, parameters))
        return found
