"""Where an edit falls on a transcript, and the effect that follows."""

from bisect import bisect_right
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

from vcf_esm.effects.deletions import deletion_change, takes_five_prime_end
from vcf_esm.effects.edit import Edit
from vcf_esm.effects.hgvs import describe_bases, describe_span
from vcf_esm.effects.inferred import exons_repeated, exons_skipped
from vcf_esm.effects.protein import ProteinChange, edit_mrna, start_lost, substitute_bases
from vcf_esm.effects.spans import (
    SPLICE_SITE,
    exons_hit,
    exons_over,
    hits_only_utr_introns,
    is_near_junction,
    partial_exon_flags,
    splice_sites_hit,
    touches_cds,
)
from vcf_esm.effects.terms import Assumption, ChangeKind, Flag, Status
from vcf_esm.effects.transcript import Transcript

STRUCTURAL_LENGTH = 50
"""By convention, a deletion of this many bases is a structural variant."""


@dataclass(slots=True)
class Effect:
    protein: ProteinChange
    description: str = ""
    """The `c.` description."""
    near_junction: bool = False
    flags: tuple[Flag, ...] = ()
    at: int = 0
    """Where the edit starts in the mRNA; in an intron, the junction."""
    edit: Edit | None = None
    """Unless it is an SNV: the placement that is described."""


class _Placement(NamedTuple):
    edit: Edit
    touches_cds: bool
    exon: int | None
    """The exon that holds all of it."""
    splice_terms: list[str]


def effect_of(transcript: Transcript, edit: Edit) -> Effect | None:
    """For an edit on the transcript's strand; None if it spares the coding sequence and splice sites."""
    start, ref, alt, slack = edit
    if len(ref) == 1 == len(alt) and transcript.mappable:
        starts, ends = transcript.starts, transcript.ends
        if (exon := bisect_right(starts, start) - 1) < 0:
            return None
        if start >= ends[exon]:
            in_site = exon + 1 < len(starts) and not (
                ends[exon] + SPLICE_SITE <= start < starts[exon + 1] - SPLICE_SITE
            )
            return _splice_site_snv(transcript, edit) if in_site else None
        at = transcript.offsets[exon] + start - starts[exon]
        if not transcript.cds_start <= at < transcript.cds_end:
            return None
        return Effect(
            substitute_bases(transcript, exon, at, alt),
            f"c.{at - transcript.frame_start + 1}{ref}>{alt}",
            is_near_junction(transcript, exon, start, start + 1),
            (),
            at,
        )

    if len(ref) == len(alt) > 1 and (parts := _exonic_substitutions(transcript, edit)) is not None:
        effect = effect_of(transcript, parts[0]) if parts else None
        return effect and replace(
            effect, description=effect.description and describe_bases(transcript, edit), near_junction=True
        )
    if not touches_cds(transcript, start - 1, edit.end + slack + 1):
        return _splice_effect(transcript, edit)
    if not ref and (copied := _copied_exons(transcript, edit)):
        effect = duplication_effect(transcript, *copied, in_tandem=True)
        return effect and replace(effect, description=describe_bases(transcript, edit))
    first, last = _place(transcript, edit), _place(transcript, edit.slid(slack))
    if first.touches_cds and last.touches_cds and first.exon == last.exon is not None:
        placements = [last]
    else:
        placements = [_place(transcript, edit.slid(distance)) for distance in range(slack, -1, -1)]
    if not any(placement.touches_cds for placement in placements):
        return _splice_effect(transcript, edit)
    if not transcript.mappable:
        return unexplained(Status.UNMAPPABLE)

    candidates = placements
    if not ref and transcript.complete_start:
        # Where the start codon itself is duplicated, the ribosome meets the first copy.
        after_start = transcript.cds_start + 3
        candidates = [p for p in placements if transcript.exonic_bases_before(p.edit.start) >= after_start]
    chosen = min(candidates or placements, key=lambda placement: _rank(transcript, placement))
    ambiguous = len({(_harm(transcript, placement), placement.touches_cds) for placement in placements}) > 1
    description = trusted_description(transcript, edit)
    change = _protein_change(transcript, chosen)
    flags = partial_exon_flags(transcript, change.exons, chosen.edit.start, chosen.edit.end)
    return Effect(
        change,
        description,
        chosen.exon is not None
        and is_near_junction(transcript, chosen.exon, chosen.edit.start, chosen.edit.end),
        (Flag.AMBIGUOUS_PLACEMENT, *flags) if ambiguous else flags,
        transcript.exonic_bases_before(chosen.edit.start),
        chosen.edit,
    )


def trusted_description(transcript: Transcript, edit: Edit) -> str:
    """Give the `c.` description of an edit, or nothing if its numbers cannot be trusted."""
    description = describe_bases(transcript, edit)
    # The untranslated regions of such a transcript may have other lengths than the genome gives them.
    if Flag.DIFFERS_FROM_GENOME in transcript.flags and ("*" in description or ".-" in description):
        return ""
    return description


