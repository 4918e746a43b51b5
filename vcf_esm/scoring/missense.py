"""The scores of many missense changes at once: the functions of `table.py`, in arrays.

A score that is missing is NaN.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from vcf_esm.acmg.points import Bands
from vcf_esm.base.arrays import Bools, Floats, Ints, Letters, letters_of, map_distinct
from vcf_esm.effects.terms import ChangeKind
from vcf_esm.method.matrix import AMINO_ACIDS, MAX_PROTEIN_LENGTH, SCALE
from vcf_esm.model.heads import DDG, PATH
from vcf_esm.model.keys import LLR, MatrixKind
from vcf_esm.scoring.lookup import Lookup
from vcf_esm.scoring.table import POINTS, ScoreReader, probability

_COLUMNS = np.zeros(256, np.int64)
_COLUMNS[letters_of(AMINO_ACIDS)] = range(len(AMINO_ACIDS))


class MissenseScores(NamedTuple):
    scores: dict[str, Floats]
    """By name."""
    is_aligned: Bools
    """The second stage gave PATH."""
    is_incomplete: Bools
    """The cache lacks a matrix."""


def read_missense(
    reader: ScoreReader, proteins: Sequence[str], protein: Ints, residue: Ints, added: Letters
) -> MissenseScores:
    """Read the cached scores of substitutions, each given by its protein's place, residue and new letter."""
    keys = (protein * MAX_PROTEIN_LENGTH + residue) * len(AMINO_ACIDS) + _COLUMNS[added]
    distinct, places = np.unique(keys, return_inverse=True)
    sites, columns = np.divmod(distinct, len(AMINO_ACIDS))
    changes = _Substitutions(reader.lookup, proteins, *np.divmod(sites, MAX_PROTEIN_LENGTH), columns)
    scores: dict[str, Floats] = {}
    for score in reader.scores:
        if ChangeKind.MISSENSE in score.applies_to:
            scores[score.name] = _READERS[score.name](changes, scores)
            reader.has_scored |= not np.isnan(scores[score.name]).all()
    is_incomplete = np.isnan(sum(changes.cells.values()))
    scores = {name: values[places] for name, values in scores.items()}
    return MissenseScores(scores, changes.is_aligned[places], is_incomplete[places])


class _Substitutions:
    """Distinct substitutions, in order of protein and residue, with their cells of each matrix."""

    def __init__(
        self, lookup: Lookup, proteins: Sequence[str], protein: Ints, residue: Ints, column: Ints
    ) -> None:
        self.lookup = lookup
        self.proteins, self.protein, self.residue, self.column = proteins, protein, residue, column
        cells = lookup.matrices.cells(lookup.cell_kinds, proteins, protein, residue, column)
        self.cells: dict[MatrixKind, Floats] = dict(zip(lookup.cell_kinds, cells, strict=True))
        self.is_aligned = np.zeros(len(protein), bool)


def _llr(changes: _Substitutions, _: dict[str, Floats]) -> Floats:
    return changes.cells[LLR] / SCALE


def _ddg(changes: _Substitutions, _: dict[str, Floats]) -> Floats:
    return changes.cells[changes.lookup.heads[DDG].kind] / SCALE


def _path(changes: _Substitutions, _: dict[str, Floats]) -> Floats:
    log_odds = changes.cells[changes.lookup.heads[PATH].kind] / SCALE
    stage = changes.lookup.stage
    if stage:
        proteins = [changes.proteins[place] for place in changes.protein.tolist()]
        residues = changes.residue.tolist()
        found = map(stage.alignments.intolerance, proteins, residues, changes.column.tolist())
        intolerance = np.array(list(found), float)
        wild_types = _COLUMNS[letters_of("".join(map(str.__getitem__, proteins, residues)))]
        combined = np.array(stage.offsets)[wild_types, changes.column] + stage.alignment_weight * intolerance
        for kind, weight in stage.weights:
            combined += weight * changes.cells[kind]
        log_odds = np.where(np.isnan(intolerance), log_odds, combined)
        changes.is_aligned = ~np.isnan(combined)
    return map_distinct(_remembered_probability, log_odds, float)


def _points(changes: _Substitutions, scores: dict[str, Floats]) -> Floats:
    lookup = changes.lookup
    assert lookup.bands
    points = _points_by(lookup.bands, scores[lookup.bands.basis])
    if lookup.stage:
        return np.where(changes.is_aligned, _points_by(lookup.stage.bands, scores[PATH]), points)
    return points


def _points_by(bands: Bands, scores: Floats) -> Floats:
    return np.where(np.isnan(scores), np.nan, map_distinct(bands.points, scores, float))


_remembered_probability = lru_cache(2**15)(probability)
_READERS: dict[str, Callable[[_Substitutions, dict[str, Floats]], Floats]] = {
    "LLR": _llr,
    PATH: _path,
    POINTS: _points,
    DDG: _ddg,
}
