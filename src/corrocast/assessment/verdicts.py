"""The one verdict on each asset, and the alert that carries it."""

from collections.abc import Collection
from dataclasses import replace
from datetime import date, timedelta

from corrocast.assessment import pitting
from corrocast.assessment.circuit_verdict import has_come_down, judge_circuit
from corrocast.assessment.evidence import CircuitEvidence, ruled_days
from corrocast.assessment.reasons import Wording
from corrocast.assessment.signs import with_well_signs
from corrocast.assessment.well_verdict import judge_well
from corrocast.domain.alerts import UNWATCHED, Alert, AlertKind
from corrocast.domain.history import RATE
from corrocast.domain.verdict import Level, Verdict
from corrocast.records.life import Life

# Each has a kind and a cause. `over` and `suspect` share one alert, which outlasts a change.
_ALERTS: dict[Level, tuple[AlertKind, str]] = {
    "over": ("corrosion", "limit"),
    "suspect": ("corrosion", "limit"),
    "unknown": ("data", "no verdict"),
    "inspect": ("inspection", "overdue"),
}
_MOST_BESIDE = 3  # A reason must still fit a notice.
_UNWATCHED_DAYS = 7  # Someone who looks once a week still sees it.
_RULING_REACH = timedelta(28)  # An exclusion may begin this long before the alert that it answers.


def _ruled_out(evidence: CircuitEvidence, alert: Alert) -> bool:
    """Says whether a person has answered the alert by excluding the probe's readings."""
    excluded = ruled_days(evidence.circuit.exclude, evidence.zone)
    return any(
        first >= alert.since - _RULING_REACH and last >= alert.since for first, last in excluded
    )


def _taken_back(evidence: CircuitEvidence, alert: Alert) -> bool:
    """Says whether the readings now end before the alert began, as when their file is withdrawn.

    A coupon may well come out after the newest reading, so its alert shows no such thing.
    """
    gone = evidence.probe.screened.last_day < alert.since and not alert.by_coupons
    return gone and not _ruled_out(evidence, alert)


def judge(evidence: CircuitEvidence | Life | str, alert: Alert | None = None) -> Verdict:
    """Gives the verdict that every page, command, route and notice shows.

    A text in place of evidence says why there is none. `alert` is the asset's corrosion alert, if
    that was open when the night began: a lack of evidence never closes it.
    """
    if isinstance(evidence, CircuitEvidence):
        verdict = judge_circuit(evidence, alert is not None)
        if alert and verdict.level not in ("over", "suspect") and _taken_back(evidence, alert):
            reason = f"Its readings now end on {evidence.probe.screened.last_day}."
            verdict = Verdict("unknown", reason, "Deliver the right readings for the days since.")
        elif alert and (has_come_down(evidence) or _ruled_out(evidence, alert)):
            return verdict
    elif isinstance(evidence, Life):
        verdict = with_well_signs(judge_well(evidence), evidence)
    else:
        verdict = Verdict("unknown", evidence, "Mend the cause, and run the night again.")
    if alert and verdict.level == "unknown":
        said = alert.repeats or alert.message
        lack = "Nothing shows that the rate has come down since its alert"
        reason = f"{verdict.reason} {lack}, which said: {said}"
        held = Verdict("suspect", reason, verdict.action, alert.since)
        return replace(held, by_coupons=alert.by_coupons, repeats=said)
    return verdict


def alert_for(asset: str, verdict: Verdict, as_of: date) -> Alert | None:
    if verdict.level not in _ALERTS or verdict.has_own_alert:
        return None
    kind, cause = _ALERTS[verdict.level]
    since = verdict.since or as_of
    alert = Alert(kind, asset, cause, since, verdict.reason, verdict.action, verdict.level)
    return replace(
        alert, signs=verdict.signs, by_coupons=verdict.by_coupons, repeats=verdict.repeats
    )


def worst_of(found: list[Verdict], remark: str = "") -> Verdict:
    """Gives a circuit's worst verdict, and in its reason also those that stand beside it."""
    worst, *others = sorted(found, key=lambda verdict: verdict.rank)
    beside = [v.reason for v in others if v.level in (worst.level, "over", "suspect")]
    said = [worst.reason, *beside[:_MOST_BESIDE], remark]
    return replace(
        worst,
        reason=" ".join(filter(None, said)),
        signs=tuple(sign for verdict in found for sign in verdict.signs),
        by_coupons=any(verdict.by_coupons for verdict in found),
        repeats=next((verdict.repeats for verdict in found if verdict.repeats), ""),
    )


def other_alarms(of_probes: list[Verdict]) -> list[Verdict]:
    """Gives the alarms beside the worst probe's, but none that only repeats the open alert."""
    return [
        verdict
        for verdict in sorted(of_probes, key=lambda verdict: verdict.rank)[1:]
        if verdict.level in ("over", "suspect") and not verdict.repeats
    ]


def tag_alerts(circuit: str, evidence: CircuitEvidence) -> list[Alert]:
    """A tag that is left on blinds the probe, even while an estimate keeps the circuit `ok`."""
    today = len(evidence.probe.screened) - 1
    if not (evidence.probe.in_doubt[today] and (tags := Wording(evidence).tags(today))):
        return []
    message = f"The probe's readings are set aside, as {' and '.join(tags)}."
    action = "Reset the tag if the circuit is running and the probe is back in the water."
    return [Alert("data", f"{circuit}/{RATE}", "tag", evidence.as_of, message, action)]


def unwatched_alerts(known: list[Alert], assets: Collection[str], as_of: date) -> list[Alert]:
    """An asset that leaves `site.toml` with an alarm open has not got better, so that is said."""
    gone = {}
    for alert in known:
        if alert.subject in assets or (alert.cause == pitting.PITTING and alert.asset in assets):
            continue
        if alert.kind in ("corrosion", "inspection"):
            message = (
                f"It is no longer in site.toml or a sheet, so it is no longer watched. Its "
                f"{alert.kind} alert was still open, and said: {alert.message}"
            )
            action = "If it is still in service, put it back."
            gone[alert.subject] = Alert("data", alert.subject, UNWATCHED, as_of, message, action)
        elif alert.cause == UNWATCHED and (as_of - alert.since).days < _UNWATCHED_DAYS:
            gone.setdefault(alert.subject, alert)
    return list(gone.values())
