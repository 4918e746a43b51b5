"""Cutting a VCF into stretches that can be annotated independently, in any process."""

import tempfile
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import IO, NamedTuple

from vcf_esm.pipeline.assembly import SampledRef
from vcf_esm.reference.index import Loci
from vcf_esm.vcf.block import Block

# A stretch ends at the first chance after it has this many candidates or bytes.
_CANDIDATES_PER_STRETCH = 1024
_BYTES_PER_STRETCH = 4 * 2**20
# A gene of a large cohort can span gigabytes of text, which then waits on the disk.
_BYTES_IN_MEMORY = 32 * 2**20


class Candidate(NamedTuple):
    """A line that may need rewriting: it lies near a coding exon, or the caller asked for it."""

    line: bytes
    contig: int
    """The contig's number in the index; 0 if the record is not near a coding exon."""
    first_exon: int
    past_exon: int
    """The range of the index's exons that are near it."""
    is_asked_for: bool


class _Piece(NamedTuple):
    """The part of a stretch that came from one block."""

    text: memoryview | None
    """None if it is on the disk."""
    length: int
    starts: list[int]
    ends: list[int]
    """Where each candidate's line starts in the text, and where the next line does."""


class Stretch:
    """Consecutive lines of a VCF, and the candidates among them."""

    def __init__(self, keeps_text: bool) -> None:
        self.candidates: list[Candidate] = []
        self.sampled_refs: list[SampledRef] = []
        self.size = 0
        self._keeps_text = keeps_text
        self._pieces: list[_Piece] = []
        self._disk: IO[bytes] | None = None

    def add(self, text: memoryview, candidates: list[Candidate], starts: Loci, ends: Loci) -> None:
        self.candidates += candidates
        self.size += len(text)
        if not self._keeps_text:
            return
        piece = _Piece(text, len(text), starts.tolist(), ends.tolist())
        if self._pieces and self.size > _BYTES_IN_MEMORY:
            self._disk = self._disk or tempfile.TemporaryFile()  # noqa: SIM115
            self._disk.write(text)
            piece = piece._replace(text=None)
        self._pieces.append(piece)

    def rewritten(self, new_lines: Iterable[bytes | None]) -> Iterator[bytes]:
        """Give the text with each candidate replaced by its new line, if it has one."""
        new_lines = iter(new_lines)
        if self._disk:
            self._disk.seek(0)
        for text, length, starts, ends in self._pieces:
            if text is None:
                assert self._disk
                text = memoryview(self._disk.read(length))
            parts: list[bytes | memoryview] = []
            copied = 0
            for start, end, line in zip(starts, ends, islice(new_lines, len(starts)), strict=True):
                if line is not None:
                    parts += text[copied:start], line
                    copied = end
            yield b"".join([*parts, text[copied:]])
        if self._disk:
            self._disk.close()


class ScannedBlock(NamedTuple):
    block: Block
    loci: Loci
    """Of all its records."""
    rows: Loci
    """Those of the candidates."""
    candidates: list[Candidate]
    gene_ends: Loci
    """For each candidate, the locus at which the genes near it have ended."""
    sampled_refs: list[SampledRef]


def cut_into_stretches(
    blocks: Iterable[ScannedBlock], *, keeps_genes_whole: bool, keeps_text: bool
) -> Iterator[Stretch]:
    """Divide the input. Alleles that act together lie in one gene, so whole genes keep them together."""
    stretch = Stretch(keeps_text)
    open_genes = range(0)
    for block, loci, rows, candidates, gene_ends, sampled_refs in blocks:
        stretch.sampled_refs += sampled_refs
        text, starts, ends = memoryview(block.text), block.starts[rows], block.ends[rows] + 1
        first = offset = 0
        for place, (locus, gene_end) in enumerate(zip(loci[rows].tolist(), gene_ends.tolist(), strict=True)):
            if locus in open_genes:
                open_genes = range(locus, max(gene_end + 1, open_genes.stop))
                continue
            if _is_full(stretch, place - first):
                cut, taken = int(starts[place]), slice(first, place)
                stretch.add(text[offset:cut], candidates[taken], starts[taken] - offset, ends[taken] - offset)
                yield stretch
                stretch, first, offset = Stretch(keeps_text), place, cut
            if keeps_genes_whole:
                open_genes = range(locus, gene_end + 1)
        stretch.add(text[offset:], candidates[first:], starts[first:] - offset, ends[first:] - offset)
        if _is_full(stretch, 0) and int(loci[-1]) not in open_genes:
            yield stretch
            stretch = Stretch(keeps_text)
    yield stretch


def _is_full(stretch: Stretch, more_candidates: int) -> bool:
    has_enough = len(stretch.candidates) + more_candidates >= _CANDIDATES_PER_STRETCH
    return has_enough or stretch.size >= _BYTES_PER_STRETCH
