"""Reads labels from the model: which are firm, which are possible, and why.

Labels rest on the calls alone, so the model is asked as if every allele were very rare.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vcf_esm.family.call_likelihood import RelativeCall
from vcf_esm.family.elimination import Table
from vcf_esm.family.fits import PAIR_MODES, Origins, origins_of
from vcf_esm.family.likelihood import MIN_FREQUENCY, MODES, PENETRANCES, PedigreeModel, chance_affected
from vcf_esm.family.patterns import IN_TRANS, Pattern, Phase, Site, batch_of, transmitting_parents
from vcf_esm.family.pedigree import Family, Person
from vcf_esm.family.ploidy import Chromosome
from vcf_esm.family.results import FamilyFlag, Flag, Inheritance, Parent, ProbandGenotype, Verdict
from vcf_esm.reference.modes import Mode

FIRM = 0.99
FIRM_DE_NOVO = 0.85
"""Lower than `FIRM`, since even the soundest trio leaves a few percent for a parent's missed allele."""
POSSIBLE = 0.01
IMPRINTED = (Mode.PATERNALLY_EXPRESSED, Mode.MATERNALLY_EXPRESSED)
_UNLIKELY_STATUS = 0.15
"""A genotype conflicts with a person's status if it gives that status less often than this."""
# The chances of a conflict that leave a label open, and that rule it out.
_LIMITS_OF_SOUND_CALL = 0.6, 0.9
_LIMITS_OF_WEAK_CALL = POSSIBLE, 0.995

_LABELS = {
    Mode.DOMINANT: Inheritance.DOMINANT,
    Mode.RECESSIVE: Inheritance.RECESSIVE,
    Mode.PATERNALLY_EXPRESSED: Inheritance.DOMINANT,
    Mode.MATERNALLY_EXPRESSED: Inheritance.DOMINANT,
    Mode.X_LINKED_RECESSIVE: Inheritance.X_LINKED,
    Mode.X_LINKED_DOMINANT: Inheritance.X_LINKED,
    Mode.Y_LINKED: Inheritance.DOMINANT,
    Mode.MITOCHONDRIAL: Inheritance.MITOCHONDRIAL,
}
# Someone who is well with two copies of one allele says little of the pair, since that allele may be mild.
_HOMOZYGOUS_FOR_ONE = np.diag([0.0, 1, 1, 0])[:, :, None]


class Label(NamedTuple):
    inheritance: Inheritance
    verdict: Verdict
    flags: tuple[Flag, ...]


@dataclass(frozen=True, eq=False)
class SiteLabels:
    genotype: ProbandGenotype
    is_in_unaffected: bool
    by_mode: dict[Mode, Label]
    de_novo: Verdict
    origin: Parent | None
    flags: tuple[Flag, ...]
    """Those that hold under every mode."""


def label_sites(family: Family, model: PedigreeModel, patterns: Sequence[Pattern]) -> Iterator[SiteLabels]:
    """Label single hits that lie on one kind of chromosome."""
    batch = batch_of(patterns, np.full((1, 1), MIN_FREQUENCY))
    everything = model.total(batch)
    origins = origins_of(model, batch, patterns, everything)
    states = model.relatives_states(batch, np.ones((2, 2, 1)))
    explained, conflicts = {}, {}
    for mode in MODES[patterns[0].sites[0].chromosome]:
        affected = chance_affected(PENETRANCES[mode], sites=1)
        explained[mode] = _chance(everything.shares, affected >= _UNLIKELY_STATUS).tolist()
        conflicts[mode] = _conflicts(family, states, affected, batch.spared)

    for place, pattern in enumerate(patterns):
        (site,) = pattern.sites
        labeller = _SiteLabeller(family, site, origins[place].de_novo)
        by_mode = {
            mode: labeller.label(mode, explained[mode][place], conflicts[mode][place]) for mode in explained
        }
        calls = zip(family.relatives, site.relatives, strict=True)
        yield SiteLabels(
            genotype=site.genotype,
            is_in_unaffected=any(call.copies and person.is_affected is False for person, call in calls),
            by_mode=by_mode,
            de_novo=labeller.de_novo,
            origin=labeller.origin(origins[place]),
            flags=labeller.flags,
        )


