"""HGVS descriptions, without their accession, in the forms that VEP writes."""

from bisect import bisect_right

from vcf_esm.effects.codons import THREE_LETTERS, reverse_complement
from vcf_esm.effects.edit import Edit
from vcf_esm.effects.transcript import Transcript


def describe_bases(transcript: Transcript, edit: Edit) -> str:
    """The `c.` description of an edit on the transcript's strand, at its most 3' placement.

    It is empty if that lies past an end of the transcript.
    """
    start, ref, alt, _ = edit.slid(edit.slack)
    if start < transcript.starts[0] or start + len(ref) > transcript.ends[-1]:
        return ""
    if not ref:
        if edit.slack >= len(alt):
            return f"c.{_base_span(transcript, start - len(alt), start - 1)}dup"
        return f"c.{_base_span(transcript, start - 1, start)}ins{alt}"
    place = _base_span(transcript, start, start + len(ref) - 1)
    if not alt:
        return f"c.{place}del"
    if len(ref) == len(alt) == 1:
        return f"c.{place}{ref}>{alt}"
    return f"c.{place}inv" if alt == reverse_complement(ref) else f"c.{place}delins{alt}"


def describe_span(transcript: Transcript, start: int, end: int, operation: str) -> str:
    """The `c.` description of a `del` or `dup` known by its ends; empty if it leaves the transcript."""
    if start < transcript.starts[0] or end > transcript.ends[-1]:
        return ""
    return f"c.{_base_span(transcript, start, end - 1)}{operation}"


def _base_span(transcript: Transcript, first: int, last: int) -> str:
    ends = [first] if first == last else [first, last]
    return "_".join(_coding_position(transcript, position) for position in ends)


def _coding_position(transcript: Transcript, position: int) -> str:
    starts, ends = transcript.starts, transcript.ends
    exon = max(0, bisect_right(starts, position) - 1)
    into_intron = 0
    if position >= ends[exon] and exon + 1 < len(starts):
        into_intron = position - ends[exon] + 1
        if into_intron > starts[exon + 1] - position:
            exon += 1
            into_intron = position - starts[exon]
    index = transcript.offsets[exon] + position - into_intron - starts[exon]
    if index < transcript.cds_start:
        number = str(index - transcript.cds_start)
    elif index >= transcript.cds_end:
        number = f"*{index - transcript.cds_end + 1}"
    else:
        number = str(index - transcript.cds_start + 1)
    return f"{number}{into_intron:+}" if into_intron else number


def spell(residues: str) -> str:
    return "".join([THREE_LETTERS[residue] for residue in residues])


def residue_span(protein: str, first: int, last: int) -> str:
    """`Lys3` or `Lys3_Ala5`. The place after the last residue is the stop."""
    ends = [first] if first == last else [first, last]
    return "_".join(f"{THREE_LETTERS[protein[index : index + 1] or '*']}{index + 1}" for index in ends)


def describe_residues(protein: str, index: int, removed: str, added: str) -> str:
    """The `p.` description of an in-frame change, given at its most C-terminal place."""
    if not removed:
        if protein.endswith(added, 0, index):
            return f"p.{residue_span(protein, index - len(added), index - 1)}dup"
        return f"p.{residue_span(protein, index - 1, index)}ins{spell(added)}" if index else "p.?"
    place = residue_span(protein, index, index + len(removed) - 1)
    if not added:
        return f"p.{place}del"
    return f"p.{place}{spell(added)}" if len(removed) == len(added) == 1 else f"p.{place}delins{spell(added)}"


def describe_frameshift(protein: str, index: int, tail: str) -> str:
    """`tail` is what the new frame spells from `index` on, with its stop if it has one."""
    place = residue_span(protein, index, index)
    if tail == "*":
        return f"p.{place}Ter"
    if not tail:
        return f"p.{place}fs"
    return f"p.{place}{spell(tail[0])}fsTer{len(tail) if tail.endswith('*') else '?'}"


def describe_extension(protein: str, tail: str) -> str:
    """`tail` is what is read from the lost stop on."""
    first = spell(tail[:1] or "X")
    return f"p.Ter{len(protein) + 1}{first}extTer{len(tail) - 1 if tail.endswith('*') else '?'}"
