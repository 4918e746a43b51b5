"""The SNVs of a batch that share a codon.

Nearly always they are two simple ones, which are phased here and stay in the arrays. `mnv` joins the rest.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from vcf_esm.base.arrays import Bools, any_in_group
from vcf_esm.effects.haplotypes import joint_effect
from vcf_esm.pipeline.carriers import CarriedAllele
from vcf_esm.pipeline.entry import Joint, new_entry
from vcf_esm.pipeline.genes import GeneSelection
from vcf_esm.pipeline.mnv import phase
from vcf_esm.pipeline.snvs.batch import PlacedSnvs
from vcf_esm.reference.index import CONTIG_SHIFT
from vcf_esm.vcf.record import Record


class CodonPairs:
    """Finds the pairs of SNVs that share a codon with each other alone."""

    def __init__(self, placed: PlacedSnvs, is_eligible: Bools) -> None:
        """The SNVs are in the order of the file. Those that `is_eligible` are simple, and whole records."""
        self._placed = placed
        effects, loci = placed.effects, placed.snvs.loci
        rows = np.flatnonzero(effects.is_coding)
        codons = (effects.transcript[rows] << CONTIG_SHIFT) + effects.residue[rows]
        order = np.argsort(codons, kind="stable")
        with_next = np.flatnonzero(np.diff(codons[order]) == 0)
        first_rows, second_rows = rows[order[with_next]], rows[order[with_next + 1]]
        first, second = effects.snv[first_rows], effects.snv[second_rows]
        self._shared_rows = np.sort(np.concatenate([first_rows, second_rows]))
        self._partner = np.arange(placed.count)
        self._partner[first], self._partner[second] = second, first

        # A neighbour can undo a stop, which changes more than the stop's flags.
        is_plain = is_eligible & ~any_in_group(effects.snv, effects.is_nonsense, placed.count)
        is_pair = is_plain[first] & is_plain[second] & (loci[first] < loci[second])
        is_pair &= (self._partner[first] == second) & (self._partner[second] == first)
        self.is_left_over = np.zeros(placed.count, bool)
        """Whether an SNV shares a codon, but not as one of such a pair."""
        self.is_left_over[first[~is_pair]] = self.is_left_over[second[~is_pair]] = True
        self.is_left_over |= self.is_left_over[self._partner]

    def join(
        self, records: Sequence[Record], selection: GeneSelection
    ) -> tuple[Bools, dict[int, list[Joint]]]:
        """Phase the pairs, given each SNV's record.

        Returns the rows of `placed.effects` that get `Flag.SAME_CODON`, and the MNVs by their SNVs' places.
        """
        placed = self._placed
        rows_of_snv: dict[int, list[int]] = {}
        rows = self._shared_rows[~self.is_left_over[placed.effects.snv[self._shared_rows]]]
        for row, snv in zip(rows.tolist(), placed.effects.snv[rows].tolist(), strict=True):
            rows_of_snv.setdefault(snv, []).append(row)
        alleles = {}
        for snv, rows_in_codon in rows_of_snv.items():
            transcript = placed.isoforms[placed.effects.transcript[rows_in_codon[0]]].transcript
            alleles[snv] = CarriedAllele(records[snv], 1, transcript.mitochondrial)

        is_flagged = np.zeros(len(placed.effects.snv), bool)
        joints = {}
        for snv, rows_in_codon in rows_of_snv.items():
            partner = alleles[self._partner.item(snv)]
            phasing = phase(alleles[snv], (partner,))
            is_flagged[rows_in_codon] = phasing.is_shared
            if phasing.in_cis:
                joints[snv] = list(self._mnvs(snv, rows_in_codon, alleles[snv], partner, selection))
        return is_flagged, joints

    def _mnvs(
        self,
        snv: int,
        rows: list[int],
        allele: CarriedAllele,
        partner: CarriedAllele,
        selection: GeneSelection,
    ) -> Iterator[Joint]:
        placed = self._placed
        isoforms = placed.effects.transcript[rows].tolist()
        gene, locus = (
            placed.gene_numbers.item(placed.gene_of_isoform[isoforms[0]]),
            placed.snvs.loci.item(snv),
        )
        is_requested = selection.is_requested(gene, locus, locus + 1)
        bases = {one.record.position - 1: one.record.alts[0] for one in (allele, partner)}
        for place in isoforms:
            isoform = placed.isoforms[place]
            yield Joint(
                new_entry(isoform, joint_effect(isoform.transcript, bases), is_requested), (partner.name,)
            )
