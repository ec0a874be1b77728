"""A probe that fails by going wild: day after day it jumps about far more than it ever did."""

import numpy as np

from corrocast.domain.arrays import Floats, Ints
from corrocast.domain.readings import DAY_MS, EVER
from corrocast.records.memo import Episode
from corrocast.screening.episodes import USUAL_SPAN, Subset, carried, ranked, where

_FEWEST_A_DAY = 12
_CALM_DAYS, _WILD_DAYS = 5, 3
_CALM_SPAN = 7 * DAY_MS
_ROUGH = 0.08  # a step over the sum of its two readings: each differs from the last by a sixth
_TIMES_USUAL = 4


def _by_day(series: Subset) -> tuple[Ints, Floats, Floats]:
    """Each UTC day's start, median step and median relative step."""
    time, value, _ = series
    day = time // DAY_MS
    bounds = where(np.concatenate(([True], day[1:] != day[:-1], [True])))
    full = where(np.diff(bounds) >= _FEWEST_A_DAY)
    first, steps = bounds[full], bounds[full + 1] - bounds[full] - 1
    sample = first[:, None] + steps[:, None] * np.arange(47) // 47
    before, after = value[sample], value[sample + 1]
    step = np.abs(after - before)
    relative = step / np.maximum(np.abs(after) + np.abs(before), 1e-300)
    return day[first] * DAY_MS, np.sort(step)[:, 23], np.sort(relative)[:, 23]


def _boundary(series: Subset, day: int, usual_step: float, *, opening: bool) -> int:
    """The first or last wild reading lies within a day of where whole days put it."""
    start, stop = series.at(day - DAY_MS), series.at(day + DAY_MS)
    wild = np.abs(np.diff(series.value[start:stop])) > 2 * _TIMES_USUAL * usual_step
    if not len(jumps := where(wild[1:] & wild[:-1])):
        return day
    return int(series.time[start + (jumps[0] + 1 if opening else jumps[-1] + 2)])


def erratic_episodes(series: Subset, known: list[Episode], since: int) -> list[Episode]:
    found = carried(known, since, "erratic")
    time = series.time
    if not found and (not len(time) or time[-1] - time[0] < _CALM_SPAN + DAY_MS):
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

    if found and found[-1].end == EVER:
        close(since)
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
            ranked(step[calm], 0.2) > 0  # one that rests at a floor is wild by nature when it wakes
            and step[wild].min() > _TIMES_USUAL * usual
            and relative[wild].min() > max(_ROUGH, _TIMES_USUAL * ranked(relative[calm], 0.5))
            and (began := _boundary(series, day, usual, opening=True)) >= since
        ):
            found.append(Episode("erratic", began, level=usual))
            close(began + 1)
    return found
