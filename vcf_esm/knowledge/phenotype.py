"""How well a patient's terms fit each disease: a log likelihood ratio, from HPO's annotations."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from math import log, sqrt

import numpy as np
from numpy.typing import NDArray

from vcf_esm.knowledge.hpo import Disease, Hpo, Term

# A disease with many annotations matches more by chance, so its frequencies are scaled down.
_SIZE_OFFSET = 5
_SIZE_EXPONENT = 0.75
# How fast an ancestor's weight falls as it gets less informative than the patient's own term.
_ANCESTOR_DECAY = 0.75
# The chance that a patient's term has nothing to do with their disease.
_NOISE = 0.5
# A disease's annotations are never complete, so this share of them is taken from the diseases most like it.
_BORROWED = 0.5


class MatchKind(StrEnum):
    EXACT = "exact"
    """The disease has the term, or a more specific form of it."""
    RELATED = "related"
    NONE = "none"


@dataclass(frozen=True)
class TermMatch:
    term: Term
    kind: MatchKind
    through: Term | None = None
    """For a related match, the most specific ancestor of the patient's term that the disease has."""


class PhenotypeScorer:
    """Scores diseases for one patient. docs/setup.md gives the formula."""

    def __init__(self, hpo: Hpo, terms: Iterable[Term]) -> None:
        self._hpo = hpo
        self.terms = tuple(term for term in dict.fromkeys(terms) if hpo.is_abnormality(term))
        self._disease_count = int(np.count_nonzero(hpo.frequency_sums))
        self._scales = (hpo.frequency_sums + _SIZE_OFFSET) ** -_SIZE_EXPONENT
        self._mean_chance = hpo.mean_annotation(self._scales)
        self._ratios = {term: self._likelihood_ratios(term) for term in self.terms}
        self._all_ratios = np.array(list(self._ratios.values()))
        self._scores: dict[int, float] = {}

    def score(self, disease: Disease) -> float:
        """Positive where the terms speak for the disease, and 0 if the patient has no terms."""
        if not self.terms:
            return 0.0
        if disease.number not in self._scores:
            ratios = self._all_ratios[:, disease.number]
            neighbours, weights = self._hpo.similar_diseases.of(disease.number)
            if len(neighbours):
                ratios = (1 - _BORROWED) * ratios + _BORROWED * self._all_ratios[:, neighbours] @ weights
            logs = np.log(_NOISE + (1 - _NOISE) * ratios)
            self._scores[disease.number] = float(logs.sum()) / sqrt(len(self.terms))
        return self._scores[disease.number]

    def matches(self, disease: Disease) -> tuple[TermMatch, ...]:
        """How each of the patient's terms matches a disease."""
        return tuple(self._match(term, disease) for term in self.terms)

    def _match(self, term: Term, disease: Disease) -> TermMatch:
        if self._has(disease, self._hpo.term_number(term)):
            return TermMatch(term, MatchKind.EXACT)
        shared = [int(number) for number in self._hpo.ancestors(term) if self._has(disease, number)]
        if not shared:
            return TermMatch(term, MatchKind.NONE)
        closest = max(shared, key=self._information)
        # Most terms share some ancestor with a disease. It must be close, or speak for the disease.
        is_close = self._information(closest) >= self._information(self._hpo.term_number(term)) / 2
        if not is_close and self._ratios[term][disease.number] <= 1:
            return TermMatch(term, MatchKind.NONE)
        return TermMatch(term, MatchKind.RELATED, self._hpo.term_at(closest))

    def _has(self, disease: Disease, term_number: int) -> bool:
        diseases, _ = self._hpo.annotations(term_number)
        place = diseases.searchsorted(np.int32(disease.number))
        return bool(place < len(diseases) and diseases[place] == disease.number)

    def _information(self, term_number: int) -> float:
        """A term's information content: the rarer among diseases, the higher."""
        diseases, _ = self._hpo.annotations(term_number)
        return -log((len(diseases) + 1) / (self._disease_count + 1))

    def _likelihood_ratios(self, term: Term) -> NDArray[np.float64]:
        """For each disease, how much likelier the term and its ancestors are in it than in any disease."""
        ancestors = self._hpo.ancestors(term)
        weights = np.exp([_ANCESTOR_DECAY * self._information(number) for number in ancestors])
        ratios = np.zeros(len(self._scales))
        for number, weight in zip(ancestors, weights / weights.sum(), strict=True):
            diseases, frequencies = self._hpo.annotations(number)
            chances = frequencies * self._scales[diseases]
            background = (chances.sum() + self._mean_chance) / self._disease_count
            ratios[diseases] += weight * chances / background
        return ratios
