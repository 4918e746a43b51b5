"""A batch of SNVs, placed on every isoform."""

from typing import NamedTuple

import numpy as np

from vcf_esm.base.arrays import (
    Bools,
    Ints,
    Letters,
    any_in_group,
    expand_ranges,
    starts_of,
)
from vcf_esm.effects.snvs import TranscriptTable
from vcf_esm.method.matrix import MAX_PROTEIN_LENGTH
from vcf_esm.pipeline.genes import genes_at
from vcf_esm.pipeline.mapper import Mapper
from vcf_esm.reference.index import CONTIG_SHIFT


class Snvs(NamedTuple):
    loci: Ints
    refs: Letters
    alts: Letters

    @property
    def positions(self) -> Ints:
        """On their contigs, from 0."""
        positions: Ints = self.loci % 2**CONTIG_SHIFT
        return positions


class PlacedSnvs:
    """Some SNVs with their effects on every isoform, and which of the SNVs are simple."""

    def __init__(self, mapper: Mapper, snvs: Snvs) -> None:
        self.snvs = snvs
        self.count = len(snvs.loci)
        near_snv, near_gene = genes_at(mapper.index, snvs.loci)
        self.gene_numbers, near_gene = np.unique(near_gene, return_inverse=True)
        self.genes = [mapper.gene(number) for number in self.gene_numbers.tolist()]
        self.isoforms = [isoform for gene in self.genes for isoform in gene.isoforms]
        isoform_counts = [len(gene.isoforms) for gene in self.genes]
        self.first_isoforms = starts_of(isoform_counts)
        self.gene_of_isoform = np.repeat(np.arange(len(self.genes)), isoform_counts)
        self.has_role = np.array([bool(isoform.role) for isoform in self.isoforms], bool)
        self.table = TranscriptTable([isoform.transcript for isoform in self.isoforms])

        pair, isoform = expand_ranges(self.first_isoforms[near_gene], self.first_isoforms[near_gene + 1])
        self.effects = self.table.place(near_snv[pair], isoform, snvs.positions, snvs.refs, snvs.alts)
        self.is_simple = self._find_simple()

    def changes_protein(self) -> Bools:
        """Say of each simple SNV whether it changes some protein."""
        return any_in_group(self.effects.snv, self.effects.added != self.effects.removed, self.count)

    def _find_simple(self) -> Bools:
        snv, isoform = self.effects.snv, self.effects.transcript
        gene = self.gene_of_isoform[isoform]
        opens_second_gene = np.zeros(len(snv), bool)
        opens_second_gene[1:] = (snv[1:] == snv[:-1]) & (gene[1:] != gene[:-1])
        is_too_long = self.table.protein_lengths[isoform] > MAX_PROTEIN_LENGTH
        is_hard = ~self.effects.is_simple | is_too_long | opens_second_gene
        return any_in_group(snv, ~is_hard, self.count) & ~any_in_group(snv, is_hard, self.count)
