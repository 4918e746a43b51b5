"""What other tools wrote about an allele: its population frequency, ClinVar's word, and predicted effects."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from vcf_esm.base.text import number
from vcf_esm.effects.sequences import common_prefix
from vcf_esm.errors import UsageError
from vcf_esm.knowledge import field_names as names
from vcf_esm.knowledge.clinvar import calls_pathogenic, in_words, read_stars, significance_in_words, unescaped
from vcf_esm.knowledge.field_names import matching
from vcf_esm.vcf.header import Header
from vcf_esm.vcf.info import AltValue, InfoFields, RecordInfo
from vcf_esm.vcf.record import Record

HIGH = "HIGH"
_IMPACTS = (HIGH, "MODERATE", "LOW", "MODIFIER", "")
# For entries that give no impact: the starts of VEP's terms for HIGH, and of ANNOVAR's for the same.
_HIGH_TERMS = (
    *("transcript_ablation", "splice_acceptor_v", "splice_donor_v", "stop_gained", "frameshift", "stop_lost"),
    *("start_lost", "splicing", "stopgain", "stoploss", "startloss"),
)
_SPLICE_SITE = re.compile(r"splice_(donor|acceptor)_variant")
_FLANK = re.compile(r"(up|down)stream|intergenic")
# Where a tool packs all of SpliceAI's parts into one, the whole numbers are distances.
_SPLICE_AI_DISTANCE = re.compile(r"(?<=[&|])-?\d+(?![\d.])")
_SEPARATORS = re.compile("[,&|;]")


class ExternalAnnotations(NamedTuple):
    frequency: float | None = None
    frequency_field: str = ""
    frequency_is_unclear: bool = False
    """The record may have one, which cannot be matched to this ALT."""
    clinvar: str = ""
    clinvar_review: str = ""
    clinvar_is_of_site: bool = False
    """The record has, or had, several ALTs, and the status may be another one's."""
    genes: tuple[str, ...] = ()
    """The symbols and IDs that the tools give it, the most affected gene's first."""
    consequence: str = ""
    """The terms of the gravest entry, joined by `&`."""
    impact: str = ""
    """Of that entry: `HIGH`, `MODERATE`, `LOW` or `MODIFIER`."""
    consequence_field: str = ""
    splice_ai: float | None = None
    """The highest of SpliceAI's delta scores."""

    @property
    def gene(self) -> str:
        return self.genes[0] if self.genes else ""

    @property
    def is_called_pathogenic(self) -> bool:
        return calls_pathogenic(self.clinvar)

    def is_commoner_than(self, limit: float | None) -> bool:
        """An allele with no frequency is rare, and one that ClinVar calls pathogenic counts as rare."""
        return limit is not None and (self.frequency or 0) > limit and not self.is_called_pathogenic

    @property
    def stars(self) -> int | None:
        with suppress(ValueError):
            return read_stars(self.clinvar_review)
        return None

    @property
    def splice_site(self) -> str:
        """VEP's or SnpEff's term, if it places the allele in a splice donor or acceptor."""
        return found[0] if (found := _SPLICE_SITE.search(self.consequence)) else ""


class _Prediction(NamedTuple):
    consequence: str = ""
    impact: str = ""
    field: str = ""
    genes: Sequence[str] = ()


