"""Decides whose variants a report lists, who gets a shortlist, and whose calls are read."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from vcf_esm.base.files import StrPath
from vcf_esm.base.text import counted
from vcf_esm.family.ped_file import declared_pedigree, read_ped
from vcf_esm.family.pedigree import Family, Pedigree
from vcf_esm.vcf.genotypes import choose_samples
from vcf_esm.vcf.header import Header


@dataclass(frozen=True)
class Samples:
    """The people of one report."""

    pedigree: Pedigree
    families: dict[str, Family]
    """Of each sample whose variants are listed."""
    probands: list[str]
    everyone: list[str]
    """All the samples of the inputs."""
    notes: list[str]

    @property
    def shown(self) -> list[str]:
        return list(self.families)

    @cached_property
    def relatives(self) -> dict[str, list[str]]:
        """For everyone whose calls are read: the sequenced members of their family, themselves too."""
        relatives: dict[str, list[str]] = {}
        for name, family in self.families.items():
            if name not in relatives:
                members = [person.name for person in family.members]
                relatives |= dict.fromkeys(members, members)
        return relatives


def choose_people(
    headers: Sequence[Header], source: str, ped: StrPath | None, wanted: Sequence[str]
) -> Samples:
    """Read the pedigree, and apply `--sample`. With a PED file, only the patients' families are shown."""
    names = list(dict.fromkeys(name for header in headers for name in header.samples))
    if ped is None:
        pedigree = declared_pedigree([line for header in headers for line in header.meta_lines], names)
    else:
        pedigree = read_ped(ped, names)
    if wanted:
        shown = probands = list(choose_samples(names, wanted, source))
    else:
        probands = pedigree.affected or names
        related = {person.name for name in probands for person in pedigree.family_of(name).members}
        shown = [name for name in names if ped is None or name in related]
    families = {name: pedigree.family_of(name) for name in shown}

    notes = list(_about_the_pedigree(pedigree, [families[name] for name in probands]))
    if not wanted and len(shown) < len(names):
        notes.append(
            f"Left out: {counted(len(names) - len(shown), 'sample')} outside the patients' families."
        )
    if not pedigree.people and not wanted and len(names) > 1:
        notes.append("There is no pedigree, so each sample is read alone, as affected. Give one with --ped.")
    return Samples(pedigree, families, probands, names, notes)


def _about_the_pedigree(pedigree: Pedigree, families: list[Family]) -> Iterator[str]:
    """Point out names that do not match, since a misspelt parent passes for one who was not sequenced."""
    absent = dict.fromkeys(
        person.name
        for family in families
        for person in family.unsequenced
        if person.name in family.proband.parents
    )
    if absent:
        yield f"The pedigree names parents that the VCF lacks: {', '.join(list(absent)[:20])}."
    unlinked = [family.proband for family in families if family.proband.family_name and not family.relatives]
    sizes = Counter(person.family_name for person in pedigree.people.values() if person.is_sequenced)
    if any(sizes[person.family_name] > 1 for person in unlinked):
        yield (
            "A patient shares a family name with other samples, but is read alone, since no father or mother "
            "links them. If they are siblings, give them the same parents, who need no sample."
        )
    alone = [family.proband.name for family in families if family.proband.name not in pedigree.people]
    if pedigree.people and alone:
        yield f"The pedigree lacks these samples, so each is read alone: {', '.join(alone[:20])}."
