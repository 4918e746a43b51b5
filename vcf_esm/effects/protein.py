"""What an edit of the mRNA does to the protein, judged by the reading frame and by comparing proteins."""

from dataclasses import dataclass, replace
from functools import lru_cache

from vcf_esm.effects import hgvs
from vcf_esm.effects.codons import THREE_LETTERS, translate, translate_to_stop
from vcf_esm.effects.nmd import NmdDistances, nmd_distances, nonstop_decay
from vcf_esm.effects.sequences import common_prefix, difference
from vcf_esm.effects.terms import Assumption, ChangeKind, Status
from vcf_esm.effects.transcript import Transcript


@dataclass(slots=True)
class ProteinChange:
    """Isoforms may share one, so only its maker changes it. Frozen, it would be slow to make."""

    kind: ChangeKind
    consequence: str
    """Sequence Ontology terms, joined by `&`."""
    status: Status | None = None
    """None if the protein follows from the allele alone, and has a score."""
    description: str = ""
    residue: int = -1
    """The index of the first residue that changes or, for a stop-gain, that is lost."""
    removed: str = ""
    added: str = ""
    """`*` for a new stop and `X` for a new frame."""
    nmd: NmdDistances | None = None
    lost: range | None = None
    """The residues that a truncated or inferred product lacks or, `ACROSS_JUNCTION`, that are at stake."""
    stop: int | None = None
    """Where the new stop codon ends, as a place in the wild-type mRNA."""
    next_met: int | None = None
    """The residue at which translation begins, if the start is lost and a Met follows."""
    exons: range = range(0)
    """Those that are skipped, deleted or repeated, from 0."""
    assumption: Assumption | None = None
    product: str = ""
    """The predicted `p.(...)` description of an inferred product that `description` does not give."""
    in_utr_intron: bool = False
    """No coding base changes, and each splice site that does belongs to an intron within a UTR."""


# Looking a member of an enum up is slow.
_NONE, _MISSENSE, _SYNONYMOUS = ChangeKind.NONE, ChangeKind.MISSENSE, Status.SYNONYMOUS
_TRUNCATING = (ChangeKind.STOP_GAINED, ChangeKind.FRAMESHIFT, ChangeKind.STOP_LOST)
_START_RETAINED = ProteinChange(
    ChangeKind.NONE, "start_retained_variant", Status.SYNONYMOUS, "p.Met1=", 0, "M", "M"
)
_UNKNOWN = ProteinChange(ChangeKind.UNKNOWN, "coding_sequence_variant", Status.UNKNOWN_CODON)
_UNKNOWN_FRAMESHIFT = ProteinChange(ChangeKind.FRAMESHIFT, "frameshift_variant", Status.UNKNOWN_CODON)


def substitute_bases(transcript: Transcript, exon: int, at: int, bases: str) -> ProteinChange:
    """Give what `edit_mrna` would for a substitution within one codon, quickly for an ordinary codon."""
    index, place = divmod(at - transcript.frame_start, 3)
    protein, mrna = transcript.protein, transcript.mrna
    if 0 < index < len(protein) and protein[index] not in "UX":
        added = transcript.code.get(mrna[at - place : at] + bases + mrna[at + len(bases) : at - place + 3])
        if added == "*":
            return nonsense(transcript, index)
        if added:
            return _substitution(index, protein[index], added)
    return edit_mrna(transcript, exon, at, at + len(bases), bases)


def nonsense(transcript: Transcript, index: int) -> ProteinChange:
    """Describe a substitution that turns an ordinary residue's codon into a stop."""
    removed = transcript.protein[index]
    return ProteinChange(
        ChangeKind.STOP_GAINED,
        "stop_gained",
        description=f"p.{THREE_LETTERS[removed]}{index + 1}Ter",
        residue=index,
        removed=removed,
        added="*",
        nmd=nmd_distances(transcript, index, exon=0, growth=0),
        lost=range(index, len(transcript.protein)),
        stop=transcript.frame_start + 3 * (index + 1),
    )


@lru_cache(1024)
def _substitution(index: int, ref: str, alt: str) -> ProteinChange:
    """Remembered, because a gene's isoforms often share it."""
    place = f"p.{THREE_LETTERS[ref]}{index + 1}"
    if alt == ref:
        return ProteinChange(_NONE, "synonymous_variant", _SYNONYMOUS, f"{place}=", index, ref, alt)
    return ProteinChange(_MISSENSE, "missense_variant", None, place + THREE_LETTERS[alt], index, ref, alt)


