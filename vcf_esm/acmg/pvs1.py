"""The strength of PVS1, by ClinGen's decision tree (Abou Tayoun et al. 2018).

A deletion of a gene's end is graded by ClinGen's standard for CNVs (Riggs et al. 2020).
"""

from typing import Any, NamedTuple

from vcf_esm.effects.protein import ProteinChange
from vcf_esm.effects.terms import Assumption, ChangeKind, Status, Term

CAVEAT = "It holds only if loss of function causes the disease; vcf-esm knows nothing of the mechanism."
_LARGE_SHARE = 0.1


class Strength(Term):
    VERY_STRONG = "very_strong", "very strong"
    STRONG = "strong", "strong"
    MODERATE = "moderate", "moderate"
    SUPPORTING = "supporting", "supporting"
    NOT_APPLICABLE = "not_applicable", "not applicable"


class Step(Term):
    """A branch of the tree."""

    NONSENSE = "nonsense", "The allele makes a stop codon."
    FRAMESHIFT = "frameshift", "The allele shifts the reading frame."
    SPLICE_SITE = "splice_site", "The allele changes one of an intron's first or last two bases."
    DELETION = "deletion", "The allele deletes exons."
    DUPLICATION = "duplication", "The allele duplicates exons."
    START_LOST = "start_lost", "The start codon is lost."
    STOP_LOST = "stop_lost", "The stop codon is lost."
    FRAME_RESTORED = (
        "frame_restored",
        "Another indel on the same haplotype restores the frame before any stop.",
    )
    STOP_UNDONE = "stop_undone", "With another SNV on the same haplotype, the codon is no stop."
    DONOR_KEPT = "donor_kept", "The allele turns a GC donor into the canonical GT, so splicing should hold."
    NEXT_ACCEPTOR = (
        "next_acceptor",
        "An AG three bases into the exon can serve as the acceptor, which keeps the reading frame.",
    )
    UTR_INTRON = "utr_intron", "The intron lies wholly in a UTR, so the evidence is at most supporting."
    FIVE_PRIME_END = (
        "five_prime_end",
        "The transcript's 5' end is lost with coding sequence, so no mRNA should be made.",
    )
    FIVE_PRIME_UTR = (
        "five_prime_utr",
        "The transcript's 5' end is lost, but no coding sequence. A promoter that is known to be needed "
        "would raise this.",
    )
    THREE_PRIME_END = (
        "three_prime_end",
        "The transcript's 3' end is lost with more than its last exon, so the mRNA should decay.",
    )
    WHOLE_GENE = "whole_gene", "Nothing of the protein remains."
    END_EXON = (
        "end_exon",
        "A first or last exon cannot be skipped, so the residues past the site are at stake.",
    )
    UNKNOWN_EFFECT = "unknown_effect", "The effect on the reading frame is not known."
    DECAY = "decay", "The new stop lies over 50 bases before the last junction, so the mRNA should decay."
    NONSTOP_DECAY = "nonstop_decay", "No stop codon follows, so the mRNA should decay."
    NO_DECAY = "no_decay", "The mRNA is not expected to decay."
    TANDEM = "tandem", "The copy is known to lie in tandem."
    PRESUMED_TANDEM = "presumed_tandem", "The copy is only presumed to lie in tandem."
    NEXT_MET = (
        "next_met",
        "A later Met may serve. A pathogenic variant before it would raise this to moderate, and a "
        "functional transcript with another start would cancel it; neither is checked.",
    )
    NO_MET = "no_met", "No in-frame Met follows."
    NOTHING_LOST = "nothing_lost", "No residue is lost."
    OVER_10_PERCENT = "over_10_percent", "Over 10% of the protein is affected."
    UNDER_10_PERCENT = (
        "under_10_percent",
        "At most 10% of the protein is affected. A region known to be critical would make this strong.",
    )


class Pvs1(NamedTuple):
    strength: Strength
    steps: tuple[Step, ...]


