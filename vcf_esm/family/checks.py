"""Checks parentage, duplicates and sex against the pedigree, from the VCFs' own genotypes."""

from collections.abc import Iterable, Sequence
from functools import cache
from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vcf_esm.family.pedigree import Family, Sex
from vcf_esm.family.ploidy import sex_specific_region
from vcf_esm.family.results import CheckKind, Measure, Outcome, SampleCheck
from vcf_esm.family.snv_sample import ABSENT, WEAK, Genotypes, Snvs, SnvSample, contig_of, window_of
from vcf_esm.reference.contigs import canonical_name
from vcf_esm.vcf.block import Block, Numbers
from vcf_esm.vcf.header import decode

MIN_SITES = 100
MIN_HOMOZYGOTES = 30
"""With fewer, as in a VCF of rare variants, even strangers have no opposite homozygotes."""
MIN_CONFLICTS = 5
"""Fewer conflicting sites than this may all be wrong calls, or lie under one deletion."""
MAX_OPPOSITE_HOMOZYGOTES = 0.01
# The shares of missing homozygotes up to which parentage passes, and from which it fails.
MISSING_IN_COVERED_WINDOWS = 0.005, 0.015
MISSING_ANYWHERE = 0.015, 0.05
_MIN_SITES_IN_WINDOWS = 1000
_MIN_HOMOZYGOTES_OF_ONE = 60
MIN_SHARED_VARIANTS = 0.15
MIN_SAME_GENOTYPES = 0.9

MIN_SITES_ON_X = 50
MALE_HETEROZYGOSITY = 0.25
FEMALE_HETEROZYGOSITY = 0.45
_SURELY_MALE_HETEROZYGOSITY = 0.1
"""Above this, the daughter of related parents can look male on X, so Y must agree."""
_MIN_SITES_ON_Y = 5
_MALE_Y_TO_X = 0.1
"""Someone with this many calls on Y for each one on X is not taken for female, whatever X shows."""

_AUTOSOMES = {str(number): number for number in range(1, 23)}
_X, _Y = 23, 24


class _Pair(NamedTuple):
    """Two people's genotypes at every site that either has."""

    sites: Numbers
    one: Genotypes
    other: Genotypes


