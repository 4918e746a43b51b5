"""A VCF's results: written into its records, or handed to a program."""

from collections.abc import Iterator
from typing import Unpack

import numpy as np

from vcf_esm.base.files import StrPath, refuse_overwriting
from vcf_esm.pipeline.annotator import Annotator
from vcf_esm.pipeline.csq import CsqEditor
from vcf_esm.pipeline.entry import MappedRecord, records_of
from vcf_esm.pipeline.finder import RecordFinder
from vcf_esm.pipeline.limits import Limits, files_among
from vcf_esm.pipeline.output import write_annotated
from vcf_esm.pipeline.summary import Summary, recording
from vcf_esm.reference.source import Reference
from vcf_esm.results.encoder import Encoder
from vcf_esm.results.fields import OWN_KEYS, declarations
from vcf_esm.results.summarize import Rules
from vcf_esm.results.types import AlleleResult
from vcf_esm.scoring.scorer import Scorer
from vcf_esm.vcf.header import encode
from vcf_esm.vcf.reader import VcfReader, open_vcf
from vcf_esm.vcf.writer import Write, open_vcf_output


def annotations(
    vcf: StrPath,
    reference: Reference | None = None,
    scorer: Scorer | None = None,
    *,
    rules: Rules | None = None,
    **limits: Unpack[Limits],
) -> Iterator[AlleleResult]:
    """The result of each allele that `annotate` would give fields, in the order of the VCF."""
    with open_vcf(vcf) as reader:
        annotator = Annotator(reference, scorer, rules, limits)
        for batch in annotator.scored(RecordFinder(reader, annotator.mapper)):
            for mapped in records_of(batch):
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
    with recording(scorer, stats) as summary:
        with open_vcf(vcf, threads) as reader:
            if dry_run:
                annotator = Annotator(reference, scorer, rules, limits)
                annotator.carry_out(annotator.plan(reader), dry_run=True)
            else:
                original = reader.source.file if reader.source.is_bcf else None
                with open_vcf_output(
                    output, write_index=write_index, threads=threads, original_bcf=original
                ) as write:
                    annotator = Annotator(reference, scorer, rules, limits)
                    _Rewriter(reader, annotator, merge_csq, summary).write_to(write)
        summary.residues_planned, summary.warnings = annotator.residues_planned, annotator.warnings
    return summary


class _Rewriter:
    def __init__(self, reader: VcfReader, annotator: Annotator, merge_csq: bool, summary: Summary) -> None:
        self._annotator, self._summary = annotator, summary
        self._encoder = Encoder(annotator.scorer.scores)
        self._csq = CsqEditor(reader.header, self._encoder, merge_csq)
        self._header = self._csq.edit_header(reader.header)
        words = [b"ESM", *map(encode, self._csq.fields)]
        self._finder = RecordFinder(reader, annotator.mapper, lambda block: block.holds_any(words))

    def write_to(self, write: Write) -> None:
        annotator = self._annotator
        write_annotated(write, annotator, self._header, declarations(annotator.scorer.scores), self._texts())
        self._summary.records_in = self._finder.records_by_contig.total()
        self._summary.records_on_unknown_contigs = self._finder.records_on_unknown_contigs
        annotator.warn(self._csq.warnings())

    def _texts(self) -> Iterator[bytes]:
        for batch in self._annotator.scored(self._finder):
            text = b"".join([self._rewrite(one) if isinstance(one, MappedRecord) else one for one in batch])
            self._summary.records_out += int(np.count_nonzero(np.frombuffer(text, np.uint8) == ord("\n")))
            yield text

    def _rewrite(self, mapped: MappedRecord) -> bytes:
        record, own = mapped.record, ""
        if results := self._annotator.results(mapped):
            self._summary.count(results)
            own = self._encoder.fields(results, len(record.alts))
        if self._csq.fields:
            self._csq.edit(record, results)
        record.replace_own_fields(OWN_KEYS, own)
        return bytes(record)
