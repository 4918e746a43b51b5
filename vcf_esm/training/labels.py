"""Tables of variants with a clinical label or a measurement, as training data."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from vcf_esm.base.files import StrPath
from vcf_esm.base.tables import Table, read_table, write_table
from vcf_esm.errors import MalformedInputError
from vcf_esm.method.mutation import Mutation
from vcf_esm.model.heads import TrainingProteins
from vcf_esm.model.keys import sequence_hash
from vcf_esm.pipeline.variant_table import (
    ProteinVariant,
    extended_header,
    protein_names,
    read_proteins,
    read_variant_table,
    table_variants,
)
from vcf_esm.training.selection import fold_of


class Example(NamedTuple):
    row: int
    name: str
    group: str
    """The gene or cluster. A split never divides one."""
    change: Mutation
    value: float


class Labelled(NamedTuple):
    table: Table
    examples: list[Example]
    """The rows that have a value."""

    def write(
        self, path: StrPath, columns: Sequence[str], cells: Mapping[int, Sequence[str | float]]
    ) -> None:
        """Write some of the table's rows, each with more cells."""
        rows = (self.table.rows[row] + list(map(_text, cells[row])) for row in sorted(cells))
        write_table(path, extended_header(self.table, columns), rows, as_typed=True)


def read_clinical(variants: StrPath, proteins: StrPath, beside: Labelled | None = None) -> Labelled:
    """A protein that is in `beside` too keeps its gene there, as symbols change between releases."""
    labelled = read_measured(variants, proteins, "label", "gene")
    for example in labelled.examples:
        if example.value not in (0, 1):
            raise labelled.table.fault(example.row, "a label must be 1 (pathogenic) or 0 (benign)")
    genes = {example.change.protein: example.group for example in beside.examples} if beside else {}
    examples = [one._replace(group=genes.get(one.change.protein, one.group)) for one in labelled.examples]
    return Labelled(labelled.table, examples)


def read_measured(
    variants: StrPath, proteins: StrPath, column: str, group: str = "cluster", groups: StrPath | None = None
) -> Labelled:
    """A protein's group is in the column `group` of this table or of `groups`; else it stands alone."""
    table = read_variant_table(variants)
    names = protein_names(table)
    source = read_table(groups, lambda keys: group in keys, f"a column `{group}`") if groups else table
    cells = zip(protein_names(source), source.column(group), strict=True) if source.has(group) else ()
    listed = {name: cell for name, cell in cells if cell.strip("-.")}
    if groups and (absent := set(names) - listed.keys()):
        raise MalformedInputError(f"{groups} gives no {group} for '{min(absent)}'")
    # One sequence under two names must not end up on both sides of a split.
    group_of: dict[str, str] = {}
    rows = zip(names, table_variants(table, read_proteins(proteins)), table.numbers(column), strict=True)
    examples = [
        Example(
            row,
            name,
            group_of.setdefault(variant.protein, listed.get(name) or name),
            variant.mutation,
            value,
        )
        for row, (name, variant, value) in enumerate(rows)
        if math.isfinite(value) and isinstance(variant, ProteinVariant)
    ]
    return Labelled(table, examples)


def require_both_labels(examples: Iterable[Example], source: str) -> None:
    """In more than one fold, so that every fold's training part has both."""
    found = {(example.value, fold_of(example.group)) for example in examples}
    for label, name in enumerate(("benign", "pathogenic")):
        if sum(value == label for value, _ in found) < 2:
            raise MalformedInputError(f"{source} has {name} variants in too few genes to train on")


def seen_in(examples: Iterable[Example]) -> TrainingProteins:
    seen = {(example.change.protein, example.group) for example in examples}
    return TrainingProteins(
        frozenset(sequence_hash(protein) for protein, _ in seen), frozenset(group for _, group in seen)
    )


def _text(cell: str | float) -> str:
    return cell if isinstance(cell, str) else "" if math.isnan(cell) else f"{cell:z.3f}"
