"""The `explain` command: all that is known of one variant."""

from vcf_esm.effects.terms import ChangeKind
from vcf_esm.model.keys import LLR
from vcf_esm.pipeline.annotator import Annotator
from vcf_esm.pipeline.name_table import row_of
from vcf_esm.pipeline.named_results import results_of_rows
from vcf_esm.prioritize.builder import CandidateBuilder
from vcf_esm.prioritize.candidate import Candidate
from vcf_esm.prioritize.findings import candidates_of_rows
from vcf_esm.prioritize.remap import find_entry
from vcf_esm.reference.lists import Names
from vcf_esm.reference.resolver import Resolver
from vcf_esm.reference.source import Reference
from vcf_esm.report.context import Context
from vcf_esm.report.explain import Explanation
from vcf_esm.results.provenance import describe_reference
from vcf_esm.results.summarize import Rules
from vcf_esm.scoring.scorer import Scorer


def explain(
    variant: str,
    reference: Reference | None = None,
    scorer: Scorer | None = None,
    *,
    transcripts: Names | None = None,
    rules: Rules | None = None,
) -> Explanation:
    """Score one variant on every isoform, and gather its evidence and cautions.

    The result has a `Candidate` for each gene in `candidates`, and `rich.print` lays it out.
    """
    annotator = Annotator(reference, scorer, rules, {"transcripts": transcripts})
    mapper, knowledge = annotator.mapper, annotator.knowledge
    resolved = Resolver(mapper.index, mapper.reporting, knowledge.best_known).resolve(variant)
    annotator.warn(knowledge.warnings())
    rows = [row_of(resolved)]
    builder = CandidateBuilder(mapper, knowledge, annotator.rules)
    (candidates,) = candidates_of_rows(rows, results_of_rows(annotator, rows), builder)
    return Explanation(
        resolved=resolved,
        candidates=candidates,
        contexts=[_context(annotator, candidate) for candidate in candidates],
        knowledge=knowledge,
        rules=annotator.rules,
        scored_with=f"{annotator.scorer.model.name}; {describe_reference(mapper.index.about)}",
    )


def _context(annotator: Annotator, candidate: Candidate) -> Context:
    """Find where a change lies on its transcript and, for a missense change, the scores at its residue."""
    change = candidate.change
    if not (change.position or change.exons):
        return Context()
    entry = find_entry(annotator.mapper, candidate, annotator.rules)
    if entry is None or change.kind is not ChangeKind.MISSENSE:
        return Context(entry)
    return Context(
        entry, annotator.scorer.matrices.find(LLR, change.sequence, change.residue, change.residue + 1)
    )
