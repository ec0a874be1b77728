"""What the sensors say of a circuit without a probe. They raise alarms, and give no all-clear."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from corrocast.assessment.circuit_verdict import first_of_run, last_of, settled
from corrocast.assessment.coupon_evidence import CouponEvidence
from corrocast.assessment.evidence import CircuitEvidence, Estimates, ruled_days
from corrocast.assessment.probe_record import ProbeRecord
from corrocast.assessment.reasons import WATCH, Wording
from corrocast.assessment.signs import latest, upset_sign, with_sign
from corrocast.assessment.upsets import find_upsets
from corrocast.domain.arrays import Floats
from corrocast.domain.history import RATE, flag_key
from corrocast.domain.verdict import Verdict
from corrocast.integrity.coupon_rates import daily_rates

CHECK_WATER = (
    "Test the water by hand now, check the dosing and the sensor, and pull a coupon. If the change "
    "is intended, vouch for the period with `corrocast trust`."
)
NO_EVIDENCE = Verdict(
    "unknown",
    "It has no probe, and no coupon has given a rate yet.",
    "Put coupons in and declare them with coupons in site.toml, or fit a probe.",
)
CHECK_LOAN = "Check the dosing, pH and blowdown, and pull a coupon to see the true rate."


@dataclass(frozen=True)
class _CouponRecord(ProbeRecord):
    """Its probe never reads, and its coupons say on which days the water did no harm."""

    by_coupons: Floats

    @cached_property
    def trusted(self) -> Floats:
        return self.by_coupons


def _water(coupons: CouponEvidence) -> CircuitEvidence | None:
    programme, site = coupons.programme, coupons.site
    screened, as_read = coupons.history(), coupons.history(as_read=True)
    if not (screened and as_read):
        return None
    circuit = programme.unprobed(programme.metal)
    units = {key: v.unit for key, v in circuit.variables.items()} | {flag_key(RATE): None}
    rates = daily_rates(coupons.rack.measured(programme.metal), screened.first_day, len(screened))
    record = _CouponRecord(circuit, screened.select(units), as_read.select(units), rates)
    return CircuitEvidence(record, site.zone, coupons.as_of, site.policy.stale_after_days)


def _by_upset(water: CircuitEvidence, limit: float) -> Verdict | None:
    record = water.probe
    vouched_for = water.during(ruled_days(water.circuit.trust, water.zone))
    # With no probe to learn from, nothing says what a sensor of an unknown kind does to the rate.
    upsets = find_upsets(record, limit, np.zeros_like(vouched_for), vouched_for, by_range=False)
    alarms = upsets.far & ~vouched_for
    if (place := last_of(alarms)) is None or (record.trusted[place:] <= limit).any():
        return None
    if np.isfinite(upsets.values[upsets.sensor[place], place + 1 :]).any():
        return None
    reason = Wording(water).upset_of(upsets, place) + " There is no probe to rule that out."
    verdict = Verdict("suspect", reason, CHECK_WATER, record.day(first_of_run(alarms)))
    return replace(verdict, signs=(upset_sign(upsets, place),))


def _estimated(water: CircuitEvidence, made: Estimates, place: int, label: str) -> str:
    words = Wording(water)
    return words.against_limit(f"{words.estimated(place, made)}, {label}")


def _by_loan(water: CircuitEvidence, made: Estimates, label: str, limit: float) -> Verdict | None:
    alarms = (made.rate > limit) & ~water.probe.halted.reshape(-1, 24).all(axis=1)
    if (place := last_of(alarms)) is None or (water.probe.trusted[place:] <= limit).any():
        return None
    if settled(later := made.rate[place + 1 :], limit):
        return None
    reason = _estimated(water, made, place, label)
    since = water.probe.day(first_of_run(alarms))
    if (later <= limit).any():
        return Verdict("suspect", f"{reason} It has since come down.", WATCH, since)
    return Verdict("suspect", reason, CHECK_LOAN, since)


def judge_water(coupons: CouponEvidence) -> tuple[list[Verdict], str]:
    """Gives the sensors' alarms, and a remark on a borrowed estimate that raises none."""
    borrowed, remark = coupons.borrowed, ""
    if borrowed and not borrowed.estimates:
        remark = f"There is no borrowed estimate: {borrowed.label.rstrip('.')}."
    if not (water := _water(coupons)):
        return [], remark
    limit = water.circuit.alarm_limit
    alarms = [_by_upset(water, limit) if limit else None]
    if borrowed and borrowed.estimates:
        made = Estimates.of(borrowed.estimates, False, water.probe.screened)
        if limit and (alarm := _by_loan(water, made, borrowed.label, limit)):
            alarms.append(with_sign(alarm, "the borrowed estimate", latest(made.rate)))
        elif (place := last_of(np.isfinite(made.rate))) is not None:
            remark = _estimated(water, made, place, borrowed.label)
    return list(filter(None, alarms)), remark
