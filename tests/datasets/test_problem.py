from dataclasses import replace
from datetime import timedelta

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from corrocast.datasets.folds import deal_groups, fold_starts
from corrocast.datasets.problem import MOST_DAYS, pose
from corrocast.domain.errors import NotEnoughData
from tests.support.training import FORECAST, RATE, SENSOR, make_history, make_specimens


@given(st.integers(30, 8000), st.integers(1, 200))
def test_new_days_move_no_fold(days, more):
    before, after = fold_starts(days), fold_starts(days + more)
    assert len(before) >= 4
    assert before[-1] < days
    assert {start for start in after if start < days} <= set(before)


@given(st.lists(st.integers(0, 30), min_size=10, max_size=80))
def test_a_group_stays_in_one_fold(labels):
    group = np.unique(labels, return_inverse=True)[1]
    fold = deal_groups(group, group % 3)
    assert len(set(zip(group, fold, strict=True))) == len(set(group))
    assert set(fold) == set(range(min(len(set(group)), 5)))


def test_every_fold_trains_on_every_material_that_has_two_conditions():
    for fold in pose(RATE, make_specimens(10)).folds:
        assert len(set(fold.train.cases.column("material"))) == 4


@pytest.mark.parametrize("spec", [SENSOR, FORECAST])
def test_a_fold_knows_nothing_from_its_first_day_on(spec):
    history = make_history(100)
    problem = pose(spec, history)
    fold = problem.folds[2]
    first = problem.test.cases.day[fold.test[0]] + (spec is FORECAST)
    start = first - history.first_day.toordinal()
    daily, hourly = history.daily.copy(), history.hourly.copy()
    daily[start:] *= 3
    hourly[start:] *= 3
    altered = pose(spec, replace(history, daily=daily, hourly=hourly))

    train = altered.folds[2].train
    for own, other in zip(fold.train.arrays(), train.arrays(), strict=True):
        np.testing.assert_array_equal(own, other)
    assert not train.sensor_days or train.sensor_days.cases.day.max() < first
    assert fold.known.any()
    same = problem.test.measured == altered.test.measured
    assert same[fold.known].all()
    assert not fold.known[fold.test].any()


def test_a_fit_takes_three_years_at_most():
    history = make_history(1300)
    days = pose(SENSOR, history).whole.cases.day
    assert (len(days), days[-1]) == (MOST_DAYS, history.last_day.toordinal())


@pytest.mark.parametrize(
    ("spec", "data", "message"),
    [
        (RATE, make_specimens(9), "needs 10 rows with a rate and has 9: 1 more"),
        (SENSOR, make_history(29), "needs 30 days .* and has 29: 1 more"),
        (FORECAST, make_history(20), "needs 30 days .* and has 20: 10 more"),
    ],
)
def test_too_little_data_says_how_much_is_needed(spec, data, message):
    with pytest.raises(NotEnoughData, match=message):
        pose(spec, data)


@pytest.mark.parametrize("spec", [SENSOR, FORECAST])
def test_an_empty_history_is_too_little(spec):
    history = make_history(1)
    with pytest.raises(NotEnoughData, match="has 0"):
        pose(spec, history.between(history.first_day, history.first_day - timedelta(1)))
