"""Our scores for the rows of a table: those that it has, or computed here from proteins or names."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import repeat
from typing import NamedTuple

from vcf_esm.acmg.points import Bands
from vcf_esm.alignments.second_stage import shipped_stage
from vcf_esm.base.files import StrPath
from vcf_esm.base.tables import Table, column_key
from vcf_esm.effects.terms import ChangeKind, Status
from vcf_esm.errors import MalformedInputError, UsageError
from vcf_esm.evaluate.question import as_fields
from vcf_esm.evaluate.score_source import ScoreSource
from vcf_esm.evaluate.variants import LabelledVariants, kind_of_allele
from vcf_esm.pipeline.name_columns import find_columns
from vcf_esm.pipeline.name_table import NamedRow, notes_on_rows, resolve_table
from vcf_esm.pipeline.named_results import named_change, results_of_rows
from vcf_esm.pipeline.variant_table import (
    ProteinVariant,
    has_changes,
    has_sequences,
    read_proteins,
    table_variants,
)
from vcf_esm.results.summarize import Rules
from vcf_esm.results.types import AlleleResult
from vcf_esm.scoring.lookup import bands_of
from vcf_esm.scoring.scorer import Scorer
from vcf_esm.scoring.table import ALIGNED, POINTS, SCORES, Score, Scores

_BP4_NOTE = (
    "A table does not show where exons end, so these points include the BP4 that `annotate` "
    "withholds beside a junction."
)


class RowScores(NamedTuple):
    """A row's scores, and what was learnt of its variant if it was scored here."""

    scores: Scores
    excuse: str = "no score"
    """Why it has none."""
    protein: str = ""
    """Its sequence."""
    name: str = ""
    symbol: str = ""
    kind: str = ""
    nmd: str = ""


def only(table: Table, name: str) -> Table:
    """Keep the one column that is spelt just so: a measured `ddg` and our `DDG` are otherwise one name."""
    if table.header.count(name) != 1:
        return table
    place = table.header.index(name)
    return replace(table, header=[name], rows=[[row[place]] for row in table.rows])


def table_scores(
    table: Table, rows: Sequence[int], wanted: Sequence[Score], source: ScoreSource, found: LabelledVariants
) -> list[RowScores]:
    """Read or compute the scores of these rows. No other row goes to the model."""
    scorer = source.scorer
    labelled = replace(
        table, rows=[table.rows[row] for row in rows], line_numbers=[table.line_numbers[row] for row in rows]
    )
    wants_names = source.has_reference or bool(source.layout.columns)
    if source.proteins and wants_names:
        raise UsageError("a table is scored on --proteins or on a reference, not both")
    titles = {} if source.proteins or wants_names else _titles(table, wanted, found)
    if titles:
        titles |= _titles(table, [SCORES[POINTS]], found)
        scored = _written(table, rows, titles, scorer)
    elif source.proteins or (has_sequences(table) and not wants_names):
        scored = _of_proteins(labelled, wanted, scorer, source.proteins)
        if not found.assay and any(POINTS in row.scores for row in scored):
            found.notes.append(_BP4_NOTE)
    else:
        scored = _of_names(labelled, wanted, source, found)
    present = {name for row in scored for name in row.scores}
    is_aligned = ALIGNED in present or (not titles and scorer.second_stage is not None)
    found.add_training(scorer, present, is_aligned=is_aligned)
    if not titles:
        found.model = scorer.model.name
        return scored
    if found.training:
        found.notes.append(
            f"The table does not say which heads scored it; those of {scorer.model.name} are assumed "
            "(see --model and --head)."
        )
    if POINTS in present and POINTS not in titles and not found.assay:
        found.notes.append(_BP4_NOTE)
    return scored


