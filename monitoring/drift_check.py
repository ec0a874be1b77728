"""The drift of a circuit or a study: its verdicts, its alerts and Evidently's page."""

from datetime import date

import numpy as np
from evidently.core.report import Snapshot

from corrocast.config.circuit import Circuit
from corrocast.config.targets import target_name
from corrocast.domain.alerts import Alert
from corrocast.domain.arrays import Floats
from corrocast.domain.history import History
from corrocast.domain.predictions import Predictions
from corrocast.domain.specimens import Specimens
from corrocast.monitoring.distance import Comparison
from corrocast.monitoring.issued import by_day
from corrocast.monitoring.rows import compare_requests, compare_rows
from corrocast.monitoring.series import DailySeries, compare_series
from corrocast.monitoring.snapshot import render, take_snapshot
from corrocast.monitoring.stored_drift import SCRIPT, DriftInputs
from corrocast.records.drift import Drift, Stream

Reported = dict[tuple[str, str], Alert]  # These are the open alerts, by subject and cause.


def _identity(subject: str, column: str, of: Stream) -> tuple[str, str]:
    """Gives an alert's subject and cause. Estimates go by the name of their problem."""
    if of == "predictions":
        return f"{target_name(subject, column)}/sensor", of
    return f"{subject}/{column}", of


def _circuit(
    evidence: DriftInputs, history: History, estimates: dict[str, Predictions], reported: Reported
) -> list[Comparison]:
    """Running and maintenance states say when readings count, and are no drift."""
    assert isinstance(evidence.declared, Circuit)
    keys = [key for key, sensor in evidence.declared.sensors.items() if not sensor.nature.state]

    def compare(key: str, of: Stream, daily: Floats) -> Comparison:
        known = reported.get(_identity(evidence.subject, key, of))
        series = DailySeries(key, of, history.units[key], history.first_day, daily)
        since = known.since if known else None
        return compare_series(series, len(keys) + 1, evidence.trained_until, since)

    comparisons = [compare(key, "inputs", history.column(key)) for key in keys]
    for key, estimated in estimates.items():
        comparisons.append(compare(key, "predictions", by_day(estimated, history)))
    seen = history.between(history.first_day, min(history.last_day, evidence.trained_until))
    trained = {key: seen.column(key) for key in keys}
    return [*comparisons, *compare_requests(trained, evidence.requests)]


def _study(evidence: DriftInputs, specimens: Specimens) -> list[Comparison]:
    new = np.array([night is not None for night in evidence.arrived])
    since = min(filter(None, evidence.arrived), default=date.min)
    # A row still counts as new for some weeks after the champion has learnt it.
    learnt = np.array([(night or date.min) <= evidence.trained_until for night in evidence.arrived])
    trained = {key: values[learnt] for key, values in specimens.factors.items()}
    return [*compare_rows(specimens, new, since), *compare_requests(trained, evidence.requests)]


def _alerts(subject: str, comparisons: list[Comparison], reported: Reported) -> list[Alert]:
    """No alert opens for estimates or requests that follow a shifted input, as the cause is one."""
    holding = [(found.finding, found.since) for found in comparisons if found.since]
    shifted = {finding.column for finding, _ in holding if finding.of == "inputs"}
    alerts = []
    for finding, since in holding:
        identity = _identity(subject, finding.column, finding.of)
        follows = {"predictions": bool(shifted), "requests": finding.column in shifted}
        if identity in reported or not follows.get(finding.of):
            what = "The estimated rate" if finding.of == "predictions" else finding.column
            message = f"{what} has moved away from the training data: {finding.detail}."
            alerts.append(Alert("drift", *identity, since, message))
    return alerts


def assess_drift(
    evidence: DriftInputs, estimates: dict[str, Predictions], reported: Reported, night: date
) -> tuple[Drift, list[Alert], Snapshot, str]:
    """Gives the verdicts, their alerts, and Evidently's snapshot with its page."""
    subject, data = evidence.subject, evidence.data
    if isinstance(data, History):
        comparisons = _circuit(evidence, data, estimates, reported)
    else:
        comparisons = _study(evidence, data)
    snapshot = take_snapshot(comparisons, night, evidence.simulated)
    return (
        Drift(subject=subject, columns=[found.finding for found in comparisons]),
        _alerts(subject, comparisons, reported),
        snapshot,
        render(subject, comparisons, snapshot, SCRIPT),
    )
