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
_PATIENCE = 10.0  # seconds after which an answer counts as lost
_FIRST_PATIENCE = 1.0  # and after which a terminal that never answered is taken not to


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
        frames = self._unanswered.copy()  # the input thread takes from it
        oldest = time.monotonic() - (_PATIENCE if self._answers else _FIRST_PATIENCE)
        if not frames or frames[-1][0] < oldest:
            if self._answers:
                self._unanswered.clear()
            return 0
        if not self._answers and frames[0][0] < oldest:
            return 0
        return sum(size for _, size in frames)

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
