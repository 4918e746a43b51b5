"""A versioned SQLite file, whose faults become messages that name it."""

import os
import shlex
import sqlite3
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from vcf_esm.base.progress import log
from vcf_esm.errors import CacheError, DamagedCacheError

_LOCK_WAIT_SECONDS = 600


@dataclass(frozen=True)
class Format:
    name: str
    application_id: int
    version: int
    tables: tuple[str, ...]
    remedy: str


class Database:
    """Uses the rollback journal, because WAL is unsafe on NFS. Threads may share one, and take turns."""

    def __init__(
        self,
        path: Path,
        format: Format,
        *,
        create: bool = False,
        salvage: bool = False,
        is_final: bool = False,
    ) -> None:
        """A file that `is_final` is never written again, so no query takes a lock."""
        self.path = path
        self.format = format
        self._turn = threading.RLock()
        # A reader that may write can roll back the journal of a job that was killed.
        mode = "rwc" if create else "rw" if os.access(path, os.W_OK) else "ro"
        with self._explained():
            self._connection = sqlite3.connect(
                f"{path.resolve().as_uri()}?{'mode=ro&immutable=1' if is_final else f'mode={mode}'}",
                uri=True,
                timeout=1,
                isolation_level=None,
                check_same_thread=False,
            )
        if salvage:
            # SQLite then reads a file that is shorter than its header says.
            self.query("PRAGMA writable_schema = ON")
        if create:
            # A matrix then takes one or two reads, which matters most on a network disk.
            self.query("PRAGMA page_size = 16384")
            with self.transaction():
                if self.is_blank():
                    self._create()
        if not self.is_blank():
            self._check_format()

    @property
    def version(self) -> int:
        return int(self.query("PRAGMA user_version")[0][0])

    def is_blank(self) -> bool:
        """Whether the file's maker has yet to write its tables."""
        return not self.query("SELECT 1 FROM sqlite_master LIMIT 1")

    def query(self, sql: str, parameters: Sequence[Any] = ()) -> list[Any]:
        # Waiting for a lock here, a second at a time, lets Ctrl-C through.
        waited = 0
        while True:
            try:
                with self._turn:
                    return self._connection.execute(sql, parameters).fetchall()
            except UnicodeDecodeError as error:
                # SQLite's message quotes the damaged text.
                raise self.damaged("its schema cannot be read") from error
            except sqlite3.Error as error:
                if _code(error) != sqlite3.SQLITE_BUSY or waited == _LOCK_WAIT_SECONDS:
                    raise self._fault(error) from error
            waited += 1
            if waited == 10:
                log.info(f"Waiting for another job to release {self.path}.")

    def insert(self, sql: str, rows: Iterable[Sequence[Any]]) -> int:
        with self._turn, self._explained():
            return self._connection.executemany(sql, rows).rowcount

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self._turn, self._explained(), self._connection:
            self.query("BEGIN IMMEDIATE")
            yield
            self.query("COMMIT")

    def damaged(self, reason: object) -> DamagedCacheError:
        return DamagedCacheError(
            f"the {self.format.name} {self.path} is damaged ({reason}). {self.format.remedy}"
        )

    def close(self) -> None:
        self._connection.close()

    def _create(self) -> None:
        for table in self.format.tables:
            self.query(table)
        self.query(f"PRAGMA application_id = {self.format.application_id}")
        self.query(f"PRAGMA user_version = {self.format.version}")

    def _check_format(self) -> None:
        if self.query("PRAGMA application_id")[0][0] != self.format.application_id:
            raise CacheError(f"{self.path} is not a vcf-esm {self.format.name}")
        if self.version > self.format.version:
            raise CacheError(
                f"the {self.format.name} {self.path} has format {self.version}, from a newer vcf-esm; "
                f"this one reads format {self.format.version}. Upgrade vcf-esm, or use another --cache."
            )

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            raise self._fault(error) from error

    def _fault(self, error: sqlite3.Error) -> CacheError:
        if _code(error) in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR):
            return self.damaged(error)
        journal = self.path.with_name(f"{self.path.name}-journal")
        may_undo = all(os.access(path, os.W_OK) for path in (self.path, journal, self.path.parent))
        if _code(error) != sqlite3.SQLITE_BUSY and journal.exists() and not may_undo:
            return CacheError(
                f"a job was killed while it wrote to {self.path}. No stored score is lost. Ask someone who "
                f"may write there to run `vcf-esm cache info --cache {shlex.quote(str(self.path.parent))}`, "
                f"which undoes the unfinished write; or use a writable copy of the whole folder. Do not "
                f"delete {journal.name}."
            )
        return CacheError(f"cannot use the {self.format.name} {self.path}: {error}")


def _code(error: sqlite3.Error) -> int:
    """Python's own errors have none. They are our misuse, or else stored text that cannot be decoded."""
    is_misuse = isinstance(error, sqlite3.ProgrammingError | sqlite3.InterfaceError)
    return (
        int(
            getattr(error, "sqlite_errorcode", sqlite3.SQLITE_MISUSE if is_misuse else sqlite3.SQLITE_CORRUPT)
        )
        & 0xFF
    )
