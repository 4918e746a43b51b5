"""Missense variants beside the alignments that cover them, and what the model says of them."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from vcf_esm.alignments.conservation import GAP, Alignment, Inputs, describe
from vcf_esm.alignments.intolerance import AlignmentNetwork, batches
from vcf_esm.alignments.mammals import SPECIES
from vcf_esm.alignments.second_stage import kinds_read
from vcf_esm.alignments.shared_stretches import locate, match, seeds
from vcf_esm.alignments.ucsc import ExonAlignments
from vcf_esm.base.files import StrPath
from vcf_esm.base.tables import read_table, write_table
from vcf_esm.errors import UsageError
from vcf_esm.method.matrix import COLUMN, has_llr
from vcf_esm.model.keys import sequence_hash
from vcf_esm.scoring.plan import Plan
from vcf_esm.scoring.scorer import Scorer
from vcf_esm.training.selection import Site, fold_of, sample_windows

VALUE_COLUMNS = ("PATH", "LLR", "DDG")


class Missense(NamedTuple):
    gene: str
    protein: str
    place: int
    alt: str
    value: float
    """A label or a measurement."""

    @property
    def cell(self) -> tuple[int, int]:
        """In a table by old and new residue."""
        return COLUMN[self.protein[self.place]], COLUMN[self.alt]


class AlignedProteins:
    """A file of alignments in memory, matched to proteins as the cache's are."""

    def __init__(self, path: StrPath) -> None:
        self._alignments = list(ExonAlignments(path))
        self._covered = [alignment.covered for alignment in self._alignments]
        holders = defaultdict(list)
        for number, alignment in enumerate(self._alignments):
            for seed in seeds(alignment.protein):
                holders[seed].append(number)
        self._stretches = cache(
            lambda protein: match(
                protein,
                lambda wanted: (number for seed in wanted for number in holders.get(seed, ())),
                lambda number: self._alignments[number].protein,
            )
        )

    def covers(self, variant: Missense) -> bool:
        place = locate(self._stretches(variant.protein), variant.place)
        is_plain = has_llr(variant.protein[variant.place], variant.alt)
        return is_plain and place is not None and bool(self._covered[place[0]][place[1]])

    def inputs(
        self, variants: Sequence[Missense], dropped: tuple[float, float] = (0, 0), seed: int = 0
    ) -> Iterator[tuple[list[int], Inputs]]:
        """In batches: places in `variants`, which must be covered, and the inputs at their sites.

        Each protein loses a random share of its species, from the range `dropped`.
        """
        rows_of: dict[int, dict[int, int]] = defaultdict(dict)
        for row, variant in enumerate(variants):
            place = locate(self._stretches(variant.protein), variant.place)
            assert place
            rows_of[place[0]][row] = place[1]
        chance, waiting = np.random.default_rng(seed), iter(rows_of.values())

        def thinned(alignment: Alignment) -> Alignment:
            residues = alignment.residues.copy()
            residues[chance.permutation(len(SPECIES))[: round(chance.uniform(*dropped) * len(SPECIES))]] = GAP
            return alignment._replace(residues=residues)

        for batch in batches(thinned(self._alignments[number]) for number in rows_of):
            sites, start = dict[int, int](), 0
            for alignment, places in zip(batch, waiting, strict=False):
                sites |= {row: start + place for row, place in places.items()}
                start += len(alignment.protein)
            yield list(sites), describe(batch, np.array(list(sites.values())))

    def intolerance(
        self, network: AlignmentNetwork, variants: Sequence[Missense], *, by_fold: bool, dropped: float = 0
    ) -> np.ndarray:
        """As the cache stores it. `by_fold` asks only the member that never saw the gene."""
        found = np.zeros(len(variants))
        for rows, inputs in self.inputs(variants, (dropped, dropped)):
            members = [fold_of(variants[row].gene) if by_fold else None for row in rows]
            matrices = {
                fold: (network if fold is None else network.member(fold)).steps(inputs)
                for fold in set(members)
            }
            for place, (row, fold) in enumerate(zip(rows, members, strict=True)):
                found[row] = matrices[fold][place, COLUMN[variants[row].alt]]
        return found


class ModelValues:
    """The regression's inputs from the model, in thousandths. Those that a table lacks are added to it."""

    def __init__(self, scorer: Scorer, table: StrPath | None = None) -> None:
        self._scorer, self._table = scorer, table
        self._known: dict[tuple[str, ...], list[float]] = {}
        if table and Path(table).exists():
            columns = ", ".join(VALUE_COLUMNS)
            rows = read_table(
                table, lambda keys: "window" in keys, f"the columns window, mutant, {columns}"
            ).rows
            self._known = {tuple(row[:2]): list(map(float, row[2:])) for row in rows}

    def of(self, variants: Sequence[Missense]) -> list[list[float]]:
        """Each variant's protein is one window."""
        keys = list(map(_key, variants))
        if lacking := {key: one for key, one in zip(keys, variants, strict=True) if key not in self._known}:
            self._scorer.compute(Plan.of_proteins({variant.protein for variant in lacking.values()}))
            for key, variant in lacking.items():
                self._known[key] = list(self._cells(variant))
            if self._table:
                rows = (
                    [*key, *(f"{value:.0f}" for value in own)] for key, own in sorted(self._known.items())
                )
                write_table(self._table, ["window", "mutant", *VALUE_COLUMNS], rows)
        return [self._known[key] for key in keys]

    def can_give(self, variant: Missense) -> bool:
        scorer = self._scorer
        return (
            not scorer.cached_only
            or _key(variant) in self._known
            or scorer.matrix(variant.protein) is not None
        )

    def _cells(self, variant: Missense) -> Iterator[float]:
        for kind in kinds_read(self._scorer.heads):
            if (matrix := self._scorer.matrix(variant.protein, kind)) is None:
                raise UsageError(f"the cache lacks the scores of {variant.gene}: run without --cached-only")
            yield matrix.item(variant.place, COLUMN[variant.alt])


class Drawn(NamedTuple):
    variant: Missense
    in_window: Missense
    stands_for: float
    """How many of the table's variants it represents."""


def draw_windows(variants: Mapping[int, Missense], budget: int) -> dict[int, Drawn]:
    """By row, the labelled variants that a budget of residues reaches."""
    sites = {row: Site(one.protein, one.place, int(one.value)) for row, one in variants.items()}
    return {
        row: Drawn(variants[row], variants[row]._replace(protein=window.sequence, place=place), stands_for)
        for window, stands_for in sample_windows(sites, budget)
        for row, place in window.places.items()
    }


def _key(variant: Missense) -> tuple[str, ...]:
    change = f"{variant.protein[variant.place]}{variant.place + 1}{variant.alt}"
    return sequence_hash(variant.protein).hex()[:10], change
