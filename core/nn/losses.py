"""Losses. Outputs are (runs, outputs, rows) and labels are (runs or 1, rows)."""

from typing import Protocol

import numpy as np

from optplay.core.arrays import Array


class Loss(Protocol):
    def per_row(self, z: Array, y: Array) -> Array:
        """The (runs, rows) losses, with no smoothing."""

    def row_weights(self, y: Array) -> Array:
        """How much each row counts in a mean."""

    def targets(self, y: Array, batch_weight: Array) -> tuple[Array, Array]:
        """What `gradient` needs of the labels, worked out for many batches at once.

        `batch_weight` gives each row the total weight of the batch that it is in.
        """

    def gradient(self, z: Array, target: Array, share: Array) -> Array:
        """The gradient of one batch's mean loss with respect to z."""


class CrossEntropy:
    """−log of the softmax probability of the right class."""

    def __init__(self, class_weights: Array, smoothing: float) -> None:
        self.class_weights = class_weights
        self.smoothing = smoothing
        self._classes = np.arange(len(class_weights))[:, None]

    def per_row(self, z: Array, y: Array) -> Array:
        z = z - np.maximum.reduce(z, axis=1, keepdims=True)
        right = np.add.reduce(z * self._one_hot(y), axis=1)
        return np.log(_sum_in_order(np.exp(z, out=z))) - right

    def row_weights(self, y: Array) -> Array:
        return self.class_weights[y]

    def targets(self, y: Array, batch_weight: Array) -> tuple[Array, Array]:
        target = self._one_hot(y)
        if self.smoothing:
            target = target * (1 - self.smoothing) + self.smoothing / len(self._classes)
        target *= self.class_weights[:, None]
        target /= batch_weight[:, None]
        return target, _sum_in_order(target)[:, None]

    def gradient(self, z: Array, target: Array, share: Array) -> Array:
        # softmax − one-hot, each already scaled by the row's share of the batch.
        p = z - np.maximum.reduce(z, axis=1, keepdims=True)
        np.exp(p, out=p)
        p *= share / np.add.reduce(p, axis=1, keepdims=True)
        p -= target
        return p

    def _one_hot(self, y: Array) -> Array:
        return (y[:, None] == self._classes).astype(self.class_weights.dtype)


class SquaredError:
    """(z − y)², on a target standardized with training statistics."""

    def per_row(self, z: Array, y: Array) -> Array:
        return np.square(z[:, 0] - y)

    def row_weights(self, y: Array) -> Array:
        return np.ones_like(y)

    def targets(self, y: Array, batch_weight: Array) -> tuple[Array, Array]:
        return y[:, None], 2 / batch_weight[:, None]

    def gradient(self, z: Array, target: Array, share: Array) -> Array:
        return (z - target) * share


def _sum_in_order(x: Array) -> Array:
    """The sum over classes, whose bits must not depend on how many rows are summed at once."""
    # For a single row, NumPy's reduce would add in pairs.
    return np.add.reduce(x, axis=1) if x.shape[2] > 1 else np.add.accumulate(x, axis=1)[:, -1]


def softmax(z: Array) -> Array:
    """Class probabilities from (runs, classes, rows) outputs."""
    p = np.exp(z - z.max(axis=1, keepdims=True))
    return p / p.sum(axis=1, keepdims=True)
