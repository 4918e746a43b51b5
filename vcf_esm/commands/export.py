"""Every possible coding or splice-site SNV of some genes, scored, as an indexed VCF for other annotators."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import compress
from typing import NamedTuple, Unpack

import numpy as np

from vcf_esm.base.arrays import Ints, letters_of
from vcf_esm.base.files import StrPath, refuse_overwriting
from vcf_esm.base.memory import rare_collection
from vcf_esm.base.progress import log, progress_bar
from vcf_esm.effects.spans import SPLICE_SITE, splice_sites
from vcf_esm.pipeline.annotator import Annotator
from vcf_esm.pipeline.entry import GeneEntries, MappedRecord
from vcf_esm.pipeline.limits import Limits, files_among, refuse_limits_on_alleles
from vcf_esm.pipeline.mapper import Mapper
from vcf_esm.pipeline.output import write_annotated
from vcf_esm.pipeline.snvs.batch import PlacedSnvs, Snvs
from vcf_esm.pipeline.snvs.fields import SnvAnnotator
from vcf_esm.pipeline.workers import SharedJob
from vcf_esm.reference.index import CONTIG_SHIFT
from vcf_esm.reference.intervals import Interval, merge
from vcf_esm.reference.source import Reference
from vcf_esm.results.encoder import Encoder
from vcf_esm.results.fields import JOINT_KEY, declarations
from vcf_esm.results.summarize import Rules
from vcf_esm.scoring.scorer import Scorer
from vcf_esm.vcf.header import FIXED_COLUMNS, Header, declared_id, encode
from vcf_esm.vcf.record import Record
from vcf_esm.vcf.writer import can_be_indexed, open_vcf_output

_BASES_PER_PART = 2000
_BASES = letters_of("ACGT")


class _Part(NamedTuple):
    """Some exons of one contig."""

    contig: str
    exons: list[Interval]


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

    def texts(job: SharedJob[_Part, tuple[bytes, int]], exons: dict[str, list[Interval]]) -> Iterator[bytes]:
        nonlocal written
        with progress_bar("Exporting", sum(map(_bases_in, exons.values())), "bases") as bar:
            for part, (text, snvs) in job.run(_parts(exons), lambda part: part):
                written += snvs
                bar.update(_bases_in(part.exons))
                yield text

    with open_vcf_output(output, write_index=can_be_indexed(output), threads=threads) as write:
        annotator = Annotator(reference, scorer, rules, limits)
        _score_panel(annotator)
        exons = _coding_exons(annotator.mapper)
        fields = [line for line in declarations(scorer.scores) if declared_id(line, "INFO") != JOINT_KEY]
        with SharedJob(annotator, _PartWriter, threads) as job, rare_collection():
            write_annotated(
                write, annotator, _header(annotator.mapper, list(exons)), fields, texts(job, exons)
            )
    return written


def _score_panel(annotator: Annotator) -> None:
    plan = annotator.plan_panel()
    if not annotator.scorer.cached_only:
        annotator.carry_out(plan)
    uncached = len(annotator.scorer.missing(plan).proteins)
    if uncached:
        log.warning(f"The cache lacks scores of {uncached:,} of {len(plan.proteins):,} proteins.")


def _header(mapper: Mapper, contigs: list[str]) -> Header:
    about = mapper.index.about
    lines = [f"##contig=<ID={about.names[contig]},length={about.lengths[contig]}>" for contig in contigs]
    return Header(["##fileformat=VCFv4.2", *lines], "\t".join(FIXED_COLUMNS))


def _coding_exons(mapper: Mapper) -> dict[str, list[Interval]]:
    """Give the requested genes' coding exons with their splice sites, merged, by contig."""
    exons: dict[str, list[Interval]] = defaultdict(list)
    for gene in map(mapper.index.gene, mapper.requested_genes()):
        for transcript in gene.transcripts:
            exons[gene.contig] += [*transcript.coding_intervals(), *splice_sites(transcript)]
    return {contig: merge(exons[contig]) for contig in mapper.index.about.lengths if contig in exons}


