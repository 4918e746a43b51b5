"""The report as a table for a spreadsheet or a script."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from math import inf
from typing import NamedTuple

from vcf_esm.acmg.pvs1 import CAVEAT
from vcf_esm.base import tables
from vcf_esm.base.files import StrPath
from vcf_esm.family.results import Inheritance
from vcf_esm.prioritize.candidate import Candidate, Criterion, Group
from vcf_esm.prioritize.results import RankedVariant, Report, Row, Shortlist
from vcf_esm.report.wording import cautions, changes
from vcf_esm.report.wording.evidence import suggestions
from vcf_esm.scoring.table import SCORES

_SCORE_COLUMNS = {score.field.removeprefix("ESM_"): score for score in SCORES.values()}
_LABELS = tuple(Inheritance)
_PLACED_SCORES = ("LLR", "PATH", "POINTS", "INDEL", "INDEL_PATH", "STOP")
_OTHER_SCORES = [name for name in _SCORE_COLUMNS if name not in _PLACED_SCORES]
COLUMNS = (
    "list", "rank", "gene", "gene_id", "transcript", "HGVSc", "HGVSp", "consequence",
    "chrom", "pos", "ref", "alt", "id", "filter", "samples", "zygosity", "depth", "alt_reads",
    "population_frequency", "frequency_field", "clinvar", "clinvar_review",
    "LLR", "LLR_MIN", "LLR_MAX", "isoform_sensitive", "PATH", "POINTS", *_OTHER_SCORES, "INDEL", "INDEL_PATH",
    "STOP", "NMD", "NMD_distance", "protein_lost", "evidence", "status", "reason", "cautions",
    "inheritance", "shortlist_rank", "origin", "partners", "relatives", "heteroplasmy",
    "refseq", "PVS1", "PVS1_steps", "assumptions", "impact", "SpliceAI",
    "score", "disease", "shortlist_of", "other_ranks", "reporting_HGVSc", "REVEL", "AlphaMissense", "CADD",
)  # fmt: skip
"""Those of every table. The fields of `--column` and a lab's own columns follow them."""


class ShortlistEntry(NamedTuple):
    """Where a candidate stands in one proband's shortlist."""

    rank: int
    line: int
    """Its place among all the shortlist's variants."""
    number: int
    """The shortlist's place in the report."""
    shortlist: Shortlist
    variant: RankedVariant


def write_table(report: Report, path: StrPath) -> None:
    """Write every row of a report, tab-separated unless the name ends in `.csv`."""
    tables.write_table(path, table_header([*report.columns, *report.list_columns]), _lines(report))


def table_header(further_columns: Iterable[str]) -> list[str]:
    """List a report's columns. A further column whose name is taken gets `input_` before it."""
    header = list(COLUMNS)
    for title in further_columns:
        name = title
        while name in header:
            name = f"input_{name}"
        header.append(name)
    return header


def _lines(report: Report) -> Iterator[list[str]]:
    entries = _shortlist_entries(report)

    def place_in_shortlist(row: Row) -> tuple[float, int]:
        own = entries.get(row.candidate)
        return (own[0].rank, own[0].line) if own else (inf, 0)

    rows = list(report.rows)
    if _is_led_by_shortlists(report):
        rows.sort(key=place_in_shortlist)
    no_fields = [""] * len(report.columns)
    for row in rows:
        candidate = row.candidate
        cells = row_cells(row, entries.get(candidate, ()))
        line = [cells.get(name, "") for name in COLUMNS]
        line += candidate.site.external.columns or no_fields
        if candidate.list_row:
            line += candidate.list_row.cells
        yield line
    for named in report.unanswered:
        cells = {"list": Group.UNSCORED, "status": "unanswered", "reason": named.problem}
        yield [cells.get(name, "") for name in COLUMNS] + no_fields + named.cells


def _shortlist_entries(report: Report) -> dict[Candidate, list[ShortlistEntry]]:
    """Gather each candidate's places in the shortlists, the best first."""
    entries = defaultdict(list)
    for number, shortlist in enumerate(report.shortlists):
        ranked = [(gene.rank, variant) for gene in shortlist.genes for variant in gene.variants]
        for line, (rank, variant) in enumerate(ranked):
            entries[variant.candidate].append(ShortlistEntry(rank, line, number, shortlist, variant))
    for own in entries.values():
        own.sort(key=lambda entry: entry.rank)
    return entries


def _is_led_by_shortlists(report: Report) -> bool:
    """Say whether the shortlists' rows come first. With only a VCF to go by, the rows stay list by list."""
    if report.list_columns:
        return True
    return any(each.terms or (each.family and each.family.relatives) for each in report.shortlists)


def row_cells(row: Row, entries: Sequence[ShortlistEntry] = ()) -> dict[str, str]:
    """Give a row's cells by the names in `COLUMNS`. An empty one may be missing."""
    wordings = []
    for entry in entries:
        wordings += cautions.of_variant(entry.variant, entry.shortlist.family)
    wordings += cautions.of_row(row)
    return {
        "list": row.group,
        "rank": str(row.rank),
        **candidate_cells(row.candidate, with_evidence=not row.is_superseded),
        **_carrier_cells(row),
        **_shortlist_cells(entries),
        "cautions": _distinct(wording.label for wording in wordings),
    }