class ExternalReader:
    def __init__(self, header: Header, frequency_fields: Sequence[str] = ()) -> None:
        self.info = InfoFields(header)
        fields = [field for field in self.info.names if not field.startswith("ESM")]
        parts = [field for field in fields if "/" in field]
        self.frequency_fields = [self._declared(name) for name in frequency_fields] or _surveys(
            header, fields
        )
        self.clinvar_fields = matching(fields, *names.SIGNIFICANCE)
        self.review_fields = matching(fields, *names.REVIEW)
        self._reviews = {field: self.review_field_of(field) for field in self.clinvar_fields}
        self.splice_ai_fields = [f for f in matching(fields, names.SPLICE_AI) if f not in self.info.columns]
        self.consequence_fields = matching(fields, names.CONSEQUENCE)
        self._impact_fields = matching(parts, names.IMPACT)
        self._places = {
            field: self._places_beside(field) for field in self.consequence_fields if field in parts
        }
        beside = {field.partition("/")[0] for field in self._places}
        self._other_gene_fields = [
            field
            for field in matching([*fields, "GENEINFO"], *names.GENE)
            if field.partition("/")[0] not in beside
        ]

    @property
    def fields_used(self) -> dict[str, list[str]]:
        """By what they give, for a command to tell its user."""
        used = {
            "frequency": self.frequency_fields,
            "ClinVar": [*self.clinvar_fields, *self.review_fields],
            "consequence": [*self.consequence_fields, *self._impact_fields],
            "SpliceAI": self.splice_ai_fields,
        }
        return {subject: fields for subject, fields in used.items() if fields}

    @property
    def telling_words(self) -> list[bytes]:
        """A record holds one of these if it is pathogenic, HIGH, or 0.5 or more by SpliceAI."""
        words = [f"{field}=" for field in (*self.clinvar_fields, *self.splice_ai_fields) if "/" not in field]
        if self.clinvar_fields:
            words += ["athogenic", "ATHOGENIC"]
        if self.consequence_fields:
            has_impacts = len(self._impact_fields) == len(self.consequence_fields)
            words += [HIGH] if has_impacts else [HIGH, *_HIGH_TERMS]
        if self.splice_ai_fields:
            is_packed = any("DS_" not in field.upper() for field in self.splice_ai_fields)
            starts = ("0.5", "0.6", "0.7", "0.8", "0.9", "1.0")
            words += [mark + start for mark in ("|&" if is_packed else "|") for start in starts]
        return [word.encode() for word in words]

    def review_field_of(self, label_field: str) -> str | None:
        """The one whose name starts most like the label's, as two copies of ClinVar may differ in age."""
        if label_field.upper().endswith("CLIN_SIG"):
            # VEP pools all submissions, and ClinVar's stars are for its verdict on them.
            return None
        return max(self.review_fields, key=lambda field: common_prefix(field, label_field), default=None)

    def check_limit(self, max_frequency: float | None, source: str) -> None:
        if max_frequency is not None and not 0 <= max_frequency <= 1:
            raise UsageError("--max-frequency is a share from 0 to 1, such as 0.01 for 1%")
        if max_frequency is not None and not self.frequency_fields:
            raise UsageError(
                f"--max-frequency: {source} declares no known population frequency, such as "
                "gnomAD_AF. Name its field with --frequency-field. A caller's own AF is not one."
            )

    def read_rarity(
        self, record: Record, alt_number: int, label_before_split: str | None = None
    ) -> ExternalAnnotations:
        """Only the frequency and ClinVar's word, which is quicker than `read`."""
        info = self.info.of(record)
        frequency, frequency_field, is_unclear = None, "", False
        for field in self.frequency_fields:
            text, is_own = info.value(field, alt_number, label_before_split)
            is_unclear |= not is_own
            highest = _highest(text) if text and is_own else None
            if highest is not None and (frequency is None or (highest, field) > (frequency, frequency_field)):
                frequency, frequency_field = highest, field
        clinvar_field, clinvar = _first(info, self.clinvar_fields, alt_number, label_before_split)
        review_field = self._reviews.get(clinvar_field)
        review = info.value(review_field, alt_number, label_before_split) if review_field else AltValue()
        return ExternalAnnotations(
            frequency,
            frequency_field,
            is_unclear and frequency is None,
            significance_in_words(clinvar.text),
            in_words(review.text),
            not clinvar.is_own,
        )

    def read(
        self, record: Record, alt_number: int, label_before_split: str | None = None
    ) -> ExternalAnnotations:
        """`label_before_split` is what our entries call the ALT, if the record was split since."""
        has_genes = any(field.partition("/")[0] in record.info for field in self._other_gene_fields)
        if not (has_genes or self.consequence_fields or self.splice_ai_fields):
            return self.read_rarity(record, alt_number, label_before_split)
        info, alt = self.info.of(record), (alt_number, label_before_split)
        predictions = sorted(self._predictions(info, *alt), key=_mildness)
        gravest = predictions[0] if predictions else _Prediction()
        genes = [gene for prediction in predictions for gene in prediction.genes]
        for field in self._other_gene_fields:
            listed = _SEPARATORS.split(unescaped(info.value(field, *alt).text))
            genes += [gene.partition(":")[0] for gene in listed]
        splicing = [info.value(field, *alt) for field in self.splice_ai_fields]
        return self.read_rarity(record, *alt)._replace(
            genes=tuple(dict.fromkeys(filter(None, genes))),
            consequence=gravest.consequence,
            impact=gravest.impact,
            consequence_field=gravest.field,
            splice_ai=_highest(_SPLICE_AI_DISTANCE.sub("", ",".join(value.text for value in splicing))),
        )

    def _predictions(self, info: RecordInfo, alt_number: int, label: str | None) -> Iterator[_Prediction]:
        for field in self.consequence_fields:
            if field not in self._places:
                text, is_own = info.value(field, alt_number, label)
                if text and is_own:
                    terms = _SEPARATORS.sub("&", unescaped(text))
                    yield _Prediction(terms, _impact_of(terms), field)
                continue
            place, impact_place, gene_places = self._places[field]
            for entry in info.entries(field.partition("/")[0], alt_number, label) or ():
                stated = "" if impact_place is None else entry[impact_place]
                impact = stated if stated and stated in _IMPACTS else _impact_of(entry[place])
                yield _Prediction(entry[place], impact, field, [entry[each] for each in gene_places])

    def _places_beside(self, field: str) -> tuple[int, int | None, list[int]]:
        """Where an entry has its consequence, its impact and its gene's names."""
        key, _, part = field.partition("/")
        columns = self.info.columns[key]
        impacts = [columns[name] for name in matching(columns, names.IMPACT)]
        genes = [columns[name] for name in matching(columns, *names.GENE[:2])]
        return columns[part], next(iter(impacts), None), genes

    def _declared(self, name: str) -> str:
        if field := self.info.find(name):
            return field
        likely = ", ".join(field for field in self.info.names if re.search("AF|FREQ", field, re.IGNORECASE))
        raise UsageError(
            f"--frequency-field: the VCF declares no {name}" + f"; it has {likely}" * bool(likely)
        )


