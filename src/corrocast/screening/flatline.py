"""A sensor that repeats one value, and whether it is stuck or only resting."""

from collections import Counter

import numpy as np

from corrocast.domain.arrays import Floats, Ints, Mask
from corrocast.domain.readings import DAY_MS, EVER, HOUR_MS
from corrocast.screening.episodes import (
    USUAL_SPAN,
    Episode,
    Period,
    Subset,
    periods,
    ranked,
    run_bounds,
    where,
)

_FEWEST, _SHORTEST = 8, 4 * HOUR_MS  # A steady process can hold a value for a shorter run.
_PROVEN_WITHIN = 21 * DAY_MS  # A run is judged by its start, so that old flags stay as they are.
_TIMES_USUAL = 7  # A coarse sensor repeats itself, so a run is measured against its usual ones.
_USUAL_READINGS = 2000  # More readings than these cost time and tell no more of the usual runs.
_TWITCH = 2  # A stuck sensor may stray for this many readings and come back.
# A tag read about daily has few readings, so a short run counts if chance cannot explain it.
_FEWEST_SPARSE, _SHORTEST_SPARSE, _KNOWN_FOR = 3, 40 * HOUR_MS, 14 * DAY_MS
_CHANCE = 3e-5  # A sound daily tag is then called stuck about once in a century.


def end_of_run(series: Subset, start: int, level: float) -> int:
    """Gives the time at which the sensor moves and does not soon come back."""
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


def _is_round(level: float, past: Floats) -> bool:
    """A limit of a scale has few digits, and a reading that froze has as many as any other."""
    digits, _, power = f"{abs(level):.5e}".replace(".", "").partition("e")
    if (shown := len(digits.rstrip("0"))) <= 2:
        return True
    grains = past / 10.0 ** (int(power) + 1 - shown)
    return shown < len(digits) and bool(np.mean(np.abs(grains - grains.round()) < 1e-3) < 0.5)


def _could_rest(level: float, past: Floats, young: bool) -> bool:
    """A round end of its range is reached by an ordinary step; any, if it moves by multiples.

    A drop to exactly zero gets no such benefit of the doubt: a broken wire reads so.
    """
    if level != 0 and 0 < 3 * ranked(past, 0.05) <= ranked(past, 0.95):
        return True
    ordinary = young or abs(level - past[-1]) <= ranked(np.abs(np.diff(past)), 0.98)
    return ordinary and _is_round(level, past)


def _chance_of_repeat(past: Floats) -> float:
    """Judges by how often the sensor repeated itself, and by its resolution beside its steps."""
    steps = np.abs(np.diff(past))
    if not (usual := ranked(steps, 0.5)):
        return 1.0
    return max(float(np.mean(steps == 0)), np.diff(np.unique(past)).min() / (3 * usual))


def _cause(series: Subset, start: int, stop: int) -> str | None:
    began, level = series.time[start], series.value[start]
    stop = min(stop, series.at(began + _PROVEN_WITHIN))
    count, lasted = stop - start, series.time[stop - 1] - began
    first = series.at(began - USUAL_SPAN)
    past = series.value[max(first, start - _USUAL_READINGS) : start]
    if len(past) < _FEWEST or not _long_enough(count, lasted):
        return None
    known_for = began - series.time[first]
    visits = np.count_nonzero(past == level)
    at_an_end = min(np.count_nonzero(past < level), np.count_nonzero(past > level)) <= visits / 10
    resting = at_an_end and (visits or _could_rest(level, past, known_for < DAY_MS))
    if count < _FEWEST:
        if resting or known_for < _KNOWN_FOR or (at_an_end and _is_round(level, past)):
            return None
        if _chance_of_repeat(past) ** (count - 1) > _CHANCE:
            return None
    elif resting:
        return "resting"
    else:
        runs = np.diff(run_bounds(past))
        times_usual = 1 if at_an_end and level == 0 else _TIMES_USUAL
        if len(runs) < _FEWEST or count <= times_usual * ranked(runs, 0.95):
            return None
    return "railed" if at_an_end else "frozen"


def _long_enough(count: Ints | int, lasted: Ints) -> Mask:
    sparse = (count >= _FEWEST_SPARSE) & (lasted >= _SHORTEST_SPARSE)
    return sparse | (count >= _FEWEST) & (lasted >= _SHORTEST)


def _relapse(previous: Episode, began: int, level: float) -> bool:
    """A failed sensor that stirs briefly has not come to rest a second time."""
    soon = began - previous.end < _SHORTEST
    return soon and previous.level == level and previous.cause != "resting"


def flat_episodes(series: Subset, rests: set[float]) -> list[Episode]:
    time, value, _ = series
    found: list[Episode] = []
    apart = (_FEWEST_SPARSE if len(time) and time[-1] - time[0] > _KNOWN_FOR else _FEWEST) - 1
    if not np.count_nonzero(value[apart:] == value[:-apart]):
        return found
    bounds = run_bounds(value)
    long = where(bounds[1:] - bounds[:-1] > apart)
    starts, stops = bounds[long], bounds[long + 1]
    long = long[_long_enough(stops - starts, time[stops - 1] - time[starts])]
    for start, stop in zip(bounds[long].tolist(), bounds[long + 1].tolist(), strict=True):
        began, level = int(time[start]), float(value[start])
        if level in rests or (found and began < found[-1].end):
            continue
        if cause := _cause(series, start, stop):
            if found and _relapse(found[-1], began, level):
                cause = "frozen"
            found.append(Episode(cause, began, end_of_run(series, start, level), level))
            if cause != "frozen":
                rests = rests | resting_levels(found)
    return found


def resting_levels(episodes: list[Episode]) -> set[float]:
    """Gives the ends of its range at which the sensor has lain flat more than once."""
    visits = Counter(flat.level for flat in episodes if flat.cause in ("railed", "resting"))
    return {level for level, count in visits.items() if count > 1}


def stuck_periods(episodes: list[Episode]) -> list[Period]:
    if not (suspects := [flat for flat in episodes if flat.cause in ("frozen", "railed")]):
        return []
    rests = resting_levels(episodes)
    return periods(flat for flat in suspects if flat.level not in rests)
