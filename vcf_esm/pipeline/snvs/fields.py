"""Writing the fields of a batch's simple SNVs."""

from collections import Counter
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from vcf_esm.base.arrays import (
    Bools,
    Ints,
    Texts,
    any_in_group,
    map_distinct,
)
from vcf_esm.base.text import escape
from vcf_esm.effects.edit import Edit
from vcf_esm.effects.terms import Flag, Status
from vcf_esm.pipeline.annotator import Annotator
from vcf_esm.pipeline.entry import Isoform, isoform_result
from vcf_esm.pipeline.mapper import noncoding_entry
from vcf_esm.pipeline.snvs.batch import PlacedSnvs
from vcf_esm.pipeline.snvs.entries import SnvEntries
from vcf_esm.pipeline.summary import AlleleCounts
from vcf_esm.results.column_encoder import ColumnEncoder, EntryColumns
from vcf_esm.results.column_summary import STATUSES, SnvSummaries, summarize_snvs
from vcf_esm.results.encoder import Encoder, name_subfields
from vcf_esm.vcf.header import encode

_STATUS_TEXTS = np.array(STATUSES, bytes)
_ENTRY_FLAGS = (Flag.NMD_RULES_DIFFER, Flag.SAME_CODON, Flag.ALIGNED, Flag.BP4_WITHHELD, Flag.POINTS_DISAGREE)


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

    def fields(self, placed: PlacedSnvs, is_chosen: Bools, same_codon: Bools | None = None) -> SnvFields:
        """Write the chosen SNVs, which must be simple. `same_codon` flags rows of `placed.effects`."""
        if not is_chosen.any():
            no_rows = np.zeros(0, bool)
            return SnvFields(np.flatnonzero(no_rows), [], no_rows, no_rows, AlleleCounts(), Counter())
        entries = SnvEntries(self._annotator, placed, is_chosen)
        noncoding_texts = self._noncoding_entries(placed, entries)
        summary = summarize_snvs(entries.facts(np.array(noncoding_texts, bool)), self._annotator.rules)
        allele_texts = self._allele_fields(placed, entries, summary)
        if same_codon is None:
            same_codon = np.zeros(len(placed.effects.snv), bool)
        entry_texts = self._coding_entries(placed, entries, summary, same_codon[entries.is_among_placed])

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

    def _allele_fields(self, placed: PlacedSnvs, entries: SnvEntries, summary: SnvSummaries) -> list[str]:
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

    def _noncoding_entries(self, placed: PlacedSnvs, entries: SnvEntries) -> list[str]:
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

    def _coding_entries(
        self, placed: PlacedSnvs, entries: SnvEntries, summary: SnvSummaries, same_codon: Bools
    ) -> list[str]:
        labels = _Labels(placed.isoforms, entries.effects.transcript)
        has_flag = np.array(
            [
                entries.stops.rules_differ,
                same_codon,
                entries.is_aligned,
                entries.withholds_bp4,
                summary.points_disagree,
            ]
        )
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
            stops=entries.stops,
        )
        return self._column_encoder.entries(columns)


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
