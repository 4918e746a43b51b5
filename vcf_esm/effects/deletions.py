"""The product of a deletion that takes splice sites, whole exons, or an end of the transcript."""

from vcf_esm.effects.inferred import exons_deleted, inferred_change, residues_from, without_bases
from vcf_esm.effects.protein import ProteinChange
from vcf_esm.effects.spans import SPLICE_SITE, exons_hit, touches_cds
from vcf_esm.effects.terms import Assumption, ChangeKind, Status
from vcf_esm.effects.transcript import Transcript

_EXON_LOSS = "exon_loss_variant"


def takes_five_prime_end(transcript: Transcript, start: int, end: int) -> bool:
    """Whether a deletion takes the base at which transcription starts.

    A fragment's true start is unknown, and mitochondrial genes are cut from one long RNA.
    """
    has_own_start = transcript.complete_start and not transcript.mitochondrial
    return has_own_start and start <= transcript.starts[0] < end


def deletion_change(
    transcript: Transcript, start: int, end: int, inserted: str = "", *, is_precise: bool
) -> ProteinChange:
    """Infer the product of a deletion. One whose ends are not precise is rounded to whole exons.

    The ends of a gene are treated as in ClinGen's standard for CNVs (Riggs et al. 2020, sections 2C and 2D).
    """
    exons = exons_hit(transcript, start, end)
    is_coding = touches_cds(transcript, start, end)
    if is_coding and not is_precise:
        start = min(start, transcript.starts[exons.start] - SPLICE_SITE)
        end = max(end, transcript.ends[exons[-1]] + SPLICE_SITE)
    first, past = transcript.exonic_bases_before(start), transcript.exonic_bases_before(end)

    if first <= transcript.cds_start and past >= transcript.cds_end:
        return exons_deleted(transcript, exons)
    if takes_five_prime_end(transcript, start, end):
        if not is_coding:
            return _unread(exons, "p.?", range(0), Assumption.FIVE_PRIME_UTR_DELETED)
        return _unread(exons, "p.0?", range(len(transcript.protein)), Assumption.FIVE_PRIME_END_DELETED)

    starts_in_exon = transcript.starts[exons.start] <= start < transcript.ends[exons.start]
    ends_in_exon = transcript.starts[exons[-1]] < end <= transcript.ends[exons[-1]]
    if is_coding and starts_in_exon and ends_in_exon:
        # No splice site is left without its partner, so the two exons fuse.
        product = without_bases(transcript, exons.start, first, past, inserted)
        return inferred_change(product, ChangeKind.DELETION, _EXON_LOSS, exons, Assumption.BASES_DELETED)
    if exons.stop == len(transcript.starts) and transcript.complete_end and not transcript.mitochondrial:
        lost = residues_from(transcript, first)
        if lost and len(exons) > 1:
            return _unread(exons, "p.?", lost, Assumption.THREE_PRIME_END_DELETED)
        return _unread(exons, "p.?", lost, Assumption.EXONS_DELETED)
    if exons.start == 0 and first >= transcript.cds_start + 3:
        # The first exon keeps its start codon and loses its donor. It cannot be skipped.
        at_stake = residues_from(transcript, first)
        return ProteinChange(
            ChangeKind.DELETION, _EXON_LOSS, Status.ACROSS_JUNCTION, lost=at_stake, exons=exons
        )
    return exons_deleted(transcript, exons)


def _unread(exons: range, product: str, lost: range, assumption: Assumption) -> ProteinChange:
    """The change of an mRNA that lacks one of its ends, and so cannot be translated."""
    return ProteinChange(
        ChangeKind.DELETION,
        _EXON_LOSS,
        Status.INFERRED,
        lost=lost,
        exons=exons,
        assumption=assumption,
        product=product,
    )
