"""The part of the plane that a map shows."""

import numpy as np
from msgspec import Struct

from optplay.core.arrays import Array


class Viewport(Struct, frozen=True):
    """x runs left to right and y bottom to top. `width` and `height` below count cells."""

    left: float
    right: float
    bottom: float
    top: float

    def zoom(self, factor: float, about: tuple[float, float] | None = None) -> "Viewport":
        """Closer for a factor above 1. The point `about`, by default the middle, stays put."""
        x, y = about or ((self.left + self.right) / 2, (self.bottom + self.top) / 2)
        span = min(self.right - self.left, self.top - self.bottom) / factor
        if not 1e-10 * max(abs(x), abs(y), 1e-90) < span < 1e100:  # floats would run out
            return self
        left, right = (x + (edge - x) / factor for edge in (self.left, self.right))
        bottom, top = (y + (edge - y) / factor for edge in (self.bottom, self.top))
        return Viewport(left, right, bottom, top)

    def pan(self, rightward: float, upward: float) -> "Viewport":
        """Moved by shares of its own size."""
        dx, dy = rightward * (self.right - self.left), upward * (self.top - self.bottom)
        return Viewport(self.left + dx, self.right + dx, self.bottom + dy, self.top + dy)

    def point_at(self, column: int, row: int, width: int, height: int) -> tuple[float, float]:
        """The (x, y) in the middle of a cell."""
        return (
            self.left + (column + 0.5) / width * (self.right - self.left),
            self.top - (row + 0.5) / height * (self.top - self.bottom),
        )

    def to_cells(self, points: Array, width: int, height: int) -> Array:
        """(..., 2) points as fractional (column, row) from the top left."""
        with np.errstate(all="ignore"):
            spans = (self.right - self.left, self.bottom - self.top)
            return (points - (self.left, self.top)) / spans * (width, height)

    def grid(self, columns: int, rows: int) -> tuple[Array, Array]:
        """x and y at the middles of a grid, each (rows, columns), the top row first."""
        x = self.left + (np.arange(columns) + 0.5) / columns * (self.right - self.left)
        y = self.top - (np.arange(rows) + 0.5) / rows * (self.top - self.bottom)
        across, down = np.meshgrid(x, y)
        return across, down
