"""`bayes` against Optuna's GPSampler: median regret and time per proposal on standard functions.

    python benchmarks/bayes.py --seeds 21 --cache optuna.json

The functions are those of Surjanovic and Bingham's Virtual Library of Simulation Experiments.
`bayes` was developed on the first set only; the second checks that it was not tuned to them.
"""

import argparse
import json
import math
import statistics
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from optplay.core.arrays import Array

REGRET_FLOOR = 1e-10  # so that one function solved to the last bit cannot carry the mean


class Function(NamedTuple):
    at: Callable[[Array], float]
    bounds: list[tuple[float, float]]
    minimum: float
    trials: int


def branin(x: Array) -> float:
    valley = x[1] - 5.1 / (4 * np.pi**2) * x[0] ** 2 + 5 / np.pi * x[0] - 6
    return valley**2 + 10 * (1 - 1 / (8 * np.pi)) * np.cos(x[0]) + 10


def hartmann(x: Array, widths: list[list[float]], centres: list[list[int]]) -> float:
    distances = (np.array(widths) * (x - 1e-4 * np.array(centres)) ** 2).sum(axis=1)
    return -np.array([1, 1.2, 3, 3.2]) @ np.exp(-distances)


def hartmann3(x: Array) -> float:
    return hartmann(
        x,
        [[3, 10, 30], [0.1, 10, 35], [3, 10, 30], [0.1, 10, 35]],
        [[3689, 1170, 2673], [4699, 4387, 7470], [1091, 8732, 5547], [381, 5743, 8828]],
    )


def hartmann6(x: Array) -> float:
    return hartmann(
        x,
        [
            [10, 3, 17, 3.5, 1.7, 8],
            [0.05, 10, 17, 0.1, 8, 14],
            [3, 3.5, 1.7, 10, 17, 8],
            [17, 8, 0.05, 10, 0.1, 14],
        ],
        [
            [1312, 1696, 5569, 124, 8283, 5886],
            [2329, 4135, 8307, 3736, 1004, 9991],
            [2348, 1451, 3522, 2883, 3047, 6650],
            [4047, 8828, 8732, 5743, 1091, 381],
        ],
    )


def rosenbrock(x: Array) -> float:
    return (100 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2).sum()


def ackley(x: Array) -> float:
    funnel = 20 - 20 * np.exp(-0.2 * np.sqrt(np.mean(x**2)))
    return funnel + np.e - np.exp(np.mean(np.cos(2 * np.pi * x)))


def levy(x: Array) -> float:
    w = 1 + (x - 1) / 4
    middle = (w[:-1] - 1) ** 2 * (1 + 10 * np.sin(np.pi * w[:-1] + 1) ** 2)
    last = (w[-1] - 1) ** 2 * (1 + np.sin(2 * np.pi * w[-1]) ** 2)
    return np.sin(np.pi * w[0]) ** 2 + middle.sum() + last


def goldstein_price(point: Array) -> float:
    x, y = point
    first = 19 - 14 * x + 3 * x**2 - 14 * y + 6 * x * y + 3 * y**2
    second = 18 - 32 * x + 12 * x**2 + 48 * y - 36 * x * y + 27 * y**2
    return (1 + (x + y + 1) ** 2 * first) * (30 + (2 * x - 3 * y) ** 2 * second)


def six_hump_camel(point: Array) -> float:
    x, y = point
    return (4 - 2.1 * x**2 + x**4 / 3) * x**2 + x * y + (4 * y**2 - 4) * y**2


def beale(point: Array) -> float:
    x, y = point
    return sum((c - x + x * y**n) ** 2 for n, c in enumerate((1.5, 2.25, 2.625), 1))


def himmelblau(point: Array) -> float:
    x, y = point
    return (x**2 + y - 11) ** 2 + (x + y**2 - 7) ** 2


def styblinski_tang(x: Array) -> float:
    return (x**4 - 16 * x**2 + 5 * x).sum() / 2


def rastrigin(x: Array) -> float:
    return (10 + x**2 - 10 * np.cos(2 * np.pi * x)).sum()


def griewank(x: Array) -> float:
    return 1 + (x**2).sum() / 4000 - np.cos(x / np.sqrt(np.arange(1, len(x) + 1))).prod()


def michalewicz(x: Array) -> float:
    return -(np.sin(x) * np.sin(np.arange(1, len(x) + 1) * x**2 / np.pi) ** 20).sum()


def zakharov(x: Array) -> float:
    slope = 0.5 * np.arange(1, len(x) + 1) @ x
    return x @ x + slope**2 + slope**4


def sphere(x: Array) -> float:
    return x @ x


