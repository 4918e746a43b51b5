"""Finds the diseases whose annotations are most like one disease's."""

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

NEIGHBOURS = 20
_MOST_DISEASES = 2000
"""A term that more diseases have says little of their likeness, and would take most of the time."""


class Neighbours(NamedTuple):
    diseases: NDArray[np.intp]
    weights: NDArray[np.float64]
    """They sum to 1. Both arrays are empty if no other disease shares a term."""


class SimilarDiseases:
    """Compares diseases by the cosine of their terms, each weighted by its frequency and its rarity.

    The arguments list, term after term, the diseases that have it and how often.
    """

    def __init__(
        self,
        term_starts: NDArray[np.int64],
        diseases: NDArray[np.int32],
        frequencies: NDArray[np.float32],
        disease_count: int,
    ) -> None:
        counts = np.diff(term_starts)
        is_used = np.repeat(counts <= _MOST_DISEASES, counts)
        information = np.log((len(np.flatnonzero(np.bincount(diseases))) + 1) / (counts + 1))
        counts = np.where(counts <= _MOST_DISEASES, counts, 0)
        self._term_starts = np.append(0, np.cumsum(counts))
        self._terms = np.repeat(np.arange(len(counts)), counts)
        self._diseases = diseases[is_used]

        values = np.sqrt(frequencies[is_used]) * information[self._terms]
        lengths = np.sqrt(np.bincount(self._diseases, values**2, disease_count))
        self._values = values / np.maximum(lengths[self._diseases], 1e-9)
        # Sorting is far quicker on narrow numbers.
        self._by_disease = np.argsort(self._diseases.astype(np.min_scalar_type(disease_count)), kind="stable")
        self._disease_starts = np.append(0, np.cumsum(np.bincount(self._diseases, minlength=disease_count)))
        self.of = cache(self._find)

    def _find(self, disease: int) -> Neighbours:
        own = self._by_disease[self._disease_starts[disease] : self._disease_starts[disease + 1]]
        starts = self._term_starts[self._terms[own]]
        counts = self._term_starts[self._terms[own] + 1] - starts
        # The annotations of every disease with one of its terms, one term after another.
        shared = np.repeat(starts - np.cumsum(counts) + counts, counts) + np.arange(counts.sum())
        products = self._values[shared] * np.repeat(self._values[own], counts)
        likeness = np.bincount(self._diseases[shared], products, disease + 1)
        likeness[disease] = 0

        nearest = np.flatnonzero(likeness)
        if len(nearest) > NEIGHBOURS:
            nearest = nearest[np.argpartition(-likeness[nearest], NEIGHBOURS)[:NEIGHBOURS]]
        weights = likeness[nearest].astype(float) ** 2
        return Neighbours(nearest, weights / weights.sum() if len(nearest) else weights)
