"""Variants from a labelled VCF: with the scores that it has, or annotated here."""

import math
import re
from collections import Counter
from collections.abc import Iterator

from vcf_esm.base.files import StrPath
from vcf_esm.base.progress import log
from vcf_esm.errors import MalformedInputError, UsageError
from vcf_esm.evaluate.labels import CLASSES
from vcf_esm.evaluate.question import Question, Signed, as_fields
from vcf_esm.evaluate.score_source import ScoreSource
from vcf_esm.evaluate.variants import (
    LabelledVariant,
    LabelledVariants,
    kind_of_allele,
    points_basis,
    wanted_fields,
)
from vcf_esm.knowledge.clinvar import significance_in_words
from vcf_esm.knowledge.external import ExternalReader
from vcf_esm.pipeline.finder import RecordFinder
from vcf_esm.results.decoder import decode_allele_fields
from vcf_esm.results.fields import OWN_KEYS
from vcf_esm.results.types import AlleleResult, AlleleStatus
from vcf_esm.scoring.table import POINTS
from vcf_esm.vcf.header import Header
from vcf_esm.vcf.info import unescaped
from vcf_esm.vcf.reader import VcfReader, open_vcf
from vcf_esm.vcf.record import Record

_OLD_CODES = re.compile(r"5\W+pathogenic", re.IGNORECASE)
_MISSING = ("", ".", "NA", "nan")
Truths = dict[int, str | float]
"""By the index of the ALT."""
Results = dict[int, AlleleResult]


class _Fields:
    """The fields that a question names, or else ClinVar's as the header has them. ALTs count from 0."""

    def __init__(self, header: Header, question: Question, source: str) -> None:
        known = ExternalReader(header)
        self._info = known.info
        named = question.assay.name if question.assay else question.label
        self.truth = named or next(iter(known.clinvar_fields), "CLNSIG")
        if not self._info.find(self.truth):
            raise UsageError(
                f"{source} declares no INFO field {self.truth}: name the field with --label or --assay"
            )
        is_clinvar = self._info.find(self.truth) in known.clinvar_fields
        # Elsewhere 1 and 0 are pathogenic and benign, so ClinVar's old codes count only where declared.
        self.has_old_codes = is_clinvar and bool(_OLD_CODES.search(header.info_line(self.truth) or ""))
        # The review status is of ClinVar's label, and says nothing of another field's.
        is_reviewed = question.min_stars or (is_clinvar and not question.assay)
        self.review = known.review_field_of(self._info.find(self.truth) or "") if is_reviewed else None
        if question.min_stars and not self.review:
            raise UsageError(f"{source} declares no INFO field CLNREVSTAT")
        self._declared: dict[str, str] = {}
        names = [self.truth, self.review, question.gene, *(other.name for other in question.compare)]
        for name in filter(None, names):
            field = name if name in OWN_KEYS else self._info.find(name)
            if not field:
                raise UsageError(f"{source} declares no INFO field {name}")
            self._declared[name] = field

    def value(self, record: Record, name: str, alt: int) -> str | None:
        """Read a field: empty if missing, and None if it does not say which of several ALTs it is about."""
        text, is_own = self._info.value(record, self._declared[name], alt + 1)
        # SnpSift declares one value for each ALT, and gives dbNSFP's for each transcript.
        is_list = len(record.alts) == 1 and self._info.numbers.get(self._declared[name]) == "A"
        return unescaped(text) if is_own or is_list else None

    def numbers(self, record: Record, name: str, alt: int) -> set[float]:
        """Read a field's numbers, of which dbNSFP gives one for each transcript. Raises ValueError."""
        text = self.value(record, name, alt) or ""
        try:
            numbers = {float(part) for part in re.split("[,&|;]", text) if part not in _MISSING}
        except ValueError:
            raise ValueError(f"{name}={text[:40]} is not a number") from None
        return set(filter(math.isfinite, numbers))


def read_labelled_vcf(path: StrPath, question: Question, source: ScoreSource) -> LabelledVariants:
    """Read the labelled alleles of a VCF, with their scores."""
    with open_vcf(path) as reader:
        header = reader.header
        info = _Fields(header, question, str(path))
        found = LabelledVariants(str(path), info.truth, question.assay, list(question.compare))
        if info.review:
            log.info(f"Labels are from {info.truth}, and their review status is from {info.review}.")
        labelled = list(_labelled(reader, question, info, found.left_out))
    if source.is_needed(header):
        results = _computed(path, [record for record, _ in labelled], source, found)
        found.model, heads = source.scorer.model.name, set(source.scorer.heads)
        is_aligned = source.scorer.second_stage is not None
    else:
        results = [_written(record, found.source) for record, _ in labelled]
        found.model, heads = header.provenance()["model"].rpartition(" (")[0], source.heads_in(header)
        is_aligned = "alignments" in header.provenance()
    found.add_training(source.scorer, heads, is_aligned=is_aligned)
    _keep_scored(labelled, results, info, question, found)
    return found


