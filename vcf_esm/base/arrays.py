"""Helpers for tables that are kept as one numpy array for each column."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Bools = NDArray[np.bool_]
Letters = NDArray[np.uint8]
"""ASCII codes."""
Texts = NDArray[np.bytes_]


def letters_of(text: str) -> Letters:
    return np.frombuffer(text.encode("ascii"), np.uint8)


def starts_of(lengths: Ints | Sequence[int]) -> Ints:
    """Give the offsets of runs of these lengths, laid end to end, and then the end of the last."""
    return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])


def expand_ranges(starts: Ints, ends: Ints) -> tuple[Ints, Ints]:
    """List every number in each range. Returns the range that each came from, and the numbers."""
    lengths = np.maximum(ends - starts, 0)
    ranges = np.repeat(np.arange(len(starts)), lengths)
    return ranges, np.arange(len(ranges)) + (starts - starts_of(lengths)[:-1])[ranges]


def any_in_group(groups: Ints, is_true: Bools, count: int) -> Bools:
    """Say of each of `count` groups whether any of its rows is true."""
    found = np.zeros(count, bool)
    found[groups[is_true]] = True
    return found


def scattered(values: NDArray[Any], is_given: Bools, default: object) -> NDArray[Any]:
    """Make a column that has these values in the rows that are given, and the default in the others."""
    column = np.full(len(is_given), default, values.dtype)
    column[is_given] = values
    return column


def map_distinct(function: Callable[[Any], Any], values: NDArray[Any], dtype: DTypeLike) -> NDArray[Any]:
    """Apply a function to each value, calling it once for each distinct one."""
    distinct, places = np.unique(values, return_inverse=True)
    return np.array(list(map(function, distinct.tolist())), dtype)[places]


def join_columns(columns: Sequence[Texts | bytes], rows: int) -> bytes:
    """Write out a table of texts row after row, with nothing in between. `bytes` go in every row."""
    arrays = [np.asarray(column) for column in columns]
    table = np.empty(rows, [("", array.dtype) for array in arrays])
    for name, array in zip(table.dtype.names or (), arrays, strict=True):
        table[name] = array
    # numpy pads each text to its column's width with zero bytes.
    return table.tobytes().translate(None, b"\0")
