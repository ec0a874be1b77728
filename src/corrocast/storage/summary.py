"""A run as `run --json` and `status --json` give it."""

import sqlite3
from collections.abc import Sequence
from datetime import UTC, date, datetime, timedelta
from typing import Any

from corrocast.domain.errors import DamagedState
from corrocast.records.standing import Standing, Status
from corrocast.storage.alert_log import open_alerts
from corrocast.storage.assets import assets_now
from corrocast.storage.attempts import (
    INTERRUPTED,
    OVERDUE_AFTER,
    Attempt,
    latest_night,
    load_attempt,
    overdue,
)
from corrocast.storage.layout import Layout
from corrocast.storage.runs import Run, is_held, last_run, last_with
from corrocast.storage.standings import with_champion
from corrocast.storage.versions import champions

_UNREADABLE = (DamagedState, sqlite3.Error)


def verdict(failures: list[str], alerts: Sequence[object], problems: dict[str, Standing]) -> Status:
    if failures:
        return "failed"
    lacking = any(
        standing.champion is None or any(entry.failure for entry in standing.leaderboard)
        for standing in problems.values()
    )
    return "warning" if alerts or lacking else "ok"


def _problem(standing: Standing) -> dict[str, Any]:
    plain = standing.model_dump(mode="json")
    plain["leaderboard"] = [
        {"model": entry["model"], "error": None, **(entry.pop("score") or {}), **entry}
        for entry in plain["leaderboard"]
    ]
    return plain


def _outcome(run: Run | None) -> dict[str, Any]:
    return (run.outcome or {"failures": [INTERRUPTED]}) if run else {}


def _standings(layout: Layout, run: Run | None) -> dict[str, Standing]:
    """A run that trained nothing shows those of the last night that did."""
    own = "problems" in _outcome(run)
    recorded = _outcome(run if own else last_with(layout, "problems")).get("problems", {})
    serving = champions(layout)
    return {
        name: with_champion(
            Standing.model_validate(standing if own else standing | {"promoted": False}),
            serving.get(name),
        )
        for name, standing in recorded.items()
    }


def _alerts(layout: Layout, run: Run | None) -> list[dict[str, Any]]:
    """An earlier night's are as that night worded them."""
    if run is None or run.scope != "backfill":
        return [alert.as_json() for alert in open_alerts(layout)]
    if (recorded := _outcome(run).get("alerts")) is not None:
        return list(recorded)
    return [alert.as_json() for alert in open_alerts(layout, run.as_of)]


def _assets(layout: Layout, run: Run | None, failed_since: bool) -> dict[str, Any]:
    own = _outcome(run).get("assets", {})
    if run and (own or run.scope == "backfill"):
        return assets_now(own, run.as_of, failed_since)
    judged, failed = last_with(layout, "assets"), failed_since or bool(_failures(run))
    return assets_now(_outcome(judged).get("assets", {}), judged.as_of if judged else None, failed)


def _failures(run: Run | None) -> list[str]:
    return list(_outcome(run).get("failures", []))


def _with_damage(failures: list[str], error: Exception) -> list[str]:
    said = any(str(error) in failure for failure in failures)
    return failures if said else [*failures, f"read the ledger: {error}"]


def summarise(layout: Layout, run: Run | None, besides: Sequence[str] = ()) -> dict[str, Any]:
    """That run's outcome, with the champions and alerts as they are now.

    `besides` holds the site's failures that are not that run's own.
    """
    outcome, failures = _outcome(run), [*_failures(run), *besides]
    try:
        problems, alerts = _standings(layout, run), _alerts(layout, run)
        assets = _assets(layout, run, bool(besides))
        if "report" not in outcome:
            outcome = outcome | {"report": _outcome(last_with(layout, "report")).get("report")}
    except _UNREADABLE as error:
        problems, alerts, assets, failures = {}, [], {}, _with_damage(failures, error)
    return {
        "status": verdict(failures, alerts, problems) if run or failures else "warning",
        "as_of": run.as_of.isoformat() if run else None,
        "started": run.started if run else None,
        "scope": run.scope if run else None,
        "report": outcome.get("report"),
        "failures": failures,
        "undelivered": outcome.get("undelivered") or [],
        "problems": {name: _problem(standing) for name, standing in problems.items()},
        "alerts": alerts,
        "assets": assets,
    }


def _latest(layout: Layout, running: bool, now: datetime) -> tuple[Run | None, list[str]]:
    """The run to show, and the failures that it must not hide."""
    begun = load_attempt(layout, "begun")
    # The lock is tried again, as a run may have begun since `running` was read.
    killed = begun and begun.scope != "backfill" and not (running or is_held(layout))
    broken = begun if killed else load_attempt(layout, "ingest") or load_attempt(layout, "night")
    run = broken.as_run() if broken else last_run(layout, "night", "ingest", finished=running)
    night = run if run is None or run.scope == "night" else latest_night(layout, running)
    if running and begun and begun.scope == "night":
        # The night under way is in time if it started in time, unless it never ends.
        now = max(datetime.fromisoformat(begun.started), now - OVERDUE_AFTER)
    late = overdue(night, now)
    return run, [*(_failures(night) if night is not run else []), *([late] if late else [])]


def site_status(layout: Layout, now: datetime | None = None) -> dict[str, Any]:
    """While a run is under way, the one before it. Only a whole night ends a night's failure."""
    running = is_held(layout)
    try:
        run, besides = _latest(layout, running, now or datetime.now(UTC))
    except _UNREADABLE as error:
        unread = Attempt(date.today() - timedelta(1), "night", failures=_with_damage([], error))
        run, besides = unread.as_run(), []
    return summarise(layout, run, besides) | {"running": running}
