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
from vcf_esm.effects.snvs import TranscriptTable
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
from vcf_esm.results.column_summary import STATUSES, EntryFacts, SnvSummaries, summarize_snvs
from vcf_esm.results.encoder import Encoder, name_subfields
from vcf_esm.scoring.missense import read_missense
from vcf_esm.scoring.table import POINTS, ScoreReader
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
        self.has_role = np.array([bool(isoform.role) for isoform in self.isoforms], bool)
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

    def changes_protein(self) -> Bools:
        """Say of each simple SNV whether it is missense in some isoform."""
        return any_in_group(self.effects.snv, self.effects.added != self.effects.removed, self.count)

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
    has_score: Bools
    lacks_score: Bools
    """Whether some entry of it does."""
    counts: AlleleCounts
    missed_entries: Counter[Status]


class SnvAnnotator:
    """Scores simple SNVs from the cache, and writes their fields."""

    def __init__(self, annotator: Annotator) -> None:
        self._annotator = annotator
        self._encoder = Encoder(annotator.scorer.scores)
        self._column_encoder = ColumnEncoder(annotator.scorer.scores)

    def fields(self, placed: PlacedSnvs, is_chosen: Bools) -> SnvFields:
        """Write the chosen SNVs, which must be simple."""
        if not is_chosen.any():
            no_rows = np.zeros(0, bool)
            return SnvFields(np.flatnonzero(no_rows), [], no_rows, no_rows, AlleleCounts(), Counter())
        entries = _Entries(self._annotator, placed, is_chosen)
        noncoding_texts = self._noncoding_entries(placed, entries)
        summary = summarize_snvs(entries.facts(np.array(noncoding_texts, bool)), self._annotator.rules)
        allele_texts = self._allele_fields(placed, entries, summary)
        entry_texts = self._coding_entries(placed, entries, summary)

        count = len(entries.snvs)
        is_missed = entries.is_incomplete
        return SnvFields(
            snvs=entries.snvs,
            texts=list(map("".join, zip(allele_texts, noncoding_texts, entry_texts, strict=True))),
            has_score=any_in_group(entries.owner, entries.status == STATUSES.index(Status.SCORED), count),
            lacks_score=any_in_group(entries.owner, is_missed, count),
            counts=AlleleCounts(count, Counter(summary.statuses), isoform_sensitive=summary.sensitive),
            missed_entries=Counter(STATUSES[status] for status in entries.status[is_missed].tolist()),
        )

    def _allele_fields(self, placed: PlacedSnvs, entries: "_Entries", summary: SnvSummaries) -> list[str]:
        def symbol_of(gene: int) -> bytes:
            return encode(escape(placed.genes[gene].gene.symbol))

        def id_of(isoform: int) -> bytes:
            return encode(escape(placed.isoforms[isoform].transcript.id))

        genes = placed.gene_of_isoform[entries.first_isoform]
        reporting = entries.effects.transcript[summary.reporting_entry]
        reporting = np.where(summary.reporting_entry < 0, placed.first_isoforms[genes], reporting)
        names = {
            "gene": map_distinct(symbol_of, genes, bytes),
            "transcript": map_distinct(id_of, reporting, bytes),
        }
        return self._column_encoder.allele_fields(summary.values | names, len(genes))

    def _noncoding_entries(self, placed: PlacedSnvs, entries: "_Entries") -> list[str]:
        """Write the entry that comes first for an SNV in an intron or UTR of the reporting transcript."""
        texts = [""] * len(entries.snvs)
        positions, refs, alts = placed.snvs.positions, placed.snvs.refs, placed.snvs.alts
        for place in np.flatnonzero(~placed.has_role[entries.first_isoform]).tolist():
            snv = entries.snvs.item(place)
            gene = placed.genes[placed.gene_of_isoform[entries.first_isoform[place]]]
            edit = Edit(positions.item(snv), chr(refs[snv]), chr(alts[snv]))
            entry = noncoding_entry(gene, edit)
            if entry:
                result = isoform_result(entry, self._annotator.rules)
                texts[place] = self._encoder.entry(edit.alt, 1, result) + ","
        return texts

    def _coding_entries(self, placed: PlacedSnvs, entries: "_Entries", summary: SnvSummaries) -> list[str]:
        labels = _Labels(placed.isoforms, entries.effects.transcript)
        has_flag = np.array([entries.is_aligned, entries.withholds_bp4, summary.points_disagree])
        columns = EntryColumns(
            effects=entries.effects,
            label=placed.snvs.alts[entries.effects.snv].view("S1"),
            names=labels.names,
            accession=labels.accession,
            protein_accession=labels.protein_accession,
            role=labels.role,
            status=_STATUS_TEXTS[entries.status],
            flags=labels.with_flags(has_flag),
            scores=entries.scores,
        )
        return self._column_encoder.entries(columns)