_FIRST_STEP = {
    ChangeKind.STOP_GAINED: Step.NONSENSE,
    ChangeKind.FRAMESHIFT: Step.FRAMESHIFT,
    ChangeKind.SPLICE: Step.SPLICE_SITE,
    ChangeKind.DELETION: Step.DELETION,
    ChangeKind.DUPLICATION: Step.DUPLICATION,
    ChangeKind.START_LOST: Step.START_LOST,
    ChangeKind.STOP_LOST: Step.STOP_LOST,
}
# These need no look at the product. Riggs et al. give the three deletions 0.90, 0 and 0.90 points.
_SETTLED = {
    Assumption.DONOR_KEPT: (Strength.NOT_APPLICABLE, Step.DONOR_KEPT),
    Assumption.FIVE_PRIME_END_DELETED: (Strength.VERY_STRONG, Step.FIVE_PRIME_END),
    Assumption.FIVE_PRIME_UTR_DELETED: (Strength.NOT_APPLICABLE, Step.FIVE_PRIME_UTR),
    Assumption.THREE_PRIME_END_DELETED: (Strength.VERY_STRONG, Step.THREE_PRIME_END),
}


def share_lost(change: ProteinChange, length: int) -> float | None:
    """Of a protein of this length; None if no product is known."""
    if change.lost is None or change.status is Status.ACROSS_JUNCTION:
        return None
    return len(change.lost) / length


def pvs1(change: ProteinChange, length: int) -> Pvs1 | None:
    """Grade a change of a protein of this length, in a transcript that is taken to be the relevant one.

    Returns None if the tree does not deal with the change. See `CAVEAT`.
    """
    if change.kind not in _FIRST_STEP or (change.lost is None and change.kind is not ChangeKind.DUPLICATION):
        return None
    steps = [_FIRST_STEP[change.kind]]
    if change.assumption in _SETTLED:
        strength, step = _SETTLED[change.assumption]
        return Pvs1(strength, (*steps, step))
    if change.assumption is Assumption.NEXT_ACCEPTOR:
        steps.append(Step.NEXT_ACCEPTOR)
    strength, *branches = _branches(change, length)
    steps += branches
    if change.in_utr_intron:
        steps.append(Step.UTR_INTRON)
        if strength is not Strength.NOT_APPLICABLE:
            strength = Strength.SUPPORTING
    return Pvs1(strength, tuple(steps))


def undone_by_neighbour(change: ProteinChange) -> Pvs1:
    """Grade a frameshift or a stop that other alleles on its haplotype undo."""
    step = Step.FRAME_RESTORED if change.kind is ChangeKind.FRAMESHIFT else Step.STOP_UNDONE
    return Pvs1(Strength.NOT_APPLICABLE, (_FIRST_STEP[change.kind], step))


def _branches(change: ProteinChange, length: int) -> tuple[Strength, *tuple[Step, ...]]:
    decay = None
    if change.nmd and change.nmd.call("transcript") == "trigger":
        decay = Step.NONSTOP_DECAY if change.nmd.nonstop else Step.DECAY
    if change.lost is None:
        return Strength.NOT_APPLICABLE, Step.UNKNOWN_EFFECT
    if decay is Step.DECAY and not change.lost:
        # The wild type's own stop lies as far from the last junction, or further.
        return Strength.NOT_APPLICABLE, Step.NOTHING_LOST
    if change.kind is ChangeKind.START_LOST:
        return Strength.SUPPORTING, Step.NEXT_MET if change.next_met else Step.NO_MET
    if change.kind is ChangeKind.DUPLICATION:
        if not decay:
            return Strength.NOT_APPLICABLE, Step.NO_DECAY
        if change.assumption is Assumption.TANDEM_COPY:
            return Strength.VERY_STRONG, decay, Step.TANDEM
        return Strength.STRONG, decay, Step.PRESUMED_TANDEM
    if change.status is Status.ACROSS_JUNCTION:
        strength, step = _region_test(change.lost, length)
        return strength, Step.END_EXON, step
    if change.kind is ChangeKind.DELETION and len(change.lost) == length:
        return Strength.VERY_STRONG, Step.WHOLE_GENE
    if decay:
        return Strength.VERY_STRONG, decay
    strength, step = _region_test(change.lost, length)
    return strength, Step.NO_DECAY, step


def is_large_loss(residues_lost: Any, length: Any) -> Any:
    """Say whether a loss counts as large. It takes numbers or arrays."""
    return residues_lost > _LARGE_SHARE * length


def _region_test(lost: range, length: int) -> tuple[Strength, Step]:
    """By length alone: the model's scores do not tell which regions expert panels call critical."""
    if not lost:
        return Strength.NOT_APPLICABLE, Step.NOTHING_LOST
    if is_large_loss(len(lost), length):
        return Strength.STRONG, Step.OVER_10_PERCENT
    return Strength.MODERATE, Step.UNDER_10_PERCENT
