"""Gathers one proband's candidates by gene, each with the family's calls."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from vcf_esm.effects.terms import ChangeKind
from vcf_esm.family.pedigree import Family
from vcf_esm.family.results import Hit
from vcf_esm.prioritize.candidate import Candidate, is_weak
from vcf_esm.prioritize.joints import is_replaced
from vcf_esm.prioritize.merging import best_call
from vcf_esm.reference.contigs import canonical_name
from vcf_esm.vcf.genotypes import NO_CALL, Call, no_record
from vcf_esm.vcf.structural import StructuralType

PAIRS_UP_TO = 0.05
"""A commoner allele is no half of a compound heterozygote, or most genes would have one."""


@dataclass(frozen=True, eq=False)
class ProbandHit:
    """One change that a proband has in one gene."""

    candidate: Candidate
    calls: Mapping[str, Call]
    """The family's, the proband's first. Empty if there are no samples."""
    same_event: tuple[Candidate, ...] = ()
    """The proband's other records of the same CNV."""
    similar_events: tuple[Candidate, ...] = ()
    """The relatives' CNVs that may be the same one, called an exon longer or shorter."""

    @property
    def own_call(self) -> Call | None:
        return next(iter(self.calls.values()), None)

    def for_segregation(self) -> Hit:
        candidate, site = self.candidate, self.candidate.site
        is_intact = candidate.takes_whole_gene and candidate.change.kind is ChangeKind.DUPLICATION
        return Hit(
            chromosome=site.chromosome,
            position=site.position,
            ref=site.ref,
            # A joint change is more than the allele that it is filed under.
            alt="+".join([site.alt, *candidate.change.partners]),
            calls=self.calls,
            frequency=site.external.trusted_frequency,
            deleted=range(0) if candidate.is_joint else site.deleted,
            may_pair=not is_intact and not site.external.is_commoner_than(PAIRS_UP_TO),
        )


class CandidatesBySample:
    """Finds a sample's candidates without going through everyone else's."""

    def __init__(self, candidates: Iterable[Candidate]) -> None:
        self._all = [candidate for candidate in candidates if candidate.may_matter]
        self._carried: dict[str, list[Candidate]] = defaultdict(list)
        self._events_by_gene: dict[Hashable, list[Candidate]] = defaultdict(list)
        for candidate in self._all:
            for call in candidate.site.calls.values():
                if call.may_carry:
                    self._carried[call.sample].append(candidate)
            if _event(candidate):
                self._events_by_gene[_gene(candidate)].append(candidate)

    def genes(self, family: Family | None) -> list[list[ProbandHit]]:
        """Give the hits in each gene. With no family, every candidate is one."""
        hits = self._hits_of(family) if family else [ProbandHit(candidate, {}) for candidate in self._all]
        by_gene = defaultdict(list)
        for hit in hits:
            by_gene[_gene(hit.candidate)].append(hit)
        return list(by_gene.values())

    def _hits_of(self, family: Family) -> list[ProbandHit]:
        proband = family.proband.name
        members = [person.name for person in family.members]
        hits = []
        events_seen = set()
        for candidate in self._carried[proband]:
            calls, event = candidate.site.calls, _event(candidate)
            if event is None:
                if not is_replaced(candidate, calls[proband]):
                    hits.append(ProbandHit(candidate, {name: _call(candidate, name) for name in members}))
            elif event not in events_seen:
                events_seen.add(event)
                in_gene = self._events_by_gene[_gene(candidate)]
                same = [record for record in in_gene if _event(record) == event]
                hits += [_with_similar_events(hit, in_gene, proband) for hit in _hits_of_event(same, family)]
        return hits


def _gene(candidate: Candidate) -> tuple[str, str]:
    return canonical_name(candidate.site.contig), candidate.gene or candidate.site.name


def _event(candidate: Candidate) -> Hashable:
    """Records that lose or gain the same exons, or that break the same gene, are one event."""
    change, structural = candidate.change, candidate.site.structural
    if structural and structural.type is StructuralType.BREAKS:
        return _gene(candidate), structural.type
    if change.kind not in (ChangeKind.DELETION, ChangeKind.DUPLICATION):
        return None
    return _gene(candidate), change.kind, "all" if candidate.takes_whole_gene else change.exons


def _hits_of_event(records: Sequence[Candidate], family: Family) -> list[ProbandHit]:
    proband = family.proband.name
    members = [person.name for person in family.members]
    own = [record for record in records if _call(record, proband).may_carry]
    if _come_from_both_parents(own, family):
        return [ProbandHit(record, {name: _call(record, name) for name in members}) for record in own]
    first = min(own, key=lambda record: is_weak(record.site, _call(record, proband)))
    calls = {name: best_call(_call(record, name) for record in (first, *records)) for name in members}
    return [ProbandHit(first, calls, tuple(record for record in own if record is not first))]


def _with_similar_events(hit: ProbandHit, records: Sequence[Candidate], proband: str) -> ProbandHit:
    """Leave a relative's call open if they have an overlapping CNV that the proband lacks."""
    calls, similar = dict(hit.calls), []
    for record in records:
        if _call(record, proband).may_carry or not _overlap(record, hit.candidate):
            continue
        carriers = [name for name in calls if _call(record, name).may_carry and not calls[name].may_carry]
        calls.update({name: calls[name]._replace(zygosity=NO_CALL) for name in carriers})
        if carriers:
            similar.append(record)
    return replace(hit, calls=calls, similar_events=tuple(similar))


def _overlap(first: Candidate, second: Candidate) -> bool:
    """Whether both are losses, or both gains, and they share a base."""
    one, other = first.site.structural, second.site.structural
    if not one or not other or first.change.kind is not second.change.kind:
        return False
    return one.start < other.end and other.start < one.end


def _come_from_both_parents(records: Sequence[Candidate], family: Family) -> bool:
    """Whether each parent alone carries one of the proband's records, so that they are two alleles."""
    carrying = {
        tuple(name for name in family.proband.parents if _call(record, name).may_carry) for record in records
    }
    return sum(len(parents) == 1 for parents in carrying) == 2


def _call(candidate: Candidate, sample: str) -> Call:
    return candidate.site.calls.get(sample) or no_record(sample)
