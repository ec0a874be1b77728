"""Intervals and expected values come from a model's out-of-fold errors.

MAPIE cannot weigh groups alike, so many rows of one easy condition would close its interval.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from corrocast.datasets.cases import WEEK, Cases, CircuitCases
from corrocast.datasets.lags import fading_means
from corrocast.datasets.preprocessor import log_rate
from corrocast.domain.arrays import Floats, Ints, Mask
from corrocast.domain.history import RATE
from corrocast.records.card import Record

COVERAGE = 0.9
NARROWEST = 0.01  # No side is narrower in ln(rate), since no measurement is better than 1%.
UNREST_HALF_LIFE_DAYS = 12.0  # A spread needs most of the 28 days to be steady.
MOST_UNREST = 3  # Unrest counts up to so many times the usual, so one spike at most doubles a side.
# With this many groups, a level's or a tail's own figure counts as much as the pooled one.
GROUPS_FOR_LEVEL, GROUPS_FOR_TAIL = 5, 20
# Few groups miss the tails, and flatter the model that won on them: widths grow by this / groups.
# A week's days say more than a condition's replicates.
FOR_FEW_CONDITIONS, FOR_FEW_WEEKS = 3, 0.4
# A circuit's next weeks are less like its last if the size of its errors differed between folds, or
# if they lasted through whole weeks. Widths grow by these shares of the two figures.
FOR_UNLIKE_FOLDS, FOR_LASTING_ERRORS = 0.3, 0.25
HALF_LIFE_OF_SPAN = 0.4  # A week counts half as much as one this share of the tested span later.
# A width follows this power of the models' discord, which counts up to so many times the usual.
# Models also agree by chance, so this share of the usual discord is always added.
DISCORD_POWER, MOST_DISCORD, LEAST_DISCORD = 0.25, 3, 0.3


@dataclass(frozen=True)
class PointPrediction:
    """This holds ln(rate) by case and day ahead, and how the probe behaved before each."""

    predicted: Floats
    unrest: Floats  # This is the spread of its ln(rate), as (cases, 1) with NaN where unknown.
    skew: Floats  # Its mean rate exceeded the geometric mean by this much, in ln(rate).
    discord: Floats | None = None  # The blend's members differ by this much, as (cases, 1).
    handicap: Floats | None = None  # A fold's shorter past makes its errors so many times larger.

    @classmethod
    def of(cls, predicted: Floats, cases: Cases, floor: float) -> Self:
        if not isinstance(cases, CircuitCases) or RATE not in cases.keys:
            return cls(predicted, np.full((len(cases), 1), np.nan), np.zeros((len(cases), 1)))
        logs = log_rate(cases.probe[:, :, None], floor)
        powers = np.concatenate([logs, logs**2, np.exp(logs)], axis=2)
        level, square, mean = fading_means(powers, (UNREST_HALF_LIFE_DAYS,))[:, 0, 0].T
        known = np.isfinite(logs).sum(axis=(1, 2)) >= WEEK
        unrest = np.where(known, np.sqrt(np.abs(square - level**2)), np.nan)
        return cls(predicted, unrest[:, None], np.where(known, np.log(mean) - level, 0)[:, None])

    def take(self, cases: Mask) -> Self:
        return replace(self, **{k: own[cases] for k, own in vars(self).items() if own is not None})

    def stretch(self, unrest: float, discord: float) -> Floats:
        """Gives each case's width over that of a case with the usual unrest and discord.

        Half of it follows the probe's unrest, up to a point.
        """
        ratio = np.fmin((self.unrest + NARROWEST) / (unrest + NARROWEST), MOST_UNREST)
        stretch = np.where(np.isnan(self.unrest), 1, (1 + ratio) / 2)
        if discord and self.discord is not None:
            ratio = (self.discord / discord + LEAST_DISCORD) / (1 + LEAST_DISCORD)
            stretch *= np.minimum(ratio, MOST_DISCORD) ** DISCORD_POWER
        return stretch if self.handicap is None else stretch * self.handicap


def discord_of(members: list[Floats], weights: dict[str, float]) -> Floats:
    """Gives the weighted standard deviation of a study's models' ln(rate), for each case."""
    logs, shares = np.hstack(members), np.array(list(weights.values()))[:, None]
    return np.asarray(np.sqrt((logs - logs @ shares) ** 2 @ shares))


class Calibration(Record):
    """Errors vary with the level predicted, so the figures, in ln(rate), are for a few levels."""

    levels: list[float]
    below: list[float]
    above: list[float]
    lift: list[float]  # This leads from the typical value to the expected one.
    horizons: list[float]  # Each day ahead multiplies the width by its own factor.
    unrest: float  # This is the probe's usual unrest.
    discord: float = 0  # This is the members' usual discord. With 0, widths do not follow it.

    @cached_property
    def _arrays(self) -> tuple[Floats, ...]:
        parts = (self.levels, self.below, self.above, self.lift, self.horizons)
        return tuple(np.array(part) for part in parts)

    def around(self, point: PointPrediction) -> tuple[Floats, Floats, Floats]:
        """Gives the distances to the interval's low end, its high end and the expected value."""
        levels, below, above, lift, horizons = self._arrays
        predicted, width = point.predicted, horizons * point.stretch(self.unrest, self.discord)
        return (
            np.interp(predicted, levels, below) * width,
            np.interp(predicted, levels, above) * width,
            np.maximum(np.interp(predicted, levels, lift) + point.skew, 0),
        )


