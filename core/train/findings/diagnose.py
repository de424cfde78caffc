"""All that is wrong with a run, the root cause first."""

from optplay.core.train.findings.finding import Evidence, Finding


def diagnose(run: Evidence) -> list[Finding]:
    if run.status != "diverged":
        return []
    lr = run.timeline.plan.settings.lr or 0.0
    return [Finding("diverged", f"diverged at step {run.final.step}", {"lr": lr / 10})]
