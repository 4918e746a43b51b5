"""Who has a joint change. INFO names only its alleles, so the genotypes say who has them in cis."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations

from vcf_esm.effects.terms import Flag
from vcf_esm.knowledge.external import ExternalAnnotations
from vcf_esm.report.candidates import Candidate
from vcf_esm.report.quality import HET_OR_HOM
from vcf_esm.vcf.genotypes import HOMOZYGOUS, NO_CALL, NO_GENOTYPE, NOT_CARRIED, Call


def with_joints(singles: Sequence[Candidate]) -> list[Candidate]:
    """Each joint change once, after its first allele. All of its alleles record it."""
    by_name = {_key(single, _name(single)): single for single in singles if single.joints}
    linked: dict[tuple[str, str, frozenset[str]], Candidate] = {}
    candidates, neighbours = [], defaultdict[tuple[object, ...], list[Candidate]](list)
    for single in singles:
        candidates.append(single)
        change = single.change
        if Flag.SAME_CODON in change.flags or Flag.FRAME_MAY_BE_RESTORED in change.flags:
            is_in_codon = Flag.SAME_CODON in change.flags
            place = single.site.contig, change.transcript, change.residue if is_in_codon else None
            neighbours[place].append(single)
            single.neighbours = neighbours[place]
        joints = []
        for joint in single.joints:
            names = joint.change.partners
            key = single.site.contig, single.change.gene_id, frozenset([_name(single), *names])
            if key not in linked:
                found = (by_name.get(_key(single, name)) for name in names)
                candidates.append(linked.setdefault(key, _joined(joint, [single, *filter(None, found)])))
            joints.append(linked[key])
        single.joints = joints
    for joint in linked.values():
        parts = set(joint.parts)
        joint.joints = [larger for larger in joint.parts[0].joints if set(larger.parts) > parts]
    return candidates


def is_whole(joint: Candidate) -> bool:
    """False if the record of one of its alleles was filtered out or rewritten, and its genotypes with it."""
    return len(joint.parts) > len(joint.change.partners)


def is_replaced(candidate: Candidate, call: Call) -> bool:
    """Whether every copy of it in this sample is part of a joint change."""
    return any(
        is_whole(joint) and joint.site.calls[call.sample].zygosity == call.zygosity
        for joint in candidate.joints
    )


def may_have_partner(candidate: Candidate, carriers: Sequence[Call]) -> bool:
    """For a flagged allele. False only if the genotypes show that none of these has a neighbour in cis."""
    if not carriers or len(candidate.neighbours) < 2:
        return True
    others = (other.site.calls for other in candidate.neighbours if other is not candidate)
    pairs = ((call, calls[call.sample]) for calls in others for call in carriers)
    return any(other.zygosity != NOT_CARRIED and own.is_in_cis(other) is not False for own, other in pairs)


def _name(single: Candidate) -> str:
    """As `partners` names it."""
    return f"{single.site.position}:{single.site.ref}>{single.site.alt}"


def _key(single: Candidate, name: str) -> tuple[str, str, str]:
    return single.site.contig, single.change.gene_id, name


def _joined(joint: Candidate, parts: list[Candidate]) -> Candidate:
    """It is no surer than its weakest allele, and no commoner; ClinVar's word on one says nothing of all."""
    joint.parts, sites = parts, [part.site for part in parts]
    rarest = min((site.known for site in sites), key=lambda known: known.frequency or 0)
    joint.site = joint.site._replace(
        id="",
        filter=next((site.filter for site in sites if site.fails_filter), joint.site.filter),
        calls={name: _call([site.calls[name] for site in sites], is_whole(joint)) for name in sites[0].calls},
        known=ExternalAnnotations(rarest.frequency, rarest.frequency_field),
    )
    return joint


def _call(calls: list[Call], are_all: bool) -> Call:
    for zygosity in (NOT_CARRIED, NO_CALL, NO_GENOTYPE):
        if lacking := [call for call in calls if call.zygosity == zygosity]:
            return lacking[0]
    weakest = min(calls, key=lambda call: (call.zygosity == HOMOZYGOUS, call.fraction or 0))
    phases = {one.is_in_cis(other) for one, other in combinations(calls, 2)}
    if False in phases or None in phases:
        return weakest._replace(
            zygosity=NOT_CARRIED if False in phases else NO_CALL, alt_reads=None, fraction=None
        )
    return (
        weakest._replace(zygosity=HET_OR_HOM) if weakest.zygosity == HOMOZYGOUS and not are_all else weakest
    )
