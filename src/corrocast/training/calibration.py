"""Intervals and expected values, from a model's out-of-fold errors."""

from functools import cached_property

import numpy as np

from corrocast.domain.arrays import Floats, Ints
from corrocast.domain.card import Record

COVERAGE = 0.9
NARROWEST = 0.01  # in ln(rate), on either side
TRUSTED_GROUPS = 10  # with this many, a level's or a side's own figure counts as much as the pooled


class Calibration(Record):
    """In ln(rate). Errors vary with the level predicted, so figures are given at a few levels."""

    levels: list[float]
    below: list[float]
    above: list[float]
    lift: list[float]  # from the typical value to the expected one
    horizons: list[float]  # the width at each day ahead, relative to those figures

    @cached_property
    def _arrays(self) -> tuple[Floats, ...]:
        parts = (self.levels, self.below, self.above, self.lift, self.horizons)
        return tuple(np.array(part) for part in parts)

    def around(self, predicted: Floats) -> tuple[Floats, Floats, Floats]:
        """The distances to the interval's low end, to its high end and to the expected value."""
        levels, below, above, lift, horizons = self._arrays
        return (
            np.interp(predicted, levels, below) * horizons,
            np.interp(predicted, levels, above) * horizons,
            np.interp(predicted, levels, lift) * np.minimum(horizons, 1),
        )


def _quantile(values: Floats, weights: Floats, share: float) -> float:
    return float(np.quantile(values, share, weights=weights, method="inverted_cdf"))


def _growth(errors: Floats) -> Floats:
    """Mean error by day ahead, smoothed, never falling, and 1 on average."""
    seen = np.isfinite(errors)
    days = np.log1p(np.arange(errors.shape[1]))
    if seen.any(axis=0).sum() < 3 or not np.nansum(np.abs(errors)):
        return np.ones(len(days))
    slope, first = np.polyfit(days[np.nonzero(seen)[1]], np.abs(errors[seen]), 1)
    sizes = np.maximum(first, slope / 4) + slope * days if slope > 0 else np.ones(len(days))
    return np.asarray(sizes / sizes.mean())


def _sides(errors: Floats, weights: Floats, groups: float, coverage: float) -> Floats:
    """With few groups the two tails cannot be told apart, and the interval is nearly even."""
    tail = (1 - coverage) / 2
    own = np.array([-_quantile(errors, weights, tail), _quantile(errors, weights, 1 - tail)])
    trust = groups / (groups + TRUSTED_GROUPS)
    return trust * own + (1 - trust) * _quantile(np.abs(errors), weights, coverage)


def _lasting_bias(errors: Floats, stretch: Ints) -> float:
    """The median error, as far as the folds agree on it. The rest was the luck of those days."""
    medians = np.array([np.median(errors[stretch == each]) for each in np.unique(stretch)])
    bias = float(np.median(errors))
    doubt = 4 * medians.var(ddof=1) / len(medians) if len(medians) > 1 else np.inf
    return bias * max(1 - doubt / (bias**2 + 1e-12), 0)


def calibrate(predicted: Floats, truth: Floats, group: Ints, fold: Ints) -> Calibration:
    """From ln(rate) by case and day ahead. Each group weighs the same, however many its rows."""
    horizons = _growth(truth - predicted)
    case, day = np.nonzero(np.isfinite(truth))
    predicted, truth = predicted[case, day], truth[case, day]
    errors = truth - predicted
    scaled = errors / horizons[day]
    _, group, sizes = np.unique(group[case], return_inverse=True, return_counts=True)
    weights, groups = 1 / sizes[group], len(sizes)
    coverage = min(COVERAGE * (1 + 1 / groups), 1)  # the conformal allowance for a small sample
    bias = _lasting_bias(errors, fold[case])

    def figures(near: Floats, count: float) -> Floats:
        short = np.log(near @ np.exp(truth) / (near @ np.exp(predicted)))
        lift = short - _quantile(errors, near, 0.5) + bias
        return np.r_[_sides(scaled, weights * near, count, coverage), lift]

    pooled = figures(np.ones(len(errors)), groups)
    levels = np.unique(np.quantile(predicted, [0.1, 0.5, 0.9], method="inverted_cdf"))
    rows = []
    for peak in np.eye(len(levels)):
        near = np.interp(predicted, levels, peak)
        count = float(weights @ near)
        trust = count / (count + TRUSTED_GROUPS)
        rows.append(trust * figures(near, count) + (1 - trust) * pooled)
    below, above, lift = np.maximum(rows, [NARROWEST, NARROWEST, 0]).T.tolist()
    return Calibration(
        levels=levels.tolist(), below=below, above=above, lift=lift, horizons=horizons.tolist()
    )


def ends(predicted: Floats, below: Floats, above: Floats, floor: float) -> tuple[Floats, Floats]:
    """The interval as rates. One that reaches the floor takes in a reading of 0."""
    low = np.exp(predicted - below)
    return np.where(low > floor, low, 0), np.exp(predicted + above)
