"""The vocabulary of effects: kinds of change, statuses and flags, each with its meaning."""

from enum import IntEnum, StrEnum, auto
from typing import Self


class ChangeKind(IntEnum):
    """From the most severe to the least."""

    DELETION = auto()
    """Of exons, or of the whole gene."""
    SPLICE = auto()
    STOP_GAINED = auto()
    FRAMESHIFT = auto()
    DUPLICATION = auto()
    """Of exons, or of the whole gene."""
    STOP_LOST = auto()
    START_LOST = auto()
    IN_FRAME = auto()
    """An insertion, a deletion or a substitution of several residues."""
    MISSENSE = auto()
    UNKNOWN = auto()
    NONE = auto()


class Term(StrEnum):
    meaning: str

    def __new__(cls, value: str, meaning: str = "") -> Self:
        term = str.__new__(cls, value)
        term._value_ = value
        term.meaning = meaning
        return term


class Status(Term):
    """Why an entry has a score, or has none."""

    SCORED = "scored", "The change has a score."
    NOT_CACHED = "not_cached", "The cache lacks the score, and the model was not allowed to run for it."
    NOT_REQUESTED = "not_requested", "The change lies outside `--genes`, `--regions` or `--isoforms`."
    SYNONYMOUS = "synonymous", "The protein is unchanged."
    NON_CODING = (
        "non_coding",
        "The allele lies in an intron or a UTR of the reporting transcript. Other isoforms' entries follow.",
    )
    REF_MISMATCH = "ref_mismatch", "REF differs from the genome."
    UNREADABLE = (
        "unreadable_allele",
        "REF or ALT is neither bases nor a symbol of VCF, as with `-`, `D` and `I`.",
    )
    INFERRED = "inferred", "The protein follows from an assumption, not from the allele alone."
    ACROSS_JUNCTION = (
        "across_junction",
        "No protein can be inferred: the change hits the splice site of a first or last exon, "
        "copies part of an exon or leaves the transcript.",
    )
    STRUCTURAL = (
        "structural",
        "A break that splits the gene, or another structural allele whose product is not known.",
    )
    NO_END = (
        "no_end",
        "A structural allele whose `END` and `SVLEN` are missing or impossible, or contradict each other. "
        "The entry is for the first gene that it could reach.",
    )
    TOO_LONG = "too_long", "The allele, the change or the protein is past its limit."
    ODD_RESIDUE = "odd_residue", "The residue is selenocysteine or an internal stop, which have no LLR."
    UNKNOWN_CODON = "unknown_codon", "The codon is incomplete, or holds a base other than A, C, G or T."
    UNMAPPABLE = (
        "unmappable",
        "The transcript's protein cannot be read from the genome, so it has no positions.",
    )


class Assumption(Term):
    """What an inferred product rests on."""

    EXON_SKIPPED = "exon_skipped", "The exon beside the splice site is assumed to be skipped."
    DONOR_KEPT = "donor_kept", "The donor becomes the canonical GT, and is assumed to be used as before."
    NEXT_ACCEPTOR = "next_acceptor", "The AG three bases into the exon is assumed to serve as the acceptor."
    BASES_DELETED = "bases_deleted", "Both ends lie in exons, and the rest is assumed to be spliced as usual."
    FIVE_PRIME_END_DELETED = (
        "five_prime_end_deleted",
        "Without its 5' end, the transcript is assumed not to be made.",
    )
    FIVE_PRIME_UTR_DELETED = (
        "five_prime_utr_deleted",
        "The coding sequence is whole. Whether it is still transcribed is not known.",
    )
    THREE_PRIME_END_DELETED = (
        "three_prime_end_deleted",
        "Without its last exons, the mRNA is assumed to decay.",
    )
    EXONS_DELETED = (
        "exons_deleted",
        "Whole exons are assumed to be lost, and the rest to be spliced as usual.",
    )
    TANDEM_COPY = (
        "tandem_copy",
        "The copied exons lie in tandem, and both copies are assumed to be spliced in.",
    )
    PRESUMED_TANDEM_COPY = (
        "presumed_tandem_copy",
        "The copied exons are assumed to lie in tandem, and both copies to be spliced in.",
    )
    NEXT_MET = "next_met", "Translation is assumed to begin at the next in-frame Met."
    NEXT_STOP = "next_stop", "Translation is assumed to run on to the next in-frame stop."


class Flag(Term):
    """A caution about an entry."""

    INCOMPLETE_START = "cds_start_NF", "A fragment: the start of the coding sequence is not known."
    INCOMPLETE_END = "cds_end_NF", "A fragment: the end of the coding sequence is not known."
    INTERNAL_STOP = "internal_stop", "The annotated protein reads through a stop that nothing explains."
    DIFFERS_FROM_GENOME = (
        "differs_from_genome",
        "The annotation says that the transcript differs from the genome.",
    )
    MANE_PLUS_CLINICAL = "MANE_Plus_Clinical", "The transcript is MANE Plus Clinical."
    AMBIGUOUS_PLACEMENT = (
        "ambiguous_placement",
        "The indel lies in a repeat over the edge of an exon or of the coding sequence; "
        "the entry describes one of its placements.",
    )
    PARTIAL_EXON = (
        "partial_exon",
        "The deletion or duplication ends inside an exon. A deletion that takes one of its splice sites, "
        "or whose ends are uncertain, is treated as losing all of that exon.",
    )
    SPLICE_MOTIF = (
        "splice_motif",
        "The change lies at +3 to +6 or at -3 of an intron, and may alter splicing.",
    )
    NMD_RULES_DIFFER = "nmd_rules_differ", "The coding and the transcript rule give different NMD calls."
    SAME_CODON = "same_codon", "A sample also has a sound call of another SNV in this codon; see `ESM_JOINT`."
    ALIGNED = "aligned", "Alignments to mammals cover the residue, and `PATH` and `POINTS` use them."
    BP4_WITHHELD = (
        "bp4_withheld",
        "The score is benign, but within three bases of an exon junction it earns no BP4.",
    )
    MINOR_GENE = (
        "minor_gene",
        "A read-through, a fragment or an uncurated gene, beside a better one that the fields describe.",
    )
    FRAME_RESTORED = (
        "frame_restored",
        "In a sample, other indels on the same haplotype restore the frame before any stop; see `ESM_JOINT`.",
    )
    FRAME_MAY_BE_RESTORED = (
        "frame_may_be_restored",
        "A sample also carries an unphased indel, which in cis would restore the frame before any stop.",
    )
    POINTS_DISAGREE = (
        "points_disagree",
        "One of the gene's isoforms earns PP3 points, and another BP4 points.",
    )
