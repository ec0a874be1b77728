"""A probe's imbalance that stays above its rate points to pitting, which no mean rate shows."""

from datetime import timedelta

import numpy as np

from corrocast.assessment.evidence import CircuitEvidence
from corrocast.assessment.probe_record import FEWEST_HOURS, daily_mean
from corrocast.assessment.reasons import figure
from corrocast.assessment.unusual_water import possible_causes
from corrocast.config.circuit import pitting_key
from corrocast.config.targets import ProbeTarget
from corrocast.domain.alerts import Alert
from corrocast.domain.history import RATE
from corrocast.domain.signs import Sign
from corrocast.domain.verdict import Verdict

PITTING = "pitting"  # This is the alert's cause.
INSPECT = (
    "Inspect the probe's electrodes and a coupon for pits, and check the inhibitor, the chloride "
    "and the deposits. If the index is wrong, set the period aside with `corrocast exclude`."
)
# A passing deposit or a shock dose unbalances the electrodes for a day or two. So pitting lasts if
# it shows on three days out of five, and it has ended after five days without it.
_LASTING_DAYS, _OF_DAYS = 3, 5
_LEAST_SHARE = 0.1  # Under this share of the limit, an index is the noise of a quiet probe.


def pitting_alert(target: ProbeTarget, evidence: CircuitEvidence) -> Alert | None:
    """It ends only on days that show an even attack, and never because the readings stop."""
    probe, key = evidence.probe, pitting_key(target.key)
    if key not in probe.as_read.units or key in target.circuit.sensors:
        return None
    idle = probe.standing | probe.recovering
    index = daily_mean(np.where(idle, np.nan, np.abs(probe.hourly(key))), FEWEST_HOURS)
    # The index of a probe that is in doubt is held against its usual rate.
    rate = np.where(np.isnan(evidence.believed), probe.usual, evidence.believed)
    least = _LEAST_SHARE * (target.circuit.alarm_limit or 0)
    if not len(days := np.flatnonzero(np.isfinite(index) & np.isfinite(rate))):
        return None
    high = np.flatnonzero(index[days] > np.maximum(rate[days], least))
    if not len(high) or len(days) - 1 - high[-1] >= _OF_DAYS:
        return None
    run = np.split(high, np.flatnonzero(np.diff(high) > _OF_DAYS) + 1)[-1]
    if not (run[_LASTING_DAYS - 1 :] - run[: 1 - _LASTING_DAYS] < _OF_DAYS).any():
        return None
    first, last = days[run[[0, -1]]].tolist()
    named = "" if target.key == RATE else f" {target.key!r}"
    days_in_question = probe.day(first) - timedelta(_OF_DAYS), probe.day(last)
    message = (
        f"The probe{named} points to pitting: its index has been above its rate on {len(run)} "
        f"days since {probe.day(first)}. On {probe.day(last)} it was {figure(index[last])}, "
        f"against a rate of {figure(rate[last])} {target.circuit.probe.unit}. "
        + possible_causes(target.circuit.sensors, probe.screened, *days_in_question)
    )
    subject, signs = f"{target.asset}/{key}", (Sign("the pitting index", float(index[last])),)
    return Alert("corrosion", subject, PITTING, probe.day(first), message, INSPECT, signs=signs)


def verdict_of(alert: Alert) -> Verdict:
    return Verdict("suspect", alert.message, alert.action, alert.since, has_own_alert=True)
