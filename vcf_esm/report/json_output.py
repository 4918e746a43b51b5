"""The report as JSON, for other programs. docs/page.md describes the format."""

import json
from dataclasses import asdict
from typing import Any

from vcf_esm.base.files import StrPath, open_output
from vcf_esm.family.pedigree import Family
from vcf_esm.family.results import SampleCheck, Segregation
from vcf_esm.knowledge.external import ExternalAnnotations
from vcf_esm.knowledge.hpo import Disease
from vcf_esm.prioritize.candidate import Candidate
from vcf_esm.prioritize.results import RankedGene, RankedVariant, Report, Shortlist
from vcf_esm.report.wording import cautions, changes
from vcf_esm.report.wording.evidence import suggestions
from vcf_esm.report.wording.family import check_sentence
from vcf_esm.scoring.table import SCORES
from vcf_esm.vcf.genotypes import Call

FORMAT_VERSION = 1
"""It is raised when a key goes or changes its meaning, and not when one is added."""
Json = dict[str, Any]


def write_json(report: Report, path: StrPath) -> None:
    """Write the shortlists, their evidence, the sample checks and the provenance."""
    provenance = report.provenance
    document = {
        "format": "vcf-esm report",
        "format_version": FORMAT_VERSION,
        "provenance": {
            **vars(provenance),
            "inputs": [each._asdict() for each in provenance.inputs],
            "sources": [each._asdict() for each in provenance.sources],
            "annotation": dict(provenance.annotation),
            "fields_used": dict(provenance.fields_used),
        },
        "records": report.records,
        "max_frequency": report.max_frequency,
        "left_out": dict(report.omissions),
        "notes": report.notes,
        "shortlists": [_shortlist(shortlist, report) for shortlist in report.shortlists],
        "list_columns": report.list_columns,
        "unanswered": [
            {"line": row.line, "cells": row.cells, "problem": row.problem} for row in report.unanswered
        ],
    }
    with open_output(path) as stream:
        stream.write(json.dumps(document, allow_nan=False).encode() + b"\n")


def _shortlist(shortlist: Shortlist, report: Report) -> Json:
    family = shortlist.family
    members, checks = [], []
    if family:
        members = [{**asdict(person), "role": family.role(person.name)} for person in family.people.values()]
        checks = [_check(check, family) for check in shortlist.checks]
    return {
        "proband": shortlist.proband,
        "family": members,
        "sample_checks": checks,
        "terms": [vars(term) for term in shortlist.terms],
        "genes": [_gene(gene, family, report) for gene in shortlist.genes],
    }


def _check(check: SampleCheck, family: Family) -> Json:
    return {**check._asdict(), "text": check_sentence(check, family)}


def _gene(gene: RankedGene, family: Family | None, report: Report) -> Json:
    return {
        "rank": gene.rank,
        "gene": gene.gene,
        "score": round(gene.score, 3),
        "disease": _disease(gene.disease),
        "panel_modes": sorted(gene.panel_modes),
        "variants": [_variant(variant, family, report) for variant in gene.variants],
    }


def _disease(disease: Disease | None) -> Json | None:
    if disease is None:
        return None
    return {"id": disease.id, "name": disease.name, "modes": sorted(disease.modes)}


def _variant(variant: RankedVariant, family: Family | None, report: Report) -> Json:
    candidate = variant.candidate
    matches = [
        {**vars(match.term), "match": match.kind, "through": match.through and vars(match.through)}
        for match in variant.matches
    ]
    return {
        **_candidate(candidate),
        **_external(candidate.site.external),
        "columns": dict(zip(report.columns, candidate.site.external.columns, strict=False)),
        "score": round(variant.score, 3),
        "score_parts": {part: round(points, 3) for part, points in variant.parts.items()},
        "disease": _disease(variant.disease),
        "term_matches": matches,
        "inheritance": variant.inheritance,
        "possible_inheritance": variant.possible,
        "is_carrier": variant.is_carrier,
        "origin": variant.origin,
        "paired_with": variant.paired_with and variant.paired_with.site.name,
        "partners": [partner.site.name for partner in variant.partners],
        "segregation": variant.segregation and _segregation(variant.segregation),
        "other_modes": [_segregation(other) for other in variant.other_modes],
        "calls": [_call(call) for call in variant.calls.values()],
        "cautions": [wording._asdict() for wording in cautions.of_variant(variant, family)],
    }


def _candidate(candidate: Candidate) -> Json:
    site, change, named = candidate.site, candidate.change, candidate.list_row
    return {
        "name": site.name,
        "chrom": site.contig,
        "pos": site.position,
        "end": site.structural.end if site.structural else site.position + len(site.ref) - 1,
        "ref": site.ref,
        "alt": site.alt,
        "id": site.id,
        "filter": site.filter,
        "gene_id": change.gene_id,
        "transcript": change.accession,
        "refseq": changes.refseq_name(change.accession),
        "hgvs_c": change.dna,
        "hgvs_p": change.protein,
        "reporting_hgvs_c": candidate.on_reporting and candidate.on_reporting.hgvs_c,
        "consequence": change.consequence,
        "status": candidate.status,
        "reason_unscored": changes.reason_unscored(candidate),
        "scores": {
            score.field.removeprefix("ESM_"): score.field_value(change.scores[name])
            for name, score in SCORES.items()
            if name in change.scores
        },
        "nmd": change.nmd,
        "protein_lost": change.lost,
        "evidence": _evidence(candidate),
        "gene_pathogenic_variants": candidate.gate and candidate.gate._asdict(),
        "list_row": named and {"line": named.line, "cells": named.cells},
    }


def _evidence(candidate: Candidate) -> list[Json]:
    return [
        {
            "criterion": evidence.criterion,
            "points": evidence.points,
            "label": suggestion.label,
            "text": suggestion.text,
            "variants": [known.name for known in evidence.variants],
        }
        for evidence, suggestion in zip(candidate.evidence, suggestions(candidate), strict=True)
    ]


def _external(external: ExternalAnnotations) -> Json:
    clinvar = None
    if external.clinvar:
        clinvar = {
            "significance": external.clinvar.significance.value,
            "words": external.clinvar.words,
            "stars": external.clinvar.stars,
            "submissions": dict(external.clinvar.submissions),
            "variation_id": external.clinvar.variation_id,
        }
    return {
        "frequency": external.frequency,
        "frequency_source": external.frequency_source,
        "homozygotes": external.homozygotes,
        "clinvar": clinvar,
        "predictors": {predictor.name: predictor.score for predictor in external.predictors},
    }


def _segregation(segregation: Segregation) -> Json:
    return {
        "mode": segregation.mode,
        "genotype": segregation.genotype,
        "label": segregation.label,
        "verdict": segregation.verdict.name.lower(),
        "fit": segregation.fit,
        "de_novo": segregation.de_novo,
        "trans": segregation.trans,
        "flags": [flag._asdict() for flag in segregation.flags],
    }


def _call(call: Call) -> Json:
    return {
        "sample": call.sample,
        "zygosity": call.zygosity,
        "genotype": call.genotype,
        "depth": call.depth,
        "alt_reads": call.alt_reads,
        "fraction": call.fraction,
        "quality": call.quality,
        "copy_number": call.copy_number,
    }
