"""From readings to features, for the nightly flow, `predict` and the service alike."""

from datetime import date, timedelta
from zoneinfo import ZoneInfo

import numpy as np

from corrocast.config.circuit import Circuit
from corrocast.domain.history import History
from corrocast.domain.readings import EVER, Flag, Flags, Readings
from corrocast.screening.averages import average
from corrocast.screening.clock import local
from corrocast.screening.episodes import where
from corrocast.screening.indices import Indices
from corrocast.screening.rules import FIRST_STAMP, SensorRules, circuit_rules, in_the_future

NEVER = date(1970, 1, 1)  # This is the first day of a history that has none.
# A clock that was reset gives a day or two of stamps, years before the rest.
_STRAY_DAYS, _STRAY_GAP_DAYS = 2, 366
_FUTURE = int(Flag.FUTURE)


def up_to(readings: dict[str, Readings], end: int) -> tuple[dict[str, Readings], int]:
    """Gives the readings that count on a night, and the time of the first that must wait."""
    counted, waiting = {}, EVER
    for key, series in readings.items():
        counts = series.time < end
        counts[in_the_future(series, EVER)] = True  # A false stamp is flagged, not waited for.
        counted[key] = series if counts.all() else series.take(counts)
        waiting = min(waiting, int(series.time[~counts].min(initial=EVER)))
    return counted, waiting


def screen(
    circuit: Circuit, zone: ZoneInfo, readings: dict[str, Readings], now: int
) -> dict[str, Flags]:
    """Gives a flag for each reading, for every variable of the circuit."""
    return flags_of(circuit_rules(circuit, zone, readings, now))


def build_history(
    circuit: Circuit,
    zone: ZoneInfo,
    readings: dict[str, Readings],
    flags: dict[str, Flags] | None = None,
    now: int | None = None,
) -> History:
    """The history runs from the first day with a reading to the last."""
    sensors = circuit_rules(circuit, zone, readings, EVER if now is None else now)
    return without_strays(history_of(sensors, flags_of(sensors) if flags is None else flags))


def flags_of(sensors: dict[str, SensorRules]) -> dict[str, Flags]:
    return {key: sensor.flags() for key, sensor in sensors.items()}


def history_of(sensors: dict[str, SensorRules], flags: dict[str, Flags]) -> History:
    """Gives the means of the sensors and probes, and then the indices that they allow."""
    indices = Indices.of({key: sensor.variable for key, sensor in sensors.items()})
    return indices.added_to(_means(sensors, flags))


def _means(sensors: dict[str, SensorRules], flags: dict[str, Flags]) -> History:
    """They cover the days that have a reading whose stamp can be believed."""
    earliest, latest = EVER, -EVER
    for key, sensor in sensors.items():
        if not len(time := sensor.time):
            continue
        if time[0] < FIRST_STAMP or _FUTURE in (flags[key][0], flags[key][-1]):
            time = time[(time >= FIRST_STAMP) & (flags[key] != _FUTURE)]
        if len(time):
            earliest, latest = min(earliest, time[0]), max(latest, time[-1])
    if latest < earliest:
        return average(sensors, flags, NEVER, 0)
    zone = next(iter(sensors.values())).zone
    first = local(earliest, zone).date()
    return average(sensors, flags, first, (local(latest, zone).date() - first).days + 1)


def without_strays(history: History) -> History:
    """Drops a day or two of values that lie over a year before the rest."""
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
