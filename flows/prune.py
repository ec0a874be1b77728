"""Removes what has aged out. Readings, the ledger and anything served or pinned never do."""

import time

from corrocast.flows.history import prune_runs
from corrocast.flows.night import AlertChanges, Night
from corrocast.flows.steps import step
from corrocast.reports import archive
from corrocast.services import registry
from corrocast.storage.served import prune_served

_DAY_SECONDS = 86_400


@step("prune")
def prune(night: Night, after: AlertChanges) -> None:
    layout, policy = night.layout, night.site.policy
    registry.prune(layout, policy.keep_versions)
    archive.prune(layout, policy.keep_report_days, night.as_of)
    prune_served(layout, policy.keep_log_days)
    for path in layout.logs.glob("*.log"):
        if path.stat().st_mtime < time.time() - policy.keep_log_days * _DAY_SECONDS:
            path.unlink()
    # A killed run was in the middle of writing these.
    for path in (*layout.state.rglob(".*.partial"), *layout.reports.rglob(".*.partial")):
        path.unlink(missing_ok=True)
    prune_runs(night.site, layout)
