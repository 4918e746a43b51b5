"""Maps an allele that is known by its ends, and not by its bases, to the genes that it changes."""

from functools import cached_property

from vcf_esm.effects.placement import (
    Effect,
    deletion_effect,
    duplication_effect,
    unexplained_effect_of,
)
from vcf_esm.effects.protein import ProteinChange
from vcf_esm.effects.spans import splice_sites_hit, touches_cds
from vcf_esm.effects.terms import ChangeKind, Status
from vcf_esm.effects.transcript import Transcript
from vcf_esm.pipeline.entry import GeneEntries, new_entry
from vcf_esm.pipeline.genes import GeneSelection, genes_between
from vcf_esm.pipeline.minor_genes import flag_minor_genes
from vcf_esm.reference.index import CONTIG_SHIFT
from vcf_esm.vcf.structural import StructuralAllele, StructuralType

LAST_POSITION = 2**31
MOST_GENES = 10
"""Past this many, the genes that an allele covers whole get one entry each, and then only their names."""


class StructuralMapper:
    def __init__(self, selection: GeneSelection) -> None:
        self._selection = selection
        self._index = selection.index

    def genes(
        self, contig: int, allele: StructuralAllele, status: Status = Status.STRUCTURAL
    ) -> tuple[list[GeneEntries], tuple[str, ...]]:
        """Find the genes that get entries, and the symbols of the rest.

        `status` is that of the entries of an allele whose product is not known.
        """
        if allele.type is StructuralType.LOH:
            return [], ()
        start, end = min(allele.start, LAST_POSITION), min(allele.end, LAST_POSITION)
        if allele.type is StructuralType.NO_END:
            return self._first_gene_in_reach(contig, start), ()
        low, high = (contig << CONTIG_SHIFT) + start, (contig << CONTIG_SHIFT) + end
        numbers, at_ends = set(), set()
        if allele.type is not StructuralType.BREAKS:
            numbers.update(genes_between(self._index.exons_near(contig, start, end), low, high))
        if allele.type in (StructuralType.BREAKS, StructuralType.DELETION):
            # An end may split a gene, or take its promoter, far from any coding exon.
            for edge in (start, end):
                at_ends.update(self._index.genes_near(contig, edge, edge))

        requested = {n: self._selection.is_requested(n, low, high) for n in numbers | at_ends}
        covered = []
        if len(numbers) > MOST_GENES:
            for number in sorted(numbers):
                first, past = self._coding_extents[number]
                if low <= first and past <= high:
                    covered.append(number)
                    requested[number] = self._selection.is_requested(number, first, past)
            covered.sort(key=lambda number: not requested[number])
        brief, unlisted = set(covered[:MOST_GENES]), set(covered[MOST_GENES:])

        touched = []
        for number in sorted(requested.keys() - unlisted):
            gene = self._gene_entries(number, allele, status, requested[number], is_brief=number in brief)
            if gene.entries:
                touched.append(gene)
        flag_minor_genes(touched)
        return touched, tuple(self._index.names()[number][1] for number in sorted(unlisted))

    def _gene_entries(
        self, number: int, allele: StructuralAllele, status: Status, requested: bool, *, is_brief: bool
    ) -> GeneEntries:
        model = self._selection.gene(number)
        # A long CNV must not set the model to work on every protein that it takes whole.
        isoforms = model.isoforms[:1] if is_brief else model.isoforms
        entries = []
        for isoform in isoforms:
            if effect := _effect(isoform.transcript, allele, status):
                entries.append(new_entry(isoform, effect, requested and not is_brief))
        return GeneEntries(model, entries, requested)

    def _first_gene_in_reach(self, contig: int, start: int) -> list[GeneEntries]:
        """Mark an allele with no usable end, so that it cannot pass for one that spares every gene."""
        number = self._index.next_gene(contig, start)
        if number is None:
            return []
        model = self._selection.gene(number)
        requested = self._selection.is_requested(number, *self._coding_extents[number])
        effect = Effect(ProteinChange(ChangeKind.UNKNOWN, "sequence_variant", Status.NO_END))
        return [GeneEntries(model, [new_entry(model.isoforms[0], effect, requested)], requested)]

    @cached_property
    def _coding_extents(self) -> dict[int, tuple[int, int]]:
        """The loci at which each gene's coding exons start and end."""
        extents: dict[int, tuple[int, int]] = {}
        for start, end, gene in self._index.coding_exons():
            first, _ = extents.get(gene, (start, end))
            extents[gene] = first, end
        return extents


def _effect(transcript: Transcript, allele: StructuralAllele, status: Status) -> Effect | None:
    if allele.type is StructuralType.BREAKS:
        return _split(transcript, allele)
    start, end = _on_strand(transcript, allele.start, allele.end)
    if allele.type is StructuralType.DELETION:
        effect = deletion_effect(transcript, start, end, is_precise=allele.is_precise)
    elif allele.type in (StructuralType.DUPLICATION, StructuralType.TANDEM_DUPLICATION):
        in_tandem = allele.type is StructuralType.TANDEM_DUPLICATION
        effect = duplication_effect(transcript, start, end, in_tandem=in_tandem)
    else:
        return unexplained_effect_of(transcript, start, end, status)
    if effect and not allele.is_precise:
        effect.description = ""
    return effect


def _split(transcript: Transcript, allele: StructuralAllele) -> Effect | None:
    """The effect of breaks, if one lies between the transcript's 5' end and its stop codon."""
    first, last = transcript.genomic_position(0), transcript.genomic_position(transcript.cds_end - 1)
    if not any(min(first, last) < cut <= max(first, last) for cut in allele.breaks):
        return None
    if allele.rearranged:
        # What is rearranged within one intron, or within the 5' UTR, leaves the exons in their order.
        start, end = _on_strand(transcript, *allele.rearranged)
        touches_protein = touches_cds(transcript, start - 1, end + 1) or splice_sites_hit(
            transcript, start, end
        )
        if start > transcript.starts[0] and not touches_protein:
            return None
    return Effect(ProteinChange(ChangeKind.UNKNOWN, "feature_truncation", Status.STRUCTURAL))


def _on_strand(transcript: Transcript, start: int, end: int) -> tuple[int, int]:
    return (start, end) if transcript.forward else (-end, -start)
