"""Reads symbolic alleles and breakends: what each one is, and where it lies, whichever caller wrote it."""

import re
from enum import Enum, auto
from typing import NamedTuple

from vcf_esm.base.text import number, whole_number
from vcf_esm.vcf.record import Record

# gVCFs and pileups write "any other allele" in these ways.
_NO_ALLELE = ("<NON_REF>", "<*>", "<X>")
_STRUCTURAL = re.compile(r"[A-Z]*<.*>[A-Z]*|.*[\[\]].*|\.[A-Z]+|[A-Z]+\.")
_MATE = re.compile(r"[\[\]](.+):(\d{1,12})[\[\]]")
_DEPTH_KEYS = {"CN", "SM", "NDC", "RD_CN"}
_JUNCTION_KEYS = {"SR", "RV", "DV", "SR_GT"}


class StructuralType(Enum):
    DELETION = auto()
    DUPLICATION = auto()
    """A gain that is only presumed to lie in tandem."""
    TANDEM_DUPLICATION = auto()
    DISPERSED_DUPLICATION = auto()
    """The copy lies elsewhere, or is inverted, and so is not spliced in."""
    COPY_NUMBER = auto()
    """A `<CNV>` that is not known to be a loss or a gain, or that is each in different samples."""
    LOH = auto()
    """Loss of heterozygosity with the usual number of copies. It changes no gene."""
    BREAKS = auto()
    """An inversion or a breakend. It changes only the genes that a break splits."""
    NO_END = auto()
    """A span whose END and SVLEN are missing or impossible, or contradict each other."""
    OTHER = auto()
    """An insertion, a repeat or a complex event."""

    @property
    def is_gain(self) -> bool:
        return self in _GAINS


_GAINS = (
    StructuralType.DUPLICATION,
    StructuralType.TANDEM_DUPLICATION,
    StructuralType.DISPERSED_DUPLICATION,
)
# The first that fits the name between the angle brackets decides. Subtypes follow a colon.
_TYPES_BY_NAME = {
    re.compile(f"({names})(:.*)?"): kind
    for names, kind in {
        "DEL|CN0|(CNV:)?LOSS": StructuralType.DELETION,
        "DUP:TANDEM|TDUP": StructuralType.TANDEM_DUPLICATION,
        "DUP:(DISPERSED|INT|INV).*|IDUP|INVDUP": StructuralType.DISPERSED_DUPLICATION,
        "CNV:TR": StructuralType.OTHER,
        "(CNV:|CN)?LOH|ROH|AOH": StructuralType.LOH,
        # <CN2> counts the copies on one haplotype. Callers disagree on what <CN1> counts.
        r"DUP|CN[2-9]|CN\d\d+|(CNV:)?GAIN": StructuralType.DUPLICATION,
        "CNV|CN1": StructuralType.COPY_NUMBER,
        "INV": StructuralType.BREAKS,
    }.items()
}


class StructuralAllele(NamedTuple):
    type: StructuralType
    start: int
    """From 0. An allele with no span of its own covers the base at POS."""
    end: int
    is_precise: bool = False
    """Whether its ends are known to the base."""
    breaks: tuple[int, ...] = ()
    """For `BREAKS`: the bases, from 0, before which this record cuts the chromosome."""
    rearranged: tuple[int, int] | None = None
    """For `BREAKS`: the stretch between the two ends, if both lie on this contig."""


def structural_alleles(record: Record) -> dict[int, StructuralAllele]:
    """Read a record's structural ALTs, by their number from 1.

    Where the ALT leaves the type to the samples' columns, as `<CNV>` does, it has the type on which all its
    carriers agree. For what one person has, ask `allele_in_sample`.
    """
    stated = _stated_alleles(record)
    alleles = dict(stated)
    for alt_number, allele in stated.items():
        if not _depends_on_sample(allele, stated):
            continue
        types = set()
        for values in record.sample_values():
            types.add(_type_in_sample(record, alt_number, stated, values, normal_copies=None))
        carried = [kind for kind in types if kind]
        if len(carried) == 1:
            alleles[alt_number] = allele._replace(type=carried[0])
    return alleles


def allele_in_sample(
    record: Record, alt_number: int, place: int, normal_copies: int | None = None
) -> StructuralAllele | None:
    """Read what an ALT is in the sample at this place, from 0. No other sample's column counts.

    `normal_copies` is how many copies the person should have there; leave it out if their sex is unknown.
    Returns None if the ALT is not structural. It does not say whether the sample carries the ALT.
    """
    alleles = _stated_alleles(record)
    allele = alleles.get(alt_number)
    if allele is None or not _depends_on_sample(allele, alleles):
        return allele
    (values,) = record.sample_values([place])
    own_type = _type_in_sample(record, alt_number, alleles, values, normal_copies)
    return allele._replace(type=own_type or allele.type)


