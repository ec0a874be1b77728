"""What is usual for a daily series: its season, its week, its skew and its earlier levels."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import median_filter

from corrocast.domain.arrays import Floats, Ints, Mask
from corrocast.physics.wall import YEAR

AHEAD = np.arange(42, 49)  # These days after a reference's end are typical of those that it judges.
SETTLING = 2  # It takes this many later values to tell a spike from a step.
SPIKE_MOVES = 4  # A spike stands this many usual daily moves from the median of its neighbours.
SKEWED = 0.8  # With more skew than this, a long tail would pass for drift and is drawn in.
RESTING = 0.1  # A series rests at an end of its range if it spends this share of its days there.
BULK = (0.01, 0.99)  # The range is taken between these quantiles, so that outliers do not set it.
FEWEST_WEEKDAYS = 5  # A day of the week gets a level of its own once it was seen this often.
UPSET = 2  # An upset is this many times the deviation that one day in twenty passes.


def settled(values: Floats) -> Floats:
    """Removes excursions of a day or two, and so leaves out the newest values.

    Steps keep their edge. No value changes once it is given, so neither does a night's verdict.
    """
    if len(values) <= SETTLING:
        return values[:0]
    moves = np.abs(np.diff(values, prepend=values[0]))
    usual_move = np.cumsum(moves) / np.arange(1, len(values) + 1)
    middle = median_filter(values, 2 * SETTLING + 1, mode="mirror")
    return np.where(np.abs(values - middle) > SPIKE_MOVES * usual_move, middle, values)[:-SETTLING]


def _rests(values: Floats, low: float, high: float) -> bool:
    margin = 0.002 * (high - low)
    return bool(max(np.mean(values <= low + margin), np.mean(values >= high - margin)) > RESTING)


def _skew(values: Floats) -> float:
    scores = (values - values.mean()) / (values.std() or 1)
    return float(np.mean(scores * scores * scores))


@dataclass(frozen=True)
class Scale:
    """Draws in a long tail as a logarithm does, but takes any value."""

    edge: float = 0
    width: float = 0  # A width of 0 leaves values as they are.

    @classmethod
    def fit(cls, values: Floats, low: float, high: float) -> "Scale":
        """`low` and `high` are the ends of the values' bulk."""
        bulk = np.clip(values, low, high)
        skew = _skew(bulk)
        if (least := bulk.min()) > 0 and abs(_skew(np.log(bulk))) < min(skew - 0.2, SKEWED):
            return cls(0, least / 2)
        if abs(skew) < SKEWED:
            return cls()
        edge, middle = np.quantile(values, [0.05 if skew > 0 else 0.95, 0.5])
        return cls(edge, max(abs(middle - edge), 0.1 * values.std()))

    def apply(self, values: Floats) -> Floats:
        return np.arcsinh((values - self.edge) / self.width) if self.width else values

    def undo(self, values: Floats) -> Floats:
        return np.sinh(values) * self.width + self.edge if self.width else values


@dataclass(frozen=True)
class ExpectedLevel:
    """It is fitted on a reference, and given for every day of the series."""

    scale: Scale
    seasonal: bool
    rests: bool  # The series often stays at a floor, a ceiling or a state.
    expected: Floats
    deviations: Floats
    known_deviations: Floats  # These are the reference's, with upsets drawn in.
    leverage: float  # This is the fit's own variance in the coming weeks, per unit of noise.

    @classmethod
    def fit(cls, days: Ints, values: Floats, reference: Mask, steps: list[int]) -> "ExpectedLevel":
        """`steps` are the places from which a new level was accepted as normal."""
        known = days[reference]
        # A season is fitted only if each sixth of the year has a quarter of its share of days.
        sixths = np.bincount((known % YEAR * 6 / YEAR).astype(int), minlength=6)
        seasonal = bool(known[-1] - known[0] >= YEAR and sixths.min() >= len(known) / 24)

        every = np.r_[days, known[-1] + AHEAD]
        terms = [np.ones(len(every)), *(every >= days[step] for step in steps)]
        weekdays = np.flatnonzero(np.bincount(known % 7) >= FEWEST_WEEKDAYS)
        terms += [every % 7 == weekday for weekday in weekdays[1:]]
        if seasonal:
            angle = 2 * np.pi * every / YEAR
            terms += [wave(turns * angle) for turns in (1, 2) for wave in (np.sin, np.cos)]
        design, ahead = np.split(np.stack(terms, axis=1), [len(days)])
        fitted, coming = design[reference], ahead.mean(axis=0)
        inverse = np.linalg.pinv(fitted.T @ fitted, rtol=1e-10, hermitian=True)

        low, high = np.quantile(values[reference], BULK)
        scale, rests = Scale.fit(values[reference], low, high), _rests(values[reference], low, high)
        scaled = scale.apply(values)
        solution = inverse @ fitted.T
        target, first = scaled[reference], fitted @ (solution @ scaled[reference])
        if not rests:  # Unclipped, an upset would bend the fit.
            furthest = UPSET * np.quantile(np.abs(target - first), 0.95)
            target = np.clip(target, first - furthest, first + furthest)
        expected = design @ (solution @ target)
        known_deviations, leverage = target - expected[reference], coming @ inverse @ coming
        return cls(scale, seasonal, rests, expected, scaled - expected, known_deviations, leverage)
