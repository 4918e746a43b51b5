"""What the page needs to draw the exons and the heat map of the leading rows."""

import base64
from collections.abc import Iterator
from itertools import islice, zip_longest
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vcf_esm.knowledge.genes import KnownMissense
from vcf_esm.method.matrix import COLUMN, SCALE
from vcf_esm.pipeline.entry import Entry
from vcf_esm.prioritize.candidate import Candidate
from vcf_esm.prioritize.results import Report, ScoredWith
from vcf_esm.report import geometry
from vcf_esm.report.context import ContextFinder, has_place_in_protein
from vcf_esm.report.wording import changes
from vcf_esm.results.types import IsoformResult
from vcf_esm.scoring.matrices import ProteinMatrix

Json = dict[str, Any]
MOST_DRAWN = 250
_PROFILE_BINS = 120
_UNSCORED = np.iinfo(np.int16).max
_COLUMNS = [COLUMN[residue] for residue in geometry.RESIDUE_ORDER]
HEAT_MAP_SETTINGS = {
    "residueOrder": geometry.RESIDUE_ORDER,
    "residues": geometry.HEAT_MAP_RESIDUES,
    "colours": geometry.LLR_COLOURS,
    "llrFloor": geometry.LLR_FLOOR,
    "scale": SCALE,
    "unscored": _UNSCORED,
}


def drawings_of(report: Report, scored_with: ScoredWith) -> dict[Candidate, Json]:
    """Describe each drawing, or say why it is missing. A candidate with nothing to draw has no key."""
    finder = ContextFinder(scored_with)
    drawable = [candidate for candidate in _in_order_of_interest(report) if has_place_in_protein(candidate)]
    not_drawn = {
        "missing": f"Only the {MOST_DRAWN} leading rows are drawn. vcf-esm explain shows any variant."
    }
    drawings: dict[Candidate, Json] = dict.fromkeys(drawable, not_drawn)
    leading = sorted(islice(drawings, MOST_DRAWN), key=lambda each: (each.site.contig, each.site.position))
    known_by_transcript: dict[str, list[KnownMissense]] = {}
    for candidate in leading:
        entry, matrix, missing = finder.find(candidate)
        drawing: Json = {"missing": missing}
        if entry:
            drawing["exons"] = _exons(entry, candidate.change)
        if entry and matrix:
            transcript, shown = entry.isoform.transcript, range(*geometry.heat_map_range(entry))
            if transcript.id not in known_by_transcript:
                genes = scored_with.knowledge.genes
                known_by_transcript[transcript.id] = genes.missense(candidate.site.contig, transcript)
            known = known_by_transcript[transcript.id]
            drawing["heatMap"] = _heat_map(entry, matrix, shown)
            drawing["heatMap"]["clinvar"] = [_mark(each) for each in known if each.residue - 1 in shown]
        drawings[candidate] = drawing
    return drawings


def _in_order_of_interest(report: Report) -> Iterator[Candidate]:
    """Take from the top of each shortlist in turn, and from both ends of a lab's list; then all the rows."""
    rankings = [shortlist.variants for shortlist in report.shortlists]
    if report.list_columns:
        rankings += [ranking[::-1] for ranking in rankings]
    for variants in zip_longest(*rankings):
        for variant in filter(None, variants):
            yield variant.candidate
    for row in report.rows:
        # Nobody has a superseded allele's own change, and the VCF may not even record it.
        if not row.is_superseded:
            yield row.candidate


def _exons(entry: Entry, shown: IsoformResult) -> Json:
    """Describe the transcript and what befalls it. Every place is a base of the wild-type mRNA."""
    transcript, change = entry.isoform.transcript, entry.effect.protein
    sentences = list(geometry.describe_product(entry))
    drawing: Json = {
        "offsets": transcript.offsets,
        "length": len(transcript.mrna),
        "cdsStart": transcript.cds_start,
        "cdsEnd": transcript.cds_end,
        "nmdLines": [line._asdict() for line in geometry.nmd_lines(entry)],
    }
    if change.kind not in changes.COPY_NUMBER:
        drawing["variant"] = entry.effect.at
    if change.exons:
        start, end = geometry.bases_of_exons(transcript, change.exons)
        label = changes.exons_in_words(shown)
        if change.assumption:
            label += " (assumed)"
        drawing["affected"] = {"start": start, "end": end, "label": label}
    else:
        sentences.insert(0, f"The variant is in {geometry.exon_of(transcript, entry.effect.at)}.")
    lost = geometry.lost_bases(entry)
    if lost:
        drawing["lost"] = {"start": lost[0], "end": lost[1]}
    if change.next_met is not None:
        drawing["newStart"] = transcript.frame_start + 3 * change.next_met
    if change.stop is not None:
        drawing["newStop"] = {
            "base": change.stop,
            "label": "assumed stop" if change.assumption else "new stop",
        }
    drawing["caption"] = " ".join(sentences)
    return drawing


def _heat_map(entry: Entry, matrix: ProteinMatrix, shown: range) -> Json:
    transcript, change = entry.isoform.transcript, entry.effect.protein
    marked = geometry.marked_residues(entry)
    is_missense = len(change.removed) == 1 == len(change.added) and change.lost is None
    scores = matrix.values.astype(np.float32)
    if matrix.is_scored is not None:
        scores[np.frombuffer(matrix.is_scored, np.uint8) == 0] = np.nan
    return {
        "first": shown.start,
        "residues": transcript.protein[shown.start : shown.stop],
        "cells": _packed(scores[shown.start : shown.stop, _COLUMNS]),
        "profile": _packed(_profile(scores)),
        "proteinLength": len(transcript.protein),
        "markedStart": marked.start,
        "markedEnd": marked.stop,
        "mutant": change.added if is_missense else "",
    }


def _profile(scores: NDArray[np.float32]) -> NDArray[np.float32]:
    """Average the scores in bins along the whole protein."""
    length = len(scores)
    edges = np.linspace(0, length, min(_PROFILE_BINS, length) + 1).astype(int)
    return np.asarray(np.add.reduceat(scores.mean(axis=1), edges[:-1]) / np.diff(edges))


def _packed(scores: NDArray[np.float32]) -> str:
    cells = np.nan_to_num(np.rint(scores).clip(-_UNSCORED, _UNSCORED - 1), nan=_UNSCORED)
    return base64.b64encode(cells.astype("<i2").tobytes()).decode()


def _mark(known: KnownMissense) -> Json:
    return {
        "index": known.residue - 1,
        "mutant": known.mutant,
        "isPathogenic": not known.clinvar.is_benign,
        "description": f"ClinVar: {known.name}, {known.clinvar.words}",
    }
