"""A probe that parts from its virtual sensor while the inputs are normal."""

from datetime import date

import numpy as np

from corrocast.domain.alerts import FOULED, Alert
from corrocast.domain.history import RATE
from corrocast.monitoring.issued import Scored

# A probe that reads low is in doubt. One that reads high errs on the safe side, and still counts.
PARTED = "parted"
CAUSES = (FOULED, PARTED)
WINDOW, FEWEST_APART = 10, 8  # Most of the last measured days must be apart, or it is an upset.
FEWEST_EARLIER = 20  # It takes this many days to know how well the two usually agree.
SMALLEST_FACTOR = 1.5  # A nearer estimate is merely less exact than the probe.
CHANCE_SPREADS = 3  # A sound probe does not stay this many standard deviations away.


def divergence_alert(
    circuit: str, scores: Scored, today: date, inputs_normal: bool, reported: Alert | None
) -> Alert | None:
    """Only estimates from champions that had not seen the probe's value for the day count."""
    since = reported.since if reported else None
    if len(scores) < WINDOW + FEWEST_EARLIER:
        return reported if reported and reported.cause == FOULED else None
    apart = float(np.median(scores.excess[-WINDOW:]))
    away = np.sign(apart) * scores.excess
    if since:
        onset = int(np.searchsorted(scores.days, since.toordinal()))
    else:
        onset = len(away) - 1 - int(np.cumsum(away[::-1] - abs(apart) / 2).argmax())
    if onset < FEWEST_EARLIER and not since:
        return None
    before = slice(max(onset, FEWEST_EARLIER))
    # Two quantiles of normal errors each give the spread, as days at a probe's floor shrink one.
    spread = max(np.quantile(scores.error[before], [0.5, 0.85]) / [0.674, 1.44])
    bound = max(CHANCE_SPREADS * spread, np.log(SMALLEST_FACTOR))

    cause = FOULED if apart < 0 else PARTED
    if since:
        if abs(apart) < bound / 2 or (reported and reported.cause == FOULED != cause):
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
        "failing, or something that no sensor measures has changed the corrosion."
    )
    action = "Check the probe against a coupon. If it is wrong, use `corrocast exclude`."
    if cause == FOULED:
        message += " Its readings since then prove nothing, and train no model."
        action = "Check the probe against a coupon. If it is right, use `corrocast trust`."
    return Alert("data", f"{circuit}/{RATE}", cause, since, message, action)
