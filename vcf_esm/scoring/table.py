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
"""No score, but a mark among them: PATH is the second stage's."""
Scores = Mapping[str, float]
"""By name, without those that are missing."""


class Score(NamedTuple):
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
    """To three decimals, so that points follow from the value that is written."""
    return round((1 + math.tanh(log_odds / 2)) / 2, 3)


def _substituted(
    lookup: Lookup, kind: MatrixKind, mutation: Mutation, combine: Callable[[list[float]], float]
) -> float | None:
    """The cell of one substitution, or the combined cells of several."""
    if len(mutation.substitutions) == 1:
        ((index, alt),) = mutation.substitutions
        cell = lookup.cell(kind, mutation.protein, index, COLUMN[alt])
        return None if cell is None else cell / SCALE
    cells = [lookup.cell(kind, mutation.protein, index, COLUMN[alt]) for index, alt in mutation.substitutions]
    found = [cell / SCALE for cell in cells if cell is not None]
    return round(combine(found), 3) if found and len(found) == len(cells) else None


def _llr(lookup: Lookup, mutation: Mutation, _: Scores) -> float | None:
    return _substituted(lookup, LLR, mutation, sum)


def _pllr(lookup: Lookup, mutation: Mutation, _: Scores) -> float | None:
    found = mutation.pair and lookup.pair(PLL, mutation.pair)
    return (int(found[1].item()) - int(found[0].item())) / SCALE if found else None


def _stop_llr(lookup: Lookup, mutation: Mutation, _: Scores) -> float | None:
    if not mutation.lost or (matrix := lookup.matrix(LLR, mutation.protein, *mutation.lost)) is None:
        return None
    return stop_score(matrix, *mutation.lost)


def _path(lookup: Lookup, mutation: Mutation, _: Scores) -> float | None:
    if not mutation.substitutions:
        return None
    ((index, alt),) = mutation.substitutions
    protein, stage = mutation.protein, lookup.stage
    if stage and (intolerance := stage.alignments.intolerance(protein, index, COLUMN[alt])) is not None:
        log_odds = stage.offsets[COLUMN[protein[index]]][COLUMN[alt]] + stage.alignment_weight * intolerance
        for kind, weight in stage.weights:
            if (cell := lookup.cell(kind, protein, index, COLUMN[alt])) is None:
                return None
            log_odds += weight * cell
        lookup.is_aligned = True
        return probability(log_odds)
    cell = lookup.cell(lookup.heads[PATH].kind, protein, index, COLUMN[alt])
    return None if cell is None else probability(cell / SCALE)


def _indel_path(lookup: Lookup, mutation: Mutation, _: Scores) -> float | None:
    """Substitutions of several residues get none: the head has seen only changes of length."""
    pair, head = mutation.pair, lookup.heads[INDEL_PATH]
    if not pair or len(pair.wild_type) == len(pair.mutant) or not (found := lookup.pair(head.kind, pair)):
        return None
    return probability(indel_log_odds(pair, *found, head.settings))


def _points(lookup: Lookup, _: Mutation, scores: Scores) -> float | None:
    if lookup.is_aligned and lookup.stage:
        return lookup.stage.bands.points(scores[PATH])
    return lookup.bands.points_of(scores) if lookup.bands else None


def _ddg(lookup: Lookup, mutation: Mutation, _: Scores) -> float | None:
    protein, head = mutation.protein, lookup.heads[DDG]
    if mutation.short_indel:
        if not (cells := stability.cells(protein, *mutation.short_indel)):
            return None
        row, columns = cells
        if (matrix := lookup.matrix(head.kind, protein, row, row + 1)) is None:
            return None
        return round(sum(int(matrix.item(row, column)) for column in columns) / len(columns)) / SCALE
    return _substituted(
        lookup, head.kind, mutation, lambda found: stability.combined(found, head.settings["further_share"])
    )


_MISSENSE, _IN_FRAME = {ChangeKind.MISSENSE}, {ChangeKind.IN_FRAME}
_LOSSES = set(ChangeKind) - _MISSENSE - _IN_FRAME

SCORES = {
    score.name: score
    for score in (
        Score(
            "LLR", "ESM_LLR", "LLR", "Log-likelihood ratio of a missense change; lower is worse",
            _MISSENSE | _IN_FRAME, _llr,
        ),
        Score(
            "PLLR", "ESM_INDEL", "Indel score",
            "Minus the absolute PLLR of an in-frame indel or multi-residue change",
            _IN_FRAME, _pllr, needs_mutant=True, is_distance=True,
        ),
        Score(
            "StopLLR", "ESM_STOP", "Stop score",
            "Lowest LLR of the residues that a stop-gain, frameshift or inferred product lacks",
            _LOSSES, _stop_llr,
        ),
        Score(
            PATH, "ESM_PATH", "Pathogenicity", "Pathogenicity of a missense change, 0 to 1; higher is worse",
            _MISSENSE, _path, high_is_damaging=True, is_trained=True, baseline="LLR",
        ),
        Score(
            INDEL_PATH, "ESM_INDEL_PATH", "Pathogenicity", "Pathogenicity of an in-frame indel, 0 to 1",
            _IN_FRAME, _indel_path, high_is_damaging=True, is_trained=True, needs_mutant=True,
            baseline="PLLR",
        ),
        Score(
            POINTS, "ESM_POINTS", "Points", "ACMG points of a missense change: PP3 above 0, BP4 below",
            _MISSENSE, _points, high_is_damaging=True, is_trained=True, is_evidence=True,
        ),
        Score(
            DDG, "ESM_DDG", "Stability", "Change in folding stability in kcal/mol; negative destabilises",
            _MISSENSE | _IN_FRAME, _ddg, is_trained=True,
        ),
    )
}  # fmt: skip
UNTRAINED = [score for score in SCORES.values() if not score.is_trained]
"""Every model has these, and an entry that is scored has one of them."""


class ScoreReader:
    def __init__(self, lookup: Lookup, scores: Iterable[Score]) -> None:
        self.lookup, self.scores = lookup, list(scores)
        self.has_scored = False
        """Whether the cache has given any score."""
        self._readers = {
            kind: [(score.name, score.read) for score in self.scores if kind in score.applies_to]
            for kind in ChangeKind
        }

    def read(self, mutation: Mutation) -> tuple[Scores, list[Need]]:
        """The scores that the cache holds, and what the model must run on for the others."""
        lookup = self.lookup
        scores: dict[str, float] = {}
        lookup.lacking, lookup.is_aligned = [], False
        for name, read in self._readers[mutation.kind]:
            if (value := read(lookup, mutation, scores)) is not None:
                scores[name] = value
                self.has_scored = True
        if lookup.is_aligned:
            scores[ALIGNED] = 1
        return scores, lookup.lacking