def _bases_in(exons: list[Interval]) -> int:
    return sum(end - start for start, end in exons)


def _parts(exons: dict[str, list[Interval]]) -> Iterator[_Part]:
    for contig, intervals in exons.items():
        part, bases = _Part(contig, []), 0
        for start, end in intervals:
            if bases >= _BASES_PER_PART:
                yield part
                part, bases = _Part(contig, []), 0
            part.exons.append((start, end))
            bases += end - start
        yield part


class _PartWriter:
    """Writes the lines of a part's SNVs from the cache, in any process."""

    def __init__(self, annotator: Annotator) -> None:
        self._annotator = annotator
        self._index = annotator.mapper.index
        self._encoder = Encoder(annotator.scorer.scores)
        self._snv_annotator = SnvAnnotator(annotator)

    def __call__(self, part: _Part) -> tuple[bytes, int]:
        """Return the text, and the number of its lines."""
        contig, name = self._index.contig_numbers[part.contig], self._index.about.names[part.contig]
        snvs = self._every_snv(contig, part.exons)
        if not len(snvs.loci):
            return b"", 0
        placed = PlacedSnvs(self._annotator.mapper, snvs)
        simple = self._snv_annotator.fields(placed, placed.is_simple & placed.changes_protein())
        infos = dict(
            compress(zip(simple.snvs.tolist(), simple.texts, strict=True), simple.has_score.tolist())
        )
        infos.update(self._fields_one_by_one(contig, name, snvs, np.flatnonzero(~placed.is_simple)))

        positions = (snvs.positions + 1).tolist()
        refs, alts = snvs.refs.tobytes().decode(), snvs.alts.tobytes().decode()
        lines = [
            f"{name}\t{positions[snv]}\t.\t{refs[snv]}\t{alts[snv]}\t.\t.\t{infos[snv]}\n"
            for snv in sorted(infos)
        ]
        return encode("".join(lines)), len(lines)

    def _every_snv(self, contig: int, exons: list[Interval]) -> Snvs:
        positions = np.concatenate([np.arange(start, end) for start, end in exons])
        refs = letters_of("".join(self._index.fetch(contig, start, end) for start, end in exons))
        base, alt = np.nonzero((refs[:, None] != _BASES) & (refs[:, None] != ord("N")))
        return Snvs((contig << CONTIG_SHIFT) + positions[base], refs[base], _BASES[alt])

    def _fields_one_by_one(self, contig: int, name: str, snvs: Snvs, chosen: Ints) -> dict[int, str]:
        """Write the fields of those chosen SNVs that have an answer, by their places."""
        first_exons, past_exons = self._index.overlaps(snvs.loci - SPLICE_SITE, snvs.loci + 1 + SPLICE_SITE)
        positions = snvs.positions + 1
        records = {}
        for snv in chosen.tolist():
            record = Record.of(name, positions.item(snv), chr(snvs.refs[snv]), chr(snvs.alts[snv]))
            exons = self._index.exons_in(first_exons.item(snv), past_exons.item(snv))
            records[snv] = MappedRecord(record, self._annotator.mapper.map(contig, record, exons))
        self._annotator.score(list(records.values()), compute=False)
        fields = {}
        for snv, mapped in records.items():
            if mapped.alleles and any(map(_has_answer, mapped.alleles[0].genes)):
                fields[snv] = self._encoder.fields(self._annotator.results(mapped), 1)
        return fields


def _has_answer(gene: GeneEntries) -> bool:
    """Say whether some entry has a score, or needs none: a lost stop, or a splice site that loses nothing."""
    if not gene.requested:
        return False
    for entry in gene.entries:
        needs_no_score = not entry.mutation and entry.effect.protein.lost is not None
        if entry.scores or (entry.isoform.is_requested and needs_no_score):
            return True
    return False
