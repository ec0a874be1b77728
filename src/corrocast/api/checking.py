"""What a first run would make of the inbox, found by that run's own steps in a scratch store."""

from collections.abc import Iterator
from datetime import timedelta
from typing import Any

from corrocast.config.site import Site
from corrocast.domain.errors import InvalidInput
from corrocast.expectations.validation import validate
from corrocast.records.screening import Screening
from corrocast.sources.trial import trial_ingest
from corrocast.sources.wells.alerts import feed_alerts
from corrocast.sources.wells.fleet import read_fleet
from corrocast.storage.layout import Layout


def _faulty_wells(site: Site) -> Iterator[tuple[str, str]]:
    for name in site.wells:
        try:
            site.well(name, site.today())
        except InvalidInput as error:
            yield name, str(error)


def _understood(screening: Screening) -> dict[str, object]:
    told = screening.model_dump(mode="json", include={"tallies", "columns", "findings", "usable"})
    tallies = told.pop("tallies")
    return told | {"columns": {key: tallies[key] | told["columns"][key] for key in tallies}}


def check(site: Site, layout: Layout) -> dict[str, Any]:
    """Gives what `check --json` prints. Nothing in the site changes."""
    night = site.today() - timedelta(1)
    with trial_ingest(site, layout) as (scratch, deliveries):
        subjects = (*site.circuits, *site.studies)
        screenings = {name: validate(site, scratch, name, night, deliveries) for name in subjects}
        site, strays = read_fleet(site, scratch, deliveries)
    alerts = {(a.subject, a.cause): a for seen in screenings.values() for a in seen.alerts}
    alerts |= {(a.subject, a.cause): a for a in feed_alerts(site, night, deliveries, strays)}
    wells = dict(_faulty_wells(site))
    failed = wells or any(file.outcome == "unreadable" for file in deliveries)
    return {
        "status": "failed" if failed else "warning" if alerts else "ok",
        "files": [file.model_dump() for file in deliveries],
        "circuits": {name: _understood(screenings[name]) for name in site.circuits},
        "studies": {name: _understood(screenings[name]) for name in site.studies},
        "wells": len(site.wells),
        "faulty_wells": wells,
        "alerts": [alert.as_json() for alert in alerts.values()],
    }