def _stated_alleles(record: Record) -> dict[int, StructuralAllele]:
    """Read the ALTs from the columns that all samples share."""
    alleles = {}
    for alt_number, written in enumerate(record.alts, 1):
        alt = written.upper()
        if alt.isalpha() or alt in _NO_ALLELE or not _STRUCTURAL.fullmatch(alt):
            continue
        if "<" not in alt or "[" in alt or "]" in alt or alt.startswith(("<BND", "<TRA", "<CTX")):
            alleles[alt_number] = _breakend(record, written)
        elif alt.startswith("<") and alt.endswith(">") and not alt.startswith("<INS"):
            alleles[alt_number] = _span(record, alt_number, alt[1:-1])
        else:
            alleles[alt_number] = StructuralAllele(StructuralType.OTHER, record.position - 1, record.position)
    return alleles


def _breakend(record: Record, alt: str) -> StructuralAllele:
    position = record.position
    # The base at POS stands on the side of the break that is kept.
    cut = position - 1 if alt[0] in "[]." else position
    if mate := _MATE.search(alt):
        mate_contig, mate_position = mate[1], whole_number(mate[2])
    else:
        mate_contig = record.value("CHR2")
        mate_position = whole_number(record.value("POS2") or record.value("END2") or record.value("END"))
    rearranged = None
    if mate_contig == record.contig and mate_position:
        rearranged = min(cut, mate_position), max(cut, mate_position)
    return StructuralAllele(
        StructuralType.BREAKS, position - 1, position, breaks=(cut,), rearranged=rearranged
    )


def _span(record: Record, alt_number: int, name: str) -> StructuralAllele:
    kind = _stated_type(record, alt_number, name)
    start = record.position
    lengths = _stated_lengths(record, alt_number)
    if not lengths or max(lengths) > 2 * min(lengths) + 1:
        if kind not in (StructuralType.OTHER, StructuralType.LOH):
            kind = StructuralType.NO_END
        return StructuralAllele(kind, start - 1, start)
    end = start + lengths[0]
    if kind is StructuralType.BREAKS:
        return StructuralAllele(kind, start, end, breaks=(start, end), rearranged=(start, end))
    is_precise = len(set(lengths)) == 1 and _has_exact_ends(record, alt_number, name)
    return StructuralAllele(kind, start, end, is_precise)


def _stated_lengths(record: Record, alt_number: int) -> list[int]:
    """The possible lengths that END and SVLEN give, in that order."""
    by_end = (whole_number(record.value("END")) or 0) - record.position
    by_length = abs(whole_number(_own_value(record, "SVLEN", alt_number)) or 0)
    if by_length and "," in (record.value("SVLEN") or ""):
        # A record has one END, which is its longest allele's.
        return [by_length]
    return [length for length in (by_end, by_length) if length > 0]


def _stated_type(record: Record, alt_number: int, name: str) -> StructuralType:
    kind = _type_named(name)
    if kind is StructuralType.COPY_NUMBER:
        kind = _type_of_cnv(record, alt_number)
    # DRAGEN and Canvas write LOH as a loss of one haplotype and a gain of the other, and say so in the ID.
    events = record.id.upper().split(":")
    if "LOH" in events or "CNLOH" in events or ("GAINLOH" in events and kind is StructuralType.DELETION):
        return StructuralType.LOH
    if kind is StructuralType.DUPLICATION and "J" in _own_value(record, "SVCLAIM", alt_number):
        # A duplication that claims its junction joins the end of the span to its start.
        return StructuralType.TANDEM_DUPLICATION
    return kind


def _type_named(name: str) -> StructuralType:
    for pattern, kind in _TYPES_BY_NAME.items():
        if pattern.fullmatch(name):
            return kind
    return StructuralType.OTHER


def _type_of_cnv(record: Record, alt_number: int) -> StructuralType:
    """Read what INFO says of a `<CNV>`."""
    if record.has_flag("LOH"):
        return StructuralType.LOH
    # INFO's CN counts one haplotype from VCF 4.4 on, and both before. So 1 and 2 say nothing for sure.
    copies = read_copy_number(_own_value(record, "CN", alt_number))
    if copies == 0:
        return StructuralType.DELETION
    if copies is not None and copies > 2:
        return StructuralType.DUPLICATION
    kind = _type_named((record.value("SVTYPE") or "").upper())
    return StructuralType.COPY_NUMBER if kind is StructuralType.OTHER else kind


