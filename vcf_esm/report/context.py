"""The transcript and the matrix behind a candidate, once they are shown to be the ones that were scored.

The report may run on another machine or with another cache than `annotate` did. So each allele is mapped
again, and a transcript or a matrix is drawn only if it gives what the VCF says.
"""

from functools import cached_property
from typing import NamedTuple

from vcf_esm.errors import CacheError
from vcf_esm.model.keys import LLR
from vcf_esm.pipeline.entry import Entry
from vcf_esm.pipeline.mapper import Mapper
from vcf_esm.prioritize.candidate import Candidate
from vcf_esm.prioritize.remap import find_entry
from vcf_esm.prioritize.results import ScoredWith
from vcf_esm.report.geometry import marked_residues
from vcf_esm.results.matching import is_same_score
from vcf_esm.results.types import IsoformResult
from vcf_esm.scoring.lookup import Lookup
from vcf_esm.scoring.matrices import PRECISIONS, Matrices, ProteinMatrix
from vcf_esm.scoring.store import ScoreStore
from vcf_esm.scoring.table import UNTRAINED, ScoreReader


class Context(NamedTuple):
    entry: Entry | None = None
    matrix: ProteinMatrix | None = None
    missing: str = ""
    """Why there is no entry, or no matrix."""


def has_place_in_protein(candidate: Candidate) -> bool:
    """Say whether there is anything to draw: residues or exons change, and all the alleles are known."""
    change = candidate.change
    if candidate.is_joint and not candidate.parts:
        return False
    return bool(change.position or change.exons)


class ContextFinder:
    def __init__(self, scored_with: ScoredWith) -> None:
        self._scored_with = scored_with
        self._run = scored_with.run
        self._mappers = [Mapper(index) for index in scored_with.indexes]

    def find(self, candidate: Candidate) -> Context:
        """Map a candidate again, and fetch its matrix. In the genome's order, each gene is read only once."""
        if not self._mappers:
            return Context(missing=self._scored_with.no_index)
        entry = None
        try:
            found = [find_entry(mapper, candidate, self._run.rules) for mapper in self._mappers]
            entries = [each for each in found if each]
            if not entries:
                return Context(missing="The reference gives another change than the VCF has.")
            if any(other.isoform.transcript != entries[0].isoform.transcript for other in entries[1:]):
                return Context(
                    missing="Two references of one name differ here: give the one that annotate had."
                )
            entry = entries[0]
            return self._with_matrix(entry, candidate.change)
        except CacheError as error:
            return Context(entry, missing=f"The cache cannot be read: {error}")

    def _with_matrix(self, entry: Entry, change: IsoformResult) -> Context:
        if change.score is None or entry.mutation is None:
            return Context(entry)
        model, protein = self._run.model_name, entry.mutation.protein
        missing = f"The cache has no matrix of this protein by {model}."
        residue = min(marked_residues(entry).start, len(protein) - 1)
        for matrices in self._matrices:
            matrix = matrices.find(LLR, protein, residue, residue + 1)
            if matrix is None:
                continue
            scores, _ = ScoreReader(Lookup(matrices, {}, None), UNTRAINED).read(entry.mutation)
            are_same = [is_same_score(value, change.scores.get(name)) for name, value in scores.items()]
            if are_same and all(are_same):
                return Context(entry, matrix)
            missing = f"The cache's scores by {model} are not those in the VCF: another run made them."
        return Context(entry, missing=missing)

    @cached_property
    def _matrices(self) -> list[Matrices]:
        """One reader from each precision down, as a cache may have gained a more exact matrix since."""
        store = ScoreStore(self._scored_with.folders)
        model, former = self._run.model_identity, self._run.provenance.get("model_also_cached_as")
        return [Matrices(store, model, PRECISIONS[first:], former) for first in range(len(PRECISIONS))]
