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
    def entries(self) -> list[Entry]:
        if len(self.genes) == 1:
            return self.genes[0].entries
        return [entry for gene in self.genes for entry in gene.entries]


class MappedRecord(NamedTuple):
    record: Record
    alleles: list[Allele]
    """Those that touch a coding sequence."""


def records_of(batch: list[MappedRecord]) -> list[MappedRecord]:
    return batch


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
    result = IsoformResult(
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
        residue=change.residue,
        removed=change.removed,
        added=change.added,
        status=entry.status,
        flags=(*transcript.flags, *entry.flags),
        scores=entry.scores or {},
    )
    if entry.is_undone:
        strength, steps = undone_by_neighbour(change)
        return result._replace(pvs1=strength, pvs1_steps=steps)
    if change.lost is None and not change.exons and not change.nmd:
        return result
    return _with_loss(result, entry, rules)


def _with_loss(result: IsoformResult, entry: Entry, rules: Rules) -> IsoformResult:
    """Add what a truncated or inferred product has: NMD, the share lost, PVS1 and the exons."""
    change, transcript = entry.effect.protein, entry.isoform.transcript
    length = len(transcript.protein)
    share = share_lost(change, length)
    strength, steps = pvs1(change, length) or ("", ())
    nmd, distance = "", None
    if change.nmd:
        nmd, distance = change.nmd.call(rules.nmd_rule), change.nmd.distance(rules.nmd_rule)
    exons, residue, extent = "", change.residue, 0
    if change.exons:
        exons = _exon_numbers(change.exons, len(transcript.starts))
        residue = change.lost.start if change.lost else -1
        extent = len(change.lost or ())
    return result._replace(
        nmd=nmd,
        nmd_distance=distance,
        lost=share and round(share, 3),
        pvs1=strength,
        pvs1_steps=steps,
        product=change.product,
        exons=exons,
        residue=residue,
        extent=extent,
    )


def _exon_numbers(exons: range, count: int) -> str:
    if len(exons) == 1:
        return f"{exons.stop}/{count}"
    return f"{exons.start + 1}-{exons.stop}/{count}"
