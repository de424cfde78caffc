"""Losses. Outputs are (runs, outputs, rows) and labels are (runs or 1, rows)."""

from typing import TypeAlias

import numpy as np

from optplay.core.arrays import Array

Memo: TypeAlias = tuple[Array, ...]  # rows lie along the last axis, so memos can be joined there


class Loss:
    def forward(self, z: Array) -> tuple[Array, Memo]:
        """What `backward` starts from, and a memo from which the losses follow cheaply."""
        raise NotImplementedError

    def backward(self, output: Array, memo: Memo, target: Array, share: Array) -> Array:
        """The gradient of one batch's mean loss with respect to z. `output` is scratch."""
        raise NotImplementedError

    def from_memo(self, memo: Memo, y: Array) -> Array:
        """The (runs, rows) losses, with no smoothing."""
        raise NotImplementedError

    def per_row(self, z: Array, y: Array) -> Array:
        return self.from_memo(self.forward(z)[1], y)

    def row_weights(self, y: Array) -> Array:
        """How much each row counts in a mean."""
        raise NotImplementedError

    def targets(self, y: Array, batch_weight: Array) -> tuple[Array, Array]:
        """What `backward` needs of the labels, worked out for many batches at once.

        `batch_weight` gives each row the total weight of the batch that it is in.
        """
        raise NotImplementedError


class CrossEntropy(Loss):
    """−log of the softmax probability of the right class."""

    def __init__(self, class_weights: Array, smoothing: float) -> None:
        self.class_weights = class_weights
        self.smoothing = smoothing
        self._classes = np.arange(len(class_weights))[:, None, None]

    def forward(self, z: Array) -> tuple[Array, Memo]:
        # With classes first, a sum over them adds a few long rows, and not many short ones.
        z = z.swapaxes(0, 1).copy()
        z -= _over_classes(np.maximum, z)  # changes no probability, and keeps exp finite
        odds = np.exp(z)
        return odds, (z, _over_classes(np.add, odds))

    def backward(self, output: Array, memo: Memo, target: Array, share: Array) -> Array:
        # softmax − one-hot, each already scaled by the row's share of the batch.
        output *= share / memo[1]
        return np.subtract(output.swapaxes(0, 1), target, order="C")

    def from_memo(self, memo: Memo, y: Array) -> Array:
        z, total = memo
        return np.log(total) - np.add.reduce(z * self._one_hot(y))

    def row_weights(self, y: Array) -> Array:
        return self.class_weights[y]

    def targets(self, y: Array, batch_weight: Array) -> tuple[Array, Array]:
        target = self._one_hot(y).swapaxes(0, 1)
        if self.smoothing:
            target = target * (1 - self.smoothing) + self.smoothing / len(self._classes)
        target *= self.class_weights[:, None]
        target /= batch_weight[:, None]
        return target, _over_classes(np.add, target.swapaxes(0, 1))

    def _one_hot(self, y: Array) -> Array:
        return (y == self._classes).astype(self.class_weights.dtype)


class SquaredError(Loss):
    """(z − y)², on a target standardized with training statistics."""

    def forward(self, z: Array) -> tuple[Array, Memo]:
        return z, (z,)

    def backward(self, output: Array, memo: Memo, target: Array, share: Array) -> Array:
        return (output - target) * share

    def from_memo(self, memo: Memo, y: Array) -> Array:
        return np.square(memo[0][:, 0] - y)

    def row_weights(self, y: Array) -> Array:
        return np.ones_like(y)

    def targets(self, y: Array, batch_weight: Array) -> tuple[Array, Array]:
        return y[:, None], 2 / batch_weight[:, None]


def _over_classes(combine: np.ufunc, x: Array) -> Array:
    """Combine along the first axis in order, so the bits do not depend on the count of rows."""
    if len(x) == 2:  # one call is much quicker than a reduction
        return combine(x[0], x[1])
    # For a single row, NumPy's reduce would add in pairs.
    return combine.reduce(x) if x.size > len(x) else combine.accumulate(x)[-1]


def softmax(z: Array) -> Array:
    """Class probabilities from (runs, classes, rows) outputs."""
    p = np.exp(z - z.max(axis=1, keepdims=True))
    return p / p.sum(axis=1, keepdims=True)
