"""Reads a pedigree from a PED file, or from a VCF's `##PEDIGREE` lines."""

import csv
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

from vcf_esm.base.files import StrPath
from vcf_esm.base.tables import MISSING, column_key, read_text
from vcf_esm.base.text import printable
from vcf_esm.errors import MalformedInputError, UsageError
from vcf_esm.family.pedigree import Pedigree, Person, Sex

_UNKNOWN = MISSING | {"0", "-9", "?", "u", "unknown", "other", "missing"}
_NOBODY = MISSING | {"0", "-9"}
_SEXES = {
    **dict.fromkeys(("1", "m", "male", "xy"), Sex.MALE),
    **dict.fromkeys(("2", "f", "female", "xx"), Sex.FEMALE),
}
_AFFECTED = {
    **dict.fromkeys(("1", "unaffected", "healthy", "control", "no", "false"), False),
    **dict.fromkeys(("2", "affected", "case", "yes", "true"), True),
}
# In a PED file's own order. A header row may give another, and may leave out the family, as PLINK 2 does.
_TITLES = {
    "family": r"fid|fam(ily)?|kindred|pedigree",
    "individual": r"iid|id|ind(iv(idual)?)?|sample|person|subject|name",
    "father": r"pat(ernal)?|pid|father|dad",
    "mother": r"mat(ernal)?|mid|mother|m[ou]m",
    "sex": r"sex|gender",
    "phenotype": r"pheno(type)?1?|affect(ed|ion)(_?status)?|status",
}
_NO_FAMILY = ""


class _Key(NamedTuple):
    """Two families of one file may use the same name for different people."""

    family: str
    name: str


def read_ped(path: StrPath, samples: Collection[str]) -> Pedigree:
    """Read a PED file, keeping the families that have someone among the VCFs' `samples`."""
    rows: dict[_Key, Person] = {}
    for where, cells in _rows(path):
        person = _person(cells, where)
        family = cells.get("family", _NO_FAMILY)
        if family.lower() in _NOBODY:
            family = _NO_FAMILY
        if rows.setdefault(_Key(family, person.name), person) != person:
            raise MalformedInputError(f"{where}: {person.name} is listed twice, in different ways")
    people = _with_unique_names(rows, set(samples), str(path))
    pedigree = Pedigree(_checked(people, samples, str(path)))
    if pedigree.affected:
        return pedigree
    affected = [person.name for person in rows.values() if person.is_affected]
    if affected:
        present = ", ".join(list(samples)[:10]) or "no sample"
        raise UsageError(f"{path}: the VCF lacks the affected ({', '.join(affected[:10])}). It has {present}")
    raise UsageError(f"{path} has nobody as affected: in column six, 2 is affected and 1 is not")


def declared_pedigree(meta_lines: Iterable[str], samples: Collection[str]) -> Pedigree:
    """Read `##PEDIGREE` lines. They give no phenotypes: parents count as unaffected, and children not."""
    people: dict[str, Person] = {}
    for line in meta_lines:
        if not line.startswith("##PEDIGREE="):
            continue
        pairs = re.findall(r'[<,]\s*(\w+)=\s*(?:"([^"]*)"|([^,>]*))', line)
        names = {key.lower(): quoted or plain.strip() for key, quoted, plain in pairs}
        child = names.get("child") or names.get("id")
        father, mother = _parent(names.get("father", "")), _parent(names.get("mother", ""))
        if child and (father or mother):
            people[child] = Person(child, father, mother, is_affected=True)
    for person in list(people.values()):
        for parent in person.parents:
            people[parent] = replace(people.get(parent, Person(parent)), is_affected=False)
    return Pedigree(_checked(people.values(), samples, "##PEDIGREE"), is_status_assumed=True)


def _person(cells: Mapping[str, str], where: str) -> Person:
    if not cells["individual"]:
        raise MalformedInputError(f"{where}: the individual's column is empty")
    phenotype = _word(cells["phenotype"])
    if phenotype not in _AFFECTED and phenotype not in _UNKNOWN:
        raise MalformedInputError(
            f"{where}: the phenotype is '{cells['phenotype']}', "
            "and should be 1 (unaffected), 2 (affected) or 0 (unknown)"
        )
    return Person(
        name=cells["individual"],
        father=_parent(cells["father"]),
        mother=_parent(cells["mother"]),
        # The format has it that any other code of sex means unknown.
        sex=_SEXES.get(_word(cells["sex"])),
        is_affected=_AFFECTED.get(phenotype),
    )


def _parent(cell: str) -> str | None:
    return None if cell.lower() in _NOBODY else cell


def _with_unique_names(rows: Mapping[_Key, Person], samples: set[str], source: str) -> list[Person]:
    """Name everyone as the VCF does, and keep apart the unsequenced namesakes of different families."""
    listed = {key.name: key for key in rows}
    parents: dict[tuple[_Key, str], _Key] = {}
    for child, person in rows.items():
        for name in person.parents:
            parents[child, name] = _find_parent(child, name, listed.get(name), rows, samples, source)
    keys = dict.fromkeys([*rows, *parents.values()])
    uses = Counter(key.name for key in keys)

    names = {}
    for key in keys:
        # PLINK names a VCF's samples by family and individual.
        joined = f"{key.family}_{key.name}"
        if joined in samples and key.name not in samples:
            names[key] = joined
        elif uses[key.name] == 1:
            names[key] = key.name
        elif key.name in samples:
            raise MalformedInputError(f"{source}: {key.name} is in two families")
        else:
            names[key] = f"{key.name} of family {key.family or 0}"

    people = []
    for key, person in rows.items():
        father = person.father and names[parents[key, person.father]]
        mother = person.mother and names[parents[key, person.mother]]
        people.append(replace(person, name=names[key], father=father, mother=mother, family_name=key.family))
    return people


