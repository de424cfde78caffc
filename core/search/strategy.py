"""The ask-and-tell interface that every search strategy stands behind.

    search = strategy.begin(space, trials, steps, seed)
    while proposals := search.ask():
        search.tell(train(proposals))

Work comes in rounds, and a strategy looks at a round only once all of it is told. So a search
depends on its seed and the costs alone, never on who trained what or in which order, and telling
a new search the same costs brings it to the same state.
"""

import math
from collections.abc import Iterable
from typing import ClassVar

import numpy as np
from msgspec import Struct

from optplay.core import limits
from optplay.core.errors import SettingError
from optplay.core.method import Method
from optplay.core.params import Param
from optplay.core.search.space import Space
from optplay.core.search.trial import Outcome, Params, Proposal, Trial
from optplay.core.search.views import PointsView, View, thinned

TRIALS = Param(None, "How many settings to try.", int, least=1, limit=limits.TRIALS)


class Job(Struct, frozen=True):
    """What a strategy is asked to search, and with how much."""

    space: Space
    trials: int | None
    steps: int
    seed: int
    budget: int | None

    @property
    def trial_steps(self) -> int:
        """What a whole trial counts for. With `steps = 0` it is one evaluation, counted as 1."""
        return max(self.steps, 1)

    def count(self, default: int) -> int:
        """How many whole trials to run."""
        if self.budget is None:
            return self.trials or default
        return TRIALS.read("search.trials", self.budget // self.trial_steps)


class Search:
    """One search under way. A subclass gives `_propose`, and `_review` if it learns or prunes."""

    def __init__(self, job: Job, planned_trials: int, planned_steps: int | None = None) -> None:
        self.job = job
        self.planned_trials = planned_trials
        # The most it will spend: less if trials diverge or are skipped, or the space runs out.
        self.planned_steps = planned_steps or planned_trials * job.trial_steps
        self.spent_steps = 0
        self.trials: list[Trial] = []  # a trial's id is its place here
        self._rng = np.random.default_rng(job.seed)
        self._untold: dict[int, Proposal] = {}
        self._charges: dict[int, int] = {}  # steps by trial, for the round in hand

    def ask(self) -> list[Proposal]:
        """All the work that can run now: what is left of this round, or the next. Empty if done."""
        if not self._untold:
            self._untold = {proposal.id: proposal for proposal in self._propose()}
            self._charges = dict.fromkeys(self._untold, 0)
        return list(self._untold.values())

    def tell(self, outcomes: Iterable[Outcome]) -> list[Trial]:
        """Take any of the round's outcomes, in any order. With its last, return those pruned."""
        for outcome in outcomes:
            self._record(self._untold.pop(outcome.id), outcome)
        if self._untold or not self._charges:
            return []
        spent = self.spent_steps - sum(self._charges.values())
        for id, charge in self._charges.items():
            spent += charge
            self.trials[id].spent = spent
        told, self._charges = [self.trials[id] for id in self._charges], {}
        self._review(told)
        return [trial for trial in told if trial.status == "pruned"]

    def view(self, key: str | None = None) -> View:
        """The strategy at work; `key` picks the setting, in views along one. Changes nothing."""
        shown = thinned(self.trials)
        return PointsView(self.job.space.keys, [t.params for t in shown], [t.cost for t in shown])

    def _propose(self) -> list[Proposal]:
        """The next round."""
        raise NotImplementedError

    def _review(self, told: list[Trial]) -> None:
        """Learn from a whole round, and mark the trials that go no further as pruned."""

    def _enter(self, params: Params, bracket: int | None = None) -> Trial:
        self.trials.append(Trial(len(self.trials), params, bracket))
        return self.trials[-1]

    def _whole_trials(self, candidates: Iterable[Params]) -> list[Proposal]:
        return [Proposal(self._enter(params).id, params, self.job.steps) for params in candidates]

    def _record(self, proposal: Proposal, outcome: Outcome) -> None:
        trial = self.trials[proposal.id]
        if outcome.skipped:
            trial.status, trial.reason, trial.cost = "skipped", outcome.skipped, math.nan
            return
        reached = proposal.steps if outcome.steps is None else outcome.steps
        self._charges[trial.id] = reached - trial.steps if self.job.steps else 1
        self.spent_steps += self._charges[trial.id]
        trial.steps = reached
        if math.isfinite(outcome.cost):
            trial.cost = float(outcome.cost)
            trial.status = "finished" if proposal.steps == self.job.steps else "running"
        else:
            trial.cost, trial.status = math.nan, "diverged"
        trial.costs.append((proposal.steps, trial.cost))


class ListedSearch(Search):
    """A search whose trials are all known at the start, and so make one round."""

    def __init__(self, job: Job, candidates: list[Params]) -> None:
        super().__init__(job, len(candidates))
        self._candidates = candidates

    def _propose(self) -> list[Proposal]:
        return self._whole_trials(self._candidates[len(self.trials) :])


class Strategy(Method):
    kind = "strategy"
    needs_steps: ClassVar[str] = ""  # why it cannot work with `steps = 0`, if it cannot
    own_keys: ClassVar[tuple[str, ...]] = ()  # settings that it chooses without a space

    def begin(
        self, space: Space, trials: int | None, steps: int, seed: int, budget: int | None = None
    ) -> Search:
        """A search of trials `steps` long. With `trials` None, the strategy picks how many.

        A `budget` takes the place of `trials`: the search spends as much of that many steps as it
        can, and no more, so that strategies can race on equal terms.
        """
        job = Job(space, TRIALS.read("search.trials", trials), steps, seed, budget)
        if not space.dimensions and not self.own_keys:
            example = "lr = { low = 1e-4, high = 1, log = true }"
            raise SettingError("search.space", f"is empty; add a setting, such as {example}")
        if self.needs_steps and not steps:
            reason = f"{self.name} {self.needs_steps}, so it needs steps above 0"
            raise SettingError("search.strategy", f"{reason}; use grid, random or bayes")
        if budget is not None and budget < job.trial_steps:
            reason = f"{budget:,} steps cannot pay for one trial of {job.trial_steps:,}"
            raise SettingError("search.budget", reason)
        return self._begin(job)

    def _begin(self, job: Job) -> Search:
        raise NotImplementedError
