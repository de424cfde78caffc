from typing import ClassVar

import numpy as np

from optplay.core.arrays import Array
from optplay.core.optim.optimizer import Optimizer
from optplay.core.optim.parts import (
    blend,
    column,
    decoupled_decay,
    norm,
)
from optplay.core.params import Span, param


class Adafactor(Optimizer):
    """Keep a matrix's squared gradients as one average per row and one per column, and rebuild
    the rest from their product. Steps are clipped, and sized relative to the weights they move.
    """

    name = "adafactor"
    typical_lr = 0.03
    formula = (
        "β ← 1 − t^τ\n"
        "R ← β·R + (1−β)·rowmean(g²)\n"
        "C ← β·C + (1−β)·colmean(g²)\n"
        "u ← g/max(√(R·C/mean(R)), ε₁)\n"
        "a ← max(ε₂, rms(θ))/max(1, rms(u)/d)\n"
        "θ ← (1−lr·λ)·θ − min(lr, 1/√t)·a·u"
    )
    symbols: ClassVar = {"τ": "beta2_decay", "ε₂": "eps2", "a": "scale"}
    helps = "Matrices so large that Adam's averages do not fit in memory."
    hurts = "It has no momentum, and a tensor that starts at 0 grows slowly."
    paper = "Shazeer and Stern 2018, Adafactor: Adaptive Learning Rates with Sublinear Memory Cost"
    differences = "eps is eps1 and eps2."
    checked_against = "torch.optim.Adafactor"

    beta2_decay: float = param(
        -0.8, "The newest squared gradient has weight t^beta2_decay", most=0, search=Span(-1, -0.3)
    )
    eps1: float | None = param(
        None, "The least divisor; auto is the number type's precision", type=float, above=0
    )
    eps2: float = param(1e-3, "The least size that a tensor is taken to have", least=0)
    d: float = param(1.0, "The update's root mean square is clipped to this", least=1)
    weight_decay: float = decoupled_decay(0.0)

    def start(self, theta: Array) -> None:
        views = [tensor.view(theta) for tensor in self.tensors]
        self.rows = [np.zeros_like(view[:, :, :1]) for view in views]
        self.columns = [np.zeros_like(view[:, :1, :]) for view in views]
        self.u = np.zeros_like(theta)
        self.scale = np.zeros_like(theta)

    def update(self, theta: Array, g: Array, lr: float, t: int) -> None:
        beta = 1 - t**self.beta2_decay
        eps1 = self.least_divisor()
        for tensor, rows, columns in zip(self.tensors, self.rows, self.columns, strict=True):
            gradient = tensor.view(g)
            squares = gradient * gradient
            blend(rows, squares.mean(axis=2, keepdims=True), beta)
            v = rows  # a vector is one column, so this is all of its squares
            if tensor.is_matrix:
                blend(columns, squares.mean(axis=1, keepdims=True), beta)
                v = rows * columns / np.maximum(rows.mean(axis=1, keepdims=True), eps1)
            u = gradient / np.maximum(np.sqrt(v), eps1)
            size = np.maximum(_rms(tensor.view(theta)), self.eps2)
            tensor.view(self.u)[...] = u
            tensor.view(self.scale)[...] = size / np.maximum(_rms(u) / self.d, 1)
        if self.weight_decay:
            theta *= 1 - lr * self.weight_decay
        theta -= np.minimum(column(lr, theta), t**-0.5).astype(theta.dtype) * self.scale * self.u

    def least_divisor(self) -> float:
        return self.eps1 or float(np.finfo(self.u.dtype).eps)

    def terms(self, t: int) -> dict[str, Array | float]:
        rows, columns = np.zeros_like(self.u), np.zeros_like(self.u)
        for tensor, by_row, by_column in zip(self.tensors, self.rows, self.columns, strict=True):
            tensor.view(rows)[...] = by_row
            tensor.view(columns)[...] = (
                by_column if tensor.is_matrix else by_row.mean(1, keepdims=True)
            )
        beta = 1 - max(t, 1) ** self.beta2_decay
        return super().terms(t) | {"β": beta, "R": rows, "C": columns, "ε₁": self.least_divisor()}


def _rms(tensor: Array) -> Array:
    return norm(tensor) / tensor[0].size ** 0.5
