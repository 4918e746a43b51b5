"""Reads a VCF's candidates. A raw VCF is annotated on the way, from the cache alone."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from vcf_esm.base.files import StrPath
from vcf_esm.base.text import printable
from vcf_esm.effects.noncoding import SPLICE_REGION
from vcf_esm.effects.sequences import difference
from vcf_esm.family.checks import SampleChecker
from vcf_esm.knowledge.external import ExternalReader
from vcf_esm.pipeline.annotator import Annotator
from vcf_esm.pipeline.entry import Allele
from vcf_esm.pipeline.finder import RecordFinder
from vcf_esm.pipeline.mapper import LAST_POSITION
from vcf_esm.prioritize.builder import CandidateBuilder
from vcf_esm.prioritize.candidate import Alert, Candidate, Site
from vcf_esm.prioritize.joints import PHASE_FLAGS
from vcf_esm.prioritize.panel import Panel
from vcf_esm.prioritize.remap import map_site
from vcf_esm.prioritize.results import Omission
from vcf_esm.prioritize.samples import Samples
from vcf_esm.prioritize.sites import SiteReader
from vcf_esm.reference.contigs import MITOCHONDRION, canonical_name
from vcf_esm.reference.index import CONTIG_SHIFT
from vcf_esm.results.decoder import Decoder
from vcf_esm.results.fields import JOINT_KEY
from vcf_esm.results.provenance import Run
from vcf_esm.results.types import AlleleResult
from vcf_esm.vcf.block import Block
from vcf_esm.vcf.header import Header, decode, encode
from vcf_esm.vcf.reader import VcfReader
from vcf_esm.vcf.record import Record
from vcf_esm.vcf.structural import StructuralType, structural_alleles

AlleleKey = tuple[str, int, str, str]
_PLAIN_BYTES = bytes([ord("\t"), *range(ord(" "), ord("~") + 1)])
NO_ALLELE = (".", "*", "<*>", "<NON_REF>", "<X>")


@dataclass(frozen=True)
class Reading:
    """What the VCFs of one report are read with."""

    samples: Samples
    builder: CandidateBuilder
    annotator: Annotator | None
    """None if every input is annotated, and the cache lacks its reference."""
    checker: SampleChecker
    panel: Panel | None
    assembly: str | None
    max_frequency: float


@dataclass
class FileCandidates:
    """What one VCF gave."""

    path: StrPath
    sites: SiteReader
    candidates: list[Candidate] = field(default_factory=list)
    records: int = 0
    omissions: Counter[Omission] = field(default_factory=Counter)
    common: set[AlleleKey] = field(default_factory=set)
    """The alleles that were left out for their frequency."""
    notes: list[str] = field(default_factory=list)

    @property
    def samples(self) -> list[str]:
        """Those whose calls were read."""
        return list(self.sites.places)


def printable_header(header: Header) -> Header:
    return Header([printable(line).rstrip() for line in header.meta_lines], printable(header.column_line))


def allele_key(contig: str, position: int, ref: str, alt: str) -> AlleleKey:
    """Name an allele in a way that does not depend on its padding, or on the contig's spelling."""
    skipped, removed, added = difference(ref, alt)
    return canonical_name(contig), position + skipped, removed, added


