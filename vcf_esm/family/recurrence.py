"""Counts the unrelated families of a VCF that share an allele, which marks artefacts and local variants."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from vcf_esm.family.pedigree import Pedigree
from vcf_esm.vcf.record import Record

MIN_FAMILIES = 3
MIN_SHARE = 0.05
"""An allele is recurrent if this many other families carry it, and this share of them."""

# A column whose GT has an allele other than REF. GT comes first in a column.
_CARRIER = re.compile(rb"[0./|]*[1-9][\d./|]*")


class Recurrence(NamedTuple):
    carriers: int
    """The families, other than the proband's, in which someone carries the allele."""
    families: int
    """All the VCF's families but the proband's. A sample that the pedigree lacks is a family of its own."""

    @property
    def is_recurrent(self) -> bool:
        return self.carriers >= max(MIN_FAMILIES, MIN_SHARE * self.families)


class Cohort:
    """The families of one VCF's samples."""

    def __init__(self, samples: Sequence[str], pedigree: Pedigree) -> None:
        heads = {person.name: family[0].name for family in pedigree.families for person in family}
        self._family_by_name = {name: name for name in samples} | heads
        self._family_by_column = [self._family_by_name[name] for name in samples]
        self._families = set(self._family_by_column)
        self._last: tuple[Record, int, set[str]] | None = None

    def recurrence(self, record: Record, alt_number: int, proband: str) -> Recurrence:
        """Count the other families that carry an ALT. Asking for several probands in a row reads it once."""
        own = self._family_by_name.get(proband)
        families = len(self._families) - (own in self._families)
        if not families:
            return Recurrence(0, 0)
        if self._last is None or self._last[0] is not record or self._last[1] != alt_number:
            self._last = record, alt_number, self._carriers(record, alt_number)
        carriers = self._last[2]
        return Recurrence(len(carriers) - (own in carriers), families)

    def _carriers(self, record: Record, alt_number: int) -> set[str]:
        if record.format_keys[:1] != ["GT"]:
            return set()
        columns = bytes(record).split(b"\t")[9:]
        carriers = set()
        for family, genotype in zip(self._family_by_column, map(_CARRIER.match, columns), strict=False):
            if genotype and alt_number in _alts(genotype[0]):
                carriers.add(family)
        return carriers


@lru_cache(256)
def _alts(genotype: bytes) -> set[int]:
    return set(map(int, re.findall(rb"\d{1,9}", genotype)))
