"""Optuna's random search over the PyTorch run, one study for each core."""

import time

import job
import optuna
import with_torch

optuna.logging.set_verbosity(optuna.logging.WARNING)
rates = with_torch.rates


def objective(trial):
    loss, accuracy = with_torch.train(trial.suggest_float("lr", min(rates), max(rates), log=True))
    trial.set_user_attr("accuracy", accuracy)
    return loss


def search(part):
    study = optuna.create_study(sampler=optuna.samplers.RandomSampler(part))
    share = rates[part :: job.CORES]
    for rate in share:
        study.enqueue_trial({"lr": rate})
    study.optimize(objective, n_trials=len(share))
    return study.best_value, study.best_trial.user_attrs["accuracy"]


if __name__ == "__main__":
    with_torch.warm_up()
    began = time.perf_counter()
    job.report(job.over_cores(search, range(job.CORES)), time.perf_counter() - began)
