"""Where things lie on a transcript and its protein, for the drawings and in words."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from typing import NamedTuple

from vcf_esm.effects.nmd import NMD_LIMIT
from vcf_esm.effects.terms import Assumption
from vcf_esm.effects.transcript import Transcript
from vcf_esm.pipeline.entry import Entry

RESIDUE_ORDER = "GPAVLIMCFYWSTNQDEHKR"
"""Rows of a heat map, with like residues together."""
LLR_COLOURS = ("#fffdf0", "#fde9a9", "#f9b662", "#e8743b", "#b5365a", "#691e6e", "#1c1044")
"""From 0 to `LLR_FLOOR`. Lightness falls all the way, so the scale needs no colour vision."""
LLR_FLOOR = -18
HEAT_MAP_RESIDUES = 41
_SKETCH_WIDTH = 60


class NmdLine(NamedTuple):
    """The place before which a new stop triggers decay."""

    base: int
    """In the wild-type mRNA."""
    junction: str
    """The junction that it is measured from, in words."""


def bases_of_exons(transcript: Transcript, exons: range) -> tuple[int, int]:
    """Find where some exons start and end in the mRNA."""
    bounds = [*transcript.offsets, len(transcript.mrna)]
    return bounds[exons.start], bounds[exons.stop]


def exon_of(transcript: Transcript, base: int) -> str:
    return f"exon {max(1, bisect_right(transcript.offsets, base))} of {len(transcript.offsets)}"


def marked_residues(entry: Entry) -> range:
    """Those that are replaced, lost or repeated. For another insertion it is empty, and lies in the gap."""
    change, protein = entry.effect.protein, entry.isoform.transcript.protein
    if change.lost is not None:
        return change.lost
    first = max(change.residue, 0)
    if not change.removed and change.added and protein.endswith(change.added, 0, first):
        return range(first - len(change.added), first)
    return range(first, first + len(change.removed))


def heat_map_range(entry: Entry) -> tuple[int, int]:
    length, residue = len(entry.isoform.transcript.protein), marked_residues(entry).start
    first = max(0, min(residue - HEAT_MAP_RESIDUES // 2, length - HEAT_MAP_RESIDUES))
    return first, min(length, first + HEAT_MAP_RESIDUES)


def lost_bases(entry: Entry) -> tuple[int, int] | None:
    """The part of the mRNA that codes for the lost residues."""
    transcript, lost = entry.isoform.transcript, entry.effect.protein.lost
    if lost is None:
        return None
    start, end = (transcript.frame_start + 3 * residue for residue in (lost.start, lost.stop))
    return start, transcript.cds_end if lost and lost.stop == len(transcript.protein) else end


def nmd_lines(entry: Entry) -> list[NmdLine]:
    """Place the 50 bp line, or one for each rule if they measure from different junctions."""
    transcript, change = entry.isoform.transcript, entry.effect.protein
    offsets = transcript.offsets
    if change.stop is None or change.nmd is None or len(offsets) == 1:
        return []
    last_coding = offsets[bisect_left(offsets, transcript.cds_end) - 1]
    junctions = {offsets[-1]: "last junction"}
    if last_coding != offsets[-1]:
        junctions = {last_coding: "last coding junction", offsets[-1]: "transcript's last junction"}
    if last_coding <= transcript.cds_start:
        del junctions[last_coding]
    start = end = 0
    if change.assumption in (Assumption.EXON_SKIPPED, Assumption.EXONS_DELETED):
        start, end = bases_of_exons(transcript, change.exons)
    lines = []
    for junction, name in junctions.items():
        base = junction - NMD_LIMIT
        if start < junction and base < end:
            # The mRNA lacks these exons, so their bases do not count toward the 50.
            base -= min(junction, end) - start
        lines.append(NmdLine(max(base, 0), name))
    return lines


def describe_product(entry: Entry) -> Iterator[str]:
    """Its new start and stop, and what it lacks, in sentences."""
    transcript, change = entry.isoform.transcript, entry.effect.protein
    if change.next_met is not None:
        yield f"The next in-frame Met is residue {change.next_met + 1:,}."
    if change.stop is not None:
        verb = "would end" if change.assumption else "ends"
        yield f"The new stop {verb} in {exon_of(transcript, change.stop - 1)}."
    if change.lost:
        verb = "would be lost" if change.assumption else "are at stake" if change.exons else "are lost"
        yield f"{len(change.lost):,} of {len(transcript.protein):,} residues {verb}."


def sketch(entry: Entry) -> str:
    """The coding exons as a line of text, with the new start and stop marked under it."""
    transcript, change = entry.isoform.transcript, entry.effect.protein
    start, length = transcript.cds_start, transcript.cds_end - transcript.cds_start

    def column(base: int) -> int:
        return min(max(0, (base - start) * _SKETCH_WIDTH // length), _SKETCH_WIDTH - 1)

    cells, legend = ["="] * _SKETCH_WIDTH, ["= kept"]
    exons = bases_of_exons(transcript, change.exons) if change.exons else None
    for sign, meaning, bases in ((".", "lost", lost_bases(entry)), ("x", "the exons concerned", exons)):
        if bases and bases[0] < bases[1] and bases[0] < start + length and bases[1] > start:
            first, last = column(bases[0]), column(bases[1] - 1)
            cells[first : last + 1] = sign * (last + 1 - first)
            legend.append(f"{sign} {meaning}")
    for offset in transcript.offsets:
        if start < offset < start + length and cells[column(offset)] != "x":
            cells[column(offset)] = "|"
    next_met = None if change.next_met is None else transcript.frame_start + 3 * change.next_met
    marks = [
        f"{' ' * at}^ {name}" if (at := column(base)) < _SKETCH_WIDTH // 2 else f"{name} ^".rjust(at + 1)
        for name, base in (("next Met", next_met), ("new stop", change.stop))
        if base is not None
    ]
    return "\n".join(["".join(cells), *marks, ", ".join(legend)])
