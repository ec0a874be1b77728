"""A run as `run --json` and `status --json` give it."""

import sqlite3
from collections.abc import Iterable, Sequence
from datetime import UTC, date, datetime, timedelta
from typing import Any

from corrocast.domain.errors import DamagedState
from corrocast.records.standing import Standing, Status
from corrocast.storage.alert_log import open_alerts
from corrocast.storage.assets import Verdicts, dated, in_doubt
from corrocast.storage.attempts import (
    INTERRUPTED,
    OVERDUE_AFTER,
    Attempt,
    latest_night,
    load_attempt,
    overdue,
)
from corrocast.storage.layout import Layout
from corrocast.storage.runs import Run, RunOutcome, asset_runs, is_held, last_run, last_with
from corrocast.storage.standings import with_champion
from corrocast.storage.versions import champions

_UNREADABLE = (DamagedState, sqlite3.Error)


def run_status(
    failures: list[str], alerts: Sequence[object], problems: dict[str, Standing]
) -> Status:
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


def _outcome(run: Run | None) -> RunOutcome:
    return (run.outcome or {"failures": [INTERRUPTED]}) if run else {}


def _standings(layout: Layout, run: Run | None, reruns: list[Run]) -> dict[str, Standing]:
    """A run that trained nothing shows those of the last night that did."""
    own = "problems" in _outcome(run)
    recorded = _outcome(run if own else last_with(layout, "problems")).get("problems", {})
    recorded = {name: old if own else old | {"promoted": False} for name, old in recorded.items()}
    for rerun in reruns:
        recorded |= _outcome(rerun).get("problems", {})
    serving = champions(layout)
    return {
        name: with_champion(Standing.model_validate(standing), serving.get(name))
        for name, standing in recorded.items()
    }


def _alerts(layout: Layout, run: Run | None) -> list[dict[str, Any]]:
    """An earlier night's are as that night worded them."""
    if run is None or run.scope != "backfill":
        return [alert.as_json() for alert in open_alerts(layout)]
    if (recorded := _outcome(run).get("alerts")) is not None:
        return list(recorded)
    return [alert.as_json() for alert in open_alerts(layout, run.as_of)]


def _verdicts(run: Run | None) -> Verdicts:
    return dated(_outcome(run).get("assets", {}), run.as_of) if run else {}


def _assets(
    layout: Layout, run: Run | None, failed: bool, reruns: list[Run], now: datetime
) -> Verdicts:
    """`failed` says that a run besides this one has failed, or that a night is overdue."""
    judged = run
    if not (run and (_verdicts(run) or run.scope == "backfill")):
        judged, failed = last_with(layout, "assets"), failed or bool(_failures(run))
    assets = {name: in_doubt(old) if failed else old for name, old in _verdicts(judged).items()}
    for rerun in reruns:
        if "assets" not in (outcome := _outcome(rerun)):  # It broke off.
            assets |= {n: in_doubt(old) for n, old in assets.items() if n == outcome.get("only")}
        elif judged is None or rerun.id > judged.id:
            superseded = failed and run is not None and rerun.started <= run.started
            doubted = superseded or overdue(rerun, now)
            assets |= {n: in_doubt(new) if doubted else new for n, new in _verdicts(rerun).items()}
    return assets


def _failures(run: Run | None) -> list[str]:
    return list(_outcome(run).get("failures", []))


def _with_damage(failures: list[str], error: Exception) -> list[str]:
    said = any(str(error) in failure for failure in failures)
    return failures if said else [*failures, f"read the ledger: {error}"]


def _summary(
    layout: Layout, run: Run | None, besides: list[str], reruns: list[Run], now: datetime
) -> dict[str, Any]:
    """Gives that run's outcome, with the champions and alerts as they are now.

    `besides` holds the site's other failures, and `reruns` the later runs of single assets.
    """
    outcome = _outcome(run)
    failures = [*_failures(run), *besides, *(each for r in reruns for each in _failures(r))]
    report = outcome.get("report")
    try:
        problems, alerts = _standings(layout, run, reruns), _alerts(layout, run)
        assets = _assets(layout, run, bool(besides), reruns, now)
        if "report" not in outcome:
            report = _outcome(last_with(layout, "report")).get("report")
    except _UNREADABLE as error:
        problems, alerts, assets, failures = {}, [], {}, _with_damage(failures, error)
    shown = run or next(reversed(reruns), None)
    return {
        "status": run_status(failures, alerts, problems) if run or failures else "warning",
        **_heading(shown),
        "report": report,
        "failures": list(dict.fromkeys(failures)),
        "undelivered": outcome.get("undelivered") or [],
        "problems": {name: _problem(standing) for name, standing in problems.items()},
        "alerts": alerts,
        "assets": assets,
    }


