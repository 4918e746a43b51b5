"""Importing UCSC's exon alignments into the cache."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from vcf_esm.alignments.intolerance import AlignmentNetwork, Intolerance
from vcf_esm.alignments.second_stage import shipped_stage
from vcf_esm.alignments.store import FILE_NAME, AlignmentStore, Origin
from vcf_esm.alignments.ucsc import ExonAlignments
from vcf_esm.base.files import StrPath, staged
from vcf_esm.base.folders import CacheFolders, CacheOption
from vcf_esm.base.progress import progress_bar
from vcf_esm.base.text import printable
from vcf_esm.errors import MalformedInputError
from vcf_esm.reference.index import TranscriptIndex
from vcf_esm.reference.source import Reference


class AlignedShare(NamedTuple):
    """How much of a reference the alignments cover."""

    of_reporting: float
    of_isoforms: float
    genes: int
    aligned_genes: int

    def __str__(self) -> str:
        return (
            f"{self.of_reporting:.1%} of the reporting transcripts' residues, in {self.aligned_genes:,} of "
            f"{self.genes:,} genes, and {self.of_isoforms:.1%} of all isoforms' residues"
        )


class ImportedAlignments(NamedTuple):
    origin: Origin
    replaced: bool
    shares: dict[str, AlignedShare]
    """By the name of each reference's annotation."""

    def __str__(self) -> str:
        replacing = ", in place of the earlier alignments" if self.replaced else ""
        lines = [f"Imported {self.origin}{replacing}."]
        lines += [f"{name}: the alignments cover {share}." for name, share in self.shares.items()]
        if not self.shares:
            lines.append("Once a reference is indexed, `vcf-esm cache info` shows how much of it they cover.")
        return "\n".join(lines)


def import_alignments(
    source: StrPath, cache: CacheOption = None, reference: Reference | None = None
) -> ImportedAlignments:
    """Import a file of alignments. It replaces the cache's only once the whole of it has been read."""
    folders = CacheFolders(cache)
    folders.refuse_if_read_only()
    indexes = (reference or Reference()).open_or_all(folders)
    stage, alignments, target = shipped_stage(), ExonAlignments(source), folders.writable / FILE_NAME

    def matrices() -> Iterator[tuple[str, Intolerance]]:
        with progress_bar("Importing", None, "proteins") as bar:
            for alignment, matrix in AlignmentNetwork.of(stage.weights()).intolerance(alignments):
                yield alignment.protein, matrix
                bar.update()

    def origin(proteins: int, digest: str) -> Origin:
        if not proteins:
            raise MalformedInputError(f"{source} aligns no protein to enough mammals")
        name, mammals = printable(Path(source).name), len(alignments.mammals)
        return Origin(name, alignments.assembly, mammals, proteins, stage.kind.head, digest)

    replaced = target.exists()
    with staged(target) as temporary:
        store = AlignmentStore(temporary, create=True)
        proteins = (t.protein for index in indexes for gene in index.genes() for t in gene.transcripts)
        store.fill(matrices(), proteins, origin)
        store.close()
    store = AlignmentStore(target)
    shares = {index.about.annotation: aligned_share(index, store) for index in indexes}
    return ImportedAlignments(store.origin, replaced, shares)


def aligned_share(index: TranscriptIndex, store: AlignmentStore) -> AlignedShare:
    reporting, isoforms = [], []
    for gene in index.genes():
        proteins = dict.fromkeys(transcript.protein for transcript in gene.transcripts)
        counts = [(store.covered(protein), len(protein)) for protein in proteins]
        reporting.append(counts[0])
        isoforms += counts

    def share(counts: list[tuple[int, int]]) -> float:
        return sum(covered for covered, _ in counts) / max(1, sum(length for _, length in counts))

    aligned_genes = sum(covered > 0 for covered, _ in reporting)
    return AlignedShare(share(reporting), share(isoforms), len(reporting), aligned_genes)
