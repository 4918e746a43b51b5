"""Cache misses are collected in a `Plan`: the windows and indels that the model must run."""

import heapq
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from copy import copy
from typing import NamedTuple, Self

from vcf_esm.method.indel import IndelPair
from vcf_esm.method.tiling import WINDOW, window_starts


class ProteinWindow(NamedTuple):
    """A stretch of a protein that the model sees at once. A short protein is one window."""

    protein: str
    start: int

    @property
    def sequence(self) -> str:
        return self.protein[self.start : self.start + WINDOW]


Need = ProteinWindow | IndelPair


class Priority(NamedTuple):
    """How urgent a need is. Priorities sort field by field, and the lowest runs first."""

    is_common: bool = False
    decays: bool = False
    """A stop score says little where the mRNA decays."""
    is_not_reporting: bool = False
    is_not_counted: bool = False


_FIRST = Priority()


def sequences_of(need: Need) -> tuple[str, ...]:
    """Return the sequences that the model runs for a need."""
    if isinstance(need, IndelPair):
        return need
    return (need.sequence,)


class _Group(NamedTuple):
    """Needs that share sequences, and so belong in one shard."""

    residues: int
    first_sequence: str
    """Orders groups of the same size alike on every machine."""
    needs: set[Need]


class Plan:
    """A set of needs. Each keeps the priority of every variant that asked for it, and runs by the best."""

    def __init__(self) -> None:
        self._priorities: dict[Need, set[Priority]] = {}
        self.has_frequencies: bool | None = None
        """Whether its alleles had population frequencies; None if it comes from no VCF."""

    @classmethod
    def of_proteins(cls, proteins: Iterable[str]) -> Self:
        plan = cls()
        for protein in proteins:
            plan.add_protein(protein)
        return plan

    def add_protein(self, protein: str, priority: Priority = _FIRST) -> None:
        self.add((ProteinWindow(protein, start) for start in window_starts(len(protein))), priority)

    def add(self, needs: Iterable[Need], priority: Priority = _FIRST) -> None:
        for need in needs:
            self._priorities.setdefault(need, set()).add(priority)

    def __len__(self) -> int:
        return len(self._priorities)

    def __iter__(self) -> Iterator[Need]:
        return iter(sorted(self._priorities, key=lambda need: min(self._priorities[need])))

    @property
    def proteins(self) -> set[str]:
        return {need.protein for need in self._priorities if isinstance(need, ProteinWindow)}

    @property
    def indels(self) -> set[IndelPair]:
        return {need for need in self._priorities if isinstance(need, IndelPair)}

    def where(self, is_kept: Callable[[Need], bool]) -> "Plan":
        """Keep the needs that pass a test."""
        return self._with({need: own for need, own in self._priorities.items() if is_kept(need)})

    def for_reasons(self, is_kept: Callable[[Priority], bool]) -> "Plan":
        """Keep the priorities that pass a test, and the needs that still have one."""
        narrowed = {}
        for need, priorities in self._priorities.items():
            kept = set(filter(is_kept, priorities))
            if kept:
                narrowed[need] = kept
        return self._with(narrowed)

    def shard(self, number: int, shards: int) -> "Plan":
        """Return one of several shares of about equal work. They count from 1.

        The largest group that is left always goes to the shard with the fewest residues.
        """
        if shards == 1:
            return self
        groups = sorted(
            self._groups(), key=lambda group: (group.residues, group.first_sequence), reverse=True
        )
        loads = [(0, shard) for shard in range(1, min(shards, len(groups)) + 1)]
        share: set[Need] = set()
        for group in groups:
            load, emptiest = loads[0]
            heapq.heapreplace(loads, (load + group.residues, emptiest))
            if emptiest == number:
                share |= group.needs
        return self.where(lambda need: need in share)

    def _with(self, priorities: dict[Need, set[Priority]]) -> "Plan":
        plan = copy(self)
        plan._priorities = priorities
        return plan

    def _groups(self) -> Iterator[_Group]:
        """Split the needs into groups that have no sequence in common."""
        needs_by_sequence = defaultdict(list)
        for need in self._priorities:
            for sequence in sequences_of(need):
                needs_by_sequence[sequence].append(need)
        while needs_by_sequence:
            needs = set()
            visited = []
            to_visit = [next(reversed(needs_by_sequence))]
            while to_visit:
                sequence = to_visit.pop()
                if sequence not in needs_by_sequence:
                    continue
                visited.append(sequence)
                for need in needs_by_sequence.pop(sequence):
                    needs.add(need)
                    to_visit += sequences_of(need)
            yield _Group(sum(map(len, visited)), min(visited), needs)
