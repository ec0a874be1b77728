"""Where a night takes up the screening of a circuit, and what it carries over to do so."""

from dataclasses import replace
from zoneinfo import ZoneInfo

import numpy as np

from corrocast.domain.history import History
from corrocast.domain.readings import EVER, Readings
from corrocast.records.memo import Episode, Memo, Months
from corrocast.screening.clock import instant, month_of
from corrocast.screening.episodes import LOOK_AHEAD
from corrocast.screening.flatline import stuck_periods
from corrocast.screening.months import of_sensor
from corrocast.screening.rules import in_the_future


def first_change(memo: Memo, revisions: dict[str, str], end: int) -> int | None:
    """The earliest time at which the readings that count may differ from the memo's."""
    months = {month for month, _ in revisions.items() ^ memo.revisions.items()}
    changes = [int(np.datetime64(month, "ms").astype(np.int64)) for month in months]
    if end <= memo.newest:  # an earlier night than the last
        changes.append(end)
    if memo.waiting < end:
        changes.append(memo.waiting)
    if memo.unfinished < EVER:
        changes.append(memo.unfinished)
    return min(changes, default=None)


def resume_at(change: int, history: History | None, zone: ZoneInfo) -> int:
    """The start of the first local month that a change can reach back to; -EVER for all of it."""
    if not history:
        return -EVER
    # A hold may outlast the history's end, and shows only once later readings extend it.
    change = min(change, instant(history.last_day, zone))
    month = month_of(change - LOOK_AHEAD, zone)
    return instant(month, zone) if month > history.first_day else -EVER


def first_retraction(memo: Memo, episodes: dict[str, list[Episode]], since: int) -> int | None:
    """A second rest at an end of its range shows that a sensor was not stuck at the first."""
    starts: set[int] = set()
    for key, found in episodes.items():
        was, now = ({at for at, _ in stuck_periods(e)} for e in (memo.episodes.get(key, []), found))
        starts |= was ^ now
    return min((start for start in starts if start < since), default=None)


def up_to(readings: Readings, end: int) -> tuple[Readings, int]:
    """Those that count on a night, with any false future stamps; and the first that must wait."""
    counts = readings.time < end
    if counts.all():
        return readings, EVER
    counts[in_the_future(readings, EVER)] = True
    return readings.take(counts), int(readings.time[~counts].min(initial=EVER))


def with_previous(readings: Readings, months: Months, key: str, start: int) -> Readings:
    """Led by the last reading before `start`, a month's first instant: a state may still hold."""
    earlier = [month.last for month in of_sensor(months, key).values() if month.last[0] < start]
    if not earlier:
        return readings
    time, value = earlier[-1]
    if (origin := readings.origin) is not None:
        origin = replace(
            origin,
            files=[*origin.files, ""],
            received=np.append(origin.received, EVER),
            file=np.insert(origin.file, 0, len(origin.files)),
            line=np.insert(origin.line, 0, 0),
            note=np.insert(origin.note, 0, 0),
        )
    values = np.insert(readings.value, 0, np.nan if value is None else value)
    return Readings(np.insert(readings.time, 0, time), values, origin)


def spliced(earlier: History, later: History) -> History:
    whole = earlier.between(earlier.first_day, later.last_day)
    whole.daily[-len(later) :], whole.hourly[-len(later) :] = later.daily, later.hourly
    return whole
