from typing import ClassVar

import numpy as np

from optplay.core.arrays import Array
from optplay.core.errors import SettingError
from optplay.core.optim.optimizer import Optimizer
from optplay.core.params import Span, param


class Rprop(Optimizer):
    """Use only the gradient's sign, and keep a step size for each parameter. The size grows while
    the sign holds; when it flips, the size is cut and that parameter sits out a step.
    """

    name = "rprop"
    formula = (
        "k ← η₊^(g·p > 0)·η₋^(g·p < 0)\n"
        "Δ ← clip(k·Δ if t > 1 else lr, lo, hi)\n"
        "p ← 0 if g·p < 0 else g\n"
        "θ ← θ − Δ·sign(p)"
    )
    symbols: ClassVar = {
        "η₊": "eta_plus",
        "η₋": "eta_minus",
        "lo": "step_size_min",
        "hi": "step_size_max",
        "Δ": "size",
        "p": "previous",
        "k": "factor",
    }
    helps = "Full batches and landscapes, where signs are reliable. It needs almost no tuning."
    hurts = "Mini-batches: noise flips the signs, and the steps shrink to nothing."
    paper = (
        "Riedmiller and Braun 1993, A Direct Adaptive Method for Faster Backpropagation Learning:"
        " The RPROP Algorithm"
    )
    differences = (
        "etas is eta_minus and eta_plus; step_sizes is step_size_min and step_size_max. As in "
        "PyTorch, lr is only the first step size, so a schedule changes nothing later."
    )
    checked_against = "torch.optim.Rprop"

    eta_minus: float = param(
        0.5, "Factor on the step when the sign flips", above=0, below=1, search=Span(0.3, 0.9)
    )
    eta_plus: float = param(
        1.2, "Factor on the step while the sign holds", above=1, search=Span(1.05, 1.5)
    )
    step_size_min: float = param(1e-6, "The smallest step", least=0)
    step_size_max: float = param(50.0, "The largest step", above=0)

    def check(self) -> None:
        if self.step_size_min > self.step_size_max:
            raise SettingError(
                "optimizer.step_size_min", f"must be at most step_size_max ({self.step_size_max:g})"
            )

    def start(self, theta: Array) -> None:
        self.previous = np.zeros_like(theta)
        self.size = np.zeros_like(theta)
        self.factor = np.ones_like(theta)

    def update(self, theta: Array, g: Array, lr: float, t: int) -> None:
        if t == 1:
            self.size += lr
        turn = np.sign(g * self.previous)
        self.factor = 1 + np.maximum(turn, 0) * (self.eta_plus - 1)
        self.factor -= np.maximum(-turn, 0) * (1 - self.eta_minus)
        self.size = np.minimum(
            np.maximum(self.factor * self.size, self.step_size_min), self.step_size_max
        )
        self.previous = np.where(turn < 0, 0, g)
        theta -= self.size * np.sign(self.previous)
