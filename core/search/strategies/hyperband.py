from itertools import cycle

from optplay.core.search.brackets import BracketSearch, BracketStrategy, Rung, check_size, price
from optplay.core.search.strategy import Job, Search


class Hyperband(BracketStrategy):
    """Run successive halving several times, from many short trials to a few at full length.

    These brackets hedge against judging too early, and set the number of trials: `trials` is not
    counted.
    """

    name = "hyperband"
    core = True
    formula = (
        "S = ⌊log_eta(steps / min_steps)⌋\n"
        "for s = S, …, 0: halve ⌈eta^s (S+1) / (s+1)⌉ candidates, from steps / eta^s"
    )
    helps = "When trials are long, and it is not known how early a bad one can be told from a good."
    hurts = "Its candidates are random, so it never homes in; its last brackets prune little."
    paper = (
        "Li, Jamieson, DeSalvo, Rostamizadeh and Talwalkar 2018,"
        " Hyperband: A Novel Bandit-Based Approach to Hyperparameter Optimization"
    )

    def brackets(self, job: Job) -> list[list[Rung]]:
        """The most aggressive first. Under a budget they repeat, and the last is narrowed."""
        most = self.most_cuts(job.steps)
        plain = [
            self.rungs(-(-(most + 1) * self.eta**cuts // (cuts + 1)), cuts, job.steps)
            for cuts in range(most, -1, -1)
        ]
        if job.budget is None:
            return plain
        brackets, left, trials = [], job.budget, 0
        for rungs in cycle(plain):
            if left < job.steps:
                break
            if price(rungs) > left:
                rungs = self.rungs_within(left, len(rungs) - 1, job.steps)
            brackets.append(rungs)
            left -= price(rungs)
            trials += rungs[0].trials
            check_size(trials)
        return brackets

    def _begin(self, job: Job) -> Search:
        # The first bracket runs alone, to give a good finished trial early. The others then share
        # rounds, since wide rounds train faster.
        brackets = self.brackets(job)
        size = len(brackets[0])  # of one pass through the brackets
        waves = [brackets[:1], brackets[1:size]]
        waves += [brackets[first : first + size] for first in range(size, len(brackets), size)]
        return BracketSearch(job, [wave for wave in waves if wave])
