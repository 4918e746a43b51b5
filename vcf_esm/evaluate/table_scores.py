"""Our scores for the rows of a table: those that it has, or computed here."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from vcf_esm.acmg.points import ESM1B_BANDS, Bands
from vcf_esm.alignments.second_stage import shipped_stage
from vcf_esm.base.files import StrPath
from vcf_esm.base.tables import Table, column_key
from vcf_esm.errors import MalformedInputError, UsageError
from vcf_esm.evaluate.variants import LabelledVariants
from vcf_esm.model.heads import PATH
from vcf_esm.pipeline.variant_table import (
    ProteinVariant,
    has_changes,
    has_sequences,
    read_proteins,
    table_variants,
)
from vcf_esm.scoring.lookup import bands_of
from vcf_esm.scoring.scorer import Scorer
from vcf_esm.scoring.table import ALIGNED, POINTS, SCORES, Score, Scores


class RowScores(NamedTuple):
    scores: Scores
    protein: str = ""
    """Its sequence, if the row was scored here."""
    excuse: str = "no score"
    """Why it has none."""


def only(table: Table, name: str) -> Table:
    """Spelling decides between columns like a measured `ddg` and our `DDG`, which are otherwise one name."""
    if table.header.count(name) != 1:
        return table
    place = table.header.index(name)
    return replace(table, header=[name], rows=[[row[place]] for row in table.rows])


def table_scores(
    table: Table,
    rows: Sequence[int],
    wanted: Sequence[Score],
    scorer: Scorer,
    proteins: StrPath | None,
    found: LabelledVariants,
) -> list[RowScores]:
    """For each of `rows`. Only they go to the model."""
    titles = {} if proteins else _titles(table, wanted, found)
    if titles:
        titles |= _titles(table, [SCORES[POINTS]], found)
        scored = _written(table, rows, titles, scorer)
    elif proteins or has_sequences(table):
        scored = _computed(table, rows, wanted, scorer, proteins)
        found.model = scorer.model.name
    else:
        expected = ", ".join(score.name for score in wanted)
        raise UsageError(
            f"{table.path} has none of the score columns {expected}: give --proteins to score it"
        )
    present = {name for row in scored for name in row.scores}
    found.add_training(scorer, present, is_aligned=ALIGNED in present)
    if titles and found.training:
        found.notes.append(
            f"The table does not say which heads scored it; those of {scorer.model.name} are assumed "
            "(see --model and --head)."
        )
    if POINTS in present and POINTS not in titles and not found.assay:
        found.notes.append(
            "A table does not show where exons end, so these points include the BP4 that `annotate` "
            "withholds beside a junction."
        )
    return scored


def _titles(table: Table, wanted: Sequence[Score], found: LabelledVariants) -> dict[str, str]:
    """The column of each score that the table has."""
    titles = {}
    for score in wanted:
        column = score.name
        # In small letters these are as likely a file's path, or a measurement.
        is_ours = column in table.header if score.is_trained and "_" not in column else table.has(column)
        title = score.field if table.has(score.field) else column if is_ours else None
        is_truth = title == found.truth or (
            column_key(title or "") == column_key(found.truth) and found.truth not in table.header
        )
        if title and not is_truth:
            titles[column] = title
        elif table.has(column) and column_key(column) != column_key(found.truth):
            found.notes.append(f"The column '{column.lower()}' is read as our score only if named {column}.")
    return titles


def _written(table: Table, rows: Sequence[int], titles: dict[str, str], scorer: Scorer) -> list[RowScores]:
    """Without a column of points, they follow from the scorer's bands."""
    columns = {name: only(table, title).numbers(title) for name, title in titles.items()}
    marks = only(table, ALIGNED).column(ALIGNED) if ALIGNED in table.header else [""] * len(table.rows)
    bands = None if POINTS in titles else bands_of(scorer.model.identity, scorer.heads)
    aligned_bands = Bands.of_head(shipped_stage().settings["cutoffs"]) if bands and "1" in marks else bands
    scored = []
    for row in rows:
        scores = {name: values[row] for name, values in columns.items() if not math.isnan(values[row])}
        if marks[row] == "1":
            scores[ALIGNED] = 1
        own = aligned_bands if ALIGNED in scores else bands
        if own and (basis := scores.get("LLR" if own is ESM1B_BANDS else PATH)) is not None:
            scores[POINTS] = own.points(basis)
        scored.append(RowScores(scores))
    return scored


def _computed(
    table: Table, rows: Sequence[int], wanted: Sequence[Score], scorer: Scorer, proteins: StrPath | None
) -> list[RowScores]:
    if not has_changes(table):
        raise MalformedInputError(
            f"to be scored, {table.path} needs a column `mutant` or `hgvs_pro`, "
            "or `start`, `ref_aa` and `alt_aa`"
        )
    labelled = replace(
        table, rows=[table.rows[row] for row in rows], line_numbers=[table.line_numbers[row] for row in rows]
    )
    variants = table_variants(labelled, read_proteins(proteins) if proteins else {})
    mutations = [variant.mutation for variant in variants if isinstance(variant, ProteinVariant)]
    scores = iter(scorer.score(mutations, [POINTS, *(score.name for score in wanted)]))
    return [
        RowScores(next(scores), variant.protein, "not in the cache, or unscorable")
        if isinstance(variant, ProteinVariant)
        else RowScores({}, excuse=f"not scored: {variant.reason}")
        for variant in variants
    ]
