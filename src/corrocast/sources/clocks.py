"""Turns wall-clock times into UTC, across autumn's repeated hour and spring's skipped one."""

from collections.abc import Iterator
from datetime import UTC, timedelta
from zoneinfo import ZoneInfo

import numpy as np

from corrocast.domain.arrays import Ints, Mask
from corrocast.domain.readings import DAY_MS
from corrocast.sources.stamps import EPOCH, Stamps

MINUTE_MS = 60_000


class Clock:
    """Looks a zone's offset up once a day, and once a minute on the days when it changes."""

    def __init__(self, zone: ZoneInfo) -> None:
        self._zone = zone
        self._known: dict[tuple[int, int], int] = {}

    def _offsets(self, walls: Ints, fold: int) -> Ints:
        for wall in walls.tolist():
            if (wall, fold) not in self._known:
                moment = (EPOCH + timedelta(milliseconds=wall)).replace(fold=fold)
                offset = self._zone.utcoffset(moment) or timedelta()
                self._known[wall, fold] = offset // timedelta(milliseconds=1)
        return np.array([self._known[wall, fold] for wall in walls.tolist()], np.int64)

    def to_utc(self, stamps: Stamps) -> tuple[Ints, Mask]:
        """Converts one tag's stamps, in the file's order, and marks those in a skipped hour.

        Those are read as if the clock had not yet been put forward.
        """
        wall, skipped = stamps.time, np.zeros(len(stamps.time), bool)
        if not stamps.local.any():
            return wall, skipped
        first = int(wall.min()) // DAY_MS
        day = wall // DAY_MS - first
        present = np.flatnonzero(counts := np.bincount(day))
        morning, evening = np.zeros((2, len(counts)), np.int64)
        morning[present] = self._offsets((present + first) * DAY_MS, 0)
        evening[present] = self._offsets((present + first + 1) * DAY_MS - 1, 1)
        utc = wall - morning[day] * stamps.local
        rows = np.flatnonzero((morning != evening)[day] & stamps.local)
        minutes, which = np.unique(wall[rows] // MINUTE_MS * MINUTE_MS, return_inverse=True)
        early, late = (self._offsets(minutes, fold)[which] for fold in (0, 1))
        utc[rows] = wall[rows] - early
        skipped[rows] = early < late
        twice, shift = rows[early > late], (early - late)[early > late]
        for night in np.unique(day[twice]):
            hour = day[twice] == night
            around = rows[(day[rows] == night) & (early <= late)]
            second = _second_pass(wall, twice[hour], around)
            utc[twice[hour][second]] += shift[hour][second]
        return utc, skipped


def clocks_put_back(zone: ZoneInfo, days: Ints) -> Iterator[tuple[int, int]]:
    """Gives each moment within those UTC days at which the clock goes back, and by how many ms."""

    def offset(time: int) -> int:
        moment = (EPOCH + timedelta(milliseconds=time)).replace(tzinfo=UTC).astimezone(zone)
        return (moment.utcoffset() or timedelta()) // timedelta(milliseconds=1)

    for start in (days * DAY_MS).tolist():
        if (shift := (early := offset(start - 1)) - offset(start + DAY_MS - 1)) > 0:
            minutes = range(start, start + DAY_MS, MINUTE_MS)
            yield next(minute for minute in minutes if offset(minute) != early), shift


def _second_pass(wall: Ints, rows: Ints, around: Ints) -> Mask:
    """Marks the readings of the repeated hour that were taken after the clock went back."""
    outside = np.sign(np.diff(wall[around]))
    backwards = outside.sum() < 0 if outside.any() else wall[0] > wall[-1]
    step = -1 if backwards else 1
    hour, second = wall[rows][::step], np.zeros(len(rows), bool)
    in_order = (outside * step >= 0).all() and rows[-1] - rows[0] < len(rows)
    back = np.flatnonzero(np.diff(hour) < 0)
    first_seen = np.unique(hour, return_index=True)[1]
    if in_order and len(back) == 1:
        second[back[0] + 1 :] = True
    elif len(first_seen) < len(hour):
        second[:] = True
        second[first_seen] = False
    elif in_order and not len(back):  # The export begins in the hour and runs straight on.
        second[:] = wall.min() == hour[0] and wall.max() > hour[-1]
    return second[::step]
