"""The population frequencies that were imported from one sites VCF."""

import struct
from bisect import bisect_right
from collections.abc import Sequence
from functools import cache, cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vcf_esm.base.database import Format
from vcf_esm.knowledge.allele_store import FOLDER, TABLES, AlleleStore
from vcf_esm.knowledge.alleles import Change
from vcf_esm.knowledge.frequencies import Doubt, Frequency

ALL_FREQUENCY_STORES = f"{FOLDER}/frequencies-*.sqlite"
RAREST_KEPT_EVERYWHERE = 1e-4
"""The ranking treats all frequencies up to this one alike, so far from exons only commoner ones are kept."""
DOUBTS = (Doubt.NONE, Doubt.FEW_ALLELES, Doubt.FAILED_SITE)
"""By the number that is stored."""
MOST_HOMOZYGOTES = 2**16 - 2
_UNPACK = struct.Struct("<HBH").unpack


class FrequencyStore(AlleleStore):
    FORMAT = Format(
        name="frequency store",
        application_id=0x45534D46,
        version=1,
        tables=TABLES,
        remedy="Delete it, and run `vcf-esm setup` or `vcf-esm cache import-frequencies` again.",
    )
    # The count of homozygotes is stored plus 1, and as 0 if the file has none.
    VALUES = np.dtype([("frequency", "<u2"), ("doubt", "u1"), ("homozygotes", "<u2")])

    @staticmethod
    def precedence(values: NDArray[Any]) -> NDArray[Any]:
        """A frequency that is in no doubt comes first, and then the highest."""
        exponents, digits = np.divmod(values["frequency"].astype(np.int64), 1024)
        exponents[digits == 0] = 63
        order: NDArray[Any] = (values["doubt"].astype(np.int64) << 16) + 1024 * exponents - digits
        return order

    def look_up(self, contig: str, spellings: Sequence[Change]) -> Frequency | None:
        values = self.find(contig, spellings)
        if values is not None:
            code, doubt, homozygotes = _UNPACK(values)
            count = homozygotes - 1 if homozygotes else None
            return Frequency(decode_frequency(code), self.source.name, DOUBTS[doubt], count)
        position, removed, added = spellings[0]
        if len(removed) == len(added) > 1:
            return self._of_rarest_snv(contig, position, removed, added)
        if contig in self.origins and not self._is_kept_whole(self.origins[contig] + position):
            return Frequency(None, self.source.name, Doubt.NOT_KEPT)
        return None

    def _of_rarest_snv(self, contig: str, start: int, removed: str, added: str) -> Frequency | None:
        """Look up an MNV by its SNVs. Some callers join neighbouring SNVs, which gnomAD lists one by one."""
        frequencies = []
        for position, (ref, alt) in enumerate(zip(removed, added, strict=True), start):
            if ref != alt:
                found = self.look_up(contig, [(position, ref, alt)])
                if found is None or found.value is None:
                    return found
                frequencies.append(found)
        rarest = min(frequencies, key=lambda each: each.value or 0)
        doubts = [each.doubt for each in frequencies if each.doubt is not Doubt.NONE]
        return rarest._replace(doubt=doubts[0]) if doubts else rarest

    def describe(self) -> str:
        if self.about["is_whole"]:
            return super().describe()
        return f"{super().describe()} (all near exons, and elsewhere those over {RAREST_KEPT_EVERYWHERE})"

    def _is_kept_whole(self, locus: int) -> bool:
        return bool(self.about["is_whole"] or bisect_right(self._whole_spans, locus) % 2)

    @cached_property
    def _whole_spans(self) -> memoryview:
        """The starts and ends, in turn, of the stretches from which no allele was left out."""
        return self.loci("whole spans").data


def encode_frequencies(frequencies: NDArray[np.float64]) -> NDArray[np.uint16]:
    """Three significant digits: the code of 1.19e-2 is 1024 * 2 + 119. The code of 0 is 0."""
    positive = np.maximum(frequencies, 1e-30)
    exponents = -np.floor(np.log10(positive))
    digits = np.rint(positive * 10 ** (exponents + 2))
    return np.where(frequencies > 0, 1024 * exponents + digits, 0).astype(np.uint16)


@cache
def decode_frequency(code: int) -> float:
    exponent, digits = divmod(code, 1024)
    return float(digits / 10 ** (exponent + 2))
