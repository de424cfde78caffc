from typing import ClassVar

import numpy as np

from optplay.core.arrays import Array
from optplay.core.optim.either_decay import AdamWithEitherDecay
from optplay.core.optim.parts import (
    column,
)
from optplay.core.params import param


class NAdam(AdamWithEitherDecay):
    """Adam with Nesterov's look-ahead: the step mixes the newest gradient with next step's
    momentum. The momentum's weight μ rises slowly from β₁/2 to β₁.
    """

    name = "nadam"
    formula = (
        "m ← β₁·m + (1−β₁)·g\n"
        "v ← β₂·v + (1−β₂)·g²\n"
        "μ ← β₁·(1 − 0.96^(t·ψ)/2)\n"
        "ν ← β₁·(1 − 0.96^((t+1)·ψ)/2)\n"
        "P ← P·μ\n"
        "n ← ν·m/(1−P·ν) + (1−μ)·g/(1−P)\n"
        "v̂ ← v/(1−β₂^t)\n"
        "θ ← θ − lr·n/(√v̂ + ε)"
    )
    symbols: ClassVar = {"ψ": "momentum_decay", "P": "mu_product", "n": "ahead"}
    helps = "Where Adam overshoots: it reacts sooner when the gradient turns."
    hurts = "The newest gradient counts for more, and so does its noise."
    paper = "Dozat 2016, Incorporating Nesterov Momentum into Adam"
    checked_against = "torch.optim.NAdam"

    momentum_decay: float = param(0.004, "How fast μ rises to beta1", least=0)

    def start(self, theta: Array) -> None:
        super().start(theta)
        self.mu_product = column(1.0, theta)
        self.ahead = np.zeros_like(theta)

    def mu(self, t: int) -> float:
        return self.beta1 * (1 - 0.5 * 0.96 ** (t * self.momentum_decay))

    def step(self, g: Array, lr: float, t: int) -> Array:
        mu, next_mu = self.mu(t), self.mu(t + 1)
        self.mu_product *= mu
        self.ahead = ((1 - mu) / (1 - self.mu_product)).astype(g.dtype) * g
        self.remember(g)
        self.ahead += (next_mu / (1 - self.mu_product * next_mu)).astype(g.dtype) * self.m
        return self.adapt(self.ahead, lr, t)

    def terms(self, t: int) -> dict[str, Array | float]:
        return super().terms(t) | {"μ": self.mu(t), "ν": self.mu(t + 1)}
