"""Finds the cautions that hold for a candidate whoever carries it."""

from collections.abc import Iterator

from vcf_esm.effects.terms import ChangeKind, Flag, Status
from vcf_esm.knowledge.frequencies import Doubt
from vcf_esm.knowledge.genes import GeneGate
from vcf_esm.prioritize.candidate import SPLICE_AI_CUTOFF, Candidate, Caution, CautionKind
from vcf_esm.results.types import AlleleStatus

MANY_HOMOZYGOTES = 5
_FLAGS_TO_SHOW = {
    Flag.INCOMPLETE_START,
    Flag.INCOMPLETE_END,
    Flag.INTERNAL_STOP,
    Flag.DIFFERS_FROM_GENOME,
    Flag.AMBIGUOUS_PLACEMENT,
    Flag.POINTS_DISAGREE,
    Flag.BP4_WITHHELD,
    Flag.PARTIAL_EXON,
    Flag.NMD_RULES_DIFFER,
    Flag.SPLICE_MOTIF,
}


def cautions_of(candidate: Candidate, gate: GeneGate | None) -> tuple[Caution, ...]:
    change = candidate.change
    cautions = [*_about_the_name(candidate), *_about_splicing(candidate), *_about_isoforms(candidate)]
    flags = [*change.flags, *(candidate.on_reporting.flags if candidate.on_reporting else ())]
    cautions += [Caution(Flag(flag)) for flag in flags if flag in _FLAGS_TO_SHOW]
    if change.kind is ChangeKind.FRAMESHIFT and change.protein.endswith("?"):
        cautions.append(Caution(CautionKind.NO_NEW_STOP))
    if gate and gate.speaks_against_loss_of_function:
        cautions.append(Caution(CautionKind.FEW_TRUNCATING))
    return (*cautions, *_about_other_sources(candidate))


def _about_the_name(candidate: Candidate) -> Iterator[Caution]:
    if candidate.list_row:
        for remark in candidate.list_row.remarks:
            yield Caution(CautionKind.REMARK_ON_THE_NAME, (remark,))


def _about_splicing(candidate: Candidate) -> Iterator[Caution]:
    change, external = candidate.change, candidate.site.external
    if change.kind is ChangeKind.SPLICE:
        return
    if external.splice_site and change.kind > ChangeKind.SPLICE:
        yield Caution(CautionKind.SPLICE_SITE)
    if (external.splice_ai or 0) >= SPLICE_AI_CUTOFF:
        yield Caution(CautionKind.SPLICE_AI)
    if any(isoform.is_near_junction for isoform in candidate.isoforms if isoform.status != Status.NON_CODING):
        yield Caution(CautionKind.NEAR_SPLICE_SITE)


def _about_isoforms(candidate: Candidate) -> Iterator[Caution]:
    change, isoforms = candidate.change, candidate.isoforms
    if candidate.spread.is_sensitive:
        yield Caution(CautionKind.ISOFORM_SENSITIVE)
    is_elsewhere = candidate.misses_reporting or candidate.status == AlleleStatus.OTHER_ISOFORM
    if is_elsewhere and (not candidate.reports or not isoforms):
        yield Caution(CautionKind.OTHER_ISOFORM)
    elif change.kind >= ChangeKind.IN_FRAME:
        worse = [other for other in isoforms if other.kind < ChangeKind.IN_FRAME and other.is_counted]
        if worse:
            yield Caution(CautionKind.WORSE_IN_ANOTHER_ISOFORM, (worse[0].accession, worse[0].consequence))
    if change.scores and any(isoform.status == Status.NOT_CACHED for isoform in isoforms):
        yield Caution(CautionKind.ISOFORM_UNSCORED)
    if candidate.status and not isoforms:
        yield Caution(CautionKind.ISOFORMS_UNKNOWN)
    if candidate.overlapping_gene:
        yield Caution(CautionKind.OVERLAPPING_GENE)


def _about_other_sources(candidate: Candidate) -> Iterator[Caution]:
    external = candidate.site.external
    if external.frequency_doubt not in (Doubt.NONE, Doubt.NOT_KEPT):
        yield Caution(CautionKind.DOUBTFUL_FREQUENCY)
    if (external.homozygotes or 0) >= MANY_HOMOZYGOTES:
        yield Caution(CautionKind.POPULATION_HOMOZYGOTES)
    if external.clinvar and external.clinvar.is_of_site:
        yield Caution(CautionKind.CLINVAR_OF_THE_SITE)
