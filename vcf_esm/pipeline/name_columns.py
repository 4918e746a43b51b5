"""Finding the columns that name the variants in a lab's table."""

import re
from bisect import bisect_left
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum

from vcf_esm.base.tables import MISSING, Table, TableFile, column_key
from vcf_esm.effects.notation import first_residue, parse_variant
from vcf_esm.errors import UsageError
from vcf_esm.reference.contigs import assemblies_named, other_assembly


class Column(StrEnum):
    """What a column may hold."""

    VARIANT = "variant"
    GENE = "gene"
    TRANSCRIPT = "transcript"
    CDNA = "cdna"
    PROTEIN = "protein"
    CHROM = "chrom"
    POS = "pos"
    REF = "ref"
    ALT = "alt"
    ASSEMBLY = "assembly"


@dataclass(frozen=True)
class TableLayout:
    """Where the names are in a table, if its headings do not say."""

    columns: Mapping[str, str] = field(default_factory=dict)
    """The heading for each kind of column, such as `{"cdna": "Change"}`. An empty one is not read."""
    sheet: str | None = None
    """The sheet of a workbook; by default the first that has names."""

    def __post_init__(self) -> None:
        if unknown := self.columns.keys() - set(Column):
            raise UsageError(f"--name-column: '{min(unknown)}' is not one of {', '.join(Column)}")


Columns = dict[Column, list[int]]
"""The places of the columns of each kind. Only `VARIANT` may have several."""

# Each matches a heading in lower case, with only its letters and digits left.
_HEADINGS = {
    Column.VARIANT: r"(hgvs|genomic|g?dna|g|sequence|gene)?"
    r"(variante?s?|mutations?|alteration|change|hgvs)?(name|id|nomenclature|notation|description)?"
    r"|hgvs(g|genomic)|(canonical)?spdi|gnomen|uploadedvariation|chr(om)?posrefalt|(genomic)?coordinates?",
    Column.GENE: r"(hgnc|hugo|approved)?(genes?|gen|symbol)(name|symbol)?|hgnc|generefgene|(ensembl)?geneid",
    Column.TRANSCRIPT: r"(refseq|ensembl|mane|reference|ref)?transcripts?(id|name|accession|version)?"
    r"|(refseq|nm)(id|number|accession)?|reference(sequence|seq)?|feature(id)?|accession|mane(select)?"
    r"|transkript|proteinid",
    Column.CDNA: r"(hgvs|variant|mutation)?(c|cdna|cds|coding(dna|sequence)?|nucleotide|nt|transcript)"
    r"(change|variant|name|nomen(clature)?|notation|hgvs|level|dot|mutation|alteration)?",
    Column.PROTEIN: r"(hgvs|variant|mutation|predicted)?(p|prot(ein)?|aminoacids?|aa)"
    r"(change|variant|name|nomen(clature)?|notation|hgvs|level|dot|mutation|alteration|effect|short)?|mutant",
    Column.CHROM: r"chr(om(osome?)?)?(name)?|contig",
    Column.POS: r"(genomic|vcf|chr|start)?pos(ition)?(vcf)?|start|bp|(genomic)?location|locus",
    Column.REF: r"ref(erence)?(allele|base)?(vcf)?",
    Column.ALT: r"(alt(ernate|ernative)?|obs(erved)?)(allele|base)?(vcf)?"
    r"|(variant|var)allele|tumorseqallele2",
    Column.ASSEMBLY: r"(genome|reference|ncbi)?(assembly|build)|(reference)?genome(version)?",
}
_ASSEMBLY_IN_HEADING = re.compile(r"grch\d\d|hg\d\d|b3[78]")
_CHANGES = (Column.VARIANT, Column.CDNA, Column.PROTEIN)
_POSITION = (Column.POS, Column.REF, Column.ALT)
# Matches the start of `148G>A` and `c148G>A`, but not of `C677T`, whose C is a base or a residue.
_BARE_CDNA = re.compile(r"^(?!C\d+[ACGT]$)(?:c\s*)?(?=[-*(]?\d[^:]*$)", re.IGNORECASE)
_ROWS_LOOKED_AT = 200


def table_of_names(file: TableFile, layout: TableLayout) -> Table:
    """Find the table or plain list in a file, and make sure that some of its columns name variants."""
    given = {column_key(heading) for heading in layout.columns.values() if heading}
    table = file.find(
        lambda keys: given <= keys if given else _has_change_heading(keys), keeps_long_rows=True
    )
    if given and table is None:
        headings = " and ".join(f"'{heading}'" for heading in layout.columns.values() if heading)
        raise UsageError(f"{file.path} has no header row with {headings}")
    if table is None:
        plain_list = file.as_list("variant")
        # Under headings that we do not know, the cells may still show which column holds whole names.
        table = file.find(_may_be_header, keeps_long_rows=True)
        if table is None or _has_names_above(plain_list, table):
            plain_list = _without_heading(plain_list)
            if _has_whole_names(plain_list, 0):
                return plain_list
    if table and find_columns(table, layout, None):
        return table
    found = f" Its columns are: {', '.join(table.header)}." if table else ""
    raise UsageError(
        f"{file.path} has no column of variants that was recognised.{found} It needs names like "
        "NM_000371.4:c.148G>A; or a gene or transcript with a c. or p. change; or chromosome, position, REF "
        "and ALT. Name the columns with --name-column, such as --name-column cdna=HEADING. "
        "If it holds protein variants, give its proteins with --proteins"
    )


def with_cdna_prefix(cell: str) -> str:
    """Write `148G>A` from a column of c. changes as `c.148G>A`."""
    return _BARE_CDNA.sub("c.", cell)


