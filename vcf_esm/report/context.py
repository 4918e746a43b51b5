"""The transcript and the matrix behind a candidate, once they are shown to be the ones that were scored.

The report may run on another machine or with another cache than `annotate` did. So each allele is mapped
again, and a transcript or a matrix is drawn only if it gives what the VCF says.
"""

from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

from vcf_esm.base.folders import CacheFolders
from vcf_esm.effects.haplotypes import joint_effect, restored_frame
from vcf_esm.effects.placement import Effect
from vcf_esm.effects.terms import Status
from vcf_esm.errors import CacheError
from vcf_esm.model.keys import LLR
from vcf_esm.pipeline.entry import Allele, Entry, isoform_result
from vcf_esm.pipeline.mapper import Mapper, new_entry
from vcf_esm.reference.contigs import canonical_name
from vcf_esm.reference.index import TranscriptIndex
from vcf_esm.reference.source import ALL_INDEXES, Reference
from vcf_esm.report.candidates import CalledAllele, Candidate
from vcf_esm.report.geometry import marked_residues
from vcf_esm.report.joints import is_whole
from vcf_esm.results.matching import is_same_score
from vcf_esm.results.provenance import Run, describe_reference
from vcf_esm.results.summarize import Rules
from vcf_esm.results.types import IsoformResult
from vcf_esm.scoring.lookup import Lookup
from vcf_esm.scoring.matrices import PRECISIONS, Matrices, ProteinMatrix
from vcf_esm.scoring.store import ScoreStore
from vcf_esm.scoring.table import UNTRAINED, ScoreReader

_STATUSES = frozenset(Status)


class Context(NamedTuple):
    entry: Entry | None = None
    matrix: ProteinMatrix | None = None
    missing: str = ""
    """Why there is no entry, or no matrix."""


def share_lost(candidate: Candidate, context: Context | None) -> float | None:
    """Of the protein's residues. A VCF that lacks ESM_LOST has it from the reference."""
    if candidate.change.lost is not None or not context or not context.entry:
        return candidate.change.lost
    return isoform_result(context.entry, Rules()).lost


def find_indexes(run: Run, reference: Reference, folders: CacheFolders) -> tuple[list[TranscriptIndex], str]:
    """The indexes that go by the name that the header records; or none, and why."""
    wanted = run.provenance.get("reference")
    if wanted is None:
        return [], "The VCF's header does not record its reference."
    try:
        if reference.is_given:
            indexes = [reference.open(folders)]
        else:
            paths = {path.name: path for path in reversed(folders.find(ALL_INDEXES))}
            indexes = list(map(TranscriptIndex, paths.values()))
    except CacheError as error:
        return [], f"The reference cannot be read: {error}"
    if same := [index for index in indexes if describe_reference(index.about) == wanted]:
        return same, ""
    if reference.is_given:
        return [], f"The VCF was annotated with {wanted}, not {describe_reference(indexes[0].about)}."
    return [], f"The cache has no index of {wanted}. Give the --cache or the reference that annotate had."


class ContextFinder:
    def __init__(
        self, run: Run, indexes: list[TranscriptIndex], no_index: str, folders: CacheFolders
    ) -> None:
        """`no_index` says why `indexes` is empty."""
        self._run, self._no_index, self._folders = run, no_index, folders
        self._mappers = list(map(Mapper, indexes))

    def find_all(self, candidates: Iterable[Candidate]) -> dict[Candidate, Context]:
        """In the order of the genome, so that each gene and matrix is read once."""
        return {
            candidate: self._find(candidate) for candidate in sorted(candidates, key=lambda c: c.site[:2])
        }

    def _find(self, candidate: Candidate) -> Context:
        change = candidate.change
        is_placed = (change.position or change.exons) and change.status in _STATUSES
        if not is_placed or (candidate.is_joint and not is_whole(candidate)):
            return Context()
        if not self._mappers:
            return Context(missing=self._no_index)
        entry = None
        try:
            entries = [found for mapper in self._mappers if (found := self._same_entry(mapper, candidate))]
            if not entries:
                return Context(missing="The reference gives another change than the VCF has.")
            if any(other.isoform.transcript != entries[0].isoform.transcript for other in entries):
                return Context(
                    missing="Two references of one name differ here: give the one that annotate had."
                )
            entry = entries[0]
            return self._with_matrix(entry, candidate.change)
        except CacheError as error:
            return Context(entry, missing=f"The cache cannot be read: {error}")

    def _same_entry(self, mapper: Mapper, candidate: Candidate) -> Entry | None:
        found = [
            _mapped(mapper, part.site, candidate.change.transcript) for part in candidate.parts or [candidate]
        ]
        parts = [part for part in found if part]
        if len(parts) < len(found):
            return None
        entry = _joint_entry(parts) if candidate.is_joint else parts[0][1]
        is_same = entry and _placement(isoform_result(entry, self._run.rules)) == _placement(candidate.change)
        return entry if is_same else None

    def _with_matrix(self, entry: Entry, change: IsoformResult) -> Context:
        model = self._run.model_name
        if change.score is None or entry.mutation is None:
            return Context(entry)
        protein, missing = entry.mutation.protein, f"The cache has no matrix of this protein by {model}."
        residue = min(marked_residues(entry).start, len(protein) - 1)
        for matrices in self._matrices:
            if matrix := matrices.find(LLR, protein, residue, residue + 1):
                missing = f"The cache's scores by {model} are not those in the VCF: another run made them."
                scores, _ = ScoreReader(Lookup(matrices, {}, None), UNTRAINED).read(entry.mutation)
                if scores and all(
                    is_same_score(value, change.scores.get(name)) for name, value in scores.items()
                ):
                    return Context(entry, matrix)
        return Context(entry, missing=missing)

    @cached_property
    def _matrices(self) -> list[Matrices]:
        """A cache may have gained a more exact matrix since the VCF was made."""
        store = ScoreStore(self._folders)
        model, former = self._run.model_identity, self._run.provenance.get("model_also_cached_as")
        return [Matrices(store, model, PRECISIONS[n:], former) for n in range(len(PRECISIONS))]


def _mapped(mapper: Mapper, site: CalledAllele, transcript: str) -> tuple[Allele, Entry] | None:
    if not (contig := mapper.index.contig_numbers.get(canonical_name(site.contig))):
        return None
    if record := site.record:
        alleles = [one for one in mapper.map(contig, record) if record.alts[one.number - 1] == site.alt]
    else:
        alleles = mapper.alleles(contig, site.position, site.ref, [site.alt])
    found = ((allele, entry) for allele in alleles for entry in allele.entries)
    return next((pair for pair in found if pair[1].isoform.transcript.id == transcript), None)


def _placement(change: IsoformResult) -> tuple[object, ...]:
    return change.hgvs_c, change.hgvs_p, change.position, change.amino_acids, change.nmd_distance


def _joint_entry(parts: list[tuple[Allele, Entry]]) -> Entry | None:
    isoform = parts[0][1].isoform
    substitutions = dict(allele.substitution for allele, _ in parts if allele.substitution)
    if len(substitutions) == len(parts):
        effect: Effect | None = joint_effect(isoform.transcript, substitutions)
    else:
        effect = restored_frame(isoform.transcript, sorted((e.effect for _, e in parts), key=lambda e: e.at))
    return new_entry(isoform, effect, requested=True) if effect else None
