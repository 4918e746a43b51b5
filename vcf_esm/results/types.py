"""What is known of an allele. INFO fields, the report and data frames are all made from these."""

from typing import NamedTuple

from vcf_esm.effects.terms import ChangeKind, Flag, Term
from vcf_esm.scoring.table import UNTRAINED, Scores

_FRAGMENT = frozenset([Flag.INCOMPLETE_START, Flag.INCOMPLETE_END])


class AlleleStatus(Term):
    SCORED = "scored", "The change on the reporting transcript has a score."
    PARTIAL = "partial", "It has a score, but another isoform's is not cached."
    INFERRED = (
        "inferred",
        "The protein follows from an assumption. If the cache has its score, that is in `ESM_STOP`.",
    )
    OTHER_ISOFORM = (
        "other_isoform",
        "The allele changes only other isoforms or genes, or is coding only in them; see the entries.",
    )
    NOT_CACHED = "not_cached", "The cache lacks the score, and the model was not allowed to run for it."
    NOT_REQUESTED = "not_requested", "The allele lies outside `--genes` and `--regions`."
    SYNONYMOUS = (
        "synonymous",
        "The allele lies in the reporting transcript, and changes no protein of the gene.",
    )
    REF_MISMATCH = "ref_mismatch", "REF differs from the genome."
    UNSCORABLE = (
        "unscorable",
        "The method has no score for this change; the entry's `Status` or `Flags` say why.",
    )


class Role(Term):
    LISTED = "listed", "It reports for its gene, because `--transcripts` lists it."
    REPORTING = "reporting", "It reports for its gene by the default choice, or as MANE Plus Clinical."


def protein_position(residue: int, count: int) -> str:
    """Write the place of `count` residues from an index on, as VEP does. An insertion has none of its own."""
    first = residue + 1
    if residue < 0:
        return ""
    if count == 0:
        return f"{first - 1}-{first}"
    if count == 1:
        return str(first)
    return f"{first}-{first + count - 1}"


def amino_acids_of(removed: str, added: str) -> str:
    return removed if removed == added else f"{removed or '-'}/{added or '-'}"


class IsoformResult(NamedTuple):
    """What an allele does to one transcript: an entry of the `ESM` field."""

    gene: str = ""
    """The symbol."""
    gene_id: str = ""
    transcript: str = ""
    biotype: str = ""
    is_canonical: bool = False
    is_mane_select: bool = False
    role: str = ""
    """`listed` or `reporting` if the transcript reports for its gene; else empty."""
    accession: str = ""
    """The transcript's ID with its version."""
    protein_accession: str = ""
    sequence: str = ""
    """The wild-type protein. A VCF does not record it."""
    kind: ChangeKind = ChangeKind.UNKNOWN
    consequence: str = ""
    """Sequence Ontology terms, joined by `&`."""
    dna: str = ""
    """The HGVS `c.` description."""
    protein: str = ""
    """The HGVS `p.` description."""
    residue: int = -1
    """The index, from 0, of the first residue that changes; -1 if there is none."""
    removed: str = ""
    added: str = ""
    """`*` is a new stop, and `X` a new frame."""
    status: str = ""
    """Why there is a score, or none."""
    flags: tuple[str, ...] = ()
    scores: Scores = {}  # noqa: RUF012
    """By the names of the subfields, such as `LLR`. A missing score has no key."""
    nmd: str = ""
    nmd_distance: int | None = None
    partners: tuple[str, ...] = ()
    """For a joint change: the other alleles that make it, as POS:REF>ALT."""
    lost: float | None = None
    """The share of the residues that a truncated or inferred product lacks."""
    pvs1: str = ""
    """Its strength, if loss of function causes the disease; nothing is known here of the mechanism."""
    pvs1_steps: tuple[str, ...] = ()
    product: str = ""
    """The predicted `p.(...)` description of an inferred product that `protein` does not give."""
    exons: str = ""
    """Those that are skipped, deleted or repeated, and the transcript's count: `3-4/12`."""
    extent: int = 0
    """With `exons`: how many residues, from `residue` on, are lost or at stake."""

    @property
    def hgvs_c(self) -> str:
        return self.dna and f"{self.accession}:{self.dna}"

    @property
    def hgvs_p(self) -> str:
        return self.protein and f"{self.protein_accession}:{self.protein}"

    @property
    def position(self) -> str:
        """The residues that change, from 1; for an insertion, its two neighbours."""
        return protein_position(self.residue, self.extent or len(self.removed))

    @property
    def amino_acids(self) -> str:
        return amino_acids_of(self.removed, self.added)

    @property
    def score(self) -> float | None:
        """The one untrained score that this kind of change has. Lower is worse."""
        for score in UNTRAINED:
            if score.name in self.scores:
                return score.field_value(self.scores[score.name])
        return None

    @property
    def is_fragment(self) -> bool:
        return not _FRAGMENT.isdisjoint(self.flags)

    @property
    def is_counted(self) -> bool:
        """Whether it is one of the isoforms that the spread of scores is taken over."""
        return self.biotype == "protein_coding" and _FRAGMENT.isdisjoint(self.flags)

    @property
    def is_near_junction(self) -> bool:
        return "splice_region_variant" in self.consequence


class Spread(NamedTuple):
    """How a missense change's LLR varies over the counted isoforms."""

    min: float | None = None
    max: float | None = None
    sd: float | None = None
    is_sensitive: bool | None = None
    """None if scores that are missing could decide it."""


class GeneResult(NamedTuple):
    """What an allele does to one gene."""

    gene: str
    gene_id: str
    transcript: str
    """The reporting transcript. Read back from a VCF, it may be empty if the allele does not touch it."""
    status: AlleleStatus
    change: IsoformResult | None
    """That of the reporting transcript, if its protein changes."""
    isoforms: tuple[IsoformResult, ...]
    spread: Spread

    @property
    def is_minor(self) -> bool:
        """Whether it gives way to a better established gene that the allele also touches."""
        return Flag.MINOR_GENE in self.isoforms[0].flags


class AlleleResult(NamedTuple):
    """One ALT of one record, with the values of its `ESM_` fields."""

    contig: str
    position: int
    ref: str
    alt: str
    number: int
    """Which ALT of its record, from 1."""
    label: str
    """The ALT as VEP writes it."""
    gene: str
    transcript: str
    status: AlleleStatus
    scores: Scores
    """Those of the reporting transcript."""
    nmd: str
    """`trigger`, `escape`, `uncertain` or empty."""
    spread: Spread
    genes: tuple[GeneResult, ...]
    """Every gene that it touches; `gene` is the first."""
    joints: tuple[IsoformResult, ...] = ()
    """The changes that it makes together with other alleles on one haplotype."""
    lost: float | None = None
    pvs1: str = ""
    """Its strength, if loss of function causes the disease; nothing is known here of the mechanism."""
    more_genes: tuple[str, ...] = ()
    """The last of `genes`, which a long allele covers whole, and of which only the symbol is kept."""

    @property
    def isoforms(self) -> tuple[IsoformResult, ...]:
        """Those of all genes, with the reporting transcripts first."""
        if len(self.genes) == 1:
            return self.genes[0].isoforms
        isoforms = (isoform for gene in self.genes for isoform in gene.isoforms)
        return tuple(sorted(isoforms, key=lambda one: (Flag.MINOR_GENE in one.flags, not one.role)))

    @property
    def change(self) -> IsoformResult | None:
        """That of `transcript`, if its protein changes."""
        return self.genes[0].change if self.genes else None
