"""A run as `run --json` and `status --json` give it."""

from typing import Any

from corrocast.domain.alerts import Alert
from corrocast.domain.night import Standing, Status
from corrocast.storage.alerts import open_alerts
from corrocast.storage.assets import assets_now
from corrocast.storage.layout import Layout
from corrocast.storage.runs import Run, is_held, last_judged, last_run
from corrocast.storage.standings import with_champion
from corrocast.storage.versions import champions

INTERRUPTED = "finish: the run was interrupted, and the next one takes up its work"


def verdict(failures: list[str], alerts: list[Alert], problems: dict[str, Standing]) -> Status:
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


def _assets(layout: Layout, run: Run | None, failed: bool) -> dict[str, Any]:
    judged = run if run and run.outcome and run.outcome.get("assets") else last_judged(layout)
    if judged is None or judged.outcome is None:
        return assets_now({}, None, failed)
    return assets_now(judged.outcome["assets"], judged.as_of, failed and judged != run)


def summarise(layout: Layout, run: Run | None) -> dict[str, Any]:
    """That run's outcome, with the champions and alerts as they are now."""
    outcome = (run.outcome or {"failures": [INTERRUPTED]}) if run else {}
    night = last_run(layout, "night", finished=True)
    nightly = night.outcome if night and night.outcome else {}
    recorded = outcome.get("problems", nightly.get("problems", {}))
    serving = champions(layout)
    problems = {
        name: with_champion(Standing.model_validate(standing), serving.get(name))
        for name, standing in recorded.items()
    }
    if "problems" not in outcome:
        problems = {n: s.model_copy(update={"promoted": False}) for n, s in problems.items()}
    alerts = open_alerts(layout, run.as_of if run and run.scope == "backfill" else None)
    failures = outcome.get("failures", [])
    return {
        "status": verdict(failures, alerts, problems) if run else "warning",
        "as_of": run.as_of.isoformat() if run else None,
        "started": run.started if run else None,
        "scope": run.scope if run else None,
        "report": outcome.get("report", nightly.get("report")),
        "failures": failures,
        "undelivered": outcome.get("undelivered", []),
        "problems": {name: _problem(standing) for name, standing in problems.items()},
        "alerts": [alert.as_json() for alert in alerts],
        "assets": _assets(layout, run, bool(failures)),
    }


def site_status(layout: Layout) -> dict[str, Any]:
    """While a run is under way, the one before it."""
    running = is_held(layout)
    run = last_run(layout, "night", "ingest", finished=running)
    return summarise(layout, run) | {"running": running}
