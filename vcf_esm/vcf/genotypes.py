"""The samples' columns: each one's genotype, its phase, and the reads behind it."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import islice
from sys import intern
from typing import NamedTuple

from vcf_esm.base.text import number, whole_number
from vcf_esm.errors import UsageError
from vcf_esm.vcf.callers import Convention, Format, Layout, format_of
from vcf_esm.vcf.record import Record
from vcf_esm.vcf.structural import read_copy_number, structural_alleles

HOMOZYGOUS, HETEROZYGOUS, HEMIZYGOUS, HALF_CALL = "hom", "het", "hemi", "half call"
NO_CALL, NOT_CARRIED, NO_GENOTYPE = "no call", "not carried", "no GT"
HET_OR_HOM = "het or hom"
"""It is carried, and the caller does not say on how many copies."""
NO_RECORD = "no record"
"""The sample's own VCF has no record of the site: it is absent, or the site was not covered."""

_SURE_QUALITY = 40
"""From this GQ on, PL adds nothing."""
_PASSED = ("PASS", ".", "")

_Values = dict[str, str]
_Counts = tuple[int | None, ...]


class Genotype(NamedTuple):
    alleles: tuple[int | None, ...]
    """The allele of each haplotype: 0 is REF, and None is not called. Empty if the record has no GT."""
    phase_set: str | None = None
    """Genotypes of one contig with the same set list their haplotypes in the same order. None: unphased."""

    def haplotypes(self, alt_number: int) -> set[int]:
        return {place for place, allele in enumerate(self.alleles) if allele == alt_number}

    def is_on_all_haplotypes(self, alt_number: int) -> bool:
        return set(self.alleles) == {alt_number}

    def zygosity(self, alt_number: int) -> str:
        if not self.alleles:
            return NO_GENOTYPE
        if None in self.alleles:
            return HALF_CALL if alt_number in self.alleles else NO_CALL
        if alt_number not in self.alleles:
            return NOT_CARRIED
        if len(self.alleles) == 1:
            return HEMIZYGOUS
        return HOMOZYGOUS if self.is_on_all_haplotypes(alt_number) else HETEROZYGOUS


class Call(NamedTuple):
    """What one sample's column says of one ALT."""

    sample: str
    zygosity: str
    genotype: str
    """GT as it is written."""
    depth: int | None
    alt_reads: int | None
    quality: int | None
    fraction: float | None = None
    """The ALT's share of the reads, which in the mitochondrion is its heteroplasmy."""
    alleles: tuple[int | None, ...] = ()
    """As in `Genotype`."""
    haplotypes: tuple[int, ...] = ()
    """Those that carry the ALT, in the order of `phase_set`."""
    phase_set: str | None = None
    copy_number: int | None = None
    failed_filter: str = ""
    """The sample's own FT, unless it passed."""
    phred_likelihoods: tuple[int, ...] = ()
    """PL for none, one and two copies of the ALT. It is read only where GQ leaves doubt."""

    @property
    def may_carry(self) -> bool:
        """A caller that writes no GT, as some somatic ones, leaves every sample a possible carrier."""
        return self.zygosity not in (NO_CALL, NOT_CARRIED, NO_RECORD)

    def is_in_cis(self, other: "Call") -> bool | None:
        """Whether two ALTs that a sample carries on one contig share a haplotype. None if that is unknown."""
        if not (self.haplotypes and other.haplotypes):
            return None
        if {self.zygosity, other.zygosity} & {HOMOZYGOUS, HEMIZYGOUS}:
            return True
        if self.phase_set is None or self.phase_set != other.phase_set:
            return None
        return not set(self.haplotypes).isdisjoint(other.haplotypes)


def choose_samples(samples: Sequence[str], wanted: Iterable[str], source: str) -> dict[str, int]:
    """The place, from 0, of each sample that `--sample` names; of all, if it names none."""
    places = {sample: place for place, sample in enumerate(samples)}
    if len(places) < len(samples):
        raise UsageError(f"{source} has two samples named {Counter(samples).most_common(1)[0][0]}")
    texts = [wanted] if isinstance(wanted, str) else wanted
    names = [
        name for text in texts for name in ([text] if text in places else map(str.strip, text.split(",")))
    ]
    for name in names:
        if name not in places:
            listed = ", ".join(samples[:20])
            if len(samples) > 20:
                listed += ", ..."
            raise UsageError(f"--sample: {source} has no sample {name!r}; it has {listed or 'none'}")
    return {name: places[name] for name in names} or places


def genotypes_of(record: Record) -> list[Genotype]:
    """Of every sample."""
    return [_genotype(values) for values in record.sample_values()]