def deletion_effect(transcript: Transcript, start: int, end: int, *, is_precise: bool) -> Effect | None:
    """Find the effect of a deletion that is known by its ends. Uncertain ends are rounded to whole exons."""
    terms = splice_sites_hit(transcript, start, end)
    if not (terms or touches_cds(transcript, start, end) or takes_five_prime_end(transcript, start, end)):
        return None
    if not transcript.mappable:
        return unexplained(Status.UNMAPPABLE)
    change = _lose_exons(transcript, start, end, terms, is_precise=is_precise)
    flags = partial_exon_flags(transcript, change.exons, start, end)
    description = describe_span(transcript, start, end, "del")
    return Effect(change, description, False, flags, transcript.exonic_bases_before(start))


def duplication_effect(transcript: Transcript, start: int, end: int, *, in_tandem: bool) -> Effect | None:
    """For a duplication that is known by its ends. `in_tandem` if the allele says where the copy lies."""
    if not touches_cds(transcript, start, end):
        return None
    if not transcript.mappable:
        return unexplained(Status.UNMAPPABLE)
    exons = exons_over(transcript, start, end)
    # Many callers give the first copied base as POS, where VCF has the base before it.
    flags = partial_exon_flags(transcript, exons, start - 1, end + 1)
    change = exons_repeated(transcript, exons, are_whole=not flags, in_tandem=in_tandem)
    description = describe_span(transcript, start, end, "dup")
    return Effect(change, description, False, flags, transcript.exonic_bases_before(start))


def unexplained(status: Status) -> Effect:
    """An effect that says only that the coding sequence is touched, and why it says no more."""
    return Effect(ProteinChange(ChangeKind.UNKNOWN, "coding_sequence_variant", status))


def unexplained_effect_of(transcript: Transcript, start: int, end: int, status: Status) -> Effect | None:
    """For an allele of which only the place is known."""
    if touches_cds(transcript, start, end):
        return unexplained(status)
    if not (terms := splice_sites_hit(transcript, start, end)):
        return None
    return Effect(ProteinChange(ChangeKind.SPLICE, "&".join(terms), status))


def _splice_effect(transcript: Transcript, edit: Edit) -> Effect | None:
    """For an edit outside the coding sequence, if no placement leaves the splice sites and 5' end whole."""
    if not transcript.mappable:
        return None
    is_long = len(edit.ref) - len(edit.alt) >= STRUCTURAL_LENGTH
    for distance in range(edit.slack + 1):
        last = edit.slid(distance)
        terms = _place(transcript, last).splice_terms
        if not terms and not (is_long and takes_five_prime_end(transcript, last.start, last.end)):
            return None
    change = _lose_exons(
        transcript, last.start, last.end, terms, is_structural=_is_structural(transcript, last)
    )
    flags = partial_exon_flags(transcript, change.exons, last.start, last.end)
    at = transcript.exonic_bases_before(last.start)
    return Effect(change, describe_bases(transcript, edit), False, flags, at)


def _splice_site_snv(transcript: Transcript, edit: Edit) -> Effect | None:
    effect = _lost_splice_base(transcript, edit.start)
    if effect is None:
        return None
    return Effect(effect.protein, describe_bases(transcript, edit), flags=effect.flags, at=effect.at)


@lru_cache(256)
def _lost_splice_base(transcript: Transcript, position: int) -> Effect | None:
    """Find the effect that all three SNVs of a splice site's base have, but for their names."""
    return _splice_effect(transcript, Edit(position, "N", "N"))


def _copied_exons(transcript: Transcript, edit: Edit) -> tuple[int, int] | None:
    """The span that an insertion repeats, if it holds a coding exon with both its splice sites."""
    for exon in reversed(exons_over(transcript, edit.start, edit.start + edit.slack)):
        start, end = transcript.starts[exon] - SPLICE_SITE, transcript.ends[exon] + SPLICE_SITE
        first = max(edit.start, end - len(edit.alt))
        if first <= start and end <= edit.start + edit.slack and touches_cds(transcript, start, end):
            return first, min(first + len(edit.alt), edit.start + edit.slack)
    return None


def _exonic_substitutions(transcript: Transcript, edit: Edit) -> list[Edit] | None:
    """For a substitution that spans a splice site and leaves it whole: its part in an exon, if it has one."""
    if not _place(transcript, edit).splice_terms:
        return None
    pairs = enumerate(zip(edit.ref, edit.alt, strict=True), edit.start)
    changed = [_place(transcript, Edit(position, old, new)) for position, (old, new) in pairs if old != new]
    exonic = [base for base in changed if base.exon is not None]
    if any(base.splice_terms for base in changed) or len({base.exon for base in exonic}) > 1:
        return None
    if not exonic:
        return []
    part = slice(exonic[0].edit.start - edit.start, exonic[-1].edit.end - edit.start)
    return [Edit(exonic[0].edit.start, edit.ref[part], edit.alt[part])]


