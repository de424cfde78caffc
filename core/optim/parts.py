"""Declarations and arithmetic that several optimizers share."""

from typing import Any

import numpy as np

from optplay.core.arrays import Array, scale
from optplay.core.params import Span, param

DECAY_IN_GRADIENT = ("", "g ← g + λ·θ\n")  # the variant of a formula with such weight decay


def memory(default: float, of: str, search: Span | None = None) -> Any:
    """Declare the β of a moving average, which remembers about 1/(1−β) steps."""
    return param(default, f"Share of {of} kept at each step", least=0, below=1, search=search)


def epsilon(default: float) -> Any:
    return param(default, "Added to the divisor, so that it is never 0", least=0)


def epsilon_in_root() -> Any:
    return param(0.0, "Added inside the square root, as in some lecture notes", least=0)


def added_decay() -> Any:
    return param(0.0, "Adds weight_decay·θ to the gradient", least=0)


def decoupled_decay(default: float, search: Span | None = None) -> Any:
    return param(default, "Shrinks θ by lr·weight_decay·θ at each step", least=0, search=search)


def blend(average: Array, x: Array, beta: float) -> None:
    """average ← β·average + (1−β)·x, in place. `x` is used as scratch."""
    scale(average, beta)
    scale(x, 1 - beta)
    average += x


def root(squares: Array, eps: float, eps_root: float) -> Array:
    """√(squares + eps_root) + eps, as a new array."""
    result = np.sqrt(squares + eps_root if eps_root else squares)
    result += eps
    return result


def column(number: float, theta: Array) -> Array:
    """A float or a PerRun as a (runs, 1) float64 array, for NumPy's functions and for state."""
    return np.zeros((len(theta), 1)) + number


def norm(tensor: Array) -> Array:
    """The length of each run's (rows, columns) tensor, as (runs, 1, 1)."""
    squares = (tensor * tensor).reshape(len(tensor), 1, -1)
    return np.sqrt(squares.sum(axis=2, keepdims=True))
