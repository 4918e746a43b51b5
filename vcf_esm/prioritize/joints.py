"""Joint changes: MNVs, and indels that restore each other's frame.

INFO names only their alleles, so the genotypes say who has them in cis.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

from vcf_esm.effects.terms import Flag
from vcf_esm.family.quality import is_sound
from vcf_esm.knowledge.external import ExternalAnnotations
from vcf_esm.prioritize.candidate import Candidate, Caution, CautionKind, Site, is_weak
from vcf_esm.reference.contigs import canonical_name
from vcf_esm.vcf.genotypes import HOMOZYGOUS, NO_CALL, NO_GENOTYPE, NOT_CARRIED, Call

PHASE_FLAGS = (Flag.SAME_CODON, Flag.FRAME_MAY_BE_RESTORED)
"""An entry has one of these if, in some sample, a neighbour may change its meaning."""

_AlleleKey = tuple[str, str, str]


def with_joint_changes(singles: Sequence[Candidate]) -> list[Candidate]:
    """Link alleles to their neighbours, and add each joint change once, after its first allele."""
    sites = {_key(single, _name(single.site)): single.site for single in singles if single.joints}
    neighbourhoods = defaultdict(list)
    for single in singles:
        if has_phase_flag(single):
            neighbourhoods[_neighbourhood(single)].append(single.site)

    linked: dict[frozenset[_AlleleKey], Candidate] = {}
    candidates = []
    for single in singles:
        if not (single.joints or has_phase_flag(single)):
            candidates.append(single)
            continue
        # The largest come first, since each may replace the smaller ones.
        joints: list[Candidate] = []
        new = []
        for joint in sorted(single.joints, key=lambda joint: -len(joint.change.partners)):
            keys = [_key(single, name) for name in (_name(single.site), *joint.change.partners)]
            if not all(key in sites for key in keys):
                joints.append(joint)
                continue
            if frozenset(keys) not in linked:
                linked[frozenset(keys)] = _joined(joint, tuple(sites[key] for key in keys), joints)
                new.append(linked[frozenset(keys)])
            joints.append(linked[frozenset(keys)])
        neighbours = [site for site in neighbourhoods[_neighbourhood(single)] if site is not single.site]
        candidates += [replace(single, joints=tuple(joints), neighbours=tuple(neighbours)), *new]
    return candidates


def has_phase_flag(candidate: Candidate) -> bool:
    return any(flag in PHASE_FLAGS for isoform in candidate.isoforms for flag in isoform.flags)


def is_replaced(candidate: Candidate, call: Call) -> bool:
    """Whether every copy of an allele in one sample is part of a joint change, by sound calls."""
    for joint in candidate.joints:
        joint_call = joint.site.calls.get(call.sample)
        if joint.parts and joint_call and joint_call.zygosity == call.zygosity:
            partners = [site for site in joint.parts if site.name != candidate.site.name]
            if not any(is_weak(site, site.calls[call.sample]) for site in partners):
                return True
    return False


def joint_cautions(candidate: Candidate, carriers: Sequence[Call], is_superseded: bool) -> list[Caution]:
    """Say what other alleles on the same haplotype do to a candidate, in these carriers."""
    if candidate.is_joint:
        cautions = [Caution(CautionKind.JOINT_CHANGE, tuple(map(_name, candidate.parts)))]
        if not carriers:
            cautions.append(Caution(CautionKind.JOINT_PHASE_UNKNOWN))
        return cautions
    cautions = []
    for joint in candidate.joints:
        if not joint.parts:
            cautions.append(Caution(CautionKind.PARTNER_MISSING, (joint.title, *joint.change.partners)))
        elif not carriers or any(_carries(joint.site, call.sample) for call in carriers):
            partners = [_name(site) for site in joint.parts if site.name != candidate.site.name]
            kind = CautionKind.REPLACED_BY_JOINT_CHANGE if is_superseded else CautionKind.PART_OF_JOINT_CHANGE
            cautions.append(Caution(kind, (joint.title, *partners)))
    if not cautions and has_phase_flag(candidate) and _may_have_partner(candidate, carriers):
        flags = {flag for isoform in candidate.isoforms for flag in isoform.flags}
        cautions = [Caution(flag) for flag in PHASE_FLAGS if flag in flags]
    return cautions


def _may_have_partner(candidate: Candidate, carriers: Sequence[Call]) -> bool:
    """False only if the genotypes show that none of these carriers has a neighbour in cis."""
    if not carriers or not candidate.neighbours:
        return True
    for call in carriers:
        for site in candidate.neighbours:
            other = site.calls.get(call.sample)
            if other and other.zygosity != NOT_CARRIED and call.is_in_cis(other) is not False:
                return True
    return False


def _carries(site: Site, sample: str) -> bool:
    return sample in site.calls and site.calls[sample].may_carry


def _name(site: Site) -> str:
    """Name an allele as an entry's `partners` does."""
    return f"{site.position}:{site.ref}>{site.alt}"


def _key(single: Candidate, name: str) -> _AlleleKey:
    return canonical_name(single.site.contig), single.change.gene_id, name


def _neighbourhood(single: Candidate) -> tuple[str, str, int | None]:
    """An SNV's neighbours share its codon, and a frameshift's its transcript."""
    change = single.change
    codon = change.residue if Flag.SAME_CODON in change.flags else None
    return canonical_name(single.site.contig), change.transcript, codon


def _joined(joint: Candidate, parts: tuple[Site, ...], larger: Sequence[Candidate]) -> Candidate:
    """Take the worst call and the lowest frequency of its alleles. ClinVar's word on one is not kept."""
    rarest = min((site.external for site in parts), key=lambda external: external.trusted_frequency or 0)
    samples = [name for name in parts[0].calls if all(name in site.calls for site in parts)]
    site = replace(
        parts[0],
        id="",
        filter=next((site.filter for site in parts if site.fails_filter), parts[0].filter),
        calls={name: _joint_call([site.calls[name] for site in parts]) for name in samples},
        external=ExternalAnnotations(
            frequency=rarest.frequency,
            frequency_source=rarest.frequency_source,
            trusted_frequency=rarest.trusted_frequency,
        ),
    )
    containing = tuple(other for other in larger if set(other.parts) > set(parts))
    return replace(joint, site=site, parts=parts, joints=containing, alerts=())


def _joint_call(calls: list[Call]) -> Call:
    lacking = [call for call in calls if not call.may_carry or call.zygosity == NO_GENOTYPE]
    if lacking:
        return min(lacking, key=lambda call: call.zygosity != NOT_CARRIED)
    weakest = min(calls, key=lambda call: (call.zygosity == HOMOZYGOUS, is_sound(call), call.fraction or 0))
    phases = {one.is_in_cis(other) for one, other in combinations(calls, 2)}
    if False in phases:
        return weakest._replace(zygosity=NOT_CARRIED, alt_reads=None, fraction=None)
    if None in phases:
        return weakest._replace(zygosity=NO_CALL, alt_reads=None, fraction=None)
    doubtful = next((call for call in calls if not is_sound(call)), None)
    return doubtful._replace(zygosity=weakest.zygosity) if doubtful else weakest
