"""Finding the few records of a VCF that touch a coding sequence, and mapping them."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from enum import IntEnum, auto

import numpy as np
from numpy.typing import NDArray

from vcf_esm.base.text import counted, printable
from vcf_esm.effects.placement import STRUCTURAL_LENGTH
from vcf_esm.effects.spans import SPLICE_SITE
from vcf_esm.effects.terms import Status
from vcf_esm.errors import MalformedInputError
from vcf_esm.pipeline.assembly import AssemblyCheck
from vcf_esm.pipeline.entry import MappedRecord
from vcf_esm.pipeline.joint import with_joint_changes
from vcf_esm.pipeline.mapper import LAST_POSITION, Mapper
from vcf_esm.pipeline.stretches import Candidate, ScannedBlock, Stretch, cut_into_stretches
from vcf_esm.reference.contigs import MITOCHONDRION, canonical_name
from vcf_esm.reference.index import CONTIG_SHIFT, REACH, Loci
from vcf_esm.vcf.block import Block
from vcf_esm.vcf.header import decode
from vcf_esm.vcf.reader import VcfReader
from vcf_esm.vcf.record import Record

# So many unreadable coding records say enough about a file of any length.
_UNREADABLE_TO_JUDGE_BY = 20
RecordTest = Callable[[Record], bool]
RowTest = Callable[[Block], NDArray[np.bool_]]


class Verdict(IntEnum):
    """What mapping showed of a record, as far as the checks of the whole input need it."""

    NOT_CODING = auto()
    REF_MATCHES = auto()
    REF_DIFFERS = auto()
    REF_NOT_CHECKED = auto()
    UNREADABLE = auto()


def map_candidate(mapper: Mapper, candidate: Candidate, record: Record) -> MappedRecord:
    if not candidate.contig:
        return MappedRecord(record, [])
    exons = mapper.index.exons_in(candidate.first_exon, candidate.past_exon)
    return MappedRecord(record, mapper.map(candidate.contig, record, exons))


def verdict_on(mapped: MappedRecord) -> Verdict:
    record, alleles = mapped
    if not alleles:
        return Verdict.NOT_CODING
    statuses = [allele.genes[0].entries[0].status for allele in alleles]
    if Status.UNREADABLE in statuses:
        return Verdict.UNREADABLE
    if not record.alts[alleles[0].number - 1].isalpha():
        return Verdict.REF_NOT_CHECKED
    if statuses[0] is Status.REF_MISMATCH:
        return Verdict.REF_DIFFERS
    return Verdict.REF_MATCHES


class RecordFinder:
    """Scans one VCF for records near coding exons, and checks the file as a whole."""

    def __init__(
        self,
        reader: VcfReader,
        mapper: Mapper,
        also: RowTest | None = None,
        wanted: RecordTest | None = None,
    ) -> None:
        """`also` sees every block, in order, and marks records to hand on even if they are not coding.

        A record that is not `wanted` is treated as if it were not coding.
        """
        self.reader, self.wanted = reader, wanted
        self.assembly = AssemblyCheck(reader.header, mapper.index, reader.source.name)
        self.records_by_contig: Counter[str] = Counter()
        self.is_sorted = True
        self._mapper = mapper
        self._also = also
        self._contig_numbers = mapper.index.contig_numbers
        self._mitochondrion = self._contig_numbers.get(MITOCHONDRION)
        self._contigs_seen: dict[bytes, tuple[str, int]] = {}
        self._last_positions: dict[bytes, int] = {}
        self._last_contig = b""
        self._coding_records = self._unreadable_records = 0
        self._first_unreadable: Record | None = None
        gene_ends = mapper.index.gene_extents[1][mapper.index.exon_table[2]]
        # By a number of exons: where the genes of all these have ended.
        self._gene_ends = np.maximum.accumulate(np.append(0, gene_ends))

    def batches(self, activity: str) -> Iterator[list[MappedRecord]]:
        """Give the coding records and those that `also` marks, mapped, in the order of the file."""
        for stretch in self.stretches(activity, keeps_text=False):
            self.assembly.count_sampled(stretch.sampled_refs)
            yield from with_joint_changes(self._mapped(stretch), self.reader.header.samples)
        self.conclude()

    def stretches(self, activity: str, *, keeps_text: bool = True) -> Iterator[Stretch]:
        """Give the file unmapped. The caller passes each stretch to `count`, and then calls `conclude`."""
        scanned = map(self._scan, self.reader.blocks(activity))
        has_samples = bool(self.reader.header.samples)
        return cut_into_stretches(scanned, keeps_genes_whole=has_samples, keeps_text=keeps_text)

    def count(self, stretch: Stretch, verdicts: Iterable[Verdict]) -> None:
        """Add a stretch, with a verdict on each of its candidates, to the checks of the file."""
        self.assembly.count_sampled(stretch.sampled_refs)
        for candidate, verdict in zip(stretch.candidates, verdicts, strict=True):
            self._count(candidate, verdict)

    def conclude(self) -> None:
        """Refuse a file that is mostly unreadable, or on another assembly."""
        # Only coding records are read, and a few of them say little about a long file.
        total = self.records_by_contig.total()
        if self._unreadable_records >= _UNREADABLE_TO_JUDGE_BY:
            total = self._coding_records
        if self._first_unreadable and self._unreadable_records * 2 > total:
            reason = self._describe_unreadable(self._first_unreadable)
            raise MalformedInputError(f"{self.reader.source.name}: {reason}")
        self.assembly.conclude()

    @property
    def records_on_unknown_contigs(self) -> dict[str, int]:
        known = self._mapper.index.about.lengths
        return {name: n for name, n in self.records_by_contig.items() if canonical_name(name) not in known}

    def warnings(self) -> Iterator[str]:
        """Give the warnings about the input, once it has been read."""
        contigs = {name: canonical_name(name) for name in self.records_by_contig}
        unknown = self.records_on_unknown_contigs
        if unknown:
            names = ", ".join(name[:40] for name in list(unknown)[:5])
            if len(unknown) > 5:
                names += ", ..."
            yield f"{sum(unknown.values()):,} records lie on contigs that the reference lacks: {names}"
        if contigs and set(self._mapper.index.about.coding_contigs).isdisjoint(contigs.values()):
            yield "No record lies on a contig with coding genes in this reference, so nothing was annotated."
        yield from self.assembly.notes
        if self._first_unreadable:
            yield f"{self._describe_unreadable(self._first_unreadable)}."
        if self.assembly.other_mitochondria & contigs.keys():
            yield "Mitochondrial records are not scored: the VCF's chrM differs in length from the reference."
        if not self.is_sorted and self.reader.header.samples:
            yield "The records are not sorted, so alleles that act together in cis may not have been paired."

    def _scan(self, block: Block) -> ScannedBlock:
        contigs = self._number_contigs(block)
        loci = (contigs << CONTIG_SHIFT) + np.minimum(block.positions, LAST_POSITION) - 1
        is_snv = (block.ref_lengths == 1) & (block.alt_lengths == 1)
        reach = np.where(is_snv, SPLICE_SITE, REACH + block.alt_lengths)
        first_exons, past_exons = self._mapper.index.overlaps(loci - reach, loci + block.ref_lengths + reach)
        is_near = first_exons < past_exons
        # A structural allele can reach a gene from afar.
        is_near[block.rows_with_symbolic_alts()] = True
        is_near |= block.ref_lengths >= STRUCTURAL_LENGTH
        is_near &= contigs > 0
        is_asked_for = self._also(block) if self._also else np.zeros(len(block), bool)

        rows = np.flatnonzero(is_near | is_asked_for)
        candidates = map(
            Candidate,
            block.lines(rows),
            np.where(is_near[rows], contigs[rows], 0).tolist(),
            first_exons[rows].tolist(),
            past_exons[rows].tolist(),
            is_asked_for[rows].tolist(),
        )
        gene_ends = self._gene_ends[past_exons[rows]]
        return ScannedBlock(block, loci, rows, list(candidates), gene_ends, self.assembly.sample(block, loci))

    def _mapped(self, stretch: Stretch) -> Iterator[MappedRecord]:
        for candidate in stretch.candidates:
            record = Record(candidate.line)
            if candidate.contig and (self.wanted is None or self.wanted(record)):
                mapped = map_candidate(self._mapper, candidate, record)
                self._count(candidate, verdict_on(mapped))
            else:
                mapped = MappedRecord(record, [])
            if mapped.alleles or candidate.is_asked_for:
                yield mapped

    def _count(self, candidate: Candidate, verdict: Verdict) -> None:
        if verdict is Verdict.NOT_CODING:
            return
        self._coding_records += 1
        if verdict is Verdict.UNREADABLE:
            self._unreadable_records += 1
            self._first_unreadable = self._first_unreadable or Record(candidate.line)
        elif verdict is not Verdict.REF_NOT_CHECKED:
            is_mitochondrial = candidate.contig == self._mitochondrion
            self.assembly.count(candidate.line, verdict is Verdict.REF_MATCHES, is_mitochondrial)

    def _describe_unreadable(self, first: Record) -> str:
        alleles = printable(f"{first.ref[:20]}>{','.join(first.alts)[:20]}")
        return (
            f"{self._unreadable_records:,} of {counted(self._coding_records, 'coding record')} cannot "
            f"be scored, because an allele is not bases: the first is {alleles} at "
            f"{first.contig}:{first.position}. VCF writes an indel with the base before it"
        )

    def _number_contigs(self, block: Block) -> Loci:
        """Give each record its contig's number in the index, or 0 if the reference lacks the contig."""
        names, lengths = block.contig_runs()
        numbers = []
        for name, length in zip(names, lengths.tolist(), strict=True):
            if name not in self._contigs_seen:
                self._contigs_seen[name] = self._meet_contig(decode(name))
            text, number = self._contigs_seen[name]
            self.records_by_contig[text] += length
            numbers.append(number)
        if self.is_sorted:
            self._check_order(names, lengths, block.positions)
        return np.repeat(np.array(numbers, np.int64), lengths)

    def _meet_contig(self, name: str) -> tuple[str, int]:
        self.assembly.see_contig(name)
        if name in self.assembly.other_mitochondria:
            return name, 0
        return name, self._contig_numbers.get(canonical_name(name), 0)

    def _check_order(self, names: list[bytes], lengths: Loci, positions: Loci) -> None:
        for name, run in zip(names, np.split(positions, np.cumsum(lengths)[:-1]), strict=True):
            comes_again = name != self._last_contig and name in self._last_positions
            if comes_again or run[0] < self._last_positions.get(name, 0) or (run[1:] < run[:-1]).any():
                self.is_sorted = False
                return
            self._last_contig, self._last_positions[name] = name, run[-1]
