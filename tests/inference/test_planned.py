"""A forecast that is told the sensors' coming week."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from corrocast.inference.predictor import MAY_LAST
from tests.support.monitoring import changed
from tests.support.training import FORECAST, make_history, quick_predictor

LONG = make_history(400)
PAST = LONG.between(LONG.first_day, LONG.days[199])
WINDOW = LONG.window(LONG.days[230])
PH, INLET, TURBIDITY = range(3)


@pytest.fixture(scope="module")
def forecaster():
    return quick_predictor(FORECAST, PAST)


def only(place, values, days=slice(None)):
    plan = np.full((7, 3), np.nan)
    plan[days, place] = values
    return plan


def backtest(forecaster, kept, history=LONG):
    """Gives the error, the cover and the width, with the true means where `kept` is true."""
    rows = []
    for place in range(len(PAST), len(history) - 7, 3):
        week = history.daily[place + 1 : place + 8]
        plan = None if kept is None else np.where(kept, week[:, :3], np.nan)
        answer, rate = forecaster.forecast(history.window(history.days[place]), plan), week[:, 3]
        inside = (answer.low <= rate) & (rate <= answer.high)
        rows.append([abs(np.log(answer.rate / rate)), inside, np.log(answer.high / answer.low)])
    return np.mean(rows, axis=(0, 2))


def test_the_more_a_plan_tells_the_better_and_narrower_the_forecast(forecaster):
    none, useless, part, whole = (
        backtest(forecaster, kept) for kept in (None, [0, 0, 1], [1, 0, 0], [1, 1, 1])
    )
    assert whole[0] < 0.3 * none[0] and whole[0] < part[0] < 0.8 * none[0]
    assert useless[0] < 1.02 * none[0] and useless[2] > 0.95 * none[2]
    assert whole[2] < 0.5 * none[2] and whole[2] < part[2] < none[2]
    assert min(useless[1], part[1], whole[1]) > 0.83


def test_sensors_that_tell_nothing_do_little_harm_and_the_answer_says_so():
    history = make_history(400, related=False)
    forecaster = quick_predictor(FORECAST, history.between(PAST.first_day, PAST.last_day))
    assert backtest(forecaster, True, history)[0] < 1.05 * backtest(forecaster, None, history)[0]
    assert "no better for knowing" in forecaster.forecast(WINDOW, only(PH, 8)).warnings[0][1]


@given(arrays(bool, (7, 3)), st.floats(-3, 3))
def test_a_plan_changes_no_earlier_day_and_every_answer_is_ordered(forecaster, kept, shift):
    plan = np.where(kept, [8 + 0.3 * shift, 25 - 3 * shift, 10 + shift], np.nan)
    plain, answer = forecaster.forecast(WINDOW), forecaster.forecast(WINDOW, plan)
    before = ~kept.any(axis=1).cumsum().astype(bool)
    for figure in ("rate", "mean", "low", "high"):
        assert getattr(answer, figure)[before] == pytest.approx(getattr(plain, figure)[before])
    assert np.all((answer.low < answer.rate) & (answer.rate < answer.high))
    assert np.all(answer.rate <= answer.mean)


def test_a_plan_outside_the_trained_range_widens_and_warns_from_its_day_on(forecaster):
    usual, low, acid = (
        forecaster.forecast(WINDOW, only(PH, [8, 8, 8, ph, ph, ph, ph])) for ph in (8, 7.6, 6)
    )
    assert usual.warnings[0][0] == "assumes that the plan for ph is kept"
    assert np.all(usual.rate[3:] < low.rate[3:]) and np.all(low.rate[3:] < acid.rate[3:])
    assert not low.extrapolated.any() and acid.extrapolated.tolist() == [False] * 3 + [True] * 4
    assert acid.warnings[2] == usual.warnings[2]
    assert acid.warnings[3][-1].startswith("planned ph is outside the trained range")
    assert np.all((acid.high / acid.rate)[3:] > 2 * (low.high / low.rate)[3:])


def test_a_plan_outside_the_trained_range_never_lowers_the_top(forecaster):
    plain, caustic = forecaster.forecast(WINDOW), forecaster.forecast(WINDOW, only(PH, 9.2))
    assert caustic.extrapolated.all() and np.all(caustic.rate < 0.6 * plain.rate)
    assert np.all(caustic.high >= plain.high)


@pytest.mark.parametrize("days", [2, 3, 5])
def test_the_top_allows_for_a_rise_that_lasts(days):
    # An old upset puts the new one within the trained range, where nothing else doubts it.
    upset = changed(PAST, "rate", PAST.days[20], lambda rate: rate * 40, PAST.days[22])
    forecaster = quick_predictor(FORECAST, upset)
    risen = changed(WINDOW, "rate", WINDOW.days[-days], lambda rate: rate * 12)
    for plan in (None, np.tile(risen.daily[-1, :3], (7, 1))):
        assert MAY_LAST not in forecaster.forecast(WINDOW, plan).warnings[0]
        answer, level = forecaster.forecast(risen, plan), risen.column("rate")[-2:].min()
        assert answer.rate[-1] < 0.7 * level and not answer.extrapolated.any()
        assert np.all(answer.high > (0.999 if plan is None else 0.75) * level)
    assert MAY_LAST in answer.warnings[-1]


@pytest.mark.parametrize("key", ["rate", "ph"])
def test_a_plan_works_without_the_probe_or_the_planned_sensors_past(forecaster, key):
    window = WINDOW.without(key, WINDOW.days)
    low, high = (forecaster.forecast(window, only(PH, ph)) for ph in (7.7, 8.3))
    assert np.all(low.rate > 1.2 * high.rate)
    whole = forecaster.forecast(WINDOW, only(PH, 7.7))
    assert np.mean(low.high / low.low) > np.mean(whole.high / whole.low)


ODD = {
    "an empty and a constant sensor": lambda x: x * [np.nan, 0, 1, 1],
    "no sensor values": lambda x: x * [np.nan, np.nan, np.nan, 1],
    "a probe at zero": lambda x: x * [1, 1, 1, 0],
    "a huge sensor": lambda x: x * [1, 1, 1e25, 1],
    "a probe that is read weekly": lambda x: np.where(
        (np.arange(len(x)) % 7 > 0)[:, None, None] & (np.arange(4) == 3), np.nan, x
    ),
    "a month": lambda x: x[:31],
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("odd", ODD)
def test_an_odd_history_still_takes_a_plan(odd):
    hourly = ODD[odd](LONG.hourly[:220])
    history = replace(LONG, daily=hourly.mean(axis=1), hourly=hourly)
    forecaster = quick_predictor(FORECAST, history, models=["leading_sensors"])
    answer = forecaster.forecast(history.window(history.last_day), np.tile([8.0, 25, 10], (7, 1)))
    assert np.all((answer.low <= answer.rate) & (answer.rate < answer.high))
    assert np.isfinite([answer.mean, answer.high]).all()