def _heading(run: Run | None) -> dict[str, str | None]:
    return {
        "as_of": run.as_of.isoformat() if run else None,
        "started": run.started if run else None,
        "scope": run.scope if run else None,
        "only": _outcome(run).get("only"),
    }


def summarise(layout: Layout, run: Run | None) -> dict[str, Any]:
    """Gives what `run --json` prints. A run of one asset shows the others as `status` does."""
    if run is None or run.scope != "asset":
        return _summary(layout, run, [], [], datetime.now(UTC))
    site, outcome = site_status(layout), _outcome(run)
    del site["running"]
    # The failures of other runs still stand in `status`, and are a warning here.
    status = "failed" if _failures(run) else "ok" if site["status"] == "ok" else "warning"
    own = {"report": outcome.get("report"), "undelivered": outcome.get("undelivered") or []}
    return site | _heading(run) | own | {"status": status, "failures": _failures(run)}


def _reruns(layout: Layout, running: bool) -> list[Run]:
    """Gives the runs of single assets that `status` shows beside the last run of the site."""
    begun = load_attempt(layout, "begun")
    killed = (
        begun if begun and begun.scope == "asset" and not (running or is_held(layout)) else None
    )
    broken = filter(None, [load_attempt(layout, "asset"), killed])
    return [*asset_runs(layout), *(attempt.as_run() for attempt in broken)]


def _latest(layout: Layout, running: bool, now: datetime) -> tuple[Run | None, list[str]]:
    """Gives the run to show, and the failures that it must not hide."""
    begun = load_attempt(layout, "begun")
    # The lock is tried again, as a run may have begun since `running` was read.
    killed = begun and begun.scope in ("night", "ingest") and not (running or is_held(layout))
    broken = begun if killed else load_attempt(layout, "ingest") or load_attempt(layout, "night")
    run = broken.as_run() if broken else last_run(layout, "night", "ingest", finished=running)
    night = run if run is None or run.scope == "night" else latest_night(layout, running)
    if running and begun and begun.scope == "night":
        # The night under way is in time if it started in time, unless it never ends.
        now = max(datetime.fromisoformat(begun.started), now - OVERDUE_AFTER)
    late = overdue(night, now)
    return run, [*(_failures(night) if night is not run else []), *([late] if late else [])]


def site_status(layout: Layout, now: datetime | None = None) -> dict[str, Any]:
    """Shows the last run that has ended. Only a whole night ends a night's failure."""
    running, now = is_held(layout), now or datetime.now(UTC)
    try:
        (run, besides), reruns = _latest(layout, running, now), _reruns(layout, running)
    except _UNREADABLE as error:
        unread = Attempt(date.today() - timedelta(1), "night", failures=_with_damage([], error))
        run, besides, reruns = unread.as_run(), [], []
    return _summary(layout, run, besides, reruns, now) | {"running": running}


def standing_verdicts(layout: Layout, names: Iterable[str]) -> Verdicts:
    """Gives the verdicts of `status` alone. After a failure, a name that has none is `unknown`."""
    # The service asks often, so the lock is tried only if a run has begun.
    running = load_attempt(layout, "begun") is not None and is_held(layout)
    now = datetime.now(UTC)
    try:
        run, besides = _latest(layout, running, now)
        assets = _assets(layout, run, bool(besides), _reruns(layout, running), now)
        failed = bool(besides or _failures(run))
    except _UNREADABLE:
        assets, failed = {}, True
    unjudged = {"verdict": "unknown", "reason": "`corrocast status` says what has failed."}
    return {name: assets.get(name, unjudged) for name in names if failed or name in assets}
