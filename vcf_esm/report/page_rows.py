"""The page's data about each row, which is the same in every shortlist."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

from vcf_esm.effects.edit import normalize
from vcf_esm.knowledge.clinvar import ClinVar
from vcf_esm.knowledge.external import ExternalAnnotations
from vcf_esm.prioritize.candidate import Candidate, Site
from vcf_esm.prioritize.results import Report, Row
from vcf_esm.reference import mane
from vcf_esm.reference.contigs import canonical_name
from vcf_esm.reference.index import TranscriptIndex
from vcf_esm.report.wording import cautions, changes
from vcf_esm.report.wording.evidence import disease_modes_in_words, gate_sentence, suggestions
from vcf_esm.results.types import IsoformResult
from vcf_esm.scoring.table import SCORES
from vcf_esm.vcf.genotypes import Call

Json = dict[str, Any]
_MOST_SAMPLES_IN_FULL = 12
"""With more, a row has only its carriers' calls, and each shortlist adds those of its family."""
_LONGEST_REPEAT = 1000


class Wordings:
    """Numbers each distinct label with its sentence, so that the page holds it once."""

    def __init__(self) -> None:
        self._numbers: dict[tuple[str, str], int] = {}

    def number(self, wording: tuple[str, str]) -> int:
        return self._numbers.setdefault(wording, len(self._numbers))

    def numbers(self, wordings: Iterable[tuple[str, str]]) -> list[int]:
        return [self.number(wording) for wording in wordings]

    def as_json(self) -> list[Json]:
        return [{"label": label, "text": text} for label, text in self._numbers]


def shown_samples(report: Report) -> list[str]:
    """List the only people whom the page may name: the report's samples, and their families."""
    names = list(report.samples)
    for shortlist in report.shortlists:
        if shortlist.family:
            names += [person.name for person in shortlist.family.members]
    return list(dict.fromkeys(names))


def without_empty(values: Json) -> Json:
    """Drop what is None, False or empty, which the page's scripts read as missing. A 0 stays."""
    return {key: value for key, value in values.items() if value or (value == 0 and value is not False)}


def call_data(call: Call, site: Site) -> Json:
    """Describe one sample's call."""
    data = {
        "sample": call.sample,
        "zygosity": call.zygosity,
        "carries": call.may_carry,
        "genotype": call.genotype,
        "depth": call.depth,
        "altReads": call.alt_reads,
        "quality": call.quality,
    }
    if call.copy_number is not None:
        data["copyNumber"] = call.copy_number
    if site.is_mitochondrial:
        data["heteroplasmy"] = call.fraction
    return data


