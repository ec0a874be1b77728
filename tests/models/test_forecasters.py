"""What the forecasters read from a rate's past."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from corrocast.datasets.forecast_filter import project
from corrocast.datasets.forecast_weekdays import weekday_profile
from tests.support.training import FORECAST, make_history, quick_predictor, wander

READ = np.ones((1, 28), bool)


def profile_of(series):
    weeks = np.lib.stride_tricks.sliding_window_view(series, 7)
    return weekday_profile(weeks, np.arange(6, len(series)))


def test_a_working_week_is_found_and_chance_is_not_taken_for_one():
    random, weekend = np.random.default_rng(0), np.array([2, 2, 2, 2, 2, -5, -5]) / 7
    found = profile_of(0.3 * wander(random, 140, 0.7) + np.tile(weekend, 20))
    assert found == pytest.approx(weekend, abs=0.12)
    assert np.mean([profile_of(wander(random, 140, 0.7)).std() for _ in range(40)]) < 0.05


def test_the_window_tells_a_wandering_rate_from_a_noisy_one():
    random = np.random.default_rng(0)
    smooth, noisy = (np.array([wander(random, 28, keep) for _ in range(50)]) for keep in (0.95, 0))
    assert (
        project(smooth, READ)[1][:, 0].mean() > 0.65 > 0.35 > project(noisy, READ)[1][:, 0].mean()
    )


@given(st.integers(0, 1000), st.floats(0.01, 100), st.floats(0, 1))
def test_a_projection_is_finite_and_does_not_depend_on_the_scale(seed, scale, missing):
    random = np.random.default_rng(seed)
    past = np.where(random.uniform(size=(1, 28)) < missing, np.nan, wander(random, 28, 0.7))
    ahead = project(past, READ)[0]
    assert np.isfinite(ahead).all()
    assert project(scale * past, READ)[0] == pytest.approx(
        scale * ahead, rel=1e-2, abs=1e-3 * scale
    )


def test_a_rate_that_ends_the_day_high_is_forecast_higher():
    history = make_history(250)
    forecaster, window = quick_predictor(FORECAST, history), history.window(history.last_day)

    def tomorrow(slope):
        hourly = window.hourly.copy()
        hourly[-1, :, -1] = window.daily[-1, -1] * (1 + slope * np.linspace(-1, 1, 24))
        return forecaster.forecast(replace(window, hourly=hourly)).rate[0]

    assert 1.05 * tomorrow(-0.3) < tomorrow(0) < tomorrow(0.3) / 1.05
