"""The Elman RNN, h_t = f(U·h_{t−1} + W·x_t + b), read out after the last time step."""

from typing import Any

import numpy as np

from optplay.core.arrays import Array
from optplay.core.nn.dropout import Dropout
from optplay.core.nn.network import Network
from optplay.core.nn.stage import Stage, run_backward, run_forward


class RNN(Network):
    """A recurrent layer is an MLP's layer whose input is its last state stacked on x_t."""

    def forward(self, x: Array, training: bool) -> tuple[Array, Any]:
        runs, batch = len(self.gradient), x.shape[-1]
        x = np.broadcast_to(x, (runs, *x.shape[1:]))
        states = [np.zeros((runs, units, batch), x.dtype) for units in self.shape.hidden]
        layers = [_cell_and_dropout(layer) for layer in self.layers[:-1]]
        tapes = []
        for t in range(x.shape[1]):
            signal = x[:, t]
            for depth, (cell, dropout) in enumerate(layers):
                # Each time step needs an input of its own, for the way back.
                stacked, room = self.linears[depth].new_input(runs, batch)
                np.concatenate((states[depth], signal), axis=1, out=room)
                states[depth], cell_tape = run_forward(cell, stacked, training)
                signal, dropout_tape = run_forward(dropout, states[depth], training)
                if training:
                    tapes.append((cell_tape, dropout_tape))
        y, output_tape = run_forward(self.layers[-1], signal, training)
        return y, (tapes, output_tape)

    def backward(self, dy: Array, memo: Any) -> Array:
        """Backpropagation through time: each time step adds to the same weights' gradient."""
        tapes, output_tape = memo
        hidden = self.shape.hidden
        from_above = run_backward(output_tape, dy)
        from_future: list[Array | float] = [0.0] * len(hidden)
        shared = self.gradient[:, : self.shape.layers[-1].block.offset]
        total = np.zeros_like(shared)
        for index in reversed(range(len(tapes))):
            depth = index % len(hidden)
            cell_tape, dropout_tape = tapes[index]
            if depth == len(hidden) - 1 and index < len(tapes) - 1:
                d_state = from_future[depth]  # the output reads only the last time step
            else:
                d_state = run_backward(dropout_tape, from_above) + from_future[depth]
            d_stacked = run_backward(cell_tape, np.ascontiguousarray(d_state))
            from_future[depth] = d_stacked[:, : hidden[depth]]
            from_above = d_stacked[:, hidden[depth] :]
            if depth == 0:
                total += shared
        shared[...] = total
        return self.gradient


def _cell_and_dropout(layer: list[Stage]) -> tuple[list[Stage], list[Stage]]:
    """Dropout acts on what a layer passes up, never on what it remembers."""
    dropout: list[Stage] = [stage for stage in layer if isinstance(stage, Dropout)]
    return [stage for stage in layer if stage not in dropout], dropout
