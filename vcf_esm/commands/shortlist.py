"""A family's VCFs, or a table of names, as ranked shortlists: for a program, or written for people."""

import csv
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Unpack

from vcf_esm.base.files import StrPath, is_stream, open_output, refuse_overwriting, refuse_overwriting_unnamed
from vcf_esm.base.memory import rare_collection
from vcf_esm.base.progress import log
from vcf_esm.errors import OutputError, UsageError
from vcf_esm.pipeline.summary import Summary, recording
from vcf_esm.prioritize.request import ReportOptions, Request
from vcf_esm.prioritize.results import Report, Shortlist
from vcf_esm.prioritize.run import Analysis, analyse
from vcf_esm.reference.source import Reference
from vcf_esm.report import terminal
from vcf_esm.report.json_output import write_json
from vcf_esm.report.page import records_table, render_page
from vcf_esm.report.table import COLUMNS, table_header, write_table
from vcf_esm.scoring.scorer import Scorer

Inputs = StrPath | Sequence[StrPath]


@rare_collection()
def shortlist(
    inputs: Inputs,
    reference: Reference | None = None,
    scorer: Scorer | None = None,
    **options: Unpack[ReportOptions],
) -> tuple[Shortlist, ...]:
    """Rank each proband's candidates. `inputs` are VCFs, raw or annotated, or one table of names."""
    scorer = scorer or Scorer()
    with recording(scorer, None) as summary:
        analysis = analyse(Request(_listed(inputs), options), reference or Reference(), scorer)
        return _prioritize(analysis, summary).shortlists


@rare_collection()
def write_report(
    inputs: Inputs,
    output: StrPath,
    reference: Reference | None = None,
    scorer: Scorer | None = None,
    *,
    tsv: StrPath | bool = True,
    json: StrPath | None = None,
    stats: StrPath | None = None,
    command: str = "",
    **options: Unpack[ReportOptions],
) -> Report:
    """Write the shortlists as a page, and as a table beside it unless `tsv` names another file or is False.

    `command` is recorded in the page's audit trail.
    """
    request = Request(_listed(inputs), options, command)
    reference = reference or Reference()
    table = table_path(output, tsv)
    _check_outputs(request, reference, output, [table, json, stats])
    scorer = scorer or Scorer()
    with open_output(output) as page:
        with recording(scorer, stats) as summary:
            analysis = analyse(request, reference, scorer)
            if table and tsv is True:
                _refuse_replacing_others_table(Path(table), Path(output), analysis.findings.further_columns)
            found = _prioritize(analysis, summary)
        page.writelines(piece.encode() for piece in render_page(found, analysis.annotation.scored_with))
        page.flush()
        if json:
            write_json(found, json)
        if table:
            write_table(found, table)
    return found


def table_path(page: StrPath, tsv: StrPath | bool) -> StrPath | None:
    """Say where the table goes: by default, beside the page."""
    if not isinstance(tsv, bool):
        return tsv
    return Path(page).with_suffix(".tsv") if tsv and not is_stream(page) else None


def _listed(inputs: Inputs) -> list[StrPath]:
    return [inputs] if isinstance(inputs, str | os.PathLike) else list(inputs)


def _prioritize(analysis: Analysis, summary: Summary) -> Report:
    """Run the model for the leading genes, rank them again, and note the run in `summary`."""
    summary.residues_planned = analysis.run_model()
    found = analysis.report()
    summary.model = analysis.annotation.scored_with.run.model_name
    summary.records_in, summary.records_out = found.records, len(found.rows)
    summary.alleles_by_status.update(row.candidate.status for row in found.rows if row.candidate.status)
    summary.coding_records = summary.alleles_by_status.total()
    summary.isoform_sensitive = sum(bool(row.candidate.spread.is_sensitive) for row in found.rows)
    summary.warnings = terminal.warnings(found)
    for warning in summary.warnings:
        log.warning(warning)
    return found


def _check_outputs(
    request: Request, reference: Reference, page: StrPath, others: list[StrPath | None]
) -> None:
    if not is_stream(page) and Path(page).suffix.lower() not in (".html", ".htm"):
        raise UsageError(f"{page}: the report's name must end in .html; --tsv names the table")
    if [page, *others].count("-") > 1:
        raise UsageError("only one of the outputs can go to standard output")
    taken: list[StrPath | None] = [*reference.files, *(path for _, path in request.files())]
    for output in (page, *others):
        if output and not Path(output).parent.is_dir():
            raise OutputError(f"cannot write {output}: there is no such folder")
        refuse_overwriting(output, taken)
        taken.append(output)


def _refuse_replacing_others_table(table: Path, page: Path, further_columns: Sequence[str]) -> None:
    """A table to which a reviewer added a column is theirs. The page beside it says which ones we wrote."""

    def is_ours(start: bytes) -> bool:
        names = next(csv.reader(start.decode(errors="replace").splitlines(True), delimiter="\t"))
        if page.is_file() and records_table(page, names):
            return True
        return set(COLUMNS[:3]) <= set(names) <= set(table_header(further_columns))

    refuse_overwriting_unnamed(table, is_ours, "Name the table with --tsv, or give --no-tsv.")
