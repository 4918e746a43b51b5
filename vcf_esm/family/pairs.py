"""Chooses the pairs of a gene's hits that may be compound heterozygous."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Hashable, Sequence

from vcf_esm.effects.placement import STRUCTURAL_LENGTH
from vcf_esm.family.patterns import Phase
from vcf_esm.family.pedigree import Person, Sex
from vcf_esm.family.ploidy import Chromosome
from vcf_esm.family.results import Hit, Parent
from vcf_esm.vcf.genotypes import HEMIZYGOUS, HOMOZYGOUS, Call

PARTNERS_TRIED = 3
"""Each hit is tried with this many of the strongest hits from each parent, and as many of unknown origin."""

Pairs = dict[tuple[int, int], Phase]


def overlapping_pairs(proband: Person, hits: Sequence[Hit]) -> Pairs:
    """Find the hits that cannot share a copy: two ALTs of one site, or a deletion and a hit within it."""
    places = [place for place, hit in enumerate(hits) if _has_two_copies(proband, hit)]
    places.sort(key=lambda place: hits[place].position)
    positions = [hits[place].position for place in places]
    pairs: Pairs = {}
    for place in places:
        hit = hits[place]
        if not _is_het(hit, proband):
            continue
        start = bisect_left(positions, hit.position)
        stop = bisect_left(positions, max(hit.deleted.stop, hit.position + 1))
        for other in places[start:stop]:
            phase = _phase_by_position(hit, hits[other], proband)
            if phase is Phase.UNDER_DELETION:
                pairs[place, other] = phase
            elif phase is Phase.OVERLAPPING:
                pairs[min(place, other), max(place, other)] = phase
    return pairs


def other_pairs(proband: Person, hits: Sequence[Hit], origins: Sequence[Parent | None]) -> Pairs:
    """Pair each heterozygous hit with a few of the strongest, so that pairs grow in step with hits."""
    places = [
        place
        for place, hit in enumerate(hits)
        if hit.may_pair and _has_two_copies(proband, hit) and _is_het(hit, proband)
    ]
    strongest: dict[Hashable, list[int]] = defaultdict(list)
    for place in places:
        call = hits[place].calls[proband.name]
        for group in (origins[place], (call.phase_set, call.haplotypes)):
            if len(strongest[group]) < PARTNERS_TRIED:
                strongest[group].append(place)
    leading = [*strongest[Parent.FATHER], *strongest[Parent.MOTHER], *strongest[None]]

    pairs: set[tuple[int, int]] = set()
    for place in places:
        call = hits[place].calls[proband.name]
        partners = leading
        if call.phase_set is not None and len(call.haplotypes) == 1:
            partners = leading + strongest[call.phase_set, (1 - call.haplotypes[0],)]
        pairs.update((min(place, partner), max(place, partner)) for partner in partners)
    phases = {}
    for first, second in sorted(pairs):
        one, other = hits[first], hits[second]
        if not _is_same_allele(one, other):
            phases[first, second] = _phase_by_reads(one.calls[proband.name], other.calls[proband.name])
    return phases


def _has_two_copies(proband: Person, hit: Hit) -> bool:
    if hit.chromosome is Chromosome.X:
        return proband.sex is not Sex.MALE
    return hit.chromosome is Chromosome.AUTOSOME


def _is_het(hit: Hit, proband: Person) -> bool:
    """A haploid call is what some callers write under a deletion."""
    return hit.calls[proband.name].zygosity not in (HOMOZYGOUS, HEMIZYGOUS)


def _is_same_allele(one: Hit, other: Hit) -> bool:
    return one.position == other.position and one.alt == other.alt and one.ref == other.ref


def _phase_by_reads(one: Call, other: Call) -> Phase:
    is_in_cis = one.is_in_cis(other)
    if is_in_cis is None:
        return Phase.UNKNOWN
    return Phase.READS_IN_CIS if is_in_cis else Phase.READS_IN_TRANS


def _phase_by_position(outer: Hit, inner: Hit, proband: Person) -> Phase:
    """Tell what a heterozygous hit says of another that starts where it does, or within it."""
    if inner.position in outer.deleted:
        if not _is_het(inner, proband):
            return Phase.UNDER_DELETION
        # Under a long deletion a true call looks homozygous, so a heterozygous one there says nothing.
        if len(outer.deleted) < STRUCTURAL_LENGTH and not inner.deleted:
            return Phase.OVERLAPPING
        return Phase.UNKNOWN
    if inner.ref != outer.ref or inner.alt == outer.alt or not _is_het(inner, proband):
        return Phase.UNKNOWN
    alleles = outer.calls[proband.name].alleles
    is_one_genotype = len(alleles) == 2 and all(alleles) and alleles == inner.calls[proband.name].alleles
    replace_one_base = len(outer.ref) == len(outer.alt) == len(inner.alt) == 1
    return Phase.OVERLAPPING if is_one_genotype or replace_one_base else Phase.UNKNOWN