def _surveys(header: Header, fields: list[str]) -> list[str]:
    fields = [field for field in fields if "Type=Integer" not in (header.info_line(field) or "")]
    # In INFO a plain AF is the caller's count of its own samples. In VEP's entries it is 1000 Genomes'.
    surveys = set(matching(fields, names.FREQUENCY))
    whole = [field for field in fields if field in surveys or field.endswith("/AF")]
    return whole or matching(fields, names.FREQUENCY_OF_ANY_GROUP)


def _first(
    info: RecordInfo, fields: Iterable[str], alt_number: int, label: str | None
) -> tuple[str, AltValue]:
    for field in fields:
        if (found := info.value(field, alt_number, label)).text:
            return field, found
    return "", AltValue()


def _highest(text: str) -> float | None:
    values = map(number, _SEPARATORS.split(unescaped(text)))
    return max((value for value in values if value is not None and 0 <= value <= 1), default=None)


@lru_cache(1024)
def _impact_of(consequence: str) -> str:
    return HIGH if any(term.startswith(_HIGH_TERMS) for term in consequence.split("&")) else ""


def _mildness(prediction: _Prediction) -> tuple[int, bool, bool, bool]:
    return (*_mildness_of_terms(prediction.consequence, prediction.impact), not any(prediction.genes[:1]))


@lru_cache(1024)
def _mildness_of_terms(terms: str, impact: str) -> tuple[int, bool, bool]:
    return _IMPACTS.index(impact), not _SPLICE_SITE.search(terms), bool(_FLANK.search(terms))
