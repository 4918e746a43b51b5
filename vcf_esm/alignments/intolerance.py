"""The network that reads alignments for the second stage of PATH."""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vcf_esm.alignments.conservation import Alignment, Floats, Inputs, describe

Intolerance = NDArray[np.int8]
"""By site and new residue, the log odds of pathogenicity from the alignment alone, in steps of 1 / STEPS."""
STEPS = 12
UNCOVERED = -128
_BATCH_RESIDUES = 4000


class AlignmentNetwork(NamedTuple):
    """From a site's inputs, one hidden layer gives the weight of each input of a change there.

    The first axis is the members. Each was trained without one fold of the genes.
    """

    hidden: Floats
    hidden_bias: Floats
    output: Floats
    output_bias: Floats

    @classmethod
    def of(cls, arrays: Mapping[str, Floats]) -> "AlignmentNetwork":
        return cls(*(arrays[name] for name in cls._fields))

    def member(self, fold: int) -> "AlignmentNetwork":
        return AlignmentNetwork(*(array[fold : fold + 1] for array in self))

    def steps(self, inputs: Inputs) -> Intolerance:
        weights = np.zeros((len(inputs.changes), len(inputs.sites)), np.float32)
        for hidden, hidden_bias, output, output_bias in zip(*self, strict=True):
            states = hidden @ inputs.sites.T + hidden_bias[:, None]
            weights += output @ np.maximum(states, 0, out=states) + output_bias[:, None]
        log_odds = np.einsum("is,isr->sr", weights / len(self.hidden), inputs.changes)
        found: Intolerance = np.rint(log_odds * STEPS).clip(-127, 127).astype(np.int8)
        return found

    def intolerance(self, alignments: Iterable[Alignment]) -> Iterator[tuple[Alignment, Intolerance]]:
        for batch in batches(alignments):
            steps = self.steps(describe(batch))
            ends = np.cumsum([len(alignment.protein) for alignment in batch])
            for alignment, matrix in zip(batch, np.split(steps, ends[:-1]), strict=True):
                matrix[~alignment.covered] = UNCOVERED
                yield alignment, matrix


def batches(alignments: Iterable[Alignment]) -> Iterator[list[Alignment]]:
    batch, residues = [], 0
    for alignment in alignments:
        batch.append(alignment)
        if (residues := residues + len(alignment.protein)) >= _BATCH_RESIDUES:
            yield batch
            batch, residues = [], 0
    if batch:
        yield batch
