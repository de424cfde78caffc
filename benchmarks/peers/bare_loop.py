"""The yardstick for the engine's overhead: the same training as a bare NumPy loop.

It has no logging, no validation and no options. Parameters lie in one (runs, n) buffer, signals
are (runs, units, batch), every buffer is reused, and batches are gathered once an epoch.
"""

import time
from itertools import pairwise

import job
import numpy as np
from threadpoolctl import threadpool_limits

threadpool_limits(1)
data, sizes, steps, rates = job.read()
B = job.BATCH


def train(rates):
    runs, rng = len(rates), np.random.default_rng(0)
    lr = np.array(rates, "f")[:, None]
    theta, g, m, v, scratch = np.zeros((5, runs, sum((n + 1) * k for n, k in pairwise(sizes))), "f")
    layers, at = [], 0
    for n, k in pairwise(sizes):
        w, dw = (buffer[:, at : at + n * k].reshape(runs, k, n) for buffer in (theta, g))
        b, db = (buffer[:, at + n * k : at + n * k + k, None] for buffer in (theta, g))
        w[...] = rng.standard_normal((k, n)) * (2 / n) ** 0.5
        layers.append((w, b, dw, db, *np.empty((2, runs, k, B), "f"), np.empty((runs, k, B), bool)))
        at += (n + 1) * k
    column = np.empty((runs, 1, B), "f")
    one_hot, per_epoch = np.eye(sizes[-1], dtype="f")[data["y"]], len(data["y"]) // B

    for step in range(steps):
        if step % per_epoch == 0:
            rows = rng.permutation(len(one_hot))[: per_epoch * B].reshape(per_epoch, B)
            xs, ys = (np.ascontiguousarray(part[rows].mT) for part in (data["x"], one_hot))
        signal = x = xs[step % per_epoch]
        for w, b, _, _, h, _, _ in layers:
            np.matmul(w, signal, out=h)
            h += b
            if h is not layers[-1][4]:
                np.maximum(h, 0, out=h)
            signal = h
        delta = signal
        delta -= np.maximum.reduce(delta, 1, keepdims=True, out=column)
        np.exp(delta, out=delta)
        delta /= np.add.reduce(delta, 1, keepdims=True, out=column)
        delta -= ys[step % per_epoch]
        delta *= 1 / B
        for depth in reversed(range(len(layers))):
            w, _, dw, db, *_ = layers[depth]
            below, d_below, on = layers[depth - 1][4:] if depth else (x, None, None)
            np.matmul(delta, below.mT, out=dw)
            np.add.reduce(delta, 2, keepdims=True, out=db)
            if depth:
                delta = np.matmul(w.mT, delta, out=d_below)
                delta *= np.greater(below, 0, out=on)
        m *= 0.9
        m += np.multiply(g, 0.1, out=scratch)
        v *= 0.999
        g *= g
        v += np.multiply(g, 0.001, out=g)
        root = (1 - 0.999 ** (step + 1)) ** 0.5
        np.sqrt(v, out=scratch)
        scratch += 1e-8 * root
        np.divide(m, scratch, out=scratch)
        scratch *= lr * (root / (1 - 0.9 ** (step + 1)))
        theta -= scratch

    z = data["val_x"].T
    for w, b, *_ in layers:
        z = w @ (z if w is layers[0][0] else np.maximum(z, 0)) + b
    z -= z.max(1, keepdims=True)
    losses = np.log(np.exp(z).sum(1)) - z[:, data["val_y"], np.arange(z.shape[2])]
    return zip(losses.mean(1), (z.argmax(1) == data["val_y"]).mean(1), strict=True)


if __name__ == "__main__":
    group = 64 if sizes[0] < 10 else 16  # what fits the cache
    began = time.perf_counter()
    outcomes = [end for at in range(0, len(rates), group) for end in train(rates[at : at + group])]
    job.report(outcomes, time.perf_counter() - began)
