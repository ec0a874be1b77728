"""The alert that matters most: a circuit's rate is over its limit."""

from datetime import timedelta

import numpy as np

from corrocast.domain.alerts import Alert
from corrocast.domain.arrays import Floats
from corrocast.domain.night import Outlook
from corrocast.domain.predictions import Predictions
from corrocast.domain.variable import RATE
from corrocast.monitoring.issued import by_day

CAUSE = "limit"
QUIET_DAYS = 5  # days with a figure, all under the limit, before the alert closes
PROBE_WAITED_DAYS = 28  # after this long without the probe, estimates alone may close the alert


def _with_interval(what: str, answer: Predictions, place: int) -> str:
    return (
        f"{what} {answer.rate[place]:.3g} for {answer.dates[place]} "
        f"(90% interval {answer.low[place]:.3g} to {answer.high[place]:.3g})"
    )


def corrosion_alert(
    circuit: str,
    limit: float,
    outlook: Outlook,
    skilled: bool,
    reported: Alert | None,
    lately_forecast: float,
    stuck: Floats | None = None,
) -> Alert | None:
    """Time is counted in days that have a figure, so data that stops closes nothing.

    `skilled` says whether estimates count on a day that the probe measured too. `stuck` is by
    day what a stuck probe read: over the limit it counts, as it may be the top of the scale.
    """
    history, estimates, forecast = outlook.history, outlook.estimates, outlook.forecast
    measured, estimated = history.column(RATE), by_day(estimates, history)
    pegged = np.zeros(len(history), bool)
    if stuck is not None:
        pegged = (stuck > limit) & ~(measured > limit)
        measured = np.where(pegged, stuck, measured)
    if not skilled:
        estimated[np.isfinite(measured)] = np.nan
    highest = np.fmax(measured, estimated)
    rated, probed = np.flatnonzero(np.isfinite(highest)), np.flatnonzero(np.isfinite(measured))
    if not len(rated):
        return reported

    recent = rated[-QUIET_DAYS:]
    if reported and len(probed) and np.sum(rated > probed[-1]) < PROBE_WAITED_DAYS:
        last_probed = probed[-QUIET_DAYS:]
        recent = np.union1d(recent, last_probed[measured[last_probed] > limit])
    over = recent[highest[recent] > limit]
    ahead = forecast is not None and bool((forecast.rate > limit).any())
    if not (len(over) or ahead or (reported and lately_forecast > limit)):
        return None

    since, figures = history.last_day, []
    if len(over):
        crossings = np.flatnonzero(highest[rated] > limit)
        spells = crossings[np.diff(crossings, prepend=-np.inf) > QUIET_DAYS]
        since = history.first_day + timedelta(int(rated[spells[-1]]))
    shown = int(over[-1] if len(over) else rated[-1])
    day = history.first_day + timedelta(shown)
    if pegged[shown]:
        figures.append(
            f"the probe stood at {measured[shown]:.3g} on {day}, stuck or at the top of its scale"
        )
    elif np.isfinite(measured[shown]):
        figures.append(f"measured {measured[shown]:.3g} on {day}")
    if estimates and day in estimates.dates:
        figures.append(_with_interval("estimated", estimates, estimates.dates.index(day)))
    if forecast:
        figures.append(_with_interval("forecast up to", forecast, int(forecast.rate.argmax())))

    if len(over):
        state = "is" if shown == rated[-1] else "was lately"
    else:
        state = "is forecast to go" if ahead else "was lately forecast to go"
    message = f"The rate {state} over the limit of {limit:g} {history.units[RATE]}"
    return Alert("corrosion", circuit, CAUSE, since, f"{message}: {'; '.join(figures)}.")
