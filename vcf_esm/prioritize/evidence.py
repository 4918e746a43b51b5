"""The ACMG/AMP criteria that a change suggests."""

from vcf_esm.acmg.pvs1 import Strength
from vcf_esm.effects.terms import ChangeKind
from vcf_esm.effects.transcript import Transcript
from vcf_esm.knowledge.genes import GeneKnowledge
from vcf_esm.prioritize.candidate import Candidate, Criterion, Evidence
from vcf_esm.scoring.table import POINTS

_POINTS = {
    Strength.VERY_STRONG: 8,
    Strength.STRONG: 4,
    Strength.MODERATE: 2,
    Strength.SUPPORTING: 1,
    Strength.NOT_APPLICABLE: 0,
}


def evidence_of(
    candidate: Candidate, transcript: Transcript | None, genes: GeneKnowledge
) -> tuple[Evidence, ...]:
    """List the criteria that a candidate suggests. Only the reporting transcript earns any."""
    if not candidate.reports:
        return ()
    change = candidate.change
    found = []
    if change.pvs1:
        found.append(Evidence(Criterion.PVS1, _POINTS[Strength(change.pvs1)]))
    if POINTS in change.scores:
        found.append(_of_missense_score(int(change.scores[POINTS])))
    if transcript and change.kind is ChangeKind.MISSENSE:
        found += _of_known_residue(candidate, transcript, genes)
    return tuple(found)


def _of_missense_score(points: int) -> Evidence:
    if points > 0:
        return Evidence(Criterion.PP3, points)
    if points < 0:
        return Evidence(Criterion.BP4, points)
    return Evidence(Criterion.NEITHER, 0)


def _of_known_residue(candidate: Candidate, transcript: Transcript, genes: GeneKnowledge) -> list[Evidence]:
    site, change = candidate.site, candidate.change
    # ClinVar may hold an MNV's own allele, which no single record spells, so an MNV gets no PS1.
    allele = None if candidate.is_joint else (site.position, site.ref, site.alt)
    criteria = genes.criteria(site.contig, transcript, change.residue + 1, change.added, allele)
    return [Evidence(Criterion(each.code), _POINTS[each.strength], each.variants) for each in criteria]
