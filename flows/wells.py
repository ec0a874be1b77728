"""The task that gives a night the wells of the site's sheets, with their surveys and logs."""

from corrocast.domain.alerts import Alert
from corrocast.flows.ingest import Deliveries
from corrocast.flows.night import Night
from corrocast.flows.steps import call, step
from corrocast.sources.wells.alerts import feed_alerts, left_alerts
from corrocast.sources.wells.fleet import read_fleet
from corrocast.storage.old_runs import thin_old_runs
from corrocast.storage.runs import last_run


@step("read wells")
def read_wells(night: Night, deliveries: Deliveries | None) -> tuple[Night, list[Alert]]:
    files = deliveries.value if deliveries else None
    site, strays = read_fleet(night.site, night.layout, files)
    last = last_run(night.layout, "night", finished=True)
    judged = (last.outcome or {}).get("assets", {}) if last else {}
    if night.scope == "night":
        thin_old_runs(night.layout, site.wells.keys() - site.circuits.keys())
    alerts = [
        *feed_alerts(site, night.as_of, files or [], strays),
        *left_alerts(site, night.as_of, judged),
    ]
    return Night(site, night.layout, night.as_of, night.scope, night.only), alerts


def with_wells(night: Night, deliveries: Deliveries | None) -> tuple[Night, list[Alert]]:
    return call(read_wells, night, deliveries) if night.site.well_sources else (night, [])
