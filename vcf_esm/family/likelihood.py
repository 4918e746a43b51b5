"""The likelihood of a pedigree, for one site or a pair of sites in one gene.

A person's state is two haplotypes, the paternal and the maternal. A haplotype is a number whose bits say
which sites carry the allele. Someone with a single copy (a male's X, Y, or mtDNA) is held as a homozygote, so
that nothing but the tables of descent depends on sex.

Every table here has a last axis for the batch of hypotheses.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vcf_esm.errors import UsageError
from vcf_esm.family.elimination import Elimination, Scope, Sum, Table
from vcf_esm.family.pedigree import Family, Person, Sex
from vcf_esm.family.ploidy import Chromosome
from vcf_esm.reference.modes import Mode

MUTATION_RATE = 2.5e-7
MIN_FREQUENCY = 1e-5
INBREEDING = 0.02
"""The chance that a founder's two copies are one by descent. Without it, no rare homozygote is believed."""
PHENOCOPY = 0.003
MAX_PEOPLE = 200
MAX_TANGLED_PEOPLE = 4
"""The most people whose states must be held at once. Marriages between cousins need three or four."""
_BATCH_CELLS = 4_000_000


class Penetrance(NamedTuple):
    """The chance of being affected, by which copies of the gene are hit."""

    paternal: float
    maternal: float
    both: float
    """A male's X, Y and mtDNA count as both."""


PENETRANCES = {
    Mode.DOMINANT: Penetrance(0.97, 0.97, 0.97),
    Mode.RECESSIVE: Penetrance(PHENOCOPY, PHENOCOPY, 0.99),
    Mode.PATERNALLY_EXPRESSED: Penetrance(0.97, PHENOCOPY, 0.97),
    Mode.MATERNALLY_EXPRESSED: Penetrance(PHENOCOPY, 0.97, 0.97),
    Mode.X_LINKED_RECESSIVE: Penetrance(0.1, 0.1, 0.99),
    Mode.X_LINKED_DOMINANT: Penetrance(0.5, 0.5, 0.97),
    Mode.Y_LINKED: Penetrance(0.97, 0.97, 0.97),
    Mode.MITOCHONDRIAL: Penetrance(0.8, 0.8, 0.8),
}
REDUCED_PENETRANCE = Penetrance(0.5, 0.5, 0.5)
MODES = {
    Chromosome.AUTOSOME: (
        Mode.DOMINANT,
        Mode.RECESSIVE,
        Mode.PATERNALLY_EXPRESSED,
        Mode.MATERNALLY_EXPRESSED,
    ),
    Chromosome.X: (Mode.X_LINKED_RECESSIVE, Mode.X_LINKED_DOMINANT),
    Chromosome.Y: (Mode.Y_LINKED,),
    Chromosome.MT: (Mode.MITOCHONDRIAL,),
}


class Batch(NamedTuple):
    """What is known of a batch of hits, or of pairs."""

    frequencies: Table
    """By site."""
    calls: Sequence[Table]
    """For each member of the family, how likely their reads are in each state."""
    spared: Table
    """For each member, the chance that they carry it in too few cells to be affected."""


def copies_by_state(sites: int) -> NDArray[np.int64]:
    """Count the copies of each site's allele in each state: by site, paternal and maternal haplotype."""
    carried = _carried(sites)
    return carried[:, :, None] + carried[:, None, :]


def chance_affected(penetrance: Penetrance, sites: int) -> Table:
    """Spread a mode's penetrances over the states."""
    table = np.full((2**sites, 2**sites, 1), penetrance.both)
    table[1:, 0] = penetrance.paternal
    table[0, 1:] = penetrance.maternal
    table[0, 0] = PHENOCOPY
    return table


