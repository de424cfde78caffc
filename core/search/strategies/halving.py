from optplay.core.search.brackets import BracketSearch, BracketStrategy, whole_log
from optplay.core.search.strategy import Job, Search


class Halving(BracketStrategy):
    """Train many random candidates a little, keep the best one in eta, and train those further.

    `trials` candidates start; if it is unset, just enough for one to reach the full steps.
    """

    name = "halving"
    core = True
    formula = "s = ⌊log_eta(steps / min_steps)⌋\nrung i: ⌊trials / etaⁱ⌋ train to steps / eta^(s−i)"
    helps = "When a bad setting shows early, as a wrong learning rate does."
    hurts = "Slow starters, such as low rates and strong regularization, are cut before they win."
    paper = (
        "Jamieson and Talwalkar 2016,"
        " Non-stochastic Best Arm Identification and Hyperparameter Optimization"
    )

    def _begin(self, job: Job) -> Search:
        cuts = self.most_cuts(job.steps)
        if job.budget is not None:
            return BracketSearch(job, [[self.rungs_within(job.budget, cuts, job.steps)]])
        trials = job.trials or self.eta**cuts
        if self.min_steps is None:  # a small field need not be judged so early
            cuts = min(cuts, max(whole_log(trials, self.eta), 1))
        return BracketSearch(job, [[self.rungs(trials, cuts, job.steps)]])
