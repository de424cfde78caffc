"""Screens over time, as an asciinema recording in its version 2."""

import json
from collections.abc import Iterable, Sequence

from rich.segment import Segment

from optplay.tui.draw.palette import Look
from optplay.tui.terminal.mirror import Mirror

HIDE_CURSOR, SHOW_CURSOR = "\x1b[?25l", "\x1b[?25h"


class Cast:
    """Frames pass through the mirror that a live terminal's do, so only changes are stored."""

    def __init__(self, size: tuple[int, int], look: Look, title: str) -> None:
        self._look, self._rows = look, size[1]
        self._mirror = Mirror(*size)
        header = {"version": 2, "width": size[0], "height": size[1], "title": title}
        self._lines: list[object] = [
            header | {"env": {"TERM": "xterm-256color"}},
            [0.0, "o", HIDE_CURSOR],
        ]

    def add(self, seconds: float, lines: Sequence[Iterable[Segment]], whole: bool) -> None:
        """A `whole` frame stands alone, and has its captions in one piece."""
        if whole:
            self._mirror.forget()
        for row, line in enumerate(lines):
            self._mirror.paint(0, row, line, self._look)
        if changes := self._mirror.changes():
            self._lines.append([round(seconds, 3), "o", changes])

    def text(self, seconds: float) -> str:
        """The file, whose last screen stays until `seconds`."""
        end = [round(seconds, 3), "o", f"\x1b[{self._rows};1H{SHOW_CURSOR}"]
        return "".join(json.dumps(line) + "\n" for line in (*self._lines, end))