def _titles(table: Table, wanted: Sequence[Score], found: LabelledVariants) -> dict[str, str]:
    """Find the column of each score that the table has, unless it is the column of the truth."""
    titles = {}
    for score in wanted:
        title = _title(table, score)
        has_key_of_truth = column_key(title) == column_key(found.truth)
        is_truth = title == found.truth or (has_key_of_truth and found.truth not in table.header)
        if title and not is_truth:
            titles[score.name] = title
        elif table.has(score.name) and column_key(score.name) != column_key(found.truth):
            found.notes.append(
                f"The column '{score.name.lower()}' is read as our score only if named {score.name}."
            )
    return titles


def _title(table: Table, score: Score) -> str:
    if table.has(score.field):
        return score.field
    if score.is_trained and "_" not in score.name:
        # In small letters these are as likely a file's path, or a measurement.
        return score.name if score.name in table.header else ""
    return score.name if table.has(score.name) else ""


def _written(table: Table, rows: Sequence[int], titles: dict[str, str], scorer: Scorer) -> list[RowScores]:
    """Read the table's own scores. Without a column of points, those follow from the scorer's bands."""
    columns = {name: only(table, title).numbers(title) for name, title in titles.items()}
    marks = only(table, ALIGNED).column(ALIGNED) if ALIGNED in table.header else [""] * len(table.rows)
    bands = None if POINTS in titles else bands_of(scorer.model.identity, scorer.heads)
    aligned_bands = Bands.of_head(shipped_stage().settings["cutoffs"]) if bands and "1" in marks else bands
    scored = []
    for row in rows:
        scores = {name: values[row] for name, values in columns.items() if not math.isnan(values[row])}
        if marks[row] == "1":
            scores[ALIGNED] = 1
        own_bands = aligned_bands if ALIGNED in scores else bands
        points = own_bands.points_of(scores) if own_bands else None
        if points is not None:
            scores[POINTS] = points
        scored.append(RowScores(scores))
    return scored


def _of_proteins(
    table: Table, wanted: Sequence[Score], scorer: Scorer, proteins: StrPath | None
) -> list[RowScores]:
    if not has_changes(table):
        raise MalformedInputError(
            f"to be scored, {table.path} needs a column `mutant` or `hgvs_pro`, "
            "or `start`, `ref_aa` and `alt_aa`"
        )
    variants = table_variants(table, read_proteins(proteins) if proteins else {})
    mutations = [variant.mutation for variant in variants if isinstance(variant, ProteinVariant)]
    scores = iter(scorer.score(mutations, [POINTS, *(score.name for score in wanted)]))
    scored = []
    for variant in variants:
        if isinstance(variant, ProteinVariant):
            scored.append(RowScores(next(scores), "not in the cache, or unscorable", variant.protein))
        else:
            scored.append(RowScores({}, f"not scored: {variant.reason}"))
    return scored


def _of_names(
    table: Table, wanted: Sequence[Score], source: ScoreSource, found: LabelledVariants
) -> list[RowScores]:
    if not find_columns(table, source.layout, None):
        raise UsageError(
            f"{table.path} has none of the score columns {', '.join(score.name for score in wanted)}, and "
            "no column of variant names that was recognised: give --proteins, or --name-column"
        )
    annotator = source.annotator()
    rows = resolve_table(table, source.layout, annotator.mapper, annotator.knowledge).rows
    scored = list(map(_of_name, rows, results_of_rows(annotator, rows), repeat(annotator.rules)))
    found.notes += [*annotator.warnings, *notes_on_rows(rows)]
    return scored


def _of_name(row: NamedRow, result: AlleleResult | None, rules: Rules) -> RowScores:
    if row.problem:
        return RowScores({}, "the name was not resolved")
    change = result and named_change(result, row)
    if result is None or change is None or change.kind is ChangeKind.NONE:
        return RowScores({}, "no score: the protein is unchanged")
    is_inferred = change.status == Status.INFERRED
    return RowScores(
        scores=change.scores,
        excuse="none of --scores" if change.scores else f"no score: {change.status}",
        protein=change.sequence,
        name=change.hgvs_c or f"line {row.line}",
        symbol=change.gene,
        kind=kind_of_allele(as_fields(change.scores), result.ref, result.alt, is_inferred=is_inferred),
        nmd=rules.nmd_call(change),
    )
