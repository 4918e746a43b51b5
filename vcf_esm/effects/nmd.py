"""The 50 bp rule of nonsense-mediated decay."""

from bisect import bisect_left
from typing import Any, NamedTuple

from vcf_esm.effects.transcript import Transcript

NMD_RULES = ("coding", "transcript")
NMD_LIMIT = 50


class NmdDistances(NamedTuple):
    """Bases of the mutant mRNA from the end of the new stop to a junction; None if there is no junction."""

    coding: int | None
    """To the last junction inside the coding region."""
    transcript: int | None
    """To the transcript's last junction."""
    nonstop: bool = False
    """The stop codon is lost and no other follows, so the mRNA decays whatever its junctions."""

    def distance(self, rule: str | None) -> int | None:
        return self.transcript if rule == "transcript" else self.coding

    def call(self, rule: str | None) -> str:
        return "trigger" if self.nonstop else nmd_call(self.distance(rule))

    @property
    def rules_differ(self) -> bool:
        return nmd_call(self.coding) != nmd_call(self.transcript)


def triggers_decay(distance: Any) -> Any:
    """Say whether a stop lies far enough before a junction. It takes a number or an array."""
    return distance > NMD_LIMIT


def nmd_call(distance: int | None) -> str:
    return "trigger" if distance is not None and triggers_decay(distance) else "escape"


def nonstop_decay(transcript: Transcript) -> NmdDistances | None:
    """None if the annotation gives no 3' UTR, in which a stop could lie."""
    has_utr = transcript.cds_end < len(transcript.mrna) and not transcript.mitochondrial
    return NmdDistances(None, None, nonstop=True) if has_utr else None


def nmd_distances(transcript: Transcript, stop_index: int, exon: int, growth: int) -> NmdDistances | None:
    """For a new stop at a residue, after an edit in or from an exon on. None where no call can be made."""
    if transcript.mitochondrial or not transcript.complete_end:
        return None
    offsets = transcript.offsets
    stop_end = transcript.frame_start + 3 * (stop_index + 1)

    def distance_to_start_of(following: int) -> int:
        # The junction of an exon that is itself lost falls where the loss begins.
        moved = max(offsets[following] + growth, offsets[exon]) if following > exon else offsets[following]
        return moved - stop_end

    last_coding = bisect_left(offsets, transcript.cds_end) - 1
    return NmdDistances(
        distance_to_start_of(last_coding) if offsets[last_coding] > transcript.cds_start else None,
        distance_to_start_of(len(offsets) - 1) if len(offsets) > 1 else None,
    )
