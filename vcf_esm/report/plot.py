"""`vcf-esm plot`: each isoform's heat map, aligned by codon, and how it differs from the first."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import Colormap, LinearSegmentedColormap, Normalize
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from vcf_esm.base.files import StrPath, is_stream, open_output, refuse_overwriting, refuse_overwriting_unnamed
from vcf_esm.base.progress import log
from vcf_esm.base.text import printable
from vcf_esm.effects.transcript import Transcript
from vcf_esm.errors import UsageError
from vcf_esm.method.matrix import COLUMN, MAX_PROTEIN_LENGTH, SCALE, Matrix
from vcf_esm.pipeline.annotator import Annotator
from vcf_esm.pipeline.entry import GeneIsoforms
from vcf_esm.reference.lists import Names
from vcf_esm.reference.mane import name_key
from vcf_esm.reference.resolver import Resolver
from vcf_esm.reference.source import Reference
from vcf_esm.report.geometry import LLR_COLOURS, LLR_FLOOR, RESIDUE_ORDER
from vcf_esm.scoring.plan import Plan
from vcf_esm.scoring.scorer import Scorer

_MAKER = "vcf-esm plot"
FORMATS = ("png", "svg", "pdf")
MOST_ISOFORMS = 8
_LARGEST_DIFFERENCE = 8
_ABSENT = "#c9ced6"
Codon = tuple[int, ...]
"""The places of its bases on the chromosome."""
Grid = NDArray[np.float64]


class HeatMap(NamedTuple):
    transcript: Transcript
    columns: list[int]
    """The column of each residue. Residues of two isoforms share one if they come from the same codon."""
    llr: Grid
    """A row for each of `RESIDUE_ORDER`; NaN where the isoform has no residue, or one without an LLR."""


def plot(
    gene: str,
    output: StrPath | None = None,
    reference: Reference | None = None,
    scorer: Scorer | None = None,
    *,
    isoforms: Sequence[str] = (),
    transcripts: Names | None = None,
) -> StrPath:
    """Returns where it wrote: `output`, else the gene's symbol with `.png`."""
    reference, scorer = reference or Reference(), scorer or Scorer()
    image_format = "png" if output is None or is_stream(output) else Path(output).suffix.lower()[1:]
    if image_format not in FORMATS:
        raise UsageError(f"{output}: the plot's name must end in .png, .svg or .pdf")
    mapper = Annotator(reference, scorer, None, {"transcripts": transcripts}).mapper
    named = Resolver(mapper.index, mapper.reporting).find_gene(gene)
    model, first = mapper.gene(named.number), named.transcript
    if not output:
        output = f"{Path(model.gene.symbol).name}.png"
        refuse_overwriting_unnamed(
            Path(output), lambda start: _MAKER.encode() in start, "Name the plot with -o."
        )
    refuse_overwriting(output, [*reference.files, transcripts])
    chosen = choose_isoforms(model, first, isoforms)
    with open_output(output) as stream:
        # A protein that lacks only a head's matrix is not worth a run of the model.
        scorer.compute(Plan.of_proteins(t.protein for t in chosen if scorer.matrix(t.protein) is None))
        scored = [(t, matrix) for t in chosen if (matrix := scorer.matrix(t.protein)) is not None]
        if len(scored) < len(chosen):
            lacking = ", ".join(t.id for t in chosen if scorer.matrix(t.protein) is None)
            message = f"The cache has no scores by {scorer.model.name} of {model.gene.symbol} {lacking}"
            if scorer.matrix(chosen[0].protein) is None:
                raise UsageError(f"{message}. Leave out --cached-only to compute them")
            log.warning(f"{message}, which the plot leaves out.")
        title = f"{model.gene.symbol}: LLR of every substitution, by {scorer.model.name}"
        draw(aligned(scored), printable(title)).savefig(
            stream, format=image_format, dpi=130, metadata={"Creator": _MAKER}
        )
    return output


def choose_isoforms(gene: GeneIsoforms, first: Transcript, names: Sequence[str]) -> list[Transcript]:
    """The named ones; else `first` and the distinct proteins of the complete protein-coding transcripts."""
    by_name = {name_key(isoform.transcript.id): isoform.transcript for isoform in gene.isoforms}
    if unknown := [name for name in names if name_key(name) not in by_name]:
        raise UsageError(f"--isoforms: {gene.gene.symbol} has no {unknown[0]}; it has {', '.join(by_name)}")
    chosen = list({name_key(name): by_name[name_key(name)] for name in names}.values())
    for transcript in chosen or [first]:
        if not _can_be_drawn(transcript):
            raise UsageError(f"{transcript.id} cannot be read from the genome, or is too long to score")
    if chosen:
        return chosen
    distinct = {first.protein: first}
    for transcript in by_name.values():
        if transcript.is_counted and _can_be_drawn(transcript):
            distinct.setdefault(transcript.protein, transcript)
    chosen = list(distinct.values())
    if left_out := chosen[MOST_ISOFORMS:]:
        log.warning(
            f"The plot shows {MOST_ISOFORMS} of {len(chosen)} isoforms. --isoforms can choose the others: "
            + ", ".join(transcript.id for transcript in left_out)
        )
    return chosen[:MOST_ISOFORMS]


def _can_be_drawn(transcript: Transcript) -> bool:
    return transcript.mappable and 0 < len(transcript.protein) <= MAX_PROTEIN_LENGTH


def aligned(scored: Sequence[tuple[Transcript, Matrix]]) -> list[HeatMap]:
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


def draw(heat_maps: list[HeatMap], title: str) -> Figure:
    base, *others = heat_maps
    figure = Figure(figsize=(13, 0.6 + 2.05 * (len(heat_maps) + len(others))), layout="constrained")
    figure.suptitle(title, x=0.01, ha="left", fontweight="bold", parse_math=False)
    axes = iter(figure.subplots(len(heat_maps) + len(others), squeeze=False)[:, 0])
    colours = LinearSegmentedColormap.from_list("LLR", LLR_COLOURS[::-1])
    for heat_map in heat_maps:
        heading = f"{_name(heat_map.transcript)}, {len(heat_map.columns):,} residues"
        image = _show(next(axes), heat_map, heat_map.llr, heading, colours, Normalize(LLR_FLOOR, 0))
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
