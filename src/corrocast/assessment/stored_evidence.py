"""A circuit's evidence from what the site has stored."""

from datetime import date, timedelta

from corrocast.assessment.evidence import CircuitEvidence, probe_record
from corrocast.config.site import Site
from corrocast.domain.alerts import FOULED
from corrocast.domain.history import RATE, History
from corrocast.storage.alert_log import alert_periods
from corrocast.storage.feature_files import load_history
from corrocast.storage.layout import Layout

Histories = tuple[History | None, History | None]  # These are the screened days, and those as read.


def measured_evidence(
    site: Site, layout: Layout, target: str, as_of: date, days: Histories | None = None
) -> CircuitEvidence | None:
    """Gives what a probe and its circuit's sensors say, or None if they have said nothing.

    `days` stand in for the stored ones.
    """
    if not (probe := site.probe_targets.get(target)):
        return None
    stored = days or (load_history(layout, probe.asset, as_read) for as_read in (False, True))
    screened, as_read = (history and probe.own(history) for history in stored)
    if not (record := probe_record(probe.circuit, screened, as_read, as_of)):
        return None
    fouled = alert_periods(layout, f"{target}/{RATE}", FOULED, as_of - timedelta(1))
    fresh_days, doubt = site.policy.stale_after_days, probe.doubt_of_limit
    return CircuitEvidence(
        record, site.zone, as_of, fresh_days, fouled=fouled, doubt_of_limit=doubt
    )


def believed_days(
    site: Site, layout: Layout, circuit: str, screened: History, as_read: History | None
) -> History:
    """Gives the screened days, without a probe's values on the days when it was in doubt."""
    believed = screened
    for target in site.targets_of(circuit):
        if evidence := measured_evidence(site, layout, target.name, date.max, (screened, as_read)):
            believed = believed.without(target.key, evidence.doubted_days())
    return believed
