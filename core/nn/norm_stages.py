"""The arithmetic of normalization, forwards and backwards. Signals are (runs, units, batch)."""

from functools import lru_cache
from typing import Any

import numpy as np

from optplay.core.arrays import Array

UNITS, BATCH = 1, 2


@lru_cache(maxsize=64)
def _column(count: int, value: float, dtype: np.dtype[Any]) -> Array:
    return np.full((count, 1), value, dtype)


def mean(x: Array, axis: int) -> Array:
    """The mean along one axis, kept as length 1. A product is faster here than np.mean."""
    count = x.shape[axis]
    shares = _column(count, 1 / count, x.dtype)
    return x @ shares if axis == BATCH else shares.T @ x


class Standardize:
    """x̂ = (x − mean)/√(variance + ε) along one axis. RMS norm leaves the mean in."""

    def __init__(self, axis: int, eps: float, centre: bool = True) -> None:
        self.axis = axis
        self.eps = eps
        self.centre = centre

    def forward(self, x: Array, training: bool) -> tuple[Array, Any]:
        average = mean(x, self.axis) if self.centre else 0.0
        x = x - average
        variance = mean(x * x, self.axis)
        inverse_std = 1 / np.sqrt(variance + self.eps)
        x *= inverse_std
        return x, (x, inverse_std, average, variance)

    def backward(self, dy: Array, memo: Any) -> Array:
        x_hat, inverse_std, *_ = memo
        # Shifting or stretching every input alike changes nothing, so those parts of dy go.
        stretch = mean(dy * x_hat, self.axis)
        if self.centre:
            dy -= mean(dy, self.axis)
        dy -= x_hat * stretch
        dy *= inverse_std
        return dy


class BatchStandardize(Standardize):
    """Standardizes over the batch in training, and by running statistics in evaluation."""

    def __init__(self, eps: float, momentum: float, running: Array) -> None:
        super().__init__(BATCH, eps)
        self.momentum = momentum
        self.running_mean = running[:, 0, :, None]
        self.running_variance = running[:, 1, :, None]

    def forward(self, x: Array, training: bool) -> tuple[Array, Any]:
        if not training:
            return (x - self.running_mean) / np.sqrt(self.running_variance + self.eps), None
        x_hat, memo = super().forward(x, training)
        *_, average, variance = memo
        unbiased = variance * (x.shape[BATCH] / (x.shape[BATCH] - 1))
        self.running_mean += self.momentum * (average - self.running_mean)
        self.running_variance += self.momentum * (unbiased - self.running_variance)
        return x_hat, memo


class Rescale:
    """y = γ·x̂ + β, which gives each unit back the freedom that standardizing took."""

    def __init__(self, scale: tuple[Array, Array], shift: tuple[Array, Array] | None) -> None:
        self.gamma, self.gamma_gradient = scale
        self.shift = shift

    def forward(self, x: Array, training: bool) -> tuple[Array, Any]:
        y = x * self.gamma
        if self.shift:
            y += self.shift[0]
        return y, x

    def backward(self, dy: Array, memo: Any) -> Array:
        np.vecdot(dy, memo, out=self.gamma_gradient[:, :, 0])
        if self.shift:
            np.matmul(dy, _column(dy.shape[BATCH], 1, dy.dtype), out=self.shift[1])
        dy *= self.gamma
        return dy


class Inhibit:
    """y = x/(k + α·(mean of x² over neighbouring units))^β."""

    def __init__(self, size: int, alpha: float, beta: float, k: float) -> None:
        self.before, self.after = size // 2, (size - 1) // 2
        self.weight = alpha / size
        self.beta = beta
        self.k = k

    def forward(self, x: Array, training: bool) -> tuple[Array, Any]:
        crowding = self.k + self.weight * _window_sum(x * x, self.before, self.after)
        damping = crowding**-self.beta
        y = x * damping
        return y, (x, y, crowding, damping)

    def backward(self, dy: Array, memo: Any) -> Array:
        x, y, crowding, damping = memo
        # A unit also damps each neighbour whose window holds it, which mirrors the window.
        felt = _window_sum(dy * y / crowding, self.after, self.before)
        return dy * damping - (2 * self.weight * self.beta) * x * felt


def _window_sum(x: Array, before: int, after: int) -> Array:
    total = x.copy()
    for gap in range(1, min(before + 1, x.shape[UNITS])):
        total[:, gap:] += x[:, :-gap]
    for gap in range(1, min(after + 1, x.shape[UNITS])):
        total[:, :-gap] += x[:, gap:]
    return total
