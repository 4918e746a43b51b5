"""Lists of genes and transcripts, typed out or in a file."""

import csv
import os
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple

from vcf_esm.base.files import StrPath
from vcf_esm.base.progress import log
from vcf_esm.base.tables import column_key, read_text
from vcf_esm.base.text import printable
from vcf_esm.errors import MalformedInputError, UsageError
from vcf_esm.reference import mane
from vcf_esm.reference.mane import name_key
from vcf_esm.reference.modes import Mode
from vcf_esm.reference.panel_rows import PanelRegion, is_region_row, modes_of_row, region_of_row

Names = StrPath | Iterable[str]
"""A file, text such as `TP53,BRCA1`, or the names themselves."""
IsKnown = Callable[[str], bool]

_FILE_ENDINGS = (".txt", ".tsv", ".csv", ".bed", ".gz", ".xlsx", ".list", ".intervals", ".interval_list")
_GENE_TITLES = re.compile(
    r"(hgnc_|approved_)?(genes?_?)?(symbols?|names?|ids?)?|entity_name|hgnc|(ensembl|entrez|ncbi)_?gene\w*"
)
_TRANSCRIPT_TITLES = re.compile(r"(\w+_)?transcripts?(_\w+)?|feature|(refseq|ensembl)(_\w+)?")
_DATE = re.compile(r"\d{1,2}[-. ]+(MAR|SEP|DEC|OCT)\w*|(MAR|SEP|DEC|OCT)-\d+|\d+[-/.]\d+[-/.]\d+")
_GENE_ID = re.compile(r"ENSG\d{11}|HGNC:\d+")
_TRANSCRIPT_OR_PROTEIN = re.compile(r"\b(?:ENS[TP]\d+|[NX][MP]_\d+)(?:\.\d+)?(?:_\w+)?")


@dataclass
class GeneList:
    """What a list of genes or a panel's table holds."""

    genes: dict[str, frozenset[Mode]] = field(default_factory=dict)
    """Each gene, with the modes of inheritance that the list gives it."""
    regions: list[PanelRegion] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


class _Listed(NamedTuple):
    cell: str
    row: dict[str, str]
    """The cells beside it, by `column_key`; empty unless the table has titles."""


def list_text(names: Names, option: str, is_known: IsKnown) -> str:
    """What was typed, or what the file holds. A known name is never taken for a file."""
    if not isinstance(names, str | os.PathLike):
        return "\n".join(names)
    # Path's own methods raise on a long list of names.
    is_file = os.path.exists(names) and not os.path.isdir(names)  # noqa: PTH110, PTH112
    if isinstance(names, str) and "/" not in names and Path(names).suffix.lower() not in _FILE_ENDINGS:
        if not is_file:
            return names
        if all(map(is_known, _words(names))):
            log.warning(f"{option} {names} is read as a name. For the file of that name, write ./{names}")
            return names
    if not is_file:
        raise UsageError(f"{option}: there is no file {names}")
    return read_text(names)


def read_gene_list(genes: Names, is_known: IsKnown, assembly: str | None = None) -> GeneList:
    """The genes of a list, and a panel's regions on an assembly.

    `is_known` is asked about a `name_key`. A gene comes under a name that it accepts, if its row or MANE
    leads to one, and else as it was written.
    """

    def known_as(name: str) -> str:
        if is_known(key := name_key(name)):
            return key
        # A bare number is as likely a position as a gene.
        aliases = [] if key.isdigit() else mane.gene_names(key.removeprefix("GENEID:"))
        return next(filter(is_known, aliases), "")

    text = list_text(genes, "--genes", lambda name: bool(known_as(name) or mane.find(name)))
    listed = GeneList()
    unplaced = []
    for cell, row in _cells(text, "--genes", _GENE_TITLES, lambda name: bool(known_as(name))):
        if is_region_row(row):
            if region := region_of_row(row, assembly):
                listed.regions.append(region)
            else:
                unplaced.append(printable(row.get("entity_name", "")))
            if cell == row.get("entity_name"):
                continue
        words = _words(cell)
        by_id = next(filter(None, map(known_as, _other_names(row))), "")
        names = [known_as(word) or by_id * (len(words) == 1) or name_key(word) for word in words]
        if _DATE.fullmatch(cell.upper()):
            if not by_id:
                raise MalformedInputError(
                    f"--genes: '{cell}' is no name. A spreadsheet may have turned one into a date"
                )
            names = [by_id]
        # An old symbol may since have been given to another gene.
        elif by_id and by_id not in names and (not words or mane.find(words[0]) != mane.find(by_id)):
            names.append(by_id)
        for name in names:
            listed.genes[name] = listed.genes.get(name, frozenset()) | modes_of_row(row)
    if unplaced:
        where = assembly or "the reference's assembly, which is unknown"
        listed.notes.append(
            f"--genes: these regions are left out, having no position on {where}: {some_of(unplaced)}"
        )
    return listed


