"""Tells a file that overwrites a history from one that corrects a few of its values."""

from collections import Counter
from dataclasses import dataclass, field
from zoneinfo import ZoneInfo

import numpy as np

from corrocast.config.site import Site
from corrocast.domain.arrays import Floats, Ints, Mask
from corrocast.domain.readings import DAY_MS, EVER
from corrocast.plurals import count
from corrocast.screening.clock import local
from corrocast.sources.lab_files import Sheet
from corrocast.sources.lab_rows import current_rows, lab_rows

ROUNDING = 0.01  # An export with fewer digits moves a value by less than this share.
LARGE = 0.25  # A recalibration moves a value by less than this share.
MANY_DAYS = 7  # Nobody revises a week of a sensor's readings as a matter of routine.
FEW_DAYS = 2  # Large changes on this many days can hide an excursion, or invent one.
MANY_READINGS = 12  # So can this many on one day, which is half a day of hourly readings.
MANY_LAB_ROWS = 5  # A lab corrects a row or two, and seldom this many at once.


@dataclass(frozen=True)
class Overwrite:
    worst_column: str | None
    account: str


@dataclass
class Replacements:
    """Gathers the stored values that one file replaces, by column."""

    total: int = 0
    first: int = EVER
    last: int = -EVER
    _parts: dict[str, list[tuple[Ints, Floats, Floats]]] = field(default_factory=dict)

    def add(self, column: str, time: Ints, old: Floats, new: Floats, restored: Mask) -> None:
        """A value that is `restored` to what was first stored overwrites nothing."""
        self.total += len(time)
        self.first, self.last = time.min(initial=self.first), time.max(initial=self.last)
        lost = np.isfinite(old) & ~restored & _moved(old, new, ROUNDING)
        if lost.any():
            self._parts.setdefault(column, []).append((time[lost], old[lost], new[lost]))

    def account(self, zone: ZoneInfo) -> str:
        days = dict.fromkeys(str(local(int(at), zone).date()) for at in (self.first, self.last))
        return f"{count(self.total, 'reading')} of {' to '.join(days)}"

    def overwrite(self) -> Overwrite | None:
        found = []
        for column, parts in self._parts.items():
            time, old, new = map(np.concatenate, zip(*parts, strict=True))
            large = time[_moved(old, new, LARGE)]
            if _days(time) >= MANY_DAYS or _days(large) >= FEW_DAYS or len(large) >= MANY_READINGS:
                first, last = time[[0, -1]].astype("datetime64[ms]").astype("datetime64[D]")
                account = (
                    f"replaced {count(self.total, 'stored reading')}. From {first} to {last} "
                    f"(UTC), {column!r} went from about {_typical(old)} to {_typical(new)}"
                )
                found.append((len(large), len(time), column, account))
        return Overwrite(*max(found)[2:]) if found else None


def _moved(old: Floats, new: Floats, share: float) -> Mask:
    """A number that became a status has moved."""
    return np.asarray(~(np.abs(new - old) <= share * np.abs(old)))


def _days(time: Ints) -> int:
    return len(np.unique(time // DAY_MS))


def _typical(values: Floats) -> str:
    numbers = values[np.isfinite(values)]
    return f"{np.median(numbers):.4g}" if len(numbers) else "no value"


def lab_overwrite(
    site: Site, study: str, before: list[tuple[str, Sheet]], after: list[tuple[str, Sheet]]
) -> Overwrite | None:
    """Counts the study's rates that a new sheet changes or removes."""
    declared = site.labs[study]

    def rates(sheets: list[tuple[str, Sheet]]) -> Counter[float]:
        rate = lab_rows(site, declared, current_rows(declared, sheets)).rate
        return Counter(rate[np.isfinite(rate)].tolist())

    if not before or (lost := (rates(before) - rates(after)).total()) < MANY_LAB_ROWS:
        return None
    return Overwrite(None, f"changed or removed {count(lost, 'stored rate')} of {study}")
