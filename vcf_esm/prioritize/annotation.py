"""Works out which model, rules and reference a report goes by, from its inputs' headers and the options."""

from collections.abc import Sequence
from dataclasses import dataclass

from vcf_esm.base.folders import CacheFolders
from vcf_esm.errors import CacheError, UsageError
from vcf_esm.knowledge.stores import Knowledge
from vcf_esm.model.identity import DEFAULT_MODEL
from vcf_esm.pipeline.annotator import Annotator
from vcf_esm.prioritize.results import ScoredWith
from vcf_esm.reference.choice import index_paths
from vcf_esm.reference.contigs import assembly_of, canonical_name
from vcf_esm.reference.index import TranscriptIndex
from vcf_esm.reference.lists import Names
from vcf_esm.reference.source import Reference
from vcf_esm.results.fields import ENTRY_KEY, OWN_KEYS, declarations
from vcf_esm.results.provenance import Run, describe_reference
from vcf_esm.results.summarize import Rules
from vcf_esm.scoring.scorer import Scorer
from vcf_esm.vcf.header import Header


@dataclass(frozen=True)
class Annotation:
    """What a report's alleles are annotated with."""

    annotator: Annotator | None
    """None if every input is annotated, and the cache lacks their reference."""
    scored_with: ScoredWith
    assembly: str | None


def run_of(header: Header, name: str) -> Run | None:
    """Get the run of `annotate` that wrote a VCF; None if it is raw."""
    if not header.subfields(ENTRY_KEY) or not header.info_line("ESM_STATUS"):
        return None
    return Run.of(header, name)


def is_readable(run: Run | None) -> bool:
    """Whether a VCF's fields can be used. Those of version 0.1 lack splice sites and CNVs."""
    return run is not None and "PVS1" in run.entry_subfields


def choose_annotation(
    headers: Sequence[Header],
    runs: Sequence[Run | None],
    reference: Reference,
    scorer: Scorer,
    transcripts: Names | None,
    *,
    may_run_model: bool,
) -> Annotation:
    """Follow the run that annotated an input, if there is one, so that all the scores are alike."""
    earlier = [run for run in runs if run]
    _refuse_unlike_runs(earlier)
    must_annotate = not runs or not all(map(is_readable, runs))
    indexes: list[TranscriptIndex] = []
    no_index, rules = "", Rules()
    if headers:
        reference = reference.for_vcf(headers[0])
    if earlier:
        rules = earlier[0].rules
        indexes, no_index = _indexes_of(earlier[0], reference, scorer.folders)
        if must_annotate or may_run_model:
            scorer = _scorer_of(earlier[0], scorer)
    if indexes:
        reference = Reference(index=indexes[0].path)
    elif may_run_model and not must_annotate:
        raise UsageError(f"--top-genes needs the reference. {no_index}")

    annotator = None
    if indexes or must_annotate:
        annotator = Annotator(reference, scorer, rules, {"transcripts": transcripts})
        indexes = indexes or [annotator.mapper.index]
    readable = [run for run in earlier if is_readable(run)]
    run = _run_of_annotator(annotator) if annotator and not readable else readable[0]
    lengths = {canonical_name(name): size for each in headers for name, size in each.contig_lengths().items()}
    assembly = run.assembly or assembly_of(lengths) or reference.assembly
    if annotator and annotator.mapper.index.about.assembly not in (None, assembly):
        raise UsageError(f"an input is on {assembly}, and the reference on another assembly")
    knowledge = Knowledge(scorer.folders, indexes[0] if indexes else None, assembly)
    return Annotation(annotator, ScoredWith(run, indexes, no_index, scorer.folders, knowledge), assembly)


def _refuse_unlike_runs(runs: Sequence[Run]) -> None:
    for key in ("model", "reference"):
        values = list(dict.fromkeys(run.provenance[key] for run in runs if key in run.provenance))
        if len(values) > 1:
            raise UsageError(
                f"the inputs were annotated with different {key}s, {values[0]} and {values[1]}. "
                "Annotate them alike, or give the raw VCFs."
            )


def _indexes_of(run: Run, reference: Reference, folders: CacheFolders) -> tuple[list[TranscriptIndex], str]:
    """Find the indexes that go by the name that a header records; or none, and why."""
    wanted = run.provenance.get("reference")
    if wanted is None:
        return [], "The VCF's header does not record its reference."
    try:
        if reference.is_given:
            indexes = [reference.open(folders)]
        else:
            indexes = [TranscriptIndex(path, folders) for path in index_paths(folders).values()]
    except CacheError as error:
        return [], f"The reference cannot be read: {error}"
    same = [index for index in indexes if describe_reference(index.about) == wanted]
    if same:
        return same, ""
    if reference.is_given:
        return [], f"The VCF was annotated with {wanted}, not {describe_reference(indexes[0].about)}."
    return [], f"The cache has no index of {wanted}. Give the --cache or the reference that annotate had."


def _scorer_of(run: Run, scorer: Scorer) -> Scorer:
    """Take the model that a header names in place of the default one."""
    if not run.model_identity or run.model_identity in scorer.model.identities:
        return scorer
    if scorer.model.name == DEFAULT_MODEL:
        return scorer.with_model(run.model_identity)
    if not is_readable(run):
        return scorer
    raise UsageError(f"--model is {scorer.model.name}, but an input was annotated with {run.model_name}")


def _run_of_annotator(annotator: Annotator) -> Run:
    fields = declarations(annotator.scorer.scores)
    return Run.of(Header([], "").with_own_lines(OWN_KEYS, fields, annotator.provenance()), "")
