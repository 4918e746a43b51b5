"""The picture of a gene: each isoform's heat map, aligned by codon, and how it differs from the first."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import Colormap, LinearSegmentedColormap, Normalize
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from vcf_esm.base.text import printable
from vcf_esm.effects.transcript import Transcript
from vcf_esm.method.matrix import COLUMN, SCALE, Matrix
from vcf_esm.report.geometry import LLR_COLOURS, LLR_FLOOR, RESIDUE_ORDER

MAKER = "vcf-esm plot"
_LARGEST_DIFFERENCE = 8
_ABSENT, _PATHOGENIC, _BENIGN, _OWN = "#c9ced6", "#d55e00", "#0072b2", "#009e73"
# The marks lie above the heat map, whose first row is 0.
_PATHOGENIC_ROW, _BENIGN_ROW, _NAME_ROW = -2.6, -1.3, -4.4
Codon = tuple[int, ...]
"""The places of its bases on the chromosome."""
Grid = NDArray[np.float64]


class HeatMap(NamedTuple):
    transcript: Transcript
    columns: list[int]
    """The column of each residue. Residues of two isoforms share one if they come from the same codon."""
    llr: Grid
    """A row for each of `RESIDUE_ORDER`; NaN where the isoform has no residue, or one without an LLR."""


class MarkedVariant(NamedTuple):
    """One of the user's variants on one isoform."""

    residue: int
    """From 0."""
    mutant: str
    """The new residue of a missense change; else empty."""
    name: str


class Marks(NamedTuple):
    """What is marked on one isoform. Residues count from 0."""

    pathogenic: Collection[int] = ()
    benign: Collection[int] = ()
    variants: Sequence[MarkedVariant] = ()


def aligned(scored: Sequence[tuple[Transcript, Matrix]]) -> list[HeatMap]:
    """Line the isoforms' scores up, so that each codon has one column."""
    codons_of = [_codons(transcript) for transcript, _ in scored]
    order: list[Codon] = []
    for codons in codons_of:
        order = _interleaved(order, codons)
    column_of = {codon: column for column, codon in enumerate(order)}
    rows = [COLUMN[residue] for residue in RESIDUE_ORDER]
    heat_maps = []
    for (transcript, matrix), codons in zip(scored, codons_of, strict=True):
        columns = [column_of[codon] for codon in codons]
        has_llr = np.array([residue in COLUMN for residue in transcript.protein])
        llr = np.full((len(rows), len(order)), np.nan)
        llr[:, columns] = np.where(has_llr, matrix[:, rows].T / SCALE, np.nan)
        heat_maps.append(HeatMap(transcript, columns, llr))
    return heat_maps


def _codons(transcript: Transcript) -> list[Codon]:
    starts = range(transcript.frame_start, transcript.frame_start + 3 * len(transcript.protein), 3)
    return [tuple(map(transcript.genomic_position, range(start, start + 3))) for start in starts]


def _interleaved(order: list[Codon], codons: list[Codon]) -> list[Codon]:
    """A run of new codons goes in whole before the next shared one, so another frame makes no stripes."""
    known, before = set(order), {}
    run: list[Codon] = []
    for codon in codons:
        if codon in known:
            before[codon], run = run, []
        else:
            run.append(codon)
    return [each for codon in order for each in [*before.get(codon, []), codon]] + run


def difference(heat_map: HeatMap, base: HeatMap) -> Grid:
    """NaN where the two do not share a residue. One codon can be a start in one, and so another residue."""
    change = heat_map.llr - base.llr
    residues = dict(zip(base.columns, base.transcript.protein, strict=True))
    own = zip(heat_map.columns, heat_map.transcript.protein, strict=True)
    change[:, [column for column, residue in own if residues.get(column) != residue]] = np.nan
    return change


