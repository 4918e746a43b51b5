"""Population frequencies that another tool wrote into a VCF."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from vcf_esm.errors import UsageError
from vcf_esm.knowledge import field_names as names
from vcf_esm.knowledge.field_names import matching
from vcf_esm.knowledge.frequencies import FEWEST_ALLELES, Doubt, Frequency, are_founder_groups
from vcf_esm.vcf.header import Header
from vcf_esm.vcf.info import AltInfo, InfoFields, numbers_in

_SHORTEST_STRUCTURAL = 50
_MEASURES = {"af", "aaf", "faf", "freq", "frequency"}
_HOMOZYGOTES = {"nhomalt", "nhom", "hom", "homalt", "homozygotes"}
_GROUPS = {"pop", "pops", "group"}
_HIGHEST_GROUP = {"popmax", "grpmax"}
_PASSING = {"", "PASS", "MISSING", "0", "FALSE"}


class _Field(NamedTuple):
    """A frequency's field, and those beside it that say how far it can be trusted."""

    name: str
    is_structural: bool
    allele_number: str | None
    filter: str | None
    group: str | None
    homozygotes: str | None


class FrequencyFields:
    """The usual surveys' fields that a header declares, and those that the user adds."""

    def __init__(self, header: Header, info: InfoFields, added: Sequence[str]) -> None:
        chosen = [*_surveys(header, info.names), *(_declared(info, name) for name in added)]
        self.names = list(dict.fromkeys(chosen))
        self._fields = [_with_companions(name, info.names) for name in self.names]

    def read(self, alt: AltInfo) -> list[Frequency]:
        found = []
        for field in self._fields:
            # VEP gives a small variant the frequency of any structural variant that covers it.
            if field.is_structural and not _is_structural(alt):
                continue
            text, is_own = alt.value(field.name)
            values = []
            if text and (is_own or (len(alt.record.alts) == 1 and _is_structural(alt))):
                values = [value for value in numbers_in(text) if 0 <= value <= 1]
            if values:
                # A structural variant gets a value for each one that it overlaps, and may be the rarest.
                value = min(values) if len(values) > 1 and _is_structural(alt) else max(values)
                found.append(Frequency(value, field.name, _doubt(field, alt), _count(field.homozygotes, alt)))
            elif not is_own:
                found.append(Frequency(None, field.name, Doubt.UNCLEAR))
        return found


def _doubt(field: _Field, alt: AltInfo) -> Doubt:
    if field.filter and (alt.has_flag(field.filter) or _names_a_failure(alt.value(field.filter).text)):
        return Doubt.FAILED_SITE
    alleles = _count(field.allele_number, alt)
    if alleles is not None and alleles < FEWEST_ALLELES:
        return Doubt.FEW_ALLELES
    if field.group and are_founder_groups(alt.value(field.group).text):
        return Doubt.FOUNDER_GROUP
    return Doubt.NONE


def _names_a_failure(filters: str) -> bool:
    return not _PASSING.issuperset(re.split("[,&|]", filters.upper()))


def _count(field: str | None, alt: AltInfo) -> int | None:
    if field is None:
        return None
    text, is_own = alt.value(field)
    # A site has one allele number for all of its ALTs, and no one count of homozygotes.
    if not is_own and not _words(field).isdisjoint(_HOMOZYGOTES):
        return None
    return max((int(value) for value in numbers_in(text) if value >= 0), default=None)


def _is_structural(alt: AltInfo) -> bool:
    return not alt.bases.isalpha() or abs(len(alt.bases) - len(alt.record.ref)) >= _SHORTEST_STRUCTURAL


def _surveys(header: Header, fields: list[str]) -> list[str]:
    fields = [field for field in fields if "Type=Integer" not in (header.info_line(field) or "")]
    # In INFO a plain AF is the caller's count of its own samples. In VEP's entries it is 1000 Genomes'.
    surveys = set(matching(fields, names.FREQUENCY))
    whole = [field for field in fields if field in surveys or field.endswith("/AF")]
    if len(whole) > len(matching(whole, names.STRUCTURAL_FREQUENCY)):
        return whole
    return [*whole, *matching(fields, names.FREQUENCY_OF_ANY_GROUP)]


def _declared(info: InfoFields, name: str) -> str:
    if field := info.find(name):
        return field
    message = f"--frequency-field: the VCF declares no {name}"
    likely = [field for field in info.names if re.search("AF|FREQ", field, re.IGNORECASE)]
    if likely:
        message += f"; it has {', '.join(likely)}"
    raise UsageError(message)


def _with_companions(name: str, fields: list[str]) -> _Field:
    """A companion shares the frequency's name: `gnomAD_AN` and `gnomAD_FILTER` go with `gnomAD_AF`."""
    survey = _words(name) - _MEASURES

    def companion(kind: set[str], optional: set[str]) -> str | None:
        shared = {}
        for field in fields:
            words = _words(field)
            rest = words - kind - optional
            if words & kind and rest and rest <= survey and field != name:
                shared[field] = len(rest)
        return max(shared, key=shared.__getitem__, default=None)

    group = companion(_GROUPS, _MEASURES)
    if group is None and survey & _HIGHEST_GROUP:
        # gnomAD names the group in the field that lacks the measure: `grpmax` beside `AF_grpmax`.
        group = next((field for field in fields if _words(field) == survey and field != name), None)
    return _Field(
        name,
        is_structural=bool(matching([name], names.STRUCTURAL_FREQUENCY)),
        allele_number=companion({"an"}, set()),
        filter=companion({"filter", "filters", "flt"}, _MEASURES),
        group=group,
        homozygotes=companion(_HOMOZYGOTES, {"ac", "n", "num", "alt", "count"}),
    )


def _words(field: str) -> set[str]:
    return set(re.split("[_.]", field.rpartition("/")[2].lower()))
