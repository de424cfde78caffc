from typing import ClassVar

import numpy as np

from optplay.core.arrays import Array
from optplay.core.layout import Tensor
from optplay.core.optim.optimizers.adamw import AdamW
from optplay.core.optim.parts import (
    decoupled_decay,
    memory,
    norm,
)
from optplay.core.params import Span, param


class Muon(AdamW):
    """Take each weight matrix's momentum and push all of its singular values towards 1, so that
    weak directions move as far as strong ones. Biases and norm parameters go to AdamW.
    """

    name = "muon"
    typical_lr = 0.02
    momentum_state = "b"
    formula = "b ← μ·b + (1−μ)·g\nu ← k·orthogonalize(μ·b + (1−μ)·g)\nθ ← (1−lr·λ)·θ − lr·u"
    variants: ClassVar = {}
    helps = "Wide hidden layers, whose gradients are ruled by a few directions."
    hurts = "Its steps never shrink by themselves, so it needs a schedule to settle."
    paper = "Jordan et al. 2024, Muon: An Optimizer for Hidden Layers in Neural Networks"
    differences = (
        "PyTorch takes matrices only; here the rest go to AdamW with the same lr, eps and "
        "weight_decay. It orthogonalizes in the run's precision, not bfloat16. ns_coefficients is"
        " ns_a, ns_b and ns_c."
    )
    checked_against = (
        "torch.optim.Muon with AdamW: within 1e-9 with its bfloat16 cast taken out, and 0.02 with"
        " it"
    )

    beta1: float = memory(0.9, "AdamW's average gradient")
    beta2: float = memory(0.999, "AdamW's average squared gradient")
    eps: float = param(1e-7, "Keeps divisors above 0", above=0)
    eps_root = 0.0
    amsgrad = False
    weight_decay: float = decoupled_decay(0.1, Span(1e-4, 1, log=True))
    momentum: float = memory(0.95, "a matrix's average gradient", Span(0.5, 0.99))
    nesterov: bool = param(True, "Look one momentum step ahead")
    ns_steps: int = param(5, "Newton-Schulz iterations", least=1, most=99)
    ns_a: float = param(3.4445, "An iteration maps each singular value s to a·s + b·s³ + c·s⁵")
    ns_b: float = param(-4.775, "The b of that map")
    ns_c: float = param(2.0315, "The c of that map")
    adjust_lr_fn: str = param(
        "original",
        "k is √max(1, rows/columns), or 0.2·√max(rows, columns) to match AdamW's steps",
        choices=("original", "match_rms_adamw"),
    )

    def start(self, theta: Array) -> None:
        super().start(theta)
        self.b = np.zeros_like(theta)
        self.u = np.zeros_like(theta)

    def step(self, g: Array, lr: float, t: int) -> Array:
        fresh = (1 - self.momentum) * g
        self.b = self.momentum * self.b + fresh
        direction = self.momentum * self.b + fresh if self.nesterov else self.b
        self.u = super().step(g, 1.0, t)
        for tensor in self.tensors:
            if tensor.is_matrix:
                tensor.view(self.u)[...] = self.gain(tensor) * self.orthogonalize(
                    tensor.view(direction)
                )
        return lr * self.u

    def orthogonalize(self, matrix: Array) -> Array:
        """Newton-Schulz iterations on (runs, rows, columns), which take singular values near 1."""
        if matrix.shape[1] > matrix.shape[2]:  # the smaller Gram matrix is cheaper
            return self.orthogonalize(matrix.mT).mT
        x = np.ascontiguousarray(matrix)
        x = x / np.maximum(norm(x), self.eps)
        for _ in range(self.ns_steps):
            gram = x @ x.mT
            x = self.ns_a * x + (self.ns_b * gram + self.ns_c * (gram @ gram)) @ x
        return x

    def gain(self, tensor: Tensor) -> float:
        rows, columns = tensor.rows, len(tensor.columns)
        if self.adjust_lr_fn == "original":
            return max(1, rows / columns) ** 0.5
        return 0.2 * max(rows, columns) ** 0.5

    def equations(self) -> list[str]:
        lines = super().equations()
        return lines if self.nesterov else [x.replace("(μ·b + (1−μ)·g)", "(b)") for x in lines]

    def terms(self, t: int) -> dict[str, Array | float]:
        gains = np.ones_like(self.u)
        for tensor in self.tensors:
            if tensor.is_matrix:
                tensor.view(gains)[...] = self.gain(tensor)
        return super().terms(t) | {"k": gains}