def candidate_cells(candidate: Candidate, with_evidence: bool = True) -> dict[str, str]:
    """Give the cells that hold whoever carries a candidate, but for its cautions."""
    change, site, spread = candidate.change, candidate.site, candidate.spread
    cells = {
        "gene": change.gene,
        "gene_id": change.gene_id,
        "transcript": change.accession,
        "refseq": changes.refseq_name(change.accession),
        "HGVSc": change.dna,
        "HGVSp": change.protein,
        "consequence": change.consequence,
        "chrom": site.contig,
        "pos": str(site.position),
        "ref": site.ref,
        "alt": site.alt,
        "id": site.id,
        "filter": site.filter,
        "LLR_MIN": _text(spread.min),
        "LLR_MAX": _text(spread.max),
        "NMD": change.nmd,
        "NMD_distance": _text(change.nmd_distance),
        "protein_lost": _text(change.lost),
        "assumptions": changes.assumption(change),
        "status": candidate.status,
        "reason": changes.reason_unscored(candidate),
        **_external_cells(candidate),
    }
    if candidate.on_reporting:
        cells["reporting_HGVSc"] = candidate.on_reporting.hgvs_c
    if spread.is_sensitive is not None:
        cells["isoform_sensitive"] = str(int(spread.is_sensitive))
    for column, score in _SCORE_COLUMNS.items():
        if score.name in change.scores and (not score.is_evidence or (with_evidence and candidate.reports)):
            cells[column] = score.text(score.field_value(change.scores[score.name]))
    if with_evidence and candidate.evidence:
        cells["evidence"] = _distinct(suggestion.table_word for suggestion in suggestions(candidate))
        for evidence in candidate.evidence:
            if evidence.criterion is Criterion.PVS1:
                cells["PVS1"] = change.pvs1
                cells["PVS1_steps"] = "&".join(change.pvs1_steps)
                if evidence.points:
                    cells["assumptions"] = f"{cells['assumptions']} PVS1: {CAVEAT}".strip()
    return cells


def _external_cells(candidate: Candidate) -> dict[str, str]:
    external = candidate.site.external
    cells = {predictor.name: _text(predictor.score) for predictor in external.predictors}
    cells["impact"] = external.impact
    if external.frequency is not None:
        cells["population_frequency"] = f"{external.frequency:g}"
        cells["frequency_field"] = external.frequency_source
    if external.clinvar:
        cells["clinvar"] = external.clinvar.words
        cells["clinvar_review"] = external.clinvar.review
    return cells


def _carrier_cells(row: Row) -> dict[str, str]:
    cells = {
        "samples": "; ".join([call.sample for call in row.carriers]),
        # In words, because a spreadsheet reads 1/1 as a date.
        "zygosity": "; ".join([call.zygosity for call in row.carriers]),
        "depth": _one_each([call.depth for call in row.carriers]),
        "alt_reads": _one_each([call.alt_reads for call in row.carriers]),
    }
    if row.candidate.site.is_mitochondrial:
        cells["heteroplasmy"] = _one_each([call.fraction for call in row.carriers])
    return cells


def _shortlist_cells(entries: Sequence[ShortlistEntry]) -> dict[str, str]:
    if not entries:
        return {}
    best = entries[0]
    firm, partners, relatives = set[Inheritance](), [], []
    for entry in entries:
        variant, family = entry.variant, entry.shortlist.family
        firm.update(variant.inheritance)
        partners += [partner.site.name for partner in variant.partners]
        if family:
            relatives += [f"{each.name} {variant.calls[each.name].zygosity}" for each in family.relatives]
    # Each origin stands for one affected carrier, so they keep the order of the `samples` column.
    by_sample = sorted(entries, key=lambda entry: entry.number)
    disease = best.variant.disease
    return {
        "shortlist_rank": str(best.rank),
        "shortlist_of": best.shortlist.proband,
        "other_ranks": "; ".join([f"{entry.shortlist.proband} {entry.rank}" for entry in entries[1:]]),
        "score": f"{best.variant.score:z.2f}",
        "disease": f"{disease.name} ({disease.id})" if disease else "",
        "inheritance": "; ".join([label for label in _LABELS if label in firm]),
        "origin": _one_each([entry.variant.origin for entry in by_sample]),
        "partners": _distinct(partners),
        "relatives": _distinct(relatives),
    }


def _distinct(words: Iterable[str]) -> str:
    return "; ".join(filter(None, dict.fromkeys(words)))


def _one_each(values: Iterable[str | float | None]) -> str:
    """Join the values of several samples, with a dot for a missing one."""
    texts = [_text(value) for value in values]
    if not any(texts):
        return ""
    return "; ".join([text or "." for text in texts])


def _text(value: str | float | None) -> str:
    if value is None:
        return ""
    if isinstance(value, float):
        return f"{value:z.3f}"
    return str(value)
