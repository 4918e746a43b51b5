"""One spelling for an allele, however a VCF pads it, and the other places that an indel can be written."""

from collections.abc import Callable

from vcf_esm.effects.sequences import common_prefix

Change = tuple[int, str, str]
"""The position of the first changed base, from 0; the bases removed; and the bases added."""
_LONGEST_SLIDE = 300


def trimmed(position: int, ref: str, alt: str) -> Change:
    """Drop the bases that REF and ALT share, from the end first. `position` is the VCF's POS."""
    if ref[-1:] == alt[-1:]:
        shared_end = common_prefix(ref[::-1], alt[::-1])
        ref, alt = ref[: len(ref) - shared_end], alt[: len(alt) - shared_end]
    shared_start = common_prefix(ref, alt)
    return position - 1 + shared_start, ref[shared_start:], alt[shared_start:]


def placements(change: Change, base_at: Callable[[int], str]) -> list[Change]:
    """Every spelling of an insertion or deletion in a repeat, from the leftmost."""
    start, removed, added = change
    if bool(removed) == bool(added):
        return [change]
    places = [(start, removed or added)]
    position, bases = places[0]
    while start - position < _LONGEST_SLIDE and position > 0 and base_at(position - 1) == bases[-1] != "N":
        position, bases = position - 1, bases[-1] + bases[:-1]
        places.append((position, bases))
    places.reverse()
    position, bases = places[-1]
    while position - start < _LONGEST_SLIDE and base_at(position + len(removed)) == bases[0] != "N":
        position, bases = position + 1, bases[1:] + bases[0]
        places.append((position, bases))
    if removed:
        return [(position, bases, "") for position, bases in places]
    return [(position, "", bases) for position, bases in places]
