"""Finding the few records of a VCF that touch a coding sequence, and mapping them."""

from collections import Counter
from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import NDArray

from vcf_esm.base.text import counted, printable
from vcf_esm.effects.spans import SPLICE_SITE
from vcf_esm.effects.terms import Status
from vcf_esm.errors import MalformedInputError
from vcf_esm.pipeline.assembly import AssemblyCheck
from vcf_esm.pipeline.entry import Allele, Batch, MappedRecord
from vcf_esm.pipeline.joint import HaplotypeWatch
from vcf_esm.pipeline.mapper import LAST_POSITION, Mapper
from vcf_esm.reference.contigs import MITOCHONDRION, canonical_name
from vcf_esm.reference.index import CONTIG_SHIFT, REACH, Loci
from vcf_esm.vcf.block import Block
from vcf_esm.vcf.header import decode
from vcf_esm.vcf.reader import VcfReader
from vcf_esm.vcf.record import Record
from vcf_esm.vcf.structural import SYMBOLIC

# Bounds the entries that are in memory at once.
_RECORDS_PER_BATCH = 512
_ENOUGH_TO_JUDGE = 20
_UNREADABLE, _REF_MISMATCH = Status.UNREADABLE, Status.REF_MISMATCH
RecordTest = Callable[[Record], bool]
RowTest = Callable[[Block], NDArray[np.bool_]]


