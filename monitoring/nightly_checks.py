"""Monitoring of one circuit or study: `watch` before retraining, `issue` after promotion."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np

from corrocast.config.site import Site
from corrocast.config.spec import ProblemKind
from corrocast.domain.alerts import Alert
from corrocast.domain.errors import InvalidInput
from corrocast.domain.history import RATE, WINDOW_DAYS, History
from corrocast.domain.predictions import Predictions
from corrocast.inference.predictor import Predictor
from corrocast.monitoring import decay, divergence, issued, stored_drift, workspace
from corrocast.monitoring.stored_drift import DriftInputs, StoredDrift
from corrocast.records.drift import Drift
from corrocast.records.standing import Outlook
from corrocast.storage.alert_log import open_alerts
from corrocast.storage.feature_files import load_history, load_specimens
from corrocast.storage.layout import Layout
from corrocast.storage.versions import champion_of

Champions = dict[str, Predictor]  # The keys are the problems' names.
SEARCH_EVERY_DAYS = 7  # A full search is slow, so a lasting decay gets one only this often.


@dataclass(frozen=True)
class Watch:
    drift: Drift
    alerts: list[Alert]
    search_again: set[str]  # The error of these problems has decayed.


@dataclass(frozen=True)
class Issue:
    outlooks: dict[str, Outlook]  # There is one for each probe target with a history.
    alerts: list[Alert]


def raised_here(alert: Alert) -> bool:
    """Says whether `watch` or `issue` raises the alert, and not validation."""
    return alert.kind in ("drift", "model") or alert.cause in divergence.CAUSES


def _history(layout: Layout, circuit: str, as_of: date) -> History | None:
    """Gives the stored history up to its last day with a value."""
    if not (stored := load_history(layout, circuit)):
        return None
    known = [day for day in stored.days_with_values if day <= as_of]
    return stored.between(stored.first_day, known[-1]) if known else None


def _recent_years(history: History, trained_until: date) -> History:
    """Keeps a three-year reference and a year to run in. The start moves only at New Year."""
    start = date(min(history.last_day.year - 4, trained_until.year - 3), 1, 1)
    return history.between(max(start, history.first_day), history.last_day)


def _reported(layout: Layout, as_of: date) -> dict[tuple[str, str], Alert]:
    """Gives the alerts that were open when the night began, so a rerun decides as the run did."""
    before = filter(raised_here, open_alerts(layout, as_of - timedelta(1)))
    return {(alert.subject, alert.cause): alert for alert in before}


def _champion(
    champions: Champions, subject: str, kind: ProblemKind, unit: str | None
) -> Predictor | None:
    """A champion that answers in a unit which the site no longer declares does not count."""
    champion = champions.get(f"{subject}/{kind}")
    return champion if champion and champion.card.spec.unit == unit else None


def _estimates(sensor: Predictor | None, history: History, after: date) -> Predictions | None:
    if not sensor:
        return None
    read = sensor.inputs_of(history)
    days = [day for day in read.days_with_values if day > after]
    return sensor.estimate(history, days) if days else None


def _implied(sensor: Predictor | None, history: History, after: date) -> Predictions | None:
    """An estimate that followed the probe from night to night would hide its fouling."""
    estimates = _estimates(sensor, history, after)
    return estimates and estimates.without_drift()


def _forecast(forecaster: Predictor | None, history: History, day: date) -> Predictions | None:
    with suppress(InvalidInput):  # There may be too few days to forecast from.
        return forecaster.forecast(history.window(day)) if forecaster else None
    return None


def _trained_until(layout: Layout, champions: Champions) -> date:
    """A champion that a person holds in place has seen less than the site has."""
    held = [name for name in champions if (serving := champion_of(layout, name)) and serving.held]
    cutoffs = {name: champion.card.cutoff for name, champion in champions.items()}
    newest = max(cutoffs.values(), default=date.max)
    return min((cutoffs[name] for name in held), default=newest)


def _catch_up(layout: Layout, champion: Predictor, history: History) -> None:
    """Records what last night's champion says of days that it has not seen, even missed ones."""
    if not (last := issued.last_issued(layout, champion.card)):
        return
    if champion.card.spec.kind == "sensor":
        answers = [_implied(champion, history, max(last, champion.fitted_until))]
    else:
        missed = [day for day in history.days[-2 * WINDOW_DAYS : -1] if day > last]
        answers = [_forecast(champion, history, day) for day in missed]
    issued.record(layout, champion.card, [answer for answer in answers if answer])


def _assess(
    site: Site, layout: Layout, evidence: DriftInputs, as_of: date, champions: Champions
) -> StoredDrift:
    from corrocast.monitoring.drift_check import assess_drift

    reported, decayed, estimates = _reported(layout, as_of), [], {}
    for target in site.targets_of(evidence.subject) if isinstance(evidence.data, History) else ():
        assert isinstance(evidence.data, History)
        history = target.own(evidence.data)
        sensor = _champion(champions, target.name, "sensor", history.units[RATE])
        forecaster = _champion(champions, target.name, "forecast", history.units[RATE])
        if estimated := _implied(sensor, history, date.min):
            estimates[target.key] = estimated
        for champion in filter(None, (sensor, forecaster)):
            _catch_up(layout, champion, history)
            scores = issued.scored(layout, champion.card, history)
            known = reported.get((champion.card.spec.name, decay.DECAY))
            if alert := decay.decay_alert(champion.card, scores, history.last_day, known):
                decayed.append(alert)
    drift, alerts, snapshot, page = assess_drift(evidence, estimates, reported, as_of)
    workspace.add_snapshot(layout, evidence.subject, as_of, snapshot)
    return StoredDrift(
        fingerprint=evidence.fingerprint,
        drift=drift,
        alerts=alerts + decayed,
        search_again=[
            alert.subject
            for alert in decayed
            if (alert.subject, alert.cause) not in reported
            or (as_of - alert.since).days % SEARCH_EVERY_DAYS == 0
        ],
        page=page,
        night=as_of,
    )