def label_pairs(family: Family, model: PedigreeModel, patterns: Sequence[Pattern]) -> Iterator[Label]:
    """Label pairs that lie on one kind of chromosome."""
    batch = batch_of(patterns, np.full((2, 1), MIN_FREQUENCY))
    trans = _chance(model.total(batch).shares, IN_TRANS).tolist()
    states = model.relatives_states(batch, IN_TRANS)
    affected = chance_affected(PENETRANCES[PAIR_MODES[patterns[0].sites[0].chromosome]], sites=2)
    conflicts = _conflicts(family, states, np.where(_HOMOZYGOUS_FOR_ONE, 0.5, affected), batch.spared)

    name = family.proband.name
    for place, (sites, phase) in enumerate(patterns):
        if trans[place] < POSSIBLE:
            yield Label(Inheritance.COMPOUND_HET, Verdict.DOES_NOT_FIT, (Flag(FamilyFlag.IN_CIS, name),))
            continue
        homozygotes = []
        for number, person in enumerate(family.relatives):
            copies = [site.relatives[number].copies for site in sites]
            if person.is_affected is False and all(copies):
                # Two rare alleles in one person are so unlikely that the model may dismiss a fair call.
                leaves_open, _ = _LIMITS_OF_SOUND_CALL
                conflicts[place][number] = max(conflicts[place][number], leaves_open)
            elif person.is_affected is False and 2 in copies:
                homozygotes.append(Flag(FamilyFlag.HOMOZYGOUS_IN_UNAFFECTED, person.name))
        verdict, flags = _weigh_relatives(family, sites, conflicts[place])
        flags += homozygotes
        if trans[place] < FIRM:
            verdict = min(verdict, Verdict.POSSIBLE)
            flags.append(Flag(FamilyFlag.PHASE_UNKNOWN, name))
        if phase is Phase.READS_IN_CIS:
            flags.append(Flag(FamilyFlag.READS_IN_CIS, name))
        for site in sites:
            if site.is_in_doubt:
                verdict = min(verdict, Verdict.POSSIBLE)
            flags += [Flag(kind, name) for kind in site.flags]
        yield Label(Inheritance.COMPOUND_HET, verdict, tuple(dict.fromkeys(flags)))


