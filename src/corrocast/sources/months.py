"""Applies a delivery to a source's months of readings.

Values that were corrected, retired or withdrawn stay in their month's file.
"""

import json
from collections.abc import Collection, Iterator

import numpy as np

from corrocast.domain.arrays import Ints, Mask
from corrocast.sources.deliveries import NOTHING, Series, joined
from corrocast.sources.month_files import Month, copies_of, encode, listed_as, month_of, store_files
from corrocast.sources.numbers import Codes
from corrocast.sources.overwrites import Replacements
from corrocast.storage.digests import checksum, digest
from corrocast.storage.layout import Layout

# This many files are kept on record for one value, so that it outlasts the withdrawal of two.
# Keeping them all would store a history again for each export that repeats it.
FILES_PER_VALUE = 3


def _by_month(time: Ints) -> Iterator[tuple[str, slice]]:
    if len(time):
        first, last = time[[0, -1]].astype("datetime64[ms]").astype("datetime64[M]")
        months = np.arange(first, last + 2)
        edges = np.searchsorted(time, months.astype("datetime64[ms]").astype(np.int64))
        for place in np.flatnonzero(np.diff(edges)):
            yield str(months[place]), slice(edges[place], edges[place + 1])


def live(series: Series, withdrawn: Collection[int]) -> Series:
    """Leaves out withdrawn readings, and retired ones, which have their batch negated."""
    counts = series.batch > 0
    if withdrawn:
        counts &= ~np.isin(series.batch, list(withdrawn))
    return series if counts.all() else series.take(counts)


def _stored_at(old: Series, time: Ints, back: int) -> tuple[Series, Mask]:
    """Gives the reading so many places before each time's current one, and whether there is one."""
    place = np.searchsorted(old.time, time, side="right") - 1 - back
    return old.take(np.maximum(place, 0)), place >= 0


def _said_before(old: Series, new: Series, back: int) -> Mask:
    said, exists = _stored_at(old, new.time, back)
    return exists & said.same_as(new)


