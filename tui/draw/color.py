"""Colours as 0xRRGGBB integers, and the escape codes nearest to them on each kind of terminal."""

import colorsys
from bisect import bisect
from functools import lru_cache
from typing import TypeAlias

DEFAULT = -1  # whatever colour is already there
TRUECOLOR = 1 << 24
BOLD, DIM, ITALIC, UNDERLINE, REVERSE = 1, 2, 4, 8, 16
_FLAG_CODES = {BOLD: "1", DIM: "2", ITALIC: "3", UNDERLINE: "4", REVERSE: "7"}
_CUBE = (0, 95, 135, 175, 215, 255)

Pen: TypeAlias = tuple[str, str, int]  # the codes of the foreground and background, and flags
PLAIN_PEN: Pen = ("39", "49", 0)


def channels(color: int) -> tuple[int, int, int]:
    return color >> 16, color >> 8 & 255, color & 255


def mix(start: int, end: int, share: float) -> int:
    """The colour `share` of the way from `start` to `end`."""
    red, green, blue = (
        round(a + (b - a) * share) for a, b in zip(channels(start), channels(end), strict=True)
    )
    return red << 16 | green << 8 | blue


def lightness(color: int) -> float:
    """From 0 for black to 1 for white."""
    red, green, blue = channels(color)
    return (0.299 * red + 0.587 * green + 0.114 * blue) / 255


def is_grey(color: int) -> bool:
    return max(channels(color)) - min(channels(color)) < 56


def nearest_of_256(color: int) -> int:
    rgb = channels(color)
    red, green, blue = (bisect((48, 115, 155, 195, 235), value) for value in rgb)
    grey = min(max(round((sum(rgb) / 3 - 8) / 10), 0), 23)
    choices = {
        16 + 36 * red + 6 * green + blue: (_CUBE[red], _CUBE[green], _CUBE[blue]),
        232 + grey: (8 + 10 * grey,) * 3,
    }
    return min(
        choices, key=lambda n: sum((a - b) ** 2 for a, b in zip(rgb, choices[n], strict=True))
    )


def nearest_of_16(color: int) -> int:
    """By hue rather than by distance, which turns every soft colour grey."""
    rgb = channels(color)
    if is_grey(color):
        return (0, 8, 7, 15)[bisect((0.2, 0.66, 0.84), lightness(color))]
    hue = colorsys.rgb_to_hsv(*rgb)[0] * 360
    bright = max(rgb) > 0xDF
    blue_from = 205 if bright else 195  # dark sky blue is for light backgrounds, where cyan is weak
    return (1, 3, 2, 6, 4, 5, 1)[bisect((25, 75, 170, blue_from, 262, 340), hue)] + 8 * bright


@lru_cache(maxsize=8192)
def pen(fg: int, bg: int, flags: int, colors: int) -> Pen:
    """How a terminal with this many colours is told to draw a style."""
    if colors == 0:
        return "39", "49", flags
    return _code(fg, 30, colors), _code(bg, 40, colors), flags


def _code(color: int, base: int, colors: int) -> str:
    if color == DEFAULT:
        return str(base + 9)
    if colors == TRUECOLOR:
        return "{};2;{};{};{}".format(base + 8, *channels(color))
    if colors == 256:
        return f"{base + 8};5;{nearest_of_256(color)}"
    index = nearest_of_16(color)
    return str(base + index if index < 8 else base + 52 + index)


@lru_cache(maxsize=8192)
def change_pen(old: Pen, new: Pen) -> str:
    """The escape sequence from one pen to another, naming only what differs."""
    codes = []
    if old[2] & ~new[2]:
        codes, old = ["0"], PLAIN_PEN
    codes += [code for flag, code in _FLAG_CODES.items() if flag & new[2] & ~old[2]]
    codes += [code for code, held in zip(new[:2], old[:2], strict=True) if code != held]
    return f"\x1b[{';'.join(codes)}m" if codes else ""
