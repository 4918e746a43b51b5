"""From records to results: map their alleles, score the changes, and summarize each allele."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from functools import cached_property, partial
from pathlib import Path
from typing import Any, get_args

from vcf_esm.base.progress import log, progress_bar
from vcf_esm.base.text import printable
from vcf_esm.effects.terms import Status
from vcf_esm.errors import UsageError
from vcf_esm.knowledge.stores import Knowledge
from vcf_esm.method.matrix import MAX_PROTEIN_LENGTH
from vcf_esm.pipeline.cached_scores import CacheMiss, add_to_plan, fill_scores, priority_of
from vcf_esm.pipeline.entry import Allele, MappedRecord, isoform_result
from vcf_esm.pipeline.finder import RecordFinder, RecordTest
from vcf_esm.pipeline.forecast import OUT_OF_TIME, carry_out
from vcf_esm.pipeline.limits import IsoformChoice, Limits, Rarity, WorkFilter, deadline_of
from vcf_esm.pipeline.mapper import Mapper
from vcf_esm.reference.panel import read_panel, read_reporting_transcripts
from vcf_esm.reference.source import Reference
from vcf_esm.results.provenance import describe_reference
from vcf_esm.results.summarize import GeneChanges, Rules, summarize_allele, with_more_genes
from vcf_esm.results.types import AlleleResult
from vcf_esm.scoring.plan import Plan
from vcf_esm.scoring.scorer import Scorer
from vcf_esm.scoring.table import SCORES
from vcf_esm.vcf.reader import VcfReader, open_vcf
from vcf_esm.vcf.record import Record
from vcf_esm.version import __version__


class Annotator:
    """One run: a reference, a scorer and the user's rules and limits."""

    def __init__(
        self, reference: Reference | None, scorer: Scorer | None, rules: Rules | None, limits: Limits
    ) -> None:
        unknown = limits.keys() - Limits.__optional_keys__
        if unknown:
            raise TypeError(f"unexpected keyword argument '{min(unknown)}'")
        self.deadline = deadline_of(limits)
        self.scorer = scorer or Scorer()
        self.rules = rules or Rules()
        self.limits = limits
        self.warnings: list[str] = []
        self.mapper = self._open_mapper(reference or Reference())
        self.scores = self.scorer.reader()
        self.residues_planned = 0
        self.model_runs = 0

    @cached_property
    def knowledge(self) -> Knowledge:
        """The cache's frequencies and ClinVar for this reference."""
        return Knowledge(self.scorer.folders, self.mapper.index)

    def warn(self, messages: Iterable[str]) -> None:
        """Log and keep each message, once."""
        for message in map(printable, messages):
            if message not in self.warnings:
                log.warning(message)
                self.warnings.append(message)

    def provenance(self) -> dict[str, str]:
        """Say how the run was made, for a header."""
        about, scorer = self.mapper.index.about, self.scorer
        lines = {"version": __version__, "model": f"{scorer.model.name} ({scorer.model.identity})"}
        if scorer.matrices.former:
            lines["model_also_cached_as"] = scorer.matrices.former
        if scorer.heads:
            heads = sorted(scorer.heads.items())
            lines["heads"] = ", ".join(f"{field} {head.kind.head}" for field, head in heads)
        if scorer.second_stage:
            lines["alignments"] = str(scorer.second_stage)
        lines["precision"] = scorer.matrices.describe_precision()
        lines["reference"] = describe_reference(about)
        user_list = ["user_list"] if self.mapper.reporting else []
        lines["reporting_transcript"] = ", ".join([*user_list, *about.reporting_rules, "longest_CDS"])
        if self.mapper.isoforms != "all":
            lines["isoforms"] = self.mapper.isoforms
        lines["nmd_rule"] = self.rules.nmd_rule or "coding, and uncertain where the transcript rule differs"
        benign, damaging, gap = self.rules.sensitivity
        lines["isoform_sensitive"] = f"max LLR above {benign:g}, min below {damaging:g}, gap over {gap:g}"
        return lines

    def for_reading(self) -> Callable[[], "Annotator"]:
        """Give a function that makes a cached-only annotator with the same results, in any process."""
        mapper = self.mapper
        return partial(_reopened, mapper.index.path, self.scorer.for_reading(), self.rules, mapper.choices)

    def scored(self, finder: RecordFinder) -> Iterator[list[MappedRecord]]:
        """Give the input in order, with every score that the cache holds or the limits let the model give."""
        with MissHandler(self, finder) as handler:
            for records in finder.batches("Annotating"):
                misses = fill_scores(records, self.scores)
                if handler.wants_model((miss.record, miss.allele.number) for miss in misses):
                    handler.run_model(misses)
                    misses = fill_scores(records, self.scores)
                handler.count(Counter(miss.entry.status for miss in misses))
                yield records
        self.warn([*finder.warnings(), *handler.warnings()])

    def score(self, records: Sequence[MappedRecord], *, compute: bool = True) -> None:
        """Score some records from the cache and, if `compute`, with the model, however common."""
        misses = fill_scores(records, self.scores)
        if misses and compute and not self.scorer.cached_only:
            self.scorer.compute(add_to_plan(Plan(), misses, None, self.rules), self.deadline)
            fill_scores(records, self.scores)

    def results(self, mapped: MappedRecord) -> list[AlleleResult]:
        """Summarize each coding allele of a scored record."""
        return [self._result(mapped.record, allele) for allele in mapped.alleles]

    def work_filter(self, reader: VcfReader) -> WorkFilter:
        return WorkFilter(reader.header, reader.source.name, self.limits, self.knowledge)

    def plan(
        self,
        reader: VcfReader,
        plan: Plan | None = None,
        *,
        wanted: RecordTest | None = None,
        ignore_cache: bool = False,
    ) -> Plan:
        """Read a whole VCF, and add what it asks of the model to `plan`."""
        if plan is None:
            plan = Plan()
        work_filter = self.work_filter(reader)
        scores = self.scorer.reader(ignore_cache=ignore_cache)
        finder = RecordFinder(reader, self.mapper, wanted=wanted)
        for records in finder.batches(f"Reading {Path(reader.source.name).name}"):
            add_to_plan(plan, fill_scores(records, scores), work_filter, self.rules)
        if self.limits.get("max_frequency") is not None:
            log.info(f"--max-frequency goes by {work_filter.describe_sources()}.")
        plan.has_frequencies = plan.has_frequencies or work_filter.external.has_frequencies
        return plan

    def plan_panel(self) -> Plan:
        """Plan every requested protein of the reference, whole."""
        plan = Plan()
        for gene in map(self.mapper.gene, self.mapper.requested_genes()):
            for isoform in gene.isoforms:
                transcript = isoform.transcript
                can_be_scored = transcript.mappable and len(transcript.protein) <= MAX_PROTEIN_LENGTH
                if isoform.is_requested and can_be_scored:
                    plan.add_protein(transcript.protein, priority_of(isoform))
        return plan

    def carry_out(self, plan: Plan, *, dry_run: bool = False) -> None:
        """Announce the model's work and, unless it is a dry run, do it."""
        residues, warnings = carry_out(plan, self.scorer, self.limits, self.deadline, dry_run=dry_run)
        self.residues_planned += residues
        self.warnings += warnings

    def _result(self, record: Record, allele: Allele) -> AlleleResult:
        rules = self.rules
        changes = []
        for model, entries, requested in allele.genes:
            isoforms = [isoform_result(entry, rules) for entry in entries]
            changes.append(GeneChanges(model.isoforms[0].transcript.id, isoforms, requested))
        joints = []
        for entry, partners in allele.joints:
            joints.append(isoform_result(entry, rules)._replace(partners=partners))
        number = allele.number
        alt = record.contig, record.position, record.ref, record.alts[number - 1], number, allele.label
        result = summarize_allele(alt, changes, rules, tuple(joints))
        if allele.more_genes:
            return with_more_genes(result, allele.more_genes, rules)
        return result

    def _open_mapper(self, reference: Reference) -> Mapper:
        limits = self.limits
        isoforms = limits.get("isoforms") or "all"
        if isoforms not in get_args(IsoformChoice):
            raise UsageError(f"--isoforms {isoforms}: use all, primary or reporting")
        index = reference.open(self.scorer.folders)
        panel = read_panel(index, limits.get("genes"), limits.get("regions"))
        notes = [*index.about.notes, *(panel.notes if panel else [])]
        reporting = read_reporting_transcripts(index, limits.get("transcripts"), notes)
        mapper = Mapper(index, panel, reporting, isoforms)
        if panel and not panel.genes and not mapper.requested_genes():
            notes.append("--regions touches no coding exon of the reference, so nothing is scored.")
        self.warn(notes)
        return mapper