def carried_alts(record: Record, places: Iterable[int]) -> set[int]:
    """List the numbers of the ALTs that any of these samples carries: all, if the record has no GT."""
    carried: set[int] = set()
    columns = list(record.sample_values(places))
    for values in columns:
        if "GT" not in values:
            return set(range(1, len(record.alts) + 1))
        alleles = _alleles(values["GT"])
        carried.update(filter(None, alleles))
        if len(columns) == 1 and set(alleles) == {None} and _is_only_samples_call(record, values):
            carried.add(1)
    return carried


def calls_of(record: Record, alt_number: int, samples: Mapping[str, int]) -> list[Call]:
    """Read what each sample's column says of one ALT. `samples` gives each one's place, from 0."""
    calls = []
    format_ = None
    may_be_alone = len(samples) == 1
    for sample, values in zip(samples, record.sample_values(samples.values()), strict=True):
        if format_ is None:
            format_ = format_of(
                tuple(values), record.alts[0].startswith("<") and record.has_flag("IMPRECISE")
            )
        call = _call(sample, values, format_, record, alt_number)
        if may_be_alone and call.zygosity in (NO_CALL, NO_GENOTYPE) and _is_only_samples_call(record, values):
            call = call._replace(zygosity=HET_OR_HOM)
        calls.append(call)
    return calls


def no_record(sample: str) -> Call:
    """Make the call of someone whose own VCF has no record of a site."""
    return Call(sample, NO_RECORD, genotype="", depth=None, alt_reads=None, quality=None)


def _call(sample: str, values: _Values, format_: Format, record: Record, alt_number: int) -> Call:
    genotype = _genotype(values)
    zygosity, haplotypes = _carriage(genotype.alleles, alt_number)
    alt_reads, all_reads = _reads(values, format_, record, alt_number)

    depth = all_reads
    for key in format_.depth_keys:
        stated = _own(values[key], record, alt_number)
        if stated is not None and stated >= 0:
            depth = int(stated)
            break

    quality = whole_number(values.get(format_.quality or ""))
    if quality == 0 and zygosity == NOT_CARRIED and not format_.rates_reference_calls:
        quality = None
    likelihoods: tuple[int, ...] = ()
    if "PL" in values and (quality is None or quality < _SURE_QUALITY):
        likelihoods = _phred_likelihoods(values["PL"], len(record.alts), alt_number)
        if likelihoods and quality is None and any(likelihoods):
            quality = sorted(likelihoods)[1]

    failed_filter = values.get("FT", "")
    return Call(
        sample=sample,
        zygosity=zygosity,
        genotype=intern(values.get("GT", "")),
        depth=depth,
        alt_reads=alt_reads,
        quality=quality,
        fraction=_fraction(values, format_, record, alt_number, alt_reads, all_reads or depth),
        alleles=genotype.alleles,
        haplotypes=haplotypes,
        phase_set=genotype.phase_set,
        copy_number=read_copy_number(values.get("CN")),
        failed_filter="" if failed_filter in _PASSED else failed_filter,
        phred_likelihoods=likelihoods,
    )


def _is_only_samples_call(record: Record, values: _Values) -> bool:
    """Tell whether a record with no genotype passed in a file of one sample, and so is that sample's.

    A `./.` is also what is left of a relative's variant when one sample is cut out of a joint VCF. So it
    counts only for a structural allele, or where reads show the ALT.
    """
    if len(record.alts) != 1 or record.failed_filters or len(list(islice(record.sample_values(), 2))) > 1:
        return False
    if record.value("AC") == "0" or _given(values, "CN") or "0" in values.get("GT", ""):
        return False
    if "GT" not in values or record.value("SVTYPE") or structural_alleles(record):
        return True
    alt_reads, _ = _reads(values, format_of(tuple(values), False), record, 1)
    return bool(alt_reads)


def _phred_likelihoods(text: str, alts: int, alt_number: int) -> tuple[int, ...]:
    """Take the best genotype of each number of copies from a diploid PL."""
    phreds = _whole_numbers(text)
    genotypes = [(first, second) for second in range(alts + 1) for first in range(second + 1)]
    if len(phreds) != len(genotypes):
        return ()
    by_copies: list[list[int]] = [[], [], []]
    for genotype, phred in zip(genotypes, phreds, strict=True):
        if phred is None:
            return ()
        by_copies[genotype.count(alt_number)].append(phred)
    best = [min(group) for group in by_copies]
    return tuple(phred - min(best) for phred in best)


@lru_cache(1024)
def _carriage(alleles: tuple[int | None, ...], alt_number: int) -> tuple[str, tuple[int, ...]]:
    genotype = Genotype(alleles)
    return genotype.zygosity(alt_number), tuple(sorted(genotype.haplotypes(alt_number)))


