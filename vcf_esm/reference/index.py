"""The transcript index: all that a run needs of an annotation and its genome, in one file."""

from collections.abc import Callable, Iterator
from functools import cache, cached_property, lru_cache, partial
from pathlib import Path
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from vcf_esm.base.database import Database
from vcf_esm.base.files import DECOMPRESSION_ERRORS
from vcf_esm.base.folders import CacheFolders
from vcf_esm.effects.transcript import Gene
from vcf_esm.reference.layout import BLOCK_SIZE, FORMAT, Rows
from vcf_esm.reference.layout import CONTIG_SHIFT as CONTIG_SHIFT
from vcf_esm.reference.layout import IndexMetadata as IndexMetadata
from vcf_esm.reference.layout import Loci as Loci

REACH = 300
"""An indel is examined if it is this near a coding exon, beyond its own length: it may slide into it."""
_LONGEST_UTR_EXON = 30_000
CodingExon = tuple[int, int, int]
"""The first locus, the locus past the end, and the gene's number."""
_Read = TypeVar("_Read")


class TranscriptIndex:
    def __init__(self, path: Path, folders: CacheFolders | None = None) -> None:
        """What must be worked out for an index of format 1 is kept in `folders`."""
        self.path = path
        self._database = Database(path, FORMAT, is_final=True)
        self._rows = self._checked(_rows_of, self._database, folders)
        self.about = self._checked(self._rows.about)
        self.contig_numbers = {contig: number for number, contig in enumerate(self.about.lengths, 1)}
        exons = self._checked(self._rows.exons_and_splice_sites)
        self.exon_table = exons
        """Three rows, in order: first loci, loci past the ends, and the numbers of the genes."""
        self._exons, self._starts = exons.T, exons[0]
        self._furthest_ends = np.maximum.accumulate(exons[1])
        self.gene: Callable[[int], Gene] = lru_cache(256)(partial(self._checked, self._rows.gene))
        self._block = lru_cache(256)(self._load_block)
        self.exons_in = lru_cache(16)(self._exons_in)

    def keep_genes(self) -> None:
        """Keep every gene that is read from now on, for work that passes over them several times."""
        self.gene = cache(partial(self._checked, self._rows.gene))

    def overlaps(self, starts: Loci, ends: Loci) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """For each span, a range that holds all the coding exons that it overlaps; empty if there are none.

        Splice sites that touch no coding exon of their gene count as exons here.
        """
        # The spans of a block lie close together, so a search of the few exons among them is enough.
        low = int(self._furthest_ends.searchsorted(starts.min(), "right"))
        high = max(low, int(self._starts.searchsorted(ends.max())))
        first = self._furthest_ends[low:high].searchsorted(starts, "right")
        return low + first, low + self._starts[low:high].searchsorted(ends)

    def exons_near(self, contig_number: int, start: int, end: int) -> list[CodingExon]:
        origin = contig_number << CONTIG_SHIFT
        first, past = self.overlaps(np.array([origin + start - REACH]), np.array([origin + end + REACH]))
        return self.exons_in(first.item(), past.item())

    def genes_near(self, contig_number: int, start: int, end: int) -> list[int]:
        """Find the genes whose transcripts may overlap a span, if only with an intron or a UTR."""
        origin = contig_number << CONTIG_SHIFT
        firsts, pasts = self.gene_extents
        low = origin + max(start - _LONGEST_UTR_EXON, 0)
        high = origin + end + _LONGEST_UTR_EXON
        numbers: list[int] = np.flatnonzero((firsts < high) & (pasts > low)).tolist()
        return numbers

    def next_gene(self, contig_number: int, position: int) -> int | None:
        """Find the gene of the first coding exon or splice site from a position on."""
        row = int(self._furthest_ends.searchsorted((contig_number << CONTIG_SHIFT) + position, "right"))
        if row == len(self._starts) or self._starts[row] >> CONTIG_SHIFT != contig_number:
            return None
        return int(self._exons[row, 2])

    def coding_exons(self) -> list[CodingExon]:
        exons: list[CodingExon] = self._checked(self._rows.coding_exons).T.tolist()
        return exons

    def genes(self) -> Iterator[Gene]:
        return map(partial(self._checked, self._rows.gene), range(len(self.names())))

    def names(self) -> list[list[str]]:
        """For each gene in order: its ID, its symbol, and the IDs of its transcripts."""
        return self._names

    def has_sequence(self, loci: Loci) -> NDArray[np.bool_]:
        starts, ends = self._stored_spans
        return np.searchsorted(starts, loci, "right") > np.searchsorted(ends, loci, "right")

    def fetch(self, contig_number: int, start: int, end: int) -> str:
        """The genome in and around coding transcripts; N elsewhere."""
        block_start = start - start % BLOCK_SIZE
        origin = contig_number << CONTIG_SHIFT
        if end <= block_start + BLOCK_SIZE:
            bases = self._block(origin + block_start)
        else:
            bases = "".join(map(self._block, range(origin + block_start, origin + end, BLOCK_SIZE)))
        return bases[start - block_start : end - block_start]

    def verify(self) -> None:
        """Read every row, so that any damage is reported."""
        self.coding_exons()
        for _ in self.genes():
            pass
        for start, end in self._stored_spans.T.tolist():
            for locus in range(start - start % BLOCK_SIZE, end, BLOCK_SIZE):
                self._load_block(locus)

    @cached_property
    def _names(self) -> list[list[str]]:
        return self._checked(self._rows.names)

    @cached_property
    def gene_extents(self) -> tuple[Loci, Loci]:
        """By the gene's number: the loci between which its coding exons and splice sites lie."""
        starts, ends, genes = self._exons.T
        count = genes.max(initial=-1) + 1
        firsts, pasts = np.full(count, np.iinfo(np.int64).max), np.zeros(count, np.int64)
        np.minimum.at(firsts, genes, starts)
        np.maximum.at(pasts, genes, ends)
        return firsts, pasts

    @cached_property
    def _stored_spans(self) -> Loci:
        return self._checked(self._rows.stored_spans)

    def _exons_in(self, first: int, past: int) -> list[CodingExon]:
        """A range that `overlaps` gave."""
        exons: list[CodingExon] = self._exons[first:past].tolist()
        return exons

    def _load_block(self, locus: int) -> str:
        if bases := self._checked(self._rows.block, locus):
            return bases.decode("latin-1")
        if self.has_sequence(np.array([locus, locus + BLOCK_SIZE - 1])).any():
            raise self._database.damaged("a stretch of its sequence is missing")
        return "N" * BLOCK_SIZE

    def _checked(self, read: Callable[..., _Read], *key: object) -> _Read:
        try:
            return read(*key)
        except (*DECOMPRESSION_ERRORS, ValueError, TypeError, LookupError) as error:
            reason = error if type(error) is ValueError else "a row cannot be read"
            raise self._database.damaged(reason) from error


def _rows_of(database: Database, folders: CacheFolders | None) -> Rows:
    if database.version == 1:
        from vcf_esm.reference.format1 import Format1Rows

        return Format1Rows(database, folders)
    return Rows(database)