def _has_names_above(lines: Table, table: Table) -> bool:
    """Whether a table starts after a line that is a name: its header is then only a faulty line of a list."""
    first_row = min(table.line_numbers, default=lines.line_numbers[-1] + 1)
    above = lines.rows[: bisect_left(lines.line_numbers, first_row)]
    return _has_whole_names(replace(lines, rows=above), 0)


def _without_heading(plain_list: Table) -> Table:
    """Leave out a list's comments, and its heading if it has one."""
    lines = dict(zip(plain_list.line_numbers, plain_list.rows, strict=True))
    kept = {number: row for number, row in lines.items() if not row[0].startswith("#")}
    header = plain_list.header
    first = next(iter(kept), None)
    if first and not re.search(r"\d", _ASSEMBLY_IN_HEADING.sub("", kept[first][0].lower())):
        header = [kept.pop(first)[0].strip('"')]
    return Table(plain_list.path, header, list(kept.values()), list(kept))


def _kinds_of(heading: str) -> list[Column]:
    """The kinds of column that a heading may stand for, with or without its part in brackets."""
    kinds = []
    for text in (heading, re.sub(r"[(\[].*", "", heading)):
        letters = _ASSEMBLY_IN_HEADING.sub("", re.sub(r"[^a-z\d]", "", text.lower()))
        if letters:
            kinds += [kind for kind, pattern in _HEADINGS.items() if re.fullmatch(pattern, letters)]
    return kinds


def _has_change_heading(keys: set[str]) -> bool:
    # A title above the table, such as "Variants", has one cell; so has the heading of a plain list.
    kinds = {kind for key in keys for kind in _kinds_of(key)}
    has_changes = not kinds.isdisjoint(_CHANGES) or kinds.issuperset(_POSITION)
    return has_changes and _may_be_header(keys)


def _may_be_header(keys: set[str]) -> bool:
    return len(keys - {""}) > 1 and not any(
        re.search(r"\d[acgt]>|\b[cgmp]\.\(?\w*\d|\d{5}", key) for key in keys
    )


def find_columns(table: Table, layout: TableLayout, assembly: str | None) -> Columns:
    """Choose the columns by their headings and their cells; empty if they name no variant."""
    keys = [column_key(heading) for heading in table.header]
    columns: Columns = {}
    for name, heading in layout.columns.items():
        if heading and not table.has(heading):
            raise UsageError(f"{table.path} has no column '{heading}' (it has: {', '.join(table.header)})")
        columns[Column(name)] = [keys.index(column_key(heading))] if heading else []
    taken = {place for places in columns.values() for place in places}
    # Of two positions, read the one on our assembly, and the one that is written as in a VCF.
    places = sorted(
        range(len(keys)), key=lambda at: (bool(other_assembly(keys[at], assembly)), "vcf" not in keys[at])
    )
    for kind in [*(kind for kind in Column if kind is not Column.VARIANT), Column.VARIANT]:
        if kind in columns:
            continue
        fitting = [
            place
            for place in places
            if place not in taken and kind in _kinds_of(table.header[place]) and _holds(kind, table, place)
        ]
        columns[kind] = fitting if kind is Column.VARIANT else fitting[:1]
        taken.update(columns[kind])
    if not all(columns[kind] for kind in _POSITION):
        for kind in _POSITION:
            columns[kind] = []
    if not _name_variants(table, columns):
        named = [place for place in places if _has_whole_names(table, place)]
        if len(named) != 1:
            return {}
        columns = {kind: [] if places == named else places for kind, places in columns.items()}
        columns[Column.VARIANT] = named
    return {kind: columns[kind] for kind in Column if columns[kind]}


def _name_variants(table: Table, columns: Columns) -> bool:
    """Whether these columns are enough: a change needs its gene, in its own cell or in another."""
    changes = [place for kind in _CHANGES for place in columns[kind]]
    if columns[Column.POS] or (changes and (columns[Column.GENE] or columns[Column.TRANSCRIPT])):
        return True
    return any(_has_whole_names(table, place) or not table.rows for place in changes)


def _holds(kind: Column, table: Table, place: int) -> bool:
    """Whether a column's cells bear out its heading: "Name" may be a patient's, and "Reference" a paper."""
    cells = _first_cells(table, place)
    if not table.rows:
        return True
    if kind is Column.CDNA:
        return any(re.search(r"[cmn]\.|\d[ACGT]>|\d(del|dup|ins)", cell, re.IGNORECASE) for cell in cells)
    if kind in _CHANGES:
        return any(map(_is_change, cells))
    if kind is Column.TRANSCRIPT:
        is_accession = any(re.match(r"[NX][MRP]_|ENS[TP]|LRG_", cell, re.IGNORECASE) for cell in cells)
        return is_accession or (
            "transcript" in table.header[place].lower() and not any(map(_is_change, cells))
        )
    if kind in (Column.REF, Column.ALT):
        return any(re.fullmatch(r"[ACGTN]+", cell, re.IGNORECASE) for cell in cells) or not cells
    if kind is Column.ASSEMBLY:
        return any(assemblies_named(cell) or cell in ("37", "38") for cell in cells)
    return bool(cells)


def _first_cells(table: Table, place: int) -> list[str]:
    cells = []
    for row in table.rows:
        if row[place].strip().lower() not in MISSING:
            cells.append(row[place].strip())
            if len(cells) == _ROWS_LOOKED_AT:
                break
    return cells


def _is_change(cell: str) -> bool:
    try:
        name = parse_variant(cell)
    except ValueError:
        return False
    has_new_residue = bool(re.search(r"\d[A-Za-z*=_?]", name.protein))
    return bool(name.dna or (first_residue(name.protein) and has_new_residue))


def _has_whole_names(table: Table, place: int) -> bool:
    return any(_is_change(cell) and parse_variant(cell).names for cell in _first_cells(table, place))
