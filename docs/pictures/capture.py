"""Turn a terminal's screen into a PNG.

    tmux capture-pane -e -p | python docs/pictures/capture.py screen.png
    python docs/pictures/capture.py screen.png saved.txt --light

From Python, `picture(screen).save(path)` takes a pyte screen. Needs pyte, Pillow and DejaVu fonts.
"""

import argparse
import re
import sys
import unicodedata
from functools import cache
from pathlib import Path

import pyte
from PIL import Image, ImageColor, ImageDraw, ImageFont
from wcwidth import wcswidth

WIDTH, HEIGHT, FONT_SIZE, MARGIN = 10, 20, 16.5, 14
OVERSAMPLE = 4
NAMES = ["black", "red", "green", "brown", "blue", "magenta", "cyan", "white"]
NORMAL = ["000000", "cd3131", "0dbc79", "b5a510", "2472c8", "bc3fbc", "11a8cd", "cccccc"]
BRIGHT = ["767676", "f14c4c", "23d18b", "f5f543", "3b8eea", "d670d6", "29b8db", "ffffff"]
ANSI = dict(zip(NAMES + [f"bright{name}" for name in NAMES], NORMAL + BRIGHT, strict=True))
ANSI["bfightmagenta"] = ANSI["brightmagenta"]  # as pyte spells that background
QUADRANTS = dict(zip("▖▗▘▙▚▛▜▝▞▟", (4, 8, 1, 13, 9, 7, 11, 2, 6, 14), strict=True))
BRAILLE_DOTS = [(0, 0), (0, 1), (0, 2), (1, 0), (1, 1), (1, 2), (0, 3), (1, 3)]


class DimScreen(pyte.Screen):
    """pyte has no dim attribute, so this keeps it in `blink`."""

    def select_graphic_rendition(self, *codes, **options):
        rest, translated = list(codes), []
        while rest:
            code = rest.pop(0)
            if code in (38, 48):
                count = 2 if rest[0] == 5 else 4
                translated += [code, *rest[:count]]
                del rest[:count]
            else:
                translated += {2: [5], 22: [22, 25]}.get(code, [code])
        super().select_graphic_rendition(*translated)


def screen_from_text(text):
    """A screen from lines with colour codes, as `tmux capture-pane -e -p` prints them."""
    lines = text.removesuffix("\n").split("\n")
    columns = max(wcswidth(re.sub(r"\x1b\[[\d;:]*m", "", line)) for line in lines)
    screen = DimScreen(max(columns, 1), len(lines))
    stream = pyte.Stream(screen)
    for y, line in enumerate(lines):
        # tmux leaves out trailing blanks, but not the colours they were in.
        stream.feed(f"\x1b[{y + 1}H{line}")
        stream.feed(" " * (columns - screen.cursor.x))
    return screen


