"""Names for changes in a transcript's introns and UTRs, which leave its protein as it is."""

from vcf_esm.effects.edit import Edit
from vcf_esm.effects.placement import Effect, trusted_description
from vcf_esm.effects.protein import ProteinChange
from vcf_esm.effects.spans import exons_over
from vcf_esm.effects.terms import ChangeKind, Flag, Status
from vcf_esm.effects.transcript import Transcript

SPLICE_REGION = 8
"""How far into an intron the Sequence Ontology's splice region reaches."""
_DONOR_MOTIF, _ACCEPTOR_MOTIF = 6, 3


def noncoding_effect(transcript: Transcript, edit: Edit) -> Effect | None:
    """Name an edit, on the transcript's strand, that spares its coding sequence and splice sites.

    Returns None if the edit lies outside the transcript.
    """
    last = edit.slid(edit.slack)
    if not transcript.mappable or last.end <= transcript.starts[0] or last.start >= transcript.ends[-1]:
        return None
    at = transcript.exonic_bases_before(last.start)
    exons = exons_over(transcript, last.start, last.end)
    flags: tuple[Flag, ...] = ()
    if exons:
        consequence = "5_prime_UTR_variant" if at <= transcript.cds_start else "3_prime_UTR_variant"
    else:
        donor, acceptor = transcript.ends[exons.start - 1], transcript.starts[exons.start]
        # An indel in a repeat counts by its placement that lies furthest from each exon.
        past_donor, before_acceptor = last.start - donor, acceptor - edit.end
        consequence = "intron_variant"
        if min(past_donor, before_acceptor) < SPLICE_REGION:
            consequence = "splice_region_variant&intron_variant"
        if past_donor < _DONOR_MOTIF or before_acceptor < _ACCEPTOR_MOTIF:
            flags = (Flag.SPLICE_MOTIF,)
    change = ProteinChange(ChangeKind.NONE, consequence, Status.NON_CODING)
    return Effect(change, trusted_description(transcript, edit), flags=flags, at=at)
