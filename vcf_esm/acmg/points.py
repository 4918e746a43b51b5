"""ACMG points for PP3 (positive) and BP4 (negative) from a missense score."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

# Pejaver et al. 2022: the likelihood ratio that one point stands for, if 4.41% of rare missense variants
# are pathogenic. Points multiply.
RATIO_PER_POINT = 1124 ** (1 / 8)
MOST_POINTS = 4


@dataclass(frozen=True)
class Bands:
    cutoffs: Mapping[int, float]
    """For each number of points, the mildest score that earns it."""
    higher_is_worse: bool
    basis: str = "PATH"
    """The name of the score that the cutoffs apply to."""

    @classmethod
    def of_head(cls, cutoffs: Mapping[str, float]) -> "Bands":
        """Read the cutoffs of a head's file."""
        return cls({int(points): path for points, path in cutoffs.items()}, higher_is_worse=True)

    def points_of(self, scores: Mapping[str, float]) -> int | None:
        """Return the points of a change from its scores by name; None if it lacks the one that counts."""
        if self.basis not in scores:
            return None
        return self.points(scores[self.basis])

    def points(self, score: float) -> int:
        """Return the points that a score earns. Between two bands it takes the weaker evidence."""
        for points, sign, cutoff in self._strongest_first:
            if sign * score >= sign * cutoff:
                return points
        return 0

    @cached_property
    def _strongest_first(self) -> list[tuple[int, int, float]]:
        """With the direction in which a score must lie from the cutoff."""
        return [
            (points, 1 if (points > 0) == self.higher_is_worse else -1, self.cutoffs[points])
            for points in sorted(self.cutoffs, key=abs, reverse=True)
        ]


# Bergquist et al. 2025, for the LLR of ESM1b alone.
ESM1B_BANDS = Bands(
    {4: -24.0, 3: -14.0, 2: -12.2, 1: -10.7, -1: -6.3, -2: -3.1, -3: 8.8}, higher_is_worse=False, basis="LLR"
)