def _place(transcript: Transcript, edit: Edit) -> _Placement:
    starts, ends = transcript.starts, transcript.ends
    exon = bisect_right(starts, edit.start) - 1
    # Bases inserted at the very edge of an exon leave the splice site whole, and so join the exon.
    if exon >= 0 and edit.end <= ends[exon]:
        at = transcript.offsets[exon] + edit.start - starts[exon]
        return _Placement(
            edit, at < transcript.cds_end and at + len(edit.ref) > transcript.cds_start, exon, []
        )
    is_coding = touches_cds(transcript, edit.start, edit.end)
    # An intron that is cut out exactly, as in a retrocopy, leaves the mRNA as it was.
    is_spliced = not edit.alt and ends[exon] == edit.start and starts[exon + 1 : exon + 2] == [edit.end]
    terms = [] if is_spliced else splice_sites_hit(transcript, edit.start, edit.end)
    return _Placement(edit, is_coding, None, terms)


def _rank(transcript: Transcript, placement: _Placement) -> tuple[int, int]:
    """The mildest placement comes first."""
    harm = _harm(transcript, placement)
    return harm, len(exons_hit(transcript, placement.edit.start, placement.edit.end)) if harm == 2 else 0


def _harm(transcript: Transcript, placement: _Placement) -> int:
    """0 if coding sequence and splice sites stay whole, 1 if only the splice sites do, else 2."""
    if placement.touches_cds:
        return 2 if placement.exon is None else 1
    # Past the end of a fragment there is more coding sequence, which the annotation does not know.
    edit = placement.edit
    leaves_fragment = (not transcript.complete_start and edit.end <= transcript.starts[0]) or (
        not transcript.complete_end and edit.start >= transcript.ends[-1]
    )
    return 2 if placement.splice_terms or leaves_fragment else 0


def _protein_change(transcript: Transcript, placement: _Placement) -> ProteinChange:
    edit = placement.edit
    start, end = transcript.exonic_bases_before(edit.start), transcript.exonic_bases_before(edit.end)
    if _harm(transcript, placement) == 0:
        if placement.exon is None and 0 < start < transcript.exonic_bases_before(transcript.ends[-1]):
            consequence = "intron_variant"
        elif start <= transcript.cds_start:
            consequence = "start_retained_variant&5_prime_UTR_variant"
        else:
            consequence = "stop_retained_variant&3_prime_UTR_variant"
        return ProteinChange(ChangeKind.NONE, consequence, Status.SYNONYMOUS, "p.=")
    if placement.exon is not None and placement.touches_cds:
        return edit_mrna(transcript, placement.exon, start, end, edit.alt)
    is_structural = _is_structural(transcript, edit)
    if placement.splice_terms or (is_structural and placement.touches_cds):
        terms = placement.splice_terms
        return _lose_exons(transcript, edit.start, edit.end, terms, edit.alt, is_structural=is_structural)
    # What remains is short, and runs off an end of the transcript.
    if transcript.complete_start and start <= transcript.cds_start:
        return replace(start_lost(transcript, end), consequence="start_lost&coding_sequence_variant")
    if transcript.complete_end and end > transcript.cds_end - 3:
        return ProteinChange(
            ChangeKind.STOP_LOST, "stop_lost&coding_sequence_variant", Status.ACROSS_JUNCTION
        )
    return unexplained(Status.ACROSS_JUNCTION).protein


def _is_structural(transcript: Transcript, edit: Edit) -> bool:
    """Whether an edit deletes many bases, or a whole exon."""
    if len(edit.ref) - len(edit.alt) >= STRUCTURAL_LENGTH:
        return True
    exons = exons_over(transcript, edit.start, edit.end)
    return any(edit.start <= transcript.starts[n] and transcript.ends[n] <= edit.end for n in exons)


def _lose_exons(
    transcript: Transcript,
    start: int,
    end: int,
    splice_terms: list[str],
    inserted: str = "",
    *,
    is_structural: bool = True,
    is_precise: bool = True,
) -> ProteinChange:
    """Infer the product of an edit that takes a splice site, or an end of the transcript."""
    terms = list(splice_terms)
    if touches_cds(transcript, start, end):
        terms.append("coding_sequence_variant")
    if is_structural and exons_over(transcript, start, end):
        change = deletion_change(transcript, start, end, inserted, is_precise=is_precise)
        terms.insert(0, change.consequence)
        if change.assumption is Assumption.FIVE_PRIME_UTR_DELETED:
            terms.append("5_prime_UTR_variant")
        if start <= transcript.starts[0] and end >= transcript.ends[-1]:
            terms = ["transcript_ablation"]
    else:
        change = exons_skipped(transcript, exons_hit(transcript, start, end), "")
    in_utr_intron = bool(splice_terms) and hits_only_utr_introns(transcript, start, end)
    return replace(change, consequence="&".join(terms), in_utr_intron=in_utr_intron)
