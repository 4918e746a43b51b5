"""Tables and lists as people save them from a spreadsheet or an editor."""

import csv
import gzip
import re
import sys
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from xopen import xopen

from vcf_esm.base.files import StrPath, open_output, reading
from vcf_esm.base.progress import log
from vcf_esm.base.workbooks import WORKBOOK_ENDINGS, is_workbook, read_sheets
from vcf_esm.errors import MalformedInputError, UsageError

MAX_BYTES = 2**30
MISSING = frozenset({"", ".", "-", "\N{MINUS SIGN}", "na", "n/a", "#n/a", "nan", "null", "none"})
"""In lower case."""
_DELIMITERS = "\t,;"
_HEADER_WITHIN_LINES = 50
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|\.\d+)([eE][-+]?\d+)?")
_MAYBE_THOUSANDS = {",": re.compile(r"[-+]?[1-9]\d{0,2},\d{3}"), ".": re.compile(r"[1-9]\d{0,2}\.\d{3}")}
Row = tuple[int, list[str]]
"""The number of a line, and its cells."""
HeaderTest = Callable[[set[str]], bool]


def read_text(path: StrPath) -> str:
    """A file that a person saved: UTF-8, UTF-16 or Windows-1252, compressed or not. `-` is standard input."""
    from bs4.dammit import UnicodeDammit

    source = sys.stdin.buffer if path == "-" else path
    with reading(path), xopen(source, "rb", threads=0) as stream:
        data = stream.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise MalformedInputError(f"{path} is over the limit of {MAX_BYTES >> 30} GiB for a table; split it")
    text = UnicodeDammit(data, user_encodings=["utf-8", "cp1252"]).unicode_markup if data else ""
    if text is None or "\0" in text:
        raise MalformedInputError(
            f"{path} is not text. From a spreadsheet, save it as CSV or tab-separated text."
        )
    return re.sub(r"\r\n?", "\n", text)


def column_key(name: str) -> str:
    """`Protein ID` and `protein_id` name the same column."""
    # In an ASCII locale, an accent that was typed in an option arrives as its bytes.
    text = unicodedata.normalize("NFC", name.encode("utf-8", "surrogateescape").decode("utf-8", "replace"))
    return re.sub(r"[\s_-]+", "_", text.strip().lstrip("#").strip().lower())


@dataclass(frozen=True)
class Table:
    path: str
    header: list[str]
    rows: list[list[str]]
    """As long as the header, and as they were written."""
    line_numbers: list[int]

    def has(self, name: str) -> bool:
        return column_key(name) in map(column_key, self.header)

    def column(self, name: str) -> list[str]:
        """A column's cells, without the white space around them."""
        places = [place for place, title in enumerate(self.header) if column_key(title) == column_key(name)]
        if len(places) != 1:
            count = "several columns" if places else "no column"
            raise MalformedInputError(
                f"{self.path} has {count} named '{name}' (it has: {', '.join(self.header)})"
            )
        return [row[places[0]].strip() for row in self.rows]

    def numbers(self, name: str) -> list[float]:
        """A column's numbers, written with a decimal point or comma; NaN where one is missing."""
        written = {
            row: cell.replace("\N{MINUS SIGN}", "-")
            for row, cell in enumerate(self.column(name))
            if cell.lower() not in MISSING
        }
        values = [float("nan")] * len(self.rows)
        for row, cell in written.items():
            if not _NUMBER.fullmatch(cell):
                raise self.fault(row, f"'{cell}' in column '{name}' is not a number")
            values[row] = float(cell.replace(",", "."))
        for mark, pattern in _MAYBE_THOUSANDS.items():
            # Beside 830, the order of 1,250 depends on its mark, unless a number like 0,5 shows what that is.
            marked = [row for row, cell in written.items() if mark in cell]
            has_others = any(values[row] and mark not in cell for row, cell in written.items())
            if marked and has_others and all(pattern.fullmatch(written[row]) for row in marked):
                cell = written[marked[0]]
                raise self.fault(
                    marked[0],
                    f"'{cell}' in column '{name}' may be {cell.replace(mark, '')} or {values[marked[0]]:g}: "
                    "save the column with two or four decimals and no thousands separator",
                )
        return values

    def fault(self, row: int, reason: str) -> MalformedInputError:
        return MalformedInputError(f"{self.path}, line {self.line_numbers[row]}: {reason}")