def picture(screen, light=False):
    """`light` sets the terminal's own colours, which show where the program chose none."""
    ink, paper = ("1a1a1a", "ffffff") if light else ("d8d8d8", "101216")
    size = screen.columns * WIDTH + 2 * MARGIN, screen.lines * HEIGHT + 2 * MARGIN
    cells = [
        (MARGIN + x * WIDTH, MARGIN + y * HEIGHT, screen.buffer[y][x])
        for y in range(screen.lines)
        for x in range(screen.columns)
    ]
    backgrounds = [cell.bg for _, _, cell in cells]
    image = Image.new("RGB", size, rgb(max(set(backgrounds), key=backgrounds.count), paper))
    glyphs = []
    for left, top, cell in cells:
        fg, bg = rgb(cell.fg, ink), rgb(cell.bg, paper)
        if cell.reverse:
            fg, bg = bg, fg
        if cell.blink:
            fg = tuple((a + b) // 2 for a, b in zip(fg, bg, strict=True))
        image.paste(bg, (left, top, left + WIDTH, top + HEIGHT))
        if cell.underscore:
            image.paste(fg, (left, top + HEIGHT - 2, left + WIDTH, top + HEIGHT - 1))
        if cell.data.strip():
            glyphs.append((fg, (left, top), glyph(cell.data, cell.bold, cell.italics)))
    for fg, corner, mask in glyphs:
        image.paste(fg, corner, mask)
    return image


def rgb(color, default):
    return ImageColor.getrgb("#" + (default if color == "default" else ANSI.get(color, color)))


@cache
def glyph(text, bold, italic):
    """A mask of one character. Those that must tile are drawn as shapes, not from the font."""
    for first, last, draw_shape in (
        ("\u2500", "\u2570", draw_box),
        ("\u2574", "\u257b", draw_box),
        ("\u2580", "\u259f", draw_block),
        ("\u2800", "\u28ff", draw_braille),
    ):
        if first <= text <= last:
            mask = Image.new("L", (WIDTH * OVERSAMPLE, HEIGHT * OVERSAMPLE))
            draw_shape(ImageDraw.Draw(mask), text[0], *mask.size)
            return mask.reduce(OVERSAMPLE)
    mask = Image.new("L", (2 * WIDTH, HEIGHT))
    style = "Bold" * bold + "Oblique" * italic
    face = font("DejaVuSansMono" + f"-{style}" * bool(style))
    if bytes(face.getmask(text[0])) == bytes(face.getmask("\uffff")):
        face = font("DejaVuSans")
    left = max((WIDTH * wcswidth(text) - face.getlength(text)) / 2, 0)
    ImageDraw.Draw(mask).text((left, HEIGHT - 5), text, 255, face, anchor="ls")
    return mask


@cache
def font(name):
    return ImageFont.truetype(f"{name}.ttf", FONT_SIZE)


def draw_box(draw, char, width, height):
    words = set(unicodedata.name(char).split())
    line = OVERSAMPLE * (3 if "HEAVY" in words else 1)
    x, y = (width + OVERSAMPLE - line) // 2, (height + OVERSAMPLE - line) // 2
    if "ARC" in words:
        left, right = (x, 3 * width) if "RIGHT" in words else (-2 * width, x + line - 1)
        top, bottom = (y, 3 * height) if "DOWN" in words else (-2 * height, y + line - 1)
        draw.rounded_rectangle((left, top, right, bottom), width // 2, outline=255, width=line)
        return
    gap = width // 5 if "DASH" in words else 0
    arms = {
        ("LEFT", "HORIZONTAL"): (gap, y, x + line - 1, y + line - 1),
        ("RIGHT", "HORIZONTAL"): (x, y, width - gap, y + line - 1),
        ("UP", "VERTICAL"): (x, 2 * gap, x + line - 1, y + line - 1),
        ("DOWN", "VERTICAL"): (x, y, x + line - 1, height - 2 * gap),
    }
    for names, box in arms.items():
        if words.intersection(names):
            draw.rectangle(box, 255)


def draw_block(draw, char, width, height):
    def fill(left, top, right, bottom, shade=255):
        draw.rectangle((left * width, top * height, right * width - 1, bottom * height - 1), shade)

    if "▁" <= char <= "█":
        fill(0, (ord("█") - ord(char)) / 8, 1, 1)
    elif "▉" <= char <= "▏":
        fill(0, 0, 1 - (ord(char) - ord("█")) / 8, 1)
    elif char in "░▒▓":
        fill(0, 0, 1, 1, 64 * (ord(char) - ord("▐")))
    elif char in QUADRANTS:
        for bit, (x, y) in enumerate([(0, 0), (0.5, 0), (0, 0.5), (0.5, 0.5)]):
            if QUADRANTS[char] >> bit & 1:
                fill(x, y, x + 0.5, y + 0.5)
    else:
        parts = {"▀": (0, 0, 1, 0.5), "▐": (0.5, 0, 1, 1), "▔": (0, 0, 1, 1 / 8)}
        fill(*parts.get(char, (7 / 8, 0, 1, 1)))


def draw_braille(draw, char, width, height):
    for bit, (column, row) in enumerate(BRAILLE_DOTS):
        if ord(char) >> bit & 1:
            draw.circle(((column + 0.5) * width / 2, (row + 0.5) * height / 4), width / 6, 255)


def main():
    parser = argparse.ArgumentParser(description="Turn `tmux capture-pane -e -p` into a PNG.")
    parser.add_argument("png", type=Path)
    parser.add_argument("text", type=Path, nargs="?", help="default: standard input")
    parser.add_argument("--light", action="store_true", help="the terminal is black on white")
    options = parser.parse_args()
    data = options.text.read_bytes() if options.text else sys.stdin.buffer.read()
    picture(screen_from_text(data.decode()), options.light).save(options.png)


if __name__ == "__main__":
    main()
