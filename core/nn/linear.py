"""The linear map z = W·x + b, plain and with weight normalization."""

from typing import Any

import numpy as np

from optplay.core.arrays import Array


class Linear:
    """The bias is the weight on a constant input of 1, so each pass is one matrix product.

    `block` is (runs, outputs, inputs + 1), or (runs, outputs, inputs) where there is no bias.
    """

    def __init__(self, block: Array, gradient: Array, inputs: int, first: bool) -> None:
        self.block = block
        self.gradient = gradient
        self.inputs = inputs
        self.first = first  # nothing before this stage needs a gradient
        self._transposed = block[:, :, :inputs].mT
        self._buffers: dict[tuple[int, ...], tuple[Array, Array]] = {}

    def forward(self, x: Array, training: bool) -> tuple[Array, Any]:
        x = self._with_ones(x, training)
        return self.block @ x, x

    def backward(self, dy: Array, memo: Any) -> Array:
        np.matmul(dy, memo.mT, out=self.gradient)
        return dy if self.first else self._transposed @ dy

    def new_input(self, runs: int, batch: int) -> tuple[Array, Array]:
        """An input that `forward` takes as it is, and the room in it above the constant 1."""
        x = np.empty((runs, self.block.shape[2], batch), self.block.dtype)
        x[:, self.inputs :] = 1
        return x, x[:, : self.inputs]

    def _with_ones(self, x: Array, training: bool) -> Array:
        """x above a row of ones, in a buffer that the next training pass may overwrite."""
        shape = x.shape
        if shape[1] == self.block.shape[2]:
            return x
        if not (buffer := self._buffers.get(shape)):
            buffer = self.new_input(shape[0], shape[2])
            if training:
                self._buffers[shape] = buffer
        whole, room = buffer
        room[...] = x
        return whole


class WeightNormLinear(Linear):
    """Each unit's weights are w = g·v/‖v‖: a learned length g times a learned direction."""

    def __init__(self, plain: Linear, length: Array, length_gradient: Array) -> None:
        super().__init__(plain.block, plain.gradient, plain.inputs, plain.first)
        self.length = length
        self.length_gradient = length_gradient
        self.v = self.block[:, :, : self.inputs]

    def forward(self, x: Array, training: bool) -> tuple[Array, Any]:
        x = self._with_ones(x, training)
        norm = np.sqrt(np.vecdot(self.v, self.v))[:, :, None]
        effective = self.block.copy()
        effective[:, :, : self.inputs] *= self.length / norm
        return effective @ x, (x, norm, effective)

    def backward(self, dy: Array, memo: Any) -> Array:
        x, norm, effective = memo
        np.matmul(dy, x.mT, out=self.gradient)
        dw = self.gradient[:, :, : self.inputs]
        # The part of dw along v changes the length; the rest turns the direction.
        along = np.vecdot(dw, self.v)[:, :, None] / norm
        self.length_gradient[...] = along
        dw -= self.v * (along / norm)
        dw *= self.length / norm
        return dy if self.first else effective[:, :, : self.inputs].mT @ dy
