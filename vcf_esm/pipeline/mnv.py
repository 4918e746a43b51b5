"""Multi-nucleotide variants (MNVs): SNVs of one codon that a sample carries on one haplotype."""

from functools import cached_property
from typing import Generic, NamedTuple, TypeVar

from vcf_esm.effects.haplotypes import coding_index, joint_effect
from vcf_esm.effects.placement import Effect
from vcf_esm.effects.terms import ChangeKind, Flag, Status
from vcf_esm.effects.transcript import Transcript
from vcf_esm.pipeline.carriers import CarriedAllele
from vcf_esm.pipeline.entry import Allele, Joint, new_entry
from vcf_esm.vcf.record import Record


class Snv(CarriedAllele):
    def __init__(self, record: Record, allele: Allele, position: int, base: str) -> None:
        super().__init__(record, allele.number, allele.is_mitochondrial)
        self.allele = allele
        self.position = position
        self.base = base
        self.reach = _last_position_of_codons(allele, position)
        self.neighbours: list[Snv] = []
        """The other SNVs that lie near enough to share a codon."""

    @cached_property
    def codons(self) -> dict[str, int]:
        """Its codon in each transcript, by ID. A base in a splice site, an intron or a UTR has none."""
        codons = {}
        for entry in self.allele.entries:
            transcript = entry.isoform.transcript
            is_coding = (
                entry.effect.protein.kind is not ChangeKind.SPLICE and entry.status != Status.NON_CODING
            )
            if transcript.mappable and is_coding:
                codons[transcript.id] = (entry.effect.at - transcript.frame_start) // 3
        return codons


_Partners = tuple[Snv, ...]
_Carried = TypeVar("_Carried", bound=CarriedAllele)


class Phasing(NamedTuple, Generic[_Carried]):
    """How the samples carry an SNV together with the others of its codon."""

    is_shared: bool
    """Whether some carrier has a sound call of another."""
    in_cis: list[tuple[_Carried, ...]]
    """Each set of partners that some sample has on one haplotype with it."""


def join_codon(snv: Snv) -> None:
    """Give an SNV's entries their flags, and its allele the MNVs that it is part of."""
    # Isoforms mostly share their reading frame, and so the partners.
    phasings: dict[_Partners, Phasing[Snv]] = {}
    for gene in snv.allele.genes:
        for entry in gene.entries:
            transcript = entry.isoform.transcript
            codon = snv.codons.get(transcript.id)
            partners = tuple(other for other in snv.neighbours if other.codons.get(transcript.id) == codon)
            if codon is None or not partners:
                continue
            if partners not in phasings:
                phasings[partners] = phase(snv, partners)
            if not phasings[partners].is_shared:
                continue
            entry.flags += (Flag.SAME_CODON,)
            for in_cis in phasings[partners].in_cis:
                mnv = new_entry(entry.isoform, _effect(transcript, snv, in_cis), gene.requested)
                names = dict.fromkeys(partner.name for partner in in_cis)
                snv.allele.joints.append(Joint(mnv, tuple(names)))
            if entry.effect.protein.kind is ChangeKind.STOP_GAINED:
                entry.is_undone = _is_never_a_stop(transcript, snv, partners)
    snv.neighbours.clear()


def phase(snv: _Carried, partners: tuple[_Carried, ...]) -> Phasing[_Carried]:
    """Work out how the samples carry an SNV together with the others of its codon."""
    is_shared = False
    sets: dict[tuple[_Carried, ...], None] = {}
    for sample in snv.carriers:
        if sound := _sound_in(partners, sample):
            is_shared = True
            sets.update(dict.fromkeys(_sets_in_cis(snv, sound, sample)))
    return Phasing(is_shared, list(sets))


def _is_never_a_stop(transcript: Transcript, snv: Snv, partners: _Partners) -> bool:
    """Whether every copy of a stop-gain, in every carrier, has partners that make its codon an amino acid."""
    for sample in snv.carriers:
        for haplotype in snv.haplotypes(sample):
            in_cis = _on_haplotype(_sound_in(partners, sample), snv, haplotype, sample)
            if not in_cis or _effect(transcript, snv, in_cis).protein.kind is ChangeKind.STOP_GAINED:
                return False
    return True


def _sound_in(partners: tuple[_Carried, ...], sample: int) -> tuple[_Carried, ...]:
    return tuple(partner for partner in partners if sample in partner.sound_carriers)


def _sets_in_cis(snv: _Carried, partners: tuple[_Carried, ...], sample: int) -> list[tuple[_Carried, ...]]:
    """List, for each haplotype of the SNV, the partners that are known to lie on it too."""
    anchors = [snv]
    heterozygous = [partner for partner in partners if not partner.is_on_all_haplotypes(sample)]
    if heterozygous and snv.is_on_all_haplotypes(sample):
        # A homozygous SNV shares a haplotype with every partner, whose phase then matters only among them.
        anchors = heterozygous
    sets = []
    for anchor in anchors:
        for haplotype in sorted(anchor.haplotypes(sample)):
            if in_cis := _on_haplotype(partners, anchor, haplotype, sample):
                sets.append(in_cis)
    return sets


def _on_haplotype(
    partners: tuple[_Carried, ...], anchor: _Carried, haplotype: int, sample: int
) -> tuple[_Carried, ...]:
    """Pick the partners that are known to lie on one of the anchor's haplotypes."""
    phase_set = anchor.phase_set(sample)
    found = []
    for partner in partners:
        is_in_phase = phase_set is not None and partner.phase_set(sample) == phase_set
        is_there = is_in_phase and haplotype in partner.haplotypes(sample)
        if is_there or partner is anchor or partner.is_on_all_haplotypes(sample):
            found.append(partner)
    return tuple(found)


def _effect(transcript: Transcript, snv: Snv, partners: _Partners) -> Effect:
    return joint_effect(transcript, {each.position: each.base for each in (snv, *partners)})


def _last_position_of_codons(allele: Allele, position: int) -> int:
    """Find the last position, from 0, of any codon that an SNV lies in. An intron may split one."""
    last = position + 2
    for entry in allele.entries:
        if entry.effect.near_junction:
            transcript = entry.isoform.transcript
            at = coding_index(transcript, position)
            first = at - (at - transcript.frame_start) % 3
            last = max(last, transcript.genomic_position(first), transcript.genomic_position(first + 2))
    return last
