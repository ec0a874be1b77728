"""Removes what has aged out. Readings, the ledger and anything served or pinned never do."""

import time
from datetime import date

from corrocast.config.site import Site
from corrocast.flows.record import prune_runs
from corrocast.reports import night_pages as reports
from corrocast.services import registry
from corrocast.storage.layout import Layout
from corrocast.storage.served import prune_served

_DAY_SECONDS = 86_400


def prune(site: Site, layout: Layout, as_of: date) -> None:
    policy = site.policy
    registry.prune(layout, policy.keep_versions)
    reports.prune(layout, policy.keep_report_days, as_of)
    prune_served(layout, policy.keep_log_days)
    for path in layout.logs.glob("*.log"):
        if path.stat().st_mtime < time.time() - policy.keep_log_days * _DAY_SECONDS:
            path.unlink()
    # What a killed run was in the middle of writing.
    for path in (*layout.state.rglob(".*.partial"), *layout.reports.rglob(".*.partial")):
        path.unlink(missing_ok=True)
    prune_runs(site, layout)
