"""Annotating many SNVs together, in arrays.

Most coding alleles are simple SNVs: they touch one gene, and are missense or synonymous in each isoform that
they touch. Their fields are made here, a column at a time, with the bytes that `Mapper`, `Annotator.results`
and `Encoder` would give. Every other allele is left to those.
"""

from collections import Counter
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from vcf_esm.base.arrays import (
    Bools,
    Ints,
    Letters,
    Texts,
    any_in_group,
    expand_ranges,
    map_distinct,
    starts_of,
)
from vcf_esm.base.text import escape
from vcf_esm.effects.edit import Edit
from vcf_esm.effects.snvs import SnvEffects, TranscriptTable
from vcf_esm.effects.terms import Flag, Status
from vcf_esm.method.matrix import MAX_PROTEIN_LENGTH
from vcf_esm.pipeline.annotator import Annotator
from vcf_esm.pipeline.cached_scores import valid_points
from vcf_esm.pipeline.entry import Isoform, isoform_result
from vcf_esm.pipeline.genes import genes_at
from vcf_esm.pipeline.mapper import Mapper, noncoding_entry
from vcf_esm.pipeline.summary import AlleleCounts
from vcf_esm.reference.index import CONTIG_SHIFT
from vcf_esm.results.column_encoder import ColumnEncoder, EntryColumns
from vcf_esm.results.column_summary import STATUSES, EntryFacts, summarize_snvs
from vcf_esm.results.encoder import Encoder, name_subfields
from vcf_esm.scoring.missense import MissenseScores, read_missense
from vcf_esm.scoring.table import POINTS
from vcf_esm.vcf.header import encode

_STATUS_TEXTS = np.array(STATUSES, bytes)
_ENTRY_FLAGS = (Flag.ALIGNED, Flag.BP4_WITHHELD, Flag.POINTS_DISAGREE)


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
        self.table = TranscriptTable([isoform.transcript for isoform in self.isoforms])

        pair, isoform = expand_ranges(self.first_isoforms[near_gene], self.first_isoforms[near_gene + 1])
        self.effects = self.table.place(near_snv[pair], isoform, snvs.positions, snvs.refs, snvs.alts)
        self.is_simple = self._find_simple()

    def shares_codon(self) -> Bools:
        """Say of each SNV whether another lies in the same codon of some transcript."""
        coding = self.effects.where(self.effects.is_coding)
        codons = (coding.transcript << CONTIG_SHIFT) + coding.residue
        _, codon, snvs_in_codon = np.unique(codons, return_inverse=True, return_counts=True)
        return any_in_group(coding.snv, snvs_in_codon[codon] > 1, self.count)

    def _find_simple(self) -> Bools:
        snv, isoform = self.effects.snv, self.effects.transcript
        gene = self.gene_of_isoform[isoform]
        opens_second_gene = np.zeros(len(snv), bool)
        opens_second_gene[1:] = (snv[1:] == snv[:-1]) & (gene[1:] != gene[:-1])
        is_too_long = self.table.protein_lengths[isoform] > MAX_PROTEIN_LENGTH
        is_hard = ~self.effects.is_simple | is_too_long | opens_second_gene
        return any_in_group(snv, ~is_hard, self.count) & ~any_in_group(snv, is_hard, self.count)


class SnvFields(NamedTuple):
    """The simple SNVs that were written."""

    snvs: Ints
    """Their places among all the SNVs."""
    texts: list[str]
    """Each one's fields, as `Encoder.fields` gives them."""
    counts: AlleleCounts
    missed_snvs: Ints
    """The places of those that lack a score."""
    missed_entries: Counter[Status]


