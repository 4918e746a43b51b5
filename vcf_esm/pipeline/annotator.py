"""From records to results: map their alleles, score the changes, and judge each allele."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import get_args

from vcf_esm.base.progress import log, progress_bar
from vcf_esm.base.text import printable
from vcf_esm.effects.terms import Flag, Status
from vcf_esm.errors import UsageError
from vcf_esm.method.matrix import MAX_PROTEIN_LENGTH
from vcf_esm.pipeline.entry import Allele, Batch, Entry, Isoform, MappedRecord, isoform_result, records_of
from vcf_esm.pipeline.finder import RecordFinder, RecordTest
from vcf_esm.pipeline.forecast import OUT_OF_TIME, carry_out
from vcf_esm.pipeline.limits import IsoformChoice, Limits, WorkFilter, deadline_of
from vcf_esm.pipeline.mapper import Mapper
from vcf_esm.reference.panel import read_panel, read_reporting_transcripts
from vcf_esm.reference.source import Reference
from vcf_esm.results.provenance import describe_reference
from vcf_esm.results.summarize import GeneChanges, Rules, summarize_allele, with_more_genes
from vcf_esm.results.types import AlleleResult, IsoformResult
from vcf_esm.scoring.plan import Need, Plan, Priority
from vcf_esm.scoring.scorer import Scorer
from vcf_esm.scoring.table import ALIGNED, POINTS, SCORES, UNTRAINED, ScoreReader, Scores
from vcf_esm.vcf.reader import VcfReader, open_vcf
from vcf_esm.vcf.record import Record
from vcf_esm.version import __version__

# Looking a member of an enum up is slow.
_SCORED, _INFERRED = Status.SCORED, Status.INFERRED
_UNTRAINED = {score.name for score in UNTRAINED}
Lacking = list[tuple[Record, Allele, Entry, list[Need]]]


class Annotator:
    """One run: a reference, a scorer and the user's rules and limits."""

    def __init__(
        self, reference: Reference | None, scorer: Scorer | None, rules: Rules | None, limits: Limits
    ) -> None:
        if unknown := limits.keys() - Limits.__optional_keys__:
            raise TypeError(f"unexpected keyword argument '{min(unknown)}'")
        self.deadline = deadline_of(limits)
        self.scorer, self.rules, self.limits = scorer or Scorer(), rules or Rules(), limits
        self.warnings: list[str] = []
        self.mapper = self._open(reference or Reference())
        self.scores = self.scorer.reader()
        self.residues_planned = 0
        self._lacking: Counter[Status] = Counter()
        self._has_scored = False

    def warn(self, messages: Iterable[str]) -> None:
        for message in map(printable, messages):
            if message not in self.warnings:
                log.warning(message)
                self.warnings.append(message)

    def provenance(self) -> dict[str, str]:
        """How the run was made, for a header."""
        about, scorer = self.mapper.index.about, self.scorer
        choosing = [*(["user_list"] if self.mapper.reporting else []), *about.reporting_rules, "longest_CDS"]
        benign, damaging, gap = self.rules.sensitivity
        heads = [f"{field} {head.kind.head}" for field, head in sorted(scorer.heads.items())]
        return {
            "version": __version__,
            "model": f"{scorer.model.name} ({scorer.model.identity})",
            **({"model_also_cached_as": scorer.matrices.former} if scorer.matrices.former else {}),
            **({"heads": ", ".join(heads)} if heads else {}),
            **({"alignments": str(scorer.second_stage)} if scorer.second_stage else {}),
            "precision": scorer.matrices.describe_precision(),
            "reference": describe_reference(about),
            "reporting_transcript": ", ".join(choosing),
            **({} if self.mapper.isoforms == "all" else {"isoforms": self.mapper.isoforms}),
            "nmd_rule": self.rules.nmd_rule or "coding, and uncertain where the transcript rule differs",
            "isoform_sensitive": f"max LLR above {benign:g}, min below {damaging:g}, gap over {gap:g}",
        }

    def scored(self, finder: RecordFinder) -> Iterator[Batch]:
        """The input in order, with every score that the cache holds or that the limits let the model give."""
        source = finder.reader.source
        demand = self.demand(finder.reader)
        may_compute, bar = not self.scorer.cached_only, None
        with ExitStack() as bars:
            for batch in finder.batches("Annotating"):
                records = records_of(batch)
                lacking = self._fill(records, self.scores)
                if lacking and may_compute:
                    if source.file:
                        # One plan for the whole file finds its faults early, and puts what matters first.
                        with open_vcf(source.file) as again:
                            self.carry_out(self.plan(again, wanted=finder.wanted))
                        may_compute = False
                    elif plan := self.scorer.missing(self._planned(lacking, demand, Plan())):
                        if bar is None:
                            log.info(
                                "The input is a pipe, so the total of the model's work is unknown, and it "
                                "runs in the order of the records. From a file, rare alleles come first."
                            )
                            self.warn(self.scorer.hints())
                            bar = bars.enter_context(progress_bar("Scoring", None, "residues"))
                        self.residues_planned += self.scorer.job(plan).residues
                        if not self.scorer.compute(plan, self.deadline, bar):
                            self.warn([OUT_OF_TIME])
                            may_compute = False
                    self.scorer.matrices.forget()
                    lacking = self._fill(records, self.scores)
                self._lacking.update(entry.status for _, _, entry, _ in lacking)
                yield batch
        self.warn([*finder.warnings(), *self._warnings()])

    def score(self, records: Sequence[MappedRecord], *, compute: bool = True) -> None:
        """For records that come from no VCF."""
        if (lacking := self._fill(records, self.scores)) and compute and not self.scorer.cached_only:
            self.scorer.compute(self._planned(lacking, None, Plan()), self.deadline)
            self._fill(records, self.scores)

    def demand(self, reader: VcfReader) -> WorkFilter:
        return WorkFilter(reader.header, reader.source.name, self.limits)

    def plan(
        self,
        reader: VcfReader,
        plan: Plan | None = None,
        *,
        wanted: RecordTest | None = None,
        ignore_cache: bool = False,
    ) -> Plan:
        """What a VCF asks of the model, added to `plan`."""
        plan, demand = Plan() if plan is None else plan, self.demand(reader)
        scores = self.scorer.reader(ignore_cache=ignore_cache)
        finder = RecordFinder(reader, self.mapper, wanted=wanted)
        for batch in finder.batches(f"Reading {Path(reader.source.name).name}"):
            self._planned(self._fill(records_of(batch), scores), demand, plan)
        if self.limits.get("max_frequency") is not None:
            fields = [*demand.known.frequency_fields, *demand.known.clinvar_fields]
            log.info(f"--max-frequency goes by {', '.join(fields)}.")
        plan.has_frequencies = plan.has_frequencies or bool(demand.known.frequency_fields)
        return plan

    def plan_panel(self) -> Plan:
        """Every requested protein of the reference, whole."""
        plan = Plan()
        for gene in map(self.mapper.gene, self.mapper.requested_genes()):
            for isoform in gene.isoforms:
                transcript = isoform.transcript
                if (
                    isoform.is_requested
                    and transcript.mappable
                    and len(transcript.protein) <= MAX_PROTEIN_LENGTH
                ):
                    plan.add_protein(transcript.protein, _priority(isoform))
        return plan

    def carry_out(self, plan: Plan, *, dry_run: bool = False) -> None:
        residues, warnings = carry_out(plan, self.scorer, self.limits, self.deadline, dry_run=dry_run)
        self.residues_planned += residues
        self.warnings += warnings

    def results(self, mapped: MappedRecord) -> list[AlleleResult]:
        record, rules, results = mapped.record, self.rules, []
        for allele in mapped.alleles:
            number = allele.number
            changes = []
            for model, entries, requested in allele.genes:
                isoforms = []
                for entry in entries:
                    isoforms.append(isoform_result(entry, rules))
                changes.append(GeneChanges(model.isoforms[0].transcript.id, isoforms, requested))
            joints: tuple[IsoformResult, ...] = ()
            for entry, partners in allele.joints:
                joints += (isoform_result(entry, rules)._replace(partners=partners),)
            alt = record.contig, record.position, record.ref, record.alts[number - 1], number, allele.label
            result = summarize_allele(alt, changes, rules, joints)
            results.append(with_more_genes(result, allele.more_genes, rules) if allele.more_genes else result)
        return results

    def _open(self, reference: Reference) -> Mapper:
        limits = self.limits
        if (isoforms := limits.get("isoforms") or "all") not in get_args(IsoformChoice):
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

    def _fill(self, records: Iterable[MappedRecord], scores: ScoreReader) -> Lacking:
        """From the cache alone. Returns the entries of which it lacks something."""
        lacking: Lacking = []
        for record, alleles in records:
            for allele in alleles:
                entries = allele.entries
                for entry in (
                    [*entries, *(joint.entry for joint in allele.joints)] if allele.joints else entries
                ):
                    if entry.mutation:
                        found, needs = scores.read(entry.mutation)
                        if needs:
                            lacking.append((record, allele, entry, needs))
                        if not needs or not _UNTRAINED.isdisjoint(found):
                            self._has_scored = True
                            entry.scores = _earned(entry, found) if len(found) > 1 else found
                            if entry.status is not _INFERRED:
                                entry.status = _SCORED
        return lacking

    def _planned(self, lacking: Lacking, demand: WorkFilter | None, plan: Plan) -> Plan:
        judged, is_common = None, None
        for record, allele, entry, needs in lacking:
            if allele is not judged:
                judged, is_common = allele, demand.is_common(record, allele) if demand else False
            if is_common is not None:
                decays = self.rules.nmd_call(isoform_result(entry, self.rules)) == "trigger"
                plan.add(needs, _priority(entry.isoform, is_common, decays))
        return plan

    def _warnings(self) -> Iterator[str]:
        if self.scorer.cached_only and self._lacking and not self._has_scored:
            yield (
                "Nothing was scored: the cache has none of the scores that this input needs. "
                "Leave out --cached-only to compute them, or give another --cache."
            )
        if self._lacking and not self.residues_planned:
            yield from self.scorer.hints()
        if self.scorer.cached_only and (count := self._lacking[Status.SCORED]):
            heads = " or ".join(name for name in SCORES if name in self.scorer.heads)
            yield (
                f"{count:,} scored entries lack {heads}, because the cache was "
                "filled with other heads. Run precompute again, or leave out --cached-only."
            )


def _priority(isoform: Isoform, is_common: bool = False, decays: bool = False) -> Priority:
    return Priority(is_common, decays, not isoform.role, not isoform.role and not isoform.is_counted)


def _earned(entry: Entry, scores: Scores) -> Scores:
    """The bands were calibrated on nuclear genes, and BP4 needs an effect on splicing ruled out."""
    if ALIGNED in scores:
        scores = dict(scores)
        del scores[ALIGNED]
        if Flag.ALIGNED not in entry.flags:
            entry.flags += (Flag.ALIGNED,)
    if POINTS in scores and entry.isoform.transcript.mitochondrial:
        return {name: value for name, value in scores.items() if name != POINTS}
    if entry.effect.near_junction and scores.get(POINTS, 0) < 0:
        if Flag.BP4_WITHHELD not in entry.flags:
            entry.flags += (Flag.BP4_WITHHELD,)
        return {**scores, POINTS: 0}
    return scores
