"""The norms that a hidden layer can have, and where in the layer each one goes."""

from typing import ClassVar

import numpy as np
from msgspec import Struct

from optplay.core.arrays import Array
from optplay.core.errors import SettingError
from optplay.core.method import Method
from optplay.core.nn.initializers import Initializer
from optplay.core.nn.linear import Linear, WeightNormLinear
from optplay.core.nn.norm_stages import UNITS, BatchStandardize, Inhibit, Rescale, Standardize
from optplay.core.nn.stage import Stage
from optplay.core.params import param

_EPS = "Added to the variance, so that nothing is divided by 0."


class Parts(Struct, frozen=True):
    """What a hidden layer is assembled from."""

    linear: Linear
    activation: Stage
    learned: dict[str, tuple[Array, Array]]  # the norm's parameters, each with its gradient
    running: Array  # (runs, 2, units): batch norm's means and variances


class Norm(Method):
    kind = "norm"
    checked_against = "torch.nn: outputs, gradients and whole training runs"
    learns: ClassVar[tuple[str, ...]] = ()  # "scale" and "shift", one of each per unit

    def stages(self, parts: Parts) -> list[Stage]:
        raise NotImplementedError

    def first_scale(self, weights: Array) -> Array:
        """The starting scale of each unit, given the layer's (units, inputs) weights."""
        return np.ones(len(weights))

    def check_use(self, recurrent: bool, batch_size: int, init: Initializer) -> None:
        """Raise SettingError where this norm cannot work."""


class NoNorm(Norm):
    """Leaves each layer's signal as it comes. Its scale then rests on the init and on how far the
    weights have moved."""

    name = "none"
    core = True
    formula = "h = f(W·x + b)"
    helps = "Shallow, well-initialized networks, where it is fastest."
    hurts = "Deep networks with a poor init or a high rate."

    def stages(self, parts: Parts) -> list[Stage]:
        return [parts.linear, parts.activation]


class BatchNorm(Norm):
    """Standardizes each unit over the rows of the batch, then lets it learn a scale and a shift.
    Evaluation uses running averages of the statistics seen in training."""

    name = "batch"
    core = True
    formula = "μ, σ² = mean, variance over the batch\nh = f(γ·(z − μ)/√(σ² + ε) + β)"
    helps = "Deep networks: it forgives a poor init and allows higher rates."
    hurts = "Small batches, whose statistics are noisy. It cannot run at batch size 1 or in an RNN."
    paper = "Ioffe and Szegedy 2015, Batch normalization"
    checked_against = "torch.nn: outputs, gradients, running statistics and whole training runs"
    learns = ("scale", "shift")

    eps: float = param(1e-5, _EPS, above=0)
    momentum: float = param(
        0.1, "The newest batch's share of the running statistics.", least=0, most=1
    )

    def stages(self, parts: Parts) -> list[Stage]:
        standardize = BatchStandardize(self.eps, self.momentum, parts.running)
        rescale = Rescale(parts.learned["scale"], parts.learned["shift"])
        return [parts.linear, standardize, rescale, parts.activation]

    def check_use(self, recurrent: bool, batch_size: int, init: Initializer) -> None:
        if recurrent:
            reason = "batch norm cannot run in an RNN, as each time step has its own statistics"
            raise SettingError("norm", f"{reason}; use layer")
        if batch_size == 1:
            reason = "batch norm cannot run at batch size 1, as one row has no variance"
            raise SettingError("norm", f"{reason}; use layer, or a larger batch_size")


class LayerNorm(Norm):
    """Standardizes each row over the units of the layer, then lets each unit learn a scale and a
    shift. No row depends on another, so training and evaluation are the same."""

    name = "layer"
    core = True
    formula = "μ, σ² = mean, variance over the layer\nh = f(γ·(z − μ)/√(σ² + ε) + β)"
    helps = "Small batches and recurrent networks."
    hurts = "Very narrow layers, where it erases most of the signal."
    paper = "Ba, Kiros and Hinton 2016, Layer normalization"
    differences = "In the RNN, z = U·h + W·x has no bias; β takes its place."
    learns = ("scale", "shift")

    eps: float = param(1e-5, _EPS, above=0)

    def stages(self, parts: Parts) -> list[Stage]:
        rescale = Rescale(parts.learned["scale"], parts.learned["shift"])
        return [parts.linear, Standardize(UNITS, self.eps), rescale, parts.activation]


class WeightNorm(Norm):
    """Splits each unit's weights into a length and a direction, and learns them apart. It acts on
    the weights alone, so it adds no noise and needs no statistics."""

    name = "weight"
    core = True
    formula = "w = g·v/‖v‖, with g starting at ‖v‖"
    helps = "High rates: a large step lengthens v, which shortens the steps that follow."
    hurts = "A poor init, which it leaves as it is."
    paper = "Salimans and Kingma 2016, Weight normalization"
    differences = "In the RNN, a unit's recurrent and input weights make one v. l1 and l2 act on v."
    learns = ("scale",)

    def stages(self, parts: Parts) -> list[Stage]:
        return [WeightNormLinear(parts.linear, *parts.learned["scale"]), parts.activation]

    def first_scale(self, weights: Array) -> Array:
        return np.linalg.norm(weights, axis=1)

    def check_use(self, recurrent: bool, batch_size: int, init: Initializer) -> None:
        if not init.draw(np.random.default_rng(0), 1, 1, 1.0).any():
            reason = "weight norm divides by the weights' length, which this init makes 0"
            raise SettingError("norm", f"{reason}; choose another init")


class LocalResponseNorm(Norm):
    """Divides each unit's output by the activity of its neighbours. Strong units quieten those
    beside them, as neurons do."""

    name = "local_response"
    core = True
    formula = "a = f(z)\nh = a/(k + α·mean of a² nearby)^β"
    helps = "Reining in ReLU units, whose outputs have no bound."
    hurts = "Rarely, but it seldom helps: a dense layer's units have no natural order."
    paper = (
        "Krizhevsky, Sutskever and Hinton 2012, ImageNet classification with deep convolutional "
        "neural networks"
    )
    differences = (
        "alpha defaults to 1, as PyTorch's 0.0001 changes activations of this size by under 0.001. "
        "PyTorch has no default size."
    )

    size: int = param(5, "How many units a neighbourhood holds.", least=1, limit=1000)
    alpha: float = param(1.0, "The strength of the damping.", least=0)
    beta: float = param(0.75, "The exponent.", least=0)
    k: float = param(1.0, "The divisor's base when all is quiet.", above=0)

    def stages(self, parts: Parts) -> list[Stage]:
        return [parts.linear, parts.activation, Inhibit(self.size, self.alpha, self.beta, self.k)]


class RMSNorm(Norm):
    """Divides each row by its root mean square over the layer, then lets each unit learn a scale.
    It is layer norm without the centring, and the usual choice in language models."""

    name = "rms"
    formula = "h = f(γ·z/√(mean of z² + ε))"
    helps = "Wherever layer norm does, for less work."
    hurts = "Layers whose units share a large offset, which it leaves in."
    paper = "Zhang and Sennrich 2019, Root mean square layer normalization"
    learns = ("scale",)

    eps: float | None = param(
        None, "Added to the mean square; auto is the dtype's resolution.", type=float, above=0
    )

    def stages(self, parts: Parts) -> list[Stage]:
        eps = self.eps or float(np.finfo(parts.running.dtype).eps)
        rescale = Rescale(parts.learned["scale"], None)
        return [parts.linear, Standardize(UNITS, eps, centre=False), rescale, parts.activation]
