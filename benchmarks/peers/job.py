"""The work that every contender does, and how each one reports it.

A contender is started as `python NAME.py DATA.npz HIDDEN STEPS RATES`, and trains one Adam run for
each rate: ReLU, He init, batch 32, float32, every batch's loss kept. As in optplay, a lone run is
validated 50 times and a search's trial 10 times. A contender is handed the rows already split and
standardized, which optplay is not.
"""

import json
import os
import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np

BATCH = 32
VALIDATIONS = 50 if len(json.loads(sys.argv[4])) == 1 else 10
CORES = int(os.environ.get("BENCHMARK_CORES", "1"))


def read():
    data = dict(np.load(sys.argv[1]))
    sizes = [data["x"].shape[1], *json.loads(sys.argv[2]), int(data["y"].max()) + 1]
    return data, sizes, int(sys.argv[3]), json.loads(sys.argv[4])


def over_cores(train, rates):
    """`train` on each rate, in forked workers where there are several of both."""
    if CORES == 1 or len(rates) == 1:
        return [train(rate) for rate in rates]
    with ProcessPoolExecutor(CORES, get_context("fork")) as pool:
        return list(pool.map(train, rates))


def report(outcomes, seconds):
    """`outcomes` has each run's (validation loss, accuracy). `seconds` leaves out start-up."""
    loss, accuracy = min(outcomes, key=lambda outcome: np.nan_to_num(outcome[0], nan=np.inf))
    print(json.dumps({"loss": float(loss), "accuracy": float(accuracy), "seconds": seconds}))
