"""Other predictors' scores, where a VCF has them."""

import re
from typing import NamedTuple

from vcf_esm.knowledge import field_names as names
from vcf_esm.knowledge.field_names import matching
from vcf_esm.vcf.info import AltInfo, InfoFields, numbers_in

SPLICE_AI = "SpliceAI"
# Where a tool packs all of SpliceAI's parts into one, the whole numbers are distances.
_SPLICE_AI_DISTANCE = re.compile(r"(?<=[&|])-?\d+(?![\d.])")


class Predictor(NamedTuple):
    name: str
    field_pattern: str
    cutoff: float
    """The score from which it is usually read as damaging."""
    highest_score: float


PREDICTORS = (
    Predictor("REVEL", names.REVEL, 0.5, 1),
    Predictor("AlphaMissense", names.ALPHA_MISSENSE, 0.564, 1),
    Predictor("CADD", names.CADD, 20, 99),
    Predictor(SPLICE_AI, names.SPLICE_AI, 0.5, 1),
)


class PredictorScore(NamedTuple):
    """The highest score that a predictor gives an allele, on any transcript."""

    name: str
    score: float
    cutoff: float

    @property
    def is_damaging(self) -> bool:
        return self.score >= self.cutoff


class PredictorFields:
    def __init__(self, info: InfoFields) -> None:
        values = [field for field in info.names if field not in info.columns]
        found = {predictor: matching(values, predictor.field_pattern) for predictor in PREDICTORS}
        self._fields = {predictor: fields for predictor, fields in found.items() if fields}
        self.names = {predictor.name: fields for predictor, fields in self._fields.items()}
        """The fields of each predictor that the header declares."""

    def read(self, alt: AltInfo) -> tuple[PredictorScore, ...]:
        found = []
        for predictor, fields in self._fields.items():
            values = [alt.value(field) for field in fields]
            if predictor.name == SPLICE_AI:
                # A score that may be another ALT's still points to a site that is worth a look.
                text = _SPLICE_AI_DISTANCE.sub("", ",".join(value.text for value in values))
            else:
                # With one ALT, several values are those of its transcripts.
                is_only_alt = len(alt.record.alts) == 1 and alt.old_label is None
                text = ",".join(value.text for value in values if value.is_own or is_only_alt)
            scores = [score for score in numbers_in(text) if 0 <= score <= predictor.highest_score]
            if scores:
                found.append(PredictorScore(predictor.name, max(scores), predictor.cutoff))
        return tuple(found)
