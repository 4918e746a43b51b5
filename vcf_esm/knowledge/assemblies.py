"""Telling whether imported data is of the same assembly as a reference."""

from collections.abc import Iterable

import numpy as np

from vcf_esm.reference.contigs import MITOCHONDRION, canonical_name
from vcf_esm.reference.index import TranscriptIndex
from vcf_esm.reference.layout import CONTIG_SHIFT
from vcf_esm.vcf.block import Block
from vcf_esm.vcf.header import decode

Base = tuple[str, int, str]
"""A contig's canonical name, a position from 0, and the base that a file has there."""
_FEWEST_MISMATCHES, _LARGEST_SHARE, _ENOUGH_CHECKED = 5, 0.1, 1000


class RefCheck:
    """Compares a sample of a file's REF bases with a reference."""

    def __init__(self, index: TranscriptIndex) -> None:
        self.index = index
        self._checked = self._differing = 0

    def rows_to_check(self, block: Block) -> list[int]:
        """List the records at which the reference has sequence, until enough have been checked."""
        if self._checked == _ENOUGH_CHECKED:
            return []
        contigs, counts = block.contig_runs()
        numbers = [self.index.contig_numbers.get(canonical_name(decode(contig)), 0) for contig in contigs]
        starts = (np.repeat(numbers, counts) << CONTIG_SHIFT) + block.positions - 1
        rows: list[int] = np.flatnonzero(self.index.has_sequence(starts)).tolist()
        return rows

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

    @property
    def is_confirmed(self) -> bool:
        """Whether the REFs were seen to fit. A file that lies outside the reference's genes only passes."""
        return self._checked > 0 and self._differing <= _LARGEST_SHARE * self._checked

    def __str__(self) -> str:
        return f"REF differs in {self._differing:,} of the {self._checked:,} records that were checked"
