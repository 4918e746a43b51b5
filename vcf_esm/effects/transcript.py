"""Genes and their coding transcripts."""

from bisect import bisect_right
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

from vcf_esm.effects.codons import MITOCHONDRIAL_CODE, NUCLEAR_CODE

# What chooses a gene's reporting transcript, best first. `Transcript.tier` is the first that it meets.
REPORTING_RULES = (
    "MANE_Select",
    "MANE_ID",
    "Ensembl_canonical",
    "appris_principal",
    "CCDS",
    "curated_RefSeq",
    "complete_protein_coding",
)


# Not a named tuple, whose attributes take over twice as long to read.
@dataclass(slots=True)
class Transcript:
    """Coordinates count from 0 and grow in the direction of transcription.

    On the minus strand, genomic base `p` is `-1 - p`. So no code that takes a transcript knows of strands.
    """

    id: str
    accession: str
    """The ID with its version."""
    protein_accession: str
    biotype: str
    tier: int
    canonical: bool
    forward: bool
    starts: list[int]
    ends: list[int]
    offsets: list[int]
    """Where each exon starts in the mRNA."""
    mrna: str
    cds_start: int
    cds_end: int
    """Past the stop codon."""
    frame_start: int
    """Where residue 1 starts: before `cds_start` if a fragment opens within a codon."""
    protein: str
    """Without the stop. Selenocysteine is U; an internal stop or unknown codon is X."""
    complete_start: bool
    complete_end: bool
    mitochondrial: bool
    mappable: bool
    """False if the protein is not what the genome's coding exons spell."""
    flags: list[str]
    is_primary: bool = False
    """GENCODE Primary, else basic, else curated RefSeq, else counted: the first that the annotation has."""
    also_reports: bool = False
    """It has the ID of a MANE Plus Clinical transcript."""

    def __hash__(self) -> int:
        """Lets functions of a transcript remember their answers."""
        return hash(self.id)

    @property
    def code(self) -> dict[str, str]:
        return MITOCHONDRIAL_CODE if self.mitochondrial else NUCLEAR_CODE

    @property
    def is_counted(self) -> bool:
        """Whether it is one of the isoforms that the spread of scores is taken over."""
        return self.biotype == "protein_coding" and self.complete_start and self.complete_end

    @property
    def is_mane_select(self) -> bool:
        return self.tier == 0

    def exonic_bases_before(self, position: int) -> int:
        exon = bisect_right(self.starts, position) - 1
        if exon < 0:
            return 0
        return self.offsets[exon] + min(position, self.ends[exon]) - self.starts[exon]

    def genomic_position(self, index: int) -> int:
        """The position on the chromosome, from 0, of a base of the mRNA."""
        exon = max(0, bisect_right(self.offsets, index) - 1)
        position = self.starts[exon] + index - self.offsets[exon]
        return position if self.forward else -1 - position

    def coding_intervals(self) -> list[tuple[int, int]]:
        """The coding exons on the chromosome."""
        intervals = []
        for start, end, offset in zip(self.starts, self.ends, self.offsets, strict=True):
            low = max(start, start + self.cds_start - offset)
            high = min(end, start + self.cds_end - offset)
            if low < high:
                intervals.append((low, high) if self.forward else (-high, -low))
        return intervals


class Standing(IntEnum):
    """How far a gene can be trusted. Lower is better."""

    CURATED = 0
    """Known to MANE, mitochondrial, or named and with a complete transcript in CCDS or curated RefSeq."""
    UNCURATED = 1
    DOUBTFUL = 2
    """A read-through, or only fragments and transcripts that decay."""


class Gene(NamedTuple):
    id: str
    symbol: str
    contig: str
    transcripts: list[Transcript]
    """The reporting transcript comes first."""
    standing: Standing = Standing.UNCURATED

    @property
    def names(self) -> list[str]:
        return [self.id, self.symbol, *(transcript.id for transcript in self.transcripts)]
