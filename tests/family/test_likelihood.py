"""The model against a slow twin that lists every way in which the family's genotypes can have come about."""

import itertools
import math
import random
from collections import Counter

import numpy as np
import pytest

from vcf_esm.errors import UsageError
from vcf_esm.family.likelihood import (
    INBREEDING,
    MODES,
    MUTATION_RATE,
    PENETRANCES,
    PHENOCOPY,
    Batch,
    PedigreeModel,
)
from vcf_esm.family.pedigree import Pedigree, Person, Sex
from vcf_esm.family.ploidy import Chromosome


def random_pedigree(chance, size):
    """Parents come before their children. Any man and woman may have a child, so loops are common."""
    people = [Person("p0", sex=Sex.MALE), Person("p1", sex=Sex.FEMALE)]
    while len(people) < size:
        name, sex = f"p{len(people)}", chance.choice(list(Sex))
        if len(people) < size - 1 and chance.random() < 0.3:
            people.append(Person(name, sex=sex))
            continue
        father, mother = (chance.choice([p.name for p in people if p.sex is wanted]) for wanted in Sex)
        people.append(Person(name, father, mother, sex))
    proband = people.pop()
    others = [
        Person(p.name, p.father, p.mother, p.sex, chance.choice([True, False, None]), chance.random() < 0.7)
        for p in people
    ]
    return [*others, Person(proband.name, proband.father, proband.mother, proband.sex, True)]


class Twin:
    """Holds each person's real copies: two, one, or none."""

    def __init__(self, family, order, chromosome, frequencies, calls, spared):
        self.family, self.chromosome, self.frequencies = family, chromosome, frequencies
        self.people = [family.people[person.name] for person in order if person.name in family.people]
        self.calls, self.spared = calls, spared
        self.haplotypes = list(itertools.product((0, 1), repeat=len(frequencies)))

    def givers(self, person):
        if self.chromosome is Chromosome.MT:
            return ["mother"]
        if self.chromosome is Chromosome.Y:
            return ["father"] if person.sex is Sex.MALE else []
        if self.chromosome is Chromosome.X and person.sex is Sex.MALE:
            return ["mother"]
        return ["father", "mother"]

    def chance_of(self, person, copies, chosen, may_mutate):
        if not person.parents:
            drawn = [
                math.prod(f if has else 1 - f for has, f in zip(copy, self.frequencies, strict=True))
                for copy in copies
            ]
            if len(copies) < 2:
                return math.prod(drawn)
            return (1 - INBREEDING) * math.prod(drawn) + INBREEDING * drawn[0] * (copies[0] == copies[1])
        rate = MUTATION_RATE if may_mutate else 0
        steps = {(0, 0): 1 - MUTATION_RATE, (0, 1): rate, (1, 0): 0, (1, 1): 1}
        chance = 1
        for copy, giver in zip(copies, self.givers(person), strict=True):
            sources = chosen[getattr(person, giver)]
            each = [math.prod(steps[step] for step in zip(source, copy, strict=True)) for source in sources]
            chance *= sum(each) / len(sources)
        return chance

    def state(self, copies):
        numbers = [sum(has << site for site, has in enumerate(copy)) for copy in copies] or [0]
        return numbers[0], numbers[-1]

    def status(self, person, copies, penetrance):
        if penetrance is None or person.is_affected is None:
            return 1
        paternal, maternal = map(bool, self.state(copies))
        affected = [[PHENOCOPY, penetrance.maternal], [penetrance.paternal, penetrance.both]][paternal][
            maternal
        ]
        if person.is_affected:
            return affected
        spared = self.spared.get(person.name, 0)
        return spared * (1 - PHENOCOPY) + (1 - spared) * (1 - affected)

    def histories(self, penetrance=None, inherited_only=False):
        found = [({}, 1.0)]
        for person in self.people:
            may_mutate = not (inherited_only and person is self.family.proband)
            longer = []
            for copies in itertools.product(self.haplotypes, repeat=len(self.givers(person))):
                own = self.status(person, copies, penetrance)
                if person.is_sequenced:
                    own *= self.calls[person.name][self.state(copies)]
                for chosen, weight in found:
                    chance = weight * own * self.chance_of(person, copies, chosen, may_mutate)
                    if chance:
                        longer.append(({**chosen, person.name: copies}, chance))
            found = longer
        return found

    def states_of(self, name, histories):
        weights = Counter()
        for chosen, weight in histories:
            weights[self.state(chosen[name])] += weight
        table = np.zeros((len(self.haplotypes),) * 2)
        for state, weight in weights.items():
            table[state] = weight
        return table / table.sum()


@pytest.mark.parametrize(
    ("chromosome", "sites", "size", "seeds"),
    [
        *((chromosome, 1, 6, 12) for chromosome in Chromosome),
        (Chromosome.AUTOSOME, 2, 4, 3),
        (Chromosome.X, 2, 4, 6),
    ],
)
def test_the_model_agrees_with_its_twin_on_random_pedigrees(chromosome, sites, size, seeds):
    for seed in range(seeds):
        chance, numbers = random.Random(seed), np.random.default_rng(seed)
        people = random_pedigree(chance, size)
        while chromosome is Chromosome.Y and people[-1].sex is not Sex.MALE:
            people = random_pedigree(chance, size)
        family = Pedigree(people).family_of(people[-1].name)
        frequencies = [chance.choice([1e-5, 0.01, 0.3]) for _ in range(sites)]
        calls = {person.name: 10 ** numbers.uniform(-6, 0, (2**sites, 2**sites)) for person in family.members}
        calls[family.proband.name][0, 0] = 0
        spared = {person.name: chance.choice([0, 0.6]) for person in family.members}
        twin = Twin(family, people, chromosome, frequencies, calls, spared)
        model = PedigreeModel(family, chromosome, sites)
        batch = Batch(
            np.array(frequencies)[:, None],
            [table[..., None] for table in calls.values()],
            np.array(list(spared.values()))[:, None],
        )

        histories = twin.histories()
        states = [model.total(batch).shares, *model.relatives_states(batch, np.ones((2**sites, 2**sites, 1)))]
        for person, found in zip(family.members, states, strict=True):
            np.testing.assert_allclose(found[..., 0], twin.states_of(person.name, histories), rtol=1e-9)
        penetrance = PENETRANCES[chance.choice(MODES[chromosome])]
        for options in ((None, True), (penetrance, False)):
            expected = sum(weight for _, weight in twin.histories(*options))
            assert math.exp(model.total(batch, *options).log_total[0]) == pytest.approx(
                expected, rel=1e-9, abs=0
            )


def test_a_family_with_too_many_loops_is_refused():
    people = [Person(f"{sex}{number}", sex=sex) for sex in Sex for number in range(8)]
    people += [Person(f"{a}x{b}", f"male{a}", f"female{b}") for a in range(8) for b in range(8)]
    with pytest.raises(UsageError, match="too many marriages between relatives"):
        PedigreeModel(Pedigree(people).family_of("0x0"), Chromosome.AUTOSOME, 2)
