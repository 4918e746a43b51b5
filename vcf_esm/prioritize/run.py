"""From a report's inputs to its shortlists: read, rank, score the leading genes, and rank again."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import datetime

from vcf_esm.errors import UsageError
from vcf_esm.family.checks import SampleChecker
from vcf_esm.family.pedigree import Pedigree
from vcf_esm.knowledge.hpo import Hpo
from vcf_esm.knowledge.phenotype import PhenotypeScorer
from vcf_esm.knowledge.phenotype_input import Phenotype, read_phenotypes
from vcf_esm.pipeline.name_table import is_name_table
from vcf_esm.prioritize.annotation import Annotation, choose_annotation, run_of
from vcf_esm.prioritize.builder import CandidateBuilder
from vcf_esm.prioritize.candidate import Candidate
from vcf_esm.prioritize.findings import Findings, read_names, read_vcfs
from vcf_esm.prioritize.hits import CandidatesBySample
from vcf_esm.prioritize.live_scores import Allowance, LiveScores
from vcf_esm.prioritize.panel import Panel
from vcf_esm.prioritize.ranking import GeneHits, Patient, examine, rank_genes, rank_list
from vcf_esm.prioritize.request import Request, describe_inputs, without_strangers
from vcf_esm.prioritize.results import Provenance, Report, Shortlist
from vcf_esm.prioritize.rows import make_rows, select
from vcf_esm.prioritize.samples import Samples, choose_people
from vcf_esm.prioritize.score import Weights
from vcf_esm.prioritize.vcf_input import Reading, printable_header
from vcf_esm.reference.source import Reference
from vcf_esm.scoring.scorer import Scorer
from vcf_esm.vcf.reader import open_vcf
from vcf_esm.version import __version__

_NOBODY = ""
"""The proband of a table of names, or of a VCF with no samples."""


@dataclass
class Analysis:
    """A report's candidates and patients, ready to be ranked."""

    request: Request
    annotation: Annotation
    builder: CandidateBuilder
    hpo: Hpo
    samples: Samples
    panel: Panel | None
    patients: list[Patient]
    findings: Findings
    candidates: list[Candidate]
    """Those that pass the filters, with their evidence."""
    max_frequency: float
    allowance: Allowance

    def shortlists(self, weights: Weights) -> list[Shortlist]:
        if self.findings.list_columns:
            return [rank_list(self.patients[0], self.candidates, self.panel, weights)]
        return [rank_genes(patient, genes, weights) for patient, genes in self.genes(weights)]

    def genes(self, weights: Weights) -> Iterator[tuple[Patient, list[GeneHits]]]:
        """Give each patient's hits by gene, tested against the family."""
        by_sample = CandidatesBySample(self.candidates)
        for patient in self.patients:
            hits = by_sample.genes(self.samples.families.get(patient.name))
            yield patient, examine(patient, hits, self.panel, weights)

    def live_scores(self) -> LiveScores | None:
        """Plan the model's work for the leading genes; None if there is none to do."""
        annotator = self.annotation.annotator
        if annotator is None or self.allowance.genes == 0:
            return None
        all_isoforms = bool(self.request.options.get("all_isoforms"))
        live_scores = LiveScores(annotator, self.allowance, all_isoforms=all_isoforms)
        # Ranked without the model's scores, the same genes lead whatever the cache already holds.
        for shortlist in self.shortlists(Weights().without_model()):
            live_scores.add(shortlist)
        return live_scores

    def run_model(self) -> int:
        """Score the leading genes' candidates. Returns how many residues that took."""
        annotator = self.annotation.annotator
        if annotator is None or annotator.scorer.cached_only:
            return 0
        live_scores = self.live_scores()
        if live_scores is None:
            return 0
        residues = live_scores.residues
        self.candidates = live_scores.run(self.candidates, self.builder)
        return residues

    def report(self) -> Report:
        findings, samples, options = self.findings, self.samples, self.request.options
        omissions = findings.omissions.copy()
        rows = make_rows(self.candidates, samples.shown, samples.probands, omissions)
        return Report(
            shortlists=tuple(self.shortlists(Weights())),
            rows=rows,
            samples=tuple(samples.shown),
            provenance=self._provenance(),
            records=findings.records,
            omissions=dict((+omissions).most_common()),
            notes=tuple(dict.fromkeys(map(self._without_strangers, findings.notes))),
            max_frequency=self.max_frequency,
            has_frequencies=findings.has_frequencies,
            is_status_assumed=options.get("ped") is None,
            predictors=tuple(dict.fromkeys(name for each in findings.externals for name in each.predictors)),
            columns=tuple(findings.externals[0].columns),
            list_columns=findings.list_columns,
            unanswered=findings.unanswered,
        )

    def _provenance(self) -> Provenance:
        scored_with = self.annotation.scored_with
        return Provenance(
            date=datetime.now().astimezone().isoformat(timespec="seconds"),
            command=self._without_strangers(self.request.command),
            version=__version__,
            inputs=describe_inputs(self.request, self.samples.everyone, self.samples.relatives),
            annotation=scored_with.run.provenance,
            assembly=self.annotation.assembly,
            sources=tuple(scored_with.knowledge.sources),
            hpo_version=self.hpo.version,
            fields_used=self.findings.fields_used,
        )

    def _without_strangers(self, text: str) -> str:
        return without_strangers(text, self.samples.everyone, self.samples.relatives)


