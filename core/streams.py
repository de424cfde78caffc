"""Random numbers, as a function of the seed and the step alone.

Each use has its own stream, so raced runs share their start and their batches whatever else
they draw, and a run that is paused, copied or rewound needs no generator state.
"""

from collections.abc import Callable, Sequence
from enum import IntEnum
from typing import Any

import numpy as np

from optplay.core.arrays import Array

_JUMP = 0x9E3779B97F4A7C15F39CC0605CEDC835  # 2^128 over the golden ratio spreads the steps evenly


class Use(IntEnum):
    WEIGHTS = 1
    BATCHES = 2
    DROPOUT = 3
    AUGMENT = 4
    GRADIENT_NOISE = 5


def generator(seed: int, use: Use) -> np.random.Generator:
    return np.random.Generator(np.random.PCG64([seed, use]))


class Streams:
    """One stream for each distinct seed among some runs."""

    def __init__(self, seeds: Sequence[int], use: Use) -> None:
        distinct = list(dict.fromkeys(seeds))
        self._generators = [generator(seed, use) for seed in distinct]
        self._origins = [each.bit_generator.state for each in self._generators]
        self._seed_of_run = np.array([distinct.index(seed) for seed in seeds])

    def seek(self, position: int) -> None:
        """Go to the stretch of the stream that belongs to one step, or one epoch."""
        for each, origin in zip(self._generators, self._origins, strict=True):
            each.bit_generator.state = origin
            each.bit_generator.advance(position * _JUMP % 2**128)  # type: ignore[attr-defined]

    def draw(self, sample: Callable[[np.random.Generator], Any]) -> Array:
        """A sample for each run, on a new first axis. Its length is 1 if all share a seed."""
        if len(self._generators) == 1:
            return sample(self._generators[0])[None]
        return np.stack([sample(each) for each in self._generators])[self._seed_of_run]
