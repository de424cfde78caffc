"""What the MLP and the RNN share: layers of stages, bound to one buffer of parameters."""

from typing import Any

import numpy as np

from optplay.core.arrays import Array
from optplay.core.nn.architecture import Architecture
from optplay.core.nn.linear import Linear
from optplay.core.nn.norms import Parts
from optplay.core.nn.stage import Stage


class Network:
    """`theta` is (runs, n) and `statistics` is (runs, 2, hidden units). Both are used in place."""

    def __init__(self, shape: Architecture, theta: Array, statistics: Array) -> None:
        self.shape = shape
        self.gradient = np.zeros_like(theta)
        self.layers: list[list[Stage]] = []  # callers may append stages, such as dropout
        self.linears: list[Linear] = []
        unit = 0
        for layer in shape.layers:
            first = not self.layers and not shape.recurrent
            block = layer.block
            linear = Linear(block.view(theta), block.view(self.gradient), layer.inputs, first)
            self.linears.append(linear)
            if layer.activation is None:
                self.layers.append([linear])
                continue
            learned = {
                role: (layer.tensors[role].view(theta), layer.tensors[role].view(self.gradient))
                for role in shape.norm.learns
            }
            running = statistics[:, :, unit : unit + layer.units]
            self.layers.append(shape.norm.stages(Parts(linear, layer.activation, learned, running)))
            unit += layer.units

    def forward(self, x: Array, training: bool) -> tuple[Array, Any]:
        """(runs, outputs, batch) outputs, and a memo for `backward`, good until the next pass.

        x is (runs or 1, inputs, batch), or (runs or 1, time, inputs, batch) for a sequence.
        """
        raise NotImplementedError

    def backward(self, dy: Array, memo: Any) -> Array:
        """The (runs, n) gradient, in a buffer that the next call overwrites."""
        raise NotImplementedError
