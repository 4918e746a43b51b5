"""Noticing that a VCF is on another assembly than the reference."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from vcf_esm.errors import WrongAssemblyError
from vcf_esm.reference.contigs import (
    MITOCHONDRION,
    assemblies_named,
    assembly_of,
    canonical_name,
    other_assembly,
)
from vcf_esm.reference.index import CONTIG_SHIFT, Loci, TranscriptIndex
from vcf_esm.vcf.block import Block
from vcf_esm.vcf.header import Header, declared_id
from vcf_esm.vcf.record import Record

_FEWEST_MISMATCHES = 5
_LARGEST_SHARE = 0.1
# Before the end of the file, a share of fewer records says too little.
_ENOUGH_CHECKED = 1000
# One REF in four matches by chance. Few records of the wrong assembly are coding, so those count twice.
_MATCHES_THAT_CLEAR_A_NAME = 3
# The REFs of records that are not coding: how many are sampled at first, and then from each block.
_FIRST_SAMPLE, _SAMPLE_PER_BLOCK = 256, 4
# The index lacks the sequence between genes, so the sample is drawn from more rows than it needs.
_ROWS_PER_REF, _MOST_ROWS = 64, 4096
_LONGEST_REF = 100


class SampledRef(NamedTuple):
    line: bytes
    matches: bool


@dataclass
class _Tally:
    noun: str
    checked: int = 0
    mismatches: int = 0
    first: str = ""

    def add(self, line: bytes, matches: bool) -> None:
        self.checked += 1
        if matches:
            return
        self.mismatches += 1
        if not self.first:
            record = Record(line)
            self.first = f"{record.contig}:{record.position}"

    @property
    def matches(self) -> int:
        return self.checked - self.mismatches

    @property
    def is_doubtful(self) -> bool:
        return self.mismatches > _LARGEST_SHARE * self.checked

    @property
    def is_too_many(self) -> bool:
        return self.mismatches >= _FEWEST_MISMATCHES and self.is_doubtful

    def __str__(self) -> str:
        return f"REF differs in {self.mismatches:,} of {self.checked:,} {self.noun}, first at {self.first}"


class AssemblyCheck:
    """Compares a VCF's header and REFs with the reference.

    Every coding record's REF is checked, and a sample of the others wherever the index has the sequence.
    chrM is judged apart, because that of hg19 is another sequence in files that are otherwise right.
    """

    def __init__(self, header: Header, index: TranscriptIndex, name: str) -> None:
        self._index, self._name = index, name
        self._coding = _Tally("coding records")
        self._mitochondrial = _Tally("coding records")
        self._sampled = _Tally("records in and near genes")
        self._refs_sampled = 0
        lengths = header.contig_lengths()
        self._declared = assembly_of({canonical_name(contig): length for contig, length in lengths.items()})
        """The assembly whose contig lengths the header has."""
        self._named = None if self._declared else _other_assembly_named(header, index.about.assembly)
        """Failing that, another assembly than ours that the file names."""
        self._odd_length = ""
        self.other_mitochondria: set[str] = set()
        """The VCF's names for mitochondrial sequences of another length than the reference's."""
        for contig, length in lengths.items():
            self._check_length(contig, length)
        if self._declared and index.about.assembly not in (None, self._declared):
            # The reference may hold only other chromosomes than those with a length.
            raise self._fault("its header gives the contigs that assembly's lengths")

    def see_contig(self, written: str) -> None:
        """Note a contig of the records, since an accession's version names an assembly too."""
        if not self._declared and written.startswith("NC_"):
            self._named = self._named or other_assembly(written, self._index.about.assembly)

    def sample(self, block: Block, loci: Loci) -> list[SampledRef]:
        """Compare a few of a block's REFs with the genome. `count_sampled` takes the answers."""
        wanted = max(_FIRST_SAMPLE - self._refs_sampled, _SAMPLE_PER_BLOCK)
        rows = np.arange(0, len(block), len(block) // min(_ROWS_PER_REF * wanted, _MOST_ROWS) + 1)
        is_nuclear = loci[rows] >> CONTIG_SHIFT != self._index.contig_numbers.get(MITOCHONDRION)
        rows = rows[self._index.has_sequence(loci[rows]) & is_nuclear]
        sampled = []
        for row in rows[:: len(rows) // (wanted + 1) + 1].tolist():
            line = block.line(row)
            contig, start = divmod(int(loci[row]), 2**CONTIG_SHIFT)
            ref = Record(line).ref[:_LONGEST_REF]
            genome = self._index.fetch(contig, start, start + len(ref))
            if re.fullmatch("[ACGT]+", ref) and "N" not in genome:
                sampled.append(SampledRef(line, ref == genome))
        self._refs_sampled += len(sampled)
        return sampled

    def count_sampled(self, sampled: Iterable[SampledRef]) -> None:
        for line, matches in sampled:
            self._sampled.add(line, matches)
        if self._named and self._sampled.is_too_many:
            self.conclude()

    def count(self, line: bytes, matches: bool, is_mitochondrial: bool) -> None:
        """Count a coding record's REF, and refuse the file as soon as enough of them differ."""
        tally = self._mitochondrial if is_mitochondrial else self._coding
        tally.add(line, matches)
        if not matches and tally.checked >= _ENOUGH_CHECKED:
            self._judge_coding()

    def conclude(self) -> None:
        """Refuse the file if what has been seen puts it on another assembly."""
        self._judge_coding()
        coding, sampled = self._coding, self._sampled
        doubt = self._doubt()
        if self._named and (doubt or coding.matches + sampled.matches < _MATCHES_THAT_CLEAR_A_NAME):
            unproven = "too few REFs can be checked to show that the name is stale (if it is, correct it)"
            raise self._fault(f"it names {self._named}, and {doubt or unproven}")
        if doubt and self._odd_length:
            raise self._fault(f"{self._odd_length}; and {doubt}")
        if doubt and sampled.is_too_many:
            raise self._fault(doubt)

    @property
    def notes(self) -> list[str]:
        """The warnings for a file that was not refused."""
        if self._named:
            return [
                f"{self._name} names {self._named}, but its REFs are those of {self._index.about.assembly}."
            ]
        if self._sampled.is_doubtful and self._sampled.mismatches > self._coding.mismatches:
            return [f"{self._sampled}. Is {self._name} on another assembly?"]
        return []

    def _check_length(self, written: str, length: int) -> None:
        about, contig = self._index.about, canonical_name(written)
        if contig not in about.coding_contigs or length == about.lengths[contig]:
            return
        if contig == MITOCHONDRION:
            if length > about.lengths[contig] + 1:
                self.other_mitochondria.add(written)
            return
        ours = about.lengths[contig]
        evidence = f"its header gives {written} a length of {length:,}, and {about.genome} has {ours:,}"
        if assembly_of({contig: length}):
            raise self._fault(evidence)
        # A length of no known assembly proves little: PLINK writes the last record's position, plus 1.
        self._odd_length = evidence

    def _doubt(self) -> str:
        """Describe the REFs that cast doubt on the assembly, unless enough coding ones match."""
        if self._coding.matches >= _FEWEST_MISMATCHES and not self._coding.is_doubtful:
            return ""
        for tally in (self._sampled, self._coding):
            if tally.is_doubtful:
                return str(tally)
        return ""

    def _judge_coding(self) -> None:
        if self._coding.is_too_many:
            raise self._fault(str(self._coding))
        if self._mitochondrial.is_too_many:
            raise WrongAssemblyError(
                f"{self._name} has another mitochondrial sequence than the reference: {self._mitochondrial}. "
                "If it is hg19's, add ##contig=<ID=chrM,length=16571>, and those records will pass through."
            )

    def _fault(self, evidence: str) -> WrongAssemblyError:
        ours, theirs = self._index.about.assembly, self._declared or self._named
        if theirs and theirs != ours:
            likely = f"The VCF is on {theirs}"
        elif ours:
            other = "GRCh38" if ours == "GRCh37" else "GRCh37"
            likely = f"The VCF may be on {other}"
            if theirs:
                likely += ", whatever its header says"
        else:
            likely = "The VCF's assembly is unknown"
        return WrongAssemblyError(
            f"{self._name} is on another assembly than the reference: {evidence}. {likely}, "
            f"and the reference is {ours or 'on an unknown assembly'}."
        )


def _other_assembly_named(header: Header, ours: str | None) -> str | None:
    """Find an assembly other than ours that the header names, in its reference or its contigs."""
    claims = set()
    for line in header.meta_lines:
        if re.match(r"##(reference|assembly|genome)[\w-]*=", line, re.IGNORECASE):
            # A folder may be named for another assembly than the file in it.
            file_name = line.rpartition("/")[2]
            claims.add(file_name if assemblies_named(file_name) else line)
            continue
        contig = declared_id(line, "contig")
        if contig:
            claims.update(re.findall(r"\bassembly=([^,>]*)", line))
            if contig.startswith("NC_"):
                claims.add(contig)
    for claim in sorted(claims):
        other = other_assembly(claim, ours)
        if other:
            return other
    return None
