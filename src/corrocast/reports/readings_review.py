"""The readings around a circuit's finding, with the other sensors for context."""

from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

import pyarrow.compute as pc

from corrocast.config.site import Site
from corrocast.domain.readings import DAY_MS, HOUR_MS
from corrocast.records.screening import Screening
from corrocast.reports.lanes import Lane, as_written, flag_words
from corrocast.reports.stored_readings import naming_damage, readings_between
from corrocast.reports.time_axis import TimeAxis
from corrocast.screening.clock import instant, local
from corrocast.screening.episodes import Period
from corrocast.screening.rules import FIRST_STAMP
from corrocast.storage.layout import Layout
from corrocast.storage.screenings import Flagged, flags_between, load_basis

LISTED = 50  # The flagged readings are listed this many at a time.
_AROUND = 72  # This many readings on each side show what is usual for a sensor.
_LEAST_AROUND, _MOST_AROUND = 3 * HOUR_MS, 365 * DAY_MS
_FOCUS_HEIGHT, _CONTEXT_HEIGHT, _EMPTY_HEIGHT = 240, 84, 24  # These are in pixels.


def whole_history(site: Site, layout: Layout, screening: Screening) -> TimeAxis:
    """A false stamp, of a clock that was never set or ran ahead, does not stretch it."""
    columns, basis = screening.columns.values(), load_basis(layout, screening.subject)
    firsts = [instant(column.first, site.zone) for column in columns if column.first]
    start = min((first for first in firsts if first >= FIRST_STAMP), default=FIRST_STAMP)
    end = basis.newest if basis and basis.newest >= start else instant(site.today(), site.zone)
    return TimeAxis.of(start, end + 1, site.zone)


def around(period: Period, screening: Screening, sensor: str, whole: TimeAxis) -> TimeAxis:
    """Gives a period with room on both sides, but little of it beyond the stored history."""
    (start, end), column = period, screening.columns.get(sensor)
    spacing = 60_000 * ((column and column.minutes_apart) or 0)
    room = max(min(_AROUND * spacing, _MOST_AROUND), _LEAST_AROUND, (end - start) / 2)
    first, last = max(start - room, min(start, whole.start)), min(end + room, max(end, whole.end))
    margin = max(last - first, _LEAST_AROUND) / 50
    return TimeAxis.of(first - margin, last + margin, whole.zone)


@dataclass(frozen=True)
class FlaggedReading:
    time: datetime
    value: str  # This is as the file has it, before any change of unit.
    flag: str
    tone: str
    file: str
    line: int


@dataclass(frozen=True)
class FlaggedList:
    rows: list[FlaggedReading]
    before: int  # This many of the period's come before these rows.
    total: int
    next: datetime | None


@dataclass(frozen=True)
class ReadingsReview:
    site: Site
    layout: Layout
    circuit: str
    focus: str  # This sensor comes first, and large.
    axis: TimeAxis
    fits_flagged: bool

    @cached_property
    def _read(self) -> tuple[Flagged, bool]:
        axis = self.axis
        return readings_between(self.site, self.layout, self.circuit, axis.start, axis.end)

    @cached_property
    def lanes(self) -> list[Lane]:
        circuit, lanes = self.site.circuits[self.circuit], []
        for key in dict.fromkeys([self.focus, *circuit.probes_by_key, *circuit.variables]):
            flagged, fits = self._read[0][key], self.fits_flagged and key == self.focus
            height = _CONTEXT_HEIGHT if len(flagged[1]) else _EMPTY_HEIGHT
            height = _FOCUS_HEIGHT if key == self.focus else height
            lanes.append(Lane.of(key, circuit.variables[key], flagged, self.axis, height, fits))
        return lanes

    @property
    def is_thinned(self) -> bool:
        return self._read[1] or any(lane.is_thinned for lane in self.lanes)

    @naming_damage()
    def flagged(self, first: int) -> FlaggedList:
        """Lists the focus's flagged readings from a time on, or all of them if they are few."""
        own = pc.field("sensor") == self.focus
        every = flags_between(self.layout, self.circuit, self.axis.start, self.axis.end)
        times = every.filter(own).to_table(["time"])["time"].to_numpy()
        before = int(times.searchsorted(first)) if len(times) > LISTED else 0
        before = before if before < len(times) else 0
        if not len(listed := times[before : before + LISTED].tolist()):
            return FlaggedList([], 0, 0, None)
        chosen = flags_between(self.layout, self.circuit, listed[0], listed[-1] + 1).filter(own)
        rows = [
            FlaggedReading(
                local(row["time"], self.site.zone),
                as_written(row["value"], row["note"]),
                *flag_words(row["flag"]),
                row["file"],
                row["line"],
            )
            for row in chosen.to_table().to_pylist()
        ]
        following = [local(time, self.site.zone) for time in times[before + LISTED :][:1]]
        return FlaggedList(rows, before, len(times), next(iter(following), None))
