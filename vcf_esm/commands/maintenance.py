"""Describing, checking and merging caches."""

import filecmp
from collections.abc import Iterator, Sequence
from itertools import count, islice
from pathlib import Path
from typing import NamedTuple

from vcf_esm.alignments.store import FILE_NAME as ALIGNMENTS
from vcf_esm.alignments.store import AlignmentStore
from vcf_esm.base.database import Database
from vcf_esm.base.files import StrPath, copy_whole
from vcf_esm.base.folders import CacheFolders, CacheOption
from vcf_esm.base.progress import log, progress_bar
from vcf_esm.commands.alignments import aligned_share
from vcf_esm.commands.imported import STORES, imported_files, merge_store, open_store
from vcf_esm.errors import CacheError, DamagedCacheError, UsageError
from vcf_esm.model.identity import name_of
from vcf_esm.model.keys import LLR
from vcf_esm.reference.choice import ALL_DEFAULTS
from vcf_esm.reference.index import TranscriptIndex
from vcf_esm.reference.source import ALL_INDEXES
from vcf_esm.scoring.matrices import Matrices
from vcf_esm.scoring.store import FILE_NAME, FORMAT, Row, ScoreStore

_ROWS_PER_TRANSACTION = 1000
_FAILURES_PAST_THE_END = 10_000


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
    reporting, matrices = [], Matrices(store, model)
    for gene in index.genes():
        for transcript in gene.transcripts:
            scored[transcript.protein] = matrices.has_protein(LLR, transcript.protein)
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
        for model, kind, head, method, precision, origin, rows in database.query(
            f"SELECT {groups}, count(*) FROM scores GROUP BY {groups}"
        ):
            made = ", ".join([*([f"head {head}"] if head else []), f"method {method}", precision, origin])
            lines.append(f"  {name_of(model)} {kind}: {rows:,} sequences ({made})")
    models, alignments = sorted(store.models()), list(map(AlignmentStore, folders.find(ALIGNMENTS)))
    lines += [f"{one.path}: alignments from {one.origin}" for one in alignments]
    for path in imported_files(folders):
        lines.append(f"{path}: {open_store(path).describe()}, {path.stat().st_size / 1e6:,.1f} MB")
    for index in map(TranscriptIndex, folders.find(ALL_INDEXES)):
        about = index.about
        lines.append(
            f"{index.path}: index of {about.annotation} on {about.genome} "
            f"({about.assembly or 'unknown assembly'}), {about.transcripts:,} coding transcripts"
        )
        lines += [f"  {name_of(model)} covers {coverage(index, store, model)}" for model in models]
        lines += [f"  the alignments cover {aligned_share(index, first)}" for first in alignments[:1]]
    return "\n".join(lines) or f"{', '.join(map(str, folders.paths))}: empty"


def verify(cache: CacheOption = None) -> str:
    """Read everything. Raises CacheError, naming each damaged file."""
    folders = _existing(cache)
    sound, faults = [], []
    imported = imported_files(folders)
    for path in [*folders.files, *imported]:
        try:
            if path.name == FILE_NAME:
                sound.append(f"{path}: {_verify_scores(path):,} matrices, all sound")
            elif path in imported:
                open_store(path).verify()
                sound.append(f"{path}: sound")
            else:
                (AlignmentStore if path.name == ALIGNMENTS else TranscriptIndex)(path).verify()
                sound.append(f"{path}: sound")
        except CacheError as error:
            faults.append(str(error))
    if faults:
        raise CacheError("\n".join(faults))
    return "\n".join(sound) or f"{', '.join(map(str, folders.paths))}: empty"


