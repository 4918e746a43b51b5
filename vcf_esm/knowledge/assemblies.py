"""Telling whether imported data is of the same assembly as a reference."""

from collections.abc import Iterable

from vcf_esm.reference.contigs import MITOCHONDRION
from vcf_esm.reference.index import TranscriptIndex

Base = tuple[str, int, str]
"""A contig's canonical name, a position from 0, and the base that a file has there."""
_FEWEST_MISMATCHES, _LARGEST_SHARE = 5, 0.1


def mismatch(bases: Iterable[Base], index: TranscriptIndex) -> str:
    """The evidence that these bases are not the reference's. Empty if there is too little of it."""
    checked = differing = 0
    for contig, position, base in bases:
        number = index.contig_numbers.get(contig)
        # The mitochondrion of hg19 is another sequence, in files that are otherwise right.
        if number is None or contig == MITOCHONDRION:
            continue
        expected = index.fetch(number, position, position + 1)
        if expected != "N":
            checked += 1
            differing += expected != base
    if differing >= _FEWEST_MISMATCHES and differing > _LARGEST_SHARE * checked:
        return f"REF differs from the reference in {differing:,} of {checked:,} records that were checked"
    return ""
