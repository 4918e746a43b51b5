"""A lab's table of variant names as a source of alleles: each row gives a record, or says why not."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from xopen import xopen

from vcf_esm.base.files import StrPath, is_stream, reading
from vcf_esm.base.progress import log
from vcf_esm.base.tables import MISSING, Table, TableFile
from vcf_esm.base.text import counted, printable
from vcf_esm.effects.backmap import ReferenceMismatchError
from vcf_esm.effects.notation import VariantName, first_residue, parse_variant, split_names
from vcf_esm.knowledge.stores import Knowledge
from vcf_esm.pipeline.entry import MappedRecord
from vcf_esm.pipeline.mapper import Mapper
from vcf_esm.pipeline.name_columns import (
    Column,
    Columns,
    TableLayout,
    find_columns,
    table_of_names,
    with_cdna_prefix,
)
from vcf_esm.reference.contigs import assemblies_named, canonical_name
from vcf_esm.reference.resolver import Resolved, Resolver
from vcf_esm.vcf.record import Record

_VCF_START = re.compile(
    rb"\ABCF|##fileformat=VCF|##(INFO|FORMAT|contig)=<|#CHROM\s+POS\s+ID\s+REF\s+ALT\s+QUAL"
)
_LONGEST_CELL = 20_000
# BRCA2's 6174delT is c.5946del, and c.6174 happens to be a T as well.
_NO_PREFIX = (
    "The change has no c., and was read as if it had. Older names may count from the mRNA's first base."
)


@dataclass(frozen=True, slots=True)
class NamedRow:
    """One row of a table. It has either a `record` or a `problem`."""

    line: int
    cells: list[str]
    """As they were written, one for each heading."""
    record: Record | None = None
    """With one ALT and no samples."""
    problem: str = ""
    gene_id: str = ""
    """The gene that the row named, if any."""
    transcript_id: str = ""
    """The transcript that the row was read on, if any: the one that it named, else the reporting one."""
    remarks: tuple[str, ...] = ()
    """Sentences for the reader, such as that the c. and p. names disagree."""


@dataclass(frozen=True)
class NameTable:
    """A table of names, with every row in the file's order."""

    path: str
    header: list[str]
    columns: Columns
    """The places of the columns that the names were read from."""
    rows: list[NamedRow]


def is_name_table(path: StrPath) -> bool:
    """Tell a table or list of names from a VCF. A pipe, which can be read only once, counts as a VCF."""
    if is_stream(path) or {".vcf", ".bcf"} & set(Path(str(path).lower()).suffixes[-2:]):
        return False
    with reading(path), xopen(path, "rb", threads=0) as stream:
        start = stream.read(2**16).replace(b"\0", b"")
    return bool(start) and not _VCF_START.search(start)


def read_name_table(
    path: StrPath, mapper: Mapper, layout: TableLayout | None = None, knowledge: Knowledge | None = None
) -> NameTable:
    """Read a table, a plain list or a workbook, and resolve each row on the mapper's reference."""
    layout = layout or TableLayout()
    return resolve_table(table_of_names(TableFile(path, layout.sheet), layout), layout, mapper, knowledge)


def resolve_table(
    table: Table, layout: TableLayout, mapper: Mapper, knowledge: Knowledge | None
) -> NameTable:
    """Resolve each row of a table, and say which columns were read.

    Where several alleles give a row's protein change, `knowledge` chooses among them.
    """
    columns = find_columns(table, layout, mapper.index.about.assembly)
    read = [f"{kind} from '{table.header[place]}'" for kind, places in columns.items() for place in places]
    log.info(printable(f"{table.path}: read {', '.join(read)}."))
    mapper.index.keep_genes()
    resolver = Resolver(mapper.index, mapper.reporting, knowledge.best_known if knowledge else None)
    reader = _RowReader(resolver, table.header, columns)
    rows = list(map(reader.read, table.line_numbers, table.rows))
    if reader.misfits > max(reader.fits, 1):
        # On another assembly, one REF in four is right by chance.
        about = mapper.index.about
        reader.position_problem = (
            f"most of the table's positions do not fit {about.assembly or about.genome}, so none is trusted. "
            "Are they on another assembly, or counted from 0?"
        )
        log.warning(f"{table.path}: {reader.position_problem}")
        rows = list(map(reader.read, table.line_numbers, table.rows))
    return NameTable(table.path, table.header, columns, rows)


