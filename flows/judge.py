"""Gathers a circuit's evidence from what the night has stored and predicted."""

from dataclasses import replace
from datetime import date, timedelta

from corrocast.assessment.evidence import CircuitEvidence, probe_record
from corrocast.domain.alerts import Alert
from corrocast.domain.night import Outlook
from corrocast.domain.site import Site
from corrocast.domain.variable import RATE
from corrocast.monitoring import decay, issued, probe
from corrocast.storage.alerts import alert_periods
from corrocast.storage.history import load_history
from corrocast.storage.layout import Layout


def measured_evidence(
    site: Site, layout: Layout, circuit: str, as_of: date
) -> CircuitEvidence | None:
    """Gives what the instruments say, with no model, or None if they have said nothing."""
    histories = load_history(layout, circuit), load_history(layout, circuit, as_read=True)
    if not (record := probe_record(site.circuits[circuit], *histories, as_of)):
        return None
    fouled = alert_periods(layout, f"{circuit}/{RATE}", probe.FOULED, as_of - timedelta(1))
    return CircuitEvidence(record, site.zone, as_of, site.policy.stale_after_days, fouled=fouled)


def with_predictions(
    evidence: CircuitEvidence, layout: Layout, circuit: str, outlook: Outlook, alerts: list[Alert]
) -> CircuitEvidence:
    """`alerts` are those that hold tonight. They may put the probe or the model in doubt."""
    holding = {(alert.subject, alert.cause): alert for alert in alerts}
    fouled = holding.get((f"{circuit}/{RATE}", probe.FOULED))
    # A probe that has recovered tonight is believed from the days that showed it.
    until = date.max if fouled else evidence.as_of - timedelta(1)
    periods = [(first, min(last, until)) for first, last in evidence.fouled]
    problem, unit = f"{circuit}/forecast", evidence.circuit.probe.unit
    return replace(
        evidence,
        estimated=outlook.estimates,
        skilled=outlook.skilled and (f"{circuit}/sensor", decay.DECAY) not in holding,
        forecast=outlook.forecast,
        lately_forecast=issued.highest_forecast(layout, problem, unit, outlook.history.last_day),
        fouled=periods + ([(fouled.since, until)] if fouled else []),
    )
