"""Where two sequences, of bases or of residues, differ."""


def common_prefix(first: str, second: str) -> int:
    if first[:1] != second[:1]:
        return 0
    if first.startswith(second):
        return len(second)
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
