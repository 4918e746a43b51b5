"""What a run is asked for, and which alleles are worth the model's time."""

import math
import os
import re
import time
from collections.abc import Sequence
from enum import Enum, auto
from typing import Literal, TypedDict

from vcf_esm.errors import UsageError
from vcf_esm.knowledge.external import ExternalReader
from vcf_esm.knowledge.stores import Knowledge
from vcf_esm.reference.lists import Names
from vcf_esm.vcf.genotypes import carried_alts, choose_samples
from vcf_esm.vcf.header import Header
from vcf_esm.vcf.record import Record

COMMON = 0.01
"""Above this population frequency an allele comes after the rarer ones."""
IsoformChoice = Literal["all", "primary", "reporting"]
_SECONDS = {"s": 1, "m": 60, "h": 3600}
_AMOUNT_AND_UNIT = r"(\d{1,9}(?:\.\d+)?) ?(h(?:ours?|rs?)?|m(?:in(?:ute)?s?)?|s(?:ec(?:ond)?s?)?) ?"


class Limits(TypedDict, total=False):
    """Keywords that narrow a run. Each is the option of that name, and None is its default."""

    genes: Names | None
    """Score only these genes: a file, text such as `TP53,BRCA1`, or the names."""
    regions: Names | None
    """Score only these regions: a BED file, or text such as `chr17:7668402-7687550`."""
    transcripts: Names | None
    """The lab's reporting transcripts."""
    isoforms: IsoformChoice | None
    """`all`, `primary` or `reporting`."""
    max_frequency: float | None
    """The model does not run for commoner alleles, unless ClinVar has them as pathogenic."""
    frequency_fields: Sequence[str] | None
    """Fields that hold a population frequency, beside the usual ones."""
    samples: Sequence[str] | None
    """The model runs only for what these samples carry."""
    time_limit: str | float | None
    """Seconds, or text such as `20m`. After that time the model starts no batch."""


def files_among(limits: Limits) -> list[Names]:
    """The files that the limits name. A list can be typed out instead, and then it is no file."""
    lists = (limits.get("genes"), limits.get("regions"), limits.get("transcripts"))
    # Path's own methods raise on a long list of names.
    return [name for name in lists if isinstance(name, str | os.PathLike) and os.path.exists(name)]  # noqa: PTH110


def refuse_limits_on_alleles(limits: Limits, remedy: str) -> None:
    """Refuse the limits that choose among a VCF's alleles, in a run that reads no VCF."""
    if limits.get("max_frequency") is not None or limits.get("frequency_fields") or limits.get("samples"):
        raise UsageError(
            f"--max-frequency, --frequency-field and --sample choose among the alleles of a VCF, {remedy}"
        )


def deadline_of(limits: Limits) -> float:
    """Give the end of the time limit by `time.monotonic`, for a run that starts now."""
    limit = limits.get("time_limit")
    if limit is None:
        return math.inf
    seconds = _seconds_in(limit) if isinstance(limit, str) else limit
    return time.monotonic() + seconds


def _seconds_in(time_limit: str) -> float:
    text = time_limit.strip().lower()
    if not re.fullmatch(f"(?:{_AMOUNT_AND_UNIT})+", text):
        raise UsageError(f"--time-limit {time_limit}: write a number with s, m or h, such as 20m")
    return sum(float(amount) * _SECONDS[unit[0]] for amount, unit in re.findall(_AMOUNT_AND_UNIT, text))


class Rarity(Enum):
    """An allele's place in the model's queue."""

    RARE = auto()
    COMMON = auto()
    LEFT_OUT = auto()
    """By `--max-frequency` or `--sample`."""


class WorkFilter:
    """Decides which alleles of one VCF the model may run for, and which of them come first."""

    def __init__(self, header: Header, name: str, limits: Limits, knowledge: Knowledge) -> None:
        self.external = ExternalReader(header, limits.get("frequency_fields") or (), knowledge)
        self._max_frequency = limits.get("max_frequency")
        self.external.check_limit(self._max_frequency, name)
        wanted = limits.get("samples")
        self._samples = choose_samples(header.samples, wanted, name) if wanted else None

    def rarity(self, record: Record, alt_number: int) -> Rarity:
        if self._samples and alt_number not in carried_alts(record, self._samples.values()):
            return Rarity.LEFT_OUT
        if not self.external.has_frequencies:
            return Rarity.RARE
        known = self.external.read_rarity(record, alt_number)
        if known.is_commoner_than(self._max_frequency):
            return Rarity.LEFT_OUT
        return Rarity.COMMON if known.is_commoner_than(COMMON) else Rarity.RARE

    def describe_sources(self) -> str:
        """Name the fields and stores that `--max-frequency` reads."""
        used = self.external.fields_used
        return ", ".join([*used.get("frequency", []), *used.get("ClinVar", [])])
