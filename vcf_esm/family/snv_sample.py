"""Keeps the genotypes of a bounded sample of a VCF's SNVs, as its blocks stream by."""

from collections import defaultdict
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vcf_esm.family.quality import MIN_DEPTH, MIN_QUALITY
from vcf_esm.vcf.block import Block, Numbers

# A genotype is its number of ALT copies, or one of these.
ABSENT = -1
"""There is no record, no call, or a `0/0` with nothing behind it."""
WEAK = -2

MAX_SITES = 20_000
_WINDOW_BITS = 10
"""Sites are kept or dropped by windows of 1,024 bases, so that separate VCFs keep the same ones."""
_BASES = {b"A": 0, b"C": 1, b"G": 2, b"T": 3}
_GVCF_ALT_LENGTHS = (len("A,<*>"), len("A,<NON_REF>"))
_COPIES = {b"0": 0, b"1": 2, b"0/0": 0, b"0/1": 1, b"1/0": 1, b"1/1": 2}
_COPIES |= {text.replace(b"/", b"|"): copies for text, copies in _COPIES.items()}

Genotypes = NDArray[np.int8]


class Snvs(NamedTuple):
    """One person's genotypes."""

    sites: Numbers
    """In order. Each number stands for a contig, a position and an ALT."""
    genotypes: Genotypes


class _Chunk(NamedTuple):
    sites: Numbers
    genotypes: Genotypes
    """By site and sample."""


def window_of(sites: Numbers) -> Numbers:
    return sites >> (2 + _WINDOW_BITS)


def contig_of(sites: Numbers) -> Numbers:
    return sites >> 34


class SnvSample:
    """The sample starts as every SNV, and is halved whenever a VCF has given too many."""

    def __init__(self) -> None:
        self._halvings = 0
        self._chunks: dict[tuple[str, ...], list[_Chunk]] = defaultdict(list)
        """By the names of the samples that were read together."""

    def add(self, block: Block, contigs: Numbers, columns: Mapping[str, int]) -> None:
        """`contigs` numbers each row's contig, with 0 for a row to skip. `columns` places each sample."""
        sites = contigs << 34 | (block.positions & 0xFFFFFFFF) << 2
        may_be_snv = (block.ref_lengths == 1) & np.isin(block.alt_lengths, (1, *_GVCF_ALT_LENGTHS))
        rows = np.flatnonzero(may_be_snv & (contigs > 0) & self._is_kept(sites))
        places = [9 + place for place in columns.values()]
        last_place = max(places)
        kept_sites, genotypes = [], []
        for row, site in zip(rows.tolist(), sites[rows].tolist(), strict=True):
            cells = block.line(row).split(b"\t", last_place + 1)
            base = _BASES.get(cells[4].partition(b",<")[0].upper())
            if base is None or cells[6] not in (b"PASS", b".") or len(cells) <= last_place:
                continue
            layout = _layout(cells[8])
            if layout is not None:
                kept_sites.append(site | base)
                genotypes += [_genotype(cells[place], layout) for place in places]
        if not kept_sites:
            return
        chunks = self._chunks[tuple(columns)]
        chunks.append(_Chunk(np.array(kept_sites), np.array(genotypes, np.int8).reshape(-1, len(places))))
        if sum(len(chunk.sites) for chunk in chunks) > MAX_SITES:
            self._halvings += 1
            chunks[:] = [self._merged(chunks)]

    def snvs_of(self, name: str) -> Snvs:
        sites, genotypes = [np.zeros(0, np.int64)], [np.zeros(0, np.int8)]
        for names, chunks in self._chunks.items():
            if name in names:
                column = names.index(name)
                sites += [chunk.sites for chunk in chunks]
                genotypes += [chunk.genotypes[:, column] for chunk in chunks]
        distinct, first_places = np.unique(np.concatenate(sites), return_index=True)
        is_kept = self._is_kept(distinct)
        return Snvs(distinct[is_kept], np.concatenate(genotypes)[first_places[is_kept]])

    def _merged(self, chunks: list[_Chunk]) -> _Chunk:
        sites = np.concatenate([chunk.sites for chunk in chunks])
        is_kept = self._is_kept(sites)
        return _Chunk(sites[is_kept], np.concatenate([chunk.genotypes for chunk in chunks])[is_kept])

    def _is_kept(self, sites: Numbers) -> NDArray[np.bool_]:
        # Multiplying by this odd number scatters neighbouring windows evenly over 32 bits.
        scattered = (window_of(sites) * 2_654_435_761) & 0xFFFFFFFF
        return scattered < (1 << 32 >> self._halvings)


@lru_cache(256)
def _layout(format_cell: bytes) -> tuple[tuple[int, int], ...] | None:
    """Find the fields that a sound call must reach a minimum in. It is None if the record has no GT."""
    keys = format_cell.split(b":")
    if keys[0] != b"GT":
        return None
    minimums = {b"DP": MIN_DEPTH, b"GQ": MIN_QUALITY}
    if b"DP" not in keys:
        minimums[b"AD"] = MIN_DEPTH
    return tuple((keys.index(key), minimum) for key, minimum in minimums.items() if key in keys)


def _genotype(cell: bytes, layout: tuple[tuple[int, int], ...]) -> int:
    fields = cell.split(b":")
    copies = _COPIES.get(fields[0], ABSENT)
    if copies == ABSENT:
        return ABSENT
    has_support = not layout
    for place, minimum in layout:
        total = _total(fields[place]) if place < len(fields) else None
        if total is not None:
            if total < minimum:
                return WEAK
            has_support = True
    return copies if has_support or copies else ABSENT


@lru_cache(4096)
def _total(text: bytes) -> float | None:
    try:
        return sum(map(float, text.split(b",")))
    except ValueError:
        return None
