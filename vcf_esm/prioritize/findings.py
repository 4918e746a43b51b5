"""Reads a report's inputs, VCFs or a table of names, into candidates."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from vcf_esm.base.files import StrPath
from vcf_esm.base.text import printable
from vcf_esm.errors import UsageError
from vcf_esm.family.ploidy import chromosome_at
from vcf_esm.knowledge.external import ExternalReader
from vcf_esm.knowledge.stores import Knowledge
from vcf_esm.pipeline.annotator import Annotator
from vcf_esm.pipeline.name_table import NamedRow, read_name_table
from vcf_esm.pipeline.named_results import results_of_rows
from vcf_esm.prioritize.annotation import is_readable
from vcf_esm.prioritize.builder import CandidateBuilder
from vcf_esm.prioritize.candidate import Candidate, Site
from vcf_esm.prioritize.joints import with_joint_changes
from vcf_esm.prioritize.merging import merge
from vcf_esm.prioritize.missing_calls import with_missing_calls
from vcf_esm.prioritize.request import ReportOptions, Request
from vcf_esm.prioritize.results import Omission
from vcf_esm.prioritize.vcf_input import Reading, VcfInput, printable_header
from vcf_esm.reference.contigs import canonical_name
from vcf_esm.results.provenance import Run
from vcf_esm.results.types import AlleleResult
from vcf_esm.vcf.header import Header
from vcf_esm.vcf.info import InfoFields
from vcf_esm.vcf.reader import VcfReader
from vcf_esm.vcf.structural import structural_alleles


@dataclass
class Findings:
    """The candidates of all inputs, before any filter but that of frequency."""

    candidates: list[Candidate]
    externals: list[ExternalReader]
    """One for each input."""
    records: int
    omissions: Counter[Omission] = field(default_factory=Counter)
    notes: list[str] = field(default_factory=list)
    list_columns: tuple[str, ...] = ()
    unanswered: tuple[NamedRow, ...] = ()

    @property
    def further_columns(self) -> tuple[str, ...]:
        """The fields of `--column`, and then a list's own headings."""
        return *self.externals[0].columns, *self.list_columns

    @property
    def has_frequencies(self) -> bool:
        return any(external.has_frequencies for external in self.externals)

    @property
    def fields_used(self) -> dict[str, list[str]]:
        used: dict[str, list[str]] = defaultdict(list)
        for external in self.externals:
            for subject, names in external.fields_used.items():
                used[subject] += [name for name in names if name not in used[subject]]
        return dict(used)


def read_vcfs(
    request: Request, readers: Sequence[VcfReader], runs: Sequence[Run | None], reading: Reading
) -> Findings:
    """Read the VCFs, and join their candidates."""
    options = request.options
    headers = [printable_header(reader.header) for reader in readers]
    externals = _external_readers(headers, reading.builder.knowledge, options)
    with_frequencies = max(externals, key=lambda external: external.has_frequencies)
    with_frequencies.check_limit(options.get("max_frequency"), printable(readers[0].source.name))
    for reader in readers:
        if reading.samples.shown and not reader.header.samples:
            raise UsageError(f"{reader.source.name} has no sample, so nothing says whose its variants are")

    findings = Findings([], externals, records=0)
    files = []
    for path, reader, run, external in zip(request.inputs, readers, runs, externals, strict=True):
        file = VcfInput(path, reader, run if is_readable(run) else None, external, reading).read()
        files.append(file)
        findings.records += file.records
        findings.omissions.update(file.omissions)
        findings.notes += _about_file(reader, run, file.notes, has_shown_sample=bool(file.samples))
    findings.notes += _about_sources(readers, findings)
    candidates = merge(files, reading.samples, findings.omissions)
    if len(files) > 1:
        candidates = with_missing_calls(candidates, files, reading.samples)
    findings.candidates = with_joint_changes(candidates)
    return findings


