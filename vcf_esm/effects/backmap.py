"""From a change that is named on a transcript or its protein back to the bases. It raises ValueError."""

from bisect import bisect_right
from typing import NamedTuple

from vcf_esm.effects.codons import reverse_complement, translate
from vcf_esm.effects.edit import Edit, Fetch
from vcf_esm.effects.notation import (
    FRAMESHIFT,
    UNCHANGED,
    BasePosition,
    DnaChange,
    NoProteinSequenceError,
    Replacement,
    first_residue,
    parse_mutant,
)
from vcf_esm.effects.placement import effect_of
from vcf_esm.effects.sequences import difference
from vcf_esm.effects.terms import ChangeKind
from vcf_esm.effects.transcript import Transcript

_LONGEST_CHANGE = 3_000_000
# In a run of one residue, such as glutamine, a deletion anywhere gives the same protein.
_SAME_PROTEIN_REACH = 60


class ReferenceMismatchError(ValueError):
    """The reference does not have what a name says that it has."""


class _MrnaEdit(NamedTuple):
    """`mrna[start:end]` becomes `bases`."""

    start: int
    end: int
    bases: str


def dna_edit(
    change: DnaChange, transcript: Transcript | None, fetch: Fetch, name: str, place: str = "there"
) -> Edit:
    """On the chromosome. A `c.` change needs its transcript; `name` and `place` are for messages."""
    forward = transcript is None or transcript.forward
    if transcript:
        first = _placed(transcript, change.first, is_exact=change.is_exact)
        last = _placed(transcript, change.last, is_exact=change.is_exact)
    else:
        first, last = change.first.number - 1, change.last.number - 1
    if not 0 <= last - first < _LONGEST_CHANGE:
        raise ValueError("the range ends before it starts" if last < first else "the range is too long")

    def bases(start: int, end: int) -> str:
        return fetch(start, end) if forward else reverse_complement(fetch(-end, -start))

    if change.operation == "repeat":
        unit, last = change.ref, first + len(change.ref) - 1
        while bases(last + 1 - len(unit), last + 1 + len(unit)) == unit * 2:
            last += len(unit)
        change = change._replace(operation="delins", ref=unit * ((last + 1 - first) // len(unit)))
    actual = bases(first, last + 1)
    if "N" in actual[0] + actual[-1]:
        raise ValueError("it lies outside coding sequence, where the reference has no bases")
    if change.ref and change.ref not in (actual, "N" * len(actual)):
        stated = f"{len(change.ref):,} bases" if "N" in change.ref else change.ref[:40]
        raise ReferenceMismatchError(f"{name} has {actual[:40]} {place}, not {stated}")
    if change.operation == "ins" and len(actual) != 2:
        raise ValueError("an insertion lies between two neighbours, like c.10_11insA")
    alt = {
        "delins": change.alt,
        "dup": actual * 2,
        "inv": reverse_complement(actual),
        "ins": actual[0] + change.alt + actual[-1],
    }[change.operation]
    return Edit(first, actual, alt) if forward else Edit(first, actual, alt).on_minus_strand()


def protein_edits(replacements: list[Replacement], transcript: Transcript) -> list[Edit]:
    """Find the smallest edits of the chromosome that give a substitution, a deletion or a duplication.

    For any other change, find one edit of the many that give it.
    """
    choices = [_mrna_edits(transcript, replacement) for replacement in replacements]
    if len(choices) > 1:
        first, *others = (edits[0] for edits in choices)
        for other in others:
            between = transcript.mrna[first.end : other.start]
            first = _MrnaEdit(first.start, other.end, first.bases + between + other.bases)
        choices = [[first]]
    placed = [_on_chromosome(transcript, edit) for edit in choices[0]]
    edits = [edit for edit in placed if edit]
    if not edits:
        raise ValueError("it reaches over an exon junction; give one change at a time, or its DNA")
    return edits


def protein_conflict(transcript: Transcript, edit: Edit, stated: str) -> str:
    """Say how a stated protein change differs from what a normalized edit gives; empty if it agrees."""
    if not transcript.forward:
        edit = edit.on_minus_strand()
    if not stated or (_has_first_residue(transcript, stated) and _may_give(transcript, edit, stated)):
        return ""
    effect = effect_of(transcript, edit)
    where = f"on {transcript.accession}"
    if effect and effect.protein.description:
        return f"{where}, {effect.description} gives {effect.protein.description}, not {stated}"
    return f"{where}, that change of DNA does not give {stated}"


def _has_first_residue(transcript: Transcript, stated: str) -> bool:
    first = first_residue(stated)
    return not first or (transcript.protein + "*")[first.residue : first.residue + 1] == first.removed


def _may_give(transcript: Transcript, edit: Edit, stated: str) -> bool:
    """Compare only an SNV's substitution in full: labs name other changes in too many ways."""
    try:
        (residue, removed, added), *_ = parse_mutant(stated)
    except NoProteinSequenceError as meaning:
        effect = effect_of(transcript, edit)
        if effect is None or not effect.protein.description:
            return True
        if str(meaning) == FRAMESHIFT:
            return len(edit.ref) != len(edit.alt)
        return str(meaning) != UNCHANGED or effect.protein.kind is ChangeKind.NONE
    except ValueError:
        return True
    if not len(removed) == len(added) == 1:
        return True
    if len(edit.ref) != len(edit.alt):
        # An indel may make a stop at once, and labs name any lost start as a substitution.
        return added == "*" or residue == 0
    if len(edit.ref) > 1:
        return True
    codon_start = transcript.frame_start + 3 * residue
    place = transcript.exonic_bases_before(edit.start) - codon_start
    codon = transcript.mrna[codon_start : codon_start + 3]
    return 0 <= place < 3 and transcript.code.get(codon[:place] + edit.alt + codon[place + 1 :]) == added


def _placed(transcript: Transcript, at: BasePosition, *, is_exact: bool) -> int:
    """Turn a c. position into the transcript's own coordinates."""
    origin = transcript.cds_end if at.after_stop else transcript.cds_start
    index = origin + at.number - (at.number > 0)
    length = transcript.cds_end - transcript.cds_start
    if at.number > length and not at.after_stop:
        raise ValueError(f"the coding sequence of {transcript.accession} runs from c.1 to c.{length}")
    exon = max(0, bisect_right(transcript.offsets, index) - 1)
    position = transcript.starts[exon] + index - transcript.offsets[exon]
    # In c.1-?_80+?del, the first breakpoint is anywhere before the start codon, and in no one intron.
    is_open_end = not is_exact and not transcript.cds_start < index < transcript.cds_end - 1
    if at.offset and not is_open_end:
        intron = exon if at.offset > 0 else exon - 1
        bounds = transcript.ends[max(intron, 0) : intron + 1] + transcript.starts[intron + 1 : intron + 2]
        base = f"c.{'*' * at.after_stop}{at.number}"
        if len(bounds) < 2 or position != (bounds[0] - 1 if at.offset > 0 else bounds[1]):
            raise ValueError(
                f"{transcript.accession} has no intron {'after' if at.offset > 0 else 'before'} {base}"
            )
        if abs(at.offset) > bounds[1] - bounds[0]:
            raise ValueError(
                f"the intron at {base} of {transcript.accession} has {bounds[1] - bounds[0]:,} bases"
            )
    return position + at.offset


def _mrna_edits(transcript: Transcript, replacement: Replacement) -> list[_MrnaEdit]:
    residue, removed, added = replacement
    start = transcript.frame_start + 3 * residue
    end = start + 3 * len(removed)
    if added == removed * 2:
        return _whole_codon_edits(transcript, start, end - start, is_duplication=True)
    if len(removed) == 1 == len(added):
        return _codon_edits(transcript, start, added)
    skipped, removed, added = difference(removed, added)
    codons = {letter: codon for codon, letter in transcript.code.items()}
    if not set(added) <= codons.keys() or removed == added:
        raise ValueError("no one change of DNA gives that; give the c. or the genomic change")
    start += 3 * skipped
    if not added:
        return _whole_codon_edits(transcript, start, 3 * len(removed), is_duplication=False)
    return [_MrnaEdit(start, start + 3 * len(removed), "".join(map(codons.__getitem__, added)))]


def _whole_codon_edits(
    transcript: Transcript, start: int, length: int, *, is_duplication: bool
) -> list[_MrnaEdit]:
    """Delete or duplicate these codons, or any other stretch with which the protein comes out the same.

    The stretch need not begin with a codon: CFTR's p.Phe508del is c.1521_1523del, and not c.1522_1524del.
    """
    mrna = transcript.mrna

    def edit_from(place: int) -> _MrnaEdit:
        if is_duplication:
            return _MrnaEdit(place + length, place + length, mrna[place : place + length])
        return _MrnaEdit(place, place + length, "")

    def residues_after(edit: _MrnaEdit) -> str:
        return translate(mrna[low : edit.start] + edit.bases + mrna[edit.end : high], transcript.code)

    first = max(start - _SAME_PROTEIN_REACH, transcript.cds_start)
    last = min(start + _SAME_PROTEIN_REACH, transcript.cds_end - length)
    low = first + (start - first) % 3
    high = last + length + 2
    wanted = residues_after(edit_from(start))
    nearest_first = sorted(range(low, last + 1), key=lambda place: abs(place - start))
    edits = map(edit_from, nearest_first)
    return [edit for edit in edits if residues_after(edit) == wanted]


def _codon_edits(transcript: Transcript, start: int, added: str) -> list[_MrnaEdit]:
    old = transcript.mrna[start : start + 3]
    edits = []
    for codon, letter in transcript.code.items():
        if letter == added and (differing := [at for at in range(3) if codon[at] != old[at : at + 1]]):
            low, high = differing[0], differing[-1] + 1
            edits.append(_MrnaEdit(start + low, start + high, codon[low:high]))
    if not edits:
        raise ValueError("no change of the codon gives that residue")
    fewest = min(len(edit.bases) for edit in edits)
    return [edit for edit in edits if len(edit.bases) == fewest]


def _on_chromosome(transcript: Transcript, edit: _MrnaEdit) -> Edit | None:
    """None if an intron lies within it."""
    start, end, bases = edit
    if start == end:
        low = high = transcript.genomic_position(start - 1) + transcript.forward
    else:
        low, last = sorted(map(transcript.genomic_position, (start, end - 1)))
        high = last + 1
    if high - low != end - start:
        return None
    ref = transcript.mrna[start:end]
    return (
        Edit(low, ref, bases)
        if transcript.forward
        else Edit(low, reverse_complement(ref), reverse_complement(bases))
    )
