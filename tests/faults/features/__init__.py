"""What the run does beside its main workload. Each module has one feature's actors and checks."""

from tests.faults.features import approvals, history, limits, runs, schedules, secrets, waiting

FEATURES = {
    feature.name: feature
    for feature in (
        schedules.Schedules,
        approvals.Approvals,
        waiting.Waiting,
        runs.Runs,
        history.History,
        limits.Limits,
        # Last, so that its search covers what the others wrote.
        secrets.Secrets,
    )
}
