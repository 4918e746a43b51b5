"""Labelled variants from a table: its truths, its groups and the predictors to compare with."""

import math
import re
from collections.abc import Sequence
from contextlib import suppress

from vcf_esm.base.files import StrPath
from vcf_esm.base.tables import Table, column_key, read_table
from vcf_esm.errors import UsageError
from vcf_esm.evaluate import variants as kinds
from vcf_esm.evaluate.labels import CLASSES
from vcf_esm.evaluate.question import OWN_SCORES, Question
from vcf_esm.evaluate.score_source import ScoreSource
from vcf_esm.evaluate.table_scores import only, table_scores
from vcf_esm.evaluate.variants import LabelledVariant, LabelledVariants, points_basis, wanted_fields
from vcf_esm.pipeline.variant_table import has_changes, parse_change, protein_names, written_changes
from vcf_esm.scoring.table import POINTS

# Ours, then those of ClinVar's VCF, web page and variant_summary.txt, and ProteinGym's.
_LABELS = (
    "label", "class", "classification", "CLNSIG", "clinical_significance", "germline_classification",
    "Clinical significance (Last reviewed)", "ClinicalSignificance", "GermlineClassification",
    "DMS_bin_score",
)  # fmt: skip
_OTHER_LABELS = ("ACMG class", "ACMG classification", "variant class", "variant classification")
_REVIEWS = ("CLNREVSTAT", "review_status", "germline_review_status", "ReviewStatus", "stars")
# Beside a symbol, as in VEP's tables, `gene` holds an ID.
_SYMBOLS = (
    "resolved_gene",
    "gene_symbol",
    "GeneSymbol",
    "Gene(s)",
    "symbol",
    "gene_name",
    "gene",
    "ESM_GENE",
)
_ASSAYS = ("assay_id", "DMS_id", "assay", "assay_name")
_NO_NAME = ("", ".", "-", "NA", "N/A", "#N/A", "nan")


def read_labelled_table(path: StrPath, question: Question, source: ScoreSource) -> LabelledVariants:
    """Read the labelled rows of a table, with their scores."""
    table, truth_column = _read(path, question, source.layout.sheet)
    found = LabelledVariants(str(path), truth_column, question.assay, list(question.compare))
    truths = _measurements(table, found) if question.assay else _labels(table, question, found)
    others = {other.name: only(table, other.name).numbers(other.name) for other in question.compare}
    wanted = question.own_scores()
    scored = table_scores(table, list(truths), [OWN_SCORES[name] for name in wanted], source, found)
    changes, nmd = _changes(table), _first(table, ["ESM_NMD", "NMD"])
    symbols, proteins = _first(table, _SYMBOLS), _protein_names(table, truth_column)
    groups = _chosen_groups(table, question, found)
    for (row, truth), own in zip(truths.items(), scored, strict=True):
        scores = wanted_fields(own.scores, wanted)
        if not scores:
            found.left_out[own.excuse] += 1
            continue
        change, kind = changes[row]
        symbol = own.symbol or _symbol(symbols[row], change)
        name = f"line {table.line_numbers[row]}"
        if change:
            name = f"{proteins[row] or symbol} {change}".strip()
        found.kept.append(
            LabelledVariant(
                name=own.name or name,
                gene=groups[row] if groups else symbol or proteins[row],
                kind=own.kind or kind or kinds.kind_of_scores(scores),
                truth=truth,
                scores=scores,
                others={key: values[row] for key, values in others.items() if not math.isnan(values[row])},
                nmd=own.nmd or nmd[row],
                # Without its sequence, a protein's name would pass for the symbol of an unseen gene.
                symbol=symbol or (proteins[row] if own.protein else ""),
                protein=own.protein,
                points=None if symbol.startswith("MT-") else own.scores.get(POINTS),
                points_basis=points_basis(own.scores),
            )
        )
    return found


def _read(path: StrPath, question: Question, sheet: str | None) -> tuple[Table, str]:
    """Read the table, and find the column that holds its truth."""
    stated = question.assay.name if question.assay else question.label
    candidates = [stated] if stated else [*_LABELS, *_OTHER_LABELS]
    keys = set(map(column_key, candidates))
    column = f"`{stated}`" if stated else "`label` (name another with --label or --assay)"
    table = read_table(
        path, lambda header: len(header) > 1 and bool(header & keys), f"a column {column}", sheet
    )
    present = list(filter(table.has, candidates))
    truth, *more = [name for name in present if name not in _OTHER_LABELS] or present
    if more:
        raise UsageError(f"{path} has the columns {' and '.join([truth, *more])}: choose one with --label")
    is_our_name = any(truth == score.name for score in OWN_SCORES.values())
    if is_our_name and f"input_{truth}" in table.header:
        raise UsageError(
            f"in {path}, {truth} is the prediction that `score` added: name input_{truth} instead"
        )
    return table, truth


