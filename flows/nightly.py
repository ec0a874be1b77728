"""The nightly flow: files in, champions, alerts and a report out."""

import logging
from datetime import date
from pathlib import Path
from typing import Any

from prefect import flow
from prefect.states import Completed, Failed

from corrocast.domain.errors import CorrocastError
from corrocast.flows.guard import guarded
from corrocast.flows.night import Night
from corrocast.flows.prune import prune
from corrocast.flows.record import mark_killed_runs, publish_summary
from corrocast.flows.workers import trainers
from corrocast.monitoring.notify import deliver
from corrocast.reports.archive import listed
from corrocast.storage.alert_log import open_alerts
from corrocast.storage.layout import Layout
from corrocast.storage.runs import Scope, run_on_record
from corrocast.storage.summary import summarise

log = logging.getLogger("corrocast")


def _whole_night(night: Night) -> dict[str, Any]:
    night.ingest()
    with trainers(night.site.policy, night.layout) as runner:
        if any(delivery.outcome == "stored" for delivery in night.deliveries):
            runner.warm_up()
        trainings = {}
        for subject in night.subjects:
            if night.validate(subject):
                # Before retraining, which would absorb the very shift that is to be reported.
                search_again = night.watch(subject)
                for job in night.materialize(subject, search_again):
                    trainings[job.spec.name] = runner.submit(job)
        for problem in list(trainings):
            night.promote(problem, trainings.pop(problem))
    for subject in night.screenings:
        night.issue(subject)
    for well in night.site.wells:
        night.assess_well(well)
    night.judge()
    night.alert()
    night.run("prune", "", prune, night.site, night.layout, night.as_of)
    report = night.report(newest=True)
    given = (night.site, night.layout, night.as_of, night.failures)
    return {"report": report, "undelivered": night.run("notify", "", deliver, *given)}


def _until_ingest(night: Night) -> dict[str, Any]:
    night.ingest()
    for subject in night.subjects:
        night.validate(subject)
    night.keep_alerts()
    night.judge()
    night.alert()
    return {}


def _backfill(night: Night) -> dict[str, Any]:
    """What a night recorded stands for good, so only a report that is missing is written."""
    layout, as_of = night.layout, night.as_of
    run, page = run_on_record(layout, as_of), layout.report(as_of) / "index.html"
    record = run.outcome if run and run.outcome else {}
    if page.exists():
        log.info("The night of %s is on record, so nothing is changed", as_of)
        failures = line.broke_off if (line := listed(layout, as_of)) else []
        return {"report": page.relative_to(layout.root).as_posix(), "failures": failures} | record
    log.info("%s is before the last completed night, so only its report is written", as_of)
    for subject in night.subjects:
        night.recall(subject)
    for well in night.site.wells:
        night.assess_well(well)
    night.judge()
    kept = {key: record[key] for key in ("assets", "alerts") if key in record}
    return {"report": night.report(newest=False)} | kept


def _outcome(night: Night, scope: Scope) -> dict[str, Any]:
    done = {"night": _whole_night, "ingest": _until_ingest, "backfill": _backfill}[scope](night)
    alerts = open_alerts(night.layout, night.as_of if scope == "backfill" else None)
    outcome = {
        "failures": night.failures,
        "assets": night.assets,
        "alerts": [alert.as_json() for alert in alerts],  # Later nights reword the open ones.
    }
    if scope != "ingest":
        outcome["problems"] = {n: s.model_dump(mode="json") for n, s in night.standings.items()}
    return outcome | done


@flow(name="corrocast-nightly", persist_result=False)
def nightly(folder: str, as_of: date | None = None, until_ingest: bool = False) -> Any:
    """Ingest, validate, materialize, train, promote, monitor and report on one site."""
    layout = Layout(Path(folder))
    with guarded(layout, as_of, until_ingest) as guard:
        mark_killed_runs(guard.site, layout)
        night = Night(guard.site, layout, guard.attempt.as_of)
        guard.finish(_outcome(night, guard.attempt.scope))
        publish_summary(guard.site, summarise(layout, guard.finished))
    if night.failures:
        message = "; ".join(night.failures)
        return Failed(message=message, data=CorrocastError(message))
    return Completed(message=f"The night of {night.as_of} is done.")
