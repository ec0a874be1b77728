"""What a champion's answers depend on: its inputs' ranges, their weight, and response curves."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from corrocast.domain.arrays import Floats
from corrocast.domain.card import Curve, TrainedRange
from corrocast.problems.cases import Cases, Windows, spread_out
from corrocast.problems.problem import Problem
from corrocast.training.leaderboard import Leaderboard
from corrocast.training.member import Panel

SHUFFLED_CASES = 400  # of each fold in a study; a quarter as many of a circuit's, which cost more
CURVE_POINTS, CURVE_CASES, CURVE_LEVELS = 9, 24, 30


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


def shuffle_inputs(
    board: Leaderboard, panels: list[Panel], recipe: str
) -> tuple[dict[str, float], dict[str, float]]:
    """Out of fold, by input: the rise in error when it is shuffled, and how far ln(rate) moves."""
    problem = board.problem
    cases, keys = problem.tested.cases, list(problem.spec.inputs)
    donors = np.random.default_rng(0).permutation(len(cases))
    most = SHUFFLED_CASES // 4 if problem.in_time else SHUFFLED_CASES
    tests = [fold.test[spread_out(len(fold.test), most)] for fold in problem.folds]
    usual = board.predicted[recipe]
    drivers, reach = {}, {}
    for key in keys:
        shuffled, predicted = cases.swapped(key, donors), np.full(usual.shape, np.nan)
        for test, panel, weights in zip(tests, panels, board.weights[recipe], strict=False):
            predicted[test] = panel.predict(shuffled.take(test), weights)
        drivers[key] = float(np.nanmean(board.misses(predicted) - board.misses(usual)))
        # Two draws of an input differ by √2 times its spread.
        reach[key] = float(np.sqrt(np.nanmean((predicted - usual) ** 2) / 2))
    return dict(sorted(drivers.items(), key=lambda pair: -pair[1])), reach


def without_probe(board: Leaderboard, panels: list[Panel], recipe: str) -> Floats:
    """A forecaster's out-of-fold predictions had the probe been dead all along."""
    cases = board.problem.tested.cases
    assert isinstance(cases, Windows)
    blind = replace(cases.fixed(cases.keys[-1], np.full(len(cases), np.nan)), virtual=None)
    predicted = np.empty(board.truth.shape)
    for fold, panel, weights in zip(
        board.problem.folds, panels, board.weights[recipe], strict=False
    ):
        predicted[fold.test] = panel.predict(blind.take(fold.test), weights)
    return predicted


def response_curves(
    cases: Cases, ranges: dict[str, TrainedRange], predict: Callable[[Cases], Floats]
) -> dict[str, Curve]:
    """Each input held at values through its range, over a spread of the training cases."""
    curves, among = {}, spread_out(len(cases), CURVE_CASES)
    for key, trained in ranges.items():
        if trained.levels:
            grid = np.array(trained.levels[:CURVE_LEVELS], object)
        elif trained.low != trained.high:
            shares = np.linspace(0.02, 0.98, CURVE_POINTS)
            grid = np.unique(np.nanquantile(cases.column(key), shares, method="nearest"))
        else:
            continue
        held = cases.take(np.tile(among, len(grid))).fixed(key, grid.repeat(len(among)))
        rates = np.exp(predict(held).reshape(len(grid), -1).mean(axis=1))
        curves[key] = Curve(x=grid.tolist(), rate=rates.tolist())
    return curves