def _first(table: Table, names: Sequence[str]) -> list[str]:
    """The cells of the first of these columns that the table has; empty where there is nothing."""
    for name in filter(table.has, names):
        return ["" if cell in _NO_NAME else cell for cell in only(table, name).column(name)]
    return [""] * len(table.rows)


def _measurements(table: Table, found: LabelledVariants) -> dict[int, str | float]:
    """Read each row's measurement. The rows that have none are counted as left out."""
    truths: dict[int, str | float] = {}
    for row, value in enumerate(only(table, found.truth).numbers(found.truth)):
        if math.isnan(value):
            found.left_out["no measurement"] += 1
        else:
            truths[row] = value
    return truths


def _labels(table: Table, question: Question, found: LabelledVariants) -> dict[int, str | float]:
    """Read each row's class. The rows that have none are counted as left out, by reason."""
    if question.min_stars and not any(map(table.has, _REVIEWS)):
        raise UsageError(f"--min-stars needs a column named one of {', '.join(_REVIEWS)}")
    labels, reviews = only(table, found.truth).column(found.truth), _first(table, _REVIEWS)
    # ClinVar's variant_summary.txt gives each variant once for each assembly.
    identifiers = _first(table, ["VariationID", "AlleleID"] if table.has("Assembly") else [])
    seen: set[str] = set()
    truths: dict[int, str | float] = {}
    for row, identifier in enumerate(identifiers):
        if identifier and identifier in seen:
            found.left_out["repeated for another assembly"] += 1
            continue
        seen.add(identifier)
        try:
            label = question.classify(labels[row], reviews[row])
        except ValueError as error:
            raise table.fault(row, str(error)) from None
        if label in CLASSES:
            truths[row] = label
        else:
            found.left_out[label] += 1
    return truths


def _symbol(cell: str, change: str) -> str:
    """Of the genes that ClinVar lists at a place, choose the one that the variant is named on."""
    listed = re.split("[|;]", cell)
    return next((symbol for symbol in listed if f"({symbol})" in change), listed[0])


def _protein_names(table: Table, truth: str) -> list[str]:
    """Read each row's protein as `score` does, unless that would be from the labels."""
    if has_changes(table) and column_key(table.header[0]) != column_key(truth):
        return protein_names(table)
    return _first(table, ["protein_id"])


def _chosen_groups(table: Table, question: Question, found: LabelledVariants) -> list[str]:
    """Name each row's group by its assay and by `--gene`. With neither, the list is empty."""
    chosen = []
    if question.assay:
        chosen = [name for name in _ASSAYS if table.has(name) and column_key(name) != column_key(found.truth)]
        chosen = chosen[:1]
    found.grouped_by_assay = bool(chosen)
    if question.gene and column_key(question.gene) not in map(column_key, chosen):
        only(table, question.gene).column(question.gene)  # Raises if there is none.
        chosen.append(question.gene)
    columns = [_first(table, [name]) for name in chosen]
    return [" ".join(cells).strip() for cells in zip(*columns, strict=True)]


def _changes(table: Table) -> list[tuple[str, str | None]]:
    """Read each row's protein change as it was written, and its kind if that tells it."""
    changes: list[tuple[str, str | None]] = []
    for cells in written_changes(table):
        kind = None
        with suppress(ValueError):
            replacements = parse_change(cells)
            kind = _kind("".join(r.removed for r in replacements), "".join(r.added for r in replacements))
        text = cells[0] if len(cells) == 1 else "{} {}>{}".format(*cells)
        changes.append(("" if text in _NO_NAME else text, kind))
    return changes


def _kind(removed: str, added: str) -> str:
    if "*" in added:
        return kinds.STOP_GAIN
    if len(removed) != len(added):
        return kinds.IN_FRAME
    changed = sum(old != new for old, new in zip(removed, added, strict=True))
    return kinds.SUBSTITUTIONS if changed > 1 else kinds.MISSENSE