class SnvAnnotator:
    """Scores simple SNVs from the cache, and writes their fields."""

    def __init__(self, annotator: Annotator) -> None:
        self._annotator = annotator
        self._encoder = Encoder(annotator.scorer.scores)
        self._column_encoder = ColumnEncoder(annotator.scorer.scores)

    def fields(self, placed: PlacedSnvs, is_chosen: Bools, *, only_scored: bool = False) -> SnvFields:
        """Write the chosen SNVs, which must be simple. `only_scored` leaves out those with no score."""
        entries = _Entries(self._annotator, placed, is_chosen)
        if only_scored:
            entries.keep_scored_snvs()
        if not len(entries.effects.snv):
            nothing = np.zeros(0, np.int64)
            return SnvFields(nothing, [], AlleleCounts(), nothing, Counter())

        effects = entries.effects
        snvs, first_entries, owner = np.unique(effects.snv, return_index=True, return_inverse=True)
        openings = self._noncoding_entries(placed, snvs, effects.transcript[first_entries])
        facts = entries.facts(owner, first_entries, has_noncoding=np.array(openings, bool))
        summary = summarize_snvs(facts, self._annotator.rules)

        labels = _Labels(placed.isoforms, effects.transcript)
        flags = np.array([entries.found.is_aligned, entries.withholds_bp4, summary.points_disagree])
        entry_texts = self._column_encoder.entries(
            EntryColumns(
                effects=effects,
                label=placed.snvs.alts[effects.snv].view("S1"),
                names=labels.names,
                accession=labels.accession,
                protein_accession=labels.protein_accession,
                role=labels.role,
                status=_STATUS_TEXTS[facts.status],
                flags=labels.with_flags(flags),
                scores=facts.scores,
            )
        )
        gene = placed.gene_of_isoform[effects.transcript[first_entries]]
        reporting = np.where(
            summary.reporting_entry < 0,
            placed.first_isoforms[gene],
            effects.transcript[summary.reporting_entry],
        )
        values = summary.values | {
            "gene": map_distinct(lambda one: _escaped(placed.genes[one].gene.symbol), gene, bytes),
            "transcript": map_distinct(
                lambda one: _escaped(placed.isoforms[one].transcript.id), reporting, bytes
            ),
        }
        allele_texts = self._column_encoder.allele_fields(values, len(snvs))
        texts = list(map("".join, zip(allele_texts, openings, entry_texts, strict=True)))

        counts = AlleleCounts(len(snvs), Counter(summary.statuses), isoform_sensitive=summary.sensitive)
        is_missed = entries.found.is_incomplete
        missed_entries = Counter(STATUSES[status] for status in facts.status[is_missed].tolist())
        return SnvFields(snvs, texts, counts, np.unique(effects.snv[is_missed]), missed_entries)

    def _noncoding_entries(self, placed: PlacedSnvs, snvs: Ints, first_isoforms: Ints) -> list[str]:
        """Write the entry that comes first for an SNV in an intron or UTR of the reporting transcript."""
        texts = [""] * len(snvs)
        has_role = np.array([bool(isoform.role) for isoform in placed.isoforms])
        places = np.flatnonzero(~has_role[first_isoforms])
        chosen = snvs[places]
        for place, gene, position, ref, alt in zip(
            places.tolist(),
            placed.gene_of_isoform[first_isoforms[places]].tolist(),
            placed.snvs.positions[chosen].tolist(),
            placed.snvs.refs[chosen].tobytes().decode(),
            placed.snvs.alts[chosen].tobytes().decode(),
            strict=True,
        ):
            entry = noncoding_entry(placed.genes[gene], Edit(position, ref, alt))
            if entry:
                texts[place] = self._encoder.entry(alt, 1, isoform_result(entry, self._annotator.rules)) + ","
        return texts