class _SiteLabeller:
    """Labels one hit, given the model's chances."""

    def __init__(self, family: Family, site: Site, de_novo_chance: float) -> None:
        self._family = family
        self._site = site
        self._name = family.proband.name
        self._calls = {
            person.name: call for person, call in zip(family.relatives, site.relatives, strict=True)
        }
        self._givers = transmitting_parents(family, site.chromosome, site.genotype)
        self._parents = [self._calls[name] for name in self._givers if name in self._calls]
        """The calls of the sequenced parents who give the proband this chromosome."""
        self._all_parents_lack_it = len(self._parents) == len(self._givers) and all(
            call.is_called_absent for call in self._parents
        )
        self._own_flags = tuple(self._flags_of_proband())
        self._ceiling = Verdict.POSSIBLE if self._is_in_doubt() else Verdict.FIRM
        self.de_novo = min(self._de_novo(de_novo_chance), self._ceiling)
        self.flags = (*self._flags_of_relatives(), *self._own_flags)

    def label(self, mode: Mode, explained: float, conflicts: Sequence[float]) -> Label:
        """`explained` is the chance that the proband's genotype causes disease under this mode."""
        inheritance = _LABELS[mode]
        is_imprinted = mode in IMPRINTED
        if explained < POSSIBLE:
            kind = FamilyFlag.SILENT_COPY if is_imprinted else FamilyFlag.CARRIER
            return Label(inheritance, Verdict.DOES_NOT_FIT, (Flag(kind, self._name),))
        verdict, flags = _weigh_relatives(self._family, (self._site,), conflicts)
        mosaics = [flag for flag in self.flags if flag.kind is FamilyFlag.MOSAIC_PARENT]
        if mosaics and inheritance is Inheritance.DOMINANT:
            # Reads can only suggest mosaicism, however many there are.
            verdict = min(verdict, Verdict.POSSIBLE)
            flags += mosaics
        if explained < FIRM:
            verdict = min(verdict, Verdict.POSSIBLE)
            flags.append(Flag(FamilyFlag.ORIGIN_UNKNOWN, self._name))
        # A boy's X and mtDNA keep their own labels, whether the allele is new or not.
        is_like_dominant = self._site.genotype is ProbandGenotype.HETEROZYGOUS or mode is Mode.Y_LINKED
        if is_like_dominant and self._is_best_read_as_de_novo():
            inheritance = Inheritance.DE_NOVO
            verdict = min(verdict, self.de_novo)
            flags += self._doubts_of_de_novo()
        return Label(
            inheritance, min(verdict, self._ceiling), tuple(dict.fromkeys((*flags, *self._own_flags)))
        )

    def origin(self, origins: Origins) -> Parent | None:
        if self._site.genotype is ProbandGenotype.HOMOZYGOUS or self._all_parents_lack_it:
            return None
        if origins.paternal >= FIRM:
            return Parent.FATHER
        if origins.maternal >= FIRM:
            return Parent.MOTHER
        return None

    def _is_in_doubt(self) -> bool:
        if self._site.is_in_doubt or Flag(FamilyFlag.MENDELIAN_ERROR, self._name) in self._own_flags:
            return True
        if Flag(FamilyFlag.READS_IN_BOTH_PARENTS, self._name) in self._own_flags:
            return True
        is_homozygous = self._site.genotype is ProbandGenotype.HOMOZYGOUS
        return is_homozygous and any(call.is_called_absent for call in self._parents)

    def _de_novo(self, chance: float) -> Verdict:
        if self._site.genotype is ProbandGenotype.HOMOZYGOUS or not self._parents:
            return Verdict.DOES_NOT_FIT
        if self._all_parents_lack_it:
            # A sibling who shares it lowers the chance, but leaves the parents' calls as clear as they were.
            is_clear = chance >= FIRM_DE_NOVO or not any(call.flags for call in self._parents)
            return Verdict.FIRM if is_clear else Verdict.POSSIBLE
        return Verdict.POSSIBLE if chance >= POSSIBLE else Verdict.DOES_NOT_FIT

    def _is_best_read_as_de_novo(self) -> bool:
        """An affected parent whose genotype is unknown is the likelier source."""
        if self.de_novo is not Verdict.POSSIBLE:
            return self.de_novo is Verdict.FIRM
        people = self._family.people
        return not any(people[name].is_affected for name in self._givers if name in people)

    def _doubts_of_de_novo(self) -> list[Flag]:
        flags = []
        for name in self._givers:
            if name in self._calls:
                flags += [Flag(kind, name) for kind in self._calls[name].flags]
            else:
                flags.append(Flag(FamilyFlag.NOT_SEQUENCED, name or ""))
        return flags

    def _flags_of_proband(self) -> Iterator[Flag]:
        genotype = self._site.genotype
        yield from (Flag(kind, self._name) for kind in self._site.flags)
        copies = [call.copies for call in self._parents]
        if genotype is ProbandGenotype.HOMOZYGOUS and 0 in copies:
            yield Flag(FamilyFlag.MENDELIAN_ERROR, self._name)
        if genotype is ProbandGenotype.HETEROZYGOUS and copies == [2, 2] and not self._site.flags:
            yield Flag(FamilyFlag.MENDELIAN_ERROR, self._name)
        parents = [self._calls[name] for name in self._family.proband.parents if name in self._calls]
        is_nuclear = self._site.chromosome is not Chromosome.MT
        if is_nuclear and len(parents) == 2 and all(call.has_few_alt_reads for call in parents):
            yield Flag(FamilyFlag.READS_IN_BOTH_PARENTS, self._name)
        is_new = self._all_parents_lack_it and genotype is not ProbandGenotype.HOMOZYGOUS
        for person in self._family.relatives:
            call = self._calls[person.name]
            is_sibling = any(name in self._givers for name in person.parents)
            if is_new and is_sibling and call.copies:
                yield Flag(FamilyFlag.SHARED_DE_NOVO, person.name)
            is_mother = person.name == self._family.proband.mother
            if not is_nuclear and is_mother and not person.is_affected and call.copies and not call.spared:
                yield Flag(FamilyFlag.HOMOPLASMIC_IN_MOTHER, person.name)

    def _flags_of_relatives(self) -> Iterator[Flag]:
        is_artefact = Flag(FamilyFlag.READS_IN_BOTH_PARENTS, self._name) in self._own_flags
        for name, call in self._calls.items():
            if name in self._family.proband.parents and name not in self._givers:
                continue
            for kind in call.flags:
                if not (is_artefact and kind is FamilyFlag.MOSAIC_PARENT):
                    yield Flag(kind, name)


