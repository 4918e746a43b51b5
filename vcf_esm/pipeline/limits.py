"""What a run is asked for, and which alleles are worth the model's time."""

import math
import os
import re
import time
from collections.abc import Sequence
from typing import Literal, TypedDict

from vcf_esm.errors import UsageError
from vcf_esm.knowledge.external import ExternalReader
from vcf_esm.pipeline.entry import Allele
from vcf_esm.reference.lists import Names
from vcf_esm.vcf.genotypes import carried_alts, choose_samples
from vcf_esm.vcf.header import Header
from vcf_esm.vcf.record import Record

COMMON = 0.01
"""Above this population frequency an allele comes after the rarer ones."""
IsoformChoice = Literal["all", "primary", "reporting"]
_SECONDS = {"s": 1, "m": 60, "h": 3600}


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
    """The fields that hold a population frequency."""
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
    """By `time.monotonic`, for a run that starts now."""
    limit = limits.get("time_limit")
    if not isinstance(limit, str):
        return math.inf if limit is None else time.monotonic() + limit
    part = r"(\d{1,9}(?:\.\d+)?) ?(h(?:ours?|rs?)?|m(?:in(?:ute)?s?)?|s(?:ec(?:ond)?s?)?) ?"
    if not re.fullmatch(f"(?:{part})+", text := limit.strip().lower()):
        raise UsageError(f"--time-limit {limit}: write a number with s, m or h, such as 20m")
    return time.monotonic() + sum(
        float(amount) * _SECONDS[unit[0]] for amount, unit in re.findall(part, text)
    )


class WorkFilter:
    """The limits on the model's work that depend on one VCF."""

    def __init__(self, header: Header, name: str, limits: Limits) -> None:
        self.known = ExternalReader(header, limits.get("frequency_fields") or ())
        self._most = limits.get("max_frequency")
        self.known.check_limit(self._most, name)
        wanted = limits.get("samples")
        self._samples = choose_samples(header.samples, wanted, name) if wanted else None

    def is_common(self, record: Record, allele: Allele) -> bool | None:
        """None if the model is not to run for the allele."""
        if self._samples and allele.number not in carried_alts(record, self._samples.values()):
            return None
        if not self.known.frequency_fields:
            return False
        known = self.known.read_rarity(record, allele.number)
        return None if known.is_commoner_than(self._most) else known.is_commoner_than(COMMON)