class _Entries:
    """The entries of some simple SNVs, with their scores."""

    def __init__(self, annotator: Annotator, placed: PlacedSnvs, is_chosen: Bools) -> None:
        self._placed = placed
        self.effects: SnvEffects = placed.effects.where(is_chosen[placed.effects.snv])
        effects = self.effects
        self._is_gene_requested = self._find_requested(annotator.mapper)
        is_isoform_requested = np.array([isoform.is_requested for isoform in placed.isoforms], bool)
        self._is_wanted = self._is_gene_requested & is_isoform_requested[effects.transcript]

        numbers: dict[str, int] = {}
        proteins = [numbers.setdefault(one.transcript.protein, len(numbers)) for one in placed.isoforms]
        self._protein_of_isoform = np.array(proteins, np.int64)
        is_read = self._is_wanted & (effects.added != effects.removed)
        protein = self._protein_of_isoform[effects.transcript]
        self.found = read_missense(
            annotator.scores, list(numbers), protein, effects.residue, effects.added, is_read
        )

        self.withholds_bp4 = np.zeros(len(protein), bool)
        if POINTS in self.found.scores:
            is_mitochondrial = placed.table.is_mitochondrial[effects.transcript]
            self.found.scores[POINTS], self.withholds_bp4 = valid_points(
                self.found.scores[POINTS], is_mitochondrial, effects.near_junction
            )

    def keep_scored_snvs(self) -> None:
        snv = self.effects.snv
        is_kept = any_in_group(snv, ~np.isnan(self.found.scores["LLR"]), self._placed.count)[snv]
        self.effects = self.effects.where(is_kept)
        scores = {name: values[is_kept] for name, values in self.found.scores.items()}
        self.found = MissenseScores(scores, self.found.is_aligned[is_kept], self.found.is_incomplete[is_kept])
        self._is_gene_requested = self._is_gene_requested[is_kept]
        self._is_wanted = self._is_wanted[is_kept]
        self.withholds_bp4 = self.withholds_bp4[is_kept]

    def facts(self, owner: Ints, first_entries: Ints, has_noncoding: Bools) -> EntryFacts:
        effects, isoforms = self.effects, self._placed.isoforms
        conditions = {
            Status.SYNONYMOUS: effects.added == effects.removed,
            Status.NOT_REQUESTED: ~self._is_wanted,
            Status.NOT_CACHED: np.isnan(self.found.scores["LLR"]),
        }
        status = np.select(
            list(conditions.values()), list(map(STATUSES.index, conditions)), STATUSES.index(Status.SCORED)
        )
        protein = self._protein_of_isoform[effects.transcript]
        return EntryFacts(
            snv=owner,
            status=status,
            has_role=np.array([bool(isoform.role) for isoform in isoforms])[effects.transcript],
            is_counted=np.array([isoform.is_counted for isoform in isoforms])[effects.transcript],
            site=protein * MAX_PROTEIN_LENGTH + effects.residue,
            scores=self.found.scores,
            is_requested=self._is_gene_requested[first_entries],
            has_noncoding=has_noncoding,
        )

    def _find_requested(self, mapper: Mapper) -> Bools:
        """Say of each entry whether `--genes` and `--regions` ask for its gene there."""
        placed = self._placed
        genes = placed.gene_numbers[placed.gene_of_isoform[self.effects.transcript]]
        return mapper.selection.are_requested(genes, placed.snvs.loci[self.effects.snv])


class _Labels:
    """The subfields that depend on the transcript alone, for each entry."""

    def __init__(self, isoforms: list[Isoform], isoform_of_entry: Ints) -> None:
        used, self._places = np.unique(isoform_of_entry, return_inverse=True)
        self._isoforms = [isoforms[place] for place in used.tolist()]
        transcripts = [isoform.transcript for isoform in self._isoforms]
        self.names = self._for_entries(list(map(_names_of, self._isoforms)))
        self.accession = self._for_entries([one.accession for one in transcripts])
        self.protein_accession = self._for_entries([one.protein_accession for one in transcripts])
        self.role = self._for_entries([isoform.role for isoform in self._isoforms])

    def with_flags(self, has_flag: Bools) -> Texts:
        """Write the transcript's flags, then the entry's. `has_flag` has a row for each of `_ENTRY_FLAGS`."""
        bits = np.packbits(has_flag, axis=0, bitorder="little")[0]

        def text_of(key: int) -> bytes:
            place, own_bits = divmod(key, 256)
            return _flags_text(tuple(self._isoforms[place].transcript.flags), own_bits)

        return map_distinct(text_of, self._places * 256 + bits, bytes)

    def _for_entries(self, texts: list[str]) -> Texts:
        return np.array(encode("\n".join(texts)).split(b"\n"), bytes)[self._places]


def _names_of(isoform: Isoform) -> str:
    gene, one = isoform.gene, isoform.transcript
    return name_subfields(gene.symbol, gene.id, one.id, one.biotype, one.canonical, one.is_mane_select)


@lru_cache(256)
def _flags_text(transcript_flags: tuple[str, ...], bits: int) -> bytes:
    own = [flag for place, flag in enumerate(_ENTRY_FLAGS) if bits >> place & 1]
    return encode("&".join([*transcript_flags, *own]))


def _escaped(name: str) -> bytes:
    return encode(escape(name))