class VcfInput:
    """One VCF, which is read once."""

    def __init__(
        self, path: StrPath, reader: VcfReader, run: Run | None, external: ExternalReader, reading: Reading
    ) -> None:
        """`run` is the one whose fields the VCF has; None if it is to be annotated."""
        self._reader, self._run, self._external, self._reading = reader, run, external, reading
        self._header = printable_header(reader.header)
        name = printable(reader.source.name)
        self._sites = SiteReader(self._header, name, reading.samples, reading.assembly)
        self._found = FileCandidates(path, self._sites)
        self._records_counted = 0

    def read(self) -> FileCandidates:
        if self._run:
            self._read_annotated(Decoder(self._run))
        elif self._reading.annotator:
            self._read_raw(self._reading.annotator)
        found = self._found
        found.omissions[Omission.NON_CODING_RECORD] = found.records - self._records_counted
        return found

    def _read_raw(self, annotator: Annotator) -> None:
        finder = RecordFinder(self._reader, annotator.mapper, also=self._non_coding_rows_to_read)
        for batch in finder.batches("Reading"):
            kept = [
                mapped
                for mapped in batch
                if any(map(_has_neighbour, mapped.alleles))
                or not self._omit_if_common(mapped.record, is_coding=bool(mapped.alleles))
            ]
            annotator.score(kept, compute=False)
            for mapped in kept:
                by_number = {result.number: result for result in annotator.results(mapped)}
                record = printable_record(bytes(mapped.record).rstrip(b"\n"))
                self._add(record, [by_number.get(number + 1) for number in range(len(record.alts))])
        self._found.notes += finder.warnings()

    def _read_annotated(self, decoder: Decoder) -> None:
        for block in self._reader.blocks():
            is_wanted = self._non_coding_rows_to_read(block)
            is_wanted[block.rows_holding(b"ESM_STATUS=").astype(int)] = True
            for row in np.flatnonzero(is_wanted).tolist():
                record = printable_record(block.line(row))
                has_neighbour = any(word in record.info for word in (JOINT_KEY, *PHASE_FLAGS))
                if not has_neighbour and self._omit_if_common(record, is_coding="ESM_STATUS=" in record.info):
                    continue
                try:
                    results, was_split = decoder.decode(record)
                except ValueError as error:
                    reason = (
                        f"its ESM fields do not fit the record and the header ({error}). Annotate it again"
                    )
                    raise block.fault(row, reason) from None
                self._add(record, results, was_split)

    def _non_coding_rows_to_read(self, block: Block) -> NDArray[np.bool_]:
        """Count and check a block, and mark the rows that may be candidates without changing a protein."""
        self._found.records += len(block)
        self._reading.checker.add(block, self._header.samples)
        is_wanted = self._external.rows_of_interest(block)
        is_wanted[block.rows_with_symbolic_alts()] = True
        contigs, run_lengths = block.contig_runs()
        names = [canonical_name(decode(contig)) for contig in contigs]
        is_wanted |= np.repeat([name == MITOCHONDRION for name in names], run_lengths)
        if self._reading.annotator:
            index = self._reading.annotator.mapper.index
            numbers = np.repeat([index.contig_numbers.get(name, 0) for name in names], run_lengths)
            starts = (numbers << CONTIG_SHIFT) + np.minimum(block.positions, LAST_POSITION) - 1
            first, past = index.overlaps(starts - SPLICE_REGION, starts + block.ref_lengths + SPLICE_REGION)
            is_wanted |= first < past
        return is_wanted

    def _omit_if_common(self, record: Record, *, is_coding: bool) -> bool:
        """Count a record as left out if all of its ALTs are common, which most are. Return whether it was."""
        numbers = [number for number, alt in enumerate(record.alts, 1) if alt not in NO_ALLELE]
        for number in numbers:
            if not self._external.read_rarity(record, number).is_commoner_than(self._reading.max_frequency):
                return False
        if is_coding:
            self._records_counted += 1
            self._found.omissions[Omission.COMMON] += len(numbers)
        for number in numbers:
            self._found.common.add(
                allele_key(record.contig, record.position, record.ref, record.alts[number - 1])
            )
        return True

    def _add(self, record: Record, results: Sequence[AlleleResult | None], was_split: bool = False) -> None:
        candidates: list[Candidate] = []
        neutral = 0
        for number, result in enumerate(results, 1):
            if record.alts[number - 1] in NO_ALLELE:
                continue
            label = result.label if was_split and result and result.genes else None
            external = self._external.read(record, number, label)
            for site in self._sites.read(record, number, external):
                if site.structural and site.structural.type is StructuralType.LOH:
                    neutral += 1
                else:
                    candidates += self._candidates(site, self._result_for(site, record, number, result))
        kept = [each for each in candidates if each.status or each.alerts or each.is_in_rna_gene]
        if neutral or any(each.status or each.alerts for each in kept):
            self._found.omissions[Omission.LOSS_OF_HETEROZYGOSITY] += neutral
            self._records_counted += 1
            self._found.omissions[Omission.NON_CODING_ALT] += len(candidates) - len(kept)
        self._found.candidates += kept

    def _result_for(
        self, site: Site, record: Record, alt_number: int, result: AlleleResult | None
    ) -> AlleleResult | None:
        """Annotate a CNV again if it is another thing in this site's carriers than in the VCF as a whole."""
        annotator = self._reading.annotator
        if not site.structural or not annotator or site.structural == structural_alleles(record)[alt_number]:
            return result
        mapped = map_site(annotator.mapper, site)
        annotator.score([mapped], compute=False)
        return next(iter(annotator.results(mapped)), None)

    def _candidates(self, site: Site, result: AlleleResult | None) -> Iterator[Candidate]:
        builder, panel = self._reading.builder, self._reading.panel
        coding = builder.coding(site, result) if result else []
        coding_genes = {candidate.change.gene_id for candidate in coding}
        is_in_region = panel is not None and panel.region_of(site) is not None
        for candidate in [*coding, *builder.non_coding(site, coding_genes)]:
            if is_in_region:
                candidate = replace(candidate, alerts=(*candidate.alerts, Alert.PANEL_REGION))
            yield candidate


def _has_neighbour(allele: Allele) -> bool:
    """Whether a common allele must be kept, because it may change what a rare one means."""
    return bool(allele.joints) or any(flag in PHASE_FLAGS for entry in allele.entries for flag in entry.flags)


def printable_record(line: bytes) -> Record:
    if line.translate(None, _PLAIN_BYTES):
        line = encode(printable(line))
    record = Record(line)
    record.info = record.info.strip()
    return record