def _chance(states: Table, wanted: Table | NDArray[np.bool_]) -> Table:
    chance: Table = (states * wanted).sum(axis=(0, 1))
    return chance


def _conflicts(family: Family, states: Sequence[Table], affected: Table, spared: Table) -> list[list[float]]:
    """Give, for each pattern and relative, the chance that their genotype conflicts with their status."""
    chances = np.zeros((len(states), spared.shape[-1]))
    for place, person in enumerate(family.relatives):
        if person.is_affected:
            chances[place] = _chance(states[place], affected < _UNLIKELY_STATUS)
        elif person.is_affected is False:
            chances[place] = _chance(states[place], 1 - affected < _UNLIKELY_STATUS) * (1 - spared[place + 1])
    by_pattern: list[list[float]] = chances.T.tolist()
    return by_pattern


def _weigh_relatives(
    family: Family, sites: Sequence[Site], conflicts: Sequence[float]
) -> tuple[Verdict, list[Flag]]:
    """Rule a label out only on a clear call. A weak one that may conflict leaves it open."""
    verdict = Verdict.FIRM
    flags = []
    for place, person in enumerate(family.relatives):
        if conflicts[place] < POSSIBLE:
            continue
        calls = [site.relatives[place] for site in sites]
        doubts = [Flag(kind, person.name) for call in calls for kind in call.flags]
        leaves_open, rules_out = _LIMITS_OF_WEAK_CALL if doubts else _LIMITS_OF_SOUND_CALL
        if conflicts[place] < leaves_open:
            continue
        conflict = _called_conflict(person, calls)
        if conflict is not None and conflicts[place] >= rules_out:
            verdict = Verdict.DOES_NOT_FIT
            flags.append(Flag(conflict, person.name))
        elif doubts:
            verdict = min(verdict, Verdict.POSSIBLE)
            flags += doubts
        elif conflict is not None:
            verdict = min(verdict, Verdict.POSSIBLE)
            flags.append(Flag(conflict, person.name))
    return verdict, flags


def _called_conflict(person: Person, calls: Sequence[RelativeCall]) -> FamilyFlag | None:
    """Name the conflict, if the relative's own calls show it, and it does not only follow from others'."""
    copies = [call.copies for call in calls]
    if not person.is_affected:
        return FamilyFlag.ALSO_IN_UNAFFECTED if all(copies) else None
    if 0 in copies:
        return FamilyFlag.HALF_OF_PAIR_IN_AFFECTED if any(copies) else FamilyFlag.NOT_IN_AFFECTED
    if None in copies:
        return None
    return FamilyFlag.HET_IN_AFFECTED