def _adapt_intervals(
    site: Site, layout: Layout, circuit: str, whole: History, champions: Champions
) -> None:
    for target in site.targets_of(circuit):
        history = target.own(whole)
        for kind in ("sensor", "forecast"):
            if champion := _champion(champions, target.name, kind, history.units[RATE]):
                issued.adapt_intervals(layout, champion.card, history)


def watch(site: Site, layout: Layout, subject: str, as_of: date, champions: Champions) -> Watch:
    """Checks drift and realised error, with last night's champions."""
    is_circuit = subject in site.circuits
    data = _history(layout, subject, as_of) if is_circuit else load_specimens(layout, subject)
    if not data:
        return Watch(Drift(subject=subject, columns=[]), [], set())
    trained_until = _trained_until(layout, champions)
    if isinstance(data, History):
        data = _recent_years(data, trained_until)
    evidence = stored_drift.gather(site, layout, subject, data, as_of, trained_until)
    stored = stored_drift.load_drift(layout, subject)
    workspace.discard_damaged(layout, subject, stored_drift.stored_at(layout, subject))
    kept = stored and stored.night and workspace.holds(layout, subject, stored.night)
    if not (stored and kept) or stored.fingerprint != evidence.fingerprint:
        stored = _assess(site, layout, evidence, as_of, champions)
        stored_drift.save_drift(layout, subject, stored)
    if isinstance(data, History):
        _adapt_intervals(site, layout, subject, data, champions)
    workspace.prune(layout, subject, as_of, site.policy.keep_report_days)
    stored_drift.publish(layout, subject, as_of, stored)
    return Watch(stored.drift, stored.alerts, set(stored.search_again))


def outlooks(
    site: Site, layout: Layout, circuit: str, as_of: date, champions: Champions
) -> dict[str, Outlook]:
    """Gives what the champions say of each probe target on that night. Nothing is recorded."""
    if not (whole := _history(layout, circuit, as_of)):
        return {}
    found = {}
    for target in site.targets_of(circuit):
        history = target.own(whole)
        unit, today = history.units.get(RATE), history.last_day
        sensor = _champion(champions, target.name, "sensor", unit)
        forecast = _forecast(_champion(champions, target.name, "forecast", unit), history, today)
        estimates = _estimates(sensor, history, today - timedelta(365))
        estimates = estimates and estimates.without_fall()
        skilled = bool(sensor and sensor.card.skill)
        found[target.name] = Outlook(history, estimates, forecast, skilled)
    return found


def _record(layout: Layout, champion: Predictor, tonight: Outlook) -> None:
    card, history = champion.card, tonight.history
    if not issued.last_issued(layout, card):
        issued.record_backtest(layout, card)
    answer = tonight.forecast
    if card.spec.kind == "sensor":
        # A day that the probe has measured is one that tonight's champion trained on.
        unseen = np.isnan(history.column(RATE)[-1])
        answer = _implied(champion, history, history.last_day - timedelta(1)) if unseen else None
    issued.record(layout, card, [answer] if answer else [])


def _record_and_compare(
    layout: Layout, target: str, as_of: date, champions: Champions, tonight: Outlook
) -> Alert | None:
    """Gives the alert of a probe that has parted from its virtual sensor."""
    reported, history = _reported(layout, as_of), tonight.history
    if forecaster := _champion(champions, target, "forecast", history.units[RATE]):
        _record(layout, forecaster, tonight)
    known = (reported.get((f"{target}/{RATE}", cause)) for cause in divergence.CAUSES)
    parted = next(filter(None, known), None)
    if not (sensor := _champion(champions, target, "sensor", history.units[RATE])):
        return parted
    _record(layout, sensor, tonight)
    stored = stored_drift.load_drift(layout, sensor.card.spec.subject)
    columns = stored.drift.columns if stored else []
    normal = not any(seen.of == "inputs" and seen.verdict == "drifted" for seen in columns)
    scores = issued.scored(layout, sensor.card, history)
    return divergence.divergence_alert(target, scores, history.last_day, normal, parted)


def issue(site: Site, layout: Layout, subject: str, as_of: date, champions: Champions) -> Issue:
    """Records what tonight's champions say, and raises the alerts that rest on it."""
    reported = _reported(layout, as_of)
    alerts = [
        decay.lost_metal_alert(champion.card, as_of, reported.get((name, decay.LOST_METAL)))
        for name, champion in champions.items()
    ]
    tonight = outlooks(site, layout, subject, as_of, champions) if subject in site.circuits else {}
    for target, outlook in tonight.items():
        alerts.append(_record_and_compare(layout, target, as_of, champions, outlook))
    return Issue(tonight, [alert for alert in alerts if alert])
