"""The reference's genes as one run sees them: which isoforms report, and which the user asked for."""

from functools import lru_cache

import numpy as np

from vcf_esm.base.arrays import Bools, Ints, expand_ranges
from vcf_esm.effects.spans import SPLICE_SITE
from vcf_esm.effects.transcript import Gene, Transcript
from vcf_esm.pipeline.entry import GeneIsoforms, Isoform
from vcf_esm.reference.index import CONTIG_SHIFT, CodingExon, TranscriptIndex
from vcf_esm.reference.panel import Panel
from vcf_esm.results.types import Role


class GeneSelection:
    def __init__(
        self, index: TranscriptIndex, panel: Panel | None, reporting: dict[str, int], isoforms: str
    ) -> None:
        """`reporting` ranks the user's own reporting transcripts by their IDs. `isoforms` is `--isoforms`."""
        self.index = index
        self._panel = panel
        self._reporting = reporting
        self._isoforms = isoforms
        self.gene = lru_cache(1024)(self._load_gene)

    def is_requested(self, gene: int, start: int, end: int) -> bool:
        """Whether `--genes` and `--regions` ask for a gene between these loci."""
        return self._panel is None or self._panel.wants(gene, start, end)

    def are_requested(self, genes: Ints, loci: Ints) -> Bools:
        """Say the same of many genes, each at one base."""
        if self._panel is None:
            return np.ones(len(genes), bool)
        answers = map(self._panel.wants, genes.tolist(), loci.tolist(), (loci + 1).tolist())
        return np.fromiter(answers, np.bool_)

    def _load_gene(self, number: int) -> GeneIsoforms:
        gene = self.index.gene(number)
        roles = self._roles(gene)
        place = {name: rank for rank, name in enumerate(roles)}
        isoforms = []
        for transcript in sorted(gene.transcripts, key=lambda one: place.get(one.id, len(place))):
            role = roles.get(transcript.id, "")
            is_requested = bool(role) or self._is_chosen(transcript)
            isoforms.append(Isoform(gene, transcript, role, transcript.is_counted, is_requested))
        return GeneIsoforms(gene, isoforms)

    def _roles(self, gene: Gene) -> dict[str, str]:
        """The transcripts that report for a gene, best first."""
        listed = [transcript.id for transcript in gene.transcripts if transcript.id in self._reporting]
        roles: dict[str, str] = dict.fromkeys(sorted(listed, key=self._reporting.__getitem__), Role.LISTED)
        if not roles:
            roles[gene.transcripts[0].id] = Role.REPORTING
        for transcript in gene.transcripts:
            if transcript.also_reports:
                roles.setdefault(transcript.id, Role.REPORTING)
        return roles

    def _is_chosen(self, transcript: Transcript) -> bool:
        return self._isoforms == "all" or (self._isoforms == "primary" and transcript.is_primary)


def genes_between(exons: list[CodingExon], low: int, high: int) -> list[int]:
    """The numbers of the genes that have one of these exons, or its splice sites, between two loci."""
    genes = {gene for start, end, gene in exons if start <= high + SPLICE_SITE and low - SPLICE_SITE <= end}
    return sorted(genes)


def genes_at(index: TranscriptIndex, loci: Ints) -> tuple[Ints, Ints]:
    """Find the same for many single bases. Returns pairs, in order: a base's place, and a gene's number."""
    starts, ends, genes = index.exon_table
    low, high = loci - SPLICE_SITE, loci + 1 + SPLICE_SITE
    base, exon = expand_ranges(*index.overlaps(low, high))
    is_near = (starts[exon] < high[base]) & (low[base] < ends[exon])
    pairs = np.unique((base[is_near] << CONTIG_SHIFT) + genes[exon[is_near]])
    return np.divmod(pairs, 2**CONTIG_SHIFT)