def notes_on_rows(rows: Sequence[NamedRow]) -> list[str]:
    """Count the rows that have a problem and those that have a remark, and quote the first of each."""
    notes = []
    refused = [row for row in rows if row.problem]
    if refused:
        first = refused[0]
        notes.append(
            f"No variant was read from {counted(len(refused), 'row')}. Line {first.line}: {first.problem}"
        )
    remarked = [row for row in rows if row.remarks]
    if remarked:
        first = remarked[0]
        notes.append(
            f"There is a remark on {counted(len(remarked), 'row')}. Line {first.line}: {first.remarks[0]}"
        )
    return notes


def row_of(resolved: Resolved) -> NamedRow:
    """Make a row of one name that comes from no table."""
    return NamedRow(
        0, [], record_of(resolved), gene_id=resolved.gene_id, transcript_id=resolved.transcript_id
    )


def record_of(resolved: Resolved) -> Record:
    """Write a resolved name as a VCF record with no samples."""
    record = Record.of(*resolved.variant)
    if resolved.end:
        record.info = f"IMPRECISE;END={resolved.end}"
    return record


def map_alone(mapper: Mapper, record: Record) -> MappedRecord:
    """Map a record by itself: the rows of a table are independent, and make no joint change."""
    contig = mapper.index.contig_numbers[canonical_name(record.contig)]
    return MappedRecord(record, mapper.map(contig, record))


@dataclass
class _RowNames:
    """What a row's cells say: the first name of each kind, and why other cells could not be read."""

    genes: tuple[str, ...]
    faults: list[str]
    cdna: VariantName | None = None
    genomic: VariantName | None = None
    protein: VariantName | None = None


