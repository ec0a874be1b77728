"""The model card says what answers depend on: the inputs' ranges, weights and response curves."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corrocast.datasets.cases import Cases, CircuitCases, spread_out
from corrocast.datasets.lags import forward_filled
from corrocast.datasets.preprocessor import least_values
from corrocast.datasets.problem import ProblemData
from corrocast.domain.arrays import Floats
from corrocast.domain.history import RATE
from corrocast.inference.effects import Effects
from corrocast.records.card import Curve, TrainedRange
from corrocast.training.out_of_fold import OutOfFold

SHUFFLED_ROWS, SHUFFLED_DAYS = 400, 40  # Each input retests every fold, so a few cases must do.
CURVE_POINTS, CURVE_CASES = 9, 24  # These draw a smooth curve at a small cost.
CURVE_ROWS = 24_000  # A category of very many levels is tried on fewer cases.


def trained_ranges(problem: ProblemData) -> dict[str, TrainedRange]:
    ranges, cases = {}, problem.whole.cases
    for key, variable in problem.spec.inputs.items():
        values = cases.column(key)
        if variable.nature.text:
            ranges[key] = TrainedRange(levels=sorted(set(values) - {None}))
        elif (seen := values[np.isfinite(values)]).size:
            ranges[key] = TrainedRange(low=seen.min(), high=seen.max())
        else:
            ranges[key] = TrainedRange()
    return ranges


def hourly_ranges(cases: CircuitCases) -> dict[str, tuple[float, float]]:
    hours = cases.hourly[:, -24:]
    lows, highs = np.fmin.reduce(hours, axis=(0, 1)), np.fmax.reduce(hours, axis=(0, 1))
    ends = zip(cases.keys, lows.tolist(), highs.tolist(), strict=True)
    return {key: (low, high) for key, low, high in ends if key != RATE and low <= high}


def sparse_inputs(problem: ProblemData) -> list[str]:
    """Lists the numbers that have some values, but too few for any model to be shown them."""
    cases = problem.whole.cases
    if isinstance(cases, CircuitCases):
        columns = dict(zip(cases.keys, forward_filled(cases.daily)[:, -1].T, strict=True))
    else:
        columns = {key: own for key, own in cases.factors.items() if own.dtype != object}
    least = least_values(len(cases))
    return [key for key, own in columns.items() if 0 < np.isfinite(own).sum() < least]


def shuffle_inputs(out_of_fold: OutOfFold, name: str) -> tuple[dict[str, float], dict[str, float]]:
    """Gives each input's permutation importance out of fold, and how far it moves ln(rate)."""
    problem, usual = out_of_fold.problem, out_of_fold.predicted[name]
    donors = np.random.default_rng(0).permutation(len(problem.test))
    most = SHUFFLED_DAYS if problem.in_time else SHUFFLED_ROWS
    cases, drivers, reach = problem.test.cases, {}, {}
    for key in problem.spec.inputs:
        predicted = out_of_fold.retest(name, cases.shuffled(key, donors), most)
        drivers[key] = float(np.nanmean(out_of_fold.misses(predicted) - out_of_fold.misses(usual)))
        # Two draws of an input differ by √2 times its spread. As far as it was missing in the
        # tests too, the intervals allow for that already.
        given = np.mean([cell is not None and cell == cell for cell in cases.column(key).tolist()])
        reach[key] = float(np.sqrt(given * np.nanmean((predicted - usual) ** 2) / 2))
    return dict(sorted(drivers.items(), key=lambda pair: -pair[1])), reach


def _partial_dependence(
    cases: Cases, grids: dict[str, NDArray[Any]], predict: Callable[[Cases], Floats]
) -> Floats:
    """Gives the champion's rates along those inputs, over a spread of the training cases."""
    points = len(next(iter(grids.values())))
    among = spread_out(len(cases), min(CURVE_CASES, max(CURVE_ROWS // points, 1)))
    fixed = cases.take(np.tile(among, points))
    for key, grid in grids.items():
        fixed = fixed.with_values(key, grid.repeat(len(among)))
    return np.asarray(np.exp(predict(fixed).reshape(points, -1).mean(axis=1)))


def response_curves(
    problem: ProblemData,
    ranges: dict[str, TrainedRange],
    effects: Effects | None,
    predict: Callable[[Cases], Floats],
) -> dict[str, Curve | str]:
    """Gives each input's curve, or the reason why it has none. The curves agree with `what-if`.

    A forecast leans on its probe, which already holds what the sensors did, so it has that curve
    alone.
    """
    spec, cases, curves = problem.spec, problem.whole.cases, dict[str, Curve | str]()
    for key, trained in ranges.items():
        if trained.levels:
            grid = np.array(trained.levels, object)
        elif trained.low != trained.high and (effects or key == RATE):
            shares = np.linspace(0.02, 0.98, CURVE_POINTS)
            grid = np.unique(np.nanquantile(cases.column(key), shares, method="nearest"))
        else:
            continue
        if trained.levels or not effects:
            rates = _partial_dependence(cases, {key: grid}, predict)
            curves[key] = Curve(x=grid.tolist(), rate=rates.tolist())
        elif isinstance(shift := effects.response(spec, key, grid), str):
            curves[key] = shift
        else:
            moved = effects.moved(key, grid, effects.medians)
            if problem.in_time:
                rates = np.exp(effects.log_rate(effects.medians) + shift.size)
            else:
                rates = _partial_dependence(cases, moved, predict)
            others = [other for other in moved if other != key]
            curves[key] = Curve(x=grid.tolist(), rate=rates.tolist(), together_with=others)
    return curves
