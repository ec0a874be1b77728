"""Wall loss over time, after API 570.

Times are day numbers, as from `date.toordinal`. Rates are per year, in any one unit of length.
"""

from dataclasses import dataclass
from functools import cached_property
from math import inf

import numpy as np
from numpy.typing import ArrayLike

from corrocast.domain.arrays import Floats

YEAR = 365.25


@dataclass(frozen=True)
class Wear:
    """A rate in steps. Each holds from its start to the next, and the last for good."""

    starts: Floats
    rates: Floats

    @cached_property
    def _lost(self) -> Floats:
        """Gives the loss up to each start."""
        return np.concatenate([[0], np.cumsum(self.rates[:-1] * np.diff(self.starts) / YEAR)])

    def rate(self, day: float) -> float:
        return float(self.rates[max(int(np.searchsorted(self.starts, day, "right")) - 1, 0)])

    def loss(self, since: float, until: ArrayLike) -> Floats:
        days = np.append(np.maximum(until, since), since)
        beyond = np.maximum(days - self.starts[-1], 0) * self.rates[-1] / YEAR
        lost = np.interp(days, self.starts, self._lost) + beyond
        return np.asarray(lost[:-1] - lost[-1])

    def reaches(self, since: float, allowance: float) -> float:
        """Gives the day by which the allowance is lost, or infinity."""
        if allowance <= 0:
            return since
        days = np.concatenate([[since], self.starts[self.starts > since]])
        lost = self.loss(since, days)
        step = int(np.searchsorted(lost, allowance)) - 1
        rate = self.rate(days[step])
        return float(days[step]) + (allowance - float(lost[step])) / rate * YEAR if rate else inf

    def at_least(self, rate: float) -> "Wear":
        return Wear(self.starts, np.maximum(self.rates, rate))


def loss_from_bore(bore: float, first_bore: float, even: bool = True) -> float:
    """Even wear takes half the change from each side. A pit takes all of it from one."""
    change = bore - first_bore
    return change / 2 if even or change < 0 else change


def inspection_interval(life: float, cap: float) -> float:
    return min(life / 2, cap)
