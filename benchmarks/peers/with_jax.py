"""JAX with optax: one compiled program, scanning over steps and mapped over the rates."""

import time
from itertools import pairwise

import jax
import jax.numpy as jnp
import job
import numpy as np
import optax

data, sizes, steps, rates = job.read()
rng = np.random.default_rng(0)
first = [
    ((rng.standard_normal((n, m)) * (2 / n) ** 0.5).astype("f"), np.zeros(m, "f"))
    for n, m in pairwise(sizes)
]
epochs = steps * job.BATCH // len(data["y"]) + 1
order = np.concatenate([rng.permutation(len(data["y"])) for _ in range(epochs)])
batches = order[: steps * job.BATCH].reshape(job.VALIDATIONS, -1, job.BATCH)


def outputs(params, x):
    for w, b in params[:-1]:
        x = jax.nn.relu(x @ w + b)
    return x @ params[-1][0] + params[-1][1]


def mean_loss(params, x, y):
    return optax.softmax_cross_entropy_with_integer_labels(outputs(params, x), y).mean()


def train(rate, params, batches, data):
    optimizer = optax.adam(rate)

    def step(carry, rows):
        params, state = carry
        loss, g = jax.value_and_grad(mean_loss)(params, data["x"][rows], data["y"][rows])
        updates, state = optimizer.update(g, state)
        return (optax.apply_updates(params, updates), state), loss

    def stretch(carry, batches):
        carry, losses = jax.lax.scan(step, carry, batches)
        right = outputs(carry[0], data["val_x"]).argmax(1) == data["val_y"]
        return carry, (losses, mean_loss(carry[0], data["val_x"], data["val_y"]), jnp.mean(right))

    return jax.lax.scan(stretch, (params, optimizer.init(params)), batches)[1]


if __name__ == "__main__":
    many = len(rates) > 1
    arguments = (np.array(rates if many else rates[0], "f"), first, batches, data)
    program = jax.vmap(train, (0, None, None, None)) if many else train
    compiled = jax.jit(program).lower(*arguments).compile()
    began = time.perf_counter()
    _, losses, accuracies = map(np.asarray, compiled(*arguments))
    ends = zip(losses[..., -1].reshape(-1), accuracies[..., -1].reshape(-1), strict=True)
    job.report(list(ends), time.perf_counter() - began)
