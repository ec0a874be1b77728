"""A case is what a model is asked about: a study's row, or a circuit's day with its past."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from corrocast.domain.arrays import Floats, Ints, Mask
from corrocast.domain.history import RATE, WINDOW_DAYS, History
from corrocast.domain.specimens import Factors

WEEK = 7


@dataclass(frozen=True)
class StudyCases:
    factors: Factors

    def __len__(self) -> int:
        return len(next(iter(self.factors.values())))

    def take(self, places: Ints) -> Self:
        return replace(self, factors={key: cells[places] for key, cells in self.factors.items()})

    def select(self, keys: list[str]) -> Self:
        return type(self)({key: self.factors[key] for key in keys})

    def column(self, key: str) -> NDArray[Any]:
        return self.factors[key]

    def shuffled(self, key: str, order: Ints) -> Self:
        return self.with_values(key, self.factors[key][order])

    def with_values(self, key: str, values: NDArray[Any]) -> Self:
        return replace(self, factors=self.factors | {key: values})

    def arrays(self) -> list[NDArray[Any]]:
        return list(self.factors.values())


@dataclass(frozen=True)
class CircuitCases:
    """Each day carries its own past and nothing later, so no feature can look ahead."""

    keys: list[str]  # These name the last axis of `daily` and `hourly`, in any order.
    day: Ints  # Days are ordinals.
    daily: Floats  # The shape is (cases, 28 days, keys), ending with the day itself.
    hourly: Floats  # The shape is (cases, 48 hours, keys), ending with the day's last hour.
    virtual: Floats | None = None  # The virtual sensor's rates have the shape of `probe`.

    @classmethod
    def of(cls, history: History, places: Ints) -> Self:
        """Gives a case for each of these places among the history's days."""
        hourly = gather(history.hourly, places[:, None] + np.arange(-1, 1))
        return cls(
            history.keys,
            places + history.first_day.toordinal(),
            gather(history.daily, places[:, None] + np.arange(1 - WINDOW_DAYS, 1)),
            hourly.reshape(len(places), 48, len(history.units)),
        )

    def __len__(self) -> int:
        return len(self.day)

    def take(self, places: Ints) -> Self:
        virtual = None if self.virtual is None else self.virtual[places]
        return type(self)(
            self.keys, self.day[places], self.daily[places], self.hourly[places], virtual
        )

    def select(self, keys: list[str]) -> Self:
        if keys == self.keys:
            return self
        places = [self.keys.index(key) for key in keys]
        daily, hourly = self.daily.take(places, axis=2), self.hourly.take(places, axis=2)
        return replace(self, keys=keys, daily=daily, hourly=hourly)

    def column(self, key: str) -> NDArray[Any]:
        return self.daily[:, -1, self.keys.index(key)]

    @property
    def probe(self) -> Floats:
        """Gives the probe's rates as (cases, 28 days). Only a forecast's cases have them."""
        return self.daily[:, :, self.keys.index(RATE)]

    def shuffled(self, key: str, order: Ints) -> Self:
        place = self.keys.index(key)
        return self._with(place, self.daily[order, :, place], self.hourly[order, :, place])

    def with_values(self, key: str, values: NDArray[Any]) -> Self:
        return self._with(self.keys.index(key), values[:, None], values[:, None])

    def silenced(self, days: int) -> Self:
        """Gives the cases without the probe's readings of their last days."""
        place, probe = self.keys.index(RATE), self.probe.copy()
        probe[:, -days:] = np.nan
        return self._with(place, probe, np.full(self.hourly.shape[:2], np.nan))

    def followed_by(self, days: Floats) -> Self:
        """Moves the cases on by these daily values. Their longer past is for `last_days` to cut."""
        daily = np.concatenate([self.daily, days], axis=1)
        return replace(self, day=self.day + days.shape[1], daily=daily)

    def last_days(self, count: int) -> Self:
        """Gives a case for each of every case's last days, with the past there is and no hours."""
        padding = np.full((len(self), WINDOW_DAYS - 1, len(self.keys)), np.nan)
        padded, back = np.concatenate([padding, self.daily], axis=1), np.arange(1 - count, 1)
        daily = padded[:, back[:, None] + np.arange(-WINDOW_DAYS, 0)]
        daily = daily.reshape(-1, WINDOW_DAYS, len(self.keys))
        hourly = np.broadcast_to(np.nan, (len(daily), *self.hourly.shape[1:]))
        return type(self)(self.keys, (self.day[:, None] + back).ravel(), daily, hourly)

    def _with(self, place: int, days: Floats, hours: Floats) -> Self:
        daily, hourly = self.daily.copy(), self.hourly.copy()
        daily[:, :, place], hourly[:, :, place] = days, hours
        return replace(self, daily=daily, hourly=hourly)

    def arrays(self) -> list[NDArray[Any]]:
        return [self.day, self.daily, self.hourly]

    @property
    def forecastable(self) -> Mask:
        """Tells where the readings reach a week back, and the last week has some."""
        seen = np.asarray(np.isfinite(self.daily).any(axis=2))
        return np.asarray(seen[:, : 1 - WEEK].any(axis=1) & seen[:, -WEEK:].any(axis=1))


Cases = StudyCases | CircuitCases


@dataclass(frozen=True)
class Dataset:
    """A dataset holds cases and the rates that were measured for them."""

    cases: Cases
    measured: Floats  # The shape is (cases, 1), or (cases, 7) for a forecast, with NaN in gaps.
    group: Ints  # A group is a study's condition, or a circuit's calendar week.
    hourly_rate: Floats | None = None  # A virtual sensor also learns from the probe's 24 hours.
    future: Floats | None = None  # A forecast has every key of the next seven days.
    sensor_days: "Dataset | None" = None  # A forecast's own virtual sensor is fitted on these.

    def __len__(self) -> int:
        return len(self.measured)

    def take(self, places: Ints) -> "Dataset":
        hourly_rate = None if self.hourly_rate is None else self.hourly_rate[places]
        future = None if self.future is None else self.future[places]
        return Dataset(
            self.cases.take(places), self.measured[places], self.group[places], hourly_rate, future
        )

    def arrays(self) -> list[NDArray[Any]]:
        extras = [own for own in (self.hourly_rate, self.future) if own is not None]
        extras += self.sensor_days.arrays() if self.sensor_days else []
        return [*self.cases.arrays(), self.measured, self.group, *extras]


def gather(values: Floats, places: Ints) -> Floats:
    """Gives `values[places]`, with NaN for a place beyond either end."""
    inside = (places >= 0) & (places < len(values))
    found = np.full((*places.shape, *values.shape[1:]), np.nan)
    found[inside] = values[places[inside]]
    return found


def spread_out(count: int, most: int) -> Ints:
    """Gives at most `most` places among `count`, evenly apart."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(np.int64)
