"""Finding the residues that a protein shares with aligned isoforms of its gene, by sequence alone."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

_SEED = 10
# Seeds start at the rarer residues, so that two isoforms choose the same ones.
_SEEDS = re.compile(f"(?=([CHMWY].{{{_SEED - 1}}}))")
_SEEDS_ASKED = 40
_CANDIDATES = 3
_SHORTEST_MATCH = 20
_LEAST_SHARE = 0.25


class Stretch(NamedTuple):
    start: int
    end: int
    source: int
    """The number of the aligned protein."""
    shift: int
    """What turns an index of the protein into one of the source."""


def seeds(protein: str) -> list[str]:
    return list(dict.fromkeys(_SEEDS.findall(protein)))


def match(
    protein: str, holders: Callable[[list[str]], Iterable[int]], sequence: Callable[[int], str]
) -> list[Stretch]:
    """Where stretches overlap, the first counts. `holders` names each source once for each seed it has."""
    own = seeds(protein)
    votes = Counter(holders(own[:: len(own) // _SEEDS_ASKED + 1]))
    found = []
    for source in sorted(votes, key=lambda source: (-votes[source], source))[:_CANDIDATES]:
        other = sequence(source)
        stretches = [Stretch(start, end, source, shift) for start, end, shift in _identical(protein, other)]
        if _are_isoforms(stretches, protein, other):
            found.append(stretches)
    found.sort(key=lambda stretches: (-_length(stretches), len(stretches)))
    return [stretch for stretches in found for stretch in stretches]


def locate(stretches: Iterable[Stretch], index: int) -> tuple[int, int] | None:
    """The source that has a residue, and its index there."""
    for start, end, source, shift in stretches:
        if start <= index < end:
            return source, index + shift
    return None


def _length(stretches: list[Stretch]) -> int:
    return sum(stretch.end - stretch.start for stretch in stretches)


def _are_isoforms(stretches: list[Stretch], protein: str, other: str) -> bool:
    """Isoforms differ by whole exons, and assemblies by a few residues. Paralogues differ all along."""
    shared = _length(stretches)
    if shared < max(_SHORTEST_MATCH, _LEAST_SHARE * min(len(protein), len(other))):
        return False
    # In a paralogue, the likeness goes on in step beyond the ends of a stretch.
    near_misses = 0
    for start, end, _, shift in stretches:
        for low, high in ((max(start - _SEED, 0, -shift), start), (end, end + _SEED)):
            alike = sum(map(str.__eq__, protein[low:high], other[low + shift : high + shift]))
            near_misses += alike >= _SEED / 2
    return near_misses <= 2 + shared / 40


def _identical(protein: str, other: str) -> Iterator[tuple[int, int, int]]:
    """Runs of the same residues, each as long as it can be, so that a repeat finds its own copy."""
    index = shift = 0
    while index + _SEED <= len(protein):
        places = _places(protein[index : index + _SEED], other)
        runs = [(_common(protein[index:], other[place:]), place - index) for place in places]
        if not runs:
            index += 1
            continue
        length, shift = max(runs, key=lambda run: (run[0], -abs(run[1] - shift)))
        yield index, index + length, shift
        index += length


def _places(seed: str, text: str) -> Iterator[int]:
    place = -1
    while (place := text.find(seed, place + 1)) >= 0:
        yield place


def _common(one: str, other: str) -> int:
    """The length of the common prefix."""
    size = min(len(one), len(other))
    difference = int.from_bytes(one[:size].encode()) ^ int.from_bytes(other[:size].encode())
    return size - (difference.bit_length() + 7) // 8