def draw(heat_maps: list[HeatMap], title: str, marks: Mapping[str, Marks]) -> Figure:
    """Draw the heat maps and their differences from the first. `marks` are by transcript ID."""
    base, *others = heat_maps
    figure = Figure(figsize=(13, 0.6 + 2.3 * (len(heat_maps) + len(others))), layout="constrained")
    figure.suptitle(title, x=0.01, ha="left", fontweight="bold", parse_math=False)
    axes = iter(figure.subplots(len(heat_maps) + len(others), squeeze=False)[:, 0])
    colours = LinearSegmentedColormap.from_list("LLR", LLR_COLOURS[::-1])
    for heat_map in heat_maps:
        heading = f"{_name(heat_map.transcript)}, {len(heat_map.columns):,} residues"
        panel = next(axes)
        image = _show(panel, heat_map, heat_map.llr, heading, colours, Normalize(LLR_FLOOR, 0))
        _mark(panel, heat_map, marks.get(heat_map.transcript.id, Marks()))
        figure.colorbar(image, label="LLR", pad=0.01, aspect=12, ticks=np.linspace(LLR_FLOOR, 0, 4))
    for heat_map in others:
        heading = (
            f"{heat_map.transcript.accession} minus {base.transcript.accession}: "
            f"red is more damaging in {heat_map.transcript.accession}"
        )
        limits = Normalize(-_LARGEST_DIFFERENCE, _LARGEST_DIFFERENCE)
        image = _show(next(axes), heat_map, difference(heat_map, base), heading, colormaps["RdBu"], limits)
        figure.colorbar(image, label="LLR difference", pad=0.01, aspect=12, extend="both")
    note = "Columns are aligned by codon, and grey is absent. " if others else ""
    figure.supxlabel(f"Residue of that isoform. {note}Rows are the new residue.", fontsize=9)
    return figure


def _mark(axes: Axes, heat_map: HeatMap, marks: Marks) -> None:
    """Put ClinVar's residues in two rows above a heat map, and the user's variants across it."""
    top = -0.5
    for residues, row, shape, colour, label in (
        (marks.pathogenic, _PATHOGENIC_ROW, "v", _PATHOGENIC, "pathogenic"),
        (marks.benign, _BENIGN_ROW, "o", _BENIGN, "benign"),
    ):
        if residues:
            columns = [heat_map.columns[residue] for residue in sorted(residues)]
            axes.plot(
                columns, [row] * len(columns), shape, color=colour, markersize=3, label=f"ClinVar {label}"
            )
            top = _PATHOGENIC_ROW - 0.8
    if marks.pathogenic or marks.benign:
        axes.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=2, fontsize=8, frameon=False, borderpad=0)
    for residue, mutant, name in marks.variants:
        column = heat_map.columns[residue]
        axes.axvline(column, color=_OWN, linewidth=1)
        if mutant and mutant in RESIDUE_ORDER:
            axes.plot(column, RESIDUE_ORDER.index(mutant), "o", color=_OWN, markeredgecolor="white")
        label = f" {printable(name[:40])} "
        side = "left" if column < 0.85 * heat_map.llr.shape[1] else "right"
        axes.text(column, _NAME_ROW, label, ha=side, va="center", size=8, parse_math=False)
        top = _NAME_ROW - 1.2
    axes.set(xlim=(-0.5, heat_map.llr.shape[1] - 0.5), ylim=(len(RESIDUE_ORDER) - 0.5, top))


def _name(transcript: Transcript) -> str:
    return transcript.accession + (" (MANE Select)" if transcript.is_mane_select else "")


def _show(
    axes: Axes, heat_map: HeatMap, values: Grid, heading: str, colours: Colormap, limits: Normalize
) -> AxesImage:
    # Where columns outnumber pixels, averaging keeps each of them in the picture.
    smoothing = "nearest" if values.shape[1] <= 1400 else "hanning"
    image = axes.imshow(
        values, colours.with_extremes(bad=_ABSENT), limits, aspect="auto", interpolation=smoothing
    )
    axes.set_title(printable(heading), loc="left", fontsize=10, parse_math=False)
    axes.set_yticks(range(len(RESIDUE_ORDER)), RESIDUE_ORDER, fontsize=6, family="monospace")
    axes.tick_params(axis="y", length=0)
    length = len(heat_map.columns)
    ticks = MaxNLocator(max(2, 12 * length // values.shape[1]), integer=True, steps=[1, 2, 5, 10])
    residues = [1, *(int(tick) for tick in ticks.tick_values(1, length) if 1 < tick <= length)]
    axes.set_xticks([heat_map.columns[residue - 1] for residue in residues], map(str, residues), fontsize=8)
    return image
