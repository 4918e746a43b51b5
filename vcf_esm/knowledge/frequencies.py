"""Population frequencies, and when one cannot be trusted to call an allele common."""

import re
from collections.abc import Sequence
from enum import Enum
from typing import NamedTuple

FEWEST_ALLELES = 2000
"""ClinGen asks for this many observed alleles before a frequency counts as benign evidence."""
# gnomAD leaves these out of its highest group: Amish, Ashkenazi, Finnish, Middle Eastern and unassigned.
_FOUNDER_GROUP = re.compile(r"(?<![a-z])(ami|asj|fin|mid|oth|remaining)(?![a-z])", re.IGNORECASE)


class Doubt(Enum):
    """Why the frequency that is shown, or the lack of one, is not the whole story."""

    NONE = ""
    FEW_ALLELES = "few alleles"
    FAILED_SITE = "failed site"
    FOUNDER_GROUP = "founder group"
    UNCLEAR = "unclear"
    """The record has a frequency, which cannot be matched to this ALT."""
    NOT_KEPT = "not kept"
    """The allele is far from any exon, where the store has no allele of 0.0001 or less. It is that rare."""


class Frequency(NamedTuple):
    """What one source says of an allele."""

    value: float | None
    source: str
    doubt: Doubt = Doubt.NONE
    homozygotes: int | None = None


class Rarity(NamedTuple):
    """What all sources say together. `ExternalAnnotations` describes the fields."""

    frequency: float | None = None
    frequency_source: str = ""
    trusted_frequency: float | None = None
    frequency_doubt: Doubt = Doubt.NONE
    homozygotes: int | None = None


def combine(frequencies: Sequence[Frequency]) -> Rarity:
    """Show the highest frequency, and trust the highest that is in no doubt."""
    if len(frequencies) == 1 and frequencies[0].doubt is Doubt.NONE:
        only = frequencies[0]
        return Rarity(only.value, only.source, only.value, only.doubt, only.homozygotes)
    shown = trusted = homozygotes = None
    source, doubt = "", Doubt.NONE
    for each in frequencies:
        if each.homozygotes is not None and each.doubt is not Doubt.FAILED_SITE:
            homozygotes = max(homozygotes or 0, each.homozygotes)
        if each.value is None:
            if shown is None and doubt is Doubt.NONE:
                doubt = each.doubt
            continue
        if each.doubt is Doubt.NONE:
            trusted = max(trusted or 0.0, each.value)
        if shown is None or each.value > shown or (each.value == shown and each.doubt is Doubt.NONE):
            shown, source, doubt = each.value, each.source, each.doubt
    return Rarity(shown, source, trusted, doubt, homozygotes)


def are_founder_groups(text: str) -> bool:
    """Whether every group in a list such as `gnomADe_FIN&gnomADg_ASJ` is one."""
    return all(_FOUNDER_GROUP.search(group) for group in re.split("[,&|]", text))
