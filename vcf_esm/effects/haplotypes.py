"""The effect of several alleles that lie on one haplotype."""

from bisect import bisect_right
from functools import lru_cache

from vcf_esm.effects.codons import reverse_complement
from vcf_esm.effects.placement import Effect
from vcf_esm.effects.protein import edit_mrna, substitute_bases
from vcf_esm.effects.sequences import difference
from vcf_esm.effects.spans import is_near_junction
from vcf_esm.effects.terms import ChangeKind
from vcf_esm.effects.transcript import Transcript


def coding_index(transcript: Transcript, position: int) -> int:
    """Where an exonic base of the chromosome lies in the mRNA."""
    return transcript.exonic_bases_before(position if transcript.forward else -1 - position)


def joint_effect(transcript: Transcript, substitutions: dict[int, str]) -> Effect:
    """Find the effect of new bases, by their position on the chromosome, that all lie in one codon."""
    return _joint_effect(transcript, frozenset(substitutions.items()))


@lru_cache(256)
def _joint_effect(transcript: Transcript, substitutions: frozenset[tuple[int, str]]) -> Effect:
    """Remembered, because each of the codon's SNVs asks for it."""
    new = {}
    for position, base in substitutions:
        new[coding_index(transcript, position)] = base if transcript.forward else reverse_complement(base)
    start, end = min(new), max(new) + 1
    bases = "".join(new.get(at, transcript.mrna[at]) for at in range(start, end))
    exon = bisect_right(transcript.offsets, start) - 1
    first, last = (at - transcript.cds_start + 1 for at in (start, end - 1))
    change = substitute_bases(transcript, exon, start, bases)
    position = transcript.starts[exon] + start - transcript.offsets[exon]
    near_junction = is_near_junction(transcript, exon, position, position + end - start)
    return Effect(change, f"c.{first}_{last}delins{bases}", near_junction, (), start)


def restored_frame(transcript: Transcript, frameshifts: list[Effect]) -> Effect | None:
    """The joint effect of frameshifts, given from 5' to 3', if the frame returns before any stop."""
    start = end = frameshifts[0].at
    bases = ""
    for effect in frameshifts:
        if effect.edit is None or effect.at < end:
            return None
        bases += transcript.mrna[end : effect.at] + effect.edit.alt
        end = effect.at + len(effect.edit.ref)
    change = edit_mrna(transcript, bisect_right(transcript.offsets, start) - 1, start, end, bases)
    if change.kind not in (ChangeKind.IN_FRAME, ChangeKind.MISSENSE, ChangeKind.NONE):
        return None
    skipped, ref, alt = difference(transcript.mrna[start:end], bases)
    first = start + skipped - transcript.cds_start + 1
    description = f"c.{first}_{first + len(ref) - 1}delins{alt}" if len(ref) > 1 and alt else ""
    return Effect(change, description, any(effect.near_junction for effect in frameshifts), (), start)
