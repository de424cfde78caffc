import numpy as np

from optplay.core.arrays import Array
from optplay.core.optim.either_decay import AdamWithEitherDecay
from optplay.core.optim.parts import (
    column,
)


class RAdam(AdamWithEitherDecay):
    """Adam that distrusts v while it rests on few gradients. It takes plain momentum steps until
    ρ, the number of gradients that v in effect holds, passes 5, then phases Adam in by a factor r.
    """

    name = "radam"
    formula = (
        "m ← β₁·m + (1−β₁)·g\n"
        "v ← β₂·v + (1−β₂)·g²\n"
        "m̂ ← m/(1−β₁^t)\n"
        "R ← 2/(1−β₂) − 1\n"
        "ρ ← R − 2·t·β₂^t/(1−β₂^t)\n"
        "r ← √((ρ−4)·(ρ−2)·R/((R−4)·(R−2)·ρ))\n"
        "s ← r·√(1−β₂^t)/(√v + ε) if ρ > 5 else 1\n"
        "θ ← θ − lr·m̂·s"
    )
    helps = "Adam is unstable in its first steps, and no warmup has been tuned."
    hurts = "Short runs: r takes about 1/(1−β₂) steps to near 1. Its first steps are unscaled."
    paper = "Liu et al. 2020, On the Variance of the Adaptive Learning Rate and Beyond"
    checked_against = "torch.optim.RAdam"

    def step(self, g: Array, lr: float, t: int) -> Array:
        self.remember(g)
        return lr / (1 - self.beta1**t) * self.m * self.rectify(t)["s"]

    def rectify(self, t: int) -> dict[str, Array]:
        """The formula's s, and the values that lead to it."""
        kept = column(self.beta2**t, self.v)
        most = column(2 / (1 - self.beta2) - 1, self.v)
        rho = most - 2 * t * kept / (1 - kept)
        trusted = rho > 5
        top, bottom = (rho - 4) * (rho - 2) * most, (most - 4) * (most - 2) * rho
        r = np.sqrt(np.divide(top, bottom, out=np.zeros_like(top), where=trusted))
        adaptive = (r * np.sqrt(1 - kept)).astype(self.v.dtype) / (np.sqrt(self.v) + self.eps)
        return {"R": most, "ρ": rho, "r": r, "s": np.where(trusted, adaptive, 1)}

    def terms(self, t: int) -> dict[str, Array | float]:
        return {**super().terms(t), **self.rectify(max(t, 1))}