class PedigreeModel:
    """One family's likelihood on one kind of chromosome."""

    def __init__(self, family: Family, chromosome: Chromosome, sites: int) -> None:
        self._chromosome = chromosome
        self._sites = sites
        self._people = _people_of(family, chromosome)
        self._members = len(family.members)
        if len(self._people) > MAX_PEOPLE:
            raise UsageError(
                f"the family of {family.proband.name} has {len(self._people):,} people, "
                f"and the limit is {MAX_PEOPLE}. Leave distant relatives out of the PED file"
            )
        # Person n's haplotypes are the variables 2n and 2n + 1.
        self._variables = {person.name: (2 * n, 2 * n + 1) for n, person in enumerate(self._people)}
        descent = [factor for person in self._people for factor in self._descent(person, MUTATION_RATE)]
        self._descent_tables = [table for _, table in descent]
        self._founders = [person for person in self._people if not person.parents]
        scopes: list[Scope] = list(self._variables.values())
        scopes += [self._variables[person.name] for person in self._founders]
        scopes += [scope for scope, _ in descent]
        self._elimination = Elimination(scopes, kept=(0, 1))
        if max(map(len, self._elimination.scopes)) > 2 * MAX_TANGLED_PEOPLE + 1:
            raise UsageError(
                f"the family of {family.proband.name} has too many marriages between relatives to be "
                "computed. Leave distant relatives out of the PED file"
            )
        cells = sum((2**sites) ** len(scope) for scope in self._elimination.scopes)
        self.batch_size = max(1, _BATCH_CELLS // cells)
        """The most hypotheses to give at once, so that memory stays small."""

    def total(self, batch: Batch, penetrance: Penetrance | None = None, inherited_only: bool = False) -> Sum:
        """Sum over everyone's states, keeping the proband's apart.

        With a `penetrance`, everyone's status counts too. With `inherited_only`, the sum leaves out the
        histories in which an allele arose in the proband.
        """
        return self._elimination.total(self._tables(batch, penetrance, inherited_only))

    def relatives_states(self, batch: Batch, proband_states: Table) -> list[Table]:
        """Give the chance of each sequenced relative's states, if the proband is in one of these."""
        if self._members == 1:
            return []
        tables = self._tables(batch, None, inherited_only=False)
        return self._elimination.marginals(tables, range(1, self._members), proband_states)

    def _tables(self, batch: Batch, penetrance: Penetrance | None, inherited_only: bool) -> list[Table]:
        """List each person's own table, then the founders', and then the tables of descent."""
        haplotypes = 2**self._sites
        priors = {sex: self._founder(batch.frequencies, sex) for sex in (Sex.MALE, Sex.FEMALE)}
        tables = []
        for place, person in enumerate(self._people):
            is_member = place < self._members
            table = batch.calls[place] if is_member else np.ones((haplotypes, haplotypes, 1))
            if penetrance is not None and person.is_affected is not None:
                affected = chance_affected(penetrance, self._sites)
                if person.is_affected:
                    table = table * affected
                else:
                    spared = batch.spared[place] if is_member else 0
                    table = table * (1 - spared * PHENOCOPY - (1 - spared) * affected)
            tables.append(table)
        tables += [priors[person.sex or Sex.FEMALE] for person in self._founders]
        descent = list(self._descent_tables)
        if inherited_only:
            descent[:2] = [table for _, table in self._descent(self._people[0], 0)]
        return tables + descent

    def _founder(self, frequencies: Table, sex: Sex) -> Table:
        """Give the chance of each state in someone whose parents are unknown."""
        carried = _carried(self._sites)[:, :, None]
        by_site = np.where(carried, frequencies[:, None, :], 1 - frequencies[:, None, :])
        haplotype: Table = by_site.prod(axis=0)
        homozygous: Table = np.eye(len(haplotype))[:, :, None] * haplotype
        if self._chromosome is Chromosome.Y and sex is Sex.FEMALE:
            absent = np.zeros_like(homozygous)
            absent[0, 0] = 1
            return absent
        if self._chromosome is Chromosome.AUTOSOME or (
            self._chromosome is Chromosome.X and sex is Sex.FEMALE
        ):
            return (1 - INBREEDING) * haplotype[:, None] * haplotype[None, :] + INBREEDING * homozygous
        return homozygous

    def _descent(self, child: Person, mutation_rate: float) -> list[tuple[Scope, Table]]:
        """Give the tables of a child's paternal and maternal haplotypes. A founder has none."""
        if child.father is None or child.mother is None:
            return []
        own, father, mother = (self._variables[name] for name in (child.name, child.father, child.mother))
        paternal, maternal = own
        copied = _mutation_table(self._sites, mutation_rate)
        # Mendel's table: by the parent's two haplotypes, and the one that is passed on.
        mendel = (copied[:, None] + copied[None, :]) / 2
        same = np.eye(len(copied))
        male = {Sex.MALE: 1.0, Sex.FEMALE: 0.0, None: 0.5}[child.sex]

        from_father: tuple[Scope, Table] = (*father, paternal), mendel
        from_mother: tuple[Scope, Table] = (*mother, maternal), mendel
        if self._chromosome is Chromosome.X:
            # A daughter has her father's only X. A son has his maternal X in both places.
            from_father = (father[1], *own), (1 - male) * copied[:, :, None] + male * same[None]
        elif self._chromosome is Chromosome.Y:
            absent = same[0]
            from_father = (*father, paternal), male * mendel + (1 - male) * absent
            from_mother = own, same
        elif self._chromosome is Chromosome.MT:
            from_father = own, same
        return [(scope, table[..., None]) for scope, table in (from_father, from_mother)]


def _carried(sites: int) -> NDArray[np.int64]:
    """Tell, by site and haplotype, whether the haplotype has the site's allele."""
    return (np.arange(2**sites)[None, :] >> np.arange(sites)[:, None]) & 1


def _mutation_table(sites: int, rate: float) -> Table:
    """Give the chance that each haplotype is passed on as each other one."""
    one_site = np.array([[1 - MUTATION_RATE, rate], [0, 1]])
    table = np.ones((1, 1))
    for _ in range(sites):
        table = np.kron(table, one_site).astype(np.float64)
    return table


def _people_of(family: Family, chromosome: Chromosome) -> list[Person]:
    """List the members first. The proband, and anyone with one parent, gets stand-ins for unknown ones."""
    proband = replace(family.proband, is_affected=True)
    if chromosome is Chromosome.Y:
        proband = replace(proband, sex=Sex.MALE)
    people = []
    stand_ins = {}
    for person in (proband, *family.relatives, *family.unsequenced):
        if person is not proband and not person.parents:
            people.append(person)
            continue
        # No sample's name has a tab.
        father = person.father or f"{person.name}\tfather"
        mother = person.mother or f"{person.name}\tmother"
        people.append(replace(person, father=father, mother=mother))
        for name, sex in ((father, Sex.MALE), (mother, Sex.FEMALE)):
            if name not in family.people:
                stand_ins[name] = Person(name, sex=sex, is_sequenced=False)
    return [*people, *stand_ins.values()]
