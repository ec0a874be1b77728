"""Names and sizes the evidence behind an alarm, by which a later night tells that it is worse."""

from dataclasses import replace

import numpy as np

from corrocast.assessment.evidence import CircuitEvidence
from corrocast.assessment.upsets import Upsets
from corrocast.config.variable import ControlRange
from corrocast.domain.arrays import Floats
from corrocast.domain.history import RATE
from corrocast.domain.signs import CLEARLY_HIGHER, Sign
from corrocast.domain.verdict import Verdict
from corrocast.records.life import Life

# Every life shortens day by day. This keeps the last weeks from each being news, in years.
_LIFE_FLOOR = 0.25


def latest(figures: Floats) -> float:
    known = figures[np.isfinite(figures)]
    return float(known[-1]) if len(known) else 0


def with_sign(alarm: Verdict, name: str, size: float) -> Verdict:
    return replace(alarm, signs=(Sign(name, float(size), alarm.level == "over"),))


def upset_sign(upsets: Upsets, place: int) -> Sign:
    """The factor is a steep rule of thumb that swings with the sensor's noise, so it is damped."""
    key = upsets.keys[upsets.sensor[place]]
    return Sign(f"the sensor {key!r}", float(np.sqrt(upsets.factor[place])))


def probe_signs(evidence: CircuitEvidence, *alarms: Verdict | None) -> tuple[Sign, ...]:
    """The models follow a high probe, so while it reads they are no evidence of their own."""
    by_probe, by_upset, by_estimate, by_forecast = alarms
    probe, signs = evidence.probe, []
    if by_probe:
        rate = latest(np.fmax(np.fmax(probe.measured, probe.read), probe.closing))
        signs += [Sign("the probe", rate, by_probe.level == "over"), Sign("the models")]
        # At the top of its scale, or once it is lost, the probe's own figure can no longer rise.
        signs += [Sign("the probe at the top of its scale")] * bool(probe.pegged[-1])
        estimate, believed = evidence.estimates.rate[-1], evidence.believed
        if by_estimate and np.isnan(believed[-1]) and estimate >= CLEARLY_HIGHER * latest(believed):
            signs += [Sign("the estimate that stands in for the probe", float(estimate))]
    elif by_estimate or by_forecast:
        ahead = float(evidence.forecast.rate.max()) if evidence.forecast else 0
        over = by_estimate is not None and by_estimate.level == "over"
        signs += [Sign("the models", max(latest(evidence.estimates.rate), ahead), over)]
    if by_upset:
        signs += [upset_sign(evidence.upsets, int(np.flatnonzero(evidence.upsets.far)[-1]))]
    return tuple(signs)


def of_probe(verdict: Verdict, key: str) -> Verdict:
    """Tells the signs of a circuit's several probes apart."""
    signs = tuple(replace(sign, name=f"{sign.name} ({key})") for sign in verdict.signs)
    return verdict if key == RATE else replace(verdict, signs=signs)


def with_well_signs(verdict: Verdict, life: Life) -> Verdict:
    if verdict.level not in ("over", "suspect", "inspect"):
        return verdict
    row = life.worst
    shortness = 0 if row.conservative_years is None else 1 / (row.conservative_years + _LIFE_FLOOR)
    signs = [Sign("the life", shortness), Sign("the rate", row.rate.high if row.rate else 0)]
    signs += [Sign("the surveys or the conditions")] * any(d.alarming for d in life.doubts)
    return replace(verdict, signs=tuple(signs))


def range_sign(target: ControlRange, value: float, above: bool) -> Sign:
    """A value just outside its range counts as one width of it, so a small move is no news."""
    ends = target.closed_ends
    end, width = ends[-1 if above else 0], ends[-1] - ends[0] or abs(ends[0])
    size = width + abs(value - end) if np.isfinite(value) else 0
    return Sign(f"the readings {'above' if above else 'below'} the range", size)
