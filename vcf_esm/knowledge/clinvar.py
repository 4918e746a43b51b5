"""The one parser of ClinVar's words, as ClinVar, the tools that copy it and people write them."""

import re
from enum import Enum
from functools import lru_cache
from typing import NamedTuple

from vcf_esm.base.tables import MISSING
from vcf_esm.base.text import printable
from vcf_esm.vcf.info import unescaped

# Its VCFs used these codes and abbreviations until 2017.
_CODES = {
    "0": "Uncertain significance",
    "1": "not provided",
    "2": "Benign",
    "3": "Likely benign",
    "4": "Likely pathogenic",
    "5": "Pathogenic",
    "6": "drug response",
    "7": "histocompatibility",
    "255": "other",
}
_STARS = {
    "(practice )?guideline|prof$": 4,
    "reviewed by expert panel|exp$": 3,
    "criteria provided multiple submitters|mult$": 2,
    "criteria provided|single$|conf$": 1,
    "no |not$|flagged submission": 0,
}
_SUBMISSIONS = re.compile(r"([^|&;()]+)\((\d{1,6})\)")


class Significance(Enum):
    PATHOGENIC = "pathogenic"
    LIKELY_PATHOGENIC = "likely pathogenic"
    UNCERTAIN = "uncertain"
    CONFLICTING = "conflicting"
    LIKELY_BENIGN = "likely benign"
    BENIGN = "benign"
    OTHER = "other"
    """No class of pathogenicity, such as a risk factor or a drug response."""
    UNKNOWN = "unknown"
    """Words that are not understood."""

    @property
    def is_pathogenic(self) -> bool:
        return self in _PATHOGENIC

    @property
    def is_benign(self) -> bool:
        return self in _BENIGN


_PATHOGENIC = (Significance.PATHOGENIC, Significance.LIKELY_PATHOGENIC)
_BENIGN = (Significance.BENIGN, Significance.LIKELY_BENIGN)
_TERMS = {
    Significance.PATHOGENIC: r"pathogenic|pv?|class 5",
    Significance.LIKELY_PATHOGENIC: r"(likely|probabl[ey]) pathogenic|lpv?|plp|class 4",
    Significance.BENIGN: r"benign|non pathogenic|bv?|class 1",
    Significance.LIKELY_BENIGN: r"(likely|probabl[ey]) (benign|non pathogenic)|lbv?|blb|class 2",
    Significance.UNCERTAIN: r"vo?us( high| mid| low)?|class 3|uncertain"
    r"|(variant of )?(uncertain|unknown)( clinical)? significance",
    Significance.CONFLICTING: r"conflicting.*",
    # ClinVar appends these to a class, or gives them alone.
    Significance.OTHER: r"low penetrance|risk factor|(established|likely|uncertain) risk allele"
    r"|drug response|other|association( not found)?|protective|affects|confers sensitivity"
    r"|histocompatibility|not provided|no (classification|interpretation)s? .*",
}


class ClinVar(NamedTuple):
    """ClinVar's classification of one allele."""

    significance: Significance
    words: str
    """The classification as it was written, made readable."""
    review: str = ""
    stars: int | None = None
    """None if the source gives no review status."""
    submissions: tuple[tuple[str, int], ...] = ()
    """For a conflict, how many submissions gave each class, such as `("Pathogenic", 24)`."""
    is_mostly_pathogenic: bool = False
    """A conflict in which most submissions say pathogenic or, if they are not counted, none says benign."""
    variation_id: int | None = None
    source: str = ""
    """The field or the store that it was read from."""
    is_of_site: bool = False
    """The record has, or had, several ALTs, and the classification may be another one's."""

    @property
    def is_pathogenic(self) -> bool:
        """Pathogenic or likely pathogenic, with no conflict."""
        return self.significance.is_pathogenic

    @property
    def supports_pathogenic(self) -> bool:
        """Pathogenic, likely pathogenic, or a conflict that is mostly pathogenic."""
        return self.is_pathogenic or self.is_mostly_pathogenic

    @property
    def is_benign(self) -> bool:
        return self.significance.is_benign