class RowData:
    """Describes the rows. What several of them share, such as a transcript, is described once."""

    def __init__(self, report: Report, indexes: Sequence[TranscriptIndex]) -> None:
        self._report = report
        self._index = indexes[0] if indexes else None
        self._samples = shown_samples(report)
        self._transcripts: dict[str, Json] = {}
        self._diseases: dict[str, list[Json]] = {}
        self._wordings = Wordings()
        self.has_all_calls = len(self._samples) <= _MOST_SAMPLES_IN_FULL

    def as_json(self) -> Json:
        rows = [self._row(row) for row in self._report.rows]
        for named in self._report.unanswered:
            rows.append({"problem": named.problem, "cells": named.cells, "line": named.line})
        return {
            "rows": rows,
            "transcripts": self._transcripts,
            "diseases": self._diseases,
            "wordings": self._wordings.as_json(),
        }

    def _row(self, row: Row) -> Json:
        candidate = row.candidate
        change, site = candidate.change, candidate.site
        calls: Sequence[Call] = row.carriers
        if self.has_all_calls:
            calls = [site.calls[name] for name in self._samples if name in site.calls]
        self._add_diseases(candidate)
        start, end = self._extent(site)
        data = {
            "gene": change.gene,
            "title": candidate.title,
            "contig": site.contig,
            "position": site.position,
            "ref": site.ref,
            "alt": site.alt,
            "start": start,
            "end": end,
            "isStructural": site.structural is not None,
            "id": site.id,
            "filter": site.filter,
            "consequence": changes.consequence_of(candidate),
            "unscored": changes.reason_unscored(candidate),
            "calls": [call_data(call, site) for call in calls],
            "cautions": self._wordings.numbers(cautions.of_row(row)),
            "isSuperseded": row.is_superseded,
            **self._names(candidate),
            **_external_data(site.external),
        }
        if change.nmd or change.exons or change.lost is not None:
            data |= _loss_data(change)
        if candidate.evidence and not row.is_superseded:
            data |= self._evidence(candidate)
        if candidate.list_row:
            data["cells"] = candidate.list_row.cells
            data["line"] = candidate.list_row.line
        return without_empty(data)

    def _names(self, candidate: Candidate) -> Json:
        """Name the row on one transcript, and list all isoforms with that one first."""
        change = candidate.change
        named = candidate.on_reporting or change
        others = [isoform for isoform in candidate.isoforms if isoform.accession != named.accession]
        others.sort(key=lambda isoform: (isoform.accession != change.accession, not isoform.is_counted))
        isoforms = [self._isoform(isoform) for isoform in (named, *others) if isoform.accession]
        return {
            "transcript": named.accession,
            "dna": named.dna,
            "protein": named.protein,
            "scores": _scores(change),
            "scoredOn": change.accession if named is not change else None,
            "isoforms": isoforms,
        }

    def _isoform(self, change: IsoformResult) -> Json:
        if change.accession not in self._transcripts:
            self._transcripts[change.accession] = _transcript_data(change)
        data = {
            "transcript": change.accession,
            "dna": change.dna,
            "protein": change.protein or change.product,
        }
        if not data["protein"]:
            data["consequence"] = changes.in_words(change.consequence)
        if change.nmd:
            data["nmd"] = change.nmd
        status = changes.status_in_words(change)
        if status:
            data["status"] = status
        return {**data, "scores": _scores(change)}

    def _evidence(self, candidate: Candidate) -> Json:
        evidence = []
        for suggestion in suggestions(candidate):
            wording = self._wordings.number((suggestion.label, suggestion.text))
            evidence.append(
                {"wording": wording, "points": suggestion.points, "condition": suggestion.condition}
            )
        data: Json = {"evidence": evidence}
        if candidate.gate:
            data["gate"] = {**candidate.gate._asdict(), "text": gate_sentence(candidate)}
        return data

    def _add_diseases(self, candidate: Candidate) -> None:
        if candidate.diseases and candidate.gene not in self._diseases:
            self._diseases[candidate.gene] = [
                {"id": disease.id, "name": disease.name, "modes": disease_modes_in_words(disease.modes)}
                for disease in candidate.diseases
            ]

    def _extent(self, site: Site) -> tuple[int, int]:
        """Find the first and last base that an allele covers. An indel covers all of its repeat."""
        if site.structural:
            return site.structural.start + 1, site.structural.end
        end = site.position + len(site.ref) - 1
        is_small_indel = len(site.ref) != len(site.alt) and len(site.ref + site.alt) < _LONGEST_REPEAT
        if self._index and is_small_indel:
            contig = self._index.contig_numbers.get(canonical_name(site.contig))
            if contig:
                edit = normalize(site.position - 1, site.ref, site.alt, partial(self._index.fetch, contig))
                return min(edit.start + 1, site.position), max(edit.end + edit.slack, end)
        return site.position, end


def _scores(change: IsoformResult) -> Json:
    """Give the scores as the VCF's fields have them."""
    return {name: SCORES[name].field_value(value) for name, value in change.scores.items() if name in SCORES}


def _transcript_data(change: IsoformResult) -> Json:
    other_names = [change.gene_id, change.protein_accession]
    in_mane = mane.find(change.accession)
    if in_mane:
        other_names += [in_mane.refseq, in_mane.refseq_protein, in_mane.ensembl, in_mane.ensembl_protein]
    return {
        "refseq": changes.refseq_name(change.accession),
        "roles": ", ".join(changes.transcript_roles(change, reports=bool(change.role))),
        "isCounted": change.is_counted,
        "otherNames": " ".join(other_names),
    }


def _loss_data(change: IsoformResult) -> Json:
    return {
        "exons": changes.exons_in_words(change),
        "isCopyNumber": change.kind in changes.COPY_NUMBER,
        "assumption": changes.assumption(change),
        "nmd": change.nmd,
        "nmdDistance": change.nmd_distance,
        "lost": change.lost,
    }


def _external_data(external: ExternalAnnotations) -> Json:
    data: Json = {"frequency": external.frequency, "columns": external.columns}
    if external.frequency is not None:
        data["frequencySource"] = external.frequency_source
        data["homozygotes"] = external.homozygotes
    if external.clinvar:
        data["clinvar"] = _clinvar_data(external.clinvar)
    if external.predictors:
        data["predictors"] = {
            each.name: {"score": each.score, "isDamaging": each.is_damaging} for each in external.predictors
        }
    if external.consequence:
        words = f"{changes.in_words(external.consequence)} {external.impact}".strip()
        data["otherTool"] = f"{words} ({external.consequence_field})"
    return data


def _clinvar_data(clinvar: ClinVar) -> Json:
    return {
        "words": clinvar.words,
        "significance": clinvar.significance.value,
        "supportsPathogenic": clinvar.supports_pathogenic,
        "review": clinvar.review,
        "stars": clinvar.stars,
        "submissions": ", ".join(f"{count} {words.lower()}" for words, count in clinvar.submissions),
        "id": clinvar.variation_id,
    }