class MonthWriter:
    """Gathers changes in memory, so that a folder of daily files rewrites each month once."""

    def __init__(
        self, layout: Layout, source: str, months: dict[str, Month], withdrawn: set[int]
    ) -> None:
        self._layout, self._source = layout, source
        self._months, self._withdrawn = months, withdrawn
        self._open: dict[str, dict[str, Series]] = {}
        self._changed: set[str] = set()
        self.recognised: set[int] = set()  # An added file turned out to be these nameless batches.

    @property
    def held(self) -> int:
        return sum(len(series.time) for month in self._open.values() for series in month.values())

    def backwards_from(self, time: int) -> list[str]:
        last = month_of(time)
        return sorted((name for name in self._months if name <= last), reverse=True)

    def between(self, column: str, first: int, last: int) -> Series:
        """Gives all that is on record from one time to another, whether or not it counts."""
        earliest, parts = month_of(first), []
        for name in (name for name in self.backwards_from(last)[::-1] if name >= earliest):
            series = self.stored_in(name, column)
            parts.append(series.take(slice(*np.searchsorted(series.time, [first, last + 1]))))
        return joined(parts)

    def stored_in(self, name: str, column: str) -> Series:
        if name not in self._open:
            month = self._months.setdefault(name, Month())
            self._open[name] = month.read(list(month.revisions))
        return self._open[name].get(column, NOTHING)

    def _put(self, name: str, column: str, series: Series, cause: str | None) -> None:
        """Without a cause no current value changes, so nothing need be screened again."""
        revisions = self._months[name].revisions
        if cause is not None:
            revisions[column] = digest(revisions.get(column), cause)
        self._open[name][column] = series
        self._changed.add(name)

    def _append(self, name: str, column: str, new: Series, cause: str | None) -> None:
        if len(new.time):
            old = self.stored_in(name, column)
            self._put(name, column, joined([old, new]).in_order() if len(old.time) else new, cause)

    def absorb(self, name: str, month: Month) -> None:
        """Takes over a month that another source had stored."""
        for column, series in month.read(list(month.revisions)).items():
            self._append(name, column, series, month.revisions[column])

    def add(
        self, columns: dict[str, Series], cause: str, versions: list[int], nameless: list[int]
    ) -> Replacements:
        """Stores what is news, and gives the values that it replaces.

        A value is no news if the same file's earlier `versions` last said the same: a growing file
        must not undo the correction of one of its old rows. The `nameless` batches, whose files a
        lost ledger had named, may be such versions too.
        """
        replaced = Replacements()
        for column, series in columns.items():
            for name, rows in _by_month(series.time):
                old, new = live(self.stored_in(name, column), self._withdrawn), series.take(rows)
                if not len(old.time) or old.time[-1] < new.time[0]:
                    self._append(name, column, new, cause)
                    continue
                last = new.at(new.time)
                known = self._recognise(old.take(np.isin(old.batch, nameless)), last)
                if len((own := old.take(np.isin(old.batch, versions))).time):
                    known |= _said_before(own, last, 0)
                current = old.at(new.time)
                confirms = current.same_as(last)
                attested = confirms & _said_before(old, last, FILES_PER_VALUE - 1)
                news = ~known & ~confirms
                witness = ~known & confirms & ~attested & (new.line == last.line)
                self._append(name, column, new.take(news | witness), cause if news.any() else None)

                hit = news & (current.time == new.time)
                first = old.take(np.searchsorted(old.time, new.time[hit]))
                restored = first.same_as(last.take(hit))
                replaced.add(column, new.time[hit], current.value[hit], last.value[hit], restored)
        return replaced

    def _recognise(self, nameless: Series, new: Series) -> Mask:
        """Marks the readings that a nameless batch holds. One in the same line shows its file."""
        known = np.zeros(len(new.time), bool)
        for back in range(np.unique(nameless.time, return_counts=True)[1].max(initial=0)):
            said, _ = _stored_at(nameless, new.time, back)
            known |= (same := said.same_as(new))
            self.recognised.update(said.batch[same & (said.line == new.line)].tolist())
        return known

    def replace(
        self,
        misread: dict[str, Series],
        columns: dict[str, Series],
        cause: str,
        versions: list[int],
    ) -> None:
        """Replaces what earlier keys read in a file with what the present keys read in it.

        Each line keeps the batch that first brought it, so corrections made since then still win.
        """
        lines = [int(s.line.max(initial=0)) for s in (*misread.values(), *columns.values())]
        of_line, of_cell = np.zeros(max(lines, default=0) + 1, np.int32), {}
        for column, series in misread.items():
            of_cell[column] = found = self._retire(column, series, cause, versions)
            of_line[series.line] = np.where(found > 0, found, of_line[series.line])
        for column, series in columns.items():
            first = of_line.copy()
            if column in misread:
                first[misread[column].line] = of_cell[column]
            batch = np.where(first[series.line] > 0, first[series.line], series.batch)
            credited = series._replace(batch=batch)
            for name, rows in _by_month(series.time):
                self._append(name, column, credited.take(rows).in_order(), cause)

    def _retire(self, column: str, misread: Series, cause: str, versions: list[int]) -> Codes:
        """Takes back what these versions of a file said at those times.

        Returns the batch that had first brought each reading, or 0.
        """
        batches = np.zeros(len(misread.time), np.int32)
        for name, rows in _by_month(misread.time):
            old, wrong = self.stored_in(name, column), misread.take(rows)
            ours = np.isin(old.batch, versions) & np.isin(old.time, wrong.time)
            if ours.any():
                said = old.take(ours).at(wrong.time)
                batches[rows] = np.where(said.same_as(wrong), said.batch, 0)
                in_the_file = ours & wrong.at(old.time).same_as(old)  # It needs no other record.
                # A file that only confirmed a misread value was misread in the same way.
                began = np.maximum.accumulate(np.where(old.repeats(), 0, np.arange(len(ours))))
                retired = old._replace(batch=np.where(ours | ours[began], -old.batch, old.batch))
                self._put(name, column, retired.take(~in_the_file).in_order(), cause)
        return batches

    def write(self) -> list[tuple[str, str, str, str]]:
        """Writes the changed months, and returns their rows for the ledger."""
        rows, contents = [], {}
        for name in sorted(self._changed):
            columns = {c: series for c, series in self._open[name].items() if len(series.time)}
            revisions = {column: self._months[name].revisions[column] for column in columns}
            content = encode(columns)
            whole = checksum(content)
            listed = listed_as(self._source, file := f"{name}-{whole[:32]}.parquet")
            contents[listed] = content
            copies = copies_of(self._layout, listed)
            self._months[name] = Month(copies, revisions, len(content), whole)
            rows.append((self._source, name, file, json.dumps(revisions)))
        store_files(self._layout, contents)
        self._open, self._changed = {}, set()
        return rows
