"""The product of an mRNA that skips, loses or repeats exons."""

from dataclasses import replace
from functools import lru_cache

from vcf_esm.effects.hgvs import residue_span
from vcf_esm.effects.nmd import nmd_distances, nonstop_decay
from vcf_esm.effects.protein import ProteinChange, edit_mrna, start_lost
from vcf_esm.effects.sequences import common_prefix
from vcf_esm.effects.terms import Assumption, ChangeKind, Status
from vcf_esm.effects.transcript import Transcript

# A longer name gives the number of new residues, and does not spell them.
_LONGEST_PRODUCT = 80
UNCHANGED = ProteinChange(ChangeKind.NONE, "", None, "p.=", lost=range(0))


@lru_cache(256)
def exons_skipped(transcript: Transcript, exons: range, consequence: str) -> ProteinChange:
    """For the loss of these exons' splice sites. A first or last exon cannot be skipped."""
    start, end = _in_mrna(transcript, exons)
    if start > 0 and exons.stop < len(transcript.starts):
        product = _without(transcript, exons)
        return inferred_change(product, ChangeKind.SPLICE, consequence, exons, Assumption.EXON_SKIPPED)
    # All that lies past the broken junction is at stake, unless the exon is wholly untranslated.
    at_stake = (
        residues_from(transcript, start or transcript.offsets[1]) if end > transcript.cds_start else range(0)
    )
    return ProteinChange(ChangeKind.SPLICE, consequence, Status.ACROSS_JUNCTION, lost=at_stake, exons=exons)


def exons_deleted(transcript: Transcript, exons: range) -> ProteinChange:
    product = _without(transcript, exons)
    return inferred_change(product, ChangeKind.DELETION, "exon_loss_variant", exons, Assumption.EXONS_DELETED)


def exons_repeated(
    transcript: Transcript, exons: range, *, are_whole: bool, in_tandem: bool
) -> ProteinChange:
    """`are_whole` is false if the copy ends inside an exon."""
    start, end = _in_mrna(transcript, exons)
    assumption = Assumption.TANDEM_COPY if in_tandem else Assumption.PRESUMED_TANDEM_COPY
    consequence = "feature_elongation&coding_sequence_variant"
    if are_whole and len(exons) == len(transcript.starts):
        product, consequence = UNCHANGED, "transcript_amplification"
    elif not are_whole or not start or exons.stop == len(transcript.starts):
        # A copy of a first or last exon lacks a splice site, and may leave the gene whole.
        product = None
    elif transcript.cds_start + 3 <= end < transcript.cds_end:
        product = edit_mrna(transcript, exons[-1], end, end, transcript.mrna[start:end])
    else:
        product = UNCHANGED
    return inferred_change(product, ChangeKind.DUPLICATION, consequence, exons, assumption)


def _in_mrna(transcript: Transcript, exons: range) -> tuple[int, int]:
    offsets = [*transcript.offsets, len(transcript.mrna)]
    return offsets[exons.start], offsets[exons.stop]


def residues_from(transcript: Transcript, base: int) -> range:
    """The residues from a base of the mRNA to the end of the protein."""
    length = len(transcript.protein)
    return range(min(max(0, (base - transcript.frame_start) // 3), length), length)


def _without(transcript: Transcript, exons: range) -> ProteinChange | None:
    """The change in the protein of an mRNA that lacks these exons; None if it cannot be read."""
    start, end = _in_mrna(transcript, exons)
    mrna, cds_start = transcript.mrna, transcript.cds_start
    if end <= cds_start or start >= transcript.cds_end:
        # A first or last exon takes the promoter or the poly-A site with it.
        return UNCHANGED if start and exons.stop < len(transcript.starts) else None
    if start <= cds_start and end >= transcript.cds_end:
        return replace(UNCHANGED, product="p.0?", lost=range(len(transcript.protein)))
    if start < cds_start + 3:
        missing = cds_start + 3 - start
        if not transcript.complete_start:
            return None
        if start <= cds_start or common_prefix(mrna[start : start + missing], mrna[end:]) < missing:
            return start_lost(transcript, end)
        # The next exon completes the start codon.
        start, end = start + missing, end + missing
    if exons.stop == len(transcript.starts):
        # With its last exon the mRNA loses its end, so nothing says where translation stops.
        return replace(UNCHANGED, product="p.?", lost=residues_from(transcript, start))
    return without_bases(transcript, exons.start, start, end)


def without_bases(transcript: Transcript, exon: int, start: int, end: int, bases: str = "") -> ProteinChange:
    """The change in the protein of an mRNA that has `bases` in the place of a stretch, from an exon on."""
    if end <= transcript.cds_start or start >= transcript.cds_end:
        return UNCHANGED
    change = edit_mrna(transcript, exon, start, end, bases)
    loses_stop = end > transcript.cds_end - 3
    if (
        loses_stop
        and change.lost
        and change.kind is ChangeKind.STOP_GAINED
        and "delins" in change.description
    ):
        # The new residues replace all of the protein's end, and not only as many as they are.
        replaced = residue_span(transcript.protein, change.lost.start, len(transcript.protein) - 1)
        return replace(change, description=f"p.{replaced}delins{change.description.partition('delins')[2]}")
    if loses_stop and change.lost and change.stop is None:
        return replace(change, nmd=nonstop_decay(transcript))
    if end >= transcript.cds_end and change.kind in (ChangeKind.IN_FRAME, ChangeKind.MISSENSE):
        # The new stop happens to give a protein of the old length.
        growth = len(bases) - (end - start)
        return replace(change, nmd=nmd_distances(transcript, len(transcript.protein), exon, growth))
    return change


def inferred_change(
    product: ProteinChange | None, kind: ChangeKind, consequence: str, exons: range, assumption: Assumption
) -> ProteinChange:
    """The allele's own kind and consequence, with the facts of its product."""
    if product is None or product.status is Status.UNKNOWN_CODON:
        return ProteinChange(kind, consequence, Status.ACROSS_JUNCTION, exons=exons)
    lost = product.lost
    if lost is None:
        removed = 0 if product.kind is ChangeKind.NONE else len(product.removed)
        lost = range(product.residue, product.residue + removed)
    return ProteinChange(
        kind,
        consequence,
        Status.INFERRED,
        nmd=product.nmd,
        lost=lost,
        stop=product.stop,
        next_met=product.next_met,
        exons=exons,
        assumption=assumption,
        product=product.product or _predicted_name(product.description),
    )


def _predicted_name(description: str) -> str:
    """Put a `p.` description in brackets, and give a long run of new residues as `Xaa[21]`."""
    name = description.removeprefix("p.")
    if len(name) > _LONGEST_PRODUCT:
        place, _, spelt = name.partition("ins")
        residues = spelt.removesuffix("Ter")
        stop = spelt.removeprefix(residues)
        name = f"{place}insXaa[{len(residues) // 3}]{stop}"
    return f"p.({name})"
