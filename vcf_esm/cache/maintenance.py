"""Describing, checking and merging caches."""

import filecmp
import shutil
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from vcf_esm.cache.database import Database
from vcf_esm.cache.folders import CacheFolders, CacheOption
from vcf_esm.cache.store import FILE_NAME, FORMAT, LLR, Row, ScoreStore
from vcf_esm.errors import CacheError, UsageError
from vcf_esm.files import StrPath, staged
from vcf_esm.model.identity import name_of
from vcf_esm.progress import progress_bar
from vcf_esm.reference.index import TranscriptIndex
from vcf_esm.reference.source import ALL_INDEXES

_ROWS_PER_TRANSACTION = 1000


class Coverage(NamedTuple):
    """How much of a reference has missense and stop scores."""

    proteins: int
    scored_proteins: int
    genes: int
    scored_genes: int

    def __str__(self) -> str:
        return (
            f"{self.scored_proteins:,} of {self.proteins:,} distinct proteins "
            f"({self.scored_proteins / max(1, self.proteins):.1%}), and the reporting transcripts of "
            f"{self.scored_genes:,} of {self.genes:,} genes ({self.scored_genes / max(1, self.genes):.1%})"
        )


def coverage(index: TranscriptIndex, store: ScoreStore, model: str) -> Coverage:
    scored: dict[str, bool] = {}
    reporting = []
    for gene in index.genes():
        for transcript in gene.transcripts:
            scored[transcript.protein] = bool(store.precisions(model, transcript.protein, LLR))
        reporting.append(scored[gene.transcripts[0].protein])
    return Coverage(len(scored), sum(scored.values()), len(reporting), sum(reporting))


def info(cache: CacheOption = None) -> str:
    folders = _existing(cache)
    store = ScoreStore(folders)
    lines = []
    for database in store.databases:
        size = database.path.stat().st_size / 1e6
        lines.append(f"{database.path}: scores, format {database.version}, {size:,.1f} MB")
        groups = "model, kind, head, method, precision, origin"
        for model, kind, head, method, precision, origin, count in database.query(
            f"SELECT {groups}, count(*) FROM scores GROUP BY {groups}"
        ):
            made = ", ".join([*([f"head {head}"] if head else []), f"method {method}", precision, origin])
            lines.append(f"  {name_of(model)} {kind}: {count:,} sequences ({made})")
    models = sorted(store.models())
    for index in map(TranscriptIndex, folders.find(ALL_INDEXES)):
        about = index.about
        lines.append(
            f"{index.path}: index of {about.annotation} on {about.genome} "
            f"({about.assembly or 'unknown assembly'}), {about.transcripts:,} coding transcripts"
        )
        lines += [f"  {name_of(model)} covers {coverage(index, store, model)}" for model in models]
    return "\n".join(lines) or f"{', '.join(map(str, folders.paths))}: empty"


def verify(cache: CacheOption = None) -> str:
    """Read everything. Raises CacheError, naming each damaged file."""
    folders = _existing(cache)
    sound, faults = [], []
    for path in [*folders.find(FILE_NAME), *folders.find(ALL_INDEXES)]:
        try:
            if path.name == FILE_NAME:
                sound.append(f"{path}: {_verify_scores(path):,} matrices, all sound")
            else:
                TranscriptIndex(path).verify()
                sound.append(f"{path}: sound")
        except CacheError as error:
            faults.append(str(error))
    if faults:
        raise CacheError("\n".join(faults))
    return "\n".join(sound) or f"{', '.join(map(str, folders.paths))}: empty"


def merge(sources: Sequence[StrPath], cache: CacheOption = None) -> int:
    """Add the sources' scores and indexes to the cache, and return how many matrices are new.

    All that is sound is merged before damage in a source is reported.
    """
    target = CacheFolders(cache)
    if target.is_read_only:
        raise CacheError(f"the cache {target.paths[0]} is read-only")
    origins = _existing(sources)
    for folder in origins.paths:
        if not (folder / FILE_NAME).exists() and not any(folder.glob(ALL_INDEXES)):
            raise UsageError(f"{folder} is not a cache: it has no {FILE_NAME} and no index")
    store = ScoreStore(target)
    added, faults = store.add([]), []
    for path in origins.find(FILE_NAME):
        if not path.samefile(store.target.path):
            rows = _Salvage(Database(path, FORMAT))
            sound = iter(rows)
            while batch := list(islice(sound, _ROWS_PER_TRANSACTION)):
                added += store.add(batch)
            faults += [f"{path} is damaged: {rows.lost:,} matrices could not be read"] * bool(rows.lost)
    for path in origins.find(ALL_INDEXES):
        try:
            _copy_index(path, target.writable / path.parent.name / path.name)
        except CacheError as error:
            faults.append(str(error))
    if faults:
        raise CacheError("; ".join(faults) + f". All else was merged ({added:,} new matrices).")
    return added


class _Salvage:
    """The sound rows of a score cache, read one by one so that a bad page costs only its own."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self.lost = 0

    def __iter__(self) -> Iterator[Row]:
        numbers = [] if self._database.is_blank() else self._row_numbers()
        with progress_bar(f"Reading {self._database.path}", len(numbers), "matrices") as bar:
            for number in numbers:
                try:
                    rows = list(
                        map(
                            Row._make, self._database.query("SELECT * FROM scores WHERE rowid = ?", (number,))
                        )
                    )
                except CacheError:
                    self.lost += 1
                    continue
                sound = [row for row in rows if row.is_sound()]
                self.lost += len(rows) - len(sound)
                yield from sound
                bar.update()

    def _row_numbers(self) -> Sequence[int]:
        try:
            return [number for (number,) in self._database.query("SELECT rowid FROM scores NOT INDEXED")]
        except CacheError:
            # The table's own pages are damaged; its index lists the rows too.
            return sorted(
                row[0] for row in self._database.query("SELECT rowid, sequence FROM scores ORDER BY sequence")
            )


def _verify_scores(path: Path) -> int:
    database = Database(path, FORMAT)
    rows = _Salvage(database)
    count = sum(1 for _ in rows)
    if rows.lost:
        raise database.damaged(f"{rows.lost:,} of {count + rows.lost:,} matrices cannot be read")
    if (result := database.query("PRAGMA integrity_check(1)")[0][0]) != "ok":
        raise database.damaged(" ".join(result.split()))
    return count


def _copy_index(source: Path, target: Path) -> None:
    if not (target.exists() and filecmp.cmp(source, target, shallow=False)):
        TranscriptIndex(source).verify()
        target.parent.mkdir(exist_ok=True)
        with staged(target) as temporary:
            shutil.copyfile(source, temporary)


def _existing(cache: CacheOption) -> CacheFolders:
    folders = CacheFolders(cache)
    if cache and not folders.paths[0].is_dir():
        raise UsageError(f"the cache {folders.paths[0]} does not exist")
    return folders