# Boxes are off centre where the usual one would put the minimum in the middle.
SETS = {
    "development": {
        "branin": Function(branin, [(-5, 10), (0, 15)], 5 / (4 * math.pi), 40),
        "hartmann6": Function(hartmann6, [(0, 1)] * 6, -3.32236801141551, 60),
        "rosenbrock2": Function(rosenbrock, [(-2, 2), (-1, 3)], 0, 40),
        "ackley4": Function(ackley, [(-20, 32)] * 4, 0, 60),
        "levy4": Function(levy, [(-10, 10)] * 4, 0, 50),
        "goldstein_price": Function(goldstein_price, [(-2, 2)] * 2, 3, 40),
        "styblinski_tang3": Function(styblinski_tang, [(-5, 5)] * 3, -39.16616570377142 * 3, 50),
    },
    "held_out": {
        "hartmann3": Function(hartmann3, [(0, 1)] * 3, -3.86277978733266, 40),
        "six_hump_camel": Function(six_hump_camel, [(-3, 3), (-2, 2)], -1.031628453489877, 40),
        "beale": Function(beale, [(-4.5, 4.5)] * 2, 0, 40),
        "himmelblau": Function(himmelblau, [(-5, 5)] * 2, 0, 40),
        "rastrigin2": Function(rastrigin, [(-4, 5.12)] * 2, 0, 40),
        "griewank3": Function(griewank, [(-400, 600)] * 3, 0, 40),
        "michalewicz2": Function(michalewicz, [(0, math.pi)] * 2, -1.801303410098553, 40),
        "zakharov4": Function(zakharov, [(-5, 10)] * 4, 0, 50),
        "sphere5": Function(sphere, [(-4, 6)] * 5, 0, 40),
    },
}
FUNCTIONS = SETS["development"] | SETS["held_out"]


def best_of_optplay(function: Function, seed: int) -> float:
    from optplay.core.catalog import choose
    from optplay.core.search.space import Space
    from optplay.core.search.trial import Outcome

    ranges = {f"x{i}": {"low": low, "high": high} for i, (low, high) in enumerate(function.bounds)}
    search = choose("strategy", "bayes").begin(Space.read(ranges), function.trials, 0, seed)
    while proposals := search.ask():
        search.tell(
            [Outcome(p.id, float(function.at(np.array([*p.params.values()])))) for p in proposals]
        )
    return min(trial.cost for trial in search.trials)


def best_of_optuna(function: Function, seed: int) -> float:
    import optuna

    def objective(trial: optuna.Trial) -> float:
        point = [trial.suggest_float(f"x{i}", *ends) for i, ends in enumerate(function.bounds)]
        return float(function.at(np.array(point)))

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study = optuna.create_study(sampler=optuna.samplers.GPSampler(seed=seed))
    study.optimize(objective, n_trials=function.trials)
    return study.best_value


def measure(best_of: Callable[[Function, int], float], name: str, seed: int) -> list[float]:
    """The regret, and the milliseconds that a trial took."""
    function = FUNCTIONS[name]
    start = time.perf_counter()
    regret = best_of(function, seed) - function.minimum
    return [max(regret, REGRET_FLOOR), 1e3 * (time.perf_counter() - start) / function.trials]


def medians(runs: list[list[float]]) -> Array:
    return np.median(runs, axis=0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seeds", type=int, default=21)
    parser.add_argument("--functions", nargs="+", choices=[*SETS, *FUNCTIONS], default=[*SETS])
    parser.add_argument("--cache", type=Path, help="a JSON file that keeps Optuna's results")
    options = parser.parse_args()
    names = [name for given in options.functions for name in SETS.get(given, [given])]
    cached = options.cache and options.cache.exists()
    cache = json.loads(options.cache.read_text()) if cached else {}
    if any(f"{name} {seed}" not in cache for name in names for seed in range(options.seeds)):
        best_of_optuna(FUNCTIONS["branin"]._replace(trials=12), 0)  # its imports are not timed

    print(f"{'':18}{'trials':>7}{'regret':>10}{'Optuna':>10}{'ms':>8}{'Optuna':>8}")
    ratios = []
    with threadpool_limits(1):
        for name in names:
            keys = [f"{name} {seed}" for seed in range(options.seeds)]
            for seed, key in enumerate(keys):
                if key not in cache:
                    cache[key] = measure(best_of_optuna, name, seed)
                    if options.cache:
                        options.cache.write_text(json.dumps(cache))
            theirs = medians([cache[key] for key in keys])
            ours = medians([measure(best_of_optplay, name, seed) for seed in range(len(keys))])
            ratios.append(ours / theirs)
            print(
                f"{name:18}{FUNCTIONS[name].trials:7}{ours[0]:10.1e}{theirs[0]:10.1e}"
                f"{ours[1]:8.1f}{theirs[1]:8.1f}",
                flush=True,
            )
    regret, duration = (statistics.geometric_mean(column) for column in zip(*ratios, strict=True))
    print(f"geometric mean of the ratios to Optuna: regret {regret:.2g}, time {duration:.2g}")


if __name__ == "__main__":
    main()