def read_table(path: StrPath, is_header: HeaderTest, expected: str, sheet: str | None = None) -> Table:
    """Read from the first row whose column keys `is_header` accepts; `expected` describes that row."""
    table = TableFile(path, sheet).find(is_header)
    if table is None:
        raise MalformedInputError(
            f"{path} has no header row with {expected}, separated by tabs, commas or semicolons"
        )
    return table


class TableFile:
    """A text file or a workbook, read once, in which to look for a table."""

    def __init__(self, path: StrPath, sheet: str | None = None) -> None:
        self.path = path
        self._sheets: dict[str, list[Row]] = {}
        self._lines: list[str] = []
        self.is_workbook = is_workbook(path)
        if self.is_workbook:
            self._sheets = read_sheets(path, sheet)
        elif sheet is not None:
            raise UsageError(f"{path} is not a workbook, so it has no sheet '{sheet}'")
        else:
            self._lines = read_text(path).split("\n")

    def find(self, is_header: HeaderTest, *, keeps_long_rows: bool = False) -> Table | None:
        """Find the table under the first row whose column keys `is_header` accepts.

        A row with more cells than the header is an error, unless it is kept under blank headings.
        """
        for skipped, line in enumerate(self._lines[:_HEADER_WITHIN_LINES]):
            for delimiter in sorted(_DELIMITERS, key=line.count, reverse=True):
                _, cells = next(_records([line], delimiter, self.path, skipped), (0, []))
                if is_header(set(map(column_key, cells))):
                    rows = list(_records(self._lines[skipped:], delimiter, self.path, skipped))
                    _check_quotes(self.path, rows, delimiter)
                    return _table(self.path, rows, keeps_long_rows)
        tables = {}
        for name, rows in self._sheets.items():
            for skipped, (_, cells) in enumerate(rows[:_HEADER_WITHIN_LINES]):
                if is_header(set(map(column_key, cells))):
                    tables[name] = rows[skipped:]
                    break
        return _table(self.path, self._first_of(tables), keeps_long_rows=True) if tables else None

    def as_list(self, heading: str) -> Table:
        """Take each line that holds something as one cell, under this heading."""
        lines = list(enumerate(self._lines, 1))
        if self._sheets:
            lines = [(number, " ".join(cells)) for number, cells in self._first_of(self._sheets)]
        stripped = ((number, line.strip(f"{_DELIMITERS} ")) for number, line in lines)
        filled = {number: line for number, line in stripped if line.strip('"').strip()}
        return Table(str(self.path), [heading], [[line] for line in filled.values()], list(filled))

    def _first_of(self, sheets: dict[str, list[Row]]) -> list[Row]:
        first, *others = sheets
        if others:
            log.warning(
                f"{self.path}: read the sheet '{first}', and left out {', '.join(map(repr, others))}."
            )
        return sheets[first]


class _TypedCell(str):
    """A cell that remembers the spaces and quotation marks that it was typed with."""

    typed: str
    delimiter: str

    @classmethod
    def of(cls, value: str, typed: str, delimiter: str) -> str:
        if '"' not in typed:
            return typed
        cell = cls(value if typed.rstrip().endswith('"') else typed)
        cell.typed, cell.delimiter = typed, delimiter
        return cell


def _records(lines: list[str], delimiter: str, path: StrPath, skipped: int) -> Iterator[Row]:
    """The rows that hold something, each with the number of its last line."""
    reader = csv.reader((line + "\n" for line in lines), delimiter=delimiter, skipinitialspace=True)
    cell_pattern = re.compile(rf'{delimiter}( *"(?:[^"]|"")*"[^{delimiter}]*|[^{delimiter}]*)')
    start = 0
    try:
        for cells in reader:
            text, start = "\n".join(lines[start : reader.line_num]), reader.line_num
            if any(cell.strip() for cell in cells):
                is_plain = '"' not in text and len(text) < sum(map(len, cells)) + len(cells)
                typed = [] if is_plain else cell_pattern.findall(delimiter + text)
                if len(typed) == len(cells):
                    cells = [_TypedCell.of(*each, delimiter) for each in zip(cells, typed, strict=True)]
                yield skipped + reader.line_num, cells
    except csv.Error as error:
        raise MalformedInputError(f"{path}, line {skipped + reader.line_num}: {error}") from error