def _quantile(values: Floats, weights: Floats, share: float) -> float:
    """This is NumPy's weighted `inverted_cdf`, whose checks take several times as long."""
    order = np.argsort(values)
    below = weights[order].cumsum()
    return float(values[order[np.searchsorted(below / below[-1], share)]])


def _growth(errors: Floats) -> Floats:
    """Gives the mean error by day ahead, smoothed, never falling, and 1 on average."""
    seen = np.isfinite(errors)
    days = np.log1p(np.arange(errors.shape[1]))
    if seen.any(axis=0).sum() < 3 or not np.nansum(np.abs(errors)):
        return np.ones(len(days))
    slope, first = np.polyfit(days[np.nonzero(seen)[1]], np.abs(errors[seen]), 1)
    sizes = np.maximum(first, slope / 4) + slope * days if slope > 0 else np.ones(len(days))
    return np.asarray(sizes / sizes.mean())


def _sides(errors: Floats, weights: Floats, groups: float) -> Floats:
    """With few groups the two tails cannot be told apart, and the interval is nearly even."""
    tail = (1 - COVERAGE) / 2
    own = np.array([-_quantile(errors, weights, tail), _quantile(errors, weights, 1 - tail)])
    trust = groups / (groups + GROUPS_FOR_TAIL)
    return np.asarray(trust * own + (1 - trust) * _quantile(np.abs(errors), weights, COVERAGE))


def _lasting_bias(errors: Floats, fold: Ints) -> float:
    """Gives the median error as far as the folds agree on it, by two standard errors."""
    medians = np.array([np.median(errors[fold == each]) for each in np.unique(fold)])
    bias = float(np.median(errors))
    doubt = 4 * medians.var(ddof=1) / len(medians) if len(medians) > 1 else np.inf
    return bias * max(1 - doubt / (bias**2 + 1e-12), 0)


def _means(values: Floats, part: Ints) -> Floats:
    part = np.unique(part, return_inverse=True)[1]
    return np.asarray(np.bincount(part, values) / np.bincount(part), float)


def _allowance_in_time(errors: Floats, week: Ints, fold: Ints) -> float:
    unlike = np.log(_means(np.abs(errors), fold) + NARROWEST).std()
    lasting = np.mean(_means(errors, week) ** 2) / (np.mean(_means(errors**2, week)) or 1)
    return float(FOR_UNLIKE_FOLDS * unlike + FOR_LASTING_ERRORS * lasting)


def _recency(week: Ints) -> Floats:
    return np.asarray(0.5 ** ((week.max() - week) / (HALF_LIFE_OF_SPAN * (np.ptp(week) + 1))))


