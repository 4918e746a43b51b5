"""The bootstrap by gene, or by any other group whose members are not independent."""

import numpy as np
from numpy.typing import ArrayLike, NDArray


def resample_groups(groups: ArrayLike, count: int, random: np.random.Generator) -> NDArray[np.float64]:
    """Draw whole groups with replacement, and say how often each row was drawn.

    `groups` names each row's group. The result has one row of weights for each of `count` resamples.
    """
    names, group_of_row = np.unique(np.asarray(groups), return_inverse=True)
    drawn = random.integers(len(names), size=(count, len(names)))
    times_drawn = np.array([np.bincount(resample, minlength=len(names)) for resample in drawn], float)
    return times_drawn.reshape(count, len(names)).take(group_of_row, axis=1)
