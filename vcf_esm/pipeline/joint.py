"""Alleles that act together: SNVs that share a codon, and the wait for them and for a gene's frameshifts."""

import os
import tempfile
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import IO, NamedTuple, Self

from vcf_esm.effects.haplotypes import coding_index, joint_effect
from vcf_esm.effects.terms import ChangeKind, Flag, Status
from vcf_esm.pipeline.entry import Allele, Batch, Joint, MappedRecord, records_of
from vcf_esm.pipeline.frames import Indel, join_frameshifts, partner_name, shifts_frame
from vcf_esm.pipeline.mapper import new_entry
from vcf_esm.vcf.genotypes import Genotype, genotypes_of
from vcf_esm.vcf.record import Record

# A codon can be split by an intron of a million bases, and the records in between must wait.
_BATCHES_WAITING_IN_MEMORY = 8
_SPLICE = ChangeKind.SPLICE


@dataclass(eq=False)
class _Snv:
    record: Record
    allele: Allele
    position: int
    base: str
    reach: int
    """The last position, from 0, of any codon that it lies in."""
    neighbours: list["_Snv"] = field(default_factory=list)

    @cached_property
    def genotypes(self) -> list[Genotype]:
        return genotypes_of(self.record)

    @cached_property
    def haplotypes(self) -> dict[int, set[int]]:
        """For each sample that carries it, the haplotypes that do."""
        own = self.allele.number
        return {
            sample: genotype.haplotypes(own)
            for sample, genotype in enumerate(self.genotypes)
            if own in genotype.alleles
        }

    def is_on_all_haplotypes(self, sample: int) -> bool:
        return len(self.haplotypes[sample]) == len(self.genotypes[sample].alleles)

    @cached_property
    def codons(self) -> dict[str, int]:
        """By transcript ID. A base in a splice site lies in no codon."""
        return {
            t.id: (entry.effect.at - t.frame_start) // 3
            for entry in self.allele.entries
            if (t := entry.isoform.transcript).mappable
            and entry.effect.protein.kind is not _SPLICE
            and entry.status is not Status.NON_CODING
        }


_Phasing = list[tuple[_Snv, ...]]
"""The sets of partners that some sample has in cis with an SNV."""


@dataclass(eq=False)
class _OpenGene:
    """One that the input is passing through, with the frameshifts met so far."""

    contig: str
    start: int
    end: int
    indels: list[Indel] = field(default_factory=list)


class _Parked(NamedTuple):
    offset: int
    length: int


class _Waiting(NamedTuple):
    pieces: list[bytes | memoryview | MappedRecord | _Parked]
    snvs: list[_Snv]
    genes: set[_OpenGene]


