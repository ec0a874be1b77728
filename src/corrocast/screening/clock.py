"""Local days and hours as instants, in milliseconds since the epoch."""

from datetime import UTC, date, datetime, time, timedelta
from functools import lru_cache
from zoneinfo import ZoneInfo

import numpy as np

from corrocast.domain.arrays import Ints
from corrocast.domain.readings import DAY_MS, HOUR_MS

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MS = timedelta(milliseconds=1)
_EARLIEST, _LATEST = ((datetime(year, 1, 1, tzinfo=UTC) - _EPOCH) // _MS for year in (2, 9999))


def instant(moment: datetime | date, zone: ZoneInfo) -> int:
    """A date stands for its start, and a time without an offset is local."""
    if not isinstance(moment, datetime):
        moment = datetime.combine(moment, time())
    return ((moment if moment.tzinfo else moment.replace(tzinfo=zone)) - _EPOCH) // _MS


def end_of(moment: datetime | date, zone: ZoneInfo) -> int:
    """Gives the first instant after a time, or after the whole of a date."""
    if isinstance(moment, datetime):
        return instant(moment, zone) + 1
    return instant(min(moment, date.max - timedelta(1)) + timedelta(1), zone)


def local(stamp: int, zone: ZoneInfo) -> datetime:
    return (_EPOCH + _MS * min(max(int(stamp), _EARLIEST), _LATEST)).astimezone(zone)


def midnights(zone: ZoneInfo, first: date, days: int) -> Ints:
    """Gives the start of each day, and the end of the last."""
    return np.array([instant(first + timedelta(day), zone) for day in range(days + 1)], np.int64)


@lru_cache(maxsize=16)
def hour_edges(zone: ZoneInfo, first: date, days: int) -> Ints:
    """Gives 24 slots a day. An hour that clocks skip is empty, and one they repeat is double."""
    starts = midnights(zone, first, days)
    edges = starts[:-1, None] + np.arange(24) * HOUR_MS
    for day in np.flatnonzero(np.diff(starts) != DAY_MS):
        changed = first + timedelta(int(day))
        edges[day] = [instant(datetime.combine(changed, time(hour)), zone) for hour in range(24)]
    rising: Ints = np.minimum.accumulate(np.append(edges, starts[-1])[::-1])[::-1].copy()
    rising.flags.writeable = False
    return rising
