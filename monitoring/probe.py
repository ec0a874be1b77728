"""A probe that parts from its virtual sensor while the inputs are normal."""

from datetime import date

import numpy as np

from corrocast.domain.alerts import Alert
from corrocast.domain.variable import RATE
from corrocast.monitoring.issued import Scored

CAUSE = "parted"
WINDOW = 10  # measured days
FEWEST_APART = 8
FEWEST_EARLIER = 20
SMALLEST_FACTOR = 1.5


def parting_alert(
    circuit: str, scores: Scored, today: date, inputs_normal: bool, reported: Alert | None
) -> Alert | None:
    """Goes by estimates from champions that had not seen the probe's value for the day."""
    since = reported.since if reported else None
    if len(scores) < WINDOW + FEWEST_EARLIER:
        return None
    apart = float(np.median(scores.excess[-WINDOW:]))
    away = np.sign(apart) * scores.excess
    if since:
        onset = int(np.searchsorted(scores.days, since.toordinal()))
    else:
        onset = len(away) - 1 - int(np.cumsum(away[::-1] - abs(apart) / 2).argmax())
    if onset < FEWEST_EARLIER and not since:
        return None
    before = slice(max(onset, FEWEST_EARLIER))
    # Two readings of the spread: days at a probe's floor make the median's too small.
    spread = max(np.quantile(scores.error[before], [0.5, 0.85]) / [0.674, 1.44])
    bound = max(3 * spread, np.log(SMALLEST_FACTOR))

    if since:
        if abs(apart) < bound / 2:
            return None
    else:
        recent = today.toordinal() - scores.days[-1] <= WINDOW
        lasting = np.sum(away[-WINDOW:] > bound / 2) >= FEWEST_APART and abs(apart) > bound
        if not (inputs_normal and recent and lasting):
            return None
        since = date.fromordinal(scores.days[onset])
    message = (
        f"The probe has read {np.exp(apart):.2g} times the virtual sensor's estimate over its last "
        f"{WINDOW} days, and no input had shifted when they parted. Either the probe is fouled or "
        "failing, or something that no sensor measures has changed the corrosion. Check it against "
        "a coupon; if it is at fault, exclude the period so that no model learns from it."
    )
    return Alert("data", f"{circuit}/{RATE}", CAUSE, since, message)
