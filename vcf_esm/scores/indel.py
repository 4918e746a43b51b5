"""The pair of sequences whose pseudo-log-likelihoods give an indel's PLLR."""

from typing import NamedTuple

from vcf_esm.scores.tiling import STEP, WINDOW

MAX_CHANGE = 511


class IndelPair(NamedTuple):
    """Wild type and mutant, cropped to the same context."""

    wild_type: str
    mutant: str


def common_prefix(first: str, second: str) -> int:
    low, high = 0, min(len(first), len(second))
    while low < high:
        middle = (low + high + 1) // 2
        if first[low:middle] == second[low:middle]:
            low = middle
        else:
            high = middle - 1
    return low


def difference(wild_type: str, mutant: str) -> tuple[int, str, str]:
    """The change between two proteins, at its most C-terminal place: index, removed and added residues."""
    start = common_prefix(wild_type, mutant)
    removed, added = wild_type[start:], mutant[start:]
    shared_end = common_prefix(removed[::-1], added[::-1])
    return start, removed[: len(removed) - shared_end], added[: len(added) - shared_end]


def indel_pair(wild_type: str, mutant: str) -> IndelPair | None:
    """What the model must see to score the change; None if the change is too long."""
    index, removed, added = difference(wild_type, mutant)
    if max(len(removed), len(added)) > MAX_CHANGE or not mutant:
        return None
    longer = max(len(wild_type), len(mutant))
    start = max(0, min(index - STEP, longer - WINDOW))
    cut_from_end = max(0, longer - start - WINDOW)
    return IndelPair(
        wild_type[start : len(wild_type) - cut_from_end], mutant[start : len(mutant) - cut_from_end]
    )
