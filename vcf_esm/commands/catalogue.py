"""Importing the ESM1b matrices that Brandes et al. published, matched by sequence."""

import gzip
import io
import re
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path, PurePath
from typing import IO, NamedTuple

import numpy as np

from vcf_esm.base.files import DECOMPRESSION_ERRORS, StrPath
from vcf_esm.base.folders import CacheFolders, CacheOption
from vcf_esm.base.progress import progress_bar
from vcf_esm.commands.maintenance import Coverage, coverage
from vcf_esm.errors import MalformedInputError, UsageError
from vcf_esm.method.matrix import AMINO_ACIDS, COLUMN, MAX_PROTEIN_LENGTH, Matrix, quantize
from vcf_esm.model.identity import NAMED_MODELS
from vcf_esm.model.keys import LLR
from vcf_esm.reference.source import Reference
from vcf_esm.scoring.store import Row, ScoreStore

_MODEL = NAMED_MODELS["esm1b"]
_MATRIX_NAME = re.compile(r"[^.].*_LLR\.csv(\.gz)?")
_MAX_BYTES = 300 * MAX_PROTEIN_LENGTH
_MAX_SCORE = 1000
_ROWS_PER_TRANSACTION = 500
Member = tuple[str, Callable[[], IO[bytes]]]


class Imported(NamedTuple):
    matrices: int
    new: int
    coverages: dict[str, Coverage]
    """By the name of each reference's annotation."""

    def __str__(self) -> str:
        lines = [f"Read {self.matrices:,} ESM1b matrices, {self.new:,} of them new to the cache."]
        lines += [f"{name}: ESM1b scores cover {covered}." for name, covered in self.coverages.items()]
        if not self.coverages:
            lines.append("Once a reference is indexed, `vcf-esm cache info` shows how much of it they cover.")
        return "\n".join(
            [*lines, "Use them with --model esm1b --cached-only. Their licence is non-commercial."]
        )


def import_catalogue(
    source: StrPath, cache: CacheOption = None, reference: Reference | None = None
) -> Imported:
    """`source` is the published zip, a folder of its `*_LLR.csv` files, or one of them."""
    folders = CacheFolders(cache)
    folders.refuse_if_read_only()
    indexes = (reference or Reference()).open_or_all(folders)
    store = ScoreStore(folders)
    new, faults = 0, []
    with _members(Path(source)) as members, progress_bar("Importing", len(members), "matrices") as bar:
        if not members:
            raise UsageError(f"{source} holds no file named like P04637_LLR.csv")
        for start in range(0, len(members), _ROWS_PER_TRANSACTION):
            rows = []
            for name, opener in members[start : start + _ROWS_PER_TRANSACTION]:
                try:
                    protein, matrix = _parse(_read(name, opener))
                    rows.append(Row.of(_MODEL, protein, LLR, "fp32", matrix, "published"))
                except (ValueError, OSError, zipfile.BadZipFile, *DECOMPRESSION_ERRORS) as error:
                    faults.append(f"{name}: {error}")
                bar.update()
            new += store.add(rows)
    if faults:
        raise MalformedInputError(
            f"{len(faults):,} of the {len(members):,} matrices in {source} cannot be read; the others were "
            f"imported. The first is {faults[0]}"
        )
    return Imported(
        len(members), new, {index.about.annotation: coverage(index, store, _MODEL) for index in indexes}
    )


@contextmanager
def _members(source: Path) -> Iterator[list[Member]]:
    if source.is_dir() or _MATRIX_NAME.fullmatch(source.name):
        paths = sorted(source.rglob("*_LLR.csv*")) if source.is_dir() else [source]
        yield [(str(path), partial(io.FileIO, path)) for path in paths if _MATRIX_NAME.fullmatch(path.name)]
        return
    try:
        archive = zipfile.ZipFile(source)
    except zipfile.BadZipFile as error:
        raise MalformedInputError(f"{source} is not a zip file, or its download was cut short") from error
    with archive:
        names = [name for name in archive.namelist() if _MATRIX_NAME.fullmatch(PurePath(name).name)]
        yield [(name, partial(archive.open, name)) for name in names]


def _read(name: str, opener: Callable[[], IO[bytes]]) -> str:
    with opener() as stream:
        data = (gzip.open(stream) if name.endswith(".gz") else stream).read(_MAX_BYTES + 1)  # noqa: SIM115
    if len(data) > _MAX_BYTES:
        raise ValueError(f"it is past the limit of {MAX_PROTEIN_LENGTH:,} residues")
    return data.decode("utf-8-sig")


def _parse(text: str) -> tuple[str, Matrix]:
    """The header is `,M 1,S 2,...`, and each row an amino acid with its score at every position."""
    header, *lines = [line for line in text.replace('"', "").splitlines() if line.strip(", ")] or [""]
    titles = [title.strip() for title in header.split(",")[1:]]
    protein = "".join(title[:1] for title in titles)
    if not re.fullmatch("[A-Z]+", protein) or titles != [
        f"{residue} {n}" for n, residue in enumerate(protein, 1)
    ]:
        raise ValueError("its header is not like ',M 1,S 2,...'")
    rows = sorted(line.partition(",")[::2] for line in lines)
    if [residue for residue, _ in rows] != list(AMINO_ACIDS):
        raise ValueError("it needs one row for each of the 20 amino acids")
    standard = [index for index, residue in enumerate(protein) if residue in COLUMN]
    if any(row.count(",") + 1 != len(protein) for _, row in rows):
        raise ValueError("a row is not as long as the header")
    scores = np.zeros((len(protein), len(AMINO_ACIDS)))
    scores[standard] = np.loadtxt(
        io.StringIO("\n".join(row for _, row in rows)), delimiter=",", usecols=standard, ndmin=2
    ).T
    if (
        not (np.abs(scores) < _MAX_SCORE).all()
        or scores[standard, [COLUMN[protein[i]] for i in standard]].any()
    ):
        raise ValueError("its values are not log-likelihood ratios, with 0 for the wild type")
    return re.sub("[BJOZ]", "X", protein), quantize(scores)