class SampleChecker:
    """Give it every block of every input VCF, and then ask for each family's checks."""

    def __init__(self, families: Iterable[Family], assembly: str | None) -> None:
        self._with_relatives: set[str] = set()
        self._with_sex: set[str] = set()
        for family in families:
            if family.relatives:
                self._with_relatives.update(person.name for person in family.members)
            self._with_sex.update(person.name for person in family.members if person.sex)
        self._assembly = assembly
        self._autosomes = SnvSample()
        self._sex_chromosomes = SnvSample()
        # The probands of one family ask for the same checks.
        self._snvs_of = cache(self._autosomes.snvs_of)
        self._parentage = cache(self._check_parentage)
        self._duplicate = cache(self._check_duplicate)

    def add(self, block: Block, samples: Sequence[str]) -> None:
        """Take in a block of the VCF whose header names these `samples`."""
        if not len(block) or not (self._with_relatives or self._with_sex):
            return
        contigs = self._contig_numbers(block)
        for sample, names, is_wanted in (
            (self._autosomes, self._with_relatives, contigs < _X),
            (self._sex_chromosomes, self._with_sex, contigs >= _X),
        ):
            columns = {name: place for place, name in enumerate(samples) if name in names}
            if columns and is_wanted.any():
                sample.add(block, contigs * is_wanted, columns)

    def checks(self, family: Family) -> tuple[SampleCheck, ...]:
        """Check a family's members. Two who are different people are listed only if one is the proband."""
        names = [person.name for person in family.members]
        checks = []
        for person in family.members:
            checks += [self._parentage(person.name, parent) for parent in person.parents if parent in names]
        for pair in combinations(names, 2):
            check = self._duplicate(*sorted(pair))
            if check.outcome is Outcome.FAILED or family.proband.name in pair:
                checks.append(check._replace(samples=pair))
        checks += [self._check_sex(person.name, person.sex) for person in family.members if person.sex]
        return tuple(checks)

    def _contig_numbers(self, block: Block) -> Numbers:
        """Number each row's contig, with 0 for those of no use: other contigs, and what X and Y share."""
        names, lengths = block.contig_runs()
        numbers = np.repeat([_contig_number(name) for name in names], lengths)
        for name, number in (("X", _X), ("Y", _Y)):
            region = sex_specific_region(name, self._assembly)
            is_shared = (block.positions < region.start) | (block.positions >= region.stop)
            numbers[(numbers == number) & is_shared] = 0
        return numbers

    def _pair(self, one: str, other: str) -> _Pair:
        first, second = self._snvs_of(one), self._snvs_of(other)
        if np.array_equal(first.sites, second.sites):
            return _Pair(first.sites, first.genotypes, second.genotypes)
        sites = np.union1d(first.sites, second.sites)
        return _Pair(sites, _spread(first, sites), _spread(second, sites))

    def _check_parentage(self, child: str, parent: str) -> SampleCheck:
        pair = self._pair(child, parent)
        method = _opposite_homozygotes if _has_reference_calls(pair) else _missing_homozygotes
        finding = method(pair)
        if finding.outcome is Outcome.NOT_CHECKED:
            finding = _too_few_shared_variants(pair) or finding
        return finding.as_check(CheckKind.PARENTAGE, child, parent)

    def _check_duplicate(self, one: str, other: str) -> SampleCheck:
        pair = self._pair(one, other)
        first, second = _comparable(pair)
        # Sites where both are homozygous are the same in strangers too.
        is_informative = (first == 1) | (second == 1)
        sites = _count(is_informative)
        finding = _Finding(Outcome.NOT_CHECKED, None, sites, Measure.SAME_GENOTYPES)
        if sites >= MIN_SITES:
            same = _count(is_informative & (first == second)) / sites
            outcome = Outcome.FAILED if same >= MIN_SAME_GENOTYPES else Outcome.PASSED
            finding = finding._replace(outcome=outcome, measure=same)
        return finding.as_check(CheckKind.DUPLICATE, one, other)

    def _check_sex(self, name: str, stated: Sex) -> SampleCheck:
        snvs = self._sex_chromosomes.snvs_of(name)
        contigs = contig_of(snvs.sites)
        on_x = snvs.genotypes[(contigs == _X) & (snvs.genotypes > 0)]
        sites_on_y = _count((contigs == _Y) & (snvs.genotypes > 0))
        finding = _Finding(Outcome.NOT_CHECKED, None, len(on_x), Measure.HETEROZYGOUS_X)
        if len(on_x) < MIN_SITES_ON_X:
            return finding.as_check(CheckKind.SEX, name)

        heterozygosity = _count(on_x == 1) / len(on_x)
        outcome = Outcome.NOT_CHECKED
        if heterozygosity >= FEMALE_HETEROZYGOSITY and sites_on_y < _MALE_Y_TO_X * len(on_x):
            outcome = Outcome.PASSED if stated is Sex.FEMALE else Outcome.FAILED
        elif heterozygosity <= MALE_HETEROZYGOSITY and stated is Sex.MALE:
            outcome = Outcome.PASSED
        elif heterozygosity <= _SURELY_MALE_HETEROZYGOSITY or (
            heterozygosity <= MALE_HETEROZYGOSITY and sites_on_y >= _MIN_SITES_ON_Y
        ):
            outcome = Outcome.FAILED
        return finding._replace(outcome=outcome, measure=heterozygosity).as_check(CheckKind.SEX, name)


class _Finding(NamedTuple):
    outcome: Outcome
    measure: float | None
    sites: int
    method: Measure

    def as_check(self, kind: CheckKind, *samples: str) -> SampleCheck:
        return SampleCheck(kind, samples, self.outcome, self.measure, self.sites, self.method)


def _opposite_homozygotes(pair: _Pair) -> _Finding:
    """A parent and child share an allele at every site, so neither is `0/0` where the other is `1/1`."""
    one, other = _comparable(pair)
    heterozygous = _count(one == 1) + _count(other == 1)
    if heterozygous < MIN_SITES:
        return _Finding(Outcome.NOT_CHECKED, None, heterozygous, Measure.OPPOSITE_HOMOZYGOTES)
    opposite = _count(abs(one - other) == 2)
    measure = opposite / heterozygous
    outcome = Outcome.NOT_CHECKED
    if measure > MAX_OPPOSITE_HOMOZYGOTES and opposite >= MIN_CONFLICTS:
        outcome = Outcome.FAILED
    elif measure <= MAX_OPPOSITE_HOMOZYGOTES and _count(one == 2) + _count(other == 2) >= MIN_HOMOZYGOTES:
        outcome = Outcome.PASSED
    return _Finding(outcome, measure, heterozygous, Measure.OPPOSITE_HOMOZYGOTES)


