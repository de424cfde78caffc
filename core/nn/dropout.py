"""Inverted dropout: silence units at random, and scale up the rest so evaluation needs nothing."""

from typing import Any

import numpy as np

from optplay.core.arrays import Array
from optplay.core.streams import Streams


class Dropout:
    def __init__(self, chance: float, streams: Streams) -> None:
        self.chance = chance
        self.streams = streams

    def forward(self, x: Array, training: bool) -> tuple[Array, Any]:
        if not training:
            return x, 1.0
        luck = self.streams.draw(lambda rng: rng.random(x.shape[1:], np.float32))
        mask = (luck >= self.chance).astype(x.dtype)
        mask *= 1 / (1 - self.chance)
        return x * mask, mask

    def backward(self, dy: Array, memo: Any) -> Array:
        dy *= memo
        return dy
