"""A sensor that repeats one value, and whether it is stuck or only resting."""

from collections import Counter

import numpy as np

from corrocast.domain.arrays import Floats, Ints
from corrocast.domain.memo import Episode
from corrocast.domain.readings import DAY_MS, EVER, HOUR_MS
from corrocast.screening.series import (
    USUAL_SPAN,
    Period,
    Series,
    carried,
    periods,
    ranked,
    where,
)

_FEWEST, _SHORTEST = 8, 4 * HOUR_MS
_PROVEN_WITHIN = 21 * DAY_MS
_TIMES_USUAL = 7  # a coarse sensor repeats itself, so a run is measured against its usual ones
_USUAL_READINGS = 2000
_TWITCH = 2  # readings


def _run_bounds(value: Floats) -> Ints:
    return where(np.concatenate(([True], value[1:] != value[:-1], [True])))


def _end(series: Series, start: int, level: float) -> int:
    """When it moves and does not soon come back: a stuck sensor may twitch."""
    reach = 64
    while start < len(series.time):
        ahead = slice(start, start + reach + _TWITCH)
        time, still = series.time[ahead], series.value[ahead] == level
        stuck = still.copy()
        for later in range(1, _TWITCH + 1):
            stuck[:-later] |= still[later:] & (time[later:] - time[:-later] < DAY_MS)
        if len(alive := where(~stuck[:reach])):
            return int(time[alive[0]])
        start, reach = start + reach, reach * 8
    return EVER


def _could_rest(level: float, past: Floats) -> bool:
    """An end of its range is reached by an ordinary step, or by a sensor that moves by multiples.

    A drop to exactly zero gets no such benefit of the doubt: a broken wire reads so.
    """
    if abs(level - past[-1]) <= ranked(np.abs(np.diff(past)), 0.98):
        return True
    return level != 0 and 0 < 3 * ranked(past, 0.05) <= ranked(past, 0.95)


def _cause(series: Series, start: int, stop: int) -> str | None:
    began, level = series.time[start], series.value[start]
    stop = min(stop, series.at(began + _PROVEN_WITHIN))
    if stop - start < _FEWEST or series.time[stop - 1] - began < _SHORTEST:
        return None
    first = series.at(began - USUAL_SPAN)
    past = series.value[max(first, start - _USUAL_READINGS) : start]
    if len(past) < _FEWEST:
        return None
    visits = np.count_nonzero(past == level)
    at_an_end = min(np.count_nonzero(past < level), np.count_nonzero(past > level)) <= visits / 10
    if at_an_end and (visits or began - series.time[first] < DAY_MS or _could_rest(level, past)):
        return "resting"
    runs = np.diff(_run_bounds(past))
    if len(runs) < _FEWEST or stop - start <= _TIMES_USUAL * ranked(runs, 0.95):
        return None
    return "railed" if at_an_end else "frozen"


def _relapse(previous: Episode, began: int, level: float) -> bool:
    """A failed sensor that stirs briefly has not come to rest a second time."""
    soon = began - previous.end < _SHORTEST
    return soon and previous.level == level and previous.cause != "resting"


def flat_episodes(
    series: Series, rests: set[float], known: list[Episode], since: int
) -> list[Episode]:
    time, value, _ = series
    found = carried(known, since, "frozen", "railed", "resting")
    if found and found[-1].end == EVER:
        found[-1] = found[-1]._replace(end=_end(series, series.at(since), found[-1].level))
    if not np.count_nonzero(value[_FEWEST - 1 :] == value[: 1 - _FEWEST]):
        return found
    bounds = _run_bounds(value)
    long = where(bounds[1:] - bounds[:-1] >= _FEWEST)
    long = long[time[bounds[long + 1] - 1] - time[bounds[long]] >= _SHORTEST]
    rests = rests | _rests(found)
    for start, stop in zip(bounds[long].tolist(), bounds[long + 1].tolist(), strict=True):
        began, level = int(time[start]), float(value[start])
        if level in rests or began < max(since, found[-1].end if found else since):
            continue
        if cause := _cause(series, start, stop):
            if found and _relapse(found[-1], began, level):
                cause = "frozen"
            found.append(Episode(cause, began, _end(series, start, level), level))
            if cause != "frozen":
                rests |= _rests(found)
    return found


def _rests(episodes: list[Episode]) -> set[float]:
    """The ends of its range at which the sensor has lain flat more than once."""
    visits = Counter(flat.level for flat in episodes if flat.cause in ("railed", "resting"))
    return {level for level, count in visits.items() if count > 1}


def stuck_periods(episodes: list[Episode]) -> list[Period]:
    if not (suspects := [flat for flat in episodes if flat.cause in ("frozen", "railed")]):
        return []
    rests = _rests(episodes)
    return periods(flat for flat in suspects if flat.level not in rests)
