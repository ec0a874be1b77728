"""A circuit as its instruments read it, which is what a verdict must see.

Suspicion keeps a reading out of training, but not out of this history. Only a person's ruling, a
bad status, an impossible value or stamp, or the neighbours of a lone spike do that.
"""

import numpy as np

from corrocast.domain.arrays import Floats
from corrocast.domain.history import History, flag_key
from corrocast.domain.readings import Flag, Flags
from corrocast.domain.units import convert
from corrocast.screening.averages import average_of
from corrocast.screening.clock import hour_edges
from corrocast.screening.collapse import creeping
from corrocast.screening.control import with_control
from corrocast.screening.episodes import during, periods
from corrocast.screening.flatline import stuck_periods
from corrocast.screening.limits import outside, possible
from corrocast.screening.rules import SensorRules


def _values(sensor: SensorRules) -> Floats:
    value = sensor.slope(sensor.numbers) if sensor.cumulative and sensor.stops else sensor.value
    counted = sensor.numbers.without(outside(value, *possible(sensor.variable)), sensor.lone).place
    read = np.full(len(value), np.nan)
    read[counted] = value[counted]
    for step in sensor.episodes if sensor.is_probe and not sensor.cumulative else ():
        if step.cause == "unit":
            # Until a person settles the unit, the probe may be reading the higher of the two.
            held = during(sensor.time, [(step.start, step.end)])
            read[held] = np.maximum(read[held], convert(read[held], *step.units[::-1]))
    return read


def _flag_by_hour(sensor: SensorRules, flags: Flags, like: History) -> Floats:
    """An hour has the flag of its last reading, or of the day's first if that is still to come."""
    flags = flags.copy()
    flags[np.setdiff1d(sensor.lone, sensor.wild)] = Flag.GOOD
    # A cleaning does not excuse a probe that had failed before it.
    dead = periods(episode for episode in sensor.episodes if episode.cause == "dead")
    for fault, spans in ((Flag.DEAD, dead), (Flag.STUCK, stuck_periods(sensor.episodes))):
        failed = during(sensor.time, spans)
        flags[failed[flags[failed] == Flag.CLEANING]] = fault
    if sensor.cumulative:
        crept = during(sensor.time, periods(creeping(sensor.numbers.without(sensor.spike))))
        flags[crept[flags[crept] == Flag.GOOD]] = Flag.DEAD
    if (origin := sensor.readings.origin) is not None:
        at_least = np.array([note.startswith((">", "≥")) for note in origin.notes])
        flags[at_least[origin.note] & (flags == Flag.CENSORED)] = Flag.SATURATED
    before = sensor.time.searchsorted(hour_edges(sensor.zone, like.first_day, len(like)))
    last, first = before[1:].reshape(-1, 24) - 1, before[:-1:24, None]
    places = np.where(first <= last[:, -1:], np.maximum(last, first), last)
    return np.append(flags, Flag.GOOD)[places].astype(float)


def history_as_read(
    sensors: dict[str, SensorRules], flags: dict[str, Flags], like: History
) -> History:
    """It covers the days of the screened history `like`."""
    values = {key: _values(sensor) for key, sensor in sensors.items()}
    read = with_control(average_of(sensors, values, like.first_day, len(like)), sensors, flags)
    probes = [key for key, sensor in sensors.items() if sensor.is_probe]
    return History(
        like.first_day,
        read.units | dict.fromkeys(map(flag_key, probes)),
        np.column_stack((read.daily, np.full((len(like), len(probes)), np.nan))),
        np.dstack(
            (read.hourly, *(_flag_by_hour(sensors[key], flags[key], like) for key in probes))
        ),
    )