def edit_mrna(transcript: Transcript, exon: int, start: int, end: int, bases: str) -> ProteinChange:
    """The result of replacing `mrna[start:end]`, which touches the coding sequence, with `bases`."""
    if transcript.complete_start and start < transcript.cds_start + 3:
        return _edit_start_codon(transcript, exon, start, end, bases)
    protein, mrna, frame_start = transcript.protein, transcript.mrna, transcript.frame_start
    growth = len(bases) - (end - start)
    within_cds = start >= transcript.cds_start and end <= transcript.cds_end
    shifts_frame = within_cds and growth % 3 != 0
    first = (start - frame_start) // 3
    past = -((frame_start - end) // 3)
    in_partial_codon = frame_start + 3 * first < transcript.cds_start or (
        not transcript.complete_end and past > len(protein)
    )
    if in_partial_codon or bases.strip("ACGT"):
        if within_cds and growth and not shifts_frame:
            consequence = "inframe_insertion" if growth > 0 else "inframe_deletion"
            return ProteinChange(ChangeKind.IN_FRAME, consequence, Status.UNKNOWN_CODON)
        return _UNKNOWN_FRAMESHIFT if shifts_frame else _UNKNOWN

    mutant_mrna = mrna[:start] + bases + mrna[end:]
    if growth and not within_cds and _carries_stop_codon(transcript, mutant_mrna, start, end, growth):
        # Only the part before the stop changes the coding length.
        cds_end = transcript.cds_end
        skipped, ref, alt = difference(mrna[start:cds_end], mutant_mrna[start : cds_end + growth])
        new_utr = replace(transcript, mrna=mrna[:cds_end] + mutant_mrna[cds_end + growth :])
        return edit_mrna(new_utr, exon, start + skipped, start + skipped + len(ref), alt)
    if growth % 3:
        while first < len(protein) and _codon(transcript, mutant_mrna, first) == _codon(
            transcript, mrna, first
        ):
            first += 1
        mutant = protein[:first] + translate_to_stop(mutant_mrna, frame_start + 3 * first, transcript.code)
    else:
        mutant = _translate_in_frame(transcript, mutant_mrna, first, past, growth // 3)

    if shifts_frame:
        change = _frameshift(transcript, mutant)
    elif within_cds or not growth:
        change = _in_frame(transcript, mutant, first, past, growth // 3, is_deletion=not bases)
    else:
        new_stop = frame_start + 3 * len(mutant) - 3
        if mutant.endswith("*") and (len(mutant) <= len(protein) + 1 or new_stop < start + len(bases)):
            change = _in_frame(transcript, mutant, first, len(protein) + 1, 0, is_deletion=False)
        else:
            change = _stop_lost(protein, mutant, len(protein))
    if change.kind not in _TRUNCATING or change.status is Status.UNKNOWN_CODON:
        return change
    change.lost = range(common_prefix(protein, mutant) if growth else change.residue, len(protein))
    if mutant.endswith("*"):
        stop = frame_start + 3 * len(mutant)
        change.nmd = nmd_distances(transcript, len(mutant) - 1, exon, growth)
        change.stop = stop - growth if stop >= start + len(bases) else min(stop, end)
    elif change.kind is ChangeKind.STOP_LOST:
        change.nmd = nonstop_decay(transcript)
    return change


def start_lost(transcript: Transcript, intact_from: int) -> ProteinChange:
    """For an edit that takes the start codon, and leaves the mRNA whole from a base on."""
    protein = transcript.protein
    found = protein.find("M", max(1, -((transcript.frame_start - intact_from) // 3)))
    return ProteinChange(
        ChangeKind.START_LOST,
        "start_lost",
        Status.INFERRED,
        "p.Met1?",
        0,
        "M",
        "?",
        lost=range(found if found > 0 else len(protein)),
        next_met=found if found > 0 else None,
        assumption=Assumption.NEXT_MET,
        product=f"p.({hgvs.residue_span(protein, 0, found - 1)}del)" if found > 0 else "p.0?",
    )


def _carries_stop_codon(transcript: Transcript, mutant_mrna: str, start: int, end: int, growth: int) -> bool:
    """Whether an allele that reaches into the 3' UTR has moved the stop codon and kept it."""
    old = transcript.cds_end - 3
    stop = transcript.mrna[old : old + 3]
    spans_it = transcript.complete_end and start <= min(old, old + growth) and end > transcript.cds_end
    return spans_it and mutant_mrna.startswith(stop, old + growth) and not mutant_mrna.startswith(stop, old)


def _codon(transcript: Transcript, mrna: str, index: int) -> str:
    start = transcript.frame_start + 3 * index
    return mrna[start : start + 3]


def _edit_start_codon(transcript: Transcript, exon: int, start: int, end: int, bases: str) -> ProteinChange:
    """The start is lost unless the new bases carry it; then only the edit after it counts."""
    mrna, cds_start = transcript.mrna, transcript.cds_start
    mutant = mrna[:start] + bases + mrna[end:]
    growth = len(mutant) - len(mrna)
    places = [cds_start + growth, cds_start] if bases and end > start else []
    if start < cds_start and end > cds_start + 3:
        places += range(start, start + len(bases) - 2)
    for place in places:
        codon = mutant[place : place + 3] if place >= 0 else ""
        if transcript.code.get(codon) == "M" or codon == mrna[cds_start : cds_start + 3]:
            skipped, ref, alt = difference(mrna[cds_start + 3 :], mutant[place + 3 :])
            after = cds_start + 3 + skipped
            if after >= transcript.cds_end or not (ref or alt):
                return _START_RETAINED
            return edit_mrna(transcript, exon, after, after + len(ref), alt)
    return start_lost(transcript, end)


def _translate_in_frame(transcript: Transcript, mutant_mrna: str, first: int, past: int, growth: int) -> str:
    """The mutant with its stop, from an edit of codons `first` to `past` that adds `growth` codons."""
    protein, frame_start = transcript.protein, transcript.frame_start
    span_end = frame_start + 3 * (past + growth)
    residues = list(translate(mutant_mrna[frame_start + 3 * first : span_end], transcript.code))
    for index in range(first, min(past, len(protein))):
        # A stop codon that was read through still is, if the edit leaves it in its place.
        if protein[index] in "UX":
            for place in (index, index + growth):
                kept = _codon(transcript, mutant_mrna, place) == _codon(transcript, transcript.mrna, index)
                if kept and 0 <= place - first < len(residues):
                    residues[place - first] = protein[index]
                    break
    head, stop, _ = "".join(residues).partition("*")
    if stop:
        return protein[:first] + head + stop
    if past > len(protein):
        return protein[:first] + head + translate_to_stop(mutant_mrna, span_end, transcript.code)
    return protein[:first] + head + protein[past:] + ("*" if transcript.complete_end else "")


def _frameshift(transcript: Transcript, mutant: str) -> ProteinChange:
    protein = transcript.protein
    index = common_prefix(protein, mutant)
    if index < len(protein):
        description = hgvs.describe_frameshift(protein, index, mutant[index:])
        return ProteinChange(
            ChangeKind.FRAMESHIFT, "frameshift_variant", None, description, index, protein[index], "X"
        )
    if not transcript.complete_end:
        return _UNKNOWN_FRAMESHIFT
    at_stop = (
        _unchanged(protein, index, index + 1) if mutant[index:] == "*" else _stop_lost(protein, mutant, index)
    )
    return replace(at_stop, consequence=f"frameshift_variant&{at_stop.consequence}")


def _in_frame(
    transcript: Transcript, mutant: str, first: int, past: int, growth: int, *, is_deletion: bool
) -> ProteinChange:
    protein = transcript.protein
    residues = mutant.removesuffix("*")
    stopped = residues != mutant
    expected_length = len(protein) + growth
    if residues == protein and stopped == transcript.complete_end:
        ends_at_new_stop = growth != 0
        return (
            _unchanged(protein, len(protein), len(protein) + 1)
            if ends_at_new_stop
            else _unchanged(protein, first, past)
        )
    if transcript.complete_end and (not stopped or len(residues) > expected_length):
        return _stop_lost(protein, mutant, expected_length)
    if len(residues) < expected_length and not residues.startswith(protein):
        return _stop_gained(protein, residues, first, past, growth)

    index, removed, added = difference(protein, residues)
    if not (removed or added):
        return _UNKNOWN
    description = hgvs.describe_residues(protein, index, removed, added)
    if len(removed) == len(added) == 1:
        status = Status.ODD_RESIDUE if removed in "UX" or added in "UX" else None
        return ProteinChange(
            ChangeKind.MISSENSE, "missense_variant", status, description, index, removed, added
        )
    if len(removed) == len(added):
        consequence = "missense_variant"
    elif not removed:
        consequence = "inframe_insertion"
    else:
        consequence = "inframe_deletion" if is_deletion or not added else "protein_altering_variant"
    return ProteinChange(ChangeKind.IN_FRAME, consequence, None, description, index, removed, added)


def _unchanged(protein: str, first: int, past: int) -> ProteinChange:
    last = min(past - 1, len(protein))
    residues = (protein + "*")[first : last + 1]
    consequence = "stop_retained_variant" if residues.endswith("*") else "synonymous_variant"
    description = f"p.{hgvs.residue_span(protein, first, last)}="
    return ProteinChange(
        ChangeKind.NONE, consequence, Status.SYNONYMOUS, description, first, residues, residues
    )


def _stop_gained(protein: str, residues: str, first: int, past: int, growth: int) -> ProteinChange:
    index = common_prefix(protein, residues)
    added = residues[index:] + "*"
    if added == "*":
        removed = protein[index]
    elif not growth:
        removed = protein[index : len(residues) + 1]
    else:
        removed = protein[index : max(past, index if past == first else index + 1)]
    description = hgvs.describe_residues(protein, index, removed, added)
    # Where residues are only substituted, those before the stop are changed but not lost.
    first_lost = index if growth else len(residues)
    return ProteinChange(
        ChangeKind.STOP_GAINED, "stop_gained", None, description, first_lost, protein[first_lost], "*"
    )


def _stop_lost(protein: str, mutant: str, replaced_to: int) -> ProteinChange:
    """`replaced_to` is the index in the mutant at which the old stop would stand."""
    index = common_prefix(protein, mutant)
    tail = mutant[index:]
    if index == len(protein):
        description = hgvs.describe_extension(protein, tail)
    else:
        description = hgvs.describe_residues(protein, index, protein[index:] + "*", tail)
    added = mutant[index : max(index, replaced_to) + 1]
    return ProteinChange(
        ChangeKind.STOP_LOST,
        "stop_lost",
        Status.INFERRED,
        description,
        index,
        protein[index:] + "*",
        added,
        assumption=Assumption.NEXT_STOP,
    )
