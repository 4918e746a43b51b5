"""Variants from a labelled VCF: with the scores that it has, or annotated here."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from vcf_esm.base.files import StrPath
from vcf_esm.base.progress import log
from vcf_esm.errors import MalformedInputError, UsageError
from vcf_esm.evaluate import variants as kinds
from vcf_esm.evaluate.labels import CLASSES
from vcf_esm.evaluate.question import PATH_FIELD, Question, Signed, as_fields
from vcf_esm.evaluate.variants import LabelledVariant, LabelledVariants
from vcf_esm.knowledge.clinvar import significance_in_words, unescaped
from vcf_esm.knowledge.external import ExternalReader
from vcf_esm.pipeline.annotator import Annotator
from vcf_esm.pipeline.entry import records_of
from vcf_esm.pipeline.finder import RecordFinder
from vcf_esm.reference.lists import Names
from vcf_esm.reference.source import Reference
from vcf_esm.results.decoder import decode_allele_fields
from vcf_esm.results.fields import OWN_KEYS
from vcf_esm.results.types import AlleleResult, AlleleStatus
from vcf_esm.scoring.scorer import Scorer
from vcf_esm.scoring.table import POINTS
from vcf_esm.vcf.header import Header
from vcf_esm.vcf.reader import VcfReader, open_vcf
from vcf_esm.vcf.record import Record

_OLD_CODES = re.compile(r"5\W+pathogenic", re.IGNORECASE)
_MISSING = ("", ".", "NA", "nan")
Truths = dict[int, str | float]
"""By the index of the ALT."""
Results = dict[int, AlleleResult]


@dataclass(frozen=True)
class ScoreSource:
    reference: Reference
    scorer: Scorer
    transcripts: Names | None
    insist_on_model: bool

    def is_needed(self, header: Header) -> bool:
        made = header.provenance()
        if "model" not in made or self.reference.is_given or self.transcripts is not None:
            return True
        is_same = any(one in made["model"] for one in self.scorer.model.identities) and self.heads_in(
            header
        ) == set(self.scorer.heads)
        return self.insist_on_model and not is_same

    def heads_in(self, header: Header) -> set[str]:
        """Those of the scorer's heads that gave the file its scores."""
        listed = header.provenance().get("heads", "").split(", ")
        return {field for field, head in self.scorer.heads.items() if f"{field} {head.kind.head}" in listed}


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
        for name in filter(
            None, [self.truth, self.review, question.gene, *(o.name for o in question.compare)]
        ):
            if not (field := name if name in OWN_KEYS else self._info.find(name)):
                raise UsageError(f"{source} declares no INFO field {name}")
            self._declared[name] = field

    def value(self, record: Record, name: str, alt: int) -> str | None:
        """Empty if missing; None if the field does not say which of several ALTs it is about."""
        text, is_own = self._info.value(record, self._declared[name], alt + 1)
        # SnpSift declares one value for each ALT, and gives dbNSFP's for each transcript.
        is_list = len(record.alts) == 1 and self._info.numbers.get(self._declared[name]) == "A"
        return unescaped(text) if is_own or is_list else None

    def numbers(self, record: Record, name: str, alt: int) -> set[float]:
        """Several where a source such as dbNSFP gives one for each transcript. Raises ValueError."""
        text = self.value(record, name, alt) or ""
        try:
            numbers = {float(part) for part in re.split("[,&|;]", text) if part not in _MISSING}
        except ValueError:
            raise ValueError(f"{name}={text[:40]} is not a number") from None
        return set(filter(math.isfinite, numbers))


def read_labelled_vcf(path: StrPath, question: Question, source: ScoreSource) -> LabelledVariants:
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

    annotator = Annotator(source.reference, source.scorer, None, {"transcripts": source.transcripts})
    results: dict[tuple[object, ...], Results] = {key(record): {} for record in records}
    with open_vcf(path) as reader:
        # The model is spared the records that no figure would use.
        finder = RecordFinder(reader, annotator.mapper, wanted=lambda record: key(record) in results)
        for batch in annotator.scored(finder):
            for mapped in records_of(batch):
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
    if (text := info.value(record, key, alt)) is None:
        return f"{key} does not say which ALT it describes"
    if question.assay:
        values = info.numbers(record, key, alt)
        return values.pop() if len(values) == 1 else "several measurements" if values else "no measurement"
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
            own = as_fields(result.scores) if result else {}
            if not result or not (scores := {name: own[name] for name in wanted if name in own}):
                status = result.status if result else "in no CDS of the reference"
                found.left_out["none of --scores" if own else f"no score: {status}"] += 1
                continue
            listed = {
                other: {own[other.name]} if other.name in own else info.numbers(record, other.name, alt)
                for other in found.compare
            }
            several.update(other for other, values in listed.items() if len(values) > 1)
            is_own_gene = question.gene in (None, "ESM_GENE")
            found.kept.append(
                LabelledVariant(
                    f"{record.contig}:{record.position} {record.ref}>{record.alts[alt]}",
                    result.gene if is_own_gene else info.value(record, question.gene or "", alt) or "",
                    kinds.INFERRED if result.status == AlleleStatus.INFERRED else _kind(own, record, alt),
                    truth,
                    scores,
                    {
                        other.name: max(values) if other.high_is_damaging else min(values)
                        for other, values in listed.items()
                        if values
                    },
                    result.nmd,
                    result.gene,
                    # A sequence finds a training protein even where its gene has been renamed.
                    result.change.sequence if result.change else "",
                    # Without PATH, its points would be taken for those of ESM1b's LLR.
                    result.scores.get(POINTS) if PATH_FIELD in scores or PATH_FIELD not in own else None,
                )
            )
    found.notes += [
        f"{other.name} has several values for {count:,} variants; the most damaging is used."
        for other, count in several.items()
    ]


def _kind(scores: dict[str, float], record: Record, alt: int) -> str:
    # A scored change lies within one exon, so the alleles' lengths tell how the coding length changes.
    kind, growth = kinds.kind_of_scores(scores), len(record.alts[alt]) - len(record.ref)
    if kind == kinds.TRUNCATING:
        return kinds.FRAMESHIFT if growth % 3 else kinds.STOP_GAIN
    return kinds.SUBSTITUTIONS if kind == kinds.IN_FRAME and not growth else kind
