"""A circuit's features: time-weighted means by local day and by clock hour."""

from dataclasses import dataclass, replace
from datetime import date, timedelta
from itertools import compress

import numpy as np

from corrocast.domain.arrays import Floats, Mask

WINDOW_DAYS = 28  # No feature looks further back, and the online store holds this much.
RATE = "rate"  # This is the key of a target's rate, and of a circuit's only probe.


def flag_key(probe: str) -> str:
    """A history as read has this column too, which holds the probe's `Flag` in each hour."""
    return f"{probe}/flag"


@dataclass(frozen=True)
class History:
    """Consecutive days, NaN where there is no value."""

    first_day: date
    units: dict[str, str | None]  # These are the columns, in order.
    daily: Floats  # Its shape is (days, columns).
    hourly: Floats  # Its shape is (days, 24, columns). The repeated autumn hour shares one slot.

    def __len__(self) -> int:
        return len(self.daily)

    @property
    def keys(self) -> list[str]:
        return list(self.units)

    @property
    def days(self) -> list[date]:
        return [self.first_day + timedelta(offset) for offset in range(len(self))]

    @property
    def last_day(self) -> date:
        return self.first_day + timedelta(len(self) - 1)

    @property
    def has_values(self) -> Mask:
        return np.asarray(np.isfinite(self.daily).any(axis=1))

    @property
    def days_with_values(self) -> list[date]:
        return list(compress(self.days, self.has_values))

    def column(self, key: str) -> Floats:
        return self.daily[:, self.keys.index(key)]

    def between(self, first: date, last: date) -> "History":
        """Gives exactly those days, with NaN for any that are not held."""
        count, shift = max((last - first).days + 1, 0), (first - self.first_day).days
        daily = np.full((count, len(self.units)), np.nan)
        hourly = np.full((count, 24, len(self.units)), np.nan)
        start, stop = max(shift, 0), min(shift + count, len(self))
        if start < stop:
            daily[start - shift : stop - shift] = self.daily[start:stop]
            hourly[start - shift : stop - shift] = self.hourly[start:stop]
        return History(first, self.units, daily, hourly)

    def window(self, last: date) -> "History":
        return self.between(last - timedelta(WINDOW_DAYS - 1), last)

    def with_rate(self, probe: str) -> "History":
        """Gives the history with that probe's columns under the key `rate`."""
        if probe == RATE or probe not in self.units:
            return self
        keys = {probe: RATE, flag_key(probe): flag_key(RATE)}
        keys |= {key: f"unnamed/{key}" for key in keys.values()}  # Another probe may hold them.
        return replace(self, units={keys.get(key, key): unit for key, unit in self.units.items()})

    def without(self, key: str, days: list[date]) -> "History":
        """Gives the history with no value of that column on those days."""
        if not days:
            return self
        daily, hourly, column = self.daily.copy(), self.hourly.copy(), self.keys.index(key)
        places = [(day - self.first_day).days for day in days]
        daily[places, column] = hourly[places, :, column] = np.nan
        return History(self.first_day, self.units, daily, hourly)

    def select(self, units: dict[str, str | None]) -> "History":
        """Gives the columns that a model was trained on.

        One that is gone, or now declared in another unit, is empty: an edited unit may correct a
        label or follow a new transmitter, and converting would be wrong for one of the two.
        """
        if list(units.items()) == list(self.units.items()):
            return self
        daily = np.full((len(self), len(units)), np.nan)
        hourly = np.full((len(self), 24, len(units)), np.nan)
        for place, (key, unit) in enumerate(units.items()):
            if key in self.units and self.units[key] == unit:
                daily[:, place] = self.column(key)
                hourly[:, :, place] = self.hourly[:, :, self.keys.index(key)]
        return History(self.first_day, units, daily, hourly)
