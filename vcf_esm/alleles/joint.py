"""SNVs that share a codon, which together may give another residue than either alone."""

import os
import tempfile
from collections import defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import IO, NamedTuple, Self

from vcf_esm.alleles.entry import Allele, Batch, Entry, Joint, MappedRecord
from vcf_esm.alleles.mapper import new_entry
from vcf_esm.effects.placement import coding_index, joint_effect
from vcf_esm.effects.terms import Flag
from vcf_esm.vcf.record import Genotype, Record

# A codon can be split by an intron of a million bases, and the records in between must wait.
_BATCHES_WAITING_IN_MEMORY = 8


@dataclass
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
        return self.record.genotypes()

    def haplotypes(self, sample: int) -> set[int]:
        alleles = self.genotypes[sample].alleles
        return {place for place, number in enumerate(alleles) if number == str(self.allele.number)}

    def is_on_all_haplotypes(self, sample: int) -> bool:
        return len(self.haplotypes(sample)) == len(self.genotypes[sample].alleles)

    @cached_property
    def codons(self) -> dict[str, int]:
        """By transcript ID."""
        transcripts = (entry.isoform.transcript for entry in self.allele.entries)
        return {
            t.id: (coding_index(t, self.position) - t.frame_start) // 3 for t in transcripts if t.mappable
        }


class _Parked(NamedTuple):
    offset: int
    length: int


class _Waiting(NamedTuple):
    pieces: list[bytes | memoryview | MappedRecord | _Parked]
    snvs: list[_Snv]


class CodonWatch:
    """Holds a batch back until the input has passed the codons of its SNVs."""

    def __init__(self, samples: list[str]) -> None:
        self._samples = samples
        self._open: list[_Snv] = []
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
        snvs = [snv for piece in batch if isinstance(piece, MappedRecord) for snv in self._meet(piece)]
        self._keep_open(*(reached or ("", 0)))
        must_park = len(self._waiting) >= _BATCHES_WAITING_IN_MEMORY
        self._waiting.append(_Waiting([*map(self._park, batch)] if must_park else [*batch], snvs))
        still_open = {id(snv) for snv in self._open}
        while self._waiting and still_open.isdisjoint(map(id, self._waiting[0].snvs)):
            pieces, snvs = self._waiting.popleft()
            for snv in snvs:
                if snv.neighbours:
                    self._join(snv)
            yield [self._fetch(piece) if isinstance(piece, _Parked) else piece for piece in pieces]

    def _meet(self, mapped: MappedRecord) -> Iterator[_Snv]:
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
                yield snv

    def _keep_open(self, contig: str, position: int) -> None:
        self._open = [
            snv
            for snv in self._open
            if snv.record.contig == contig and snv.record.position <= position <= snv.reach + 1
        ]

    def _join(self, snv: _Snv) -> None:
        carriers = [sample for sample in range(len(self._samples)) if snv.haplotypes(sample)]
        for gene in snv.allele.genes if carriers else []:
            for entry in gene.entries:
                name = entry.isoform.transcript.id
                if name in snv.codons:
                    partners = [
                        other for other in snv.neighbours if other.codons.get(name) == snv.codons[name]
                    ]
                    self._join_in_codon(snv, entry, gene.requested, partners, carriers)
        snv.neighbours.clear()

    def _join_in_codon(
        self, snv: _Snv, entry: Entry, requested: bool, partners: list[_Snv], carriers: list[int]
    ) -> None:
        samples_of: dict[tuple[int, ...], list[str]] = defaultdict(list)
        shared = False
        for sample in carriers:
            carried = {n: partner for n, partner in enumerate(partners) if partner.haplotypes(sample)}
            shared |= bool(carried)
            for in_cis in _sets_in_cis(snv, carried, sample):
                samples_of[in_cis].append(self._samples[sample])
        if shared:
            entry.flags += (Flag.SAME_CODON,)
        for numbers, samples in samples_of.items():
            others = [partners[number] for number in numbers]
            effect = joint_effect(
                entry.isoform.transcript, {each.position: each.base for each in [snv, *others]}
            )
            names = [
                f"{o.record.position}:{o.record.ref}>{o.record.alts[o.allele.number - 1]}" for o in others
            ]
            snv.allele.joints.append(
                Joint(new_entry(entry.isoform, effect, requested), list(dict.fromkeys(names)), samples)
            )

    def _park(self, piece: bytes | memoryview | MappedRecord) -> MappedRecord | _Parked:
        if isinstance(piece, MappedRecord):
            return piece
        self._parking = self._parking or tempfile.TemporaryFile()  # noqa: SIM115
        return _Parked(self._parking.seek(0, os.SEEK_END), self._parking.write(piece))

    def _fetch(self, parked: _Parked) -> bytes:
        assert self._parking
        self._parking.seek(parked.offset)
        return self._parking.read(parked.length)


def _reach(allele: Allele, position: int) -> int:
    reach = position + 2
    for entry in allele.entries:
        if entry.effect.near_junction:
            transcript = entry.isoform.transcript
            at = coding_index(transcript, position)
            first = at - (at - transcript.frame_start) % 3
            reach = max(reach, transcript.genomic_position(first), transcript.genomic_position(first + 2))
    return reach


def _sets_in_cis(snv: _Snv, partners: dict[int, _Snv], sample: int) -> list[tuple[int, ...]]:
    """For each haplotype of the SNV, the partners that are known to lie on it too."""
    everywhere = {number for number, partner in partners.items() if partner.is_on_all_haplotypes(sample)}
    # A homozygous SNV shares a haplotype with every partner, whose phase then matters only among them.
    phased = (
        [partners[n] for n in partners.keys() - everywhere] if snv.is_on_all_haplotypes(sample) else [snv]
    )
    sets = set()
    for anchor in phased or [snv]:
        phase_set = anchor.genotypes[sample].phase_set
        for haplotype in anchor.haplotypes(sample):
            in_cis = {
                number
                for number, partner in partners.items()
                if partner is anchor
                or (
                    phase_set is not None
                    and partner.genotypes[sample].phase_set == phase_set
                    and haplotype in partner.haplotypes(sample)
                )
            }
            sets.add(tuple(sorted(everywhere | in_cis)))
    return sorted(sets - {()})