@lru_cache(1024)
def _alleles(text: str) -> tuple[int | None, ...]:
    return tuple(whole_number(allele) for allele in re.split("[/|]", text.lstrip("/|")))


def _genotype(values: _Values) -> Genotype:
    text = values.get("GT")
    if text is None:
        return Genotype(())
    alleles = _alleles(text)
    if "|" in text:
        names = values.get("PSL", ".").split(",")
        if len(names) == len(alleles) and set(names) != {"."}:
            return _by_phase_set_list(alleles, names)
        # From VCF 4.4 each allele has its own mark. One that is unphased has the place that the others leave.
        if text.count("/") + (text[0] not in "/|" and "/" in text) <= 1:
            return Genotype(alleles, _given(values, "PS") or _given(values, "PID") or ".")
    physical = values.get("PGT", "")
    phase_set = _given(values, "PID")
    if "|" in physical and phase_set and Counter(_alleles(physical)) == Counter(alleles):
        return Genotype(_alleles(physical), phase_set)
    return Genotype(alleles)


def _by_phase_set_list(alleles: tuple[int | None, ...], names: list[str]) -> Genotype:
    """PSL names each allele's haplotype, wherever the allele stands in GT."""
    if names.count(".") > 1:
        return Genotype(alleles)
    order = sorted(range(len(names)), key=lambda place: (names[place] == ".", names[place]))
    return Genotype(
        tuple(alleles[place] for place in order), ",".join(names[place] for place in order[:-1] or order)
    )


def _given(values: _Values, key: str) -> str:
    text = values.get(key, "")
    return "" if text == "." else text


@lru_cache(4096)
def _whole_numbers(text: str) -> _Counts:
    if text in ("", "."):
        return ()
    # Some converters write a missing count as a negative one.
    return tuple(None if part.startswith("-") else whole_number(part) for part in text.split(","))


def _reads(
    values: _Values, format_: Format, record: Record, alt_number: int
) -> tuple[int | None, int | None]:
    """Count the reads of the ALT, and those of all alleles."""
    for convention in format_.reads:
        counts = _reads_by_allele(values, convention, record)
        # A list of another length was left behind by a tool that merged or split the record.
        if len(counts) == len(record.alts) + 1:
            total = None if counts[0] is None else sum(filter(None, counts))
            return counts[alt_number], total
    return None, None


def _reads_by_allele(values: _Values, convention: Convention, record: Record) -> _Counts:
    """List the reads of REF and then of each ALT."""
    lists = [_whole_numbers(values[key]) for key in convention.keys]
    match convention.layout:
        case Layout.BY_ALLELE:
            return _added(lists)
        case Layout.REF_AND_ALTS:
            pairs = zip(lists[::2], lists[1::2], strict=True)
            return _added([(_first(ref), *alts) for ref, alts in pairs])
        case Layout.ALTS_ONLY:
            return None, *lists[0]
        case Layout.LOCAL_ALLELES if len(lists[0]) + 1 == len(lists[1]):
            by_allele = dict(zip((0, *lists[0]), lists[1], strict=True))
            return tuple(by_allele.get(allele) for allele in range(len(record.alts) + 1))
        case Layout.BY_STRAND:
            return _added([lists[0][::2], lists[0][1::2]])
        case Layout.BY_BASE:
            by_base = dict(zip("ACGT", lists, strict=True))
            return tuple(_first(by_base.get(allele, ())) for allele in (record.ref, *record.alts))
        case Layout.FIRST_TIER:
            return tuple(map(_first, lists))
    return ()


def _first(counts: _Counts) -> int | None:
    return counts[0] if counts else None


def _added(lists: Sequence[_Counts]) -> _Counts:
    """Add lists of one length, place by place."""
    if len(lists) == 1:
        return lists[0]
    if len(set(map(len, lists))) > 1:
        return ()
    return tuple(None if None in each else sum(filter(None, each)) for each in zip(*lists, strict=True))


def _own(text: str, record: Record, alt_number: int) -> float | None:
    """Read an ALT's number from a list with one for the site, or one for each ALT."""
    if "," not in text:
        return number(text)
    parts = text.split(",")
    return number(parts[alt_number - 1]) if len(parts) == len(record.alts) else None


def _fraction(
    values: _Values,
    format_: Format,
    record: Record,
    alt_number: int,
    alt_reads: int | None,
    depth: int | None,
) -> float | None:
    for key in format_.fraction_keys:
        text = values[key]
        if text.count(",") == len(record.alts) - 1:
            stated = _own(text.replace("%", "e-2"), record, alt_number)
            if stated is not None and 0 <= stated <= 1:
                return stated
    if alt_reads is None or not depth:
        return None
    return min(alt_reads / depth, 1)
