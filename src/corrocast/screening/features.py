"""From readings to features, for the nightly flow, `predict` and the service alike."""

from collections.abc import Iterator
from datetime import date, timedelta
from zoneinfo import ZoneInfo

import numpy as np

from corrocast.config.circuit import Circuit
from corrocast.domain.history import WINDOW_DAYS, History
from corrocast.domain.readings import EVER, Flag, Flags, Readings
from corrocast.screening.averages import average
from corrocast.screening.clock import end_of, instant, local
from corrocast.screening.episodes import LOOK_AHEAD, LOOK_BACK, where
from corrocast.screening.rules import FIRST_STAMP, SensorRules, circuit_rules

NEVER = date(1970, 1, 1)  # the first day of a history that has none
_STRAY_DAYS, _STRAY_GAP_DAYS = 2, 366
_FUTURE = int(Flag.FUTURE)


def screen(
    circuit: Circuit, zone: ZoneInfo, readings: dict[str, Readings], now: int
) -> dict[str, Flags]:
    """A flag for each reading, for every variable of the circuit."""
    return flags_of(circuit_rules(circuit, zone, readings, now))


def build_history(
    circuit: Circuit,
    zone: ZoneInfo,
    readings: dict[str, Readings],
    flags: dict[str, Flags] | None = None,
    now: int | None = None,
) -> History:
    """From the first day with a reading to the last."""
    sensors = circuit_rules(circuit, zone, readings, EVER if now is None else now)
    return without_strays(history_of(sensors, flags_of(sensors) if flags is None else flags))


def windows(
    circuit: Circuit,
    zone: ZoneInfo,
    readings: dict[str, Readings],
    days: list[date],
    now: int = EVER,
) -> list[History]:
    """Each day's window, as a night that had readings only to that day's end would build it."""
    return [window for window, _, _ in evenings(circuit, zone, readings, days, now)]


def evenings(
    circuit: Circuit,
    zone: ZoneInfo,
    readings: dict[str, Readings],
    days: list[date],
    now: int = EVER,
) -> Iterator[tuple[History, dict[str, Readings], dict[str, Flags]]]:
    """Each day's window, with the readings of the window's days and their flags as of then."""
    known = {}
    if len(days) > 1:  # long states are found once, so that a day needs only its own months
        known = {key: t.episodes for key, t in circuit_rules(circuit, zone, readings, now).items()}
    for day in days:
        end = end_of(day, zone)
        since = end - LOOK_AHEAD if known else -EVER
        seen = {key: _with_previous(all_, since - LOOK_BACK, end) for key, all_ in readings.items()}
        sensors = circuit_rules(circuit, zone, seen, now, known, since)
        flags, first = flags_of(sensors), day - timedelta(WINDOW_DAYS - 1)
        start = instant(first, zone)
        own = {key: slice(sensor.time.searchsorted(start), None) for key, sensor in sensors.items()}
        yield (
            average(sensors, flags, first, WINDOW_DAYS),
            {key: sensors[key].readings.take(part) for key, part in own.items()},
            {key: flags[key][part] for key, part in own.items()},
        )


def _with_previous(readings: Readings, start: int, end: int) -> Readings:
    first, stop = readings.time.searchsorted((start, end)).tolist()
    return readings.take(slice(max(first - 1, 0), stop))


def flags_of(sensors: dict[str, SensorRules]) -> dict[str, Flags]:
    return {key: sensor.flags() for key, sensor in sensors.items()}


def history_of(
    sensors: dict[str, SensorRules], flags: dict[str, Flags], first: date | None = None
) -> History:
    """To the last day with a reading whose stamp can be believed."""
    earliest, latest = EVER, -EVER
    for key, sensor in sensors.items():
        if not len(time := sensor.time):
            continue
        if time[0] < FIRST_STAMP or _FUTURE in (flags[key][0], flags[key][-1]):
            time = time[(time >= FIRST_STAMP) & (flags[key] != _FUTURE)]
        if len(time):
            earliest, latest = min(earliest, time[0]), max(latest, time[-1])
    if latest < earliest:
        return average(sensors, flags, first or NEVER, 0)
    zone = next(iter(sensors.values())).zone
    first = first or local(earliest, zone).date()
    return average(sensors, flags, first, max((local(latest, zone).date() - first).days + 1, 0))


def without_strays(history: History) -> History:
    """Drops a day or two of values that lie over a year before the rest: a clock that was reset."""
    if len(history) <= _STRAY_GAP_DAYS:
        return history
    days, first = where(history.has_values), 0
    for after in (where(np.diff(days) > _STRAY_GAP_DAYS) + 1).tolist():
        if after - first > _STRAY_DAYS:
            break
        first = after
    if not first:
        return history
    return history.between(history.first_day + timedelta(int(days[first])), history.last_day)
