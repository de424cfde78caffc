"""Cutting long work into stretches short enough to show progress and to be interrupted."""

import time
from collections.abc import Iterator


def paced(start: int, stop: int, seconds: float = 0.1) -> Iterator[int]:
    """Steps to advance to, ending with `stop`, spaced so that each takes about `seconds`."""
    step, stretch = start, 4
    while True:
        step = min(step + stretch, stop)
        began = time.perf_counter()
        yield step
        if step == stop:
            return
        elapsed = max(time.perf_counter() - began, 1e-6)
        stretch = max(round(stretch * min(seconds / elapsed, 8)), 1)