def _reopened(index: Path, make_scorer: Callable[[], Scorer], rules: Rules, choices: Any) -> Annotator:
    annotator = Annotator(Reference(index=index), make_scorer(), rules, {})
    annotator.mapper = Mapper(annotator.mapper.index, *choices)
    return annotator


class MissHandler(ExitStack):
    """Deals with the scores that the cache lacks during one pass over a VCF."""

    def __init__(self, annotator: Annotator, finder: RecordFinder) -> None:
        super().__init__()
        self._annotator = annotator
        self._finder = finder
        self._filter = annotator.work_filter(finder.reader)
        self._may_compute = not annotator.scorer.cached_only
        self._misses: Counter[Status] = Counter()
        self._bar: Any = None

    def wants_model(self, missed_alleles: Iterable[tuple[Record, int]]) -> bool:
        """Say whether the model may run for any of these alleles, each a record and an ALT's number."""
        if not self._may_compute:
            return False
        for record, alt_number in dict.fromkeys(missed_alleles):
            if self._filter.rarity(record, alt_number) is not Rarity.LEFT_OUT:
                return True
        return False

    def run_model(self, misses: Iterable[CacheMiss]) -> None:
        """Compute all that a file needs. A pipe cannot be read ahead, so there it is only these misses."""
        annotator, path = self._annotator, self._finder.reader.source.file
        if path:
            # One plan for the whole file finds its faults early, and puts what matters first.
            with open_vcf(path) as again:
                annotator.carry_out(annotator.plan(again, wanted=self._finder.wanted))
            self._may_compute = False
        else:
            self._compute_for_pipe(add_to_plan(Plan(), list(misses), self._filter, annotator.rules))
        annotator.scorer.matrices.forget()
        annotator.model_runs += 1

    def count(self, statuses: Counter[Status]) -> None:
        """Count the entries that are written without some score, by their status."""
        self._misses += statuses

    def warnings(self) -> Iterator[str]:
        annotator, scorer = self._annotator, self._annotator.scorer
        if scorer.cached_only and self._misses and not annotator.scores.has_scored:
            yield (
                "Nothing was scored: the cache has none of the scores that this input needs. "
                "Leave out --cached-only to compute them, or give another --cache."
            )
        if self._misses and not annotator.residues_planned:
            yield from scorer.hints()
        if scorer.cached_only and self._misses[Status.SCORED]:
            heads = " or ".join(name for name in SCORES if name in scorer.heads)
            yield (
                f"{self._misses[Status.SCORED]:,} scored entries lack {heads}, because the cache was "
                "filled with other heads. Run precompute again, or leave out --cached-only."
            )

    def _compute_for_pipe(self, plan: Plan) -> None:
        annotator, scorer = self._annotator, self._annotator.scorer
        plan = scorer.missing(plan)
        if not plan:
            return
        if self._bar is None:
            log.info(
                "The input is a pipe, so the total of the model's work is unknown, and it "
                "runs in the order of the records. From a file, rare alleles come first."
            )
            annotator.warn(scorer.hints())
            self._bar = self.enter_context(progress_bar("Scoring", None, "residues"))
        annotator.residues_planned += scorer.job(plan).residues
        if not scorer.compute(plan, annotator.deadline, self._bar):
            annotator.warn([OUT_OF_TIME])
            self._may_compute = False
