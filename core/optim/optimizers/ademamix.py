from typing import ClassVar

import numpy as np

from optplay.core.arrays import Array
from optplay.core.optim.optimizers.adam import Adam
from optplay.core.optim.optimizers.adamw import AdamW
from optplay.core.optim.parts import (
    blend,
    decoupled_decay,
    memory,
)
from optplay.core.params import Span, param


class AdEMAMix(AdamW):
    """AdamW with a second, much slower average of the gradient added to the first. The fast one
    follows the terrain, while the slow one keeps using gradients thousands of steps old.
    """

    name = "ademamix"
    formula = (
        "m ← β₁·m + (1−β₁)·g\n"
        "s ← β₃·s + (1−β₃)·g\n"
        "v ← β₂·v + (1−β₂)·g²\n"
        "m̂ ← m/(1−β₁^t)\n"
        "v̂ ← v/(1−β₂^t)\n"
        "θ ← θ − lr·(m̂ + α·s)/(√v̂ + ε)"
    )
    symbols: ClassVar = {"s": "slow"}
    variants: ClassVar = {
        "eps_root": Adam.variants["eps_root"],
        "weight_decay": ("θ ← θ", "θ ← (1−lr·λ)·θ"),
    }
    helps = "Long, noisy runs, of many times 1/(1−β₃) steps."
    hurts = "In a short run the slow average barely fills, and after a turn it pushes the old way."
    paper = "Pagliardini, Ablin and Grangier 2024, The AdEMAMix Optimizer: Better, Faster, Older"
    differences = "b1, b2 and b3 are beta1, beta2 and beta3. alpha and beta3 take no schedule."
    checked_against = "optax.contrib.ademamix"

    beta1: float = memory(0.9, "the fast average gradient")
    beta3: float = memory(0.9999, "the slow average gradient", Span(0.99, 0.9999))
    alpha: float = param(5.0, "Weight of the slow average", least=0, search=Span(1, 10))
    weight_decay: float = decoupled_decay(0.0)
    amsgrad = False

    def start(self, theta: Array) -> None:
        super().start(theta)
        self.slow = np.zeros_like(theta)

    def step(self, g: Array, lr: float, t: int) -> Array:
        blend(self.slow, g.copy(), self.beta3)
        self.remember(g)
        return self.adapt(self.m / (1 - self.beta1**t) + self.alpha * self.slow, lr, t)
