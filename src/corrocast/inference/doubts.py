"""Each reason to doubt an answer adds a warning, and may widen its interval."""

from dataclasses import dataclass

import numpy as np

from corrocast.domain.arrays import Floats, Ints, Mask
from corrocast.inference.trained_ranges import InputRange

WIDEST = 6.0  # In ln(rate), this is 400 times wider, which already says that nothing is known.


@dataclass(frozen=True)
class Doubts:
    """For each case, a side of the interval becomes hypot(side × stretch, √variance) + margin."""

    warnings: list[list[str]]
    stretch: Floats
    variance: Floats
    margin: Floats
    extrapolated: Mask  # These answers are no evidence of a low rate.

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