def _find_parent(
    child: _Key, name: str, namesake: _Key | None, rows: Collection[_Key], samples: set[str], source: str
) -> _Key:
    """Look in the child's family first. `namesake` is a row of any family that has the parent's name."""
    # PLINK, given no families, writes 0 for all of them or each person's own name.
    has_no_family = child.family in (_NO_FAMILY, child.name)
    own = _Key(child.family, name)
    if own in rows:
        return own
    if namesake is None:
        return _Key(_NO_FAMILY, name) if has_no_family else own
    if has_no_family or namesake.family in (_NO_FAMILY, name):
        return namesake
    if name in samples:
        raise MalformedInputError(f"{source}: {child.name} and their parent {name} are in different families")
    return own


def _checked(listed: Iterable[Person], samples: Collection[str], source: str) -> list[Person]:
    """Keep the families that were sequenced, in the VCF's order, and refuse an impossible one."""
    people = {person.name: person for person in listed}
    for person in list(people.values()):
        for name in person.parents:
            people.setdefault(name, Person(name))
    places = {name: place for place, name in enumerate(samples)}
    kept: dict[str, Person] = {}
    for family in Pedigree(people.values()).families:
        if any(person.name in places for person in family):
            kept |= {person.name: replace(person, is_sequenced=person.name in places) for person in family}

    for child in list(kept.values()):
        for parent, sex, role in ((child.father, Sex.MALE, "father"), (child.mother, Sex.FEMALE, "mother")):
            if parent is None:
                continue
            if kept[parent].sex not in (None, sex):
                raise MalformedInputError(
                    f"{source}: {parent} is {kept[parent].sex} and the {role} of {child.name}. "
                    "Are they swapped?"
                )
            kept[parent] = replace(kept[parent], sex=sex)
    try:
        TopologicalSorter({name: person.parents for name, person in kept.items()}).prepare()
    except CycleError as error:
        raise MalformedInputError(f"{source}: {error.args[1][0]} is their own ancestor") from None
    return sorted(kept.values(), key=lambda person: places.get(person.name, len(places)))


def _rows(path: StrPath) -> Iterator[tuple[str, dict[str, str]]]:
    """Yield each person's line number, and their cells by title."""
    columns = {title: place for place, title in enumerate(_TITLES)}
    has_begun, header_width = False, 0
    for number, line in enumerate(read_text(path).split("\n"), 1):
        where = f"{path}, line {number}"
        cells = _cells(printable(line), len(columns), header_width)
        titled = _titled_columns(cells)
        if set(titled) >= set(_TITLES) - {"family"}:
            columns, has_begun, header_width = titled, True, len(cells)
            continue
        is_other_header = "sex" in titled and "phenotype" in titled
        if not any(cells) or cells[0].startswith("#") or is_other_header:
            continue
        if len(cells) > max(columns.values()):
            row = {title: cells[place] for title, place in columns.items()}
            if has_begun or _is_code(row["sex"]) or _is_code(row["phenotype"]):
                has_begun = True
                yield where, row
        # Above the table, a line that does not end in two codes is a title.
        elif has_begun or (len(cells) > 2 and _is_code(cells[-2]) and _is_code(cells[-1])):
            raise MalformedInputError(f"{where}: a row needs six columns: {', '.join(_TITLES)}")


def _cells(line: str, count: int, header_width: int) -> list[str]:
    """Split a row of at least `count` columns. Names may hold spaces only where something else parts them."""
    for delimiter in "\t,;":
        if line.count(delimiter) < count - 1:
            continue
        row = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
        cells = [cell.strip() for cell in row]
        # Tabs that only line the columns up leave empty cells, which are not missing parents.
        filled = [cell for cell in cells if cell]
        is_padded = len(filled) == count and _is_code(filled[-2]) and _is_code(filled[-1])
        if is_padded and len(cells) != header_width and _word(cells[count - 2]) not in _SEXES:
            return filled
        return cells
    return [cell.strip('"') for cell in line.split()]


def _titled_columns(cells: Sequence[str]) -> dict[str, int]:
    """Find the columns that a header row names."""
    columns: dict[str, int] = {}
    for place, cell in enumerate(cells):
        key = column_key(cell)
        for title, spellings in _TITLES.items():
            if re.fullmatch(rf"({spellings})(_?id)?", key):
                columns.setdefault(title, place)
    return columns


def _is_code(cell: str) -> bool:
    word = _word(cell)
    return bool(cell) and (word in _SEXES or word in _AFFECTED or word in _UNKNOWN)


def _word(cell: str) -> str:
    """Undo a spreadsheet's `1.0`."""
    return re.sub(r"[.,]0+$", "", cell.lower())
