"""Runs the model for the candidates that can still reach the top of a shortlist."""

from collections.abc import Iterable
from dataclasses import replace

from vcf_esm.effects.terms import ChangeKind, Status
from vcf_esm.pipeline.annotator import Annotator
from vcf_esm.pipeline.entry import Entry, MappedRecord, isoform_result
from vcf_esm.prioritize.builder import CandidateBuilder
from vcf_esm.prioritize.candidate import Candidate
from vcf_esm.prioritize.remap import map_candidate
from vcf_esm.prioritize.results import Shortlist
from vcf_esm.results.summarize import GeneChanges, summarize_gene
from vcf_esm.results.types import IsoformResult
from vcf_esm.scoring.plan import Plan


def leading_candidates(shortlists: Iterable[Shortlist], top_genes: int | None) -> list[Candidate]:
    """List the candidates in each shortlist's first genes, best first. None takes all genes."""
    ranked = []
    for shortlist in shortlists:
        for gene in shortlist.genes:
            if top_genes is None or gene.rank <= top_genes:
                ranked += [(gene.rank, variant.candidate) for variant in gene.variants]
    ranked.sort(key=lambda pair: pair[0])
    return list(dict.fromkeys(candidate for _, candidate in ranked))


class LiveScores:
    """The model's work for some candidates' missense changes and in-frame indels.

    It covers the isoform that each row shows or, with `all_isoforms`, every one.
    """

    def __init__(self, annotator: Annotator, candidates: Iterable[Candidate], *, all_isoforms: bool) -> None:
        self._annotator = annotator
        self._mapped: dict[Candidate, MappedRecord] = {}
        plan, cache = Plan(), annotator.scorer.reader()
        for candidate in candidates:
            isoforms = candidate.isoforms if all_isoforms else [candidate.change]
            wanted = {isoform.transcript for isoform in isoforms if _needs_model(isoform)}
            mapped = map_candidate(annotator.mapper, candidate, annotator.rules) if wanted else None
            if mapped is None:
                continue
            self._mapped[candidate] = mapped
            for entry in mapped.alleles[0].entries:
                if entry.mutation and entry.isoform.transcript.id in wanted:
                    _, needs = cache.read(entry.mutation)
                    plan.add(needs)
        self._plan = annotator.scorer.missing(plan)
        self.residues = annotator.scorer.job(self._plan).residues

    def run(self, builder: CandidateBuilder) -> dict[Candidate, Candidate]:
        """Run the model, and return each candidate's successor, which has the new scores."""
        self._annotator.scorer.compute(self._plan)
        self._annotator.score(list(self._mapped.values()), compute=False)
        return {
            candidate: _with_scores(candidate, mapped.alleles[0].entries, builder)
            for candidate, mapped in self._mapped.items()
        }


def _needs_model(isoform: IsoformResult) -> bool:
    return isoform.status == Status.NOT_CACHED and isoform.kind in (ChangeKind.MISSENSE, ChangeKind.IN_FRAME)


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
