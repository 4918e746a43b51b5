"""A block of a sites VCF as columns, with a row for each ALT, so that no record is parsed in Python."""

import re
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from vcf_esm.knowledge.allele_store import BASES, SPELT_OUT
from vcf_esm.knowledge.alleles import trimmed
from vcf_esm.vcf.block import Block
from vcf_esm.vcf.header import FIXED_COLUMNS, decode

Rows = NDArray[np.intp]
_MISSING_NUMBERS = pa.array([".", "", "NA"])


class Sites:
    """`records` gives each allele's row in the block. Methods take and return one value for each allele."""

    def __init__(self, block: Block) -> None:
        self.block = block
        text = np.frombuffer(block.text, np.uint8)
        # Each cell is taken with the tab or line feed that ends it.
        ends = np.flatnonzero((text == ord("\t")) | (text == ord("\n"))) + 1
        offsets = np.concatenate([[0], ends])
        self._cells = pa.LargeStringArray.from_buffers(
            len(ends), pa.py_buffer(offsets), pa.py_buffer(block.text)
        )
        self._first_cells = offsets.searchsorted(block.starts)
        alt_lists = pc.split_pattern(pc.ascii_upper(self.column("ALT")), ",")
        self._alts = pc.ascii_trim_whitespace(alt_lists.flatten())
        first_alleles = alt_lists.offsets.to_numpy()
        self.alt_counts = np.diff(first_alleles)
        self.records: Rows = np.repeat(np.arange(len(block)), self.alt_counts)
        self._alt_places = np.arange(len(self.records)) - first_alleles[self.records]
        self._refs = pc.ascii_upper(self.column("REF"))

    def column(self, name: str) -> pa.Array:
        """One of the fixed columns, with a value for each record."""
        return pc.ascii_trim_whitespace(self._cells.take(self._first_cells + FIXED_COLUMNS.index(name)))

    def texts(self, key: str) -> pa.Array:
        """An INFO field, with a value for each record; empty where it is missing."""
        found = pc.extract_regex(self._info, rf"(?:^|;){re.escape(key)}=(?P<value>[^;]*)")
        return pc.struct_field(found, "value").fill_null(b"").cast(pa.large_string(), safe=False)

    def numbers(self, key: str, *, has_ref: bool = False, is_of_site: bool = False) -> NDArray[np.float64]:
        """A numeric INFO field. It is NaN where it is missing, or where its values do not match the ALTs.

        `has_ref` is for a field with a first value for REF, and `is_of_site` lets one value serve all ALTs.
        """
        lists = pc.split_pattern(self.texts(key), ",")
        firsts = lists.offsets.to_numpy()
        values = self._parsed(key, lists.flatten(), firsts)
        counts = np.diff(firsts)[self.records]
        matches = counts == self.alt_counts[self.records] + has_ref
        places = firsts[self.records] + np.where(matches, self._alt_places + has_ref, 0)
        if is_of_site:
            matches |= counts == 1
        return np.where(matches, values[places], np.nan)

    def changes(
        self, alleles: Rows
    ) -> tuple[Rows, NDArray[np.int64], NDArray[np.uint8], NDArray[np.object_]]:
        """Trim these alleles, and drop those that are not bases.

        Returns those that are left, with the position of each from 0, its code, and its spelling.
        """
        records = self.records[alleles]
        ref_numbers, alt_numbers = _base_numbers(self._refs)[records], _base_numbers(self._alts)[alleles]
        positions = self.block.positions[records] - 1
        codes = 4 * ref_numbers + alt_numbers
        spellings = np.full(len(alleles), None, object)
        is_kept = positions >= 0
        others = np.flatnonzero(np.maximum(ref_numbers, alt_numbers) == len(BASES))
        refs = self._refs.take(records[others]).cast(pa.large_binary()).to_pylist()
        alts = self._alts.take(alleles[others]).cast(pa.large_binary()).to_pylist()
        for place, position, ref, alt in zip(
            others.tolist(), positions[others].tolist(), refs, alts, strict=True
        ):
            if not (ref.isalpha() and alt.isalpha()):
                is_kept[place] = False
                continue
            positions[place], removed, added = trimmed(position + 1, ref.decode(), alt.decode())
            if len(removed) == 1 == len(added) and removed in BASES and added in BASES:
                codes[place] = 4 * BASES.index(removed) + BASES.index(added)
            else:
                codes[place], spellings[place] = SPELT_OUT, f"{removed}>{added}"
        return alleles[is_kept], positions[is_kept], codes[is_kept], spellings[is_kept]

    @cached_property
    def _info(self) -> pa.Array:
        """As bytes, because ClinVar's names of diseases are not always UTF-8."""
        return self.column("INFO").cast(pa.large_binary())

    def _parsed(self, key: str, texts: pa.Array, firsts: NDArray[np.int32]) -> NDArray[np.float64]:
        present = pc.if_else(pc.is_in(texts, _MISSING_NUMBERS), None, texts)
        try:
            values: NDArray[np.float64] = present.cast(pa.float64()).to_numpy(zero_copy_only=False)
        except pa.ArrowInvalid:
            is_number = pc.match_substring_regex(present, r"(?i)^([-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?|nan)$")
            place = pc.index(is_number, False).as_py()
            text = decode(texts.cast(pa.large_binary())[place].as_py())
            record = int(firsts.searchsorted(place, "right")) - 1
            raise self.block.fault(record, f"{key} is {text[:20]!r}, which is not a number") from None
        return values


def _base_numbers(texts: pa.Array) -> NDArray[np.uint8]:
    """0 to 3 for a text that is A, C, G or T, and 4 for any other."""
    numbers = pc.index_in(texts, pa.array(list(BASES), pa.large_string())).fill_null(len(BASES))
    found: NDArray[np.uint8] = numbers.to_numpy().astype(np.uint8)
    return found
