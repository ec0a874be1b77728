"""Learns how far to trust a plan, from forecasts that were told the sensors' true daily means."""

from typing import cast

import numpy as np

from corrocast.datasets.cases import WEEK, CircuitCases, Dataset, gather, spread_out
from corrocast.datasets.forecast_outlook import Outlook
from corrocast.datasets.forecast_weekdays import weekday_profile
from corrocast.datasets.preprocessor import log_rate
from corrocast.domain.arrays import Floats
from corrocast.inference.pipeline import Pipeline
from corrocast.inference.planned import PlanBasis, PlanModel, PlannedWeek
from corrocast.training.out_of_fold import OutOfFold

FOLD_CASES = 30  # Forecasts overlap, so a few of each fold tell nearly as much as all.
WEEKDAY_CASES = 200  # Older days have faded from the profile.
# These are the usual weights of the terms, and their bounds. A plan always has some effect.
USUAL, LEAST, MOST = np.array([[0.9, 0.7, 0.8], [0.3, 0, 0], [1.1, 1, 1]])
STRENGTH = 150.0  # The prior weighs as much as so many errors of the usual size.
SMALL_ERROR, STEPS = 0.1, 6  # Reweighted least squares reach the least absolute error so closely.


def _planned(rows: Dataset, sensor: Pipeline) -> Floats:
    """Gives the sensors' true weeks."""
    assert rows.future is not None
    keys = cast(CircuitCases, rows.cases).keys
    return rows.future[:, :, [keys.index(key) for key in sensor.preprocessor.keys]]


def _basis(train: Dataset, sensor: Pipeline) -> PlanBasis:
    cases, floor = cast(CircuitCases, train.cases), sensor.preprocessor.floor
    moves = log_rate(train.measured[:, 0], floor) - log_rate(cases.probe[:, -1], floor)
    outlook = Outlook.fit(cases.select(sensor.preprocessor.keys), _planned(train, sensor), moves)
    recent = cases.take(np.arange(len(cases))[-WEEKDAY_CASES:])
    places = recent.day - recent.day[0]
    offsets = np.full(places[-1] + 1, np.nan)
    offsets[places] = log_rate(recent.probe[:, -1], floor) - sensor.predict(recent)[:, 0]
    weeks = gather(offsets, places[:, None] + np.arange(1 - WEEK, 1))
    return PlanBasis(outlook=outlook, weekdays=weekday_profile(weeks, recent.day).tolist())


def _weights(week: PlannedWeek, truth: Floats) -> Floats:
    """Minimises the absolute error, drawn towards the usual weights."""
    if not (seen := np.isfinite(truth)).any():
        return np.asarray(USUAL)
    missed = (truth - week.plain)[seen]
    size = np.abs(missed).mean() + 1e-9
    x, y, weights = week.terms[seen] / size, missed / size, USUAL
    for _ in range(STEPS):
        weighed = x.T / np.maximum(np.abs(y - x @ weights), SMALL_ERROR)
        gram = weighed @ x + STRENGTH * np.eye(len(USUAL))
        weights = USUAL + np.linalg.solve(gram, weighed @ (y - x @ USUAL))
    return np.asarray(np.clip(weights, LEAST, MOST))


def fit_plan(out_of_fold: OutOfFold, name: str) -> PlanModel | None:
    """A circuit without sensors has nothing to plan."""
    problem, plain = out_of_fold.problem, out_of_fold.predicted[name]
    *sensors, final = (ensemble.sensor for ensemble in out_of_fold.ensembles)
    if final is None:
        return None
    tried = [fold.test[spread_out(len(fold.test), FOLD_CASES)] for fold in problem.folds]
    weeks = []
    for fold, sensor, test in zip(problem.folds, sensors, tried, strict=True):
        assert sensor
        rows = problem.test.take(test)
        cases, plan = cast(CircuitCases, rows.cases), _planned(rows, sensor)
        weeks.append(PlannedWeek.of(_basis(fold.train, sensor), sensor, cases, plan, plain[test]))
    places = np.concatenate(tried)
    week = PlannedWeek(
        *map(np.concatenate, zip(*(vars(own).values() for own in weeks), strict=True))
    )
    truth, fold_of = out_of_fold.truth[places], out_of_fold.fold[places]

    # Each fold's errors come from weights that did not see it.
    predicted = np.full(plain.shape, np.nan)
    for own in fold_of == np.unique(fold_of)[:, None]:
        others = np.where(own[:, None], np.nan, truth)
        predicted[places[own]] = week.log_rates(_weights(week, others))[own]
    errors = [np.nanmean(np.abs(own[places] - truth)) + 1e-9 for own in (predicted, plain)]
    return PlanModel(
        **dict(_basis(problem.whole, final)),
        weights=_weights(week, truth).tolist(),
        calibration=out_of_fold.calibration(predicted, problem.test.cases),
        gain=errors[0] / errors[1],
    )
