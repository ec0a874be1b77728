"""What a model predicts for one well, as a row for each depth and period."""

from collections.abc import Hashable
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from itertools import accumulate, pairwise

import numpy as np

from corrocast.config.conditions import Period
from corrocast.domain.arrays import Floats, Mask
from corrocast.integrity.exposure import Exposure, Guess
from corrocast.physics.wall import Wear

Periods = dict[float | None, list[Period]]


def rows_of(periods: Periods) -> dict[float | None, slice]:
    ends = pairwise(accumulate(map(len, periods.values()), initial=0))
    return {depth: slice(*own) for depth, own in zip(periods, ends, strict=True)}


@dataclass(frozen=True)
class WellPrediction:
    periods: Periods
    rates: Floats  # The mean, the low and the high rate of each row are in wall units a year.
    # Each row's conditions are in widths of the model's range, from the middle of that range.
    position: Floats
    kin: list[Hashable]  # Rows of one steel and one kind of service have the same value here.
    guesses: dict[float | None, list[Guess]]
    extrapolated: Mask
    contradictions: tuple[str, ...] = ()  # Each names a coupon nearby that corroded far faster.

    @cached_property
    def rows(self) -> dict[float | None, slice]:
        return rows_of(self.periods)

    @cached_property
    def starts(self) -> Floats:
        days = [period.start.toordinal() for listed in self.periods.values() for period in listed]
        return np.array(days, float)

    @cached_property
    def firsts(self) -> list[int]:
        return [own.start for own in self.rows.values()]

    @cached_property
    def depth_places(self) -> list[int]:
        """Gives each row's place among the depths."""
        return [place for place, listed in enumerate(self.periods.values()) for _ in listed]

    @cached_property
    def _ends(self) -> Floats:
        ends = np.append(self.starts[1:], np.inf)
        ends[np.array(self.firsts) - 1] = np.inf
        return ends

    def days_within(self, since: Floats | float, until: Floats | float) -> Floats:
        days = np.minimum(self._ends, until) - np.maximum(self.starts, since)
        return np.asarray(np.maximum(days, 0))

    def in_force(self, day: date) -> list[int]:
        """Gives each depth's row on that day, or its first one before the installation."""
        begun = np.add.reduceat(self.starts <= day.toordinal(), self.firsts, dtype=int)
        return list((self.firsts + np.maximum(begun - 1, 0)).tolist())

    def exposures(self) -> dict[float | None, Exposure]:
        starts, (mean, low, high) = self.starts.tolist(), self.rates.tolist()
        return {
            depth: Exposure(*(Wear(starts[own], rate[own]) for rate in (mean, low, high)))
            for depth, own in self.rows.items()
        }