class _Entries:
    """The entries of some simple SNVs, with their scores and statuses: what `fill_scores` leaves."""

    def __init__(self, annotator: Annotator, placed: PlacedSnvs, is_chosen: Bools) -> None:
        self._placed = placed
        self.effects = effects = placed.effects.where(is_chosen[placed.effects.snv])
        self.snvs = np.flatnonzero(is_chosen)
        self.owner = (np.cumsum(is_chosen) - 1)[effects.snv]
        """Each entry's place in `snvs`."""
        self.first_isoform = effects.transcript[effects.snv.searchsorted(self.snvs)]

        genes = placed.gene_numbers[placed.gene_of_isoform[self.first_isoform]]
        self._is_requested = annotator.mapper.selection.are_requested(genes, placed.snvs.loci[self.snvs])
        is_isoform_requested = np.array([isoform.is_requested for isoform in placed.isoforms])
        is_wanted = self._is_requested[self.owner] & is_isoform_requested[effects.transcript]
        is_missense = effects.added != effects.removed
        self._read_scores(annotator.scores, is_wanted & is_missense)

        self.status = np.full(len(is_wanted), STATUSES.index(Status.SCORED))
        self.status[np.isnan(self.scores["LLR"])] = STATUSES.index(Status.NOT_CACHED)
        self.status[~is_wanted] = STATUSES.index(Status.NOT_REQUESTED)
        self.status[~is_missense] = STATUSES.index(Status.SYNONYMOUS)

    def facts(self, has_noncoding: Bools) -> EntryFacts:
        isoform = self.effects.transcript
        return EntryFacts(
            snv=self.owner,
            status=self.status,
            has_role=self._placed.has_role[isoform],
            is_counted=np.array([one.is_counted for one in self._placed.isoforms])[isoform],
            site=self._protein * MAX_PROTEIN_LENGTH + self.effects.residue,
            scores=self.scores,
            is_requested=self._is_requested,
            has_noncoding=has_noncoding,
        )

    def _read_scores(self, reader: ScoreReader, is_read: Bools) -> None:
        effects = self.effects
        proteins: dict[str, int] = {}
        numbers = [
            proteins.setdefault(one.transcript.protein, len(proteins)) for one in self._placed.isoforms
        ]
        self._protein = np.array(numbers)[effects.transcript]
        found = read_missense(reader, list(proteins), self._protein, effects.residue, effects.added, is_read)
        self.is_aligned, self.is_incomplete = found.is_aligned, found.is_incomplete
        # An entry without an LLR is not scored at all.
        lacks_llr = np.isnan(found.scores["LLR"])
        self.scores = {name: np.where(lacks_llr, np.nan, scores) for name, scores in found.scores.items()}
        self.withholds_bp4 = np.zeros(len(is_read), bool)
        if POINTS in self.scores:
            is_mitochondrial = self._placed.table.is_mitochondrial[effects.transcript]
            points = valid_points(self.scores[POINTS], is_mitochondrial, effects.near_junction)
            self.scores[POINTS], self.withholds_bp4 = points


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
