"""A sensor's readings, and the reasons for which one is flagged."""

import re
from dataclasses import dataclass, replace
from datetime import date
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from corrocast.domain.arrays import Floats, Ints, Mask

HOUR_MS = 3_600_000
DAY_MS = 24 * HOUR_MS
EVER = 2**60  # This is further from the epoch than any stamp, and still safe to add to.


def version_name(file: str, version: int, read: date) -> str:
    """Names an earlier version of a file, whose lines are not those of the file as it is now."""
    return f"{file} (version {version}, read {read})"


def file_of(name: str) -> str:
    """Gives the file that a name in `Origin.files` belongs to."""
    return re.sub(r" \(version \d+, read [\d-]+\)$", "", name)


@dataclass(frozen=True)
class Origin:
    """Where each reading came from. Texts are indexed, as there are few and readings are many."""

    files: list[str]  # Each is relative to the site, or is a `version_name`.
    received: Ints  # This says when each file was ingested, in ms since the epoch.
    file: NDArray[np.int32]
    line: NDArray[np.int32]
    notes: list[str]  # These are cell texts such as "Bad Input" or "<0.05". The first is "".
    note: NDArray[np.int32]


@dataclass(frozen=True)
class Readings:
    time: Ints  # Times are in ms since the epoch, and rise strictly.
    value: Floats  # It is as the file has it, or NaN for a status, which ends the hold.
    origin: Origin | None = None

    def take(self, which: slice | Mask | Ints) -> "Readings":
        if (origin := self.origin) is not None:
            origin = replace(
                origin, file=origin.file[which], line=origin.line[which], note=origin.note[which]
            )
        return Readings(self.time[which], self.value[which], origin)

    def between(self, start: int, end: int) -> "Readings":
        return self.take(slice(*self.time.searchsorted((start, end))))


NO_READINGS = Readings(np.empty(0, np.int64), np.empty(0))


class Flag(IntEnum):
    GOOD = 0
    SATURATED = 1
    CENSORED = 2
    GAP = 3
    STATUS = 4
    NEGATIVE = 5
    IMPOSSIBLE = 6
    STUCK = 7
    SPIKE = 8
    FUTURE = 9
    STOPPED = 10
    CLEANING = 11
    EXCLUDED = 12
    UNIT_CHANGE = 13
    DEAD = 14

    @property
    def kept(self) -> bool:
        return self <= LAST_KEPT


LAST_KEPT = int(Flag.GAP)  # NumPy compares an array with an enum slowly.
Flags = NDArray[np.uint8]
