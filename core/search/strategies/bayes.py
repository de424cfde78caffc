import numpy as np

from optplay.core.params import param
from optplay.core.search.strategy import Job, Search, Strategy
from optplay.core.search.surrogate import Surrogate
from optplay.core.search.trial import Proposal, Trial
from optplay.core.search.views import View

TRAINING_BATCH = 4
ENDGAME = 1 / 3  # the last share of the trials, over which exploring fades out


class Bayes(Strategy):
    """Model cost against settings with a Gaussian process, and try where it expects most gain.

    Of `trials` trials (40 if unset), the first few are spread evenly, and the last few stay near
    the best, since nothing learned by exploring could still be used.
    """

    name = "bayes"
    core = True
    formula = (
        "r² = Σ (xᵢ − x′ᵢ)² / lengthᵢ²\n"
        "k(x, x′) = (1 + √5 r + 5r²/3) exp(−√5 r)\n"
        "z = (best − μ(x)) / σ(x)\n"
        "next x = argmax log(σ(x) (z Φ(z) + φ(z)))"
    )
    helps = "When trials are dear, settings are few, and the cost changes smoothly with them."
    hurts = (
        "Each round waits for the last, so few trials train side by side; with dozens of settings"
        " or very noisy costs it is little better than random search."
    )
    paper = (
        "Snoek, Larochelle and Adams 2012, Practical Bayesian Optimization of Machine Learning"
        " Algorithms; Ament et al. 2023, Unexpected Improvements to Expected Improvement for"
        " Bayesian Optimization"
    )

    batch: int | None = param(
        None,
        "Proposals at a time. Unset: 4, which train side by side, or 1 when steps is 0.",
        type=int,
        least=1,
        limit=128,
    )

    def _begin(self, job: Job) -> Search:
        return BayesSearch(job, self.batch or (TRAINING_BATCH if job.steps else 1))


class BayesSearch(Search):
    def __init__(self, job: Job, batch: int) -> None:
        super().__init__(job, job.count(default=40))
        self._batch = batch
        self._surrogate = Surrogate(job.space, self._rng)
        self._points = job.space.encode([])
        self._costs = np.empty(0)

    def _propose(self) -> list[Proposal]:
        left = self.planned_trials - len(self.trials)
        if not left:
            return []
        if not self.trials:
            wanted = min(2 * len(self.job.space.dimensions) + 2, max(left // 3, 3))
            whole_batches = -(-wanted // self._batch) * self._batch
            return self._whole_trials(self._surrogate.spread_out(min(whole_batches, left)))
        count = min(self._batch, left)
        daring = min(1.0, left / (ENDGAME * self.planned_trials)) ** 2
        picks = self._surrogate.most_promising(count, self._points, self._costs, daring)
        return self._whole_trials(picks)

    def _review(self, told: list[Trial]) -> None:
        self._points = np.vstack([self._points, self.job.space.encode([t.params for t in told])])
        self._costs = np.append(self._costs, [trial.cost for trial in told])

    def view(self, key: str | None = None) -> View:
        return self._surrogate.view(key, self.trials) or super().view()
