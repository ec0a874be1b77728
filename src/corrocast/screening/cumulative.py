"""A resistance probe reports the metal lost so far. Its rate is the slope of that."""

from typing import NamedTuple, Self

import numpy as np

from corrocast.domain.arrays import Floats, Ints
from corrocast.domain.readings import DAY_MS
from corrocast.screening.episodes import USUAL_SPAN, Subset

_WINDOW_DAYS = (1, 2, 4, 7, 14, 28)  # Whole days cancel the daily swing with temperature.
_REACH = 35 * DAY_MS  # A probe read monthly still has a reading to measure from.
_STEPS_SPANNED = 5  # This keeps the error of a coarse probe's rate under a fifth.
_RESET_STEPS = 10  # Noise does not fall by so many ordinary steps at once.
# A window with fewer steps counts if it shows an excursion: so many times the long-run loss, and
# more above it than so many of the probe's daily wobbles, which is about four standard errors.
_EXCURSION, _WOBBLES = 1.5, 3
_FEWEST_WOBBLES, _WOBBLE_DAYS = 3, 8  # Weekly readings are the sparsest that can show one.
_COARSE_SHARE = 0.1  # A probe is coarse if more of its readings repeat the one before.
_ROUNDING_STEPS = 1.1  # Rounding alone adds up to one step to a window's loss.


def trailing_sum(values: Floats, first: Ints) -> Floats:
    """Gives, at each reading, the sum from the reading at `first` to itself."""
    total = np.concatenate(([0.0], np.cumsum(values)))
    return total[1:] - total[first]


def _mean_step(time: Ints, step: Floats) -> Floats:
    """Gives the resolution of a coarse probe, or the noise of a fine one, over the past weeks."""
    first = time.searchsorted(time - USUAL_SPAN)
    return trailing_sum(np.abs(step), first) / np.maximum(
        trailing_sum(np.sign(step) ** 2, first), 1
    )


class MetalLoss(NamedTuple):
    """What a probe's readings show, at each of them."""

    step: Floats  # It is from the reading before, and 0 where the element was replaced.
    born: Ints  # This is the first reading of the present element.
    # These are of the last 24 hours, so that the element's daily swing with temperature cancels.
    readings: Ints
    level: Floats  # This is the mean loss.
    day: Floats  # This is the mean time.

    @classmethod
    def of(cls, time: Ints, loss: Floats) -> Self:
        step = np.diff(loss, prepend=loss[0])
        # The loss over a long silence says nothing of resolution.
        step[1:][np.diff(time) > _REACH] = 0
        usual = np.concatenate(([0.0], _mean_step(time, step)[:-1]))
        halved = (-step > np.abs(loss - step) / 2) & (-step > 3 * usual)
        replaced = halved | (-step > _RESET_STEPS * usual) & (usual > 0)
        born = np.maximum.accumulate(np.where(replaced, np.arange(len(time)), 0))
        first = np.maximum(time.searchsorted(time - DAY_MS, "right"), born)
        count = np.arange(1, len(time) + 1) - first
        day = trailing_sum((time - time[0]) / DAY_MS, first) / count
        return cls(np.where(replaced, 0, step), born, count, trailing_sum(loss, first) / count, day)


def _anchors(time: Ints, days: int) -> Ints:
    """Gives the last reading that is at least so many days older, or -1."""
    return time.searchsorted(time - days * DAY_MS, "right") - 1


def _wobble(time: Ints, loss: MetalLoss) -> Floats:
    """Gives how much a day's loss has lately differed from the last, or infinity if unknown."""
    before = _anchors(time, 1)
    span, rise = loss.day - loss.day[before], loss.level - loss.level[before]
    whole = (before >= loss.born) & (span > 0) & (span <= _WOBBLE_DAYS)
    known = whole & whole[before]
    slope = np.divide(rise, span, out=np.zeros(len(time)), where=whole)
    first = time.searchsorted(time - USUAL_SPAN)
    total = trailing_sum(np.where(known, np.abs(rise - slope[before] * span), 0), first)
    seen = trailing_sum(known.astype(float), first)
    enough = seen >= _FEWEST_WOBBLES * loss.readings
    return np.asarray(np.divide(total, seen, out=np.full(len(time), np.inf), where=enough))


def loss_per_day(series: Subset) -> Floats:
    """Gives each reading's slope over the shortest trailing window that the probe can resolve.

    It is NaN until such a window, or the longest one, lies within the life of the present element.
    """
    time = series.time
    rate, long_run = np.full((2, len(time)), np.nan)
    if len(time) < 2:
        return np.asarray(rate)
    loss = MetalLoss.of(time, series.value)
    resolution, wobble = _mean_step(time, loss.step), _wobble(time, loss)
    first = time.searchsorted(time - USUAL_SPAN)
    repeats = trailing_sum((loss.step == 0).astype(float), first + 1)
    coarse = repeats > _COARSE_SHARE * (np.arange(len(time)) - first)
    rounding = _ROUNDING_STEPS * resolution * coarse

    for days in reversed(_WINDOW_DAYS):
        anchor = _anchors(time, days)
        usable = (anchor >= loss.born) & (time - time[anchor] <= _REACH)
        rise, span = loss.level - loss.level[anchor], loss.day - loss.day[anchor]
        np.divide(np.maximum(rise, 0), span, out=long_run, where=usable & np.isnan(long_run))
        if days < _WINDOW_DAYS[-1]:
            usual, error = long_run * span, np.maximum(_WOBBLES * wobble[anchor], rounding)
            excursion = (rise > _EXCURSION * usual) & (rise > usual + error)
            usable &= (excursion | (rise >= _STEPS_SPANNED * resolution)) & (resolution > 0)
        # A fall within the resolution is no loss; a greater one stays negative, to be flagged.
        rise[(rise <= 1e-6 * resolution) & (rise >= -2 * resolution) | (resolution == 0)] = 0
        np.divide(rise, span, out=rate, where=usable)
    return np.asarray(rate)
