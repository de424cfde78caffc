"""Brackets of successive halving: how they are laid out, and the search that runs them."""

from bisect import bisect_right
from collections import deque
from dataclasses import dataclass, field
from typing import NamedTuple

from optplay.core import limits
from optplay.core.errors import SettingError
from optplay.core.params import param
from optplay.core.search.leaderboard import ranked
from optplay.core.search.strategy import Job, Search, Strategy
from optplay.core.search.trial import Params, Proposal, Trial
from optplay.core.search.views import MOST_POINTS, BracketsView, RungView, View

# With `min_steps` unset, the first rung is as short as these two allow.
SHORTEST_RUNG = 10
DEEPEST_CUT = 27  # on digits, 81 found worse settings for the same steps


class Rung(NamedTuple):
    trials: int
    steps: int


def whole_log(number: int, base: int) -> int:
    """floor(log(number) / log(base)), which floats get wrong: they put log₃ 243 just under 5."""
    power = 0
    while base ** (power + 1) <= number:
        power += 1
    return power


def price(rungs: list[Rung]) -> int:
    """The steps that a bracket spends, given that survivors continue and do not start again."""
    starts = [0, *(rung.steps for rung in rungs)]
    return sum(rung.trials * (rung.steps - starts[i]) for i, rung in enumerate(rungs))


class BracketStrategy(Strategy):
    needs_steps = "compares trials part of the way through training"

    eta: int = param(3, "One trial in eta survives a rung, and trains eta times as far.", least=2)
    min_steps: int | None = param(
        None,
        "The fewest steps a trial is judged on. Unset: down to steps / 27, but 10 or more.",
        type=int,
        least=1,
    )

    def most_cuts(self, steps: int) -> int:
        """How often the most aggressive bracket cuts its field."""
        if self.min_steps is None:
            ratio = max(min(steps // SHORTEST_RUNG, DEEPEST_CUT), min(self.eta, steps))
            return whole_log(ratio, self.eta)
        if self.min_steps > steps:
            reason = f"must be at most steps ({steps:,}), not {self.min_steps:,}"
            raise SettingError("strategy.min_steps", reason)
        return whole_log(steps // self.min_steps, self.eta)

    def rungs(self, trials: int, cuts: int, steps: int) -> list[Rung]:
        return [
            Rung(max(trials // self.eta**i, 1), steps // self.eta ** (cuts - i))
            for i in range(cuts + 1)
        ]

    def rungs_within(self, budget: int, cuts: int, steps: int) -> list[Rung]:
        """The widest bracket that a budget pays for. It must pay for one whole trial."""
        widths = range(1, min(budget, 10**18) + 1)
        trials = bisect_right(widths, budget, key=lambda n: price(self.rungs(n, cuts, steps)))
        return self.rungs(trials, cuts, steps)


def check_size(trials: int) -> None:
    if trials > limits.TRIALS:
        refusal = limits.over_limit(trials, limits.TRIALS, "trials")
        raise SettingError("strategy.min_steps", f"{refusal}; raise min_steps")


@dataclass
class Bracket:
    number: int
    rungs: list[Rung]
    fields: list[list[Trial]] = field(default_factory=list)  # who ran in each rung so far


class BracketSearch(Search):
    """Runs waves of brackets one after another. The brackets of a wave share their rounds."""

    def __init__(self, job: Job, waves: list[list[list[Rung]]]) -> None:
        self._brackets: list[Bracket] = []
        self._waves: deque[list[Bracket]] = deque()
        for wave in waves:
            first = len(self._brackets)
            self._waves.append([Bracket(first + i, rungs) for i, rungs in enumerate(wave)])
            self._brackets += self._waves[-1]
        self._active: list[Bracket] = []
        trials = sum(bracket.rungs[0].trials for bracket in self._brackets)
        check_size(trials)
        super().__init__(job, trials, sum(price(bracket.rungs) for bracket in self._brackets))

    def _candidates(self, count: int) -> list[Params]:
        return self.job.space.sample(self._rng, count)

    def _propose(self) -> list[Proposal]:
        if not self._active and self._waves:
            self._active = self._waves.popleft()
            for bracket in self._active:
                candidates = self._candidates(bracket.rungs[0].trials)
                bracket.fields.append([self._enter(each, bracket.number) for each in candidates])
        return [
            Proposal(t.id, t.params, b.rungs[len(b.fields) - 1].steps, b.number, t.steps)
            for b in self._active
            for t in b.fields[-1]
        ]

    def _review(self, told: list[Trial]) -> None:
        self._active = [bracket for bracket in self._active if self._promote(bracket)]

    def _promote(self, bracket: Bracket) -> bool:
        """Cut the field after a rung, and say whether anyone goes on."""
        # All were asked for the same steps, so one that stopped early competes on its cost alone.
        running = [trial for trial in bracket.fields[-1] if trial.status == "running"]
        if not running:
            return False
        running.sort(key=lambda trial: (trial.cost, trial.id))
        places = bracket.rungs[len(bracket.fields)].trials
        for trial in running[places:]:
            trial.status = "pruned"
        bracket.fields.append(running[:places])
        return True

    def view(self, key: str | None = None) -> View:
        return BracketsView(
            [[_rung_view(b, level) for level in range(len(b.rungs))] for b in self._brackets]
        )


def _rung_view(bracket: Bracket, level: int) -> RungView:
    fields: list[list[Trial]] = [*bracket.fields[level:], [], []]
    here, above = fields[:2]
    told = ranked(
        Trial(trial.id, {}, status="finished", cost=trial.costs[level][1])
        for trial in here
        if len(trial.costs) > level
    )
    rung = bracket.rungs[level]
    costs = {trial.id: trial.cost for trial in told[:MOST_POINTS]}
    return RungView(rung.steps, rung.trials, costs, [trial.id for trial in above[:MOST_POINTS]])
