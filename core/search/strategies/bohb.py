import numpy as np

from optplay.core.arrays import Array
from optplay.core.params import param
from optplay.core.search.brackets import BracketSearch, Rung
from optplay.core.search.strategies.hyperband import Hyperband
from optplay.core.search.strategy import Job, Search
from optplay.core.search.surrogate import Surrogate
from optplay.core.search.trial import Params, Trial

MOST_PICKS = 32  # in one bracket; by then the model has little left to say


class Bohb(Hyperband):
    """Hyperband whose candidates, after the first bracket, come from a Gaussian process.

    The model is of the longest rung that enough trials have reached; `trials` is not counted.
    """

    name = "bohb"
    core = False
    formula = (
        f"{Hyperband.formula}\n"
        "candidates: a share `random` at random, the rest by log expected improvement"
    )
    helps = "When trials are long and the budget pays for several brackets."
    hurts = "Each bracket waits for the last, so fewer trials train side by side than in Hyperband."
    paper = (
        "Falkner, Klein and Hutter 2018,"
        " BOHB: Robust and Efficient Hyperparameter Optimization at Scale"
    )
    differences = (
        "The paper models costs with kernel density estimates and refits after every trial."
        " This uses the Gaussian process of `bayes`, refitted before each bracket."
    )

    random: float = param(0.25, "The share of candidates drawn at random.", least=0, most=1)

    def _begin(self, job: Job) -> Search:
        return BohbSearch(job, self.brackets(job), self.random)


class BohbSearch(BracketSearch):
    def __init__(self, job: Job, brackets: list[list[Rung]], random: float) -> None:
        super().__init__(job, [[rungs] for rungs in brackets])
        self._random = random
        self._surrogate = Surrogate(job.space, self._rng)
        self._points = job.space.encode([])

    def _candidates(self, count: int) -> list[Params]:
        space, picks = self.job.space, []
        wanted = min(round(count * (1 - self._random)), MOST_PICKS)
        if self.trials and wanted:
            newest = [trial.params for trial in self.trials[len(self._points) :]]
            self._points = np.vstack([self._points, space.encode(newest)])
            costs = comparable_costs(self.trials, enough=len(space.dimensions) + 2)
            picks = self._surrogate.most_promising(wanted, self._points, costs, daring=1.0)
        picks += self._surrogate.at_random(count - len(picks))
        # In a space that has run out, a repeat may still train further than it did before.
        return picks + space.sample(self._rng, count - len(picks))


def comparable_costs(trials: list[Trial], enough: int) -> Array:
    """Each trial's cost at the longest rung that `enough` have reached, and NaN if it failed.

    One cut before that rung counts as no better than the worst that got there. Leaving it out
    would make the bad regions look unexplored.
    """
    healthy = [trial for trial in trials if np.isfinite(trial.cost)]
    costs = np.full(len(trials), np.nan)
    if healthy:
        furthest = sorted((trial.costs[-1][0] for trial in healthy), reverse=True)
        rung = furthest[:enough][-1]
        there = {t.id: cost for t in healthy for steps, cost in t.costs[::-1] if steps >= rung}
        worst = max(there.values())
        costs[[t.id for t in healthy]] = [there.get(t.id, max(t.cost, worst)) for t in healthy]
    return costs