def listed_transcripts(transcripts: Names, is_known: IsKnown) -> list[str]:
    """As they were written, in upper case. Of `NM_000371.4(TTR):c.148G>A`, only the accession counts."""
    option = "--transcripts"
    names: list[str] = []
    for cell, _ in _cells(list_text(transcripts, option, is_known), option, _TRANSCRIPT_TITLES, is_known):
        for part in re.split("[,;]", cell.partition("#")[0].upper()):
            names += _TRANSCRIPT_OR_PROTEIN.findall(part) or _words(part)
    return list(dict.fromkeys(names))


def note_unknown(option: str, fault: str, unknown: list[str], listed: int, notes: list[str]) -> None:
    """Raises if nothing at all is known."""
    message = f"{option}: {len(unknown)} of {listed} {fault}: {some_of(unknown)}"
    if len(unknown) == listed:
        raise UsageError(message if listed else f"{option}: the list is empty")
    if unknown:
        notes.append(message)


def some_of(names: list[str]) -> str:
    return ", ".join(names[:50]) + ", ..." * (len(names) > 50)


def _other_names(row: dict[str, str]) -> Iterator[str]:
    """The IDs in a row, and then its symbols."""
    for title, cell in row.items():
        if _GENE_ID.fullmatch(key := name_key(cell).removesuffix(".0")):
            yield key
        elif key.isdigit() and "hgnc" in title:
            yield f"HGNC:{key}"
        elif key.isdigit() and re.search(r"entrez|ncbi|^gene_?id$", title):
            yield f"GENEID:{key}"
    yield from (cell for title, cell in row.items() if _GENE_TITLES.fullmatch(title) and not cell.isdigit())


def _words(cell: str) -> list[str]:
    return re.findall(r"[^\s,;()]+", cell.partition("#")[0])


def _rows(text: str, option: str) -> list[list[str]]:
    lines = [line for line in text.split("\n") if line.strip()]
    delimiter = max("\t,;", key=lambda mark: sum(mark in line for line in lines))
    try:
        return [
            [cell.strip() for cell in row]
            for row in csv.reader(lines, delimiter=delimiter, strict=True, skipinitialspace=True)
        ]
    except csv.Error as error:
        raise MalformedInputError(f"{option}: the list cannot be read as a table ({error})") from error


def _cells(text: str, option: str, titles: re.Pattern[str], is_known: IsKnown) -> list[_Listed]:
    """The cells that hold the names: a titled column, else all of a single row or of the fitting columns."""
    rows = _rows(text, option)

    def body(rows: list[list[str]]) -> list[list[str]]:
        return [row for row in rows if any(row) and not row[0].startswith("#")]

    def known(column: Iterable[str]) -> int:
        return sum(any(map(is_known, re.split(r"[\s,;()]+|:(?!\d)", cell))) for cell in column)

    for number, row in enumerate(rows):
        if any(map(is_known, row)):
            break
        keys = list(map(column_key, row))
        if titled := [place for place, key in enumerate(keys) if key and titles.fullmatch(key)]:
            table = [cells + [""] * len(keys) for cells in body(rows[number + 1 :])]
            # Symbols go first, since a row that is not found is then reported by its symbol.
            symbols = [place for place in titled if "symbol" in keys[place]]
            best = max([*symbols, *titled], key=lambda place: known(cells[place] for cells in table))
            return [_Listed(cells[best], dict(zip(keys, cells, strict=False))) for cells in table]
    rows = body(rows)
    columns = [list(column) for column in zip_longest(*rows, fillvalue="")]
    most = max(map(known, columns), default=0)
    fitting = [len(rows) == 1 or known(column) * 2 >= min(most, sum(map(bool, column))) for column in columns]
    return [_Listed(cell, {}) for row in rows for cell, fits in zip(row, fitting, strict=False) if fits]
