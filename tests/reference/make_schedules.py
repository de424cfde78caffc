"""Stores rates from PyTorch and optax in schedules.npz. Needs the `peers` extra.

Run it as `python tests/reference/make_schedules.py`.
"""

import json
import math
from pathlib import Path

import jax
import numpy as np
import optax
import torch
from torch.optim import lr_scheduler as schedulers

jax.config.update("jax_enable_x64", True)

LR, STEPS, WARMUP = 0.3, 120, 16


def from_torch(scheduler, total, **settings):
    optimizer = torch.optim.SGD([torch.zeros(1)], LR)
    schedule = scheduler(optimizer, **settings)
    rates = []
    for _ in range(total):
        rates.append(optimizer.param_groups[0]["lr"])
        optimizer.step()
        schedule.step()
    return rates


def from_optax(schedule, total):
    return [float(schedule(np.int64(t))) for t in range(total)]


def references(total):
    """Each choice, and the reference's rate at each of `total` steps."""

    def inverse_time(rate, every):
        return from_torch(
            schedulers.LambdaLR, total, lr_lambda=lambda t: every / (every + rate * t)
        )

    def geometric(gamma):
        return from_torch(schedulers.ExponentialLR, total, gamma=gamma)

    def step(size, gamma):
        return from_torch(schedulers.StepLR, total, step_size=size, gamma=gamma)

    def restarts(**settings):
        return from_torch(schedulers.CosineAnnealingWarmRestarts, total, **settings)

    def cyclic(floor, **settings):
        return from_torch(schedulers.CyclicLR, total, base_lr=floor * LR, max_lr=LR, **settings)

    def wsd(decay):
        fall = optax.linear_schedule(LR, 0.0, decay * total, (1 - decay) * total)
        return from_optax(fall, total)

    yield {"name": "constant"}, from_optax(optax.constant_schedule(LR), total)
    yield {"name": "inverse_time"}, inverse_time(0.96, total / 10)
    yield {"name": "inverse_time", "rate": 2, "every": 7}, inverse_time(2, 7)
    yield {"name": "exponential"}, geometric(0.96 ** (100 / total))
    yield {"name": "exponential", "rate": 0.9, "every": 1}, geometric(0.9)
    yield {"name": "natural_exp"}, geometric(math.exp(-0.96 * 4 / total))
    yield {"name": "natural_exp", "rate": 0.2, "every": 7}, geometric(math.exp(-0.2 / 7))
    yield {"name": "step"}, step(total // 4, 0.5)
    yield {"name": "step", "rate": 0.8, "every": 7}, step(7, 0.8)
    line = {"start_factor": 1, "end_factor": 0, "total_iters": total}
    yield {"name": "linear"}, from_torch(schedulers.LinearLR, total, **line)
    yield {"name": "cosine"}, from_torch(schedulers.CosineAnnealingLR, total, T_max=total)
    yield {"name": "cosine_restarts"}, restarts(T_0=total // 4)
    growing = {"name": "cosine_restarts", "t_0": 7, "t_mult": 2, "floor": 0.1}
    yield growing, restarts(T_0=7, T_mult=2, eta_min=0.1 * LR)
    yield {"name": "cyclic"}, cyclic(0.1, step_size_up=total // 8)
    for mode in ("triangular2", "exp_range"):
        shape = {"floor": 0.3, "step_size_up": 5, "step_size_down": 12, "mode": mode, "gamma": 0.98}
        yield {"name": "cyclic", **shape}, cyclic(**shape)
    for shape in (
        {},
        {"pct_start": 0.13, "anneal_strategy": "linear", "div_factor": 5, "final_div_factor": 3},
        {"three_phase": True},
        {"pct_start": 0.0},
    ):
        rates = from_torch(schedulers.OneCycleLR, total, max_lr=LR, total_steps=total, **shape)
        yield {"name": "one_cycle", **shape}, rates
    yield {"name": "wsd"}, wsd(0.2)
    yield {"name": "wsd", "decay": 0.5}, wsd(0.5)


def plateau(losses, **settings):
    optimizer = torch.optim.SGD([torch.zeros(1)], LR)
    schedule = schedulers.ReduceLROnPlateau(optimizer, **settings)
    for loss in losses:
        schedule.step(loss)
        yield optimizer.param_groups[0]["lr"]


def main():
    ramp = from_torch(schedulers.LinearLR, WARMUP, start_factor=1 / WARMUP, total_iters=WARMUP - 1)
    cases = [(choice, 0, rates) for choice, rates in references(STEPS)]
    cases += [(choice, WARMUP, ramp + rates) for choice, rates in references(STEPS - WARMUP)]
    losses = 1 + np.exp(-np.arange(STEPS) / 10) + 0.02 * np.random.RandomState(0).randn(STEPS)
    losses[40] = np.nan
    for settings in (
        {},
        {"factor": 0.5, "patience": 2, "threshold": 0.05, "cooldown": 3, "min_lr": 0.002},
        {"factor": 0.7, "patience": 0, "threshold": 0.1, "threshold_mode": "abs", "eps": 1e-3},
    ):
        cases.append(({"name": "plateau", **settings}, 0, list(plateau(losses, **settings))))
    np.savez_compressed(
        Path(__file__).with_name("schedules.npz"),
        cases=json.dumps([{"choice": choice, "warmup": warmup} for choice, warmup, _ in cases]),
        rates=np.array([rates for _, _, rates in cases]),
        lr=LR,
        losses=losses,
        versions=f"torch {torch.__version__}, optax {optax.__version__}",
    )


if __name__ == "__main__":
    main()
