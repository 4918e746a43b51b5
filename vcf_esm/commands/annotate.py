"""A VCF's results: written into its records, or handed to a program."""

from collections.abc import Iterator
from functools import partial
from operator import attrgetter
from typing import Unpack

import numpy as np

from vcf_esm.base.files import StrPath, refuse_overwriting
from vcf_esm.base.memory import rare_collection
from vcf_esm.pipeline.annotator import Annotator, MissHandler
from vcf_esm.pipeline.csq import CsqEditor, MergeCounts
from vcf_esm.pipeline.finder import RecordFinder
from vcf_esm.pipeline.limits import Limits, files_among
from vcf_esm.pipeline.output import write_annotated
from vcf_esm.pipeline.rewriter import LineRewriter, RewrittenLines
from vcf_esm.pipeline.stretches import Stretch
from vcf_esm.pipeline.summary import Summary, recording
from vcf_esm.pipeline.workers import SharedJob
from vcf_esm.reference.source import Reference
from vcf_esm.results.encoder import Encoder
from vcf_esm.results.fields import declarations
from vcf_esm.results.summarize import Rules
from vcf_esm.results.types import AlleleResult
from vcf_esm.scoring.scorer import Scorer
from vcf_esm.vcf.header import encode
from vcf_esm.vcf.reader import VcfReader, open_vcf
from vcf_esm.vcf.record import Record
from vcf_esm.vcf.writer import Write, open_vcf_output


def annotations(
    vcf: StrPath,
    reference: Reference | None = None,
    scorer: Scorer | None = None,
    *,
    rules: Rules | None = None,
    **limits: Unpack[Limits],
) -> Iterator[AlleleResult]:
    """Give the result of each allele that `annotate` would give fields, in the order of the VCF."""
    reference = reference or Reference()
    with open_vcf(vcf) as reader:
        annotator = Annotator(reference.for_vcf(reader.header), scorer, rules, limits)
        for batch in annotator.scored(RecordFinder(reader, annotator.mapper)):
            for mapped in batch:
                yield from annotator.results(mapped)


def annotate(
    vcf: StrPath,
    output: StrPath = "-",
    reference: Reference | None = None,
    scorer: Scorer | None = None,
    *,
    rules: Rules | None = None,
    merge_csq: bool = False,
    write_index: bool = False,
    threads: int = 1,
    stats: StrPath | None = None,
    dry_run: bool = False,
    **limits: Unpack[Limits],
) -> Summary:
    """Write `vcf` to `output` with our fields added. The keywords are the options of `vcf-esm annotate`."""
    reference, scorer = reference or Reference(), scorer or Scorer()
    inputs = [*reference.files, *files_among(limits)]
    refuse_overwriting(output, inputs)
    refuse_overwriting(stats, [vcf, output, *inputs])
    with recording(scorer, stats) as summary, open_vcf(vcf, threads) as reader:
        reference = reference.for_vcf(reader.header)
        if dry_run:
            annotator = Annotator(reference, scorer, rules, limits)
            annotator.carry_out(annotator.plan(reader), dry_run=True)
        else:
            bcf = reader.source.file if reader.source.is_bcf else None
            with open_vcf_output(output, write_index=write_index, threads=threads, original_bcf=bcf) as write:
                annotator = Annotator(reference, scorer, rules, limits)
                _Pass(reader, annotator, summary, merge_csq, threads).write_to(write)
        summary.residues_planned = annotator.residues_planned
        summary.warnings = annotator.warnings
    return summary


class _Pass:
    """One pass over a VCF. This process scans, checks and writes, and shares the rewriting of stretches."""

    def __init__(
        self, reader: VcfReader, annotator: Annotator, summary: Summary, merge_csq: bool, processes: int
    ) -> None:
        self._annotator = annotator
        self._summary = summary
        csq = CsqEditor(reader.header, Encoder(annotator.scorer.scores), merge_csq)
        self._header = csq.edit_header(reader.header)
        self._merges = MergeCounts()
        # A line with an earlier run's fields is rewritten even if it is not coding.
        words = [b"ESM", *map(encode, csq.fields)]
        self._finder = RecordFinder(reader, annotator.mapper, also=lambda block: block.holds_any(words))
        self._misses = MissHandler(annotator, self._finder)
        make_rewriter = partial(LineRewriter, header=reader.header, merge_csq=merge_csq)
        self._rewriter = make_rewriter(annotator)
        self._job = SharedJob(annotator, make_rewriter, processes)

    def write_to(self, write: Write) -> None:
        annotator, finder = self._annotator, self._finder
        with self._misses, self._job, rare_collection():
            write_annotated(
                write, annotator, self._header, declarations(annotator.scorer.scores), self._texts()
            )
        self._summary.records_in = finder.records_by_contig.total()
        self._summary.records_on_unknown_contigs = finder.records_on_unknown_contigs
        annotator.warn([*finder.warnings(), *self._misses.warnings(), *self._merges.warnings()])
        annotator.warn(self._summary.structural_warnings())

    def _texts(self) -> Iterator[bytes]:
        for stretch, done in self._job.run(self._finder.stretches("Annotating"), attrgetter("candidates")):
            self._finder.count(stretch, done.verdicts)
            done = self._with_missing_scores(stretch, done)
            self._count(done)
            for text in stretch.rewritten(done.lines):
                self._summary.records_out += int(np.count_nonzero(np.frombuffer(text, np.uint8) == ord("\n")))
                yield text
        self._finder.conclude()

    def _with_missing_scores(self, stretch: Stretch, done: RewrittenLines) -> RewrittenLines:
        """Run the model and rewrite the stretch again, if it lacks a score that the limits allow."""
        candidates = stretch.candidates
        missed = ((Record(candidates[place].line), number) for place, number in done.missed_alleles)
        if not self._misses.wants_model(missed):
            return done
        self._misses.run_model(self._rewriter.misses(candidates))
        return self._rewriter(candidates)

    def _count(self, done: RewrittenLines) -> None:
        self._summary.add(done.alleles)
        self._merges.add(done.merges)
        self._misses.count(done.missed_entries)
        self._annotator.scores.has_scored |= done.has_scored
        self._annotator.scorer.matrices.refused |= done.refused_precisions
