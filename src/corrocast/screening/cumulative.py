"""A resistance probe reports the metal lost so far. Its rate is the slope of that."""

import numpy as np

from corrocast.domain.arrays import Floats, Ints
from corrocast.domain.readings import DAY_MS
from corrocast.screening.series import USUAL_SPAN, Series

_WINDOW_DAYS = (1, 2, 4, 7, 14, 28)
_REACH = 35 * DAY_MS  # a probe read monthly still has a reading to measure from
_STEPS_SPANNED = 5
_RESET_STEPS = 10


def _trailing_sum(values: Floats, first: Ints) -> Floats:
    total = np.concatenate(([0.0], np.cumsum(values)))
    return total[1:] - total[first]


def _mean_step(time: Ints, step: Floats) -> Floats:
    """Over the past weeks: the resolution of a coarse probe, or the noise of a fine one."""
    first = time.searchsorted(time - USUAL_SPAN)
    return _trailing_sum(np.abs(step), first) / np.maximum(
        _trailing_sum(np.sign(step) ** 2, first), 1
    )


def loss_per_day(series: Series) -> Floats:
    """At each reading, over the shortest trailing window that spans several steps of resolution.

    NaN until such a window, or the longest one, lies within the life of the present element.
    """
    time, loss, _ = series
    rate = np.full(len(time), np.nan)
    if len(time) < 2:
        return rate
    step = np.diff(loss, prepend=loss[0])
    step[1:][np.diff(time) > _REACH] = 0  # the loss over a long silence says nothing of resolution
    usual = np.concatenate(([0.0], _mean_step(time, step)[:-1]))
    halved = (-step > np.abs(loss - step) / 2) & (-step > 3 * usual)
    replaced = halved | (-step > _RESET_STEPS * usual) & (usual > 0)
    born = np.maximum.accumulate(np.where(replaced, np.arange(len(time)), 0))
    resolution = _mean_step(time, np.where(replaced, 0, step))

    # Means over a whole day, so that the element's daily swing with temperature cancels.
    first = np.maximum(time.searchsorted(time - DAY_MS, "right"), born)
    count = np.arange(1, len(time) + 1) - first
    level = _trailing_sum(loss, first) / count
    day = _trailing_sum((time - time[0]) / DAY_MS, first) / count
    for days in reversed(_WINDOW_DAYS):
        anchor = time.searchsorted(time - days * DAY_MS, "right") - 1
        usable = (anchor >= born) & (time - time[anchor] <= _REACH)
        rise = level - level[anchor]
        if days < _WINDOW_DAYS[-1]:
            usable &= (rise >= _STEPS_SPANNED * resolution) & (resolution > 0)
        # A fall within the resolution is no loss; a greater one stays negative, to be flagged.
        rise[(rise <= 1e-6 * resolution) & (rise >= -2 * resolution) | (resolution == 0)] = 0
        np.divide(rise, day - day[anchor], out=rate, where=usable)
    return rate