class RecordFinder:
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
        self._mapper = mapper
        self._also = also
        self.assembly = AssemblyCheck(reader.header, mapper.index, reader.source.name)
        self.records_by_contig: Counter[str] = Counter()
        self.is_sorted = True
        self._numbers = mapper.index.contig_numbers
        self._mitochondrion = self._numbers.get(MITOCHONDRION)
        self._known: dict[bytes, tuple[str, int]] = {}
        self._last_positions: dict[bytes, int] = {}
        self._last_contig = b""
        self._coding_records = self._unreadable_records = 0
        self._first_unreadable: Record | None = None

    def batches(self, activity: str) -> Iterator[Batch]:
        with HaplotypeWatch(self.reader.header.samples) as watch:
            for block in self.reader.blocks(activity):
                for batch, locus in self._batches_of(block):
                    yield from watch.release(batch, locus)
            self._refuse_if_mostly_unreadable()
            self.assembly.conclude()
            yield from watch.release([], None)

    @property
    def records_on_unknown_contigs(self) -> dict[str, int]:
        known = self._mapper.index.about.lengths
        return {name: n for name, n in self.records_by_contig.items() if canonical_name(name) not in known}

    def warnings(self) -> Iterator[str]:
        """Once the input is read."""
        contigs = {name: canonical_name(name) for name in self.records_by_contig}
        if unknown := self.records_on_unknown_contigs:
            names = ", ".join(name[:40] for name in list(unknown)[:5]) + ", ..." * (len(unknown) > 5)
            yield f"{sum(unknown.values()):,} records lie on contigs that the reference lacks: {names}"
        if contigs and set(self._mapper.index.about.coding_contigs).isdisjoint(contigs.values()):
            yield "No record lies on a contig with coding genes in this reference, so nothing was annotated."
        yield from self.assembly.notes
        if self._first_unreadable:
            yield f"{self._about_unreadable(self._first_unreadable)}."
        if self.assembly.other_mitochondria & contigs.keys():
            yield "Mitochondrial records are not scored: the VCF's chrM differs in length from the reference."
        if not self.is_sorted and self.reader.header.samples:
            yield "The records are not sorted, so alleles that act together in cis may not have been paired."

    def _batches_of(self, block: Block) -> Iterator[tuple[Batch, tuple[str, int]]]:
        """Each batch with the contig and position that it ends at."""
        contigs = self._contig_numbers(block)
        starts = (contigs << CONTIG_SHIFT) + np.minimum(block.positions, LAST_POSITION) - 1
        self.assembly.sample(block, starts)
        reach = np.where(
            (block.ref_lengths == 1) & (block.alt_lengths == 1), SPLICE_SITE, REACH + block.alt_lengths
        )
        first, past = self._mapper.index.overlaps(starts - reach, starts + block.ref_lengths + reach)
        near = first < past
        # A symbolic allele reaches as far as its INFO says.
        near[block.rows_matching(SYMBOLIC)] = True
        near &= contigs > 0
        forced = self._also(block) if self._also else np.zeros(len(block), bool)
        rows = np.flatnonzero(near | forced)
        columns = (block.starts, block.ends, contigs, first, past, near, forced)

        batch: Batch = []
        text, copied = memoryview(block.text), 0
        for start, end, contig, first_exon, past_exon, is_near, is_forced in zip(
            *(column[rows].tolist() for column in columns), strict=True
        ):
            record = Record(block.text[start:end])
            alleles = self._map(record, contig, first_exon, past_exon) if is_near else []
            if alleles or is_forced:
                batch += [text[copied:start], MappedRecord(record, alleles)]
                copied = end + 1
                if len(batch) >= 2 * _RECORDS_PER_BATCH:
                    yield batch, (record.contig, record.position)
                    batch = []
        last = Record(block.line(-1))
        yield [*batch, text[copied:]], (last.contig, last.position)

    def _map(self, record: Record, contig: int, first_exon: int, past_exon: int) -> list[Allele]:
        if self.wanted and not self.wanted(record):
            return []
        exons = self._mapper.index.exons_in(first_exon, past_exon)
        alleles = self._mapper.map(contig, record, exons)
        if alleles:
            self._coding_records += 1
            for allele in alleles:
                if allele.genes[0].entries[0].status is _UNREADABLE:
                    self._unreadable_records += 1
                    self._first_unreadable = self._first_unreadable or record
                    return alleles
            if record.alts[alleles[0].number - 1].isalpha():
                matches = alleles[0].genes[0].entries[0].status is not _REF_MISMATCH
                self.assembly.count(record, matches, contig == self._mitochondrion)
        return alleles

    def _about_unreadable(self, first: Record) -> str:
        alleles = printable(f"{first.ref[:20]}>{','.join(first.alts)[:20]}")
        return (
            f"{self._unreadable_records:,} of {counted(self._coding_records, 'coding record')} cannot "
            f"be scored, because an allele is not bases: the first is {alleles} at "
            f"{first.contig}:{first.position}. VCF writes an indel with the base before it"
        )

    def _refuse_if_mostly_unreadable(self) -> None:
        """Only coding records are read, and a few of them say little about a long file."""
        is_sample = self._unreadable_records >= _ENOUGH_TO_JUDGE
        read = self._coding_records if is_sample else self.records_by_contig.total()
        if self._first_unreadable and self._unreadable_records * 2 > read:
            raise MalformedInputError(
                f"{self.reader.source.name}: {self._about_unreadable(self._first_unreadable)}"
            )

    def _contig_numbers(self, block: Block) -> Loci:
        """0 for a contig that the reference lacks."""
        names, lengths = block.contig_runs()
        numbers = []
        for name, length in zip(names, lengths.tolist(), strict=True):
            if name not in self._known:
                text = decode(name)
                self.assembly.see_contig(text)
                is_other = text in self.assembly.other_mitochondria
                self._known[name] = text, 0 if is_other else self._numbers.get(canonical_name(text), 0)
            text, number = self._known[name]
            self.records_by_contig[text] += length
            numbers.append(number)
        if self.is_sorted:
            self._check_order(names, lengths, block.positions)
        return np.repeat(np.array(numbers, np.int64), lengths)

    def _check_order(self, names: list[bytes], lengths: Loci, positions: Loci) -> None:
        for name, run in zip(names, np.split(positions, np.cumsum(lengths)[:-1]), strict=True):
            returns = name != self._last_contig and name in self._last_positions
            if returns or run[0] < self._last_positions.get(name, 0) or (run[1:] < run[:-1]).any():
                self.is_sorted = False
                return
            self._last_contig, self._last_positions[name] = name, run[-1]
