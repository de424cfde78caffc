"""The multilayer perceptron: each layer feeds the next."""

from functools import cached_property
from typing import Any

from optplay.core.arrays import Array
from optplay.core.nn.network import Network
from optplay.core.nn.stage import Stage, run_backward, run_forward


class MLP(Network):
    @cached_property
    def stages(self) -> list[Stage]:
        return [stage for layer in self.layers for stage in layer]

    def forward(self, x: Array, training: bool) -> tuple[Array, Any]:
        return run_forward(self.stages, x, training)

    def backward(self, dy: Array, memo: Any) -> Array:
        run_backward(memo, dy)
        return self.gradient
