"""ClinVar's words, as it and the tools that copy it write them."""

import re
from functools import lru_cache
from urllib.parse import unquote

from vcf_esm.base.tables import MISSING
from vcf_esm.base.text import printable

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
_PATHOGENIC = re.compile(r"(?<!non[- ])pathogenic(?!ity)", re.IGNORECASE)


def unescaped(text: str) -> str:
    """ANNOVAR writes a comma as `\\x2c`, and the specification as `%2C`."""
    return unquote(text.replace("\\x", "%"))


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


def calls_pathogenic(significance: str) -> bool:
    """Pathogenic or likely pathogenic, alone or among other terms."""
    return bool(_PATHOGENIC.search(significance))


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
