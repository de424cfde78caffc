"""optplay beside JAX, PyTorch, scikit-learn and Optuna, on the same work and the same cores.

    python benchmarks/speed.py [--cores 1] [--only optplay,jax]

Needs the `peers` extra, and Linux, to pin the cores. peers/job.py describes the work.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import geometric_mean, median

import numpy as np

from optplay.core.settings.resolve import resolve

NETWORKS = {"moons": [16, 16], "digits": [64]}
JOBS = {"run": (5000, [0.003]), "search": (2000, np.geomspace(1e-4, 0.1, 64).round(7).tolist())}
SCRIPTS = {
    "optplay": "steady_optplay",
    "bare loop": "bare_loop",
    "jax": "with_jax",
    "torch": "with_torch",
    "sklearn": "with_sklearn",
    "optuna": "with_optuna",
}
PEERS = ("jax", "torch", "sklearn", "optuna")
SAME_ACCURACY = 0.025
REPEAT_SECONDS, MOST_REPEATS = 8, 7


def timed(command):
    """The median seconds of a process, repeated while that is cheap, and what it printed."""
    runs = []
    while len(runs) < MOST_REPEATS and sum(seconds for seconds, _ in runs) < REPEAT_SECONDS:
        began = time.perf_counter()
        printed = subprocess.run(command, check=True, capture_output=True).stdout
        runs.append((time.perf_counter() - began, json.loads(printed)))
    return median(seconds for seconds, _ in runs), [printed for _, printed in runs]


def whole_command(dataset, job, cores):
    """What a user types. It also loads and splits the data, keeps a record and looks for findings;
    a search retrains its winner on fresh seeds too."""
    steps, rates = JOBS[job]
    command = [Path(sys.executable).with_name("optplay"), job, "--dataset", dataset, "--json"]
    command += ["--hidden", str(NETWORKS[dataset]), "--steps", str(steps)]
    if job == "run":
        return timed([*command, "--lr", str(rates[0])])[0]
    return timed(
        [*command, "--strategy", "grid", "--space", f"lr={rates}", "--workers", str(cores)]
    )[0]


def measure(dataset, job, names, cores, folder):
    data = resolve({"dataset": dataset}).problem.rows.data
    x, val_x = data.train.x.astype("f"), data.val.x.astype("f")
    np.savez(path := folder / f"{dataset}.npz", x=x, y=data.train.y, val_x=val_x, val_y=data.val.y)
    steps, rates = JOBS[job]
    rows = {}
    for name in names:
        if name == "optuna" and job == "run":
            continue
        script = Path(__file__).parent / "peers" / f"{SCRIPTS[name]}.py"
        whole, printed = timed(
            [sys.executable, script, path, *map(str, (NETWORKS[dataset], steps, rates))]
        )
        if name == "optplay":
            whole = whole_command(dataset, job, cores)
        pace = steps * len(rates) / median(each["seconds"] for each in printed)
        rows[name] = printed[0] | {"whole": whole, "pace": pace}
    return rows


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--cores", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--only", default=",".join(SCRIPTS))
    args = parser.parse_args()
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: args.cores])
    leads, unequal = [], []
    with tempfile.TemporaryDirectory() as folder:
        os.environ |= {"OPTPLAY_HOME": folder, "BENCHMARK_CORES": str(args.cores)}
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # the peers come compiled; so may we
        for job in JOBS:
            for dataset in NETWORKS:
                rows = measure(dataset, job, args.only.split(","), args.cores, Path(folder))
                ours = rows["optplay"]
                print(f"\n{job} on {dataset}, {args.cores} core(s)")
                print(f"{'':10} whole s  × optplay    steps/s  × optplay  val loss  accuracy")
                for name, row in rows.items():
                    print(
                        f"{name:10}{row['whole']:8.2f}{row['whole'] / ours['whole']:11.1f}"
                        f"{row['pace']:11,.0f}{row['pace'] / ours['pace']:11.3f}"
                        f"{row['loss']:10.4f}{row['accuracy']:10.1%}",
                        flush=True,
                    )
                    if abs(row["accuracy"] - ours["accuracy"]) > SAME_ACCURACY:
                        unequal.append(f"{name} in the {job} on {dataset}")
                if peers := [rows[name]["whole"] for name in PEERS if name in rows]:
                    leads.append(min(peers) / ours["whole"])
    if leads:
        mean = geometric_mean(leads)
        print(f"\nLead over the fastest peer: least {min(leads):.1f}×, geometric mean {mean:.1f}×")
    if unequal:
        sys.exit(f"Not the same quality: {', '.join(unequal)}")


if __name__ == "__main__":
    main()
