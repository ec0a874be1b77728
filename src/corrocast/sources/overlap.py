"""Decides how far back a night's fetch reaches, and what in it is news to the store."""

from collections.abc import Collection
from dataclasses import dataclass, field

import numpy as np

from corrocast.domain.arrays import Ints, Mask
from corrocast.domain.readings import DAY_MS, EVER
from corrocast.sources.deliveries import Series, joined
from corrocast.sources.month_files import month_edges
from corrocast.sources.months import MonthWriter, live

_STRAY_STAMPS = 10  # Fewer wrongly dated rows than this cannot move the mark.
_AWAITED = 92 * DAY_MS  # A column that has been silent for longer is taken to be out of service.
# Across a longer gap in what a database gives, it has purged its history rather than corrected it.
_LONGEST_DELETION = 35 * DAY_MS


def mark(months: MonthWriter, columns: list[str], now: int) -> int | None:
    """Gives the time up to which every column that is in service has been stored.

    One collector may be down while the others go on, and fill its gap when it is back.
    """
    newest, recent = dict[str, Ints](), np.empty(0, np.int64)
    for month in months.backwards_from(now):
        end = month_edges(month)[1]
        full = len(recent) == _STRAY_STAMPS
        if full and (end < recent[0] - _AWAITED or len(newest) == len(columns)):
            break
        for column in columns:
            times = months.stored_in(month, column).time
            times = times[(times <= now) & (np.diff(times, append=EVER) > 0)]
            if len(times := times[-_STRAY_STAMPS:]):
                newest.setdefault(column, times[-1])
                recent = np.union1d(recent, times)[-_STRAY_STAMPS:]
    if not len(recent):
        return None
    return int(min([recent[0], *(at for at in newest.values() if at >= recent[0] - _AWAITED)]))


def _says(stored: Series, new: Series) -> Mask:
    return stored.at(new.time).same_as(new) if len(stored.time) else np.zeros(len(new.time), bool)


@dataclass
class Overlap:
    """Holds one fetch's pieces against the stored readings of its source."""

    months: MonthWriter
    withdrawn: Collection[int]
    barred: list[int]  # What these withdrawn fetches gave is not taken in again.
    fetched: list[int]  # Only what a database gave can have been deleted in it.
    start: int  # From this time on, the query gives every row that there is.
    is_history: bool  # Its first reading may lie where the database has purged the earlier ones.
    margin: int = 0  # Readings may have been stored this far from their right times.
    grouped: bool = False  # The query sums rows up, and `:since` may cut into its first groups.
    reached: dict[str, int] = field(default_factory=dict)  # Earlier pieces ended here.

    def news(
        self, columns: dict[str, Series], batch: int, whole: bool, last: bool
    ) -> dict[str, Series]:
        """Gives the readings that are new or corrected, and a deletion for each that has gone."""
        if self.grouped and not self.is_history:
            columns = {column: new.take(new.time >= self.start) for column, new in columns.items()}
        columns = {column: new.current() for column, new in columns.items() if len(new.time)}
        first = min((int(new.time[0]) for new in columns.values()), default=0)
        found = {}
        for column, new in columns.items():
            opening = int(new.time[0]) if self.is_history else first
            opening = self.reached.get(column, opening - self.margin - 1)
            closing = int(new.time[-1]) + self.margin * last
            self.reached[column] = max(opening, int(new.time[-1]))
            stored = self.months.between(column, min(opening, int(new.time[0])), closing)
            if len(stored.time):
                current = live(stored, self.withdrawn).current()
                if whole:
                    edges = np.r_[opening, new.time[new.time > opening], closing + 1]
                    new = joined([new, self._deletions(current, edges, batch)]).in_order()
                barred = stored.take(np.isin(stored.batch, self.barred))
                new = new.take(~_says(current, new) & ~_says(barred, new))
            if len(new.time):
                found[column] = new
        return found

    def _deletions(self, current: Series, edges: Ints, batch: int) -> Series:
        """Gives a deletion for each stored reading that lies between two of the fetched times."""
        after = np.searchsorted(edges, current.time).clip(1, len(edges) - 1)
        between = (edges[after - 1] < current.time) & (current.time < edges[after])
        gone = between & (np.diff(edges)[after - 1] <= _LONGEST_DELETION) & ~current.deleted
        time = current.time[
            gone & (current.time >= self.start) & np.isin(current.batch, self.fetched)
        ]
        nothing = np.zeros(len(time), np.int32)
        return Series(time, np.full(len(time), np.nan), nothing, nothing, nothing + np.int32(batch))
