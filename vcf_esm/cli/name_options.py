"""The options of every command that reads a table of variant names."""

from typing import TYPE_CHECKING, Annotated

from typer import Option

if TYPE_CHECKING:
    from vcf_esm.pipeline.name_columns import TableLayout

_PANEL = "A table of names"

NameColumns = Annotated[
    list[str] | None,
    Option(
        "--name-column",
        metavar="KIND=HEADING",
        help="Read this column, such as cdna=Change. KIND is variant, gene, transcript, cdna, protein, "
        "chrom, pos, ref, alt or assembly. May be repeated.",
        show_default="by the usual headings",
        rich_help_panel=_PANEL,
    ),
]
Sheet = Annotated[
    str | None,
    Option(
        "--sheet",
        metavar="NAME",
        help="The sheet of a workbook.",
        show_default="the first with variants",
        rich_help_panel=_PANEL,
    ),
]


def table_layout(name_columns: list[str] | None, sheet: str | None) -> "TableLayout":
    """Build the layout from the options. A heading alone is that of a column of whole names."""
    from vcf_esm.pipeline.name_columns import TableLayout

    columns = {}
    for option in name_columns or ():
        kind, has_kind, heading = option.partition("=")
        if has_kind:
            columns[kind.strip().lower()] = heading
        else:
            columns["variant"] = option
    return TableLayout(columns, sheet)
