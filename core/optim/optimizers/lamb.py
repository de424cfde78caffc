from typing import ClassVar

import numpy as np

from optplay.core.arrays import Array
from optplay.core.optim.optimizers.adam import Adam
from optplay.core.optim.parts import epsilon, norm
from optplay.core.params import param


class Lamb(Adam):
    """Take Adam's direction, and rescale it tensor by tensor to the length of the weights it
    moves. Every layer then changes by the same share, lr, at each step.
    """

    name = "lamb"
    core = False
    formula = Adam.formula.replace(
        "θ ← θ − lr·m̂/(√v̂ + ε)", "u ← m̂/(√v̂ + ε) + λ·θ\nr ← norm(θ)/norm(u)\nθ ← θ − lr·r·u"
    )
    symbols: ClassVar = {"r": "trust"}
    variants: ClassVar = {"eps_root": Adam.variants["eps_root"]}
    helps = "Very large batches, and layers whose weights differ widely in size."
    hurts = "A tensor near 0, such as a fresh bias, can only grow by a share of itself."
    paper = (
        "You et al. 2020, Large Batch Optimization for Deep Learning: Training BERT in 76 Minutes"
    )
    differences = "b1 and b2 are beta1 and beta2."
    checked_against = "optax.lamb"

    eps: float = epsilon(1e-6)
    weight_decay: float = param(0.0, "Adds weight_decay·θ to the direction", least=0)
    amsgrad = False

    def start(self, theta: Array) -> None:
        super().start(theta)
        self.u = np.zeros_like(theta)
        self.trust = np.ones_like(theta)

    def update(self, theta: Array, g: Array, lr: float, t: int) -> None:
        self.u = self.step(g, 1.0, t)
        if self.weight_decay:
            self.u += self.weight_decay * theta
        for tensor in self.tensors:
            size, reach = norm(tensor.view(theta)), norm(tensor.view(self.u))
            defined = (size > 0) & (reach > 0)
            tensor.view(self.trust)[...] = np.divide(
                size, reach, out=np.ones_like(size), where=defined
            )
        theta -= lr * self.trust * self.u
