"""Finds a logger's own code for no value, such as -200, which nobody has listed under `missing`."""

from functools import cache

import numpy as np

from corrocast.domain.arrays import Floats, Ints
from corrocast.domain.readings import DAY_MS
from corrocast.screening.episodes import NOWHERE, USUAL_SPAN, Subset, run_bounds, where

_CODES = (99, 99.9, 99.99, 888, 999, 999.9, 999.99, 8888, 9999.9, 9999.99, 999999)
_APART = 3  # A code lies this many times the whole range of the readings around it beyond them.
_COLDEST = -50  # Down to here, a sensor that was always positive may have met a frost.
_FEWEST = 4  # It takes this many other readings to show a range.
_ABRUPT = 0.2  # No reading beside a code comes within this share of it, or within 1.


def _stands_apart(code: float, others: Floats) -> bool:
    if len(others) < _FEWEST:
        return False
    low, high = others.min(), others.max()
    beyond = max(low - code, code - high)
    return bool(beyond > _APART * (high - low) or (code <= _COLDEST and low >= 0))


def unlisted_sentinels(series: Subset, positive_too: bool) -> Ints:
    """A code is a whole negative number or a row of nines, held exactly and far from all else.

    A plant's upset wanders and passes through the values between, so it is not taken for one.
    """
    time, value, place = series
    if not len(value) or (value.min() >= 0 and not (positive_too and value.max() >= _CODES[0])):
        return NOWHERE
    nines = np.isin(np.abs(value), _CODES)
    coded = ((value < 0) & (nines | (value == np.round(value)))) | (nines & positive_too)
    if not coded.any():
        return NOWHERE
    bounds = run_bounds(value)
    levels = value[bounds[:-1]]
    steps = np.pad(np.abs(np.diff(levels)), 1, constant_values=np.inf)
    abrupt = np.minimum(steps[:-1], steps[1:]) > np.maximum(_ABRUPT * np.abs(levels), 1)
    # One reading may be a whole number by chance, but hardly a round one.
    held = (np.diff(bounds) > 1) | nines[bounds[:-1]] | (levels % 100 == 0)

    @cache  # A coarse sensor may come to one level a thousand times a day.
    def is_code(level: float, first_day: int, last_day: int) -> bool:
        since, until = first_day * DAY_MS - USUAL_SPAN, last_day * DAY_MS + USUAL_SPAN
        around = value[series.at(since) : series.at(until)]
        return _stands_apart(level, around[around != level])

    found = [NOWHERE]
    for run in where(coded[bounds[:-1]] & abrupt & held).tolist():
        start, stop = bounds[run], bounds[run + 1]
        if is_code(levels[run], time[start] // DAY_MS, time[stop - 1] // DAY_MS):
            found.append(place[start:stop])
    return np.concatenate(found)
