from typing import ClassVar

import numpy as np

from optplay.core.arrays import Array
from optplay.core.optim.optimizer import Optimizer
from optplay.core.optim.parts import (
    blend,
    column,
    epsilon,
    memory,
)
from optplay.core.params import Span, param


class Prodigy(Optimizer):
    """Adam that finds its own rate, d, from a lower bound on the distance to the solution. d starts
    tiny, and grows for as long as the gradients keep pushing away from the starting point.
    """

    name = "prodigy"
    typical_lr = 1.0
    needs_lr = False
    momentum_state = "m"
    formula = (
        "γ ← lr·d·√(1−β₂^t)/(1−β₁^t)\n"
        "m ← β₁·m + (1−β₁)·d·g\n"
        "v ← β₂·v + (1−β₂)·(d·g)²\n"
        "r ← β₃·r + γ·d/d₀·sum(g·(θ₀−θ))\n"
        "s ← β₃·s + γ·d/d₀·g\n"
        "d ← max(d, c·r/sum(abs(s)))\n"
        "θ ← (1−γ·λ)·θ − γ·m/(√v + d·ε)"
    )
    symbols: ClassVar = {"γ": "rate", "θ₀": "origin", "d₀": "estim_lr0", "c": "estim_lr_coef"}
    variants: ClassVar = {"safeguard_warmup": ("β₃·s + γ", "β₃·s + d")}
    helps = "There is no time to tune a rate. Leave lr at 1, and add a cosine schedule."
    hurts = "d never falls, so one overestimate stays for the rest of the run."
    paper = "Mishchenko and Defazio 2024, Prodigy: An Expeditiously Adaptive Parameter-Free Learner"
    differences = (
        "betas is beta1 and beta2. While every gradient so far is 0, d holds; optax gives NaN."
    )
    checked_against = "optax.contrib.prodigy"

    beta1: float = memory(0.9, "the average gradient", Span(0.5, 0.99))
    beta2: float = memory(0.999, "the average squared gradient")
    beta3: float | None = param(
        None,
        "Share of d's evidence kept at each step; auto is √beta2",
        type=float,
        least=0,
        below=1,
    )
    eps: float = epsilon(1e-8)
    estim_lr0: float = param(1e-6, "d at the start", above=0)
    estim_lr_coef: float = param(
        1.0, "Factor on the estimate of d", above=0, search=Span(0.1, 10, log=True)
    )
    weight_decay: float = param(0.0, "Shrinks θ by γ·weight_decay·θ at each step", least=0)
    safeguard_warmup: bool = param(False, "Keep a warmup's low rate from inflating d")

    def start(self, theta: Array) -> None:
        self.m = np.zeros_like(theta)
        self.v = np.zeros_like(theta)
        self.s = np.zeros_like(theta)
        self.origin = theta.copy()
        self.r = column(0.0, theta)
        self.d = column(self.estim_lr0, theta)
        self.rate = column(0.0, theta)

    def update(self, theta: Array, g: Array, lr: float, t: int) -> None:
        self.rate = self.d * (lr * ((1 - self.beta2**t) ** 0.5 / (1 - self.beta1**t)))
        scaled = self.d.astype(g.dtype) * g
        blend(self.v, scaled * scaled, self.beta2)
        blend(self.m, scaled, self.beta1)
        self.estimate_distance(theta, g)
        step = self.m / (np.sqrt(self.v) + (self.d * self.eps).astype(g.dtype))
        if self.weight_decay:
            step += self.weight_decay * theta
        theta -= self.rate.astype(g.dtype) * step

    def estimate_distance(self, theta: Array, g: Array) -> None:
        kept, growth = self.evidence_kept(), self.d / self.estim_lr0
        progress = (g * (self.origin - theta)).sum(axis=1, keepdims=True)
        self.r = kept * self.r + self.rate * growth * progress
        weight = growth * (self.d if self.safeguard_warmup else self.rate)
        self.s = kept * self.s + weight.astype(g.dtype) * g
        total = np.abs(self.s).sum(axis=1, keepdims=True)
        bound = np.divide(self.r, total, out=np.zeros_like(self.r), where=total > 0)
        self.d = np.maximum(self.d, self.estim_lr_coef * bound)

    def evidence_kept(self) -> float:
        return self.beta2**0.5 if self.beta3 is None else self.beta3

    def terms(self, t: int) -> dict[str, Array | float]:
        return super().terms(t) | {"β₃": self.evidence_kept()}
