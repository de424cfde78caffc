from typing import ClassVar

import numpy as np

from optplay.core.arrays import Array
from optplay.core.optim.optimizers.adamw import AdamW
from optplay.core.optim.parts import (
    blend,
    decoupled_decay,
    memory,
)
from optplay.core.params import Span, param


class Soap(AdamW):
    """Run Adam in a rotated frame: the eigenvectors of each weight matrix's recent row and column
    gradient products, L and R. A valley that lies askew is there lined up with the axes, which is
    what Adam's scaling needs.
    """

    name = "soap"
    formula = (
        "h ← rotate(g)\n"
        "m ← β₁·m + (1−β₁)·g\n"
        "v ← β₂·v + (1−β₂)·h²\n"
        "m̂ ← m/(1−β₁^(t−1))\n"
        "v̂ ← v/(1−β₂^(t−1))\n"
        "u ← unrotate(rotate(m̂)/(√v̂ + ε))\n"
        "θ ← (1−lr·λ)·θ − lr·u"
    )
    variants: ClassVar = {}
    helps = "Ill-conditioned problems with correlated gradients, and large batches."
    hurts = "Each step costs several matrix products, and small batches give a noisy frame."
    paper = "Vyas et al. 2024, SOAP: Improving and Stabilizing Shampoo using Adam"
    differences = (
        "The first update only finds the frame, and moves nothing. "
        "Biases and norm parameters are not rotated, so they get AdamW. "
        "max_precond_dim is 1024 by default, not the authors' 10000."
    )
    checked_against = (
        "the paper's algorithm written out, and its defining properties (it turns with the "
        "problem; unrotated, it is AdamW), since PyTorch and optax lack it"
    )

    beta1: float = memory(0.95, "the average gradient", Span(0.5, 0.99))
    beta2: float = memory(0.95, "the average squared gradient, and of L and R,", Span(0.9, 0.999))
    eps_root = 0.0
    amsgrad = False
    weight_decay: float = decoupled_decay(0.01)
    precondition_frequency: int = param(10, "Steps between refreshes of the frame", least=1)
    max_precond_dim: int = param(
        1024, "A side of a matrix longer than this is not rotated", least=0, most=10_000
    )

    def sides(self, flat: Array) -> list[Array]:
        """A writable (runs, this side, other side) view for each side of a matrix that rotates."""
        matrices = [tensor.view(flat) for tensor in self.tensors if tensor.is_matrix]
        both = [side for matrix in matrices for side in (matrix, matrix.mT)]
        return [side for side in both if 1 < side.shape[1] <= self.max_precond_dim]

    def start(self, theta: Array) -> None:
        super().start(theta)
        shapes = [(len(theta), side.shape[1], side.shape[1]) for side in self.sides(theta)]
        self.products = [np.zeros(shape, theta.dtype) for shape in shapes]  # L and R
        self.frames = [np.zeros(shape, theta.dtype) for shape in shapes]  # their eigenvectors
        self.h = np.zeros_like(theta)
        self.u = np.zeros_like(theta)

    def update(self, theta: Array, g: Array, lr: float, t: int) -> None:
        for product, side in zip(self.products, self.sides(g), strict=True):
            blend(product, side @ side.mT, self.beta2)
        if t == 1:  # in its own frame a gradient is mostly rounding error, which Adam would inflate
            self.frames = [np.linalg.eigh(_finite(p))[1][:, :, ::-1].copy() for p in self.products]
            return
        super().update(theta, g, lr, t - 1)
        if (t - 1) % self.precondition_frequency == 0:
            self.refresh_frames()

    def step(self, g: Array, lr: float, t: int) -> Array:
        self.h = self.rotate(g.copy())
        blend(self.v, self.h * self.h, self.beta2)
        blend(self.m, g, self.beta1)
        turned = self.adapt(self.rotate(self.m.copy()), 1.0, t, bias=1 - self.beta1**t)
        self.u = self.rotate(turned, back=True)
        return lr * self.u

    def rotate(self, flat: Array, back: bool = False) -> Array:
        for frame, side in zip(self.frames, self.sides(flat), strict=True):
            side[...] = (frame if back else frame.mT) @ side
        return flat

    def refresh_frames(self) -> None:
        """One step of power iteration. v follows its directions as they are sorted by strength."""
        for product, frame, v in zip(self.products, self.frames, self.sides(self.v), strict=True):
            pushed = _finite(product @ frame)
            order = np.argsort(-(frame * pushed).sum(axis=1), kind="stable")
            v[...] = np.take_along_axis(v, order[:, :, None], axis=1)
            frame[...] = np.linalg.qr(np.take_along_axis(pushed, order[:, None, :], axis=2))[0]

    def terms(self, t: int) -> dict[str, Array | float]:
        return super().terms(t - 1)


def _finite(matrices: Array) -> Array:
    """LAPACK raises on a NaN, and one diverged run must not stop its neighbours."""
    return np.where(np.isfinite(matrices), matrices, 0)
