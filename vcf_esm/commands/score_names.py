"""The `score` command for a table of variant names."""

from collections.abc import Callable, Sequence

from vcf_esm.base.files import StrPath
from vcf_esm.base.memory import rare_collection
from vcf_esm.base.progress import log
from vcf_esm.base.tables import TableFile, as_spreadsheet_text, write_table
from vcf_esm.base.text import counted
from vcf_esm.pipeline.annotator import Annotator
from vcf_esm.pipeline.name_columns import TableLayout, table_of_names
from vcf_esm.pipeline.name_table import resolve_table
from vcf_esm.pipeline.named_results import results_of_rows
from vcf_esm.pipeline.variant_table import extended_header
from vcf_esm.prioritize.builder import CandidateBuilder
from vcf_esm.prioritize.findings import candidates_of_rows
from vcf_esm.report.added_columns import PROBLEM, REMARKS, added_cells, added_columns


def score_names(
    file: TableFile,
    output: StrPath,
    scores: Sequence[str],
    layout: TableLayout,
    open_annotator: Callable[[], Annotator],
) -> None:
    """Copy a table of names, and add these scores and all else that is known of each row."""
    # A file that has no names is refused before a reference is downloaded or indexed for it.
    table = table_of_names(file, layout)
    annotator = open_annotator()
    mapper, knowledge = annotator.mapper, annotator.knowledge
    annotator.warn(knowledge.warnings())
    builder = CandidateBuilder(mapper, knowledge, annotator.rules)
    with rare_collection():
        rows = resolve_table(table, layout, mapper, knowledge).rows
        candidates = candidates_of_rows(rows, results_of_rows(annotator, rows), builder)
        answers = list(map(added_cells, rows, candidates))

    columns = added_columns(scores)
    lines = []
    for row, answer in zip(rows, answers, strict=True):
        # A workbook marks its text as text. Written out as CSV, that text could be taken for a formula.
        own = list(map(as_spreadsheet_text, row.cells)) if file.is_workbook else row.cells
        lines.append(own + [answer.get(column, "") for column in columns])
    write_table(output, extended_header(table, columns), lines, as_typed=True)

    log.info(f"Answered {sum(PROBLEM not in answer for answer in answers):,} of {counted(len(rows), 'row')}.")
    for column in (PROBLEM, REMARKS):
        filled = [place for place, answer in enumerate(answers) if column in answer]
        if filled:
            first = f"Line {rows[filled[0]].line}: {answers[filled[0]][column]}"
            log.warning(f"See the column `{column}` in {counted(len(filled), 'row')}. {first}")
    if any(found and found[0].lacks_score for found in candidates):
        annotator.warn(annotator.scorer.hints())
    if not knowledge.sources:
        log.info("The cache has no frequencies or ClinVar, so those columns are empty: see `vcf-esm setup`.")
