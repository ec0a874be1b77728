"""A probe that fails by going wild: day after day it jumps about far more than it ever did."""

import numpy as np

from corrocast.domain.arrays import Floats, Ints
from corrocast.domain.readings import DAY_MS
from corrocast.screening.episodes import (
    TINY,
    USUAL_SPAN,
    Episode,
    Subset,
    ranked,
    run_bounds,
    where,
)

_FEWEST_A_DAY = 12  # With fewer readings, the daily swing looks like roughness.
_CALM_DAYS, _CALM_SPAN = 5, 7 * DAY_MS  # A week shows a probe's nature, even with a weekend lost.
_WILD_DAYS = 3  # An upset of the water seldom lasts so long.
_ROUGH = 0.08  # This is a step over the sum of its two readings, which then differ by a sixth.
_TIMES_USUAL = 4  # A sound probe's roughest days stay well under this multiple of its usual step.
# Each day is judged by this many evenly spaced steps, so that all days fit one array. The number
# is odd, so that the median is one of them.
_STEPS_SAMPLED = 47


def _by_day(series: Subset) -> tuple[Ints, Floats, Floats]:
    """Gives each UTC day's start, median step and median relative step."""
    time, value, _ = series
    day = time // DAY_MS
    bounds = run_bounds(day)
    full = where(np.diff(bounds) >= _FEWEST_A_DAY)
    first, steps = bounds[full], bounds[full + 1] - bounds[full] - 1
    sample = first[:, None] + steps[:, None] * np.arange(_STEPS_SAMPLED) // _STEPS_SAMPLED
    before, after = value[sample], value[sample + 1]
    step = np.abs(after - before)
    relative = step / np.maximum(np.abs(after) + np.abs(before), TINY)
    return day[first] * DAY_MS, np.median(step, axis=1), np.median(relative, axis=1)


def _boundary(series: Subset, day: int, usual_step: float, *, opening: bool) -> int:
    """The first or last wild reading lies within a day of where whole days put it."""
    start, stop = series.at(day - DAY_MS), series.at(day + DAY_MS)
    wild = np.abs(np.diff(series.value[start:stop])) > 2 * _TIMES_USUAL * usual_step
    if not len(jumps := where(wild[1:] & wild[:-1])):
        return day
    return int(series.time[start + (jumps[0] + 1 if opening else jumps[-1] + 2)])


def erratic_episodes(series: Subset) -> list[Episode]:
    found: list[Episode] = []
    time = series.time
    if not len(time) or time[-1] - time[0] < _CALM_SPAN + DAY_MS:
        return found
    days, step, relative = _by_day(series)

    def close(after: int) -> None:
        usual = found[-1].level
        calm = (step > 0) & ((step <= _TIMES_USUAL * usual) | (relative <= _ROUGH / 2))
        settled = calm[:-1] & calm[1:] & (np.diff(days) == DAY_MS) & (days[:-1] >= after - DAY_MS)
        for day in days[where(settled)].tolist():
            if (end := _boundary(series, day, usual, opening=False)) >= after:
                found[-1] = found[-1]._replace(end=end)
                return

    for first in where(relative > _ROUGH).tolist():
        day, wild = int(days[first]), slice(first, first + _WILD_DAYS)
        if found and day <= found[-1].end + DAY_MS:
            continue
        calm = slice(int(days.searchsorted(day - USUAL_SPAN)), first)
        if first - calm.start < _CALM_DAYS or day - days[calm.start] < _CALM_SPAN:
            continue
        if days[wild][-1] != day + (_WILD_DAYS - 1) * DAY_MS:
            continue
        usual = ranked(step[calm], 0.8)
        if (
            ranked(step[calm], 0.2) > 0  # One that rests at a floor is wild when it wakes.
            and step[wild].min() > _TIMES_USUAL * usual
            and relative[wild].min() > max(_ROUGH, _TIMES_USUAL * ranked(relative[calm], 0.5))
        ):
            began = _boundary(series, day, usual, opening=True)
            found.append(Episode("erratic", began, level=usual))
            close(began + 1)
    return found
