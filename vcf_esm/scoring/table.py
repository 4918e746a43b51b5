"""Every score: one row, and one function that reads it. The fields, tables and pages follow from here."""

import math
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import NamedTuple

from vcf_esm.effects.terms import ChangeKind
from vcf_esm.method import stability
from vcf_esm.method.indel_traits import indel_log_odds
from vcf_esm.method.matrix import COLUMN, SCALE, stop_score
from vcf_esm.method.mutation import Mutation
from vcf_esm.model.heads import DDG, INDEL_PATH, PATH
from vcf_esm.model.keys import LLR, PLL, MatrixKind
from vcf_esm.scoring.lookup import Lookup
from vcf_esm.scoring.plan import Need

POINTS = "POINTS"
ALIGNED = "aligned"
"""A key that marks scores whose PATH came from the second stage. It is no score itself."""
Scores = Mapping[str, float]
"""By name, without those that are missing."""


class Score(NamedTuple):
    """One kind of score. A score of missense changes also has a function in `missense.py`."""

    name: str
    """Its key in `Scores`, its subfield and its column."""
    field: str
    """The INFO field that holds the reporting transcript's value."""
    title: str
    description: str
    applies_to: Collection[ChangeKind]
    read: Callable[[Lookup, Mutation, Scores], float | None]
    """It is given the scores of the rows above."""
    high_is_damaging: bool = False
    is_trained: bool = False
    """Only a model with a head or a calibration of this name has it."""
    needs_mutant: bool = False
    """Whether its matrices are those of an indel's pair, and not of the protein."""
    is_evidence: bool = False
    """Whole points, which hold for a transcript and not for a protein alone."""
    is_distance: bool = False
    """Far from 0 is worse on either side, so the field holds minus the absolute value."""
    baseline: str = ""
    """The untrained score that it is validated beside."""

    def field_value(self, value: float) -> float:
        return -abs(value) if self.is_distance else value

    @property
    def format(self) -> str:
        return "z.0f" if self.is_evidence else "z.3f"

    def text(self, value: float) -> str:
        return format(value, self.format)


def probability(log_odds: float) -> float:
    """Turn log odds into a probability of three decimals, so that points follow from the value written."""
    return round((1 + math.tanh(log_odds / 2)) / 2, 3)


def _substitution_score(
    lookup: Lookup, kind: MatrixKind, mutation: Mutation, combine: Callable[[list[float]], float]
) -> float | None:
    """Read the cell of one substitution, or combine the cells of several."""
    scores = []
    # Every cell is asked for, so that all the misses are noted.
    for index, alt in mutation.substitutions:
        cell = lookup.cell(kind, mutation.protein, index, COLUMN[alt])
        if cell is not None:
            scores.append(cell / SCALE)
    if not scores or len(scores) < len(mutation.substitutions):
        return None
    if len(scores) == 1:
        return scores[0]
    return round(combine(scores), 3)


def _llr(lookup: Lookup, mutation: Mutation, _: Scores) -> float | None:
    return _substitution_score(lookup, LLR, mutation, sum)


def _pllr(lookup: Lookup, mutation: Mutation, _: Scores) -> float | None:
    found = mutation.pair and lookup.pair(PLL, mutation.pair)
    if not found:
        return None
    wild_type, mutant = found
    return (int(mutant.item()) - int(wild_type.item())) / SCALE


def _stop_llr(lookup: Lookup, mutation: Mutation, _: Scores) -> float | None:
    if not mutation.lost:
        return None
    matrix = lookup.matrix(LLR, mutation.protein, *mutation.lost)
    return None if matrix is None else stop_score(matrix, *mutation.lost)


def _path(lookup: Lookup, mutation: Mutation, _: Scores) -> float | None:
    """Read PATH from the second stage where alignments cover the residue, and else from the head."""
    if not mutation.substitutions:
        return None
    ((index, alt),) = mutation.substitutions
    protein, column, stage = mutation.protein, COLUMN[alt], lookup.stage
    intolerance = stage.alignments.intolerance(protein, index, column) if stage else None
    if stage is None or intolerance is None:
        cell = lookup.cell(lookup.heads[PATH].kind, protein, index, column)
        return None if cell is None else probability(cell / SCALE)

    log_odds = stage.offsets[COLUMN[protein[index]]][column] + stage.alignment_weight * intolerance
    for kind, weight in stage.weights:
        cell = lookup.cell(kind, protein, index, column)
        if cell is None:
            return None
        log_odds += weight * cell
    lookup.is_aligned = True
    return probability(log_odds)


