"""A network is a list of stages, run forwards and then backwards.

Signals are (runs, units, batch). Where all runs share their inputs, the first axis may be 1.
"""

from typing import Any, Protocol, TypeAlias

from optplay.core.arrays import Array


class Stage(Protocol):
    def forward(self, x: Array, training: bool) -> tuple[Array, Any]:
        """The output, and a memo of what `backward` will need. An activation may overwrite x."""

    def backward(self, dy: Array, memo: Any) -> Array:
        """The loss's gradient at the input. It writes its parameters' gradients; dy is scratch."""


Tape: TypeAlias = list[tuple[Stage, Any]]


def run_forward(stages: list[Stage], x: Array, training: bool) -> tuple[Array, Tape]:
    tape = []
    for stage in stages:
        x, memo = stage.forward(x, training)
        tape.append((stage, memo))
    return x, tape


def run_backward(tape: Tape, dy: Array) -> Array:
    for stage, memo in reversed(tape):
        dy = stage.backward(dy, memo)
    return dy
