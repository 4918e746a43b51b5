"""What the page needs to draw a row's exons and heat map. Transcripts and matrices are stored once."""

import base64
from collections import defaultdict
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vcf_esm.method.matrix import COLUMN, SCALE
from vcf_esm.pipeline.entry import Entry
from vcf_esm.reference.intervals import Interval, merge
from vcf_esm.report import geometry
from vcf_esm.report.context import Context
from vcf_esm.report.wording import changes as advice
from vcf_esm.results.types import IsoformResult
from vcf_esm.scoring.matrices import ProteinMatrix

_PROFILE_BINS = 120
# A heat map's cell is one byte: fifths of an LLR, from -40.
_STEPS_PER_LLR, _LOWEST_LLR, _UNSCORED = 5, -40, 255
Json = dict[str, Any]
SETTINGS = {
    "residueOrder": geometry.RESIDUE_ORDER,
    "colours": geometry.LLR_COLOURS,
    "llrFloor": geometry.LLR_FLOOR,
    "cells": {
        "steps": _STEPS_PER_LLR,
        "lowest": _LOWEST_LLR,
        "unscored": _UNSCORED,
        "window": geometry.HEAT_MAP_RESIDUES,
    },
}


class Drawings:
    def __init__(self) -> None:
        self._transcripts: dict[str, Json] = {}
        self._matrices: dict[tuple[str, int], tuple[int, ProteinMatrix]] = {}
        self._windows: dict[int, list[Interval]] = defaultdict(list)

    def add(self, shown: IsoformResult, context: Context) -> Json:
        entry = context.entry
        if entry is None:
            return {"missing": context.missing}
        transcript, change = entry.isoform.transcript, entry.effect.protein
        self._transcripts[transcript.accession] = {
            "offsets": transcript.offsets,
            "length": len(transcript.mrna),
            "cds": [transcript.cds_start, transcript.cds_end],
            "residues": len(transcript.protein),
        }
        marked, exons, lost = geometry.marked_residues(entry), change.exons, geometry.lost_bases(entry)
        is_missense = len(change.removed) == 1 == len(change.added) and change.lost is None
        place = f"The variant is in {geometry.exon_of(transcript, entry.effect.at)}."
        places = {
            "base": None if change.kind in advice.COPY_NUMBER else entry.effect.at,
            "lost": lost,
            "exons": [exons.start, exons.stop] if exons else None,
            "verb": advice.exons_in_words(shown) + " (assumed)" * bool(change.assumption),
            "newStart": None if change.next_met is None else transcript.frame_start + 3 * change.next_met,
            "newStop": geometry.new_stop(entry),
            "stopName": "assumed stop" if change.assumption else "new stop",
        }
        return {
            "missing": context.missing,
            "exons": {key: value for key, value in places.items() if value is not None},
            "caption": " ".join([*([] if exons else [place]), *geometry.describe_product(entry)]),
            "marked": [marked.start, marked.stop, change.added if is_missense else ""],
            "window": None if context.matrix is None else self._add_window(entry, context.matrix),
        }

    def _add_window(self, entry: Entry, matrix: ProteinMatrix) -> tuple[int, int, int]:
        """The matrix's number, and the residues that the heat map shows."""
        # Two rows can have been scored from different matrices of one protein.
        key = entry.isoform.transcript.protein, hash(matrix.values.tobytes())
        number, _ = self._matrices.setdefault(key, (len(self._matrices), matrix))
        self._windows[number].append(window := geometry.heat_map_range(entry))
        return number, *window

    def shared(self) -> Json:
        columns = [COLUMN[residue] for residue in geometry.RESIDUE_ORDER]
        matrices = []
        for (protein, _), (number, matrix) in self._matrices.items():
            llr = matrix.values[:, columns] / SCALE
            if matrix.is_scored is not None:
                llr[np.frombuffer(matrix.is_scored, np.uint8) == 0] = np.nan
            bins = min(_PROFILE_BINS, len(protein))
            edges = np.linspace(0, len(protein), bins + 1).astype(int)
            profile = np.add.reduceat(llr.mean(axis=1), edges[:-1]) / np.diff(edges)
            stretches = [
                [start, protein[start:end], _packed(llr[start:end])]
                for start, end in merge(self._windows[number])
            ]
            matrices.append({"profile": _packed(profile), "stretches": stretches})
        return {"transcripts": self._transcripts, "matrices": matrices}


def _packed(llr: NDArray[np.float64]) -> str:
    steps = np.rint((llr - _LOWEST_LLR) * _STEPS_PER_LLR).clip(0, _UNSCORED - 1)
    return base64.b64encode(np.nan_to_num(steps, nan=_UNSCORED).astype(np.uint8).tobytes()).decode()
