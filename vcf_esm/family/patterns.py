"""Reduces a hit or a pair to what the family's calls say of it, so that equal ones are computed once."""

from collections.abc import Iterable, Sequence
from enum import StrEnum, auto
from typing import NamedTuple

import numpy as np

from vcf_esm.family.call_likelihood import (
    DISTRUSTED,
    IRRELEVANT,
    RelativeCall,
    has_support,
    is_homoplasmic,
    is_in_every_cell,
    read_relative,
)
from vcf_esm.family.elimination import Table
from vcf_esm.family.likelihood import Batch, copies_by_state
from vcf_esm.family.pedigree import Family, Sex
from vcf_esm.family.ploidy import Chromosome, normal_copies
from vcf_esm.family.results import CheckKind, FamilyFlag, Hit, Outcome, ProbandGenotype, SampleCheck
from vcf_esm.vcf.genotypes import HEMIZYGOUS, HETEROZYGOUS, HOMOZYGOUS, NO_GENOTYPE, Call

PHASING_ERROR = 1e-4


class Site(NamedTuple):
    """The family's calls of one hit."""

    chromosome: Chromosome
    genotype: ProbandGenotype
    relatives: tuple[RelativeCall, ...]
    flags: tuple[FamilyFlag, ...] = ()
    """About the proband's own call."""
    is_in_doubt: bool = False
    """Whether the proband's own call or sex keeps every label from being firm."""

    @property
    def copies(self) -> int:
        """The proband's copies as the model holds them, in which an only copy counts as two."""
        return 1 if self.genotype is ProbandGenotype.HETEROZYGOUS else 2


class Phase(StrEnum):
    """What the proband's own calls say of a pair."""

    UNKNOWN = auto()
    READS_IN_CIS = auto()
    READS_IN_TRANS = auto()
    OVERLAPPING = auto()
    """One copy cannot hold both, as with two ALTs of one site."""
    UNDER_DELETION = auto()
    """The first is a deletion, which makes the second look homozygous."""


_CIS_AND_TRANS_WEIGHTS = {
    Phase.UNKNOWN: (1, 1),
    Phase.READS_IN_CIS: (1, PHASING_ERROR),
    Phase.READS_IN_TRANS: (PHASING_ERROR, 1),
    Phase.OVERLAPPING: (0, 1),
    Phase.UNDER_DELETION: (0, 1),
}
IN_CIS = np.zeros((4, 4, 1))
IN_CIS[0b11, 0b00] = IN_CIS[0b00, 0b11] = 1
IN_TRANS = np.zeros((4, 4, 1))
IN_TRANS[0b01, 0b10] = IN_TRANS[0b10, 0b01] = 1


class Pattern(NamedTuple):
    """The family's calls of a hit, or of a pair."""

    sites: tuple[Site, ...]
    phase: Phase = Phase.UNKNOWN


class SiteReader:
    """Reads hits for one family."""

    def __init__(self, family: Family, checks: Iterable[SampleCheck]) -> None:
        self._family = family
        checks = list(checks)
        self._distrusted = _distrusted(family, checks)
        failed = [(check.kind, check.samples) for check in checks if check.outcome is Outcome.FAILED]
        self._is_sex_in_doubt = (CheckKind.SEX, (family.proband.name,)) in failed

    def read(self, hit: Hit, is_under_deletion: bool) -> Site:
        own = hit.calls[self._family.proband.name]
        genotype, flags = self._proband_genotype(own, hit.chromosome, is_under_deletion)
        is_in_doubt = FamilyFlag.HET_ON_MALE_X in flags or own.zygosity == NO_GENOTYPE
        if self._is_sex_in_doubt and hit.chromosome in (Chromosome.X, Chromosome.Y):
            flags += (FamilyFlag.FAILED_CHECK,)
            is_in_doubt = True

        givers = transmitting_parents(self._family, hit.chromosome, genotype)
        expects_support = has_support(own)
        relatives = []
        for person in self._family.relatives:
            copies = normal_copies(hit.chromosome, person.sex)
            is_parent = person.name in (self._family.proband.father, self._family.proband.mother)
            if person.name in self._distrusted:
                relative = DISTRUSTED
            elif copies == 0:
                relative = IRRELEVANT
            else:
                is_haploid = copies == 1 or hit.chromosome in (Chromosome.Y, Chromosome.MT)
                call = hit.calls[person.name]
                may_be_mosaic = is_parent and is_in_every_cell(own)
                relative = read_relative(call, hit.chromosome, is_haploid, may_be_mosaic, expects_support)
            if is_parent and person.name not in givers and relative.copies is None:
                # A son's X owes nothing to his father, so a doubt about the father's call is none here.
                relative = IRRELEVANT
            relatives.append(relative)
        return Site(hit.chromosome, genotype, tuple(relatives), flags, is_in_doubt)

    def has_parent_without(self, site: Site) -> bool:
        """Tell whether a parent is called without the allele."""
        calls = zip(self._family.relatives, site.relatives, strict=True)
        return any(
            call.is_called_absent and person.name in self._family.proband.parents for person, call in calls
        )

    def _proband_genotype(
        self, call: Call, chromosome: Chromosome, is_under_deletion: bool
    ) -> tuple[ProbandGenotype, tuple[FamilyFlag, ...]]:
        """Take the proband's call as true. Its quality is weighed apart."""
        sex = self._family.proband.sex
        if chromosome is Chromosome.MT:
            if is_homoplasmic(call):
                return ProbandGenotype.HOMOPLASMIC, ()
            return ProbandGenotype.HETEROPLASMIC, ()
        if chromosome is Chromosome.Y:
            return ProbandGenotype.HEMIZYGOUS, ()
        if is_under_deletion:
            return ProbandGenotype.HETEROZYGOUS, (FamilyFlag.OPPOSITE_DELETION,)
        if chromosome is Chromosome.X and sex is Sex.MALE:
            if call.zygosity == HETEROZYGOUS:
                return ProbandGenotype.HEMIZYGOUS, (FamilyFlag.HET_ON_MALE_X,)
            return ProbandGenotype.HEMIZYGOUS, ()
        if chromosome is Chromosome.X and sex is None and call.zygosity in (HOMOZYGOUS, HEMIZYGOUS):
            if call.zygosity == HOMOZYGOUS and self._family.relatives:
                return ProbandGenotype.HEMIZYGOUS, (FamilyFlag.SEX_UNKNOWN,)
            return ProbandGenotype.HEMIZYGOUS, ()
        if call.zygosity == HOMOZYGOUS:
            return ProbandGenotype.HOMOZYGOUS, ()
        if call.zygosity == HETEROZYGOUS:
            return ProbandGenotype.HETEROZYGOUS, ()
        return ProbandGenotype.HETEROZYGOUS, (FamilyFlag.COPIES_UNKNOWN,)


