"""What a model is asked about: a study's rows, or a circuit's days with the four weeks before."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from corrocast.domain.arrays import Floats, Ints, Mask
from corrocast.domain.history import WINDOW_DAYS, History
from corrocast.domain.specimens import Factors

WEEK = 7


@dataclass(frozen=True)
class Rows:
    factors: Factors

    def __len__(self) -> int:
        return len(next(iter(self.factors.values())))

    def take(self, places: Ints) -> Self:
        return replace(self, factors={key: cells[places] for key, cells in self.factors.items()})

    def column(self, key: str) -> NDArray[Any]:
        return self.factors[key]

    def swapped(self, key: str, donors: Ints) -> Self:
        return replace(self, factors=self.factors | {key: self.factors[key][donors]})

    def fixed(self, key: str, values: NDArray[Any]) -> Self:
        return replace(self, factors=self.factors | {key: values})

    def arrays(self) -> list[NDArray[Any]]:
        return list(self.factors.values())


@dataclass(frozen=True)
class Windows:
    """Each day carries its own past and nothing later, so no feature can look ahead."""

    keys: list[str]
    day: Ints  # ordinal
    daily: Floats  # (cases, 28 days, keys), ending with the day itself
    hourly: Floats  # (cases, 48 hours, keys), ending with the day's last hour
    virtual: Floats | None = None  # (cases, 28 days): the virtual sensor, where the probe is silent

    @classmethod
    def of(cls, history: History, places: Ints) -> Self:
        """The windows that end at these places of the history."""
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

    def column(self, key: str) -> NDArray[Any]:
        return self.daily[:, -1, self.keys.index(key)]

    def swapped(self, key: str, donors: Ints) -> Self:
        place = self.keys.index(key)
        return self._with(place, self.daily[donors, :, place], self.hourly[donors, :, place])

    def fixed(self, key: str, values: NDArray[Any]) -> Self:
        return self._with(self.keys.index(key), values[:, None], values[:, None])

    def _with(self, place: int, days: Floats, hours: Floats) -> Self:
        daily, hourly = self.daily.copy(), self.hourly.copy()
        daily[:, :, place], hourly[:, :, place] = days, hours
        return replace(self, daily=daily, hourly=hourly)

    def arrays(self) -> list[NDArray[Any]]:
        return [self.day, self.daily, self.hourly]

    @property
    def forecastable(self) -> Mask:
        """The readings reach a week back, and the last week has some."""
        seen = np.asarray(np.isfinite(self.daily).any(axis=2))
        return np.asarray(seen[:, : 1 - WEEK].any(axis=1) & seen[:, -WEEK:].any(axis=1))


Cases = Rows | Windows


@dataclass(frozen=True)
class Labelled:
    """Cases with what was measured for them."""

    cases: Cases
    measured: Floats  # (cases, 1), or (cases, 7) for a forecast with NaN where not measured
    group: Ints  # conditions, or calendar weeks
    # The virtual sensor's: the probe by hour. A forecast's: every column of the next seven days.
    detail: Floats | None = None

    def __len__(self) -> int:
        return len(self.measured)

    def take(self, places: Ints) -> "Labelled":
        detail = None if self.detail is None else self.detail[places]
        return Labelled(self.cases.take(places), self.measured[places], self.group[places], detail)

    def arrays(self) -> list[NDArray[Any]]:
        detail = [] if self.detail is None else [self.detail]
        return [*self.cases.arrays(), self.measured, self.group, *detail]


def gather(values: Floats, places: Ints) -> Floats:
    """`values[places]`, with NaN for a place beyond either end."""
    held = (places >= 0) & (places < len(values))
    found = np.full((*places.shape, *values.shape[1:]), np.nan)
    found[held] = values[places[held]]
    return found


def spread_out(count: int, most: int) -> Ints:
    """At most so many places among `count`, evenly apart."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(np.int64)
