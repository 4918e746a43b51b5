"""A mapped allele, which has one entry for each coding transcript that it touches."""

from dataclasses import dataclass, field
from typing import NamedTuple

from vcf_esm.acmg.pvs1 import pvs1, share_lost, undone_by_neighbour
from vcf_esm.effects.placement import Effect
from vcf_esm.effects.terms import ChangeKind, Flag, Status
from vcf_esm.effects.transcript import Gene, Transcript
from vcf_esm.method.matrix import MAX_PROTEIN_LENGTH
from vcf_esm.method.mutation import Mutation, loss, replacement
from vcf_esm.results.summarize import Rules
from vcf_esm.results.types import IsoformResult
from vcf_esm.scoring.table import Scores
from vcf_esm.vcf.record import Record


@dataclass(slots=True)
class Isoform:
    gene: Gene
    transcript: Transcript
    role: str
    """A `Role` for the reporting transcript, and for those that report where the allele leaves it whole."""
    is_counted: bool
    is_requested: bool
    """By `--isoforms`."""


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
    is_undone: bool = False
    """Of a frameshift or a stop: on every haplotype that carries it, its neighbours undo it."""


class GeneEntries(NamedTuple):
    model: GeneIsoforms
    entries: list[Entry]
    requested: bool


class Joint(NamedTuple):
    """The change that an allele makes with others in cis: an MNV, or frame-restoring indels."""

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
    def is_mitochondrial(self) -> bool:
        return self.genes[0].entries[0].isoform.transcript.mitochondrial

    @property
    def entries(self) -> list[Entry]:
        if len(self.genes) == 1:
            return self.genes[0].entries
        return [entry for gene in self.genes for entry in gene.entries]


class MappedRecord(NamedTuple):
    record: Record
    alleles: list[Allele]
    """Those that touch a coding sequence."""


def new_entry(isoform: Isoform, effect: Effect, requested: bool) -> Entry:
    """Make the entry of an effect, with the mutation to score. `requested` is of the gene."""
    change, flags = effect.protein, effect.flags
    protein = isoform.transcript.protein
    is_wanted = requested and isoform.is_requested
    is_too_long = len(protein) > MAX_PROTEIN_LENGTH
    if change.nmd and change.nmd.rules_differ:
        flags += (Flag.NMD_RULES_DIFFER,)
    if change.status:
        entry = Entry(isoform, effect, change.status, flags)
        if change.lost and change.status is Status.INFERRED and is_wanted and not is_too_long:
            entry.mutation = loss(change.kind, protein, change.lost.start, change.lost.stop)
        return entry
    if is_too_long:
        return Entry(isoform, effect, Status.TOO_LONG, flags)

    if change.kind is ChangeKind.MISSENSE:
        mutation = Mutation(change.kind, protein, ((change.residue, change.added),))
    elif change.kind is ChangeKind.IN_FRAME:
        mutation = replacement(protein, change.residue, change.removed, change.added)
        if mutation.pair is None:
            return Entry(isoform, effect, Status.TOO_LONG, flags)
    else:
        mutation = loss(change.kind, protein, change.residue, len(protein))
        if mutation.lost is None:
            return Entry(isoform, effect, Status.ODD_RESIDUE, flags)
    if not is_wanted:
        return Entry(isoform, effect, Status.NOT_REQUESTED, flags)
    return Entry(isoform, effect, Status.NOT_CACHED, flags, mutation)


def isoform_result(entry: Entry, rules: Rules) -> IsoformResult:
    """Turn an entry into the result that users see."""
    effect, change = entry.effect, entry.effect.protein
    gene, transcript = entry.isoform.gene, entry.isoform.transcript
    consequence = change.consequence
    if effect.near_junction:
        consequence += "&splice_region_variant"
    loss = _loss_of(entry, rules)
    return IsoformResult(
        gene=gene.symbol,
        gene_id=gene.id,
        transcript=transcript.id,
        biotype=transcript.biotype,
        is_canonical=transcript.canonical,
        is_mane_select=transcript.is_mane_select,
        role=entry.isoform.role,
        accession=transcript.accession,
        protein_accession=transcript.protein_accession,
        sequence=transcript.protein,
        kind=change.kind,
        consequence=consequence,
        dna=effect.description,
        protein=change.description,
        residue=loss.residue,
        removed=change.removed,
        added=change.added,
        status=entry.status,
        flags=(*transcript.flags, *entry.flags),
        scores=entry.scores or {},
        nmd=loss.nmd,
        nmd_distance=loss.nmd_distance,
        lost=loss.share,
        pvs1=loss.pvs1,
        pvs1_steps=loss.pvs1_steps,
        product=loss.product,
        exons=loss.exons,
        extent=loss.extent,
    )


@dataclass(slots=True)
class _Loss:
    """What a truncated or inferred product adds to a result."""

    residue: int
    nmd: str = ""
    nmd_distance: int | None = None
    share: float | None = None
    pvs1: str = ""
    pvs1_steps: tuple[str, ...] = ()
    product: str = ""
    exons: str = ""
    extent: int = 0


def _loss_of(entry: Entry, rules: Rules) -> _Loss:
    change, transcript = entry.effect.protein, entry.isoform.transcript
    loss = _Loss(change.residue)
    if entry.is_undone:
        loss.pvs1, loss.pvs1_steps = undone_by_neighbour(change)
        return loss
    if change.lost is None and not change.exons and not change.nmd:
        return loss
    length = len(transcript.protein)
    share = share_lost(change, length)
    loss.share = share and round(share, 3)
    loss.pvs1, loss.pvs1_steps = pvs1(change, length) or ("", ())
    loss.product = change.product
    if change.nmd:
        loss.nmd = change.nmd.call(rules.nmd_rule)
        loss.nmd_distance = change.nmd.distance(rules.nmd_rule)
    if change.exons:
        loss.exons = _exon_numbers(change.exons, len(transcript.starts))
        loss.residue = change.lost.start if change.lost else -1
        loss.extent = len(change.lost or ())
    return loss


def _exon_numbers(exons: range, count: int) -> str:
    if len(exons) == 1:
        return f"{exons.stop}/{count}"
    return f"{exons.start + 1}-{exons.stop}/{count}"
