"""The genes, regions and reporting transcripts that a user asks for."""

from bisect import bisect_right
from dataclasses import dataclass, field

from vcf_esm.effects.placement import STRUCTURAL_LENGTH
from vcf_esm.reference.index import CONTIG_SHIFT, TranscriptIndex
from vcf_esm.reference.intervals import Interval, merge
from vcf_esm.reference.lists import Names, listed_transcripts, note_unknown, read_gene_list, some_of
from vcf_esm.reference.lookup import TranscriptLookup, gene_numbers_by_name, is_same_version
from vcf_esm.reference.mane import versioned
from vcf_esm.reference.regions import read_regions

_UNKNOWN = "names are not among the reference's coding genes or transcripts"


@dataclass
class Panel:
    """A change is wanted if it is in one of the genes or touches one of the regions."""

    genes: set[int]
    starts: list[int]
    ends: list[int]
    notes: list[str] = field(default_factory=list)
    cnv_regions: list[Interval] = field(default_factory=list)
    """The regions in a panel's table, which only structural variants can hit."""

    def wants(self, gene: int, start: int, end: int) -> bool:
        if end - start >= STRUCTURAL_LENGTH and any(
            low < end and start < high for low, high in self.cnv_regions
        ):
            return True
        following = bisect_right(self.ends, start)
        return gene in self.genes or (
            following < len(self.ends) and self.starts[following] < max(end, start + 1)
        )


def read_panel(index: TranscriptIndex, genes: Names | None, regions: Names | None) -> Panel | None:
    if genes is None and regions is None:
        return None
    panel = Panel(set(), [], [])
    if genes is not None:
        numbers = gene_numbers_by_name(index)
        listed = read_gene_list(genes, numbers.__contains__, index.about.assembly)
        unknown = [name for name in listed.genes if name not in numbers]
        panel.notes += listed.notes
        note_unknown("--genes", _UNKNOWN, unknown, len(listed.genes) + len(listed.regions), panel.notes)
        panel.genes = {number for name in listed.genes for number in numbers.get(name, [])}
        for region in listed.regions:
            if contig := index.contig_numbers.get(region.contig):
                origin = contig << CONTIG_SHIFT
                panel.cnv_regions.append((origin + region.start, origin + region.end))
    if regions is not None:
        spans = merge(read_regions(regions, index, panel.notes))
        panel.starts, panel.ends = [start for start, _ in spans], [end for _, end in spans]
    return panel


def read_reporting_transcripts(
    index: TranscriptIndex, names: Names | None, notes: list[str]
) -> dict[str, int]:
    """Each listed transcript's place in the list, by the annotation's own ID."""
    if names is None:
        return {}
    lookup = TranscriptLookup(index)
    found = {
        name: lookup.find(name) for name in listed_transcripts(names, lambda name: bool(lookup.find(name)))
    }
    if others := [
        f"{name} as {transcript.accession}"
        for name, places in found.items()
        if places
        and versioned(name)
        and not is_same_version(name, transcript := lookup.transcript(places[0]))
    ]:
        notes.append(f"--transcripts: the version differs, so positions may too. Read {some_of(others)}")
    note_unknown("--transcripts", _UNKNOWN, [name for name in found if not found[name]], len(found), notes)
    ranked = dict.fromkeys(transcript for places in found.values() for _, transcript in places)
    return {transcript: rank for rank, transcript in enumerate(ranked)}
