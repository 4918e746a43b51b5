"""The columns that `score` adds to a table of names. Those that the report's table has too are its cells."""

from collections.abc import Sequence
from dataclasses import replace

from vcf_esm.acmg.pvs1 import Strength
from vcf_esm.base.tables import as_spreadsheet_text
from vcf_esm.effects.terms import ChangeKind, Flag, Status
from vcf_esm.pipeline.name_table import NamedRow
from vcf_esm.prioritize.candidate import Candidate, CautionKind, Criterion
from vcf_esm.report.table import candidate_cells
from vcf_esm.report.wording import cautions, changes
from vcf_esm.results.types import IsoformResult
from vcf_esm.scoring.table import ALIGNED, POINTS, SCORES

PROBLEM, REMARKS = "problem", "remarks"
_NAMES = ("resolved_variant", "resolved_gene", "resolved_transcript", "HGVSc", "HGVSp", "consequence")
_EVIDENCE = (
    "LLR_MIN", "LLR_MAX", "isoform_sensitive", "NMD", "NMD_distance", "protein_lost", "PVS1", "PVS1_steps",
    "PS1", "PM5", "evidence", "population_frequency", "frequency_field", "homozygotes", "clinvar",
    "clinvar_review", "clinvar_id", "gene_truncating", "assumptions", "cautions",
)  # fmt: skip
_STRENGTHS = {1: Strength.SUPPORTING, 2: Strength.MODERATE, 4: Strength.STRONG}
_OFF_TRANSCRIPT = IsoformResult(kind=ChangeKind.NONE, consequence="not in the coding sequence")


def added_columns(scores: Sequence[str]) -> list[str]:
    """List the columns, with these scores among them."""
    return [*_NAMES, *scores, *_EVIDENCE, REMARKS, PROBLEM]


def added_cells(row: NamedRow, candidates: Sequence[Candidate]) -> dict[str, str]:
    """Give a row's cells, by its candidate in the gene that it names. An empty cell may be missing."""
    if not candidates:
        return {PROBLEM: as_spreadsheet_text(row.problem)}
    candidate, *in_other_genes = candidates
    shown = _on_named_transcript(candidate, row)
    change = shown.change
    cells = candidate_cells(shown) | _score_cells(change) | _clinvar_cells(candidate)
    cells["resolved_variant"] = candidate.site.name
    cells["resolved_gene"] = candidate.gene
    cells["resolved_transcript"] = change.accession
    if candidate.cautions:
        labels = (wording.label for wording in cautions.of_candidate(_without_remarks(candidate)))
        cells["cautions"] = "; ".join(dict.fromkeys(labels))

    remarks = list(row.remarks)
    others = in_other_genes if shown is candidate else candidates
    remarks += [_elsewhere(other) for other in others if other.change.kind is not ChangeKind.NONE]
    if remarks:
        cells[REMARKS] = as_spreadsheet_text(" ".join(remarks))
    if not candidate.gene:
        cells[PROBLEM] = "It lies in no reporting transcript of a coding gene."
    elif change.kind is not ChangeKind.NONE and change.status not in (Status.SCORED, Status.INFERRED):
        cells[PROBLEM] = changes.reason_unscored(shown)
    return cells


def _on_named_transcript(candidate: Candidate, row: NamedRow) -> Candidate:
    """Keep a row on its own transcript, where a report would show the isoform that changes most."""
    if candidate.reports or not candidate.isoforms:
        return candidate
    for isoform in candidate.isoforms:
        is_named = isoform.transcript == row.transcript_id if row.transcript_id else isoform.role
        if is_named:
            return replace(candidate, change=isoform)
    return replace(candidate, change=_OFF_TRANSCRIPT)


def _without_remarks(candidate: Candidate) -> Candidate:
    kept = tuple(each for each in candidate.cautions if each.kind is not CautionKind.REMARK_ON_THE_NAME)
    return replace(candidate, cautions=kept)


def _score_cells(change: IsoformResult) -> dict[str, str]:
    """Write the scores under the names that `score` gives those of protein variants."""
    cells = {name: SCORES[name].text(value) for name, value in change.scores.items() if name != POINTS}
    if "PATH" in cells:
        cells[ALIGNED] = str(int(Flag.ALIGNED in change.flags))
    return cells


def _clinvar_cells(candidate: Candidate) -> dict[str, str]:
    external = candidate.site.external
    cells: dict[str, str] = {}
    for evidence in candidate.evidence:
        if evidence.criterion in (Criterion.PS1, Criterion.PM5):
            cells[str(evidence.criterion)] = _STRENGTHS[evidence.points]
    if external.homozygotes is not None:
        cells["homozygotes"] = str(external.homozygotes)
    if external.clinvar and external.clinvar.variation_id:
        cells["clinvar_id"] = str(external.clinvar.variation_id)
    if candidate.gate:
        cells["gene_truncating"] = f"{candidate.gate.truncating} of {candidate.gate.pathogenic}"
    return cells


def _elsewhere(candidate: Candidate) -> str:
    change = candidate.change
    name = change.protein or changes.consequence_of(candidate)
    return f"On {change.accession} of {change.gene} it is {name}."
