"""What is usual for a daily series: its season, its week, its skew and its earlier levels."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import median_filter

from corrocast.domain.arrays import Floats, Ints, Mask

YEAR = 365.25
SEASON_TERMS = 5  # a level and two harmonics
SETTLING = 2  # later values that it takes to tell a spike from a step
SKEWED = 0.8


def settled(values: Floats) -> Floats:
    """Without excursions of a day or two, and so without the newest values.

    Steps keep their edge. No value changes once it is given, so neither does a night's verdict.
    """
    if len(values) <= SETTLING:
        return values[:0]
    moves = np.abs(np.diff(values, prepend=values[0]))
    usual_move = np.cumsum(moves) / np.arange(1, len(values) + 1)
    middle = median_filter(values, 2 * SETTLING + 1, mode="mirror")
    return np.where(np.abs(values - middle) > 4 * usual_move, middle, values)[:-SETTLING]


@dataclass(frozen=True)
class Scale:
    """Draws in a long tail as a logarithm does, but takes any value."""

    edge: float = 0
    width: float = 0  # 0 leaves values as they are

    @classmethod
    def fit(cls, values: Floats) -> "Scale":
        centred, spread = values - values.mean(), float(values.std())
        skew = np.mean(centred * centred * centred) / spread**3
        if abs(skew) < SKEWED:
            return cls()
        edge, middle = np.quantile(values, [0.05 if skew > 0 else 0.95, 0.5])
        return cls(edge, max(abs(middle - edge), 0.1 * spread))

    def apply(self, values: Floats) -> Floats:
        return np.arcsinh((values - self.edge) / self.width) if self.width else values

    def undo(self, values: Floats) -> Floats:
        return np.sinh(values) * self.width + self.edge if self.width else values


@dataclass(frozen=True)
class Expectation:
    """Fitted on a reference, and given for every day of the series."""

    scale: Scale
    seasonal: bool
    expected: Floats
    deviations: Floats

    @classmethod
    def fit(cls, days: Ints, values: Floats, reference: Mask, steps: list[int]) -> "Expectation":
        """`steps` are the places from which a new level was accepted as normal."""
        known = days[reference]
        sixths = np.bincount((known % YEAR * 6 / YEAR).astype(int), minlength=6)
        seasonal = bool(known[-1] - known[0] >= YEAR and sixths.min() >= len(known) / 24)

        terms = [np.ones(len(days)), *(np.arange(len(days)) >= step for step in steps)]
        weekdays = np.flatnonzero(np.bincount(known % 7) >= 5)
        terms += [days % 7 == weekday for weekday in weekdays[1:]]
        if seasonal:
            angle = 2 * np.pi * days / YEAR
            terms += [wave(turns * angle) for turns in (1, 2) for wave in (np.sin, np.cos)]
        design = np.stack(terms, axis=1)

        scale = Scale.fit(values[reference])
        scaled = scale.apply(values)
        expected = design @ np.linalg.lstsq(design[reference], scaled[reference])[0]
        return cls(scale, seasonal, expected, scaled - expected)
