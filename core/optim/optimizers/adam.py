from typing import ClassVar

import numpy as np

from optplay.core.arrays import Array, scale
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


class Adam(Optimizer):
    """Average the gradient and its square, and step by the first over the root of the second, so
    that each parameter moves about lr at most, whatever its gradient's scale. Both averages start
    at 0, so early on they are scaled up to make up for it.
    """

    name = "adam"
    core = True
    momentum_state = "m"
    formula = (
        "m ← β₁·m + (1−β₁)·g\n"
        "v ← β₂·v + (1−β₂)·g²\n"
        "m̂ ← m/(1−β₁^t)\n"
        "v̂ ← v/(1−β₂^t)\n"
        "θ ← θ − lr·m̂/(√v̂ + ε)"
    )
    variants: ClassVar[dict[str, tuple[str, str]]] = {
        "amsgrad": ("v̂ ← v", "w ← max(w, v)\nv̂ ← w"),
        "eps_root": ("√v̂", "√(v̂ + εᵣ)"),
        "weight_decay": DECAY_IN_GRADIENT,
    }
    helps = "Gradients are noisy, sparse or of very different scales. A good first choice."
    hurts = "Near a minimum, where it keeps jittering unless lr decays."
    paper = "Kingma and Ba 2015, Adam: A Method for Stochastic Optimization"
    differences = "betas is beta1 and beta2. PyTorch has no eps_root."
    checked_against = "torch.optim.Adam; eps_root against optax.adam"

    beta1: float = memory(0.9, "the average gradient", Span(0.5, 0.99))
    beta2: float = memory(0.999, "the average squared gradient", Span(0.9, 0.9999))
    eps: float = epsilon(1e-8)
    eps_root: float = epsilon_in_root()
    weight_decay: float = added_decay()
    amsgrad: bool = param(False, "Divide by the largest v so far")

    def start(self, theta: Array) -> None:
        self.m = np.zeros_like(theta)
        self.v = np.zeros_like(theta)
        if self.amsgrad:
            self.w = np.zeros_like(theta)

    def update(self, theta: Array, g: Array, lr: float, t: int) -> None:
        if self.weight_decay:
            self.decay(theta, g, lr)
        theta -= self.step(g, lr, t)

    def decay(self, theta: Array, g: Array, lr: float) -> None:
        g += self.weight_decay * theta

    def step(self, g: Array, lr: float, t: int) -> Array:
        """lr·m̂/(√v̂ + ε), once `g` has joined the averages."""
        self.remember(g)
        return self.adapt(self.m, lr, t, bias=1 - self.beta1**t)

    def remember(self, g: Array) -> None:
        blend(self.v, g * g, self.beta2)
        blend(self.m, g, self.beta1)
        if self.amsgrad:
            np.maximum(self.w, self.v, out=self.w)

    def adapt(self, direction: Array, lr: float, t: int, bias: float = 1.0) -> Array:
        """lr·(direction/bias)/(√v̂ + ε). The corrections scale numbers, which spares the arrays."""
        v_bias = 1 - self.beta2**t
        root_bias = v_bias**0.5
        v = self.w if self.amsgrad else self.v
        step = root(v, self.eps * root_bias, self.eps_root and self.eps_root * v_bias)
        np.divide(direction, step, out=step)
        scale(step, lr * (root_bias / bias))
        return step

    def terms(self, t: int) -> dict[str, Array | float]:
        t = max(t, 1)
        v = self.w if self.amsgrad else self.v
        return super().terms(t) | {"m̂": self.m / (1 - self.beta1**t), "v̂": v / (1 - self.beta2**t)}