class HaplotypeWatch:
    """Holds a batch back until the input has passed its SNVs' codons and its frameshifts' genes."""

    def __init__(self, samples: list[str]) -> None:
        self._samples = samples
        self._open: list[_Snv] = []
        self._genes: dict[str, _OpenGene] = {}
        self._waiting: deque[_Waiting] = deque()
        self._parking: IO[bytes] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._parking:
            self._parking.close()

    def release(self, batch: Batch, reached: tuple[str, int] | None) -> Iterator[Batch]:
        """The batches that are complete now that the input has `reached` a contig and POS, or its end."""
        if not self._samples:
            yield batch
            return
        genes: set[_OpenGene] = set()
        snvs: list[_Snv] = []
        for mapped in records_of(batch):
            self._meet(mapped, snvs, genes)
        self._keep_open(*(reached or ("", 0)))
        must_park = len(self._waiting) >= _BATCHES_WAITING_IN_MEMORY
        self._waiting.append(_Waiting([*map(self._park, batch)] if must_park else [*batch], snvs, genes))
        while self._waiting and self._is_complete(self._waiting[0]):
            pieces, snvs, _ = self._waiting.popleft()
            for snv in snvs:
                if snv.neighbours:
                    self._join(snv)
            yield [self._fetch(piece) if isinstance(piece, _Parked) else piece for piece in pieces]

    def _is_complete(self, waiting: _Waiting) -> bool:
        return set(self._open).isdisjoint(waiting.snvs) and waiting.genes.isdisjoint(self._genes.values())

    def _meet(self, mapped: MappedRecord, snvs: list[_Snv], genes: set[_OpenGene]) -> None:
        """Adds its SNVs to `snvs`, and the genes of its frameshifts to `genes`."""
        record = mapped.record
        self._keep_open(record.contig, record.position)
        for allele in mapped.alleles:
            if allele.substitution:
                position, base = allele.substitution
                snv = _Snv(record, allele, position, base, _reach(allele, position))
                for other in self._open:
                    if other.position != position:
                        other.neighbours.append(snv)
                        snv.neighbours.append(other)
                self._open.append(snv)
                snvs.append(snv)
                continue
            for gene in allele.genes:
                if any(map(shifts_frame, gene.entries)):
                    name = gene.model.gene.id
                    if name not in self._genes:
                        end = max(end for t in gene.model.gene.transcripts for _, end in t.coding_intervals())
                        self._genes[name] = _OpenGene(record.contig, record.position, end)
                    self._genes[name].indels.append(Indel(record, allele, gene))
                    genes.add(self._genes[name])

    def _keep_open(self, contig: str, position: int) -> None:
        self._open = [
            snv
            for snv in self._open
            if snv.record.position <= position <= snv.reach + 1 and snv.record.contig == contig
        ]
        for name, gene in list(self._genes.items()) if self._genes else ():
            if gene.contig != contig or not gene.start <= position <= gene.end:
                del self._genes[name]
                if len(gene.indels) > 1:
                    join_frameshifts(gene.indels)

    def _join(self, snv: _Snv) -> None:
        # Isoforms mostly share their reading frame, and so the partners.
        phasings: dict[tuple[_Snv, ...], list[tuple[dict[int, str], tuple[str, ...]]] | None] = {(): None}
        codons = snv.codons
        for gene in snv.allele.genes:
            for entry in gene.entries:
                transcript = entry.isoform.transcript
                if (codon := codons.get(name := transcript.id)) is None:
                    continue
                partners = tuple([other for other in snv.neighbours if other.codons.get(name) == codon])
                if partners not in phasings:
                    phasing = self._phase(snv, partners)
                    phasings[partners] = (
                        None if phasing is None else [_together(snv, in_cis) for in_cis in phasing]
                    )
                if (changes := phasings[partners]) is None:
                    continue
                entry.flags += (Flag.SAME_CODON,)
                for bases, names in changes:
                    joint = new_entry(entry.isoform, joint_effect(transcript, bases), gene.requested)
                    snv.allele.joints.append(Joint(joint, names))
        snv.neighbours.clear()

    def _phase(self, snv: _Snv, partners: tuple[_Snv, ...]) -> _Phasing | None:
        """None if no sample carries the SNV together with a partner."""
        sharing = sorted(
            snv.haplotypes.keys() & {sample for other in partners for sample in other.haplotypes}
        )
        sets = (
            in_cis
            for sample in sharing
            for in_cis in _sets_in_cis(
                snv, [other for other in partners if sample in other.haplotypes], sample
            )
        )
        return list(dict.fromkeys(sets)) if sharing else None

    def _park(self, piece: bytes | memoryview | MappedRecord) -> MappedRecord | _Parked:
        if isinstance(piece, MappedRecord):
            return piece
        self._parking = self._parking or tempfile.TemporaryFile()  # noqa: SIM115
        return _Parked(self._parking.seek(0, os.SEEK_END), self._parking.write(piece))

    def _fetch(self, parked: _Parked) -> bytes:
        assert self._parking
        self._parking.seek(parked.offset)
        return self._parking.read(parked.length)


def _together(snv: _Snv, in_cis: tuple[_Snv, ...]) -> tuple[dict[int, str], tuple[str, ...]]:
    """The new bases by their position, and the names of the partners."""
    names = dict.fromkeys(partner_name(partner.record, partner.allele) for partner in in_cis)
    return {each.position: each.base for each in (snv, *in_cis)}, tuple(names)


def _reach(allele: Allele, position: int) -> int:
    reach = position + 2
    for entry in allele.entries:
        if entry.effect.near_junction:
            transcript = entry.isoform.transcript
            at = coding_index(transcript, position)
            first = at - (at - transcript.frame_start) % 3
            reach = max(reach, transcript.genomic_position(first), transcript.genomic_position(first + 2))
    return reach


def _sets_in_cis(snv: _Snv, partners: list[_Snv], sample: int) -> list[tuple[_Snv, ...]]:
    """For each haplotype of the SNV, the partners that are known to lie on it too."""

    def lies_with(partner: _Snv, anchor: _Snv, haplotype: int) -> bool:
        phase_set = anchor.genotypes[sample].phase_set
        in_phase = phase_set is not None and partner.genotypes[sample].phase_set == phase_set
        return (
            partner is anchor
            or partner.is_on_all_haplotypes(sample)
            or (in_phase and haplotype in partner.haplotypes[sample])
        )

    # A homozygous SNV shares a haplotype with every partner, whose phase then matters only among them.
    heterozygous = [partner for partner in partners if not partner.is_on_all_haplotypes(sample)]
    anchors = heterozygous if heterozygous and snv.is_on_all_haplotypes(sample) else [snv]
    sets = (
        tuple(partner for partner in partners if lies_with(partner, anchor, haplotype))
        for anchor in anchors
        for haplotype in sorted(anchor.haplotypes[sample])
    )
    return [in_cis for in_cis in dict.fromkeys(sets) if in_cis]
