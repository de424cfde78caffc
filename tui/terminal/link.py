"""The way to the terminal, which may be slow, or gone.

Output queues in Textual's writer thread, the pty, sshd and the network, and a write returns long
before it is seen. So each frame ends by asking the terminal where its cursor is: the answer says
that everything before it has arrived.
"""

import contextlib
import time
from collections import deque
from typing import TextIO

QUESTION = "\x1b[6n"
_WINDOW = 3000  # bytes that may be under way: a tenth of a second at 256 kbit/s
_PATIENCE = 3.0  # seconds after which an answer counts as lost, beyond the time its frame takes
_SLOWEST = 4000  # on a link of this many bytes a second


class Link:
    """Stands between Textual's writer thread and the terminal's file."""

    def __init__(self, file: TextIO) -> None:
        self._file = file
        self._unanswered: deque[tuple[float, int]] = deque(maxlen=256)  # when sent, and bytes
        self._answers = False
        self._frames_queued = self._frames_written = 0

    @property
    def is_busy(self) -> bool:
        if self._frames_queued - self._frames_written > 1:
            return True
        return self._bytes_under_way() > _WINDOW

    def _bytes_under_way(self) -> int:
        """As far as is known: 0 on a terminal that has never answered."""
        frames = self._unanswered.copy()  # the input thread takes from it
        if not (frames and self._answers):
            return 0
        total = sum(size for _, size in frames)
        if time.monotonic() > frames[-1][0] + _PATIENCE + total / _SLOWEST:
            self._unanswered.clear()
            return 0
        return total

    def sending(self, size: int) -> None:
        """Note a frame of `size` bytes that ends in QUESTION."""
        self._frames_queued += 1
        self._unanswered.append((time.monotonic(), size))

    def answered(self) -> None:
        self._answers = True
        with contextlib.suppress(IndexError):
            self._unanswered.popleft()

    def await_answers(self, seconds: float) -> None:
        """An answer that came after the app had gone would be typed at the shell's prompt."""
        deadline = time.monotonic() + seconds
        while self._bytes_under_way() and time.monotonic() < deadline:
            time.sleep(0.005)

    def write(self, text: str) -> None:
        # An error would end the writer thread, and the app would then wait on its queue for ever.
        with contextlib.suppress(OSError):
            self._file.write(text)
            self._file.flush()
        self._frames_written += text.endswith(QUESTION)

    def flush(self) -> None:
        """Every write is flushed already."""

    def fileno(self) -> int:
        return self._file.fileno()
