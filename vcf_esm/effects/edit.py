"""An allele as the change it makes to the chromosome, whatever its spelling."""

from collections.abc import Callable
from typing import NamedTuple

from vcf_esm.effects.codons import reverse_complement
from vcf_esm.effects.sequences import difference

Fetch = Callable[[int, int], str]
"""The bases of a contig from start to end, with N for those that are not known."""

_FETCH_STEP = 32


class Edit(NamedTuple):
    start: int
    ref: str
    alt: str
    slack: int = 0
    """How far an insertion or deletion can slide to the right and still give the same chromosome."""

    @property
    def end(self) -> int:
        return self.start + len(self.ref)

    def slid(self, distance: int) -> "Edit":
        if not distance:
            return self
        turn = distance % (len(self.ref) or len(self.alt))
        return Edit(
            self.start + distance,
            self.ref[turn:] + self.ref[:turn],
            self.alt[turn:] + self.alt[:turn],
            self.slack - distance,
        )

    def on_minus_strand(self) -> "Edit":
        start, ref, alt, _ = self.slid(self.slack) if self.slack else self
        return Edit(-start - len(ref), reverse_complement(ref), reverse_complement(alt), self.slack)


def normalize(start: int, ref: str, alt: str, fetch: Fetch) -> Edit:
    """Trim the bases that the alleles share, and move an insertion or deletion as far left as it goes."""
    skipped, ref, alt = difference(ref, alt)
    start += skipped
    if ref and alt:
        return Edit(start, ref, alt)
    unit, end = ref or alt, start + len(ref)
    left = _repeat_length(unit[::-1], lambda done: fetch(start - done - _FETCH_STEP, start - done)[::-1])
    right = _repeat_length(unit, lambda done: fetch(end + done, end + done + _FETCH_STEP))
    return Edit(start, ref, alt, right).slid(-left)


def _repeat_length(unit: str, flank: Callable[[int], str]) -> int:
    """`flank` gives the next bases, after as many as it is told."""
    length = 0
    while True:
        for base in flank(length):
            if base != unit[length % len(unit)] or base == "N":
                return length
            length += 1
