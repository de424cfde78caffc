"""What every optimizer is: parameters, some state, and one update rule."""

from typing import Any, ClassVar

from optplay.core.arrays import Array
from optplay.core.layout import Tensor
from optplay.core.method import Method
from optplay.core.params import Param

USUAL_SYMBOLS = {
    "α": "alpha",
    "β": "beta",
    "β₁": "beta1",
    "β₂": "beta2",
    "β₃": "beta3",
    "ε": "eps",
    "εᵣ": "eps_root",
    "λ": "weight_decay",
    "μ": "momentum",
    "ρ": "rho",
}


class Optimizer(Method):
    """`theta` and `g` are (runs, n), so a rule written for one vector trains many runs at once.

    `lr` and each float parameter are floats, or PerRun numbers that act as floats. A parameter is
    zero for all of the runs or for none, so `if self.weight_decay:` is safe.
    """

    kind = "optimizer"
    typical_lr: ClassVar[float] = 0.01  # lr = "auto" spreads its first rates around this
    needs_lr: ClassVar[bool] = True  # if not, "auto" gives 1
    momentum_state: ClassVar[str | None] = None  # drawn as momentum; it points uphill, like g
    symbols: ClassVar[dict[str, str]] = {}  # attributes by their symbol, beyond USUAL_SYMBOLS
    variants: ClassVar[dict[str, tuple[str, str]]] = {}  # (old, new) in `formula`, by parameter

    tensors: tuple[Tensor, ...]  # set before `start`, for methods that work matrix by matrix

    def __init_subclass__(cls) -> None:
        """A subclass that gives an inherited parameter a plain value no longer offers it."""
        super().__init_subclass__()
        cls.params = {k: v for k, v in cls.params.items() if isinstance(getattr(cls, k), Param)}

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

    def equations(self) -> list[str]:
        """The lines of `formula`, with the variant of each parameter that is on or not zero."""
        text = self.formula
        for key, (old, new) in self.variants.items():
            if getattr(self, key):
                text = text.replace(old, new, 1)
        return text.splitlines()

    def terms(self, t: int) -> dict[str, Array | float]:
        """The value of each symbol in `equations` after update `t`, other than θ, g, lr and t.

        Arrays are (runs, n), or (runs, 1) where a run has one value. In `m ← β·m + ...` the m on
        the right is the one from before the update, so ask a copy of that state for it.
        """
        named = {k: v for k, v in (self.values | self.state).items() if not isinstance(v, list)}
        symbols = USUAL_SYMBOLS | self.symbols
        named |= {symbol: named[key] for symbol, key in symbols.items() if key in named}
        return {k: v for k, v in named.items() if not isinstance(v, bool | str | None)}
