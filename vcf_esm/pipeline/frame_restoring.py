"""Frame-restoring indels: frameshifts of one gene that a sample carries together, and that cancel out."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from vcf_esm.effects.haplotypes import restored_frame
from vcf_esm.effects.placement import Effect
from vcf_esm.effects.terms import ChangeKind, Flag
from vcf_esm.effects.transcript import Transcript
from vcf_esm.pipeline.carriers import CarriedAllele
from vcf_esm.pipeline.entry import Allele, Entry, GeneEntries, Joint, new_entry
from vcf_esm.vcf.record import Record


class Indel(CarriedAllele):
    def __init__(self, record: Record, allele: Allele, gene: GeneEntries) -> None:
        super().__init__(record, allele.number, allele.is_mitochondrial)
        self.allele = allele
        self.gene = gene


@dataclass(eq=False)
class _Frameshift:
    """An indel in one transcript."""

    indel: Indel
    entry: Entry

    @property
    def growth(self) -> int:
        edit = self.entry.effect.edit
        return len(edit.alt) - len(edit.ref) if edit else 0

    def reaches(self, later: "_Frameshift") -> bool:
        """Whether its frame is still open where the other begins."""
        stop = self.entry.effect.protein.stop
        return stop is None or later.entry.effect.at < stop


_Run = tuple[_Frameshift, ...]
"""Neighbours on one haplotype, from 5' to 3', that leave the reading frame and return to it."""


def shifts_frame(entry: Entry) -> bool:
    return entry.effect.protein.kind is ChangeKind.FRAMESHIFT and not entry.effect.protein.status


def join_frameshifts(indels: list[Indel]) -> None:
    """Give the entries of one gene's indels their flags, and the alleles their joint changes."""
    by_transcript = defaultdict(list)
    for indel in indels:
        if indel.carriers:
            for entry in filter(shifts_frame, indel.gene.entries):
                by_transcript[entry.isoform.transcript.id].append(_Frameshift(indel, entry))
    for frameshifts in by_transcript.values():
        frameshifts.sort(key=lambda each: (each.entry.effect.at, -each.growth))
        if any(first.reaches(second) for first, second in pairwise(frameshifts)):
            _TranscriptFrames(frameshifts[0].entry.isoform.transcript).join(frameshifts)


class _TranscriptFrames:
    """Works out which of one transcript's frameshifts restore each other's frame."""

    def __init__(self, transcript: Transcript) -> None:
        self._transcript = transcript
        self._effects: dict[_Run, Effect | None] = {}
        # The dictionaries of runs are sets that keep their order.
        self._runs_of: dict[_Frameshift, dict[_Run, None]] = defaultdict(dict)
        self._samples_restored: Counter[_Frameshift] = Counter()
        self._may_be_restored: set[_Frameshift] = set()

    def join(self, frameshifts: list[_Frameshift]) -> None:
        by_sample = defaultdict(list)
        for frameshift in frameshifts:
            for sample in frameshift.indel.carriers:
                by_sample[sample].append(frameshift)
        for sample, carried in by_sample.items():
            if len(carried) > 1:
                self._read_sample(sample, carried)
        for frameshift, runs in self._runs_of.items():
            frameshift.entry.flags += (Flag.FRAME_RESTORED,)
            frameshift.entry.is_undone = self._samples_restored[frameshift] == len(frameshift.indel.carriers)
            frameshift.indel.allele.joints += [self._joint(frameshift, run) for run in runs]
        for frameshift in self._may_be_restored:
            frameshift.entry.flags += (Flag.FRAME_MAY_BE_RESTORED,)

    def _read_sample(self, sample: int, carried: list[_Frameshift]) -> None:
        """Read each frameshift together with the sample's sound ones. A weak call changes only itself."""
        sound = {each for each in carried if sample in each.indel.sound_carriers}
        if not sound:
            return
        subjects = [sound, *({each} for each in carried if each not in sound)]
        for judged in subjects:
            together = [each for each in carried if each in sound or each in judged]
            self._find_restored(sample, together, judged)
            self._find_unphased_pairs(sample, together, judged)

    def _find_restored(self, sample: int, together: list[_Frameshift], judged: set[_Frameshift]) -> None:
        """Note the runs that those in `judged` lie in, and which of them are restored on every copy."""
        order = {each: place for place, each in enumerate(together)}
        homozygous = [each for each in together if each.indel.is_on_all_haplotypes(sample)]
        # The first key stands for every haplotype. An unphased indel has a phase set of its own.
        haplotypes: dict[tuple[object, int], list[_Frameshift]] = {(None, 0): []}
        for each in together:
            if not each.indel.is_on_all_haplotypes(sample):
                for haplotype in each.indel.haplotypes(sample):
                    haplotypes.setdefault((each.indel.phase_set(sample) or each, haplotype), []).append(each)

        restored = set()
        copies: Counter[tuple[_Frameshift, object]] = Counter()
        for (phase_set, _), heterozygous in haplotypes.items():
            for run in self._runs(sorted([*homozygous, *heterozygous], key=order.__getitem__)):
                for each in judged.intersection(run):
                    self._runs_of[each][run] = None
                    copies[each, phase_set] += 1
                    if phase_set is None or copies[each, phase_set] == len(each.indel.haplotypes(sample)):
                        restored.add(each)
        self._samples_restored.update(restored)

    def _runs(self, haplotype: list[_Frameshift]) -> Iterator[_Run]:
        first = 0
        while first < len(haplotype):
            past, growth = first + 1, haplotype[first].growth
            if past < len(haplotype) and haplotype[first].reaches(haplotype[past]):
                while growth % 3 and past < len(haplotype):
                    growth += haplotype[past].growth
                    past += 1
            run = tuple(haplotype[first:past])
            if growth % 3 == 0 and self._effect(run):
                yield run
                first = past
            else:
                first += 1

    def _find_unphased_pairs(
        self, sample: int, together: list[_Frameshift], judged: set[_Frameshift]
    ) -> None:
        """Note those in `judged` that another would restore, if the two were in cis."""
        heterozygous = [each for each in together if not each.indel.is_on_all_haplotypes(sample)]
        for place, first in enumerate(heterozygous):
            phase_set = first.indel.phase_set(sample)
            for second in heterozygous[place + 1 :]:
                if not first.reaches(second):
                    break
                unflagged = judged.intersection((first, second)) - self._may_be_restored
                is_phased = phase_set is not None and phase_set == second.indel.phase_set(sample)
                if not unflagged or is_phased or first.indel.record is second.indel.record:
                    continue
                if (first.growth + second.growth) % 3 == 0 and self._effect((first, second)):
                    self._may_be_restored |= unflagged

    def _effect(self, run: _Run) -> Effect | None:
        if run not in self._effects:
            self._effects[run] = restored_frame(self._transcript, [each.entry.effect for each in run])
        return self._effects[run]

    def _joint(self, frameshift: _Frameshift, run: _Run) -> Joint:
        effect = self._effect(run)
        assert effect
        entry = new_entry(frameshift.entry.isoform, effect, frameshift.indel.gene.requested)
        return Joint(entry, tuple(other.indel.name for other in run if other is not frameshift))
