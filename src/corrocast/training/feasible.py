"""Draws conditions that a study's lab could set up."""

import numpy as np

from corrocast.config.variable import Variable
from corrocast.datasets.lab_preprocessors import POWER_LAWS
from corrocast.domain.arrays import Floats, Mask
from corrocast.domain.specimens import Factors
from corrocast.domain.units import convert

Ranges = dict[str, tuple[float, float]]

DRAWS = 1500  # More add nothing that a lab could tell apart, and the cost grows with their square.
LEVELS = 5  # A free factor takes the ends of its range, and three values between.
# A factor is tied if the others explain this share of its variance, as when they add up to it.
TIED = 0.8
STRAY = 3  # A value so many interquartile ranges out may be mistyped, and sets no range.
DIGITS = 3  # No rig holds a condition more closely.
# Steels come in a few grades, and a lab runs its tests for a few set times.
STEPPED = ("chromium", "duration")


def rounded(values: Floats, digits: int = DIGITS) -> Floats:
    return np.array([float(f"{value:.{digits}g}") for value in values.tolist()])


def _columns(cells: Floats) -> Floats:
    if cells.dtype == object:
        levels = np.unique(cells.astype(str), return_inverse=True)[1]
        columns = np.equal.outer(levels, np.arange(1, min(levels.max() + 1, 30)))
        return np.asarray(columns - columns.mean(axis=0))
    known = cells[np.isfinite(cells)]
    if not len(known) or not np.ptp(known):
        return np.zeros((len(cells), 0))
    return np.asarray(np.nan_to_num((cells - known.mean()) / known.std())[:, None])


def _tied(tested: Factors) -> set[str]:
    """Gives the factors that the lab has not varied by themselves."""
    columns = {key: _columns(cells) for key, cells in tested.items()}
    tied = set()
    for key, own in columns.items():
        others = np.hstack([own[:, :0], *(c for other, c in columns.items() if other != key)])
        fit, _, rank, _ = np.linalg.lstsq(others, own)
        spare = (len(own) - 1 - rank) / (len(own) - 1)  # Few rows explain each other by chance.
        left = ((own - others @ fit) ** 2).sum(axis=0) / (own**2).sum(axis=0)
        if (left <= (1 - TIED) * spare + 1e-9).any():
            tied.add(key)
    return tied


def _usual_range(factor: Variable, known: Floats) -> tuple[float, float]:
    values = np.unique(known)
    scaled = np.log(values) if factor.kind in POWER_LAWS and values[0] > 0 else values
    low, high = np.quantile(scaled, [0.25, 0.75])
    usual = values[np.abs(scaled - np.clip(scaled, low, high)) <= STRAY * (high - low)]
    return usual[0], usual[-1]


def _levels(factor: Variable, known: Floats, low: float, high: float) -> Floats:
    if factor.kind in STEPPED or (len(np.unique(known)) < 3 and set(known) <= {0, 1}):
        return np.unique(known)
    spaced = np.geomspace if factor.kind in POWER_LAWS and low > 0 else np.linspace
    between = np.clip(rounded(spaced(low, high, LEVELS)[1:-1]), low, high)
    return np.unique([low, *between, high])


def drawn(factors: dict[str, Variable], tested: Factors, within: Ranges) -> Factors:
    """A free factor takes any level of its range. Tied ones come from one test, or between two.

    The range is the tested one, unless `within` gives another.
    """
    random, tied = np.random.default_rng(0), _tied(tested)
    count = len(next(iter(tested.values())))
    gaps = np.zeros(count)
    for key in tied:
        gaps += ~is_given(tested[key])
    one, other = random.choice(np.flatnonzero(gaps == gaps.min()), (2, DRAWS))
    stepped = {key for key in tied if factors[key].nature.text or factors[key].kind in STEPPED}
    for key in stepped:
        other = np.where(tested[key][one] == tested[key][other], other, one)
    other = np.where(random.random(DRAWS) < 0.5, other, one)
    conditions: Factors = {}
    for key, factor in factors.items():
        cells, known = tested[key], tested[key][is_given(tested[key])]
        if key in stepped or not len(known):
            conditions[key] = cells[one]
        elif key in tied:  # Halfway between two tests, whatever added up in both still does.
            conditions[key] = rounded((cells[one] + cells[other]) / 2, 2 * DIGITS)
        elif factor.nature.text:
            conditions[key] = random.choice(np.unique(known), DRAWS)
        else:
            low, high = within.get(key) or _usual_range(factor, known)
            conditions[key] = random.choice(_levels(factor, known, low, high), DRAWS)
    return conditions


def is_given(cells: Floats) -> Mask:
    return np.asarray(cells != np.array(None) if cells.dtype == object else np.isfinite(cells))


def is_feasible(factors: dict[str, Variable], conditions: Factors, within: Ranges) -> Mask:
    feasible = np.ones(len(next(iter(conditions.values()))), bool)
    for key, (low, high) in within.items():
        feasible &= (conditions[key] >= low) & (conditions[key] <= high)
    bars = {
        factor.kind: convert(conditions[key], factor.unit, "bar")
        for key, factor in factors.items()
        if factor.kind in ("co2_pressure", "total_pressure") and factor.unit
    }
    if len(bars) == 2:
        feasible &= ~(bars["co2_pressure"] > bars["total_pressure"] * (1 + 1e-9))
    return feasible
