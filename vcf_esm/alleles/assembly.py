"""Noticing that a VCF is on another assembly than the reference."""

from vcf_esm.errors import WrongAssemblyError
from vcf_esm.reference.contigs import MITOCHONDRION, assembly_of, canonical_name
from vcf_esm.reference.index import About
from vcf_esm.vcf.header import Header
from vcf_esm.vcf.record import Record

_FEWEST_MISMATCHES = 5
_LARGEST_SHARE = 0.1
# Before the end of the file, a share of fewer records says too little.
_ENOUGH_CHECKED = 1000


class AssemblyCheck:
    def __init__(self, header: Header, about: About, name: str) -> None:
        self._about = about
        self._name = name
        self._checked = self._mismatches = 0
        self._example = ""
        lengths = {canonical_name(contig): length for contig, length in header.contig_lengths().items()}
        self._declared = assembly_of(lengths)
        differing = [c for c in about.coding_contigs if lengths.get(c, about.lengths[c]) != about.lengths[c]]
        self.has_other_mitochondrion = MITOCHONDRION in differing
        for contig in differing:
            if contig != MITOCHONDRION:
                raise self._fault(
                    f"its header gives {about.names[contig]} a length of {lengths[contig]:,}, "
                    f"and {about.genome} has {about.lengths[contig]:,}"
                )

    def count(self, record: Record, matches: bool) -> None:
        self._checked += 1
        if not matches:
            self._mismatches += 1
            self._example = self._example or f"{record.contig}:{record.position}"
            if self._checked >= _ENOUGH_CHECKED:
                self.conclude()

    def conclude(self) -> None:
        if self._mismatches >= _FEWEST_MISMATCHES and self._mismatches > _LARGEST_SHARE * self._checked:
            raise self._fault(
                f"REF differs from {self._about.genome} in {self._mismatches:,} of {self._checked:,} coding "
                f"records, first at {self._example}"
            )

    def _fault(self, evidence: str) -> WrongAssemblyError:
        ours = self._about.assembly
        other = "GRCh38" if ours == "GRCh37" else "GRCh37"
        if self._declared and self._declared != ours:
            likely = f"The VCF is on {self._declared}"
        elif ours:
            likely = f"The VCF may be on {other}" + (", whatever its header says" if self._declared else "")
        else:
            likely = "The VCF's assembly is unknown"
        return WrongAssemblyError(
            f"{self._name} is on another assembly than the reference: {evidence}. {likely}, "
            f"and the reference is {ours or 'on an unknown assembly'}."
        )