def merge(sources: Sequence[StrPath], cache: CacheOption = None) -> int:
    """Add the sources' scores, indexes and imports to the cache, and return how many matrices are new.

    All that is sound is merged before damage in a source is reported.
    """
    target = CacheFolders(cache)
    target.refuse_if_read_only()
    origins = _existing(sources)
    for folder in origins.paths:
        if not any(any(folder.glob(name)) for name in (FILE_NAME, ALIGNMENTS, ALL_INDEXES, *STORES)):
            raise UsageError(f"{folder} is not a cache: it has no {FILE_NAME} and no index")
    store = ScoreStore(target)
    added, faults = store.add([]), []
    imported = imported_files(origins)
    for path in [*origins.files, *imported]:
        try:
            if path in imported:
                merge_store(path, target.writable)
            elif path.name == ALIGNMENTS:
                _copy_alignments(path, target.writable / ALIGNMENTS)
            elif path.name != FILE_NAME:
                _copy_index(path, target.writable / path.parent.name / path.name)
            elif not path.samefile(store.target.path):
                rows = _Salvage(path)
                sound = iter(rows)
                while batch := list(islice(sound, _ROWS_PER_TRANSACTION)):
                    added += store.add(batch)
                if rows.lost:
                    faults.append(f"{path} is damaged: at least {rows.lost:,} matrices could not be read")
        except CacheError as error:
            faults.append(str(error).removesuffix(FORMAT.remedy).rstrip(". "))
    _copy_defaults(origins, target)
    if faults:
        raise CacheError("; ".join(faults) + f". All else was merged ({added:,} new matrices).")
    return added


class _Salvage:
    """The sound rows of a score cache, read one by one so that a bad page costs only its own."""

    def __init__(self, path: Path) -> None:
        self._database = Database(path, FORMAT, salvage=True)
        self.lost = 0

    def __iter__(self) -> Iterator[Row]:
        if self._database.is_blank():
            return
        last, failures = self._last_row(), 0
        with progress_bar(f"Reading {self._database.path}", last, "matrices") as bar:
            for number in count(1) if last is None else range(1, last + 1):
                try:
                    found = self._database.query("SELECT * FROM scores WHERE rowid = ?", (number,))
                    failures = 0
                except DamagedCacheError:
                    self.lost += last is not None or not failures
                    found = []
                    failures += 1
                    if last is None and failures == _FAILURES_PAST_THE_END:
                        return
                for row in map(Row._make, found):
                    self.lost += not row.is_sound()
                    if row.is_sound():
                        yield row
                bar.update()

    def _last_row(self) -> int | None:
        """None if the end of the table is damaged, as in a file that was cut short."""
        try:
            return int(self._database.query("SELECT coalesce(max(rowid), 0) FROM scores")[0][0])
        except DamagedCacheError:
            return None


def _verify_scores(path: Path) -> int:
    rows = _Salvage(path)
    sound = sum(1 for _ in rows)
    database = Database(path, FORMAT, salvage=bool(rows.lost))
    if rows.lost:
        raise database.damaged(f"{sound:,} matrices are sound, and at least {rows.lost:,} are not")
    if (result := database.query("PRAGMA integrity_check(1)")[0][0]) != "ok":
        raise database.damaged(" ".join(result.split()))
    return sound


def _copy_index(source: Path, target: Path) -> None:
    if not (target.exists() and filecmp.cmp(source, target, shallow=False)):
        TranscriptIndex(source).verify()
        target.parent.mkdir(exist_ok=True)
        copy_whole(source, target)


def _copy_defaults(origins: CacheFolders, target: CacheFolders) -> None:
    """Take over `setup`'s choice of index for an assembly, unless the cache has made its own."""
    for source in origins.find(ALL_DEFAULTS):
        copy = target.writable / source.parent.name / source.name
        if copy.parent.is_dir() and not copy.exists():
            copy_whole(source, copy)


def _copy_alignments(source: Path, target: Path) -> None:
    """A cache keeps the alignments that it has, since others would change its scores."""
    offered = AlignmentStore(source)
    if not target.exists():
        offered.verify()
        copy_whole(source, target)
    elif (kept := AlignmentStore(target).origin).digest != offered.origin.digest:
        log.warning(f"The cache keeps its alignments from {kept}, and not those of {source}.")


def _existing(cache: CacheOption) -> CacheFolders:
    folders = CacheFolders(cache)
    if cache and not folders.paths[0].is_dir():
        raise UsageError(f"the cache {folders.paths[0]} does not exist")
    return folders
