"""The three classes of an evaluation, from a classification or from 1 and 0."""

import re
from functools import lru_cache

from vcf_esm.base.tables import MISSING
from vcf_esm.knowledge.clinvar import Significance, classify, read_terms

PATHOGENIC, BENIGN, UNCERTAIN = "pathogenic", "benign", "VUS"
CLASSES = (PATHOGENIC, BENIGN, UNCERTAIN)
NO_LABEL, CONFLICTING, NOT_A_CLASS = "no label", "conflicting labels", "label is not a class of pathogenicity"
UNKNOWN = "label not understood"

_NUMBER = re.compile(r"[-+]?\d+([.,]\d+)?")
_BOOLEANS = {"true": PATHOGENIC, "false": BENIGN}
_MEANINGS = {
    Significance.PATHOGENIC: PATHOGENIC,
    Significance.LIKELY_PATHOGENIC: PATHOGENIC,
    Significance.BENIGN: BENIGN,
    Significance.LIKELY_BENIGN: BENIGN,
    Significance.UNCERTAIN: UNCERTAIN,
    Significance.CONFLICTING: CONFLICTING,
    Significance.OTHER: NOT_A_CLASS,
}


@lru_cache(4096)
def read_label(text: str) -> str:
    """Give one of `CLASSES`, or else the reason to leave the variant out. Raises ValueError."""
    text = text.lower().strip()
    if text in MISSING or text == "?":
        return NO_LABEL
    if text in _BOOLEANS:
        return _BOOLEANS[text]
    if _NUMBER.fullmatch(text):
        number = float(text.replace(",", "."))
        if number not in (0, 1):
            # In the five classes, 1 is benign: reading on would turn the labels round.
            raise ValueError(
                f"the label '{text[:20]}' is neither 1 (pathogenic) nor 0 (benign). Write the five classes "
                "as 'class 1' to 'class 5', and give measurements with --assay"
            )
        return PATHOGENIC if number else BENIGN
    terms = read_terms(text)
    if not terms or Significance.UNKNOWN in terms:
        return f"{UNKNOWN}: {text[:40]!r}"
    return _MEANINGS[classify(text)]
