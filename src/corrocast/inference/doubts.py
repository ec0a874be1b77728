"""Each reason to doubt an answer adds a warning, and may widen its interval."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from corrocast.domain.arrays import Floats, Ints, Mask
from corrocast.inference.trained_ranges import InputRange

WIDEST = 6.0  # In ln(rate), this is 400 times wider, which already says that nothing is known.
TOLD_FROM = 1.5  # It takes four misses close together to widen an interval so many times.


@dataclass(frozen=True)
class Doubts:
    """For each case, a side of the interval becomes hypot(side, √variance) + margin.

    Outside the trained range it first grows to hypot(side, √beyond), and at least by `stretch`.
    """

    warnings: list[list[str]]
    beyond: Floats
    stretch: Floats
    variance: Floats
    margin: Floats
    extrapolated: Mask  # These answers are no evidence of a low rate.

    @classmethod
    def none(cls, count: int, warnings: list[str]) -> Self:
        beyond, variance, margin = np.zeros((3, count))
        each = [warnings.copy() for _ in range(count)]
        return cls(each, beyond, np.ones(count), variance, margin, np.zeros(count, bool))

    def warn(self, cases: Mask | Ints, text: str) -> None:
        for case in (np.flatnonzero(cases) if cases.dtype == bool else cases).tolist():
            self.warnings[case].append(text)

    def discredit(self, cases: Mask | Ints, text: str, margin: float) -> None:
        self.warn(cases, text)
        self.margin[cases] += margin
        self.extrapolated[cases] = True

    def extrapolate(self, cases: Mask, trained: InputRange, values: Floats) -> None:
        """Widens the interval with the distance of those cases' values from the range."""
        values = values[cases]
        self.beyond[cases] += trained.variance(values)
        self.stretch[cases] += np.log1p(trained.widths_away(values))
        self.margin[cases] += trained.margin(values)
        self.extrapolated[cases] |= trained.outside(values)

    def adapt(self, factor: Floats) -> Floats:
        """Gives each case's factor from the realised errors. A doubted case never narrows."""
        for case in np.flatnonzero(factor > TOLD_FROM).tolist():
            self.warnings[case].append("recent intervals have often missed, so this one is wider")
        doubted = self.extrapolated | (self.variance > 0) | (self.margin > 0)
        return np.where(doubted, np.maximum(factor, 1), factor)[:, None]

    def widen(self, side: Floats) -> Floats:
        square = np.maximum(side**2 + self.beyond[:, None], (side * self.stretch[:, None]) ** 2)
        wider = np.sqrt(square + self.variance[:, None])
        return np.asarray(np.minimum(wider + self.margin[:, None], side + WIDEST))
