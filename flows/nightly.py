"""The nightly flow: files in, champions, alerts and a report out."""

import logging
from datetime import date
from pathlib import Path
from typing import Any

from prefect import flow
from prefect.states import Completed, Failed

from corrocast.domain.errors import CorrocastError
from corrocast.flows.breakdown import load_unattended
from corrocast.flows.calendar import night_of
from corrocast.flows.night import Night
from corrocast.flows.prune import prune
from corrocast.flows.record import mark_killed_runs, publish_summary
from corrocast.flows.workers import trainers
from corrocast.monitoring.notify import deliver
from corrocast.storage.layout import Layout
from corrocast.storage.runs import begin_run, finish_run, holding, last_run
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
    night.run("prune", "", prune, night.site.policy, night.layout, night.as_of)
    report = night.report(newest=True)
    given = (night.site, night.layout, night.as_of, night.failures)
    return {"report": report, "undelivered": night.run("notify", "", deliver, *given) or []}


def _until_ingest(night: Night) -> dict[str, Any]:
    night.ingest()
    for subject in night.subjects:
        night.validate(subject)
    night.keep_alerts()
    night.judge()
    night.alert()
    return {}


def _backfill(night: Night) -> dict[str, Any]:
    log.info("%s is before the last completed night, so only its report is written", night.as_of)
    for subject in night.subjects:
        night.recall(subject)
    for well in night.site.wells:
        night.assess_well(well)
    night.judge()
    return {"report": night.report(newest=False)}


@flow(name="corrocast-nightly", persist_result=False)
def nightly(folder: str, as_of: date | None = None, until_ingest: bool = False) -> Any:
    """Ingest, validate, materialize, train, promote, monitor and report on one site."""
    layout = Layout(Path(folder))
    with holding(layout):
        site = load_unattended(layout)
        as_of, scope = night_of(site, layout, as_of, until_ingest)
        run = begin_run(layout, as_of, scope)
        mark_killed_runs(layout)
        night = Night(site, layout, as_of)
        work = {"night": _whole_night, "ingest": _until_ingest, "backfill": _backfill}[scope]
        outcome = work(night) | {"failures": night.failures, "assets": night.assets}
        if scope != "ingest":
            outcome["problems"] = {n: s.model_dump(mode="json") for n, s in night.standings.items()}
        finish_run(layout, run, outcome)
        publish_summary(site, summarise(layout, last_run(layout, scope)))
    if night.failures:
        message = "; ".join(night.failures)
        return Failed(message=message, data=CorrocastError(message))
    return Completed(message=f"The night of {as_of} is done.")
