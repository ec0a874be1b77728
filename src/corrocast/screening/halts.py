"""A resistance probe that stops counting. Its slope would read as no corrosion: the unsafe side."""

import numpy as np

from corrocast.domain.memo import Episode
from corrocast.domain.readings import DAY_MS, EVER
from corrocast.screening.flatline import end_of_run, run_bounds
from corrocast.screening.series import Series, carried, ranked, where

_SHORTEST, _PROVEN_WITHIN, _USUAL_SPAN = 2 * DAY_MS, 35 * DAY_MS, 60 * DAY_MS
_TIMES_LONGEST = 4  # of its earlier waits between two steps
_FEWEST_WAITS = 4
_ORDINARY_STEPS = 3


def _outcome(series: Series, halt: Episode, start: int) -> Episode:
    """One that goes on by an ordinary step had lost nothing. A leap or a reset shows a fault."""
    end = end_of_run(series, start, halt.level)
    paused = False
    if end < EVER:
        later = series.value[series.at(end) : series.at(end + _PROVEN_WITHIN)]
        steps = np.abs(np.diff(later))
        if len(steps := steps[steps > 0][:50]):
            paused = abs(later[0] - halt.level) <= _ORDINARY_STEPS * ranked(steps, 0.9)
    return halt._replace(cause="paused" if paused else "frozen", end=end)


def _is_halt(series: Series, start: int, stop: int) -> bool:
    time, value, _ = series
    stop = min(stop, series.at(time[start] + _PROVEN_WITHIN))
    first = series.at(time[start] - _USUAL_SPAN)
    steps = first + run_bounds(value[first : start + 1])[:-1]
    if len(steps) <= _FEWEST_WAITS:
        return False
    # In readings, so that neither a stop of the circuit nor a gap in the feed counts as waiting.
    return bool(stop - start > _TIMES_LONGEST * np.diff(steps).max())


def halts(series: Series, known: list[Episode], since: int) -> list[Episode]:
    time, value, _ = series
    found = carried(known, since, "frozen", "paused")
    if found and found[-1].end == EVER:
        found[-1] = _outcome(series, found[-1], series.at(since))
    if not len(time):
        return found
    bounds = run_bounds(value)
    long = where(time[bounds[1:] - 1] - time[bounds[:-1]] >= _SHORTEST)
    for start, stop in zip(bounds[long].tolist(), bounds[long + 1].tolist(), strict=True):
        began = int(time[start])
        if began >= max(since, found[-1].end if found else since) and _is_halt(series, start, stop):
            found.append(
                _outcome(series, Episode("frozen", began, level=value[start].item()), start)
            )
    return found
