"""A source's readings on disk: a Parquet file for each UTC month, a row group for each column.

A changed month is written under a new name, and the ledger's commit makes it the current one.
Values that were corrected or retired stay in the file.
"""

import json
import sqlite3
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from corrocast.domain.arrays import Ints
from corrocast.domain.digests import digest
from corrocast.domain.errors import CorrocastError
from corrocast.sources.numbers import Codes
from corrocast.sources.series import NOTHING, Series, joined
from corrocast.storage.layout import Layout, replacing

_SCHEMA = pa.schema(
    pa.field(name, pa.from_numpy_dtype(column.dtype), nullable=False)
    for name, column in NOTHING._asdict().items()
)
_PACKED = dict.fromkeys(("time", "note", "line", "batch"), "DELTA_BINARY_PACKED")


def utc_month(time: int) -> str:
    return str(np.datetime64(int(time), "ms").astype("datetime64[M]"))


def _by_month(time: Ints) -> Iterator[tuple[str, slice]]:
    if len(time):
        months = np.arange(
            np.datetime64(utc_month(time[0])), np.datetime64(utc_month(time[-1])) + 2
        )
        edges = np.searchsorted(time, months.astype("datetime64[ms]").astype(np.int64))
        for place in np.flatnonzero(np.diff(edges)):
            yield str(months[place]), slice(edges[place], edges[place + 1])


def live(series: Series) -> Series:
    """A retired reading has its batch negated."""
    return series if (series.batch > 0).all() else series.take(series.batch > 0)


@dataclass
class Month:
    path: Path | None = None
    revisions: dict[str, str] = field(default_factory=dict)  # by column, as the row groups lie

    def read(self, columns: list[str]) -> dict[str, Series]:
        found, held = {}, list(self.revisions)
        if wanted := [column for column in columns if column in self.revisions]:
            try:
                with pq.ParquetFile(self.path) as file:
                    for column in wanted:
                        group = file.read_row_group(held.index(column), use_threads=False)
                        found[column] = Series._make(part.to_numpy() for part in group.columns)
            except (OSError, pa.ArrowException):
                raise CorrocastError(
                    f"{self.path} is missing or damaged. Restore the state folder from a backup, "
                    "or remove it to read the inbox afresh."
                ) from None
        return found


def stored_months(db: sqlite3.Connection, layout: Layout, source: str) -> dict[str, Month]:
    rows = db.execute("SELECT * FROM reading_months WHERE source = ? ORDER BY month", (source,))
    folder = layout.readings(source)
    return {row["month"]: Month(folder / row["file"], json.loads(row["revisions"])) for row in rows}


class MonthWriter:
    """Gathers changes in memory, so that a folder of daily files rewrites each month once."""

    def __init__(self, db: sqlite3.Connection, layout: Layout, source: str) -> None:
        self._source, self._folder = source, layout.readings(source)
        self._months = stored_months(db, layout, source)
        self._open: dict[str, dict[str, Series]] = {}
        self._changed: set[str] = set()
        # Not at the commit, since someone may still be reading the files that it replaces.
        current = {month.path for month in self._months.values()}
        for path in set(self._folder.glob("*")) - current:
            path.unlink()

    @property
    def held(self) -> int:
        return sum(len(series.time) for month in self._open.values() for series in month.values())

    def _series(self, name: str, column: str) -> Series:
        if name not in self._open:
            month = self._months.setdefault(name, Month())
            self._open[name] = month.read(list(month.revisions))
        return self._open[name].get(column, NOTHING)

    def _put(self, name: str, column: str, series: Series, cause: str) -> None:
        revisions = self._months[name].revisions
        revisions[column] = digest(revisions.get(column), cause)
        self._open[name][column] = series
        self._changed.add(name)

    def _append(self, name: str, column: str, new: Series, cause: str) -> None:
        if len(new.time):
            old = self._series(name, column)
            self._put(name, column, joined([old, new]).in_order() if len(old.time) else new, cause)

    def add(self, columns: dict[str, Series], cause: str, versions: list[int]) -> int:
        """Stores what is news, and counts the values that it corrects.

        A value is no news if it is the current one, or if the same file's earlier `versions` last
        said the same: a growing file must not undo the correction of one of its old rows.
        """
        corrected = 0
        for column, series in columns.items():
            for name, rows in _by_month(series.time):
                old, new = live(self._series(name, column)), series.take(rows)
                if len(old.time) and old.time[-1] >= new.time[0]:
                    last = new.at(new.time)
                    repeated = old.at(new.time).same_as(last)
                    if len((own := old.take(np.isin(old.batch, versions))).time):
                        repeated |= own.at(new.time).same_as(last)
                    new = new.take(~repeated)
                    corrected += int((old.at(new.time).time == new.time).sum())
                self._append(name, column, new, cause)
        return corrected

    def replace(
        self,
        misread: dict[str, Series],
        columns: dict[str, Series],
        cause: str,
        versions: list[int],
    ) -> None:
        """One file as it was read with earlier keys, and as it is read now.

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
            for name, rows in _by_month(series.time):
                self._append(
                    name, column, series._replace(batch=batch).take(rows).in_order(), cause
                )

    def _retire(self, column: str, misread: Series, cause: str, versions: list[int]) -> Codes:
        """Takes back what these versions of a file said at those times.

        Returns the batch that had first brought each reading, or 0.
        """
        batches = np.zeros(len(misread.time), np.int32)
        for name, rows in _by_month(misread.time):
            old, wrong = self._series(name, column), misread.take(rows)
            ours = np.isin(old.batch, versions) & np.isin(old.time, wrong.time)
            if ours.any():
                said = old.take(ours).at(wrong.time)
                batches[rows] = np.where(said.same_as(wrong), said.batch, 0)
                in_the_file = ours & wrong.at(old.time).same_as(old)  # so it needs no other record
                retired = old._replace(batch=np.where(ours, -old.batch, old.batch))
                self._put(name, column, retired.take(~in_the_file).in_order(), cause)
        return batches

    def write(self) -> list[tuple[str, str, str, str]]:
        """Writes the changed months, and returns their rows for the ledger."""
        rows = []
        for name in sorted(self._changed):
            month, columns = self._months[name], self._open[name]
            file = f"{name}-{digest(month.revisions)}.parquet"
            month.revisions = {c: r for c, r in month.revisions.items() if len(columns[c].time)}
            month.path = self._folder / file
            schema = _SCHEMA.with_metadata({"columns": json.dumps(list(month.revisions))})
            with (
                replacing(month.path) as scratch,
                pq.ParquetWriter(
                    scratch,
                    schema,
                    compression="none",
                    use_dictionary=False,
                    column_encoding=_PACKED,
                    write_statistics=False,
                ) as writer,
            ):
                for series in (columns[column] for column in month.revisions):
                    writer.write_table(pa.table(list(series), schema), len(series.time))
            rows.append((self._source, name, file, json.dumps(month.revisions)))
        self._open, self._changed = {}, set()
        return rows
