"""Where the genes of an index lie: what is gathered from all of them, so that a run reads only a few."""

from bisect import bisect_left
from collections import Counter

from vcf_esm.effects.spans import splice_sites
from vcf_esm.effects.transcript import REPORTING_RULES, Gene
from vcf_esm.reference.intervals import Interval, merge
from vcf_esm.reference.layout import BLOCK_SIZE, CONTIG_SHIFT, IndexMetadata, packed_json, packed_loci


class Survey:
    def __init__(self, lengths: dict[str, int]) -> None:
        self._lengths = lengths
        self._origins = {contig: number << CONTIG_SHIFT for number, contig in enumerate(lengths, 1)}
        self._names: list[list[str]] = []
        self._coding_exons: list[tuple[int, int, int]] = []
        self._far_splice_sites: list[tuple[int, int, int]] = []
        self._spans: list[Interval] = []
        self._tiers: Counter[int] = Counter()
        self._contigs: dict[str, None] = {}

    def add(self, gene: Gene) -> int:
        """Gives the gene its number."""
        number, origin = len(self._names), self._origins[gene.contig]
        coding = merge({interval for t in gene.transcripts for interval in t.coding_intervals()})
        self._coding_exons += [(origin + low, origin + high, number) for low, high in coding]
        ends = [high for _, high in coding]
        for low, high in merge(_splice_sites(gene)):
            near = bisect_left(ends, low)
            if near == len(coding) or coding[near][0] > high:
                self._far_splice_sites.append((origin + low, origin + high, number))
        bounds = [at if t.forward else -at for t in gene.transcripts for at in (t.starts[0], t.ends[-1])]
        start = max(0, min(bounds) // BLOCK_SIZE - 1) * BLOCK_SIZE
        end = min((max(bounds) // BLOCK_SIZE + 2) * BLOCK_SIZE, self._lengths[gene.contig])
        self._spans.append((origin + start, origin + end))
        self._names.append(gene.names)
        self._tiers.update(transcript.tier for transcript in gene.transcripts)
        self._contigs[gene.contig] = None
        return number

    @property
    def stored_spans(self) -> list[Interval]:
        """The loci whose sequence is kept: each gene, and a block or more on either side."""
        return merge(self._spans)

    def parts(self, about: IndexMetadata) -> dict[str, bytes]:
        about = about._replace(
            coding_contigs=list(self._contigs),
            reporting_rules=[rule for tier, rule in enumerate(REPORTING_RULES) if self._tiers[tier]],
            transcripts=self._tiers.total(),
        )
        return {
            "about": packed_json(about._asdict()),
            "names": packed_json(self._names),
            "coding exons": packed_loci(self._coding_exons),
            "exons and splice sites": packed_loci(self._coding_exons + self._far_splice_sites),
            "stored spans": packed_loci(self.stored_spans),
        }


def _splice_sites(gene: Gene) -> set[Interval]:
    return {site for transcript in gene.transcripts for site in splice_sites(transcript)}
