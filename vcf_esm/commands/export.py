"""Every possible coding or splice-site SNV of some genes, scored, as an indexed VCF for other annotators."""

import logging
import pickle
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from typing import NamedTuple, Unpack

from vcf_esm.base.files import StrPath, refuse_overwriting
from vcf_esm.base.progress import log, progress_bar
from vcf_esm.effects.spans import splice_sites
from vcf_esm.pipeline.annotator import Annotator
from vcf_esm.pipeline.entry import GeneEntries, MappedRecord
from vcf_esm.pipeline.limits import Limits, files_among, refuse_limits_on_alleles
from vcf_esm.pipeline.mapper import Mapper
from vcf_esm.pipeline.output import write_annotated
from vcf_esm.reference.intervals import Interval, merge
from vcf_esm.reference.source import Reference
from vcf_esm.results.encoder import Encoder
from vcf_esm.results.fields import JOINT_KEY, declarations
from vcf_esm.results.summarize import Rules
from vcf_esm.scoring.scorer import Scorer
from vcf_esm.vcf.header import FIXED_COLUMNS, Header, declared_id, encode
from vcf_esm.vcf.record import Record
from vcf_esm.vcf.writer import can_be_indexed, open_vcf_output

_BASES_PER_STRETCH = 2000
_STRETCHES_PER_PROCESS = 16
# Fewer are done before other processes would have started.
_BASES_WORTH_SHARING = 10_000
_Stretch = list[tuple[str, int, int]]


class _Part(NamedTuple):
    text: bytes
    snvs: int
    bases: int


def export(
    output: StrPath,
    reference: Reference | None = None,
    scorer: Scorer | None = None,
    *,
    rules: Rules | None = None,
    threads: int = 1,
    **limits: Unpack[Limits],
) -> int:
    """Write every SNV that has a score on some isoform, or needs none for its PVS1, and return their number.

    `threads` processes share the work.
    """
    reference, scorer = reference or Reference(), scorer or Scorer()
    refuse_overwriting(output, [*reference.files, *files_among(limits)])
    refuse_limits_on_alleles(limits, "and export writes every SNV")
    written = 0

    def texts() -> Iterator[bytes]:
        nonlocal written
        bases = sum(end - start for spans in exons.values() for start, end in spans)
        stretches = _stretches(exons)
        if threads > 1 and bases >= _BASES_WORTH_SHARING:
            parts = _in_processes(annotator, stretches, threads)
        else:
            parts = (_annotated(annotator, stretch) for stretch in stretches)
        with progress_bar("Exporting", bases, "bases") as bar:
            for part in parts:
                written += part.snvs
                bar.update(part.bases)
                yield part.text

    with open_vcf_output(output, write_index=can_be_indexed(output), threads=threads) as write:
        annotator = Annotator(reference, scorer, rules, limits)
        plan, about = annotator.plan_panel(), annotator.mapper.index.about
        if not scorer.cached_only:
            annotator.carry_out(plan)
        if uncached := len(scorer.missing(plan).proteins):
            log.warning(f"The cache lacks scores of {uncached:,} of {len(plan.proteins):,} proteins.")
        exons = _coding_exons(annotator.mapper)
        contigs = [f"##contig=<ID={about.names[contig]},length={about.lengths[contig]}>" for contig in exons]
        fields = [line for line in declarations(scorer.scores) if declared_id(line, "INFO") != JOINT_KEY]
        header = Header(["##fileformat=VCFv4.2", *contigs], "\t".join(FIXED_COLUMNS))
        write_annotated(write, annotator, header, fields, texts())
    return written


def _coding_exons(mapper: Mapper) -> dict[str, list[Interval]]:
    exons: dict[str, list[Interval]] = defaultdict(list)
    for gene in map(mapper.index.gene, mapper.requested_genes()):
        exons[gene.contig] += [
            interval for t in gene.transcripts for interval in (*t.coding_intervals(), *splice_sites(t))
        ]
    return {contig: merge(exons[contig]) for contig in mapper.index.about.lengths if contig in exons}


def _stretches(exons: dict[str, list[Interval]]) -> Iterator[_Stretch]:
    stretch, bases = [], 0
    for contig, spans in exons.items():
        for start, end in spans:
            stretch.append((contig, start, end))
            if (bases := bases + end - start) >= _BASES_PER_STRETCH:
                yield stretch
                stretch, bases = [], 0
    yield stretch


def _annotated(annotator: Annotator, stretch: _Stretch) -> _Part:
    mapper, encoder, lines = annotator.mapper, Encoder(annotator.scorer.scores), []
    for contig, start, end in stretch:
        number, name = mapper.index.contig_numbers[contig], mapper.index.about.names[contig]
        near = mapper.index.exons_near(number, start, end)
        for position, ref in enumerate(mapper.index.fetch(number, start, end), start + 1):
            for alt in "ACGT".replace(ref, "") if ref != "N" else "":
                record = Record(encode(f"{name}\t{position}\t.\t{ref}\t{alt}\t.\t.\t."))
                mapped = MappedRecord(record, mapper.map(number, record, near))
                annotator.score([mapped], compute=False)
                if any(_has_answer(gene) for allele in mapped.alleles for gene in allele.genes):
                    record.info = encoder.fields(annotator.results(mapped), 1)
                    lines.append(bytes(record))
    bases = sum(end - start for _, start, end in stretch)
    return _Part(b"".join(lines), len(lines), bases)


def _in_processes(annotator: Annotator, stretches: Iterator[_Stretch], processes: int) -> Iterator[_Part]:
    from joblib import Parallel, delayed

    mapper = annotator.mapper
    setting = mapper.index.path, annotator.scorer.for_reading(), annotator.rules, mapper.choices
    pickled = pickle.dumps(setting)
    with Parallel(processes, return_as="generator") as parallel:
        # In rounds, so that few parts wait in memory for a slow reader of the output.
        while some := list(islice(stretches, _STRETCHES_PER_PROCESS * processes)):
            yield from parallel(delayed(_annotated_elsewhere)(pickled, stretch) for stretch in some)


def _annotated_elsewhere(setting: bytes, stretch: _Stretch) -> _Part:
    return _annotated(_annotator_of(setting), stretch)


@lru_cache(1)
def _annotator_of(setting: bytes) -> Annotator:
    """A worker's own, with its own connections to the cache."""
    log.setLevel(logging.ERROR)
    index, scorer, rules, choices = pickle.loads(setting)
    annotator = Annotator(Reference(index=index), scorer(), rules, {})
    annotator.mapper = Mapper(annotator.mapper.index, *choices)
    return annotator


def _has_answer(gene: GeneEntries) -> bool:
    """A lost stop, or a splice site that infers no loss, has nothing to score."""
    return gene.requested and any(
        entry.scores
        or (entry.isoform.is_requested and not entry.mutation and entry.effect.protein.lost is not None)
        for entry in gene.entries
    )
