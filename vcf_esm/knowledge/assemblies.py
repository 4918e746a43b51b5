"""Telling whether imported data is of the same assembly as a reference."""

import re
from collections.abc import Iterable

from vcf_esm.reference.contigs import MITOCHONDRION, assemblies_named, assembly_of, canonical_name
from vcf_esm.reference.index import TranscriptIndex
from vcf_esm.vcf.header import Header

Base = tuple[str, int, str]
"""A contig's canonical name, a position from 0, and the base that a file has there."""
_FEWEST_MISMATCHES, _LARGEST_SHARE, _ENOUGH_CHECKED = 5, 0.1, 1000


class RefCheck:
    """Compares a sample of a file's REF bases with a reference."""

    def __init__(self, index: TranscriptIndex) -> None:
        self.index = index
        self._checked = self._differing = 0

    def passes(self, bases: Iterable[Base]) -> bool:
        """Check these too, and say whether the file may still be of the reference's assembly."""
        for contig, position, base in bases:
            number = self.index.contig_numbers.get(contig)
            # The mitochondrion of hg19 is another sequence, in files that are otherwise right.
            if number is None or contig == MITOCHONDRION or self._checked == _ENOUGH_CHECKED:
                continue
            expected = self.index.fetch(number, position, position + 1)
            if expected != "N":
                self._checked += 1
                self._differing += expected != base
        return self._differing < _FEWEST_MISMATCHES or self._differing <= _LARGEST_SHARE * self._checked

    def __str__(self) -> str:
        return f"REF differs in {self._differing:,} of the {self._checked:,} records that were checked"


def declared_assembly(header: Header) -> str | None:
    """The assembly that a header's contig lengths point to, or else the only one that it names."""
    lengths = {canonical_name(contig): length for contig, length in header.contig_lengths().items()}
    if by_lengths := assembly_of(lengths):
        return by_lengths
    named: set[str] = set()
    for line in header.meta_lines:
        if re.match(r"##(reference|assembly|genome|contig)[\w-]*=", line, re.IGNORECASE):
            # A folder may be named for another assembly than the file in it.
            named |= assemblies_named(line.rpartition("/")[2]) or assemblies_named(line)
    return named.pop() if len(named) == 1 else None
