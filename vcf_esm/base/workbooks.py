"""The sheets of a workbook from Excel or LibreOffice, as rows of text."""

from pathlib import Path

from vcf_esm.base.files import StrPath
from vcf_esm.errors import MalformedInputError, UsageError

WORKBOOK_ENDINGS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_MOST_CELLS = 50_000_000


def is_workbook(path: StrPath) -> bool:
    """Tell a workbook by its first bytes: many systems export plain text under the name `.xls`."""
    if not Path(path).is_file():
        return False
    with Path(path).open("rb") as stream:
        return stream.read(4) in _SIGNATURES


def read_sheets(path: StrPath, only: str | None = None) -> dict[str, list[tuple[int, list[str]]]]:
    """Read the visible sheets, or the one named: the rows that hold something, with their numbers."""
    from python_calamine import CalamineError, CalamineWorkbook, MergedCellsNotSupported, SheetVisibleEnum

    sheets = {}
    try:
        with Path(path).open("rb") as stream:
            workbook = CalamineWorkbook.from_filelike(stream)
        if only is not None and only not in workbook.sheet_names:
            raise UsageError(f"{path} has no sheet '{only}' (it has: {', '.join(workbook.sheet_names)})")
        visible = [each.name for each in workbook.sheets_metadata if each.visible == SheetVisibleEnum.Visible]
        for name in [only] if only else visible:
            try:
                sheet = workbook.get_sheet_by_name(name, load_merged_cells=True)
                merged = sheet.merged_cell_ranges
            except MergedCellsNotSupported:
                sheet, merged = workbook.get_sheet_by_name(name, load_merged_cells=False), []
            if sheet.total_height * sheet.total_width > _MOST_CELLS:
                raise MalformedInputError(
                    f"{path}: sheet '{name}' is over the limit of {_MOST_CELLS:,} cells"
                )
            grid = [list(map(_as_text, row)) for row in sheet.to_python(skip_empty_area=False)]
            # A cell that is merged down a column, such as a gene's name, holds for each of its rows.
            for (top, left), (bottom, _) in merged:
                for row in grid[top + 1 : bottom + 1]:
                    row[left : left + 1] = grid[top][left : left + 1]
            if rows := [(number, row) for number, row in enumerate(grid, 1) if "".join(row).strip()]:
                sheets[name] = rows
    except CalamineError as error:
        raise MalformedInputError(f"{path} cannot be read as a workbook: {error}") from error
    return sheets


def _as_text(value: object) -> str:
    """A workbook holds every number as a float, and a position must not become `31592974.0`."""
    if isinstance(value, float):
        return f"{value:.15g}"
    if isinstance(value, bool):
        return str(value).upper()
    return str(value)
