"""All that is wrong with a run, the root cause first.

Cheap checks raise symptoms. Only then are remedies run, to confirm a doubtful symptom and to
choose a fix that is seen to work.
"""

import logging
from collections.abc import Iterator
from itertools import islice
from typing import Protocol

from optplay.core.settings.resolved import Surface
from optplay.core.settings.vocabulary import Table
from optplay.core.train.findings.finding import Evidence, Finding, Kind
from optplay.core.train.findings.symptom import Remedies, Symptom, number
from optplay.core.train.findings.trials import Trial, Trials
from optplay.core.train.numerics import training_conditions

EXAMINED_PER_ROUND = 4


class Examination(Protocol):
    def blow_up(self) -> Symptom | None: ...

    def symptoms(self) -> Iterator[Symptom]:
        """Other than a blow-up, with causes before what they would cause."""


def diagnose(run: Evidence) -> list[Finding]:
    """At most one cause, and `diverged` if the run blew up."""
    try:
        with training_conditions():
            return _findings(run)
    except Exception:  # a plugin may fail at a setting that only a trial uses; the run still counts
        logging.getLogger(__name__).debug("could not examine a run", exc_info=True)
        if run.status != "diverged":
            return []
        return [Finding("diverged", f"diverged at step {run.final.step}", {"lr": "auto"})]


def _examine(run: Evidence) -> Examination:
    if isinstance(run.settings.problem, Surface):
        from optplay.core.train.findings.surface import SurfaceRun

        return SurfaceRun(run)
    from optplay.core.train.findings.network import NetworkRun

    return NetworkRun(run)


def _findings(run: Evidence) -> list[Finding]:
    examination, trials = _examine(run), Trials(run.timeline.plan)
    blow_up = examination.blow_up()
    for symptom in examination.symptoms():
        if symptom.must_reach is not None:
            tried = trials.run(symptom.remedies[0])
            if not any(trial.loss < symptom.must_reach for trial in tried):
                continue
        found = [symptom, blow_up] if blow_up else [symptom]
        root = blow_up if blow_up and not symptom.from_start else symptom
        fix = _best_fix(root.remedies, {each.kind for each in found}, trials)
        if blow_up and blow_up.lasting and not symptom.from_start:
            found.reverse()
        return [Finding(each.kind, each.message, dict(fix)) for each in found]
    if blow_up is None:
        return []
    return [Finding("diverged", blow_up.message, _best_fix(blow_up.remedies, {"diverged"}, trials))]


def _best_fix(remedies: Remedies, kinds: set[Kind], trials: Trials) -> Table:
    """The least drastic fix whose run is healthy, or failing that, is rid of these symptoms."""
    ranked: list[tuple[int, float, Table]] = []
    for fixes in remedies:
        best_first = ((t, _examine(t.run)) for t in sorted(trials.run(fixes), key=_merit))
        stable = (pair for pair in best_first if not pair[1].blow_up())
        for trial, examination in islice(stable, EXAMINED_PER_ROUND):
            left = next(examination.symptoms(), None)
            if left is None:
                return trial.fix
            sure = left.must_reach is None
            ranked.append((sure + (sure and left.kind in kinds), _merit(trial), trial.fix))
    if ranked:
        return min(ranked, key=lambda entry: entry[:2])[2]
    untried = (fix for fixes in remedies for fix, _ in trials.valid(fixes))
    return next(untried, {"lr": "auto"})


def _merit(trial: Trial) -> float:
    """Rounded, so that of fixes that do equally well the earlier is chosen."""
    return float(number(round(trial.loss, 6), 3))
