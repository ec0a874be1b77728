"""A circuit's verdict, from what the night has stored and predicted, and the verdicts' alerts."""

from dataclasses import replace
from datetime import date, timedelta

from corrocast.assessment import pitting, verdicts
from corrocast.assessment.alarm_causes import with_causes
from corrocast.assessment.coupon_evidence import CouponEvidence
from corrocast.assessment.coupon_verdict import coupon_alerts, has_vanished, judge_coupons
from corrocast.assessment.evidence import CircuitEvidence
from corrocast.assessment.signs import of_probe
from corrocast.assessment.stored_evidence import measured_evidence
from corrocast.assessment.unprobed import NO_EVIDENCE, judge_water
from corrocast.config.site import Site
from corrocast.domain.alerts import FOULED, Alert
from corrocast.domain.history import RATE
from corrocast.domain.verdict import Verdict
from corrocast.flows.train import REFUSED
from corrocast.monitoring import decay, issued
from corrocast.records.standing import Outlook
from corrocast.storage.alert_log import open_alerts
from corrocast.storage.layout import Layout


def _with_predictions(
    evidence: CircuitEvidence, layout: Layout, target: str, outlook: Outlook, alerts: list[Alert]
) -> CircuitEvidence:
    """`alerts` are those that hold tonight. They may put the probe or the model in doubt."""
    holding = {(alert.subject, alert.cause): alert for alert in alerts}
    fouled = holding.get((f"{target}/{RATE}", FOULED))
    # A probe that has recovered tonight is believed from the days that showed it.
    until = date.max if fouled else evidence.as_of - timedelta(1)
    periods = [(first, min(last, until)) for first, last in evidence.fouled]
    faltering = any((f"{target}/sensor", cause) in holding for cause in (decay.DECAY, REFUSED))
    problem, unit = f"{target}/forecast", evidence.circuit.probe.unit
    return replace(
        evidence,
        estimated=outlook.estimates,
        skilled=outlook.skilled and not faltering,
        forecast=outlook.forecast,
        lately_forecast=issued.highest_forecast(layout, problem, unit, outlook.history.last_day),
        fouled=periods + ([(fouled.since, until)] if fouled else []),
    )


def circuit_verdict(
    site: Site,
    layout: Layout,
    circuit: str,
    as_of: date,
    outlooks: dict[str, Outlook],
    alerts: list[Alert],
) -> tuple[Verdict, list[Alert]]:
    """Gives the worst verdict of the circuit's probes and coupons, and the alerts on the way."""
    alarm, found = alarms_before(layout, as_of).get(circuit), []
    raised: list[Alert] = []
    for target in site.targets_of(circuit):
        if not (evidence := measured_evidence(site, layout, target.name, as_of)):
            found, raised = [verdicts.judge(f"It has no readings up to {as_of}.", alarm)], []
            break
        if outlook := outlooks.get(target.name):
            evidence = _with_predictions(evidence, layout, target.name, outlook, alerts)
        raised += verdicts.tag_alerts(target.name, evidence)
        raised += filter(None, [pitting.pitting_alert(target, evidence)])
        verdict = with_causes(verdicts.judge(evidence, alarm), site, layout, target.name, as_of)
        named = "" if target.key == RATE else f"Probe {target.key!r}: "
        found.append(replace(of_probe(verdict, target.key), reason=named + verdict.reason))
    coupons, remark, of_probes = CouponEvidence(site, layout, circuit, as_of, outlooks), "", found
    found = sorted(found, key=lambda verdict: verdict.rank)[:1] + judge_coupons(coupons)
    if has_vanished(coupons, alarm):
        found.append(verdicts.judge("Its files hold no coupon any more.", alarm))
    if not coupons.programme.probes:
        alarms, remark = judge_water(coupons)
        alarms[-1:] = [with_causes(last, site, layout, circuit, as_of) for last in alarms[-1:]]
        found = (found or [NO_EVIDENCE]) + alarms
    found += verdicts.other_alarms(of_probes)
    found += [pitting.verdict_of(alert) for alert in raised if alert.cause == pitting.PITTING]
    return verdicts.worst_of(found, remark), raised + coupon_alerts(coupons)


def alarms_before(layout: Layout, as_of: date) -> dict[str, Alert]:
    """Gives each asset's corrosion alert from the night before, or an earlier run of this one."""
    earlier = open_alerts(layout, as_of - timedelta(1)) + open_alerts(layout, as_of)
    return {alert.subject: alert for alert in earlier if alert.kind == "corrosion"}


def verdict_alerts(layout: Layout, as_of: date, found: dict[str, Verdict]) -> list[Alert]:
    raised = (verdicts.alert_for(asset, verdict, as_of) for asset, verdict in found.items())
    known = open_alerts(layout) + open_alerts(layout, as_of - timedelta(1))
    return [*filter(None, raised), *verdicts.unwatched_alerts(known, found.keys(), as_of)]
