"""A virtual sensor carries the probe's latest level forward, but takes no comfort in a low one."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from corrocast.datasets.problem import pose
from corrocast.datasets.sensor_drift import LARGEST, Drift
from corrocast.inference.answers import FOLLOWS_A_FALL, stored_rows
from corrocast.inference.champion import LoadedModel
from tests.support.training import SENSOR, make_history, quick_predictor

HISTORY = make_history(140)
FITTED, LATER = HISTORY.days[:120], HISTORY.days[120:]
TRAIN = pose(SENSOR, HISTORY).whole


@cache
def sensor_after(factor):
    """The probe read so many times the rate on the last 12 days of training."""
    known = HISTORY.between(FITTED[0], FITTED[-1])
    known.daily[-12:, -1] *= factor
    known.hourly[-12:, :, -1] *= factor
    return quick_predictor(SENSOR, known, models=["linear"])


def drift_of(misses):
    train = replace(TRAIN, measured=np.exp(misses)[:, None])
    return Drift.of(train, 0.01, lambda cases: np.zeros((len(cases), 1))).size


@pytest.mark.parametrize("factor", [0.8, 1.25])
def test_a_new_level_is_carried_into_the_days_after_training(factor):
    truth = factor * HISTORY.column("rate")[120:]
    answers = sensor_after(factor).estimate(HISTORY, LATER)
    carried, plain = (np.abs(np.log(a.rate / truth)) for a in (answers, answers.without_drift()))
    assert carried.mean() < plain.mean() / 2


def test_the_fitted_days_and_the_top_of_the_interval_do_not_follow_a_low_probe():
    sensor = sensor_after(0.8)
    assert (sensor.estimate(HISTORY, FITTED).drift == 1).all()
    later = sensor.estimate(HISTORY, LATER)
    assert (later.rate < 0.95 * later.without_drift().rate).all()
    assert (later.high / later.rate > later.without_drift().high / later.without_drift().rate).all()
    np.testing.assert_array_equal(later.high, later.without_drift().high)


def test_a_low_probe_earns_no_better_band():
    sensor = sensor_after(0.8)
    later, band = sensor.estimate(HISTORY, LATER), SENSOR.rating.band
    rows = [stored_rows(LoadedModel(sensor), HISTORY.window(day))[0] for day in LATER]
    assert [row["rate"] for row in rows] == pytest.approx(later.rate)
    for row, implied in zip(rows, later.without_drift().rate, strict=True):
        assert row["band"] in (None, band(implied))
        differs = row["band"] not in (None, band(row["rate"]))
        assert (FOLLOWS_A_FALL in row["warnings"]) == differs
    assert any(FOLLOWS_A_FALL in row["warnings"] for row in rows)


@pytest.mark.parametrize("seed", range(5))
def test_noise_a_wild_day_and_a_dead_probe_are_no_new_level(seed):
    noise = np.random.default_rng(seed).normal(0, 0.1, len(TRAIN))
    age = np.arange(len(TRAIN))[::-1]
    assert abs(drift_of(noise)) < 0.04
    assert abs(drift_of(noise - 4 * (age == 0))) < noise.std()
    assert abs(drift_of(noise - 50 * (age < 15))) < 0.02
    assert -LARGEST <= drift_of(3 * noise - 3 * (age < 15)) < -0.3
    assert drift_of(0 * noise) == 0
