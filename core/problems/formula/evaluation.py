"""Turning an expression graph into numbers: its value, gradient and Hessian."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from optplay.core.arrays import Array
from optplay.core.problems.formula.expression import OPERATIONS, Graph


class Program:
    """A flat list of NumPy calls that computes some nodes from the variables.

    A slot is reused once its value has had its last reader, so memory does not grow with length.
    """

    def __init__(self, graph: Graph, variables: Sequence[int], outputs: Sequence[int]) -> None:
        last_reader = dict.fromkeys(outputs, -1)
        for index in range(max(outputs), -1, -1):
            if index in last_reader:
                for source in graph.nodes[index].inputs:
                    last_reader.setdefault(source, index)

        slot = {variable: place for place, variable in enumerate(variables)}
        self._slots: list[Array | None] = []  # those after the variables
        self._calls: list[tuple[Callable[..., Any], int, int | None, int]] = []
        free: list[int] = []
        for index in sorted(last_reader.keys() - slot.keys()):
            operation, inputs, _ = graph.nodes[index]
            for source in set(inputs):
                if last_reader[source] == index and source not in graph.constants:
                    free.append(slot[source])
            if inputs and free:
                slot[index] = free.pop()
            else:
                slot[index] = len(variables) + len(self._slots)
                self._slots.append(None if inputs else np.array(graph.constants[index]))
            if inputs:
                second = slot[inputs[1]] if len(inputs) == 2 else None
                self._calls.append((OPERATIONS[operation], slot[inputs[0]], second, slot[index]))
        self._outputs = [slot[output] for output in outputs]

    def run(self, variables: Iterable[Array], count: int) -> Array:
        """A (count,) array for each variable -> (count, outputs)."""
        slots = [*variables, *self._slots]
        for call, first, second, target in self._calls:
            slots[target] = (
                call(slots[first]) if second is None else call(slots[first], slots[second])
            )
        results = np.empty((count, len(self._outputs)))
        for column, output in enumerate(self._outputs):
            results[:, column] = slots[output]
        return results


class Function:
    """One expression of named variables. Each derivative is worked out when first asked for."""

    def __init__(self, graph: Graph, output: int, variables: tuple[str, ...]) -> None:
        self.variables = variables
        self._graph = graph
        self._output = output
        self._inputs = [graph.variable(name) for name in variables]

    @cached_property
    def _slopes(self) -> list[int]:
        return self._graph.gradient(self._output, self._inputs)

    @cached_property
    def _value(self) -> Program:
        return Program(self._graph, self._inputs, [self._output])

    @cached_property
    def _gradient(self) -> Program:
        return Program(self._graph, self._inputs, self._slopes)

    @cached_property
    def _hessian_times_vector(self) -> Program:
        """H·v is the gradient of gradient·v: one pass, where n separate rows would take n."""
        graph = self._graph
        vector = [graph.variable(f"along {name}") for name in self.variables]
        product = graph.constant(0)
        for slope, component in zip(self._slopes, vector, strict=True):
            product = graph.apply("+", product, graph.apply("*", slope, component))
        return Program(graph, self._inputs + vector, graph.gradient(product, self._inputs))

    def _at(self, program: Program, points: Array) -> Array:
        # Always contiguous columns: NumPy may round differently in its strided and scalar loops.
        rows = points.reshape(-1, points.shape[-1])
        return program.run(np.ascontiguousarray(rows.T, np.float64), len(rows))

    def value(self, points: Array) -> Array:
        return self._at(self._value, points).reshape(points.shape[:-1])

    def gradient(self, points: Array) -> Array:
        return self._at(self._gradient, points).reshape(points.shape)

    def hessian(self, point: Array) -> Array:
        size = len(point)
        rows = self._hessian_times_vector.run([*point[:, None], *np.eye(size)], size)
        return (rows + rows.T) / 2