def _check_quotes(path: StrPath, rows: list[Row], delimiter: str) -> None:
    """Refuse a stray quotation mark, which would silently swallow the rows after it."""
    _, header = rows[0]
    last_number, last_cells = rows[-1]
    if last_cells[-1].endswith("\n") and last_cells[-1].count("\n") > 1:
        raise MalformedInputError(f"{path}, before line {last_number}: a quotation mark is never closed")
    for number, cells in rows[1:]:
        for place, cell in enumerate(cells):
            # If a mark in a later row closes it, the cell holds that row's first cells.
            _, is_broken, last_line = cell.rpartition("\n")
            if is_broken and cell.count(delimiter) >= len(header) - 1 and last_line.count(delimiter) >= place:
                raise MalformedInputError(
                    f"{path}, before line {number}: a stray quotation mark joins several rows into one cell"
                )


def _table(path: StrPath, rows: list[Row], keeps_long_rows: bool) -> Table:
    _, header = rows[0]
    body = [(number, cells) for number, cells in rows if cells != header]
    width = max(len(cells) for _, cells in rows)
    for number, cells in body:
        if not keeps_long_rows and any(cell.strip() for cell in cells[len(header) :]):
            raise MalformedInputError(
                f"{path}, line {number}: {len(cells)} cells under {len(header)} column names"
            )
        cells += [""] * (width - len(cells))
    titles = [title.strip() for title in header] + [""] * (width - len(header))
    used = [
        place for place, title in enumerate(titles) if title or any(cells[place].strip() for _, cells in body)
    ]
    return Table(
        str(path),
        [titles[place] for place in used],
        [[cells[place] for place in used] for _, cells in body],
        [number for number, _ in body],
    )


def as_spreadsheet_text(cell: str) -> str:
    """A cell that a spreadsheet would run as a formula gets a leading apostrophe."""
    text = cell.strip()
    is_harmless = text in ("+", "-") or _NUMBER.fullmatch(text)
    return f"'{cell}" if text.startswith(("=", "+", "-", "@")) and not is_harmless else cell


def refuse_workbook(output: StrPath) -> None:
    """Refuse to write text under a workbook's name, which a spreadsheet would not open."""
    if Path(output).suffix.lower() in WORKBOOK_ENDINGS:
        raise UsageError(f"{output}: tables are written as text. End the name in .csv or .tsv")


def write_table(
    path: StrPath, header: Sequence[str], rows: Iterable[Sequence[str]], *, as_typed: bool = False
) -> None:
    """Tab-separated; comma-separated if the name ends in `.csv`; compressed if it ends in `.gz`.

    Cells are made safe from a spreadsheet's formulas, unless they are the user's own, to return `as_typed`.
    """
    refuse_workbook(path)
    suffixes = [suffix.lower() for suffix in Path(path).suffixes[-2:]]
    delimiter = "," if ".csv" in suffixes else "\t"
    needs_quotes = re.compile(f'["\r\n{delimiter}]').search
    needs_care = re.compile(rf'["\r\n{delimiter}]|\0(?:[\s=+@]|-(?!\d+\.?\d*(?:\0|$)))').search

    def written(cell: str) -> str:
        if not as_typed:
            cell = as_spreadsheet_text(cell)
        elif isinstance(cell, _TypedCell) and cell.delimiter == delimiter:
            return cell.typed
        return '"{}"'.format(cell.replace('"', '""')) if needs_quotes(cell) else cell

    def line(row: Sequence[str]) -> str:
        # Most rows need no care, and one search of the whole row shows that.
        is_plain = not as_typed and not needs_care("\0" + "\0".join(row))
        return delimiter.join(row if is_plain else map(written, row)) + "\n"

    data = "".join(map(line, chain([header], rows))).encode()
    with open_output(path, [".gz"]) as stream:
        stream.write(gzip.compress(data, mtime=0) if suffixes[-1:] == [".gz"] else data)
