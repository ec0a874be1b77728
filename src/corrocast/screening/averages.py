"""Time-weighted means by clock hour and by local day."""

from datetime import date, timedelta

import numpy as np

from corrocast.domain.arrays import Floats, Ints, Mask
from corrocast.domain.history import History
from corrocast.domain.readings import DAY_MS, EVER, LAST_KEPT, Flags
from corrocast.screening.clock import hour_edges
from corrocast.screening.episodes import NOWHERE
from corrocast.screening.rhythm import DAILY, HOLD, before_pauses
from corrocast.screening.rules import SensorRules
from corrocast.screening.samples import LONGEST_HOLD, sample_holds

_HELD_DAYS = LONGEST_HOLD // DAY_MS + 1  # A reading this long before the first day may still hold.


def _holds(sensor: SensorRules, in_daily_rows: bool) -> tuple[Ints, Ints]:
    """Gives the end of each reading's hold, and the readings taken daily or less often."""
    time = sensor.time
    if sensor.is_state and not in_daily_rows:
        return np.append(time[1:], EVER), NOWHERE
    end = time + HOLD
    places, spacing = before_pauses(time)
    if len(places):
        end[places] = time[places] + np.maximum(spacing, HOLD)
        places = places[(spacing >= DAILY) | (spacing == 0)]
    if sensor.is_state:
        return np.append(time[1:], EVER), places
    if not sensor.is_probe:
        samples, until = sample_holds(time, sensor.variable.nature)
        end[samples] = np.maximum(end[samples], until)
        places = np.union1d(places, samples) if len(samples) else places
    return end, places


def _own_days(sensor: SensorRules, end: Ints, sparse: Ints, midnights: Ints) -> Ints:
    """Moves the holds of sparse readings onto whole days from their own, and gives the starts."""
    time, start = sensor.time, sensor.time.copy()
    sparse = sparse[(time[sparse] >= midnights[0]) & (time[sparse] < midnights[-1])]
    day = midnights.searchsorted(time[sparse], "right") - 1
    start[time.searchsorted(midnights[day])] = midnights[day]
    if not sensor.is_state:
        days = 1 if sensor.is_probe else (end[sparse] - time[sparse] + DAY_MS // 2) // DAY_MS
        until = np.minimum(day + np.maximum(days, 1), len(midnights) - 1)
        end[time.searchsorted(midnights[day + 1]) - 1] = midnights[until]
    return start


def _shares_rows(state: SensorRules, sensors: dict[str, SensorRules]) -> bool:
    """A state that is written on change has true times, unlike one in the rows of a daily log."""
    return any(np.array_equal(state.time, s.time) for s in sensors.values() if not s.is_state)


def hold_periods(
    sensor: SensorRules, first: date, days: int, in_daily_rows: bool = False
) -> tuple[Ints, Ints, Ints]:
    """Gives the start and end of each reading's hold, and the readings that are sparse."""
    start, (end, sparse) = sensor.time, _holds(sensor, in_daily_rows)
    if len(sparse):
        midnights = hour_edges(sensor.zone, first - timedelta(_HELD_DAYS), days + _HELD_DAYS)[::24]
        start = _own_days(sensor, end, sparse, midnights)
    np.minimum(end[:-1], start[1:], out=end[:-1])
    return start, end, sparse


def integrate(start: Ints, end: Ints, value: Floats, edges: Ints) -> tuple[Floats, Floats]:
    """Gives each slot's integral and the time held in it. Holds are in order and do not overlap."""
    first = start.searchsorted(edges)
    inside = slice(first[0], first[-1])
    slot = np.arange(len(edges) - 1).repeat(first[1:] - first[:-1])
    own = np.minimum(end[inside], edges[1:][slot]) - start[inside]
    earlier = first[:-1] - 1
    held_over = np.maximum(np.minimum(end[earlier], edges[1:]) - edges[:-1], 0) * (earlier >= 0)
    total = np.bincount(slot, own * value[inside], len(earlier)) + held_over * value[earlier]
    return total, np.add(np.bincount(slot, own, len(earlier)), held_over, dtype=float)


def _days_with(time: Ints, midnights: Ints) -> Mask:
    first = time.searchsorted(midnights)
    return first[1:] > first[:-1]


def average(
    sensors: dict[str, SensorRules], flags: dict[str, Flags], first: date, days: int
) -> History:
    """Gives the means of the readings that screening kept."""
    kept = {key: np.where(flags[key] <= LAST_KEPT, sensors[key].value, np.nan) for key in sensors}
    return average_of(sensors, kept, first, days)


def average_of(
    sensors: dict[str, SensorRules], values: dict[str, Floats], first: date, days: int
) -> History:
    """`values` has one for each reading, which is NaN where the reading does not count."""
    edges = hour_edges(next(iter(sensors.values())).zone, first, days)
    midnights = edges[::24]
    total, held = np.zeros((2, len(sensors), days * 24))
    sampled = np.zeros((len(sensors), days), bool)  # Such a day has a sparse reading of its own.
    for place, (key, sensor) in enumerate(sensors.items()):
        if not len(sensor.time):
            continue
        in_daily_rows = sensor.is_state and _shares_rows(sensor, sensors)
        value, (start, end, sparse) = values[key], hold_periods(sensor, first, days, in_daily_rows)
        kept = np.isfinite(value)
        if len(sparse):
            sampled[place] = _days_with(sensor.time[sparse[kept[sparse]]], midnights)
        if np.count_nonzero(kept) < len(kept):
            value, end = np.where(kept, value, 0), np.where(kept, end, start)
        total[place], held[place] = integrate(start, end, value, edges)
        if sensor.is_probe:  # A label is never filled in.
            held[place].reshape(days, 24)[~_days_with(sensor.time[kept], midnights)] = 0

    total, held = total.reshape(len(sensors), days, 24), held.reshape(len(sensors), days, 24)
    if states := [place for place, sensor in enumerate(sensors.values()) if sensor.is_state]:
        # A state holds without end, which must not pass for a day of data when the feed is silent.
        heard = np.any([_days_with(sensor.time, midnights) for sensor in sensors.values()], axis=0)
        held[states] *= heard[:, None]
    covered = held.sum(axis=2)
    covered[(2 * covered < midnights[1:] - midnights[:-1]) & ~sampled | (covered == 0)] = np.nan
    held[held == 0] = np.nan
    return History(
        first,
        {key: sensor.variable.unit for key, sensor in sensors.items()},
        np.ascontiguousarray((total.sum(axis=2) / covered).T),
        np.ascontiguousarray((total / held).transpose(1, 2, 0)),
    )
