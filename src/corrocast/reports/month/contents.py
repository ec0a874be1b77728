"""Gathers a month's report. It reads the history as it stands, so it needs no past night."""

import json
from collections.abc import Iterator
from datetime import date, timedelta

import numpy as np

from corrocast.assessment.control_ranges import controlled_sensors
from corrocast.assessment.coupon_evidence import CouponEvidence
from corrocast.assessment.plan import lives_of, plan_row, worst_first
from corrocast.assessment.verdicts import judge
from corrocast.config.site import Site
from corrocast.domain.alloys import METALS, metal_words
from corrocast.domain.verdict import WORST_FIRST, Verdict
from corrocast.records.coupons import Coupon, Exposed, pulls
from corrocast.records.month import (
    MonthCircuit,
    MonthCoupon,
    MonthFinding,
    MonthReport,
    MonthSensor,
    MonthWell,
    NightVerdict,
)
from corrocast.reports.month import findings
from corrocast.reports.month.period import Month
from corrocast.reports.month.rates import borrowed_month, lost_um, mean_of, probe_month
from corrocast.screening.control import PARTS
from corrocast.storage.layout import Layout
from corrocast.storage.ledger import ledger
from corrocast.storage.screenings import load_screening

Nights = dict[str, list[NightVerdict]]


def _worst_first(item: MonthFinding | MonthCircuit) -> int:
    return WORST_FIRST.index(item.verdict)


def _nights(layout: Layout, month: Month) -> Nights:
    """A night's last run speaks for it, and a backfill only if the night had no run of its own."""
    query = (
        "SELECT as_of, json_extract(outcome, '$.assets') FROM runs WHERE as_of BETWEEN ? AND ? "
        "ORDER BY as_of, scope != 'backfill', id"
    )
    found: dict[str, dict[str, NightVerdict]] = {}
    with ledger(layout) as db:
        for night, assets in db.execute(query, (str(month.first), str(month.last))):
            for name, said in json.loads(assets or "{}").items():
                verdict = {key: said[key] for key in ("verdict", "reason", "action")}
                found.setdefault(name, {})[night] = NightVerdict(night=night, **verdict)
    return {name: list(nights.values()) for name, nights in found.items()}


def _coupon(evidence: CouponEvidence, coupon: Coupon, month: Month) -> MonthCoupon:
    limit = coupon.metal and evidence.programme.limit(coupon.metal)
    unit, days = evidence.rack.unit, 0
    if coupon.state == "measured":
        days = len(range(month.days)[Exposed(**dict(coupon)).places(month.first)])
    rate = coupon.value if coupon.state in ("measured", "no_dates") else None
    probe, ratio = evidence.beside_probe(coupon)
    return MonthCoupon(
        id=coupon.id,
        alloy=coupon.name,
        metal=coupon.metal and metal_words(coupon.metal),
        start=coupon.start,
        end=coupon.end,
        rate=rate,
        unit=unit,
        limit=limit,
        over=bool(limit and rate and rate > limit and coupon.bound != "<"),
        unreadable=coupon.state in ("no_rate", "no_dates") or not coupon.alloy,
        probe_rate=probe,
        ratio=ratio,
        days=days,
        lost_um=lost_um(rate, unit, days) if days and rate is not None else None,
        remark=coupon.remark,
    )


def _coupons(evidence: CouponEvidence, month: Month) -> list[MonthCoupon]:
    """Gives those that were in the water, and a metal's last pull if none of them has a result."""
    rack = evidence.rack
    shown = [
        coupon
        for coupon in rack.coupons
        if (coupon.start or date.min) <= month.last and (coupon.end or date.max) > month.first
    ]
    for metal in METALS:
        if not any(coupon.metal == metal and coupon.state == "measured" for coupon in shown):
            earlier = pulls(coupon for coupon in rack.measured(metal) if coupon.end <= month.first)
            shown += earlier[-1] if earlier else []
    listed = (_coupon(evidence, coupon, month) for coupon in shown)
    return sorted(listed, key=lambda each: (not each.over, each.rate is None))


