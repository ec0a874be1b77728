"""Holds one column's readings with where each came from, and decides which are current."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from corrocast.config.variable import Variable
from corrocast.domain.arrays import Floats, Ints, Mask
from corrocast.domain.readings import Origin, Readings
from corrocast.sources.formats.grid import Lines
from corrocast.sources.numbers import Codes, Numbers, as_declared


class Series(NamedTuple):
    time: Ints
    value: Floats
    note: Codes
    line: Lines
    batch: Codes  # This is the version of a file, and the higher one wins.

    def take(self, rows: Ints | Mask | slice) -> "Series":
        return Series._make(column[rows] for column in self)

    @property
    def deleted(self) -> Mask:
        """Marks the records that a database no longer has the reading of that time."""
        return np.asarray(np.isnan(self.value) & (self.note == 0))

    def without_deleted(self) -> "Series":
        if not self.deleted.any():
            return self
        current = self.current()
        return current.take(~current.deleted)

    def same_as(self, other: "Series") -> Mask:
        values = (self.value == other.value) | (np.isnan(self.value) & np.isnan(other.value))
        return np.asarray((self.time == other.time) & values & (self.note == other.note))

    def in_order(self) -> "Series":
        """Sorts by time, with the winner last among the readings of one time."""
        if (self.time[1:] > self.time[:-1]).all():
            return self
        return self.take(np.lexsort((self.batch, self.time)))

    def current(self) -> "Series":
        ordered = self.in_order()
        if ordered is self:
            return self
        return ordered.take(np.append(ordered.time[1:] != ordered.time[:-1], True))

    def repeats(self) -> Mask:
        """Marks each reading that only confirms the one before it, which another batch gave."""
        later, earlier = self.take(slice(1, None)), self.take(slice(-1))
        confirms = later.same_as(earlier) & (later.batch != earlier.batch)
        return np.append(False, confirms)[: len(self.time)]

    def without_repeats(self) -> "Series":
        return self if (self.time[1:] > self.time[:-1]).all() else self.take(~self.repeats())

    def at(self, times: Ints) -> "Series":
        """Gives the reading at each time, or a neighbour. The series must be sorted, not empty."""
        return self.take(np.maximum(np.searchsorted(self.time, times, side="right") - 1, 0))


NOTHING = Series(np.empty(0, np.int64), np.empty(0), *np.empty((3, 0), np.int32))


def joined(parts: Iterable[Series]) -> Series:
    return Series._make(map(np.concatenate, zip(NOTHING, *parts, strict=True)))


def _renumbered(codes: Codes) -> tuple[list[int], Codes]:
    """Gives the codes in use, with 0 first, and each one's place among them."""
    used = np.zeros(int(codes.max(initial=0)) + 1, bool)
    used[0] = used[codes] = True
    return np.flatnonzero(used).tolist(), (np.cumsum(used, dtype=np.int32) - 1)[codes]


def as_readings(
    parts: Iterable[Series],
    variable: Variable,
    files: Mapping[int, tuple[str, int]],
    notes: list[str],
) -> Readings:
    """Gives the current readings. `files` holds each batch's name and time of arrival."""
    series = joined(parts).current()
    as_declared(Numbers(series.value, series.note), notes, variable)
    (_, *batches), file = _renumbered(series.batch)
    codes, note = _renumbered(series.note)
    origin = Origin(
        files=[files[batch][0] for batch in batches],
        received=np.array([files[batch][1] for batch in batches], np.int64),
        file=file - np.int32(1),
        line=series.line,
        notes=[notes[code] for code in codes],
        note=note,
    )
    return Readings(series.time, series.value, origin)
