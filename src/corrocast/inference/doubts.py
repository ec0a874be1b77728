"""The reasons to doubt each answer, and what they do to its interval."""

from dataclasses import dataclass

import numpy as np

from corrocast.domain.arrays import Floats, Ints, Mask
from corrocast.inference.trained_ranges import InputRange

WIDEST = 6.0  # in ln(rate): an interval that is 400 times wider already says that nothing is known


@dataclass(frozen=True)
class Doubts:
    """By case. An interval's side becomes hypot(side × stretch, √variance) + margin."""

    warnings: list[list[str]]
    stretch: Floats
    variance: Floats
    margin: Floats
    extrapolated: Mask  # no evidence of a low rate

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
        self.stretch[cases] += np.log1p(trained.widths_away(values))
        self.margin[cases] += trained.margin(values)
        self.extrapolated[cases] |= trained.outside(values)

    def widen(self, side: Floats) -> Floats:
        wider = np.sqrt((side * self.stretch[:, None]) ** 2 + self.variance[:, None])
        return np.asarray(np.minimum(wider + self.margin[:, None], side + WIDEST))
