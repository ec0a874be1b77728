"""A circuit's flags, reduced month by month, so that a night need not read old months again."""

from collections.abc import Iterator
from datetime import date, timedelta
from math import isfinite

import numpy as np

from corrocast.domain.arrays import Ints
from corrocast.domain.readings import EVER, HOUR_MS, LAST_KEPT, Flag, Flags
from corrocast.records.memo import Months, Pulse, SensorMonth, Spell
from corrocast.screening.clock import midnights, month_of
from corrocast.screening.episodes import where
from corrocast.screening.rhythm import usual_spacing
from corrocast.screening.rules import FIRST_STAMP, SensorRules

SPELL_BREAK = 36 * HOUR_MS  # so that a daily reading's faults run on as one spell
FAULTS = (Flag.STATUS, Flag.NEGATIVE, Flag.IMPOSSIBLE, Flag.STUCK, Flag.SPIKE, Flag.DEAD)
_IS_SOUND = ~np.isin(np.arange(len(Flag)), (*FAULTS, Flag.FUTURE))
_MARKS = 20  # per flag and month


def _number(value: float) -> float | None:
    return float(value) if isfinite(value) else None


def _source(sensor: SensorRules, place: int) -> tuple[str, int, str]:
    if (origin := sensor.readings.origin) is None:
        return "", 0, ""
    return (
        origin.files[origin.file[place]],
        int(origin.line[place]),
        origin.notes[origin.note[place]],
    )


def _spells(sensor: SensorRules, flag: int, places: Ints) -> Iterator[Spell]:
    time = sensor.time[places]
    value = sensor.shown(flag)[places]
    starts = where(np.diff(time, prepend=-EVER) > SPELL_BREAK)
    stops = [*starts[1:].tolist(), len(places)]
    lows, highs = np.fmin.reduceat(value, starts), np.fmax.reduceat(value, starts)
    for start, stop, low, high in zip(starts.tolist(), stops, lows, highs, strict=True):
        when = int(time[start]), int(time[stop - 1])
        file, line, note = _source(sensor, places[start])
        yield Spell(flag, *when, stop - start, _number(low), _number(high), file, line, note)


def _pulse(sensor: SensorRules, flags: Flags, start: int, stop: int) -> Pulse | None:
    time = sensor.time
    if not len(real := where(flags[start:stop] != Flag.FUTURE)) or time[start] < FIRST_STAMP:
        return None
    last = start + int(real[-1])
    spacing = int(usual_spacing(time[: last + 1], np.array([last]))[0])
    return Pulse(int(time[last]), int(flags[last]), _source(sensor, last)[0], spacing)


def _sensor_month(sensor: SensorRules, flags: Flags, days: Ints) -> SensorMonth:
    """`days` are the indices at which the month's days start, and at which it ends."""
    start, stop = int(days[0]), int(days[-1])
    flagged = start + where(flags[start:stop] != 0)
    set_aside = flagged[flags[flagged] > LAST_KEPT]
    spells: list[Spell] = []
    marks: list[tuple[int, float | None, int]] = []
    for flag in where(np.bincount(flags[flagged]) > 0).tolist():
        places = flagged[flags[flagged] == flag]
        spells += _spells(sensor, flag, places)
        sample = places[:: -(-len(places) // _MARKS)]
        values = map(_number, sensor.shown(flag)[sample].tolist())
        marks += [(at, v, flag) for at, v in zip(sensor.time[sample].tolist(), values, strict=True)]
    sound = where(_IS_SOUND[flags[start:stop]])
    last = np.nan if flags[stop - 1] == Flag.FUTURE else sensor.readings.value[stop - 1]
    return SensorMonth(
        readings=np.diff(days).tolist(),
        kept=np.diff(days - set_aside.searchsorted(days)).tolist(),
        spells=spells,
        marks=marks,
        last=(int(sensor.time[stop - 1]), _number(last)),
        pulse=_pulse(sensor, flags, start, stop),
        last_sound=int(sensor.time[start + sound[-1]]) if len(sound) else None,
    )


def month_edges(sensors: dict[str, SensorRules], since: int) -> Iterator[tuple[str, Ints]]:
    """Each local month that has a reading from then on, with its midnights."""
    zone = next(iter(sensors.values())).zone
    while ahead := [
        int(sensor.time[first])
        for sensor in sensors.values()
        if (first := sensor.time.searchsorted(since)) < len(sensor.time)
    ]:
        month = month_of(min(ahead), zone)
        following = (month + timedelta(31)).replace(day=1)
        edges = midnights(zone, month, (following - month).days)
        # A stamp beyond the calendar counts in the last month that the calendar has.
        edges[0], edges[-1] = min(edges[0], *ahead), edges[-1] if min(ahead) < edges[-1] else EVER
        yield month_name(month), edges
        since = int(edges[-1])


def month_name(day: date) -> str:
    return day.isoformat()[:7]


def summarise(
    sensors: dict[str, SensorRules], flags: dict[str, Flags], since: int = -EVER
) -> Months:
    months: Months = {}
    for month, edges in month_edges(sensors, since):
        days = {key: sensor.time.searchsorted(edges) for key, sensor in sensors.items()}
        months[month] = {
            key: _sensor_month(sensor, flags[key], days[key])
            for key, sensor in sensors.items()
            if days[key][0] < days[key][-1]
        }
    return months


def of_sensor(months: Months, key: str) -> dict[str, SensorMonth]:
    return {name: month[key] for name, month in months.items() if key in month}
