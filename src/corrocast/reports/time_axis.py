"""A period along the width of a chart, with its ticks and the periods next to it."""

from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from zoneinfo import ZoneInfo

import numpy as np

from corrocast.domain.arrays import Floats, Ints
from corrocast.screening.clock import instant, local

_MINUTE_MS, _DAY_MINUTES = 60_000, 1440
_MOST_TICKS = 8  # A phone has room for the labels of half as many.
_MINUTES = (1, 2, 5, 10, 15, 30, 60, 120, 180, 360, 720, *(_DAY_MINUTES * n for n in (1, 2, 7, 14)))
_MONTHS = (1, 2, 3, 6, *(12 * years for years in (1, 2, 5, 10, 20, 50, 100, 500, 2000)))
# Within these, a zone's offset cannot push a time off the calendar.
_EARLIEST, _LATEST = (instant(date(year, 1, 1), ZoneInfo("UTC")) for year in (3, 9998))


@dataclass(frozen=True)
class TimeAxis:
    start: int  # Times are in ms since the epoch, and the end is not included.
    end: int
    zone: ZoneInfo

    @classmethod
    def of(cls, start: float, end: float, zone: ZoneInfo) -> "TimeAxis":
        """Widens a period to whole minutes, as a form shows it."""
        first = int(min(max(start, _EARLIEST), _LATEST)) // _MINUTE_MS
        last = -(-int(min(end, _LATEST)) // _MINUTE_MS)
        return cls(first * _MINUTE_MS, max(last, first + 1) * _MINUTE_MS, zone)

    @property
    def span(self) -> int:
        return self.end - self.start

    @property
    def ends(self) -> tuple[datetime, datetime]:
        return local(self.start, self.zone), local(self.end, self.zone)

    def moved(self, start_by: float, end_by: float) -> "TimeAxis":
        """Moves each end by a share of the span."""
        return self.of(self.start + start_by * self.span, self.end + end_by * self.span, self.zone)

    def percent(self, times: Ints | list[int]) -> Floats:
        shares = np.clip((np.asarray(times) - self.start) / self.span, 0, 1)
        return np.asarray(np.round(100 * shares, 2))

    def _labels(self) -> dict[datetime, str]:
        first, last = (end.replace(tzinfo=None) for end in self.ends)
        least = self.span / _MINUTE_MS / _MOST_TICKS
        if minutes := next((step for step in _MINUTES if step >= least), None):
            step, midnight = timedelta(minutes=minutes), datetime.combine(first, time())
            places = range((first - midnight) // step, (last - midnight) // step + 1)
            ticks = [midnight + place * step for place in places]
            return {t: f"{t:%H:%M}" if t.time() != time() else f"{t.day} {t:%b}" for t in ticks}
        months = next(step for step in _MONTHS if step * 30 * _DAY_MINUTES >= least)
        counted = (n for n in range(first.year * 12, last.year * 12 + 12) if not n % months)
        ticks = [datetime(month // 12, month % 12 + 1, 1) for month in counted]
        return {t: f"{t:%b %Y}" if months < 12 else str(t.year) for t in ticks}

    @property
    def ticks(self) -> list[tuple[float, str]]:
        """Gives each tick's place, as a percentage, and its label in the site's zone."""
        labels = {instant(tick, self.zone): label for tick, label in self._labels().items()}
        inside = [at for at in labels if self.start <= at <= self.end]
        return list(
            zip(self.percent(inside).tolist(), map(labels.__getitem__, inside), strict=True)
        )
