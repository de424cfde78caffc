"""The base of NAdam and RAdam: Adam's averages, and a choice between the two weight decays."""

from typing import ClassVar

from optplay.core.arrays import Array
from optplay.core.optim.optimizers.adam import Adam
from optplay.core.optim.optimizers.adamw import AdamW
from optplay.core.optim.parts import DECAY_IN_GRADIENT, added_decay
from optplay.core.params import param


class AdamWithEitherDecay(AdamW):
    variants: ClassVar = {
        "weight_decay": DECAY_IN_GRADIENT,
        "decoupled_weight_decay": ("θ ← θ", "θ ← (1−lr·λ)·θ"),
    }
    differences = "betas is beta1 and beta2."

    eps_root = 0.0
    amsgrad = False
    weight_decay: float = added_decay()
    decoupled_weight_decay: bool = param(False, "Shrink θ directly instead, as AdamW does")

    def decay(self, theta: Array, g: Array, lr: float) -> None:
        if self.decoupled_weight_decay:
            super().decay(theta, g, lr)
        else:
            Adam.decay(self, theta, g, lr)

    def equations(self) -> list[str]:
        lines = super().equations()
        return lines[1:] if self.weight_decay and self.decoupled_weight_decay else lines
