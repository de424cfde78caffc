from typing import ClassVar

import numpy as np

from optplay.core.arrays import Array
from optplay.core.optim.optimizer import Optimizer
from optplay.core.optim.parts import (
    DECAY_IN_GRADIENT,
    added_decay,
    blend,
    epsilon,
    epsilon_in_root,
    memory,
    root,
)
from optplay.core.params import Span, param


class RMSprop(Optimizer):
    """Divide each gradient by the root of its recent mean square. Unlike AdaGrad it forgets old
    gradients, so its steps do not die away.
    """

    name = "rmsprop"
    core = True
    typical_lr = 0.003
    momentum_state = "b"
    formula = "v ← α·v + (1−α)·g²\nθ ← θ − lr·g/(√v + ε)"
    variants: ClassVar = {
        "momentum": ("θ ← θ − lr·g/(√v + ε)", "b ← μ·b + g/(√v + ε)\nθ ← θ − lr·b"),
        "centered": ("g²\n", "g²\nm ← α·m + (1−α)·g\n"),
        "eps_root": ("√v", "√(v + εᵣ)"),
        "weight_decay": DECAY_IN_GRADIENT,
    }
    helps = "Gradients whose scale differs between parameters or drifts, as in recurrent networks."
    hurts = (
        "v starts at 0, so the first steps are up to 1/√(1−α) times lr; near a minimum it jitters."
    )
    paper = "Tieleman and Hinton 2012, Neural Networks for Machine Learning, lecture 6.5"
    differences = "PyTorch has no eps_root."
    checked_against = "torch.optim.RMSprop; eps_root against optax.rmsprop"

    alpha: float = memory(0.99, "the average squared gradient", Span(0.8, 0.999))
    eps: float = epsilon(1e-8)
    eps_root: float = epsilon_in_root()
    weight_decay: float = added_decay()
    momentum: float = memory(0.0, "the sum of past steps")
    centered: bool = param(False, "Divide by the gradient's spread about its mean instead")

    def start(self, theta: Array) -> None:
        self.v = np.zeros_like(theta)
        self.b = np.zeros_like(theta)
        if self.centered:
            self.m = np.zeros_like(theta)

    def update(self, theta: Array, g: Array, lr: float, t: int) -> None:
        if self.weight_decay:
            g += self.weight_decay * theta
        blend(self.v, g * g, self.alpha)
        squares = self.v
        if self.centered:
            blend(self.m, g.copy(), self.alpha)
            squares = np.maximum(squares - self.m * self.m, 0)  # rounding can take it below 0
        g /= root(squares, self.eps, self.eps_root)
        if self.momentum:
            self.b *= self.momentum
            self.b += g
            g[...] = self.b
        g *= lr
        theta -= g

    def equations(self) -> list[str]:
        lines = super().equations()
        if self.centered:
            return [x.replace("√(v", "√(v − m²").replace("√v", "√(v − m²)") for x in lines]
        return lines