class _Errors:
    """These are the measured cases' errors in one row, with their weights at a few levels."""

    def __init__(
        self, point: PointPrediction, truth: Floats, group: Ints, fold: Ints, in_time: bool
    ) -> None:
        self.case, self.day = case, day = np.nonzero(np.isfinite(truth))
        predicted, self._rates = point.predicted[case, day], np.exp(truth[case, day])
        self.errors, self.fold = truth[case, day] - predicted, fold[case]
        self._expected = np.exp(predicted + point.skew[case, 0])
        labels, self.group, sizes = np.unique(group[case], return_inverse=True, return_counts=True)
        self.groups, worth = len(sizes), _recency(labels) if in_time else np.ones(len(sizes))
        self.weights = (worth / worth.mean() / sizes)[self.group]
        self.levels = np.unique(np.quantile(predicted, [0.1, 0.5, 0.9], method="inverted_cdf"))
        self._near = [np.interp(predicted, self.levels, peak) for peak in np.eye(len(self.levels))]

    def by_level(self, figure: Callable[[Floats, float], Floats | float]) -> Floats:
        """`figure` takes each error's nearness to a level, and the number of groups near it."""
        pooled, rows = figure(np.ones(len(self.errors)), self.groups), []
        for near in self._near:
            count = float(self.weights @ near)
            trust = count / (count + GROUPS_FOR_LEVEL)
            rows.append(trust * figure(near, count) + (1 - trust) * pooled)
        return np.array(rows)

    def lifts(self) -> Floats:
        def lift(near: Floats, _: float) -> float:
            short = np.log(near @ self._rates / (near @ self._expected))
            return float(short - _quantile(self.errors, near, 0.5))

        return self.by_level(lift) + _lasting_bias(self.errors, self.fold)


def lift_alone(
    point: PointPrediction, truth: Floats, group: Ints, fold: Ints, in_time: bool = False
) -> Calibration:
    """Gives `calibrate`'s expected values at a fraction of its cost, and intervals of no width."""
    tested = _Errors(point, truth, group, fold, in_time)
    levels, lift, none = tested.levels.tolist(), tested.lifts().tolist(), [0.0] * len(tested.levels)
    return Calibration(levels=levels, below=none, above=none, lift=lift, horizons=[1], unrest=0)


def calibrate(
    point: PointPrediction, truth: Floats, group: Ints, fold: Ints, in_time: bool = False
) -> Calibration:
    """Takes ln(rate) by case and day ahead. Each group weighs the same, however many its rows.

    `in_time` says that the groups are numbered weeks, of which the newer then weigh more.
    """
    known = point.unrest[np.isfinite(point.unrest)]
    unrest = float(known.mean()) if len(known) else 0.0
    discord = 0.0 if point.discord is None else float(point.discord.mean())
    stretch = point.stretch(unrest, discord)
    horizons = _growth((truth - point.predicted) / stretch)
    tested = _Errors(point, truth, group, fold, in_time)
    scaled = tested.errors / (horizons[tested.day] * stretch[tested.case, 0])
    allowance = (FOR_FEW_WEEKS if in_time else FOR_FEW_CONDITIONS) / tested.groups
    allowance += _allowance_in_time(scaled, tested.group, tested.fold) if in_time else 0
    sides = tested.by_level(lambda near, count: _sides(scaled, tested.weights * near, count))
    below, above = np.maximum(sides * (1 + allowance), NARROWEST).T.tolist()
    return Calibration(
        levels=tested.levels.tolist(),
        below=below,
        above=above,
        lift=tested.lifts().tolist(),
        horizons=horizons.tolist(),
        unrest=unrest,
        discord=discord,
    )


def ends(predicted: Floats, below: Floats, above: Floats, floor: float) -> tuple[Floats, Floats]:
    """Gives the interval as rates. One that reaches the floor takes in a reading of 0."""
    low = np.exp(predicted - below)
    return np.where(low > floor, low, 0), np.exp(predicted + above)
