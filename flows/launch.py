"""Runs the nightly flow one time, with no server set up by hand."""

from datetime import date
from typing import Any

from corrocast.flows.breakdown import report_overdue
from corrocast.flows.guard import BrokeOff, guarded
from corrocast.runtime.prefect_server import server_for_run
from corrocast.storage.layout import Layout
from corrocast.storage.summary import summarise


def _run_flow(layout: Layout, asked: date | None, until_ingest: bool, only: str | None) -> None:
    with server_for_run(layout) as ready:
        from corrocast.flows.history import flush
        from corrocast.flows.nightly import nightly

        ready()
        try:
            nightly(str(layout.root), asked, until_ingest, only)
        finally:
            flush()


def run_once(
    layout: Layout, asked: date | None, until_ingest: bool, only: str | None = None
) -> dict[str, Any]:
    """Gives the run's summary, as `run --json` prints it."""
    try:
        with guarded(layout, asked, until_ingest, only, terminal=True) as guard:
            try:
                _run_flow(layout, asked, until_ingest, only)
            except Exception:
                if not guard.finished:  # Otherwise it only repeats the failures of the outcome.
                    raise
        run = guard.finished
    except BrokeOff as broken:
        run = broken.run
    if until_ingest:  # An hourly job may be the only thing that still runs here.
        report_overdue(layout)
    return summarise(layout, run)
