"""The `score` command: columns added to a table of variant names, or of protein variants."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Unpack

from vcf_esm.base.files import StrPath, refuse_overwriting
from vcf_esm.base.progress import log
from vcf_esm.base.tables import Table, TableFile, refuse_workbook, write_table
from vcf_esm.base.text import counted
from vcf_esm.errors import UsageError
from vcf_esm.model.heads import DDG, PATH
from vcf_esm.pipeline.annotator import Annotator
from vcf_esm.pipeline.limits import Limits, files_among, refuse_limits_on_alleles
from vcf_esm.pipeline.variant_table import (
    ProteinVariant,
    Skipped,
    extended_header,
    has_sequences,
    holds_sequences,
    read_proteins,
    read_variant_table,
    table_variants,
)
from vcf_esm.reference.source import Reference
from vcf_esm.results.summarize import Rules
from vcf_esm.scoring.scorer import Scorer
from vcf_esm.scoring.table import ALIGNED, Scores

if TYPE_CHECKING:
    from vcf_esm.pipeline.name_columns import TableLayout


def columns_of(scorer: Scorer) -> list[str]:
    """The scores that a model and its heads can give a protein."""
    return [score.name for score in scorer.scores if not score.is_evidence]


def score(
    variants: StrPath,
    proteins: StrPath | None = None,
    output: StrPath = "-",
    scorer: Scorer | None = None,
    columns: Sequence[str] = (),
    *,
    reference: Reference | None = None,
    rules: Rules | None = None,
    layout: "TableLayout | None" = None,
    **limits: Unpack[Limits],
) -> None:
    """Copy a table of variants, adding these columns of scores: by default, all that the model has.

    With `proteins`, or sequences in the table, its rows are changes of those proteins. Otherwise they are
    names, which are resolved on the reference and also gain their evidence, cautions and any `problem`.
    """
    from vcf_esm.pipeline.name_columns import TableLayout

    scorer, reference, layout = scorer or Scorer(), reference or Reference(), layout or TableLayout()
    refuse_overwriting(output, [variants, proteins, *reference.files, *files_among(limits)])
    refuse_workbook(output)
    refuse_limits_on_alleles(limits, "and `score` answers every row of a table")
    file = TableFile(variants, layout.sheet)
    wants_names = reference.is_given or bool(layout.columns)
    if proteins is not None and wants_names:
        raise UsageError("a table is scored on --proteins or on a reference, not both")
    if proteins is None and (wants_names or not holds_sequences(file)):
        from vcf_esm.commands.score_names import score_names

        chosen = _chosen_scores(scorer, [each.name for each in scorer.scores], columns)
        score_names(file, output, chosen, layout, lambda: Annotator(reference, scorer, rules, limits))
        return
    if limits.get("time_limit") is not None:
        raise UsageError("--time-limit is for a table of names, not of protein variants")
    chosen = _chosen_scores(scorer, columns_of(scorer), columns)
    table, rows = _read(file, proteins)
    mutations = [row.mutation for row in rows if isinstance(row, ProteinVariant)]
    _write(output, table, rows, chosen, scorer.score(mutations, chosen))


def _chosen_scores(scorer: Scorer, available: list[str], wanted: Sequence[str]) -> list[str]:
    if unknown := [name for name in wanted if name not in available]:
        raise UsageError(f"{scorer.model.name} has no score '{unknown[0]}': it has {', '.join(available)}")
    chosen = [name for name in available if name in (wanted or available)]
    if scorer.second_stage and PATH in chosen:
        chosen.append(ALIGNED)
    return chosen


def score_with_esmtherm(
    variants: StrPath, proteins: StrPath | None, output: StrPath, checkpoint: str, device: str = "auto"
) -> None:
    """Copy a table of variants, adding DDG from an ESMtherm checkpoint. Each variant costs one pass."""
    from vcf_esm.model.esmtherm import load_esmtherm

    refuse_overwriting(output, [variants, proteins])
    table, rows = _read(TableFile(variants), proteins)
    pairs = [row.mutation.stability_pair() for row in rows if isinstance(row, ProteinVariant)]
    changes = iter(load_esmtherm(checkpoint, device).changes([pair for pair in pairs if pair]))
    _write(output, table, rows, [DDG], [{DDG: next(changes)} if pair else {} for pair in pairs])


def _read(file: TableFile, proteins: StrPath | None) -> tuple[Table, list[ProteinVariant | Skipped]]:
    table = read_variant_table(file)
    if proteins is None and not has_sequences(table):
        raise UsageError(f"{file.path} holds no sequences: give its proteins with --proteins")
    return table, table_variants(table, {} if proteins is None else read_proteins(proteins))


def _write(
    output: StrPath,
    table: Table,
    rows: list[ProteinVariant | Skipped],
    columns: list[str],
    scores: Iterable[Scores],
) -> None:
    """`scores` are those of the rows that were not skipped."""
    remaining = iter(scores)
    found = [next(remaining) if isinstance(row, ProteinVariant) else {} for row in rows]
    cells = (row + [_cell(name, own) for name in columns] for row, own in zip(table.rows, found, strict=True))
    write_table(output, extended_header(table, columns), cells, as_typed=True)
    log.info(f"Scored {sum(map(bool, found)):,} of {len(rows):,} variants.")
    lines: dict[str, list[int]] = {}
    for row, own, line in zip(rows, found, table.line_numbers, strict=True):
        if isinstance(row, Skipped):
            lines.setdefault(row.reason, []).append(line)
        elif not own:
            lines.setdefault("the protein is unchanged, or the score is missing", []).append(line)
    for reason, numbers in lines.items():
        log.info(
            f"Kept {counted(len(numbers), 'row')} without a score, first on line {numbers[0]:,}: {reason}."
        )


def _cell(name: str, scores: Scores) -> str:
    if name == ALIGNED and PATH in scores:
        return str(int(ALIGNED in scores))
    return f"{scores[name]:z.3f}" if name in scores else ""
