"""What every optimizer is: parameters, some state, and one update rule."""

from typing import Any, ClassVar

from optplay.core.arrays import Array
from optplay.core.layout import Tensor
from optplay.core.method import Method


class Optimizer(Method):
    """`theta` and `g` are (runs, n), so a rule written for one vector trains many runs at once.

    `lr` and each float parameter are floats, or PerRun numbers that act as floats. A parameter is
    zero for all of the runs or for none, so `if self.weight_decay:` is safe.
    """

    kind = "optimizer"
    typical_lr: ClassVar[float] = 0.01  # lr = "auto" spreads its first rates around this
    needs_lr: ClassVar[bool] = True  # if not, "auto" gives 1
    momentum_state: ClassVar[str | None] = None  # the state that a map draws as momentum

    tensors: tuple[Tensor, ...]  # set before `start`, for methods that work matrix by matrix

    def start(self, theta: Array) -> None:
        """Create the state: attributes that are (runs, ...) arrays, or lists of such arrays."""

    def update(self, theta: Array, g: Array, lr: float, t: int) -> None:
        """Move `theta` in place. `t` is 1 at this optimizer's first update; `g` is scratch."""
        raise NotImplementedError

    def evaluation_point(self, theta: Array) -> Array:
        """The parameters to score and keep, where a method averages its iterates."""
        return theta

    @property
    def state(self) -> dict[str, Any]:
        return {k: v for k, v in vars(self).items() if k not in self.params and k != "tensors"}
