"""Characters that must tile, as SVG paths: in a font they would leave gaps, or be missing."""

import unicodedata
from functools import cache
from typing import Literal, TypeAlias

WIDTH, HEIGHT = 10, 20  # of a cell

Kind: TypeAlias = Literal["fill", "dots", "line", "heavy"]

_BRAILLE_DOTS = [(0, 0), (0, 1), (0, 2), (1, 0), (1, 1), (1, 2), (0, 3), (1, 3)]
_QUADRANTS = dict(zip("▖▗▘▙▚▛▜▝▞▟▀▐", (4, 8, 1, 13, 9, 7, 11, 2, 6, 14, 3, 10), strict=True))


@cache
def shape_of(char: str) -> tuple[Kind, list[tuple[float, float, str]]] | None:
    """How to paint it, and its pieces, as a start within the cell and relative moves."""
    if len(char) != 1:
        return None
    if "\u2800" <= char <= "\u28ff":
        dots = [dot for bit, dot in enumerate(_BRAILLE_DOTS) if ord(char) >> bit & 1]
        return "dots", [((x + 0.5) * WIDTH / 2, (y + 0.5) * HEIGHT / 4, "h0") for x, y in dots]
    if boxes := _block(char):
        return "fill", [
            (x * WIDTH, y * HEIGHT, f"h{w * WIDTH:g}v{h * HEIGHT:g}h{-w * WIDTH:g}z")
            for x, y, w, h in boxes
        ]
    if "\u2500" <= char <= "\u257b":
        return _lines(set(unicodedata.name(char).split()))
    return None


def _block(char: str) -> list[tuple[float, float, float, float]]:
    """Rectangles as (left, top, width, height), in shares of the cell."""
    if "▁" <= char <= "█":
        height = (ord(char) - ord("▀")) / 8
        return [(0, 1 - height, 1, height)]
    if "▉" <= char <= "▏":
        return [(0, 0, 1 - (ord(char) - ord("█")) / 8, 1)]
    corners = [(0, 0), (0.5, 0), (0, 0.5), (0.5, 0.5)]
    bits = _QUADRANTS.get(char, 0)
    return [(x, y, 0.5, 0.5) for bit, (x, y) in enumerate(corners) if bits >> bit & 1]


def _lines(words: set[str]) -> tuple[Kind, list[tuple[float, float, str]]] | None:
    """Box-drawing characters are known by the directions in their names."""
    if words & {"DIAGONAL", "DOUBLE", "DASH"}:
        return None
    x, y = WIDTH / 2, HEIGHT / 2
    across = [-x] * bool(words & {"LEFT", "HORIZONTAL"}) + [x] * bool(
        words & {"RIGHT", "HORIZONTAL"}
    )
    down = [-y] * bool(words & {"UP", "VERTICAL"}) + [y] * bool(words & {"DOWN", "VERTICAL"})
    if "ARC" in words:
        (dx,), (dy,) = across, down
        return "line", [(x + dx, y, f"q{-dx:g} 0 {-dx:g} {dy / 2:g}v{dy / 2:g}")]
    arms = [(x, y, f"h{dx:g}") for dx in across] + [(x, y, f"v{dy:g}") for dy in down]
    return "heavy" if "HEAVY" in words else "line", arms
