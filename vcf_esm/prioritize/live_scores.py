"""Runs the model for the candidates that can still reach the top of a shortlist."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import chain
from math import inf
from typing import NamedTuple

from vcf_esm.effects.terms import Status
from vcf_esm.pipeline.annotator import Annotator
from vcf_esm.pipeline.entry import Entry, isoform_result
from vcf_esm.prioritize.builder import CandidateBuilder
from vcf_esm.prioritize.candidate import SCORED_KINDS, Candidate
from vcf_esm.prioritize.remap import map_candidate
from vcf_esm.prioritize.results import Shortlist
from vcf_esm.results.summarize import GeneChanges, summarize_gene
from vcf_esm.scoring.plan import Need, Plan, sequences_of


class Allowance(NamedTuple):
    """How much of the model's work one shortlist gets."""

    genes: float
    residues: float = inf
    """A gene that would pass this limit is skipped. What the cache holds counts too, so that runs agree."""


class LiveScores:
    """The model's work for the missense changes and in-frame indels of the leading genes.

    It covers the isoform that each row shows or, with `all_isoforms`, every one.
    """

    def __init__(self, annotator: Annotator, allowance: Allowance, *, all_isoforms: bool) -> None:
        self._annotator, self._allowance, self._all_isoforms = annotator, allowance, all_isoforms
        self._empty_cache = annotator.scorer.reader(ignore_cache=True)
        self._genes: set[str] = set()
        self._plan = Plan()

    def add(self, shortlist: Shortlist) -> None:
        """Plan one shortlist's genes, the best first."""
        sequences: set[str] = set()
        residues_left = self._allowance.residues
        for gene in shortlist.genes:
            if gene.rank > self._allowance.genes:
                return
            needs = {variant.candidate: self._needs(variant.candidate) for variant in gene.variants}
            own = {sequence for need in chain(*needs.values()) for sequence in sequences_of(need)}
            cost = sum(map(len, own - sequences))
            if cost > residues_left:
                continue
            residues_left -= cost
            sequences |= own
            self._genes.add(gene.gene)
            for candidate in filter(_has_unscored_isoform, needs):
                self._plan.add(needs[candidate])

    @property
    def residues(self) -> int:
        """How many the model must run on, beyond what the cache holds."""
        scorer = self._annotator.scorer
        return scorer.job(scorer.missing(self._plan)).residues

    def run(self, candidates: Iterable[Candidate], builder: CandidateBuilder) -> list[Candidate]:
        """Run the model, and return the candidates with every score that the cache now has for its genes."""
        annotator = self._annotator
        annotator.scorer.compute(self._plan)
        updated = []
        for candidate in candidates:
            mapped = None
            if candidate.gene in self._genes and _has_unscored_isoform(candidate):
                mapped = map_candidate(annotator.mapper, candidate, annotator.rules)
            if mapped:
                annotator.score([mapped], compute=False)
                candidate = _with_scores(candidate, mapped.alleles[0].entries, builder)
            updated.append(candidate)
        return updated

    def _needs(self, candidate: Candidate) -> list[Need]:
        """List the passes that a candidate's scores take, whether or not the cache has them."""
        isoforms = candidate.isoforms if self._all_isoforms else [candidate.change]
        wanted = {isoform.transcript for isoform in isoforms if isoform.kind in SCORED_KINDS}
        mapped = map_candidate(self._annotator.mapper, candidate, self._annotator.rules) if wanted else None
        needs = []
        for entry in mapped.alleles[0].entries if mapped else ():
            if entry.mutation and entry.isoform.transcript.id in wanted:
                _, own = self._empty_cache.read(entry.mutation)
                needs += own
        return needs


def _has_unscored_isoform(candidate: Candidate) -> bool:
    return any(isoform.status == Status.NOT_CACHED for isoform in candidate.isoforms)


def _with_scores(candidate: Candidate, entries: list[Entry], builder: CandidateBuilder) -> Candidate:
    """Fill in the isoforms that had no score. Scores that the VCF already had stay as they are."""
    scored = {entry.isoform.transcript.id: isoform_result(entry, builder.rules) for entry in entries}
    isoforms = []
    for isoform in candidate.isoforms:
        new = scored.get(isoform.transcript)
        if new and isoform.status == Status.NOT_CACHED:
            flags = tuple(dict.fromkeys([*isoform.flags, *new.flags]))
            isoform = isoform._replace(status=new.status, scores=new.scores, flags=flags)
        isoforms.append(isoform)
    reporting = candidate.change.transcript if candidate.reports else ""
    gene = summarize_gene(GeneChanges(reporting, isoforms), builder.rules)
    change = next(isoform for isoform in gene.isoforms if isoform.transcript == candidate.change.transcript)
    updated = replace(
        candidate, change=change, isoforms=gene.isoforms, status=gene.status, spread=gene.spread
    )
    return builder.with_evidence(updated)
