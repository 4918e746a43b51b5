"""What a stored matrix is known by: its kind, and the hash of its sequence."""

import hashlib
from typing import NamedTuple


class MatrixKind(NamedTuple):
    """What a matrix holds. Raise `method` when the same weights would give other numbers."""

    name: str
    method: int = 1
    head: str = ""

    @property
    def window(self) -> "MatrixKind":
        """One window of a long protein."""
        return MatrixKind(f"{self.name}.window", self.method, self.head)


LLR = MatrixKind("llr")
PLL = MatrixKind("pll")


def sequence_hash(sequence: str) -> bytes:
    return hashlib.sha256(sequence.encode()).digest()[:20]