@lru_cache(4096)
def read_clinvar(significance: str, review: str = "", conflict: str = "", source: str = "") -> ClinVar | None:
    """Parse CLNSIG, CLNREVSTAT and CLNSIGCONF, or a tool's copies. None if there is no class."""
    words = significance_in_words(significance)
    if words.lower() in MISSING:
        return None
    try:
        stars = read_stars(review)
    except ValueError:
        stars = None
    verdict = classify(words)
    submissions: tuple[tuple[str, int], ...] = ()
    is_mostly_pathogenic = False
    if verdict is Significance.CONFLICTING:
        counted = _SUBMISSIONS.findall(unescaped(conflict))
        submissions = tuple((in_words(name), int(count)) for name, count in counted)
        is_mostly_pathogenic = _is_mostly_pathogenic(words, submissions)
    return ClinVar(verdict, words, in_words(review), stars, submissions, is_mostly_pathogenic, source=source)


def classify(text: str) -> Significance:
    """The class of a whole classification. Any mixture of pathogenic, uncertain and benign is a conflict."""
    terms = read_terms(text)
    classes = terms - {Significance.OTHER, Significance.UNKNOWN}
    if not classes:
        return Significance.OTHER if terms == {Significance.OTHER} else Significance.UNKNOWN
    if len(classes) == 1:
        return next(iter(classes))
    if classes == set(_PATHOGENIC):
        return Significance.LIKELY_PATHOGENIC
    if classes == set(_BENIGN):
        return Significance.LIKELY_BENIGN
    return Significance.CONFLICTING


@lru_cache(4096)
def read_terms(text: str) -> frozenset[Significance]:
    """The meaning of each term in text such as `Pathogenic/Likely_pathogenic|risk_factor`."""
    text = unescaped(text).lower().partition("(last reviewed")[0]
    text = re.sub(r"[_-]|\(\d+\)", " ", text)
    terms = (" ".join(part.split()) for part in re.split(r"[/|,;&]| or ", text))
    return frozenset(_meaning(term) for term in terms if term)


def _meaning(term: str) -> Significance:
    for meaning, pattern in _TERMS.items():
        if re.fullmatch(pattern, term):
            return meaning
    return Significance.UNKNOWN


def _is_mostly_pathogenic(words: str, submissions: tuple[tuple[str, int], ...]) -> bool:
    if submissions:
        pathogenic = sum(count for name, count in submissions if classify(name).is_pathogenic)
        return 2 * pathogenic > sum(count for _, count in submissions)
    terms = read_terms(words)
    return not terms.isdisjoint(_PATHOGENIC) and terms.isdisjoint(_BENIGN)


@lru_cache(1024)
def in_words(text: str) -> str:
    parts = (
        " ".join(part.replace("_", " ").split()) for part in re.split("[,&]", printable(unescaped(text)))
    )
    return ", ".join(dict.fromkeys(part for part in parts if part not in ("", ".")))


@lru_cache(1024)
def significance_in_words(text: str) -> str:
    codes = re.split("[,&|]", text)
    return in_words(",".join(_CODES[code] for code in codes) if _CODES.keys() >= set(codes) else text)


@lru_cache(256)
def read_stars(text: str) -> int | None:
    """From ClinVar's review status, or a number from 0 to 4. None if it is missing. Raises ValueError."""
    text = unescaped(text).strip().lower()
    if text in MISSING:
        return None
    if re.fullmatch(r"[0-4]([.,]0+)?", text):
        return int(text[0])
    # The old VCFs give one status for each submission.
    statuses = [" ".join(re.findall("[a-z]+", status)) for status in text.split("|")]
    for start, stars in _STARS.items():
        if any(re.match(start, status) for status in statuses):
            return stars
    raise ValueError(f"'{text[:60]}' is not a ClinVar review status, or a number of stars from 0 to 4")
