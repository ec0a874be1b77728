"""A probe that dies reads next to nothing, and its noise keeps it from looking stuck."""

import numpy as np

from corrocast.domain.arrays import Floats, Ints, Mask
from corrocast.domain.readings import DAY_MS, HOUR_MS
from corrocast.screening.cumulative import MetalLoss
from corrocast.screening.episodes import (
    TINY,
    Episode,
    Subset,
    during,
    periods,
    ranked,
    run_bounds,
    where,
)

_FALL = 8  # Better dosing lowers a rate a few times, and a dead probe reads far less than that.
_REMEMBERED = 365 * DAY_MS  # The end of an excursion of some months must not pass for a collapse.
_FADING = 3 * DAY_MS  # A probe may take this long to die, so those days do not count as usual.
_FEWEST_DAYS = 4  # Fewer days do not show how much a probe usually varies.
_STEADY = 1.7  # A probe whose days often differ by more, as one outdoors, falls so by nature.
_LASTING = 6 * HOUR_MS  # A probe that is lifted out for a look is back sooner.
_RESOLVED_STEPS = 4  # A cumulative probe that makes fewer steps a day may well make none.
_REVIVED = 2  # The probe must climb this far over the mark, or noise would end the episode.


def _daily_medians(series: Subset) -> tuple[Ints, Floats]:
    """Gives the start of each UTC day that has readings, and their median."""
    day = series.time // DAY_MS
    bounds = run_bounds(day)
    by_day = series.value[np.lexsort((series.value, day))]
    return day[bounds[:-1]] * DAY_MS, by_day[(bounds[:-1] + bounds[1:] - 1) // 2]


def _run_around(series: Subset, day: int, inside: Mask) -> int:
    """Gives the start of the run of readings that holds the day's last one to be `inside`."""
    first, stop = series.at(day - DAY_MS), series.at(day + DAY_MS)
    last = first + int(where(inside[first:stop])[-1])
    others = where(~inside[first:last])
    return int(series.time[first + (others[-1] + 1 if len(others) else 0)])


def dead_episodes(series: Subset, rests: tuple[float, ...] = ()) -> list[Episode]:
    """An episode's `level` is the mark under which the probe counts as dead."""
    found: list[Episode] = []
    time, value, _ = series
    if not len(time) or value.min() * _FALL >= value.max():
        return found
    days, medians = _daily_medians(series)

    def close(after: int) -> None:
        mark = _REVIVED * found[-1].level
        for day in days[(medians >= mark) & (days > after - DAY_MS)].tolist():
            if (end := _run_around(series, day, value >= mark)) >= after:
                found[-1] = found[-1]._replace(end=end)
                return

    def mark_before(day: int) -> float:
        past = slice(*days.searchsorted((day - _REMEMBERED, day - _FADING)))
        alive = np.delete(medians[past], during(days[past] + DAY_MS // 2, periods(found)))
        if len(alive) < _FEWEST_DAYS:
            return found[-1].level if found else 0
        changes = np.abs(np.diff(np.log(np.maximum(alive, TINY))))
        return ranked(alive, 0.05) / _FALL if ranked(changes, 0.75) < np.log(_STEADY) else 0

    for place in where(medians * _FALL < np.maximum.accumulate(medians)).tolist():
        day, level = int(days[place]), float(medians[place])
        if found and day + DAY_MS <= found[-1].end:
            continue
        if level >= (mark := mark_before(day)) or any(
            rest / 2 <= level <= 2 * rest for rest in rests
        ):
            continue
        began = _run_around(series, day, value < _REVIVED * mark)
        if not found or began >= found[-1].end:
            found.append(Episode("dead", began, level=mark))
            close(began + 1)
            if min(found[-1].end, time[-1]) - began < _LASTING:
                found.pop()
    return found


def creeping(losses: Subset) -> list[Episode]:
    """A cumulative probe that dies may still creep, and a long window would give that a rate."""
    if not len(time := losses.time):
        return []
    loss, before = MetalLoss.of(time, losses.value), time.searchsorted(time - DAY_MS, "right") - 1
    known = where(before >= loss.born)
    rise, span = (each[known] - each[before[known]] for each in (loss.level, loss.day))
    found = dead_episodes(Subset(time[known], np.maximum(rise / span, 0), known))
    resolution = np.abs(loss.step[loss.step != 0]).min(initial=np.inf)
    return [dead for dead in found if dead.level * _FALL >= _RESOLVED_STEPS * resolution]
