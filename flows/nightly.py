"""The nightly flow: files go in, and champions, verdicts, alerts and a report come out."""

import logging
from datetime import date
from pathlib import Path

from prefect import flow
from prefect.client.schemas.objects import State
from prefect.states import Completed, Failed

from corrocast.domain.alerts import Alert
from corrocast.domain.errors import CorrocastError
from corrocast.flows import publish
from corrocast.flows.asset import read_asset, update_assets
from corrocast.flows.guard import guarded
from corrocast.flows.history import mark_killed_runs, publish_summary
from corrocast.flows.ingest import Deliveries, check_corrections, ingest
from corrocast.flows.night import AlertChanges, AssetResult, Handle, Judgement, Night
from corrocast.flows.prune import prune
from corrocast.flows.steps import attempt, stopping
from corrocast.flows.wells import with_wells
from corrocast.monitoring.nightly_checks import raised_here
from corrocast.reports.archive import listed
from corrocast.reports.later import show_later_verdicts
from corrocast.storage.alert_log import open_alerts
from corrocast.storage.layout import Layout
from corrocast.storage.ledger import copied_once
from corrocast.storage.runs import RunOutcome, last_run, run_on_record
from corrocast.storage.summary import summarise

log = logging.getLogger("corrocast")


def _read_inbox(night: Night, failures: list[str]) -> tuple[Deliveries, list[Alert]]:
    """Also gives the alerts that hold whatever the tasks of the circuits and studies find."""
    deliveries = attempt(failures, ingest, night)
    alerts = attempt(failures, check_corrections, night, deliveries) if deliveries else None
    if alerts is None:  # Without the new readings, nothing shows that an alert has ended.
        alerts = open_alerts(night.layout)
    elif night.scope == "ingest":  # Such a run does not monitor, so those alerts stay as they are.
        alerts = [*alerts, *filter(raised_here, open_alerts(night.layout))]
    return deliveries or Handle([]), alerts


def _failures(assets: list[AssetResult], judged: list[Judgement]) -> list[str]:
    of_wells = [failure for judgement in judged for failure in judgement.failures.values()]
    return [failure for asset in assets for failure in asset.failures] + of_wells


def _findings(night: Night, assets: list[AssetResult], judged: list[Judgement]) -> RunOutcome:
    alerts = open_alerts(night.layout, night.as_of if night.scope == "backfill" else None)
    outcome: RunOutcome = {
        "assets": {name: v.as_json() for name, v in publish.worst_verdicts(judged).items()},
        "alerts": [alert.as_json() for alert in alerts],  # Later nights reword the open ones.
    }
    if night.scope != "ingest":
        standings = publish.standings(night, assets).items()
        outcome["problems"] = {name: each.model_dump(mode="json") for name, each in standings}
    return outcome


def _tonight(night: Night) -> RunOutcome:
    failures: list[str] = []
    deliveries, site_alerts = _read_inbox(night, failures)
    if night.scope == "ingest":
        assets = [read_asset(night, name, deliveries) for name in night.subjects]
    else:
        with copied_once(night.layout):
            assets = update_assets(night, deliveries)
    night, of_wells = with_wells(night, deliveries)
    site_alerts += of_wells
    judged = publish.judge(night, assets, site_alerts)
    failures += _failures(assets, judged)
    changes = attempt(failures, publish.alert, night, assets, judged, site_alerts) or AlertChanges()
    outcome = _findings(night, assets, judged)
    if night.scope == "night":
        attempt(failures, prune, night, changes)
    if night.scope != "ingest":
        page = attempt(
            failures, publish.report, night, deliveries, assets, judged, changes, failures
        )
        outcome["report"] = page
        outcome["undelivered"] = attempt(failures, publish.notify, night, failures, page)
    return outcome | {"failures": failures}


def _backfill(night: Night) -> RunOutcome:
    """What a night recorded stands for good, so only a report that is missing is written."""
    layout, as_of = night.layout, night.as_of
    run, page = run_on_record(layout, as_of), layout.report(as_of) / "index.html"
    record: RunOutcome = run.outcome if run and run.outcome else {}
    if page.exists():
        log.info("The night of %s is on record, so nothing is changed", as_of)
        failures = line.broke_off if (line := listed(layout, as_of)) else []
        unjudged = [AssetResult(name) for name in night.subjects]
        return (
            _findings(night, unjudged, [])
            | {"report": layout.named(page), "failures": failures}
            | record
        )
    log.info("%s is before the last completed night, so only its report is written", as_of)
    assets = [read_asset(night, name, None) for name in night.subjects]
    night, _ = with_wells(night, None)
    judged = publish.judge(night, assets, [])
    failures, outcome = _failures(assets, judged), _findings(night, assets, judged)
    outcome["report"] = attempt(
        failures, publish.report, night, Handle([]), assets, judged, AlertChanges(), failures
    )
    outcome["assets"] = record.get("assets", outcome["assets"])
    outcome["alerts"] = record.get("alerts", outcome["alerts"])
    return outcome | {"failures": failures}


@flow(name="corrocast-nightly", persist_result=False)
def nightly(
    folder: str, as_of: date | None = None, until_ingest: bool = False, only: str | None = None
) -> State[object]:
    """Ingest, validate, monitor, train, judge and report on one site.

    Args:
        folder: The site's folder.
        as_of: Run as if this day had just ended. The default is yesterday.
        until_ingest: Stop once the data is validated and stored.
        only: Run the night for this circuit or study alone.
    """
    layout = Layout(Path(folder))
    stopping.clear()
    with guarded(layout, as_of, until_ingest, only) as guard:
        mark_killed_runs(guard.site, layout)
        night = Night(guard.site, layout, guard.attempt.as_of, guard.attempt.scope, only)
        outcome = _backfill(night) if night.scope == "backfill" else _tonight(night)
        guard.finish(outcome)
        summary = summarise(layout, guard.finished)
        whole = last_run(layout, "night", finished=True)
        if whole and night.scope in ("ingest", "asset"):
            show_later_verdicts(layout, (whole.outcome or {}).get("assets", {}), summary["assets"])
        publish_summary(guard.site, summary)
    if outcome["failures"]:
        message = "; ".join(outcome["failures"])
        return Failed(message=message, data=CorrocastError(message))
    return Completed(message=f"The night of {night.as_of} is done.")
