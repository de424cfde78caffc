from typing import ClassVar

from optplay.core.arrays import Array
from optplay.core.optim.optimizers.adam import Adam
from optplay.core.optim.parts import (
    decoupled_decay,
    memory,
)
from optplay.core.params import Span


class AdamW(Adam):
    """Adam, with weight decay applied straight to the parameters instead of added to the gradient.
    Every parameter then shrinks at the same pace, however large its gradients are.
    """

    name = "adamw"
    core = False
    formula = Adam.formula.replace("θ − lr", "(1−lr·λ)·θ − lr")
    variants: ClassVar = {key: Adam.variants[key] for key in ("amsgrad", "eps_root")}
    helps = "Wherever Adam does and the model overfits: lr and decay can be tuned almost apart."
    hurts = "Decay pulls towards 0, so on a landscape it stops short of the true minimum."
    paper = "Loshchilov and Hutter 2019, Decoupled Weight Decay Regularization"
    checked_against = "torch.optim.AdamW; eps_root against optax.adamw"

    beta2: float = memory(0.999, "the average squared gradient")
    weight_decay: float = decoupled_decay(0.01, Span(1e-4, 1, log=True))

    def decay(self, theta: Array, g: Array, lr: float) -> None:
        theta *= 1 - lr * self.weight_decay
