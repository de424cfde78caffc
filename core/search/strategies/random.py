import numpy as np

from optplay.core.search.strategy import Job, ListedSearch, Search, Strategy


class Random(Strategy):
    """Draw every setting of every trial independently, for `trials` trials (64 if unset).

    Each trial tries a new value of every range, so none is wasted on settings that do not matter.
    """

    name = "random"
    core = True
    formula = (
        "x ~ uniform(low, high), or log x ~ uniform(log low, log high)\n"
        "P(one of n trials is in the best 5%) = 1 − 0.95ⁿ"
    )
    helps = "When few of many settings matter, and as the baseline that any strategy must beat."
    hurts = "It learns nothing from its trials, and trains the hopeless ones to the end."
    paper = "Bergstra and Bengio 2012, Random Search for Hyper-Parameter Optimization"

    def _begin(self, job: Job) -> Search:
        rng = np.random.default_rng(job.seed)
        return ListedSearch(job, job.space.sample(rng, job.count(default=64)))
