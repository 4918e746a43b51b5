"""Decides which of two overlapping genes gives way: a read-through, a fragment or an uncurated one."""

from vcf_esm.effects.terms import ChangeKind, Flag
from vcf_esm.effects.transcript import Gene
from vcf_esm.pipeline.entry import GeneEntries
from vcf_esm.reference import mane
from vcf_esm.reference.ranking import TIER
from vcf_esm.results.types import Role


def flag_minor_genes(genes: list[GeneEntries]) -> None:
    """Flag the entries of each gene that overlaps a better established one, unless the user listed it."""
    for gene in genes:
        is_listed = gene.model.isoforms[0].role == Role.LISTED
        if not is_listed and any(_gives_way(gene, other) for other in genes):
            for entry in gene.entries:
                entry.flags += (Flag.MINOR_GENE,)


def _gives_way(gene: GeneEntries, other: GeneEntries) -> bool:
    if gene.requested and not other.requested:
        return False
    own, theirs = gene.model.gene, other.model.gene
    if not (theirs.standing < own.standing or _only_repeats(gene, other)):
        return False
    (start, end), (their_start, their_end) = _extent(own), _extent(theirs)
    return their_start <= end and start <= their_end


def _extent(gene: Gene) -> tuple[int, int]:
    ends = []
    for transcript in gene.transcripts:
        ends += [transcript.genomic_position(0), transcript.genomic_position(len(transcript.mrna) - 1)]
    return min(ends), max(ends)


def _only_repeats(gene: GeneEntries, other: GeneEntries) -> bool:
    """Whether a gene is a copy or a read-through of another, though it looks as well established.

    Older annotations have such genes. They show by having the same change as a gene that MANE has, or as a
    gene of the same name.
    """
    own, theirs = gene.model.gene, other.model.gene
    entry, their_entry = gene.entries[0], other.entries[0]
    transcript, their_transcript = entry.isoform.transcript, their_entry.isoform.transcript
    change, their_change = entry.effect.protein, their_entry.effect.protein
    has_same_change = (
        change.kind not in (ChangeKind.DELETION, ChangeKind.DUPLICATION, ChangeKind.UNKNOWN)
        and transcript.forward == their_transcript.forward
        and change.kind is their_change.kind
        and (change.removed, change.added) == (their_change.removed, their_change.added)
    )
    if not (has_same_change and own.standing == theirs.standing and their_entry.isoform.role):
        return False
    if own.symbol == theirs.symbol:
        return not entry.isoform.role or (transcript.tier, own.id) > (their_transcript.tier, theirs.id)
    # Ensembl has lent the symbols of real genes to read-throughs.
    name = own.id if own.id.startswith("ENS") else own.symbol
    return their_transcript.tier <= TIER["MANE_ID"] < own.transcripts[0].tier and not mane.find(name)