def _indel_path(lookup: Lookup, mutation: Mutation, _: Scores) -> float | None:
    """Score a change of length. The head has seen no substitutions of several residues, so they get none."""
    pair, head = mutation.pair, lookup.heads[INDEL_PATH]
    if not pair or len(pair.wild_type) == len(pair.mutant):
        return None
    found = lookup.pair(head.kind, pair)
    if not found:
        return None
    return probability(indel_log_odds(pair, *found, head.settings))


def _points(lookup: Lookup, _: Mutation, scores: Scores) -> float | None:
    if lookup.is_aligned and lookup.stage:
        return lookup.stage.bands.points(scores[PATH])
    return lookup.bands.points_of(scores) if lookup.bands else None


def _ddg(lookup: Lookup, mutation: Mutation, _: Scores) -> float | None:
    protein, head = mutation.protein, lookup.heads[DDG]
    if not mutation.short_indel:
        return _substitution_score(
            lookup, head.kind, mutation, lambda each: stability.combined(each, head.settings["further_share"])
        )
    cells = stability.cells(protein, *mutation.short_indel)
    if not cells:
        return None
    row, columns = cells
    matrix = lookup.matrix(head.kind, protein, row, row + 1)
    if matrix is None:
        return None
    total = sum(int(matrix.item(row, column)) for column in columns)
    return round(total / len(columns)) / SCALE


_MISSENSE, _IN_FRAME = {ChangeKind.MISSENSE}, {ChangeKind.IN_FRAME}
_LOSSES = set(ChangeKind) - _MISSENSE - _IN_FRAME

_ROWS = (
    Score(
        name="LLR",
        field="ESM_LLR",
        title="LLR",
        description="Log-likelihood ratio of a missense change; lower is worse",
        applies_to=_MISSENSE | _IN_FRAME,
        read=_llr,
    ),
    Score(
        name="PLLR",
        field="ESM_INDEL",
        title="Indel score",
        description="Minus the absolute PLLR of an in-frame indel or multi-residue change",
        applies_to=_IN_FRAME,
        read=_pllr,
        needs_mutant=True,
        is_distance=True,
    ),
    Score(
        name="StopLLR",
        field="ESM_STOP",
        title="Stop score",
        description="Lowest LLR of the residues that a stop-gain, frameshift or inferred product lacks",
        applies_to=_LOSSES,
        read=_stop_llr,
    ),
    Score(
        name=PATH,
        field="ESM_PATH",
        title="Pathogenicity",
        description="Pathogenicity of a missense change, 0 to 1; higher is worse",
        applies_to=_MISSENSE,
        read=_path,
        high_is_damaging=True,
        is_trained=True,
        baseline="LLR",
    ),
    Score(
        name=INDEL_PATH,
        field="ESM_INDEL_PATH",
        title="Pathogenicity",
        description="Pathogenicity of an in-frame indel, 0 to 1",
        applies_to=_IN_FRAME,
        read=_indel_path,
        high_is_damaging=True,
        is_trained=True,
        needs_mutant=True,
        baseline="PLLR",
    ),
    Score(
        name=POINTS,
        field="ESM_POINTS",
        title="Points",
        description="ACMG points of a missense change: PP3 above 0, BP4 below",
        applies_to=_MISSENSE,
        read=_points,
        high_is_damaging=True,
        is_trained=True,
        is_evidence=True,
    ),
    Score(
        name=DDG,
        field="ESM_DDG",
        title="Stability",
        description="Change in folding stability in kcal/mol; negative destabilises",
        applies_to=_MISSENSE | _IN_FRAME,
        read=_ddg,
        is_trained=True,
    ),
)
SCORES = {score.name: score for score in _ROWS}
UNTRAINED = [score for score in SCORES.values() if not score.is_trained]
"""Every model has these, and an entry that is scored has one of them."""


class ScoreReader:
    """Reads some of the scores from the cache."""

    def __init__(self, lookup: Lookup, scores: Iterable[Score]) -> None:
        self.lookup, self.scores = lookup, list(scores)
        self.has_scored = False
        """Whether the cache has given any score."""
        self._readers: dict[ChangeKind, list[Score]] = {}
        for kind in ChangeKind:
            self._readers[kind] = [score for score in self.scores if kind in score.applies_to]

    def read(self, mutation: Mutation) -> tuple[Scores, list[Need]]:
        """Return the scores that the cache holds, and what the model must run on for the others."""
        lookup = self.lookup
        scores: dict[str, float] = {}
        lookup.lacking, lookup.is_aligned = [], False
        for score in self._readers[mutation.kind]:
            value = score.read(lookup, mutation, scores)
            if value is not None:
                scores[score.name] = value
                self.has_scored = True
        if lookup.is_aligned:
            scores[ALIGNED] = 1
        return scores, lookup.lacking