def transmitting_parents(
    family: Family, chromosome: Chromosome, genotype: ProbandGenotype
) -> tuple[str | None, ...]:
    """Name the parents who give the proband this chromosome, with None for one whom the pedigree lacks."""
    proband = family.proband
    if chromosome is Chromosome.Y:
        return (proband.father,)
    if chromosome is Chromosome.MT or genotype is ProbandGenotype.HEMIZYGOUS:
        return (proband.mother,)
    return proband.father, proband.mother


def batch_of(patterns: Sequence[Pattern], frequencies: Table) -> Batch:
    """Turn patterns with the same number of sites into the model's tables. `frequencies` are by site."""
    count, sites = len(patterns), len(patterns[0].sites)
    relatives = len(patterns[0].sites[0].relatives)
    calls = [call for pattern in patterns for site in pattern.sites for call in site.relatives]
    by_pattern = np.array([call.likelihoods for call in calls], float).reshape(count, sites, relatives, 3)
    likelihoods = np.ascontiguousarray(by_pattern.transpose(2, 1, 3, 0))
    copies = copies_by_state(sites)
    spared = np.zeros((1 + relatives, count))

    if sites == 1:
        own = np.array([pattern.sites[0].copies for pattern in patterns])
        tables = [(copies[0, :, :, None] == own).astype(float)]
        tables += [relative[0][copies[0]] for relative in likelihoods]
        spared[1:] = np.array([call.spared for call in calls]).reshape(count, relatives).T
        return Batch(frequencies, tables, spared)

    cis, trans = np.array([_CIS_AND_TRANS_WEIGHTS[pattern.phase] for pattern in patterns]).T
    tables = [IN_CIS * cis + IN_TRANS * trans]
    is_under_deletion = np.array([pattern.phase is Phase.UNDER_DELETION for pattern in patterns])
    for first, second in likelihoods:
        seen = np.where(is_under_deletion, second[_SEEN_UNDER_DELETION], second[copies[1]])
        tables.append(first[copies[0]] * seen)
    return Batch(frequencies, tables, spared)


# The copies of the second site that a caller sees in each state, if the first is a deletion over it. A
# haplotype with the deletion gives no reads, so the other is called twice. Rows and columns are the
# haplotypes with neither, the deletion, the allele, and both.
_SEEN_UNDER_DELETION = np.array([[0, 0, 1, 0], [0, 0, 2, 0], [1, 2, 2, 2], [0, 0, 2, 0]])


def _distrusted(family: Family, checks: Sequence[SampleCheck]) -> set[str]:
    """Name the relatives whose samples may not be theirs."""
    confirmed: set[str] = set()
    for check in checks:
        is_parentage = check.kind is CheckKind.PARENTAGE
        if is_parentage and check.outcome is Outcome.PASSED and family.proband.name in check.samples:
            confirmed.update(check.samples)
    distrusted: set[str] = set()
    for check in checks:
        if check.outcome is not Outcome.FAILED:
            continue
        if check.kind is CheckKind.PARENTAGE:
            # If a father matches the proband but not a sibling, the fault is the sibling's.
            distrusted.update(set(check.samples) - confirmed)
        else:
            distrusted.update(check.samples)
    return distrusted