def analyse(request: Request, reference: Reference, scorer: Scorer) -> Analysis:
    """Read the inputs. Every option is checked before the first record is read."""
    options = request.options
    is_list = _is_list(request)
    with ExitStack() as files:
        readers = [] if is_list else [files.enter_context(open_vcf(path)) for path in request.inputs]
        headers = [printable_header(reader.header) for reader in readers]
        runs = [run_of(header, reader.source.name) for header, reader in zip(headers, readers, strict=True)]
        allowance = request.allowance(is_list=is_list, has_raw_input=None in runs)
        max_frequency = request.max_frequency(is_list=is_list)

        samples = Samples(Pedigree(), families={}, probands=[], everyone=[], notes=[])
        if readers:
            source = readers[0].source.name if len(readers) == 1 else "the input"
            samples = choose_people(headers, source, options.get("ped"), options.get("samples") or ())
        may_run_model = allowance.genes > 0 and not scorer.cached_only
        annotation = choose_annotation(
            headers, runs, reference, scorer, options.get("transcripts"), may_run_model=may_run_model
        )
        annotator, scored_with = annotation.annotator, annotation.scored_with
        mapper = annotator.mapper if annotator else None
        index = mapper.index if mapper else None
        hpo = Hpo.open(scorer.folders)
        phenotypes = _phenotypes(request, hpo, samples)
        builder = CandidateBuilder(mapper, scored_with.knowledge, scored_with.run.rules, hpo)
        genes = options.get("genes")
        panel = None if genes is None else Panel(genes, index, hpo, annotation.assembly)

        checker = SampleChecker([samples.families[name] for name in samples.probands], annotation.assembly)
        if is_list and annotator:
            findings = read_names(request.inputs[0], annotator, builder, options)
        else:
            reading = Reading(samples, builder, annotator, checker, panel, annotation.assembly, max_frequency)
            findings = read_vcfs(request, readers, runs, reading)

    candidates = findings.candidates
    if not is_list:
        candidates = [builder.with_gene_id(candidate) for candidate in candidates]
    findings.notes += samples.notes
    findings.notes += [note for phenotype in phenotypes.values() for note in phenotype.notes]
    findings.notes += panel.notes(candidates) if panel else ()
    candidates = select(candidates, panel, max_frequency, findings.omissions)
    if not is_list:
        candidates = [builder.with_evidence(candidate) for candidate in candidates]
    patients = [
        _patient(name, samples, PhenotypeScorer(hpo, own.terms), checker) for name, own in phenotypes.items()
    ]
    return Analysis(
        request=request,
        annotation=annotation,
        builder=builder,
        hpo=hpo,
        samples=samples,
        panel=panel,
        patients=patients,
        findings=findings,
        candidates=candidates,
        max_frequency=max_frequency,
        allowance=allowance,
    )


def _is_list(request: Request) -> bool:
    tables = [path for path in request.inputs if is_name_table(path)]
    if not tables:
        return False
    if len(request.inputs) > 1:
        raise UsageError(f"{tables[0]} is not a VCF. Give several VCFs, or one table of names")
    for_vcfs = {"ped": "--ped", "samples": "--sample", "frequency_fields": "--frequency-field"}
    for key, option in for_vcfs.items():
        if request.options.get(key):
            raise UsageError(f"{option} is for VCFs, and {tables[0]} is read as a table of names")
    return True


def _phenotypes(request: Request, hpo: Hpo, samples: Samples) -> dict[str, Phenotype]:
    probands: Sequence[str] = samples.probands or [_NOBODY]
    source = request.options.get("hpo")
    if source is None:
        return dict.fromkeys(probands, Phenotype())
    return read_phenotypes(source, hpo, probands, samples.everyone)


def _patient(name: str, samples: Samples, phenotype: PhenotypeScorer, checker: SampleChecker) -> Patient:
    """Someone who is chosen is taken to be affected, unless the pedigree says otherwise."""
    family = samples.families.get(name)
    if family is None:
        return Patient(name, None, phenotype)
    is_affected = family.proband.is_affected is not False
    return Patient(name, family if is_affected else None, phenotype, checker.checks(family))
