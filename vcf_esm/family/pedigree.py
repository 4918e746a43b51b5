"""Who is whose parent, and who is affected."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property


class Sex(StrEnum):
    MALE = "male"
    FEMALE = "female"


@dataclass(frozen=True)
class Person:
    name: str
    father: str | None = None
    mother: str | None = None
    sex: Sex | None = None
    is_affected: bool | None = None
    is_sequenced: bool = True
    """Whether an input VCF has a column for this person."""
    family_name: str = field(default="", compare=False)
    """The PED file's first column. It makes nobody a relative."""

    @property
    def parents(self) -> tuple[str, ...]:
        return tuple(name for name in (self.father, self.mother) if name is not None)


@dataclass(frozen=True)
class Family:
    """A proband, and everyone whom the pedigree's father and mother columns connect to them."""

    proband: Person
    relatives: tuple[Person, ...] = ()
    """Those who were sequenced: the father first, then the mother, then the others."""
    unsequenced: tuple[Person, ...] = ()
    """They link the others, and whether they are affected still counts."""

    @property
    def members(self) -> tuple[Person, ...]:
        """Everyone who was sequenced, the proband first."""
        return self.proband, *self.relatives

    @cached_property
    def people(self) -> dict[str, Person]:
        """Everyone, sequenced or not, by name."""
        return {person.name: person for person in (*self.members, *self.unsequenced)}

    def short_name(self, name: str) -> str:
        """Name a relative as labels do: `father`, `mother`, or else the sample's name."""
        if name == self.proband.father:
            return "father"
        if name == self.proband.mother:
            return "mother"
        return name

    def role(self, name: str) -> str:
        """Say what someone is to the proband, such as `sister` or `maternal grandmother`."""
        proband, person = self.proband, self.people[name]
        if person == proband:
            return "proband"
        if name in proband.parents:
            return self.short_name(name)
        if proband.name in person.parents:
            return _by_sex(person, "son", "daughter", "child")
        if _are_siblings(person, proband):
            word = _by_sex(person, "brother", "sister", "sibling")
            if (person.father, person.mother) == (proband.father, proband.mother):
                return word
            return f"half-{word}"
        for side, parent_name in (("paternal", proband.father), ("maternal", proband.mother)):
            if parent_name in self.people:
                role = self._role_through(self.people[parent_name], person)
                if role:
                    return f"{side} {role}"
        return "relative"

    def _role_through(self, parent: Person, person: Person) -> str | None:
        if person.name in parent.parents:
            return _by_sex(person, "grandfather", "grandmother", "grandparent")
        if _are_siblings(person, parent):
            return _by_sex(person, "uncle", "aunt", "aunt or uncle")
        for name in person.parents:
            if name in self.people and _are_siblings(self.people[name], parent):
                return "cousin"
        return None


class Pedigree:
    """Everyone in a PED file or a VCF's `##PEDIGREE` lines, sorted into families.

    Every parent must be among `people`. With `is_status_assumed`, the source gave no phenotypes, and every
    child was only taken to be affected.
    """

    def __init__(self, people: Iterable[Person] = (), is_status_assumed: bool = False) -> None:
        self.people = {person.name: person for person in people}
        self._is_status_assumed = is_status_assumed
        self.families = _connected(self.people)
        """The people of each family, sequenced or not."""
        self._family_by_name = {person.name: family for family in self.families for person in family}

    @property
    def affected(self) -> list[str]:
        """The names of the affected who were sequenced."""
        return [person.name for person in self.people.values() if person.is_affected and person.is_sequenced]

    def family_of(self, name: str) -> Family:
        """Gather a proband's family. Someone whom the pedigree lacks stands alone."""
        if name not in self.people:
            return Family(Person(name))
        proband = self.people[name]
        others = []
        for person in self._family_by_name[name]:
            if person is proband:
                continue
            if self._is_status_assumed and person.is_affected:
                # A sibling who is only taken to be affected must rule nothing out.
                others.append(replace(person, is_affected=None))
            else:
                others.append(person)
        others.sort(key=lambda other: (other.name != proband.father, other.name != proband.mother))
        return Family(
            proband,
            relatives=tuple(other for other in others if other.is_sequenced),
            unsequenced=tuple(other for other in others if not other.is_sequenced),
        )


def _connected(people: Mapping[str, Person]) -> list[tuple[Person, ...]]:
    """Group those whom a chain of parents and children links, keeping their order."""
    neighbours = defaultdict(list)
    for person in people.values():
        for parent in person.parents:
            neighbours[person.name].append(parent)
            neighbours[parent].append(person.name)
    first_member: dict[str, str] = {}
    families = defaultdict(list)
    for person in people.values():
        waiting = [person.name]
        while waiting:
            name = waiting.pop()
            if name not in first_member:
                first_member[name] = person.name
                waiting += neighbours[name]
        families[first_member[person.name]].append(person)
    return [tuple(family) for family in families.values()]


def _are_siblings(one: Person, other: Person) -> bool:
    return not set(one.parents).isdisjoint(other.parents)


def _by_sex(person: Person, male: str, female: str, unknown: str) -> str:
    return {Sex.MALE: male, Sex.FEMALE: female, None: unknown}[person.sex]