def _missing_homozygotes(pair: _Pair) -> _Finding:
    """Check the same where a missing record stands for `0/0`, or for a site that was not covered."""
    # The two may have been sequenced with different kits. Where there are sites to spare, count only the
    # windows in which both have a call. Neighbouring variants are inherited together, so even strangers miss
    # few there, and the limits are lower.
    windows = window_of(pair.sites)
    is_covered = np.isin(windows, windows[pair.one > 0]) & np.isin(windows, windows[pair.other > 0])
    one, other = pair.one[is_covered], pair.other[is_covered]
    missing, sites = _count_missing(np.append(one, other), np.append(other, one))
    passes, fails = MISSING_IN_COVERED_WINDOWS
    if sites < _MIN_SITES_IN_WINDOWS:
        # If one was sequenced more widely, the other's sites are the fair ones.
        directions = (
            _count_missing(pair.one, pair.other),
            _count_missing(pair.other, pair.one),
        )
        missing, sites = min(directions, key=lambda counts: counts[0] / max(counts[1], 1))
        passes, fails = MISSING_ANYWHERE
    if sites < _MIN_HOMOZYGOTES_OF_ONE:
        return _Finding(Outcome.NOT_CHECKED, None, sites, Measure.MISSING_HOMOZYGOTES)
    measure = missing / sites
    outcome = Outcome.NOT_CHECKED
    if measure <= passes:
        outcome = Outcome.PASSED
    elif measure >= fails and missing >= MIN_CONFLICTS:
        outcome = Outcome.FAILED
    return _Finding(outcome, measure, sites, Measure.MISSING_HOMOZYGOTES)


def _count_missing(own: Genotypes, other: Genotypes) -> tuple[int, int]:
    """Count the homozygous calls in `own` that `other` lacks, and all of them."""
    is_homozygous = (own == 2) & (other != WEAK)
    return _count(is_homozygous & (other <= 0)), _count(is_homozygous)


def _too_few_shared_variants(pair: _Pair) -> _Finding | None:
    """A parent and child share half of their variants, even where only the rare ones were kept."""
    one, other = _comparable(pair)
    sites = min(_count(one > 0), _count(other > 0))
    shared = _count((one > 0) & (other > 0))
    if sites < MIN_SITES or shared >= MIN_SHARED_VARIANTS * sites:
        return None
    return _Finding(Outcome.FAILED, shared / sites, sites, Measure.SHARED_VARIANTS)


def _has_reference_calls(pair: _Pair) -> bool:
    """Tell whether the two were called together, so that each is `0/0` where only the other has a variant."""
    is_either_carrier = (pair.one > 0) | (pair.other > 0)
    reference = _count(is_either_carrier & ((pair.one == 0) | (pair.other == 0)))
    absent = _count(is_either_carrier & ((pair.one == ABSENT) | (pair.other == ABSENT)))
    # Two copies of one sample differ nowhere, so only the sites that neither carries show a joint VCF.
    return reference >= absent or _count((pair.one == 0) & (pair.other == 0)) > absent


def _comparable(pair: _Pair) -> tuple[Genotypes, Genotypes]:
    """Keep the sites where both genotypes are sound. Without reference calls, a missing one is `0/0`."""
    one, other = pair.one, pair.other
    if not _has_reference_calls(pair):
        one, other = np.where(one == ABSENT, 0, one), np.where(other == ABSENT, 0, other)
    is_sound = (one >= 0) & (other >= 0)
    return one[is_sound], other[is_sound]


def _spread(snvs: Snvs, sites: Numbers) -> Genotypes:
    genotypes = np.full(len(sites), ABSENT, np.int8)
    genotypes[np.searchsorted(sites, snvs.sites)] = snvs.genotypes
    return genotypes


def _count(is_counted: NDArray[np.bool_]) -> int:
    return int(np.count_nonzero(is_counted))


@cache
def _contig_number(name: bytes) -> int:
    return (_AUTOSOMES | {"X": _X, "Y": _Y}).get(canonical_name(decode(name)), 0)
