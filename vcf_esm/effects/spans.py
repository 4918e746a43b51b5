"""What a stretch of the chromosome touches of a transcript."""

from bisect import bisect_left, bisect_right

from vcf_esm.effects.terms import Flag
from vcf_esm.effects.transcript import Transcript

SPLICE_SITE = 2
EXONIC_SPLICE_REGION = 3


def touches_cds(transcript: Transcript, start: int, end: int) -> bool:
    low, high = transcript.exonic_bases_before(start), transcript.exonic_bases_before(end)
    return max(low, transcript.cds_start) < min(high, transcript.cds_end)


def exons_over(transcript: Transcript, start: int, end: int) -> range:
    return range(bisect_right(transcript.ends, start), bisect_left(transcript.starts, end))


def partial_exon_flags(transcript: Transcript, exons: range, start: int, end: int) -> tuple[Flag, ...]:
    """The flag, if the span ends inside the first or the last of these exons."""
    outer = [(transcript.starts[n], transcript.ends[n]) for n in (*exons[:1], *exons[-1:])]
    is_partial = any(low < edge < high for low, high in outer for edge in (start, end))
    return (Flag.PARTIAL_EXON,) if is_partial else ()


def splice_sites(transcript: Transcript) -> list[tuple[int, int]]:
    """The first and last two bases of every intron, on the chromosome."""
    sites = [*transcript.ends[:-1], *(start - SPLICE_SITE for start in transcript.starts[1:])]
    return [(at, at + SPLICE_SITE) if transcript.forward else (-at - SPLICE_SITE, -at) for at in sites]


def splice_sites_hit(transcript: Transcript, start: int, end: int) -> list[str]:
    starts, ends = transcript.starts, transcript.ends
    introns = range(max(bisect_right(starts, start) - 1, 0), min(bisect_right(starts, end), len(starts) - 1))
    terms = []
    if any(start < starts[n + 1] and end > starts[n + 1] - SPLICE_SITE for n in introns):
        terms.append("splice_acceptor_variant")
    if any(start < ends[n] + SPLICE_SITE and end > ends[n] for n in introns):
        terms.append("splice_donor_variant")
    return terms


def hits_only_utr_introns(transcript: Transcript, start: int, end: int) -> bool:
    """Whether a span spares the coding sequence, and the introns that interrupt it."""
    low, high = transcript.exonic_bases_before(start), transcript.exonic_bases_before(end)
    return high <= transcript.cds_start or low >= transcript.cds_end


def exons_hit(transcript: Transcript, start: int, end: int) -> range:
    """Those that a span reaches, itself or by a splice site."""
    return exons_over(transcript, start - SPLICE_SITE, end + SPLICE_SITE)


def is_near_junction(transcript: Transcript, exon: int, start: int, end: int) -> bool:
    return (start < transcript.starts[exon] + EXONIC_SPLICE_REGION and exon > 0) or (
        end > transcript.ends[exon] - EXONIC_SPLICE_REGION and exon + 1 < len(transcript.ends)
    )
