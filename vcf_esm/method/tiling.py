"""Covering a protein that is longer than the model's context with overlapping windows."""

from collections.abc import Mapping
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from vcf_esm.method.matrix import SCALE, Matrix, quantize

WINDOW = 1022
STEP = 511

_POSITION = np.arange(1, WINDOW + 1)
_RISE = np.where(_POSITION < 256, 1 / (1 + np.exp(-(_POSITION - 128) / 16)), 1.0)
_FALL = np.where(_POSITION >= 766, 1 / (1 + np.exp((_POSITION - 894) / 16)), 1.0)
# By whether the protein goes on before the window, and after it.
_WEIGHTS = {
    (before, after): (_RISE**before * _FALL**after)[:, None]
    for before in (False, True)
    for after in (False, True)
}


@lru_cache(4096)
def window_starts(length: int) -> list[int]:
    """Windows step inwards from both ends; one more in the middle mends a short last overlap."""
    if length <= WINDOW:
        return [0]
    insets = range(0, (length - WINDOW + 1) // 2, STEP)
    starts = {start for inset in insets for start in (inset, length - WINDOW - inset)}
    if 2 * (insets[-1] + WINDOW) - length < STEP:
        starts.add((length - WINDOW) // 2)
    return sorted(starts)


def windows(protein: str) -> list[str]:
    return [protein[start : start + WINDOW] for start in window_starts(len(protein))]


def window_weights(length: int, start: int) -> NDArray[np.float64]:
    """Return the weight of each row of a protein's window, as a column."""
    weights: NDArray[np.float64] = _WEIGHTS[start > 0, start + WINDOW < length]
    return weights


def stitch(length: int, parts: Mapping[int, Matrix], first: int, past: int) -> Matrix:
    """Some rows of a protein: the weighted mean of all the windows that hold them, given by their starts."""
    if len(parts) == 1:
        ((start, part),) = parts.items()
        return part[first - start : past - start]
    total = np.zeros((past - first, next(iter(parts.values())).shape[1]))
    weights = np.zeros((past - first, 1))
    for start, part in parts.items():
        low, high = max(first, start), min(past, start + WINDOW)
        rows = slice(low - start, high - start)
        weight = window_weights(length, start)[rows]
        total[low - first : high - first] += weight * part[rows]
        weights[low - first : high - first] += weight
    return quantize(total / weights / SCALE)