def read_names(
    path: StrPath, annotator: Annotator, builder: CandidateBuilder, options: ReportOptions
) -> Findings:
    """Give each row of a table of names one candidate, or keep the reason why it has none."""
    table = read_name_table(path, annotator.mapper, options.get("layout"), builder.knowledge)
    external = ExternalReader(Header([], "#CHROM"), knowledge=builder.knowledge)
    external.check_limit(options.get("max_frequency"), table.path)
    results = results_of_rows(annotator, table.rows, compute=False)
    found = candidates_of_rows(table.rows, results, builder, external)
    return Findings(
        candidates=[candidates[0] for candidates in found if candidates],
        externals=[external],
        records=len(table.rows),
        notes=external.warnings(),
        list_columns=tuple(table.header),
        unanswered=tuple(row for row in table.rows if row.record is None),
    )


def candidates_of_rows(
    rows: Sequence[NamedRow],
    results: Sequence[AlleleResult | None],
    builder: CandidateBuilder,
    external: ExternalReader | None = None,
) -> list[list[Candidate]]:
    """Describe each named variant in each gene, the named gene first. A row with a problem gets none."""
    external = external or ExternalReader(Header([], "#CHROM"), knowledge=builder.knowledge)
    assembly = builder.mapper.index.about.assembly if builder.mapper else None
    records = {place: row.record for place, row in enumerate(rows) if row.record}
    found: list[list[Candidate]] = [[] for _ in rows]
    # In the genome's order, each gene is read once.
    for place in sorted(records, key=lambda place: (records[place].contig, records[place].position)):
        row, record = rows[place], records[place]
        site = Site(
            contig=record.contig,
            position=record.position,
            ref=record.ref,
            alt=record.alts[0],
            external=external.read(record, 1),
            chromosome=chromosome_at(canonical_name(record.contig), record.position, assembly),
            structural=structural_alleles(record).get(1),
        )
        for candidate in builder.named(site, results[place], row.gene_id, row.transcript_id):
            found[place].append(builder.with_evidence(replace(candidate, list_row=row)))
    return found


def _external_readers(
    headers: Sequence[Header], knowledge: Knowledge, options: ReportOptions
) -> list[ExternalReader]:
    """A field that the user names need be in only one of the files, so the others are lent its line."""
    frequency_fields, columns = options.get("frequency_fields") or (), options.get("columns") or ()
    lent = []
    for name in (*frequency_fields, *columns):
        for header in headers:
            found = InfoFields(header).find(name)
            if found:
                lent.append(header.info_lines[found.partition("/")[0]])
                break
    return [
        ExternalReader(
            Header([*header.meta_lines, *lent], header.column_line), frequency_fields, knowledge, columns
        )
        for header in headers
    ]


def _about_file(reader: VcfReader, run: Run | None, notes: list[str], *, has_shown_sample: bool) -> list[str]:
    notes = list(notes)
    if run and not is_readable(run):
        notes.append(
            "It was annotated by version 0.1, which left out splice sites and CNVs, so it was "
            "annotated again from the cache."
        )
    elif run and run.provenance.get("version", "").startswith("0.2."):
        notes.append("It was annotated by version 0.2, whose PVS1 can be wrong. Annotate it again.")
    if reader.header.samples and not has_shown_sample:
        notes.append("None of its samples is in the family, so nothing of it is listed.")
    return [_of_file(reader, note) for note in notes]


def _about_sources(readers: Sequence[VcfReader], findings: Findings) -> Iterator[str]:
    """Give the warnings about frequencies and the like. One that holds for all the files names none."""
    readers_by_warning = defaultdict(list)
    for reader, external in zip(readers, findings.externals, strict=True):
        # CNVs seldom have frequencies, so one file that has them is enough.
        if external.has_frequencies or not findings.has_frequencies:
            for warning in external.warnings():
                readers_by_warning[warning].append(reader)
    for warning, concerned in readers_by_warning.items():
        if len(concerned) == len(readers):
            yield warning
        else:
            yield from (_of_file(reader, warning) for reader in concerned)


def _of_file(reader: VcfReader, note: str) -> str:
    return printable(f"{reader.source.name}: {note}")
