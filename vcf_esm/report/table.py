"""The report as a table for a spreadsheet or a script."""

from collections.abc import Iterable, Iterator, Mapping
from math import inf

from vcf_esm.acmg.pvs1 import CAVEAT
from vcf_esm.report.candidates import Candidate
from vcf_esm.report.context import Context, share_lost
from vcf_esm.report.rows import ReportRow
from vcf_esm.report.views import View
from vcf_esm.report.wording import changes as advice
from vcf_esm.scoring.table import SCORES
from vcf_esm.vcf.genotypes import Call

_SCORE_COLUMNS = {score.field.removeprefix("ESM_"): score for score in SCORES.values()}
_OTHER_SCORES = [
    n for n in _SCORE_COLUMNS if n not in ("LLR", "PATH", "POINTS", "INDEL", "INDEL_PATH", "STOP")
]
COLUMNS = (
    "list", "rank", "gene", "gene_id", "transcript", "HGVSc", "HGVSp", "consequence",
    "chrom", "pos", "ref", "alt", "id", "filter", "samples", "zygosity", "depth", "alt_reads",
    "population_frequency", "frequency_field", "clinvar", "clinvar_review",
    "LLR", "LLR_MIN", "LLR_MAX", "isoform_sensitive", "PATH", "POINTS", *_OTHER_SCORES, "INDEL", "INDEL_PATH",
    "STOP", "NMD", "NMD_distance", "protein_lost", "evidence", "status", "reason", "cautions",
    "inheritance", "shortlist_rank", "origin", "partners", "relatives", "heteroplasmy",
    "refseq", "PVS1", "PVS1_steps", "assumptions", "impact", "SpliceAI",
)  # fmt: skip
Cell = str | float | None


def table_rows(view: View, contexts: Mapping[Candidate, Context]) -> Iterator[list[str]]:
    """List by list. Where the affected have relatives in the VCF, their shortlists come first."""
    places: dict[Candidate, tuple[int, int]] = {}
    for shortlist in view.shortlists:
        for rank, gene in enumerate(shortlist.genes, 1):
            for place, row in enumerate(gene.rows):
                places[row.candidate] = min((rank, place), places.get(row.candidate, (rank, place)))
    relatives = [p.name for s in view.shortlists if s.family for p in s.family.relatives]
    lines = [(group, rank, row) for group, rows in view.lists.items() for rank, row in enumerate(rows, 1)]
    if relatives:
        lines.sort(key=lambda line: places.get(line[2].candidate, (inf, 0)))
    families = {shortlist.sample: shortlist.family for shortlist in view.shortlists if shortlist.family}
    for group, rank, row in lines:
        calls = row.candidate.site.calls
        kin = dict.fromkeys(person.name for own in row.fits for person in families[own.sample].relatives)
        cells = _cells(row, contexts.get(row.candidate)) | {
            "list": group,
            "rank": rank,
            "shortlist_rank": places.get(row.candidate, (None,))[0],
            "relatives": "; ".join(f"{name} {calls[name].zygosity}" for name in kin),
        }
        yield [cell if isinstance(cell, str) else _text(cell) for cell in map(cells.get, COLUMNS)]


def _cells(row: ReportRow, context: Context | None) -> dict[str, Cell]:
    candidate, evidence = row.candidate, row.evidence
    change, site, known, spread = candidate.change, candidate.site, candidate.site.known, candidate.spread
    has_pvs1 = evidence and change.pvs1
    caveat = f"PVS1: {CAVEAT}" if evidence and evidence.action else ""
    scores = {
        column: score.text(score.field_value(change.scores[score.name]))
        for column, score in _SCORE_COLUMNS.items()
        if score.name in change.scores and (evidence or not score.is_evidence)
    }
    return {
        **scores,
        **_of_calls(row.carriers, site.is_mitochondrial),
        "gene": change.gene,
        "gene_id": change.gene_id,
        "transcript": change.accession,
        "refseq": advice.refseq_name(change.accession),
        "HGVSc": change.dna,
        "HGVSp": change.protein,
        "consequence": change.consequence,
        "chrom": site.contig,
        "pos": site.position,
        "ref": site.ref,
        "alt": site.alt,
        "id": site.id,
        "filter": site.filter,
        "population_frequency": None if known.frequency is None else f"{known.frequency:g}",
        "frequency_field": known.frequency_field,
        "clinvar": known.clinvar,
        "clinvar_review": known.clinvar_review,
        "impact": known.impact,
        "SpliceAI": known.splice_ai,
        "LLR_MIN": spread.min,
        "LLR_MAX": spread.max,
        "isoform_sensitive": None if spread.is_sensitive is None else int(spread.is_sensitive),
        "NMD": change.nmd,
        "NMD_distance": change.nmd_distance,
        "protein_lost": share_lost(candidate, context),
        "evidence": evidence
        and (evidence.action if change.pvs1 else evidence.label.replace("\N{MINUS SIGN}", "-")),
        "PVS1": change.pvs1 if has_pvs1 else "",
        "PVS1_steps": "&".join(change.pvs1_steps) if has_pvs1 else "",
        "assumptions": f"{advice.assumption(change)} {caveat}".strip(),
        "status": candidate.status,
        "reason": advice.reason_unscored(candidate),
        "cautions": "; ".join(dict.fromkeys(caution.label for caution in row.cautions)),
        "inheritance": "; ".join(row.models),
        "origin": _joined(own.fit.origin for own in row.fits),
        "partners": "; ".join(dict.fromkeys(other.site.name for own in row.fits for other in own.partners)),
    }


def _of_calls(carriers: list[Call], is_mitochondrial: bool) -> dict[str, Cell]:
    return {
        "samples": "; ".join([call.sample for call in carriers]),
        # In words, because a spreadsheet reads 1/1 as a date.
        "zygosity": "; ".join([call.zygosity for call in carriers]),
        "depth": _joined([call.depth for call in carriers]),
        "alt_reads": _joined([call.alt_reads for call in carriers]),
        "heteroplasmy": _joined([call.fraction for call in carriers]) if is_mitochondrial else "",
    }


def _joined(values: Iterable[Cell]) -> str:
    cells = [_text(value) for value in values]
    return "; ".join([cell or "." for cell in cells]) if any(cells) else ""


def _text(value: Cell) -> str:
    return "" if value is None else f"{value:z.3f}" if isinstance(value, float) else str(value)
