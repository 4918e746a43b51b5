"""Writing our fields into the candidate lines of one stretch, in any process."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from vcf_esm.base.arrays import Bools, letters_of
from vcf_esm.effects.sequences import common_prefix
from vcf_esm.effects.terms import Status
from vcf_esm.pipeline.annotator import Annotator
from vcf_esm.pipeline.cached_scores import CacheMiss, fill_entry, fill_scores
from vcf_esm.pipeline.csq import CsqEditor, MergeCounts
from vcf_esm.pipeline.entry import Joint, MappedRecord, isoform_result
from vcf_esm.pipeline.finder import Verdict, map_candidate, verdict_on
from vcf_esm.pipeline.joint import with_joint_changes
from vcf_esm.pipeline.mapper import LAST_POSITION, SNVS
from vcf_esm.pipeline.snvs.batch import PlacedSnvs, Snvs
from vcf_esm.pipeline.snvs.fields import SnvAnnotator
from vcf_esm.pipeline.snvs.pairs import CodonPairs
from vcf_esm.pipeline.stretches import Candidate
from vcf_esm.pipeline.summary import AlleleCounts
from vcf_esm.reference.index import CONTIG_SHIFT
from vcf_esm.results.encoder import Encoder, with_joint_field
from vcf_esm.results.fields import OWN_KEYS
from vcf_esm.vcf.header import Header
from vcf_esm.vcf.record import Record


@dataclass
class RewrittenLines:
    """The new lines of a stretch, and all that the run must know about them."""

    lines: list[bytes | None]
    """For each candidate; None if it stays as it is."""
    verdicts: list[Verdict]
    alleles: AlleleCounts = field(default_factory=AlleleCounts)
    merges: MergeCounts = field(default_factory=MergeCounts)
    missed_alleles: set[tuple[int, int]] = field(default_factory=set)
    """Those that lack a score, each as its candidate's place and its ALT's number."""
    missed_entries: Counter[Status] = field(default_factory=Counter)
    has_scored: bool = False
    refused_precisions: set[str] = field(default_factory=set)

    def count_miss(self, place: int, alt_number: int, status: Status) -> None:
        self.missed_alleles.add((place, alt_number))
        self.missed_entries[status] += 1


class LineRewriter:
    """Annotates candidates from the cache alone."""

    def __init__(self, annotator: Annotator, header: Header, merge_csq: bool) -> None:
        self._annotator = annotator
        self._samples = header.samples
        self._encoder = Encoder(annotator.scorer.scores)
        self._snv_annotator = SnvAnnotator(annotator)
        self._csq = CsqEditor(header, self._encoder, merge_csq)

    def __call__(self, candidates: list[Candidate]) -> RewrittenLines:
        done = RewrittenLines([None] * len(candidates), [Verdict.NOT_CODING] * len(candidates))
        records = {place: Record(candidate.line) for place, candidate in enumerate(candidates)}
        if not self._csq.fields:
            for place in self._rewrite_simple_snvs(candidates, records, done):
                del records[place]
        self._rewrite_one_by_one(candidates, records, done)
        done.has_scored = self._annotator.scores.has_scored
        done.refused_precisions = set(self._annotator.scorer.matrices.refused)
        return done

    def misses(self, candidates: list[Candidate]) -> Iterator[CacheMiss]:
        """Give the entries of these candidates that lack a score."""
        mapper = self._annotator.mapper
        mapped = (map_candidate(mapper, candidate, Record(candidate.line)) for candidate in candidates)
        for batch in with_joint_changes(mapped, self._samples):
            yield from fill_scores(batch, self._annotator.scores)

    def _rewrite_simple_snvs(
        self, candidates: list[Candidate], records: dict[int, Record], done: RewrittenLines
    ) -> list[int]:
        """Rewrite the records that are one simple SNV, all together, and return their places."""
        places, snvs, is_whole_record = _snvs_among(candidates, records)
        if not is_whole_record.any():
            return []
        placed = PlacedSnvs(self._annotator.mapper, snvs)
        is_chosen = placed.is_simple & is_whole_record
        same_codon: Bools | None = None
        mnvs: dict[int, list[Joint]] = {}
        if self._samples:
            pairs = CodonPairs(placed, is_chosen)
            is_chosen &= ~pairs.is_left_over
            same_codon, mnvs = pairs.join(
                [records[place] for place in places], self._annotator.mapper.selection
            )
        fields = self._snv_annotator.fields(placed, is_chosen, same_codon)
        done.alleles = fields.counts
        done.missed_alleles = {(places[snv], 1) for snv in fields.snvs[fields.lacks_score].tolist()}
        done.missed_entries = fields.missed_entries

        rewritten = []
        for snv, text in zip(fields.snvs.tolist(), fields.texts, strict=True):
            place = places[snv]
            record = records[place]
            if snv in mnvs:
                text = with_joint_field(text, self._mnv_entries(mnvs[snv], record.alts[0], place, done))
            record.replace_own_fields(OWN_KEYS, text)
            done.lines[place] = bytes(record)
            done.verdicts[place] = Verdict.REF_MATCHES
            rewritten.append(place)
        return rewritten

    def _mnv_entries(self, mnvs: list[Joint], alt: str, place: int, done: RewrittenLines) -> list[str]:
        """Score and write the MNVs of a simple SNV."""
        texts = []
        for entry, partners in mnvs:
            if fill_entry(entry, self._annotator.scores):
                done.count_miss(place, 1, entry.status)
            change = isoform_result(entry, self._annotator.rules)
            texts.append(self._encoder.joint_entry(alt, 1, change, partners))
        return texts

    def _rewrite_one_by_one(
        self, candidates: list[Candidate], records: dict[int, Record], done: RewrittenLines
    ) -> None:
        """Rewrite records of any kind. `records` are by their candidates' places."""
        places = {record: place for place, record in records.items()}

        def to_rewrite() -> Iterator[MappedRecord]:
            for place, record in records.items():
                mapped = map_candidate(self._annotator.mapper, candidates[place], record)
                done.verdicts[place] = verdict_on(mapped)
                if mapped.alleles or candidates[place].is_asked_for:
                    yield mapped

        for batch in with_joint_changes(to_rewrite(), self._samples):
            for miss in fill_scores(batch, self._annotator.scores):
                done.count_miss(places[miss.record], miss.allele.number, miss.entry.status)
            for mapped in batch:
                done.lines[places[mapped.record]] = self._new_line(mapped, done)

    def _new_line(self, mapped: MappedRecord, done: RewrittenLines) -> bytes:
        record, fields = mapped.record, ""
        results = self._annotator.results(mapped)
        if results:
            done.alleles.count(results)
            fields = self._encoder.fields(results, len(record.alts))
        if self._csq.fields:
            self._csq.edit(record, results, done.merges)
        record.replace_own_fields(OWN_KEYS, fields)
        return bytes(record)


def _snvs_among(candidates: list[Candidate], records: dict[int, Record]) -> tuple[list[int], Snvs, Bools]:
    """List the alleles that change one base, with their records' places, and whether each is all its record.

    Those that are padded, or one of several ALTs, are listed only because they may share a codon with others.
    """
    places, loci, refs, alts, is_whole_record = [], [], [], [], []
    for place, record in records.items():
        contig = candidates[place].contig
        if not contig or record.position > LAST_POSITION:
            continue
        locus = (contig << CONTIG_SHIFT) + record.position - 1
        for alt in record.alts:
            is_plain = (record.ref, alt) in SNVS
            if is_plain:
                loci.append(locus)
            elif len(alt) == len(record.ref):
                loci.append(locus + common_prefix(record.ref, alt))
            else:
                continue
            places.append(place)
            refs.append(record.ref if is_plain else "N")
            alts.append(alt if is_plain else "N")
            is_whole_record.append(is_plain and len(record.alts) == 1)
    snvs = Snvs(np.array(loci, np.int64), letters_of("".join(refs)), letters_of("".join(alts)))
    return places, snvs, np.array(is_whole_record, bool)
