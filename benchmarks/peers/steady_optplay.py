"""optplay's engine alone, logging and validating, for its steady-state speed."""

import sys
import time
from pathlib import Path

import job

from optplay.core.settings.resolve import resolve
from optplay.core.train.engine import Engine
from optplay.core.train.plan import Plan
from optplay.core.train.scoring import score

_, sizes, steps, rates = job.read()
table = {"dataset": Path(sys.argv[1]).stem, "hidden": sizes[1:-1], "steps": steps}
runs = [resolve(table | {"lr": rate, "eval_every": steps // job.VALIDATIONS}) for rate in rates]
began = time.perf_counter()
engine = Engine([Plan(run) for run in runs])
engine.finish()
seconds = time.perf_counter() - began
scores = score(runs, [state and state.model for state in engine.states()], "val")
job.report([(each.loss, each.score) for each in scores if each.loss is not None], seconds)
