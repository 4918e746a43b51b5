"""What the user wants measured: the truth, the scores, and which end of each is damaging."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

from vcf_esm.errors import UsageError
from vcf_esm.evaluate.labels import CLASSES, read_label
from vcf_esm.knowledge.clinvar import read_stars
from vcf_esm.scoring.table import SCORES, Score, Scores


class Signed(NamedTuple):
    """A predictor or an assay: a column or INFO field of numbers, and which end of it is damaging."""

    name: str
    high_is_damaging: bool

    @classmethod
    def parse(cls, text: str) -> Self:
        """Read `REVEL:high` or `SIFT:low`."""
        name, _, end = text.rpartition(":")
        if not name.strip() or end.strip().lower() not in ("high", "low"):
            name = name or text
            raise UsageError(
                f"say which end of '{name}' is damaging: write {name}:high (as for REVEL or CADD) "
                f"or {name}:low (as for SIFT, or an assay of function)"
            )
        return cls(name.strip(), end.strip().lower() == "high")

    @classmethod
    def of(cls, score: Score) -> Self:
        """Describe one of our own scores."""
        return cls(score.field, score.high_is_damaging)

    @property
    def sign(self) -> int:
        """The factor after which higher is worse."""
        return 1 if self.high_is_damaging else -1

    @property
    def damaging_end(self) -> str:
        return "high" if self.high_is_damaging else "low"

    def __str__(self) -> str:
        return f"{self.name} ({self.damaging_end} is damaging)"


LLR, INDEL, STOP, PATH_FIELD = "ESM_LLR", "ESM_INDEL", "ESM_STOP", "ESM_PATH"
OWN_SCORES = {score.field: score for score in SCORES.values() if not score.is_evidence}
"""By their INFO names."""


def as_fields(scores: Scores) -> dict[str, float]:
    """Give our scores the names and values of their INFO fields."""
    return {key: own.field_value(scores[own.name]) for key, own in OWN_SCORES.items() if own.name in scores}


@dataclass(frozen=True)
class Question:
    """What to evaluate: the truth, the scores and their rivals. Each attribute is the option of that name."""

    label: str | None = None
    assay: Signed | None = None
    compare: Sequence[Signed] = ()
    gene: str | None = None
    min_stars: int | None = None
    scores: Sequence[str] = ()

    def __post_init__(self) -> None:
        if self.label and self.assay:
            raise UsageError("give --label or --assay, not both")
        if self.assay and self.min_stars:
            raise UsageError("--min-stars is for clinical labels, not for --assay")
        if len({other.name for other in self.compare}) < len(self.compare):
            raise UsageError("--compare names one score twice")
        self.own_scores()

    def own_scores(self) -> list[str]:
        """The INFO names of the scores that are wanted."""
        names = {
            alias.lower(): name
            for name, score in OWN_SCORES.items()
            for alias in (name, name.removeprefix("ESM_"), score.name)
        }
        if unknown := [name for name in self.scores if name.lower() not in names]:
            raise UsageError(f"--scores has no '{unknown[0]}': use {', '.join(OWN_SCORES)}")
        wanted = {names[name.lower()] for name in self.scores}
        return [name for name in OWN_SCORES if name in wanted or not wanted]

    def classify(self, label: str, review: str) -> str:
        """Give one of `CLASSES`, or else the reason to leave the variant out. Raises ValueError."""
        meaning = read_label(label)
        if meaning not in CLASSES or self.min_stars == 0:
            return meaning
        stars = read_stars(review)
        if stars is None:
            return "no review status" if self.min_stars else meaning
        fewest = self.min_stars or 1
        if stars < fewest:
            return f"review status below --min-stars {fewest}"
        return meaning
