"""Gradient clipping by global norm."""

import numpy as np

from optplay.core.arrays import Array


def clip_by_norm(g: Array, bound: float) -> None:
    """Shorten each run's gradient, in place, to length `bound` if it is longer."""
    length = np.sqrt(np.vecdot(g, g))
    if (overflowed := np.isinf(length)).any():  # the squares can overflow where g does not
        length[overflowed] = np.hypot.reduce(g[overflowed], axis=1)
    g *= np.minimum(bound / length, 1)[:, None]
