"""Frameshifts of one gene that a sample carries together, and that may restore the frame."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, takewhile
from typing import NamedTuple

from vcf_esm.effects.haplotypes import restored_frame
from vcf_esm.effects.placement import Effect
from vcf_esm.effects.terms import ChangeKind, Flag
from vcf_esm.effects.transcript import Transcript
from vcf_esm.pipeline.entry import Allele, Entry, GeneEntries, Joint
from vcf_esm.pipeline.mapper import new_entry
from vcf_esm.vcf.genotypes import Genotype, genotypes_of
from vcf_esm.vcf.record import Record


class Indel(NamedTuple):
    record: Record
    allele: Allele
    gene: GeneEntries


@dataclass(eq=False)
class _Frameshift:
    """An indel in one transcript."""

    indel: Indel
    entry: Entry
    carriers: dict[int, Genotype]
    """By the sample's place."""

    @property
    def growth(self) -> int:
        edit = self.entry.effect.edit
        return len(edit.alt) - len(edit.ref) if edit else 0

    def reaches(self, later: "_Frameshift") -> bool:
        """Whether its frame is still open where the other begins."""
        stop = self.entry.effect.protein.stop
        return stop is None or later.entry.effect.at < stop

    def haplotypes(self, sample: int) -> set[int]:
        return self.carriers[sample].haplotypes(self.indel.allele.number)

    def is_on_all_haplotypes(self, sample: int) -> bool:
        return self.carriers[sample].is_on_all_haplotypes(self.indel.allele.number)


_Run = tuple[_Frameshift, ...]


def shifts_frame(entry: Entry) -> bool:
    return entry.effect.protein.kind is ChangeKind.FRAMESHIFT and not entry.effect.protein.status


def join_frameshifts(indels: list[Indel]) -> None:
    """Give the entries of one gene's indels their flags, and the alleles their joint changes."""
    by_transcript = defaultdict(list)
    for indel in indels:
        genotypes = enumerate(genotypes_of(indel.record))
        if carriers := {place: each for place, each in genotypes if indel.allele.number in each.alleles}:
            for entry in filter(shifts_frame, indel.gene.entries):
                by_transcript[entry.isoform.transcript.id].append(_Frameshift(indel, entry, carriers))
    for frameshifts in by_transcript.values():
        frameshifts.sort(key=lambda each: (each.entry.effect.at, -each.growth))
        if any(map(_Frameshift.reaches, frameshifts, frameshifts[1:])):
            _Reading(frameshifts[0].entry.isoform.transcript).join(frameshifts)


class _Reading:
    def __init__(self, transcript: Transcript) -> None:
        self._transcript = transcript
        self._effects: dict[_Run, Effect | None] = {}

    def join(self, frameshifts: list[_Frameshift]) -> None:
        by_sample = defaultdict(list)
        for frameshift in frameshifts:
            for sample in frameshift.carriers:
                by_sample[sample].append(frameshift)
        runs: dict[_Run, None] = {}
        spared: Counter[_Frameshift] = Counter()
        possible: set[_Frameshift] = set()
        for sample, carried in by_sample.items():
            if len(carried) > 1:
                spared.update(self._spared(carried, sample, runs))
                self._find_possible(carried, sample, possible)
        for run in runs:
            self._record(run)
        for frameshift in {frameshift for run in runs for frameshift in run}:
            frameshift.entry.flags += (Flag.FRAME_RESTORED,)
            frameshift.entry.is_undone = spared[frameshift] == len(frameshift.carriers)
        for frameshift in possible:
            frameshift.entry.flags += (Flag.FRAME_MAY_BE_RESTORED,)

    def _spared(self, carried: list[_Frameshift], sample: int, runs: dict[_Run, None]) -> set[_Frameshift]:
        """Those of which every copy in this sample is restored. The runs that restore any go into `runs`."""
        everywhere = [each for each in carried if each.is_on_all_haplotypes(sample)]
        haplotypes: dict[tuple[object, int], list[_Frameshift]] = defaultdict(list)
        for each in carried:
            if not each.is_on_all_haplotypes(sample):
                for haplotype in each.haplotypes(sample):
                    haplotypes[each.carriers[sample].phase_set or each, haplotype].append(each)
        order = {each: place for place, each in enumerate(carried)}
        spared, copies = set(), Counter[tuple[_Frameshift, object]]()
        for (phase_set, _), own in [((None, 0), []), *haplotypes.items()]:
            for run in self._runs(sorted([*everywhere, *own], key=order.__getitem__)):
                runs[run] = None
                for each in run:
                    copies[each, phase_set] += 1
                    if phase_set is None or copies[each, phase_set] == len(each.haplotypes(sample)):
                        spared.add(each)
        return spared

    def _runs(self, haplotype: list[_Frameshift]) -> Iterator[_Run]:
        """The stretches of neighbours that leave the frame and return to it."""
        first = 0
        while first < len(haplotype):
            past, growth = first + 1, haplotype[first].growth
            if past < len(haplotype) and haplotype[first].reaches(haplotype[past]):
                while growth % 3 and past < len(haplotype):
                    past, growth = past + 1, growth + haplotype[past].growth
            run = tuple(haplotype[first:past])
            if growth % 3 == 0 and self._effect(run):
                yield run
                first = past
            else:
                first += 1

    def _find_possible(self, carried: list[_Frameshift], sample: int, possible: set[_Frameshift]) -> None:
        heterozygous = [each for each in carried if not each.is_on_all_haplotypes(sample)]
        for place, first in enumerate(heterozygous, 1):
            phase_set = first.carriers[sample].phase_set
            for second in takewhile(first.reaches, islice(heterozygous, place, None)):
                is_open = phase_set is None or phase_set != second.carriers[sample].phase_set
                if (
                    is_open
                    and (first.growth + second.growth) % 3 == 0
                    and first.indel.record is not second.indel.record
                    and not possible >= {first, second}
                    and self._effect((first, second))
                ):
                    possible |= {first, second}

    def _effect(self, run: _Run) -> Effect | None:
        if run not in self._effects:
            self._effects[run] = restored_frame(self._transcript, [each.entry.effect for each in run])
        return self._effects[run]

    def _record(self, run: _Run) -> None:
        effect = self._effect(run)
        assert effect
        for each in run:
            partners = [
                partner_name(other.indel.record, other.indel.allele) for other in run if other is not each
            ]
            entry = new_entry(each.entry.isoform, effect, each.indel.gene.requested)
            each.indel.allele.joints.append(Joint(entry, tuple(partners)))


def partner_name(record: Record, allele: Allele) -> str:
    return f"{record.position}:{record.ref}>{record.alts[allele.number - 1]}"
