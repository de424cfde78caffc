from bisect import bisect_right

import numpy as np

from optplay.core import limits
from optplay.core.params import param
from optplay.core.search.strategy import Job, ListedSearch, Search, Strategy

DEFAULT_POINTS = 5


class Grid(Strategy):
    """Try every combination of the listed choices and of evenly spaced points on each range.

    The whole grid runs whatever `trials` says, which only sets `points` when that is unset.
    """

    name = "grid"
    core = True
    formula = "trials = points^ranges × the product of the lists' lengths"
    helps = "With one or two settings, or a few choices each: the result is a complete table."
    hurts = (
        "Each added setting multiplies the cost, and the setting that matters is still tried at"
        " only `points` values."
    )
    paper = "Bergstra and Bengio 2012, Random Search for Hyper-Parameter Optimization"

    points: int | None = param(
        None,
        "Values on each range, ends included. Unset: as many as fit in trials, or else 5.",
        type=int,
        least=1,
        limit=limits.TRIALS,
    )

    def _begin(self, job: Job) -> Search:
        points = self.points or DEFAULT_POINTS
        room = job.count(default=0)
        if room and (self.points is None or job.budget is not None):
            tried = range(1, (self.points or room) + 1)
            points = max(bisect_right(tried, room, key=job.space.grid_size), 1)
        grid = job.space.grid(points)
        if job.budget is not None and len(grid) > room:  # the lists alone are too much
            kept = np.random.default_rng(job.seed).choice(len(grid), room, replace=False)
            grid = [grid[index] for index in sorted(kept)]
        return ListedSearch(job, grid)
