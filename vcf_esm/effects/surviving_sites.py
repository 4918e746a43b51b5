"""Changes of a splice site that leave the intron a site to use."""

from bisect import bisect_right

from vcf_esm.effects.codons import reverse_complement
from vcf_esm.effects.edit import Edit, Fetch
from vcf_esm.effects.inferred import UNCHANGED, inferred_change, without_bases
from vcf_esm.effects.protein import ProteinChange
from vcf_esm.effects.spans import SPLICE_SITE
from vcf_esm.effects.terms import Assumption, ChangeKind
from vcf_esm.effects.transcript import Transcript

# GAG is left out: many exons open with it, and it hardly ever serves. docs/method.md has the counts.
_ACCEPTORS = ("CAG", "TAG", "AAG")


def surviving_site(transcript: Transcript, edit: Edit, fetch: Fetch) -> ProteinChange | None:
    """Infer the product if an edit within an intron makes a GC donor GT, or hits the first AG of a NAGNAG.

    The edit is on the transcript's strand. Returns None if it does neither.
    """
    for distance in range(edit.slack + 1):
        placed = edit.slid(distance)
        exon = bisect_right(transcript.ends, placed.start)
        if not 0 < exon < len(transcript.starts) or placed.end > transcript.starts[exon]:
            continue
        hits_donor = placed.start < transcript.ends[exon - 1] + SPLICE_SITE
        hits_acceptor = placed.end > transcript.starts[exon] - SPLICE_SITE
        if hits_donor and not hits_acceptor and _makes_gt(transcript, exon - 1, placed, fetch):
            exons = range(exon - 1, exon)
            return inferred_change(
                UNCHANGED, ChangeKind.SPLICE, "splice_donor_variant", exons, Assumption.DONOR_KEPT
            )
        if hits_acceptor and not hits_donor and _opens_with_acceptor(transcript, exon):
            first = transcript.offsets[exon]
            product = without_bases(transcript, exon, first, first + 3)
            exons = range(exon, exon + 1)
            return inferred_change(
                product, ChangeKind.SPLICE, "splice_acceptor_variant", exons, Assumption.NEXT_ACCEPTOR
            )
    return None


def _makes_gt(transcript: Transcript, exon: int, edit: Edit, fetch: Fetch) -> bool:
    """Whether the edit turns the GC after this exon into GT."""

    def bases(start: int, end: int) -> str:
        return fetch(start, end) if transcript.forward else reverse_complement(fetch(-end, -start))

    donor = transcript.ends[exon]
    old_site = bases(donor, donor + SPLICE_SITE)
    new_intron = old_site[: edit.start - donor] + edit.alt + bases(edit.end, edit.end + SPLICE_SITE)
    return old_site == "GC" and new_intron.startswith("GT")


def _opens_with_acceptor(transcript: Transcript, exon: int) -> bool:
    is_long_enough = transcript.ends[exon] - transcript.starts[exon] > 3
    return is_long_enough and transcript.mrna.startswith(_ACCEPTORS, transcript.offsets[exon])
