"""An allele on its way to a result: one entry for each coding transcript that it touches."""

from dataclasses import dataclass, field
from typing import NamedTuple

from vcf_esm.effects.placement import Effect
from vcf_esm.effects.terms import Flag, Status
from vcf_esm.effects.transcript import Gene, Transcript
from vcf_esm.method.mutation import Mutation
from vcf_esm.method.pvs1 import pvs1, share_lost
from vcf_esm.results.summarize import Rules
from vcf_esm.results.types import IsoformResult
from vcf_esm.scoring.table import Scores
from vcf_esm.vcf.record import Record

Labels = tuple[str, str, str, str, bool, bool, str, str, str, str]
"""The attributes of an `IsoformResult` that are the same for every allele."""
_Loss = tuple[float | None, str, tuple[str, ...], str, str, int]
"""Its last attributes, from `lost` on."""
_NO_LOSS: _Loss = None, "", (), "", "", 0


@dataclass(slots=True)
class Isoform:
    transcript: Transcript
    role: str
    """A `Role` for the reporting transcript, and for those that report where the allele leaves it whole."""
    is_counted: bool
    is_requested: bool
    """By `--isoforms`."""
    labels: Labels


class GeneIsoforms(NamedTuple):
    gene: Gene
    isoforms: list[Isoform]
    """The reporting transcript first, then the others that have a role."""


@dataclass(slots=True)
class Entry:
    isoform: Isoform
    effect: Effect
    status: Status
    """`NOT_CACHED` until it is scored."""
    flags: tuple[Flag, ...] = ()
    mutation: Mutation | None = None
    """What there is to score, if that was asked for."""
    scores: Scores | None = None
    is_always_restored: bool = False
    """Of a frameshift: on every haplotype that carries it, other indels restore the frame."""


class GeneEntries(NamedTuple):
    model: GeneIsoforms
    entries: list[Entry]
    requested: bool


class Joint(NamedTuple):
    """A change together with the other SNVs of its codon, or the indels that restore its frame, in cis."""

    entry: Entry
    partners: tuple[str, ...]


@dataclass(slots=True)
class Allele:
    number: int
    label: str
    """As VEP writes it."""
    genes: list[GeneEntries]
    substitution: tuple[int, str] | None = None
    """For an SNV, however it is padded: its position from 0, and the new base."""
    more_genes: tuple[str, ...] = ()
    """The symbols of genes that it covers whole, and that get no entries."""
    joints: list[Joint] = field(default_factory=list)

    @property
    def entries(self) -> list[Entry]:
        if len(self.genes) == 1:
            return self.genes[0].entries
        return [entry for gene in self.genes for entry in gene.entries]


class MappedRecord(NamedTuple):
    record: Record
    alleles: list[Allele]
    """Those that touch a coding sequence."""


Batch = list[bytes | memoryview | MappedRecord]
"""A stretch of the input in order: text to copy, and records to rewrite."""


def records_of(batch: Batch) -> list[MappedRecord]:
    return [piece for piece in batch if isinstance(piece, MappedRecord)]


def isoform_result(entry: Entry, rules: Rules) -> IsoformResult:
    effect, isoform = entry.effect, entry.isoform
    change, flags = effect.protein, isoform.transcript.flags
    consequence, residue, nmd, distance, loss = change.consequence, change.residue, "", None, _NO_LOSS
    if decay := change.nmd:
        nmd, distance = decay.call(rules.nmd_rule), decay.distance(rules.nmd_rule)
    if change.lost is not None or change.exons:
        loss = _loss(entry)
        if change.exons:
            residue = change.lost.start if change.lost else -1
    if effect.near_junction:
        consequence += "&splice_region_variant"
    own = (
        change.kind, consequence, effect.description, change.description, residue, change.removed,
        change.added, entry.status, (*flags, *entry.flags) if flags else entry.flags, entry.scores or {}, nmd,
        distance, (),
    )  # fmt: skip
    return tuple.__new__(IsoformResult, isoform.labels + own + loss)


def _loss(entry: Entry) -> _Loss:
    change, transcript = entry.effect.protein, entry.isoform.transcript
    length, span = len(transcript.protein), change.exons
    share = share_lost(change, length)
    strength, steps = pvs1(change, length, frame_restored=entry.is_always_restored) or ("", ())
    exons, extent = "", 0
    if span:
        numbers = "-".join(map(str, dict.fromkeys((span.start + 1, span.stop))))
        exons, extent = f"{numbers}/{len(transcript.starts)}", len(change.lost or ())
    return share and round(share, 3), strength, steps, change.product, exons, extent
