"""The hours that each sensor spent below, inside and above its control range.

Doubt works one way. A reading that screening only suspects counts when it is out of range, and
is unknown time when it is inside.
"""

from collections.abc import Iterator
from dataclasses import replace
from math import inf

import numpy as np

from corrocast.config.variable import ControlRange
from corrocast.domain.arrays import Floats, Ints, Mask
from corrocast.domain.history import History
from corrocast.domain.readings import HOUR_MS, LAST_KEPT, Flags
from corrocast.screening.averages import hold_periods, integrate
from corrocast.screening.clock import hour_edges
from corrocast.screening.limits import outside, possible
from corrocast.screening.rhythm import HOLD
from corrocast.screening.rules import SensorRules

PARTS = ("below", "inside", "above", "unknown")
# A logger is on a timer if it spends this share of its time within so many of its usual spacings.
_TIMED_SHARE, _TIMED_SPACINGS = 0.9, 1.5
_FEWEST_SPACINGS = 8  # Fewer do not show a timer.


def control_columns(key: str, target: ControlRange) -> dict[str, str | None]:
    """The range stands where a unit would, so hours counted for another range read as missing."""
    return {f"{key}/{part}": str(target) for part in PARTS}


def _bounds(sensor: SensorRules) -> tuple[Floats, Floats]:
    """Gives the least and the most that each reading may mean, or NaN if it is not evidence."""
    least, most = np.full((2, len(sensor.time)), np.nan)
    impossible = outside(sensor.value, *possible(sensor.variable))
    counted = sensor.numbers.without(impossible, sensor.stopped).place
    least[counted] = most[counted] = sensor.value[counted]
    most[np.intersect1d(sensor.saturated, counted)] = inf
    if (origin := sensor.readings.origin) is not None:
        censored = np.intersect1d(sensor.censored, counted)
        at_least = np.array([note.startswith((">", "≥")) for note in origin.notes])
        over = at_least[origin.note[censored]]
        # The bound itself is not meant: "<5" lies under a range that begins at 5.
        past = np.nextafter(sensor.value[censored], np.where(over, inf, -inf))
        least[censored], most[censored] = np.where(over, past, -inf), np.where(over, inf, past)
    return least, most


def _ends(time: Ints, end: Ints) -> Ints:
    """A logger on a timer has missed readings when it pauses, unlike one that compresses."""
    spacings = np.diff(time)
    if 2 * len(short := spacings[spacings <= HOLD]) < max(len(spacings), 2 * _FEWEST_SPACINGS):
        return end
    due = int(_TIMED_SPACINGS * np.median(short))
    timed = short[short <= due].sum() >= _TIMED_SHARE * short.sum()
    return np.minimum(end, time + due) if timed else end


def _time_within(start: Ints, end: Ints, counted: Mask, edges: Ints) -> Floats:
    if not len(start):
        return np.zeros(len(edges) - 1)
    return integrate(start, end, counted.astype(float), edges)[0]


def _running(sensor: SensorRules, edges: Ints) -> Floats:
    """Gives the time in each slot that the circuit was not stopped. Stops may overlap."""
    start, end = np.array(sorted(sensor.stops), np.int64).reshape(-1, 2).T
    end = np.maximum.accumulate(end)
    np.minimum(end[:-1], start[1:], out=end[:-1])
    return np.diff(edges) - _time_within(start, end, np.ones(len(start), bool), edges)


def _hours(
    sensor: SensorRules, flags: Flags, target: ControlRange, like: History
) -> Iterator[Floats]:
    """Gives the hours of each of `PARTS` in each slot."""
    (low, high), (least, most) = target.ends, _bounds(sensor)
    edges = hour_edges(sensor.zone, like.first_day, len(like))
    believed = flags <= LAST_KEPT
    inside = believed & (np.maximum(least, sensor.variable.limits[0]) >= low) & (most <= high)
    start = end = sensor.time
    if len(sensor.time):
        start, end, _ = hold_periods(sensor, like.first_day, len(like))
        end = _ends(sensor.time, end)
    left = _running(sensor, edges)
    below, above = (_time_within(start, end, out, edges) for out in (most < low, least > high))
    below = np.minimum(below, left)
    above = np.minimum(above, left - below)
    within = np.minimum(_time_within(start, end, inside, edges), left - below - above)
    for time in (below, within, above, left - below - within - above):
        yield time / HOUR_MS


def with_control(
    history: History, sensors: dict[str, SensorRules], flags: dict[str, Flags]
) -> History:
    """Adds the hourly `control_columns` of each sensor that has a target."""
    units, hours = dict(history.units), []
    for key, sensor in sensors.items():
        if target := sensor.variable.target:
            units |= control_columns(key, target)
            hours += [part.reshape(-1, 24) for part in _hours(sensor, flags[key], target, history)]
    if not hours:
        return history
    daily = np.column_stack((history.daily, np.full((len(history), len(hours)), np.nan)))
    return replace(history, units=units, daily=daily, hourly=np.dstack((history.hourly, *hours)))
