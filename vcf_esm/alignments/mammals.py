"""The mammals whose alignments are read, and how they are related to us."""

import re
from collections.abc import Iterator

Tree = str | tuple["Tree", ...]

# Species go by the letters of their UCSC assemblies' names.
_MURINES: Tree = ("jacJac", (("micOch", ("criGri", "mesAur")), ("mm", "rn")))
_GLIRES: Tree = ((("speTri", _MURINES), ("hetGla", ("cavPor", ("chiLan", "octDeg")))), ("oryCun", "ochPri"))
_RUMINANTS: Tree = ("bosTau", ("panHod", ("oviAri", "capHir")))
_EVEN_TOED: Tree = (("vicPac", "camFer"), ("susScr", (("turTru", "orcOrc"), _RUMINANTS)))
_CARNIVORES: Tree = ("felCat", ("canFam", ("ailMel", ("musFur", ("odoRosDiv", "lepWed")))))
_BATS: Tree = (("pteAle", "pteVam"), ("eptFus", ("myoDav", "myoLuc")))
_INSECTIVORES: Tree = (("eriEur", "sorAra"), "conCri")

# The sister groups of our own lineage, from the nearest to the farthest.
CLADES: tuple[Tree, ...] = (
    "panTro",
    "gorGor",
    "ponAbe",
    "nomLeu",
    (((("rheMac", "macFas"), "papAnu"), "chlSab"), "nasLar"),
    ("calJac", "saiBol"),
    "tarSyr",
    ("otoGar", "micMur"),
    (("tupChi", "tupBel"), _GLIRES),
    (((_EVEN_TOED, (("equCab", "cerSim"), _CARNIVORES)), _BATS), _INSECTIVORES),
    ((("loxAfr", "triMan"), ((("chrAsi", "echTel"), "eleEdw"), "oryAfe")), "dasNov"),
    ("monDom", ("sarHar", "macEug")),
)


def _leaves(tree: Tree) -> Iterator[str]:
    if isinstance(tree, str):
        yield tree
    else:
        for branch in tree:
            yield from _leaves(branch)


SPECIES = tuple(_leaves(CLADES))
ROW = {species: row for row, species in enumerate(SPECIES)}
# Rows are in order of kinship, so a group is a range: apes, monkeys, other primates, rodents and
# their kin, Laurasiatheria, the other placental mammals, marsupials.
_FIRSTS = [ROW[first] for first in ("panTro", "rheMac", "tarSyr", "tupChi", "vicPac", "loxAfr", "monDom")]
GROUPS = tuple(map(slice, _FIRSTS, [*_FIRSTS[1:], len(SPECIES)]))
# The baboon of the hg19 alignments.
_SYNONYMS = {"papham": "papanu"}
_ROW_BY_LOWER_CASE = {species.lower(): row for species, row in ROW.items()}


def row_of(assembly: str) -> int | None:
    """A species' row, by any of its assemblies: panTro4, panTro6 or HLpanTro7. None for other animals."""
    species = re.sub(r"^hl|\d+[a-z]?$", "", assembly.lower())
    return _ROW_BY_LOWER_CASE.get(_SYNONYMS.get(species, species))
