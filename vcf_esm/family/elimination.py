"""Sums a product of many small tables: an `einsum` that has no limit on its axes, and gives marginals too.

Each table has one axis for each of its variables, and a last axis for a batch of separate problems. Tables
are multiplied two at a time, and a variable is summed out as soon as no other table has it.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Table = NDArray[np.float64]
Scope = tuple[int, ...]
"""The variables of a table's axes."""


class Sum(NamedTuple):
    shares: Table
    """Each state of the kept variables, as a share of the total."""
    log_total: Table


class Elimination:
    """An order in which to multiply tables with these scopes, so that only the `kept` variables are left."""

    def __init__(self, scopes: Sequence[Scope], kept: Scope) -> None:
        self.scopes = list(scopes)
        """Those of the given tables, and then that of each step's product."""
        self._steps: list[tuple[int, int]] = []
        self._kept = kept
        self._holders: dict[int, set[int]] = defaultdict(set)
        for table, scope in enumerate(scopes):
            for variable in scope:
                self._holders[variable].add(table)
        if any(len(holders) < 2 for holders in self._holders.values()):
            raise ValueError("every variable must be in at least two tables")
        while any(variable not in kept for variable in self._holders):
            others = [variable for variable in self._holders if variable not in kept]
            self._multiply(self._holders[min(others, key=self._neighbours)])
        self._multiply(set().union(*self._holders.values()))
        self.scopes[-1] = kept

    def total(self, tables: Sequence[Table]) -> Sum:
        products, log_total = self._forward(tables)
        return Sum(products[-1], log_total)

    def marginals(self, tables: Sequence[Table], wanted: Sequence[int], given: Table) -> list[Table]:
        """Give the chance of each state of the wanted tables, given these weights on the kept variables."""
        products, _ = self._forward(tables)
        # Going back through the steps gives each table the product of all the others.
        rest = {len(products) - 1: given}
        for product in reversed(range(len(tables), len(products))):
            first, second = self._steps[product - len(tables)]
            # Nothing lies outside a part that shares no variable with the rest, as a mother does on Y.
            outside = rest.pop(product, np.ones(1))
            for own, other in ((first, second), (second, first)):
                if own >= len(tables) or own in wanted:
                    rest[own], _ = self._product(outside, product, products[other], other, own)
        return [_normalized(rest[place] * tables[place])[0] for place in wanted]

    def _neighbours(self, variable: int) -> int:
        """Count the variables that would share a table if this one were summed out next."""
        return len({other for table in self._holders[variable] for other in self.scopes[table]})

    def _multiply(self, tables: set[int]) -> None:
        """Plan the product of these tables, the smallest first."""
        product, *others = sorted(tables, key=lambda table: (len(self.scopes[table]), table))
        for other in others:
            self._steps.append((product, other))
            scope = []
            for variable in dict.fromkeys(self.scopes[product] + self.scopes[other]):
                holders = self._holders[variable] - {product, other}
                if holders or variable in self._kept:
                    self._holders[variable] = holders | {len(self.scopes)}
                    scope.append(variable)
                else:
                    del self._holders[variable]
            product = len(self.scopes)
            self.scopes.append(tuple(scope))

    def _forward(self, tables: Sequence[Table]) -> tuple[list[Table], Table]:
        products = list(tables)
        log_total = np.zeros(1)
        for first, second in self._steps:
            product, total = self._product(products[first], first, products[second], second, len(products))
            products.append(product)
            log_total = log_total + np.log(total)
        return products, log_total

    def _product(self, one: Table, first: int, other: Table, second: int, result: int) -> tuple[Table, Table]:
        """Multiply two tables into the scope of `result`. Scaling keeps a large family from underflowing."""
        variables = list(dict.fromkeys(self.scopes[first] + self.scopes[second]))

        def axes(table: int) -> str:
            return "".join(chr(ord("a") + variables.index(variable)) for variable in self.scopes[table])

        return _normalized(np.einsum(f"{axes(first)}...,{axes(second)}...->{axes(result)}...", one, other))


def _normalized(table: Table) -> tuple[Table, Table]:
    total = table.reshape(-1, table.shape[-1]).sum(axis=0)
    total = np.maximum(total, np.finfo(np.float64).tiny)
    table /= total
    return table, total
