"""The virtual sensor's models resist wild days and follow a drift, yet still learn a hazard."""

from dataclasses import replace

import numpy as np
import pytest

from corrocast.datasets.problem import pose
from corrocast.datasets.sensor_preprocessors import Recent
from corrocast.models import gaussian_process, hourly_boosting
from corrocast.training.cross_validation import fit_pipeline
from tests.support.training import SENSOR, make_history

DAYS, PH, INLET, TURBIDITY, RATE = 150, 0, 1, 2, -1


def days_of(hourly):
    history = replace(make_history(len(hourly)), daily=hourly.mean(axis=1), hourly=hourly)
    return pose(SENSOR, history).whole


def misses(model, trained, tested):
    pipeline, test = fit_pipeline(SENSOR, model.MODEL, days_of(trained)), days_of(tested)
    return (pipeline.predict(test.cases) - np.log(test.measured))[:, 0]


@pytest.mark.parametrize("seed", range(3))
def test_wild_days_hardly_move_the_gaussian_process(seed):
    clean = make_history(DAYS, seed).hourly
    wild = clean.copy()
    wild[7::25, :, RATE] *= 5  # Least squares would then be 0.064 too high.
    assert abs(misses(gaussian_process, wild, clean).mean()) < 0.025


@pytest.mark.parametrize("model", [gaussian_process, hourly_boosting])
def test_a_rare_upset_is_learnt_and_not_taken_for_wild_days(model):
    hourly, acid = make_history(DAYS).hourly, [20, 21, 70]
    hourly[acid, :, PH] = 6
    hourly[acid, :, RATE] *= 12
    assert misses(model, hourly, hourly)[acid].mean() > -0.25


def test_the_gaussian_process_takes_the_newest_size_of_a_drifting_effect():
    hourly = make_history(2 * DAYS).hourly
    effect = 0.3 * (hourly[:, :, TURBIDITY] - 10)
    hourly[:, :, RATE] *= np.exp(effect * np.linspace(-1, 1, 2 * DAYS)[:, None])
    unlearnt = np.abs(effect[-30:].mean(axis=1)).mean()
    assert np.abs(misses(gaussian_process, hourly, hourly)[-30:]).mean() < unlearnt / 2


def test_boosting_follows_heat_beyond_the_trained_range():
    hourly = make_history(DAYS).hourly
    hot = hourly.copy()
    hot[:, :, INLET] += 15
    hot[:, :, RATE] *= np.e
    assert abs(misses(hourly_boosting, hourly, hot).mean()) < 0.2


def test_a_skewed_amount_is_shown_as_a_log_and_a_temperature_is_not():
    hourly = make_history(DAYS).hourly
    hourly[:, :, INLET] = np.exp(hourly[:, :, INLET] / 8)
    hourly[:, :, TURBIDITY] = np.exp(hourly[:, :, TURBIDITY] / 2)
    assert Recent.fit(SENSOR, days_of(hourly)).scaler.logged == [TURBIDITY, TURBIDITY + 3]