def _computed(
    path: StrPath, records: list[Record], source: ScoreSource, found: LabelledVariants
) -> list[Results]:
    def key(record: Record) -> tuple[object, ...]:
        return record.contig, record.position, record.ref, *record.alts

    results: dict[tuple[object, ...], Results] = {key(record): {} for record in records}
    with open_vcf(path) as reader:
        annotator = source.annotator(reader.header)
        # The model is spared the records that no figure would use.
        finder = RecordFinder(reader, annotator.mapper, wanted=lambda record: key(record) in results)
        for batch in annotator.scored(finder):
            for mapped in batch:
                results[key(mapped.record)] = {one.number - 1: one for one in annotator.results(mapped)}
    found.notes += annotator.warnings
    return [results[key(record)] for record in records]


def _written(record: Record, source: str) -> Results:
    try:
        return {alt: result for alt, result in enumerate(decode_allele_fields(record)) if result}
    except ValueError as error:
        raise MalformedInputError(f"{source}, {record.contig}:{record.position}: {error}") from None


def _labelled(
    reader: VcfReader, question: Question, info: _Fields, left_out: Counter[str]
) -> Iterator[tuple[Record, Truths]]:
    """The records that have a usable label or measurement. The other alleles are counted in `left_out`."""
    for block in reader.blocks():
        for row in range(len(block)):
            record = Record(block.line(row))
            truths: Truths = {}
            try:
                for alt in range(len(record.alts)):
                    truth = _truth(info, record, alt, question)
                    if isinstance(truth, str) and truth not in CLASSES:
                        left_out[truth] += 1
                    else:
                        truths[alt] = truth
                        for other in question.compare:
                            info.numbers(record, other.name, alt)
            except ValueError as error:
                raise block.fault(row, str(error)) from None
            if truths:
                yield record, truths


def _truth(info: _Fields, record: Record, alt: int, question: Question) -> str | float:
    key = info.truth
    text = info.value(record, key, alt)
    if text is None:
        return f"{key} does not say which ALT it describes"
    if question.assay:
        values = info.numbers(record, key, alt)
        if len(values) == 1:
            return values.pop()
        return "several measurements" if values else "no measurement"
    review = info.review and info.value(record, info.review, alt)
    return question.classify(significance_in_words(text) if info.has_old_codes else text, review or "")


def _keep_scored(
    labelled: list[tuple[Record, Truths]],
    results: list[Results],
    info: _Fields,
    question: Question,
    found: LabelledVariants,
) -> None:
    wanted = question.own_scores()
    several: Counter[Signed] = Counter()
    for (record, truths), by_alt in zip(labelled, results, strict=True):
        for alt, truth in truths.items():
            result = by_alt.get(alt)
            if result is None:
                found.left_out["no score: in no CDS of the reference"] += 1
                continue
            own, scores = as_fields(result.scores), wanted_fields(result.scores, wanted)
            if not scores:
                found.left_out["none of --scores" if own else f"no score: {result.status}"] += 1
                continue
            others = {}
            for other in found.compare:
                values = {own[other.name]} if other.name in own else info.numbers(record, other.name, alt)
                if values:
                    others[other.name] = max(values) if other.high_is_damaging else min(values)
                if len(values) > 1:
                    several[other] += 1
            gene = result.gene
            if question.gene and question.gene != "ESM_GENE":
                gene = info.value(record, question.gene, alt) or ""
            is_inferred = result.status == AlleleStatus.INFERRED
            found.kept.append(
                LabelledVariant(
                    name=f"{record.contig}:{record.position} {record.ref}>{record.alts[alt]}",
                    gene=gene,
                    kind=kind_of_allele(own, record.ref, record.alts[alt], is_inferred=is_inferred),
                    truth=truth,
                    scores=scores,
                    others=others,
                    nmd=result.nmd,
                    symbol=result.gene,
                    # A sequence finds a training protein even where its gene has been renamed.
                    protein=result.change.sequence if result.change else "",
                    points=result.scores.get(POINTS),
                    points_basis=points_basis(result.scores),
                )
            )
    for other, count in several.items():
        found.notes.append(
            f"{other.name} has several values for {count:,} variants; the most damaging is used."
        )