def _has_exact_ends(record: Record, alt_number: int, name: str) -> bool:
    if record.has_flag("IMPRECISE") or whole_number(record.value("SVINSLEN")):
        return False
    # Within a stretch of homology, every placement of the ends gives the same chromosome.
    homology = whole_number(record.value("HOMLEN")) or 0
    for key in ("CIPOS", "CIEND", "CILEN"):
        offsets = (record.value(key) or "").split(",")
        if any(abs(number(offset) or 0) > homology for offset in offsets):
            return False
    return not _is_from_read_depth(record, alt_number, name)


def _is_from_read_depth(record: Record, alt_number: int, name: str) -> bool:
    if claim := _own_value(record, "SVCLAIM", alt_number):
        return "J" not in claim
    if record.has_flag("PRECISE") or not _JUNCTION_KEYS.isdisjoint(record.format_keys):
        return False
    return (
        name.startswith("CN")
        or name.endswith(":COVERAGE")
        or record.value("SVTYPE") == "CNV"
        or record.value("ALGORITHMS") == "depth"
        or not _DEPTH_KEYS.isdisjoint(record.format_keys)
    )


def _depends_on_sample(allele: StructuralAllele, alleles: dict[int, StructuralAllele]) -> bool:
    if allele.type is StructuralType.COPY_NUMBER:
        return True
    types = {other.type for other in alleles.values()}
    has_loss_and_gain = StructuralType.DELETION in types and not types.isdisjoint(_GAINS)
    return has_loss_and_gain and (allele.type is StructuralType.DELETION or allele.type.is_gain)


def _type_in_sample(
    record: Record,
    alt_number: int,
    alleles: dict[int, StructuralAllele],
    values: dict[str, str],
    normal_copies: int | None,
) -> StructuralType | None:
    """Returns None if the sample's column shows no sign of the ALT."""
    allele = alleles[alt_number]
    called = {whole_number(text) for text in re.split("[/|]", values.get("GT", "."))}
    copies = read_copy_number(values.get("CN"))
    possible_normals = _normal_copies(record) if normal_copies is None else {normal_copies}
    if allele.type is StructuralType.COPY_NUMBER:
        if alt_number not in called and None not in called:
            return None
        return _type_by_copies(copies, possible_normals, is_called=alt_number in called)
    if alt_number not in called:
        return None
    # A loss on one haplotype and a gain of the same span on the other leave the person with two copies.
    opposite = [other for n, other in alleles.items() if n in called and other.end == allele.end]
    has_loss = any(other.type is StructuralType.DELETION for other in opposite)
    has_gain = any(other.type.is_gain for other in opposite)
    is_net_gain = allele.type.is_gain and copies is not None and copies > max(possible_normals)
    if has_loss and has_gain and not is_net_gain:
        return StructuralType.LOH
    return allele.type


def _type_by_copies(copies: int | None, normals: set[int], *, is_called: bool) -> StructuralType | None:
    if copies is None:
        return StructuralType.COPY_NUMBER if is_called else None
    if copies in normals:
        if not is_called:
            return None
        if normals == {2}:
            return StructuralType.LOH
        # The caller saw a change, so this number is not the person's normal one.
        normals = normals - {copies}
    if not normals:
        return StructuralType.COPY_NUMBER
    return StructuralType.DELETION if copies < min(normals) else StructuralType.DUPLICATION


def _normal_copies(record: Record) -> set[int]:
    """The numbers of copies that are normal on the record's contig, in one sex or the other."""
    name = record.contig.upper().removeprefix("CHR")
    if name == "X" or name.startswith("NC_000023"):
        return {1, 2}
    if name == "Y" or name.startswith("NC_000024"):
        return {0, 1}
    return {2}


def read_copy_number(text: str | None) -> int | None:
    """Round a CN, which some callers write as a fraction."""
    value = number(text)
    return None if value is None else round(value)


def _own_value(record: Record, key: str, alt_number: int) -> str:
    """Get an ALT's value from an INFO field that has one for each ALT, or one for all."""
    values = (record.value(key) or "").split(",")
    value = values[alt_number - 1] if len(values) == len(record.alts) else values[0]
    return "" if value == "." else value.strip()