def _sensors(evidence: CouponEvidence, month: Month, doubted: set[str]) -> Iterator[MonthSensor]:
    """`doubted` are the probes whose readings the verdict did not believe on some day."""
    site, layout, name = evidence.site, evidence.layout, evidence.name
    history, screening = evidence.history(), load_screening(layout, name)
    controlled = controlled_sensors(site, name, evidence.history(as_read=True))
    now, before = (
        {sensor.key: sensor.time_in_range(each.first, each.last) for sensor in controlled}
        for each in (month, month.previous)
    )
    aside = [
        found
        for found in (screening.findings if screening else ())
        if not found.kept and found.start and found.start.date() <= month.last
        if (found.end or found.start).date() >= month.first
    ]
    for key, variable in site.circuits[name].variables.items():
        values = np.full(month.days, np.nan)
        if history:
            values = history.select({key: variable.unit}).between(month.first, month.last).daily
        hours, earlier = now.get(key), before.get(key)
        shares = {part: hours.share(part) or 0 for part in PARTS} if hours else {}
        heard = earlier and earlier.share("unknown") != 1
        yield MonthSensor(
            sensor=key,
            unit=variable.unit,
            days=int(np.isfinite(values).sum()),
            mean=mean_of(values),
            target=str(variable.target) if variable.target else None,
            shares=shares if any(shares.values()) else None,
            previous_inside=earlier.share() if earlier and heard else None,
            set_aside=sorted({f.flag.replace("_", " ") for f in aside if key in f.sensors})
            or ["in doubt"] * (key in doubted),
        )


def _circuit(coupons: CouponEvidence, month: Month, nights: list[NightVerdict]) -> MonthCircuit:
    programme, rates = coupons.programme, []
    found: list[MonthFinding] = []
    for target in programme.probes:
        evidence = coupons.of_probe(target.name)
        rates.append(probe_month(coupons, target, evidence, month))
        if target.doubt_of_limit and rates[-1].limit:
            found.append(MonthFinding(verdict="no_limit", text=target.doubt_of_limit))
        if rates[-1].days or rates[-1].days_in_doubt:
            found += findings.of_pitting(coupons, target, month)
    doubted = {t.key for t, rate in zip(programme.probes, rates, strict=True) if rate.days_in_doubt}
    rates += filter(None, [borrowed_month(coupons, month)])
    listed, sensors = _coupons(coupons, month), list(_sensors(coupons, month, doubted))
    found += (finding for rate in rates for finding in findings.of_rate(rate, month))
    found += (finding for rate in rates for finding in findings.of_estimates(rate, month))
    found += findings.of_coupons(coupons, listed, month)
    found += list(findings.of_nights(nights, found))
    nothing = MonthFinding(verdict="unknown", text="No probe or coupon gave a rate for this month.")
    found = sorted(found, key=_worst_first) or [nothing]
    return MonthCircuit(
        name=coupons.name,
        simulated=programme.simulated,
        has_probe=bool(programme.probes),
        verdict=found[0].verdict,
        findings=found,
        chemistry=findings.chemistry(sensors),
        nights=nights,
        rates=rates,
        coupons=listed,
        sensors=sensors,
    )


def _wells(site: Site, layout: Layout, month: Month, nights: Nights) -> list[MonthWell]:
    """A well stands as at the month's end. A worse verdict of its last night takes precedence."""
    rows, actions = [], {}
    for name, life in lives_of(site, layout, month.last + timedelta(1), site.wells):
        if isinstance(life, Exception):
            life = f"Its life could not be worked out: {life}."
        recorded = [] if name in site.circuits else nights.get(name, [])[-1:]
        found = [judge(life), *(Verdict(n.verdict, n.reason, n.action) for n in recorded)]
        worst = min(found, key=lambda verdict: verdict.rank)
        rows.append(plan_row(name, None if isinstance(life, str) else life, worst))
        actions[name] = worst.action
    return [
        MonthWell(
            name=row.well,
            simulated=bool(row.simulated),
            verdict=row.verdict,
            reason=row.reason,
            action=actions[row.well],
        )
        for row in worst_first(rows)
    ]


def _severity(circuit: MonthCircuit) -> tuple[int, float]:
    """Of two circuits with one verdict, the one that went further towards its limit leads."""
    figures = [(rate.highest, rate.limit) for rate in circuit.rates]
    figures += [(coupon.rate, coupon.limit) for coupon in circuit.coupons]
    shares = (rate / limit for rate, limit in figures if rate and limit)
    return _worst_first(circuit), -max(shares, default=0)


def month_report(site: Site, layout: Layout, name: str | date | None) -> MonthReport:
    month = Month.named(name, today := site.today())
    nights = _nights(layout, month)
    evidence = (CouponEvidence.between_runs(site, layout, each, today) for each in site.circuits)
    circuits = [_circuit(each, month, nights.get(each.name, [])) for each in evidence]
    wells = _wells(site, layout, month, nights)
    return MonthReport(
        site=site.name,
        month=f"{month.first:%Y-%m}",
        first=month.first,
        last=month.last,
        days=month.days,
        whole=month.whole,
        previous_first=month.previous.first,
        written=today,
        simulated=any(c.simulated for c in circuits) or any(well.simulated for well in wells),
        circuits=sorted(circuits, key=_severity),
        wells=wells,
    )
