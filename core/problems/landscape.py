"""What every landscape is: a function of a few named variables, with a start and a view."""

from functools import cached_property
from typing import TYPE_CHECKING, Any, Self, TypeAlias

import numpy as np

from optplay.core.arrays import Array
from optplay.core.errors import SettingError
from optplay.core.method import Method

if TYPE_CHECKING:
    from optplay.core.problems.formula.evaluation import Function

Point: TypeAlias = tuple[float, ...]
Window: TypeAlias = tuple[tuple[float, float], ...]


class Landscape(Method):
    """Declare an `expression`, in which parameters are constants, or override value and gradient.

    `variables`, `start` and `window` are worked out unless the subclass sets them.
    """

    kind = "landscape"
    expression: str = ""
    steps: int = 500

    def __init_subclass__(cls) -> None:
        if "expression" in vars(cls) and "formula" not in vars(cls):
            cls.formula = f"f = {cls.expression}"
        super().__init_subclass__()

    def __init__(self, /, **given: object) -> None:
        super().__init__(**given)
        size = len(self.variables)  # reads the expression, so that its mistakes show at once
        for field in ("start", "window"):
            declared = getattr(type(self), field)
            if isinstance(declared, tuple | list) and len(declared) != size:
                raise SettingError(
                    "landscape",
                    f"{self.name}'s {field} needs an entry for each of {', '.join(self.variables)}",
                )

    @cached_property
    def _function(self) -> "Function":
        from optplay.core.problems.formula.parser import parse  # that package imports this module

        numbers = {key: v for key, v in self.values.items() if isinstance(v, int | float)}
        declared = type(self).variables
        order = tuple(declared) if isinstance(declared, tuple | list) else ()
        return parse(self.expression, numbers, order)

    @cached_property
    def variables(self) -> tuple[str, ...]:
        if type(self).value is Landscape.value:
            return self._function.variables
        start = type(self).start
        return variable_names(len(start) if isinstance(start, tuple | list) else 2)

    @cached_property
    def start(self) -> Point:
        from optplay.core.problems.framing import find_start

        return find_start(self)

    @cached_property
    def window(self) -> Window:
        """The (low, high) of each variable that a map shows at first."""
        from optplay.core.problems.framing import find_window

        return find_window(self)

    @cached_property
    def minima(self) -> tuple[Point, ...]:
        """The known local and global minima, lowest first."""
        return ()

    def value(self, points: Array) -> Array:
        """(..., n) -> (...)"""
        return self._function.value(points)

    def gradient(self, points: Array) -> Array:
        """(..., n) -> a new (..., n)"""
        return self._function.gradient(points)

    def hessian(self, point: Array) -> Array:
        """(n,) -> (n, n): exact for an expression, else by central differences of the gradient."""
        if type(self).gradient is Landscape.gradient:
            return self._function.hessian(point)
        reach = 1e-6 * np.maximum(1.0, np.abs(point))
        nudges = np.diag(reach)
        rows = (self.gradient(point + nudges) - self.gradient(point - nudges)) / (
            2 * reach[:, None]
        )
        return (rows + rows.T) / 2

    @property
    def structure(self) -> tuple[object, ...]:
        """Parameters are folded into the expression, so only equal landscapes run together."""
        return (type(self), *self.values.values())

    @classmethod
    def stack(cls, choices: list[Self]) -> Self:
        return choices[0]

    def __getstate__(self) -> dict[str, Any]:
        return self.values


def variable_names(count: int) -> tuple[str, ...]:
    return ("x", "y") if count == 2 else tuple(f"x{index + 1}" for index in range(count))
