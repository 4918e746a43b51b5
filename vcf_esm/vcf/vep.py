"""How VEP, and the tools whose fields are modelled on its CSQ, name the alleles of a record."""

import re
from collections.abc import Collection, Sequence

from vcf_esm.effects.sequences import difference

BASES = re.compile("[ACGTNRYSWKMBDHV]+")
_STRUCTURAL = {
    "<DEL>": "DELETION",
    "<DUP>": "DUPLICATION",
    "<DUP:TANDEM>": "TANDEM_DUPLICATION",
    "<INS>": "INSERTION",
    "<INV>": "INVERSION",
    "<CNV>": "COPY_NUMBER_VARIATION",
}


def vep_alleles(ref: str, alts: list[str]) -> list[str]:
    """Where lengths differ and all alleles start with one base, VEP drops it."""
    real = {alt for alt in alts if BASES.fullmatch(alt)}
    if any(len(alt) != len(ref) for alt in real) and all(alt[:1] == ref[:1] for alt in real):
        return [alt[1:] or "-" if alt in real else alt for alt in alts]
    return alts


def alts_by_label(
    ref: str, alts: list[str], written: Collection[str], *, guess: bool = False
) -> dict[str, set[int]]:
    """The numbers of the ALTs that each label of a record's entries, in capitals, may stand for.

    Tools and their options trim alleles in different ways, and the right way explains every label. If none
    does, the record was split since, and a trimmed indel can look like another of the old ALTs: then only
    substitutions are matched, unless the caller lets us `guess` because it checks each match.
    """
    alts = [alt.upper() for alt in alts]
    if len(alts) == 1 == len(written) and (alts[0] in written or not BASES.fullmatch(alts[0])):
        return {label: {1} for label in written}
    changes = [difference(ref, alt)[1:] for alt in alts]
    trimmed = [added or "-" for _, added in changes]
    ways = [_numbered(labels, alts) for labels in (vep_alleles(ref, alts), trimmed, alts)]
    if fitting := [way for way in ways if all(label in way for label in written)]:
        return max(fitting, key=lambda way: sum(len(way[label]) for label in written))
    # With --shift_3prime an insertion is spelt as it reads where each transcript places it.
    inserted = {number: added for number, (removed, added) in enumerate(changes, 1) if not removed}
    shifted = {
        label: {n for n, bases in inserted.items() if len(label) == len(bases) and label in bases * 2}
        for label in written
    }
    for way in ways:
        if all(label in way or shifted[label] for label in written):
            return shifted | way
    if guess:
        return {label: shifted[label].union(*(way.get(label, ()) for way in ways)) for label in written}
    return {alt: {number} for number, alt in enumerate(alts, 1) if len(alt) == len(ref)}


def _numbered(labels: Sequence[str], alts: list[str]) -> dict[str, set[int]]:
    numbers: dict[str, set[int]] = {}
    for number, (label, alt) in enumerate(zip(labels, alts, strict=True), 1):
        for name in (label, _STRUCTURAL.get(alt, label)):
            numbers.setdefault(name, set()).add(number)
    return numbers
