"""What a champion's answers depend on: its inputs' ranges, their weight, and response curves."""

from collections.abc import Callable

import numpy as np

from corrocast.datasets.cases import Cases, Windows, spread_out
from corrocast.datasets.lags import held
from corrocast.datasets.preprocessor import least_values
from corrocast.datasets.problem import Problem
from corrocast.domain.arrays import Floats
from corrocast.domain.history import RATE
from corrocast.records.card import Curve, TrainedRange
from corrocast.training.out_of_fold import Leaderboard

SHUFFLED_ROWS, SHUFFLED_DAYS = 400, 40  # of each fold
CURVE_POINTS, CURVE_CASES = 9, 24
CURVE_ROWS = 24_000  # a category of very many levels is tried on fewer cases


def trained_ranges(problem: Problem) -> dict[str, TrainedRange]:
    ranges, cases = {}, problem.whole.train.cases
    for key, variable in problem.spec.inputs.items():
        values = cases.column(key)
        if variable.nature.text:
            ranges[key] = TrainedRange(levels=sorted(set(values) - {None}))
        elif (seen := values[np.isfinite(values)]).size:
            ranges[key] = TrainedRange(low=seen.min(), high=seen.max())
        else:
            ranges[key] = TrainedRange()
    return ranges


def hourly_ranges(cases: Windows) -> dict[str, tuple[float, float]]:
    hours = cases.hourly[:, -24:]
    lows, highs = np.fmin.reduce(hours, axis=(0, 1)), np.fmax.reduce(hours, axis=(0, 1))
    ends = zip(cases.keys, lows.tolist(), highs.tolist(), strict=True)
    return {key: (low, high) for key, low, high in ends if key != RATE and low <= high}


def sparse_inputs(problem: Problem) -> list[str]:
    """The numbers that have some values, but too few for any model to be shown them."""
    cases = problem.whole.train.cases
    if isinstance(cases, Windows):
        columns = dict(zip(cases.keys, held(cases.daily)[:, -1].T, strict=True))
    else:
        columns = {key: own for key, own in cases.factors.items() if own.dtype != object}
    least = least_values(len(cases))
    return [key for key, own in columns.items() if 0 < np.isfinite(own).sum() < least]


def shuffle_inputs(board: Leaderboard, recipe: str) -> tuple[dict[str, float], dict[str, float]]:
    """Out of fold, by input: the rise in error when it is shuffled, and how far ln(rate) moves."""
    problem, usual = board.problem, board.predicted[recipe]
    donors = np.random.default_rng(0).permutation(len(problem.tested))
    most = SHUFFLED_DAYS if problem.in_time else SHUFFLED_ROWS
    cases, drivers, reach = problem.tested.cases, {}, {}
    for key in problem.spec.inputs:
        predicted = board.retest(recipe, cases.swapped(key, donors), most)
        drivers[key] = float(np.nanmean(board.misses(predicted) - board.misses(usual)))
        # Two draws of an input differ by √2 times its spread. As far as it was missing in the
        # tests too, the intervals allow for that already.
        given = np.mean([cell is not None and cell == cell for cell in cases.column(key).tolist()])
        reach[key] = float(np.sqrt(given * np.nanmean((predicted - usual) ** 2) / 2))
    return dict(sorted(drivers.items(), key=lambda pair: -pair[1])), reach


def response_curves(
    cases: Cases, ranges: dict[str, TrainedRange], predict: Callable[[Cases], Floats]
) -> dict[str, Curve]:
    """Each input held at values through its range, over a spread of the training cases."""
    curves = {}
    for key, trained in ranges.items():
        if trained.levels:
            grid = np.array(trained.levels, object)
        elif trained.low != trained.high:
            shares = np.linspace(0.02, 0.98, CURVE_POINTS)
            grid = np.unique(np.nanquantile(cases.column(key), shares, method="nearest"))
        else:
            continue
        among = spread_out(len(cases), min(CURVE_CASES, max(CURVE_ROWS // len(grid), 1)))
        fixed = cases.take(np.tile(among, len(grid))).fixed(key, grid.repeat(len(among)))
        rates = np.exp(predict(fixed).reshape(len(grid), -1).mean(axis=1))
        curves[key] = Curve(x=grid.tolist(), rate=rates.tolist())
    return curves
