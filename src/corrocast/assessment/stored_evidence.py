"""A circuit's evidence from what the site has stored."""

from datetime import date, timedelta

from corrocast.assessment.evidence import CircuitEvidence, probe_record
from corrocast.config.site import Site
from corrocast.config.variable import RATE
from corrocast.domain.alerts import FOULED
from corrocast.storage.alert_log import alert_periods
from corrocast.storage.feature_files import load_history
from corrocast.storage.layout import Layout


def measured_evidence(
    site: Site, layout: Layout, circuit: str, as_of: date
) -> CircuitEvidence | None:
    """Gives what the instruments say, with no model, or None if they have said nothing."""
    histories = load_history(layout, circuit), load_history(layout, circuit, as_read=True)
    if not (record := probe_record(site.circuits[circuit], *histories, as_of)):
        return None
    fouled = alert_periods(layout, f"{circuit}/{RATE}", FOULED, as_of - timedelta(1))
    return CircuitEvidence(record, site.zone, as_of, site.policy.stale_after_days, fouled=fouled)