class _RowReader:
    def __init__(self, resolver: Resolver, header: list[str], columns: Columns) -> None:
        self._resolver, self._header, self._columns = resolver, header, columns
        self._assembly_in_heading = [tuple(assemblies_named(heading)) for heading in header]
        self.fits = self.misfits = 0
        """How many genomic positions had, and did not have, the stated REF and gene."""
        self.position_problem = ""

    def read(self, line: int, cells: list[str]) -> NamedRow:
        names = self._names(cells)
        try:
            resolved, remarks = self._resolve(names)
        except ValueError as error:
            return NamedRow(line, cells, problem=_sentence(str(error)))
        if not names.protein and not names.genomic and self._lacks_cdna_prefix(cells):
            remarks.append(_NO_PREFIX)
        remarks = [resolved.conflict, resolved.caveat, *remarks, *names.faults, *resolved.notes]
        return NamedRow(
            line,
            cells,
            record=record_of(resolved),
            gene_id=resolved.gene_id,
            transcript_id=resolved.transcript_id,
            remarks=tuple(_sentence(remark) for remark in remarks if remark),
        )

    def _resolve(self, names: _RowNames) -> tuple[Resolved, list[str]]:
        """Go by the c. name, which holds on every assembly; else by the position; else by the p. name."""
        protein = names.protein.protein if names.protein else ""
        by_cdna = by_position = None
        cdna_fault = position_fault = ""
        if names.cdna:
            try:
                by_cdna = self._in_gene(names.cdna._replace(protein=protein), names.genes)
            except ValueError as error:
                cdna_fault = str(error)
        if names.genomic:
            genes = (*names.cdna.names, *names.genes) if names.cdna else names.genes
            try:
                by_position = self._on_genome(names.genomic, genes, protein)
            except ValueError as error:
                position_fault = str(error)
        if by_cdna and by_position and by_position.variant != by_cdna.variant:
            position_fault = f"it is {by_position.variant}, and the c. name is {by_cdna.variant}"
        resolved = by_cdna or by_position
        if resolved:
            remarks = []
            if position_fault:
                remarks.append(f"The position was not used: {position_fault}")
            if cdna_fault:
                remarks.append(f"The c. name was not used: {cdna_fault}")
            return resolved, remarks
        for fault in (cdna_fault, position_fault, *names.faults):
            if fault:
                raise ValueError(fault)
        if names.protein:
            return self._in_gene(names.protein, names.genes), []
        raise ValueError("the row names no variant")

    def _in_gene(self, name: VariantName, genes: tuple[str, ...]) -> Resolved:
        if not name.names and not genes:
            raise ValueError("the row names no gene or transcript")
        return self._resolver.resolve_parsed(name._replace(names=(*name.names, *genes)))

    def _on_genome(self, name: VariantName, genes: tuple[str, ...], protein: str) -> Resolved:
        if self.position_problem:
            raise ValueError(self.position_problem)
        if not name.names:
            raise ValueError("the position has no chromosome")
        try:
            resolved = self._resolver.in_gene(self._resolver.resolve_parsed(name), genes, protein)
        except ReferenceMismatchError:
            self.misfits += 1
            raise
        self.fits += 1
        return resolved

    def _names(self, cells: list[str]) -> _RowNames:
        genes = split_names(f"{self._cell(cells, Column.TRANSCRIPT)} {self._cell(cells, Column.GENE)}")
        names = _RowNames(genes, faults=[])
        for place, text in self._changes(cells):
            try:
                name = _parse(text)
            except ValueError as error:
                # Labs write "splicing" or "unknown" where a change has no p. name.
                if place not in self._columns.get(Column.PROTEIN, ()) or re.search(r"\d", text):
                    names.faults.append(f"'{text[:40]}' cannot be read: {error}")
                continue
            if name.dna and name.dna.is_genomic:
                contig = name.names or split_names(self._cell(cells, Column.CHROM))
                assembly = (*self._assembly_in_heading[place], *self._assembly(cells))
                names.genomic = names.genomic or name._replace(names=(*contig, *assembly))
            elif name.dna:
                names.cdna = names.cdna or name
            if name.protein:
                names.protein = names.protein or name._replace(dna=None)
        return names

    def _changes(self, cells: list[str]) -> Iterator[tuple[int, str]]:
        """Each change that a row states, with the place of its column."""
        for kind in (Column.CDNA, Column.PROTEIN, Column.VARIANT):
            for place in self._columns.get(kind, ()):
                cell = cells[place].strip()
                if cell.lower() not in MISSING:
                    yield place, with_cdna_prefix(cell) if kind is Column.CDNA else cell
        if self._cell(cells, Column.POS):
            yield self._columns[Column.POS][0], self._position_as_name(cells)

    def _position_as_name(self, cells: list[str]) -> str:
        contig, _, position = self._cell(cells, Column.POS).rpartition(":")
        # A spreadsheet may have added decimals, or separated the thousands.
        contig = contig or re.sub(r"[.,]0{1,2}$", "", self._cell(cells, Column.CHROM))
        position = re.sub(r"[.,]0{1,2}$|[,.'\s](?=\d{3}\b)", "", position)
        ref, alt = self._cell(cells, Column.REF), self._cell(cells, Column.ALT)
        # ANNOVAR and MAF write - for no bases, and put an insertion after the position.
        if position.isdecimal() and self._is_dash(cells, Column.ALT):
            return f"{contig}:g.{position}_{int(position) + len(ref) - 1}del{ref}"
        if position.isdecimal() and self._is_dash(cells, Column.REF):
            return f"{contig}:g.{position}_{int(position) + 1}ins{alt}"
        return f"{contig}:g.{position}{ref}>{alt}" if len(ref) < 2 else f"{contig}-{position}-{ref}-{alt}"

    def _lacks_cdna_prefix(self, cells: list[str]) -> bool:
        return self._cell(cells, Column.CDNA)[:1].isdecimal()

    def _is_dash(self, cells: list[str], kind: Column) -> bool:
        return cells[self._columns[kind][0]].strip() == "-"

    def _assembly(self, cells: list[str]) -> set[str]:
        cell = self._cell(cells, Column.ASSEMBLY)
        return assemblies_named(f"build {cell}") if cell else set()

    def _cell(self, cells: list[str], kind: Column) -> str:
        if kind not in self._columns:
            return ""
        cell = cells[self._columns[kind][0]].strip()
        return "" if cell.lower() in MISSING else cell


def _parse(cell: str) -> VariantName:
    if len(cell) > _LONGEST_CELL:
        raise ValueError(f"it is over the limit of {_LONGEST_CELL:,} characters")
    name = parse_variant(cell)
    if not (name.dna or first_residue(name.protein) or name.protein.lower().startswith("p.")):
        raise ValueError("it is not a change like c.148G>A, p.Val50Met or chr18-31592974-G-A")
    return name


def _sentence(text: str) -> str:
    text = printable(text)
    # A file's name or a gene's keeps its case.
    if re.match(r"[a-z]+ ", text):
        text = text[0].upper() + text[1:]
    return text if text.endswith((".", "?")) else f"{text}."
