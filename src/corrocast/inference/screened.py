"""A question's own readings get the same screening and averaging as stored ones."""

from collections.abc import Iterable
from datetime import date
from itertools import compress
from time import time
from zoneinfo import ZoneInfo

import numpy as np

from corrocast.config.circuit import Circuit
from corrocast.config.spec import ProblemKind
from corrocast.domain.arrays import Ints
from corrocast.domain.errors import InvalidInput
from corrocast.domain.history import RATE
from corrocast.domain.readings import EVER, LAST_KEPT, Flag, Flags, Readings
from corrocast.plurals import count
from corrocast.screening.clock import end_of, hour_edges, instant
from corrocast.screening.features import build_history, screen


def set_aside(
    readings: dict[str, Readings], flags: dict[str, Flags], start: int = -EVER, end: int = EVER
) -> list[str]:
    """Gives a warning for each sensor that lost readings."""
    warnings = []
    for key, series in readings.items():
        found = flags[key][slice(*series.time.searchsorted((start, end)))]
        if len(found := found[found > LAST_KEPT]):
            reasons = (Flag(flag).name.lower().replace("_", " ") for flag in np.unique(found))
            lost = count(len(found), "reading")
            warnings.append(f"{key}: {lost} set aside ({', '.join(reasons)})")
    return warnings


def _per_day(times: Iterable[Ints], midnights: Ints) -> Ints:
    before = sum((stamps.searchsorted(midnights) for stamps in times), midnights * 0)
    return before[1:] - before[:-1]


class Screened:
    # Nothing here is a `cached_property`: on Python 3.11 all instances share its lock, so a
    # small request would wait for a large one.
    def __init__(
        self, kind: ProblemKind, circuit: Circuit, zone: ZoneInfo, readings: dict[str, Readings]
    ) -> None:
        if kind == "sensor":  # Its answer is the same with a probe and without.
            readings = {key: series for key, series in readings.items() if key != RATE}
        self.circuit, self.zone, self.readings = circuit, zone, readings
        self.now = int(time() * 1000)
        self.flags = screen(circuit, zone, readings, self.now)
        self.history = build_history(circuit, zone, readings, self.flags, self.now)
        midnights = hour_edges(zone, self.history.first_day, len(self.history))[::24]
        kept = (series.time[self.flags[key] <= LAST_KEPT] for key, series in readings.items())
        self.counts = _per_day((series.time for series in readings.values()), midnights)
        self.kept_counts = _per_day(kept, midnights)
        self.days = list(compress(self.history.days, self.counts))  # These have a reading.

    def usable_days(self) -> list[date]:
        """Gives the days with a reading that screening kept, or raises InvalidInput if none has."""
        if not (days := list(compress(self.history.days, self.kept_counts))):
            causes = set_aside(self.readings, self.flags)
            raise InvalidInput(f"readings: {'; '.join(causes) or 'no sensor has a value'}")
        return days

    @property
    def warnings(self) -> list[str]:
        total = sum(len(series.time) for series in self.readings.values())
        if not (stray := total - int(self.counts.sum())):
            return []
        return [f"readings stamped in the future, or years before the rest, are ignored: {stray}"]

    def set_aside(self, first: date, last: date) -> list[str]:
        start, end = instant(first, self.zone), end_of(last, self.zone)
        return set_aside(self.readings, self.flags, start, end)
