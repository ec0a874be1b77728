"""Wall loss over time, after API 570.

Times are day numbers, as from `date.toordinal`. Rates are per year, in any one unit of length.
"""

from bisect import bisect, bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise
from math import inf

import numpy as np
from numpy.typing import ArrayLike

from corrocast.domain.arrays import Floats

YEAR = 365.25


@dataclass(frozen=True)
class Wear:
    """A rate in steps. Each holds from its start to the next, and the last for good."""

    # A fleet asks for a few steps many thousand times, which is quicker without NumPy.
    starts: Sequence[float]
    rates: Sequence[float]

    def _step(self, day: float) -> int:
        return max(bisect(self.starts, day) - 1, 0)

    @cached_property
    def _totals(self) -> list[float]:
        """Gives the loss up to each start."""
        steps = zip(pairwise(self.starts), self.rates, strict=False)
        return [0, *accumulate(rate * (end - start) / YEAR for (start, end), rate in steps)]

    def _total(self, day: float) -> float:
        step = self._step(day)
        earlier = self._totals[step] if step else 0
        return earlier + self.rates[step] * max(day - self.starts[step], 0) / YEAR

    def rate(self, day: float) -> float:
        return self.rates[self._step(day)]

    def lost(self, since: float, until: float) -> float:
        return self._total(max(until, since)) - self._total(since)

    def loss(self, since: float, until: ArrayLike) -> Floats:
        """Gives what is lost by each of many days."""
        days = np.maximum(np.atleast_1d(until), since)
        beyond = np.maximum(days - self.starts[-1], 0) * self.rates[-1] / YEAR
        lost = np.interp(days, self.starts, self._totals) + beyond - self._total(since)
        return np.asarray(np.maximum(lost, 0))

    def reaches(self, since: float, allowance: float) -> float:
        """Gives the day by which the allowance is lost, or infinity."""
        if allowance <= 0:
            return since
        step, day = self._step(since), max(since, self.starts[0])
        if step + 1 < len(self.starts):
            total = self._total(since) + allowance
            if (later := bisect_left(self._totals, total) - 1) > step:
                step, day, allowance = later, self.starts[later], total - self._totals[later]
        return day + allowance / rate * YEAR if (rate := self.rates[step]) else inf

    def at_least(self, rate: float) -> "Wear":
        return Wear(self.starts, [max(own, rate) for own in self.rates])


def loss_from_bore(bore: float, first_bore: float, even: bool = True) -> float:
    """Even wear takes half the change from each side. A pit takes all of it from one."""
    change = bore - first_bore
    return change / 2 if even or change < 0 else change


def inspection_interval(life: float, cap: float) -> float:
    return min(life / 2, cap)
