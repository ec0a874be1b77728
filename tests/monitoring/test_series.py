from datetime import date, timedelta

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from corrocast.monitoring.expected_level import settled
from corrocast.monitoring.series import DailySeries, compare_series
from corrocast.monitoring.shifts import follow
from corrocast.monitoring.windows import step_weights
from tests.support.training import wander

FIRST = date(2023, 1, 1)
DAYS = np.arange(900)
SUMMER = np.sin(2 * np.pi * DAYS / 365.25)


def noise(seed=0):
    return wander(np.random.default_rng(seed), len(DAYS), 0.8)


def stepped(size, start=730, end=None):
    daily = 8 + noise() + 3 * SUMMER
    daily[start:end] += size
    return daily


def verdict(daily, **options):
    return compare_series(DailySeries("ph", "inputs", None, FIRST, daily), 9, **options)


def shifts(daily, first=FIRST):
    course = follow(first, daily, 9)
    return len(course.ended) + len(course.accepted) + bool(course.shift)


@pytest.mark.parametrize("start, size", [(730, 3.5), (730, -3.5), (140, 8)])
def test_a_step_is_caught_in_two_weeks_and_dated(start, size):
    found = verdict(stepped(size, start)[: start + 14])
    assert found.finding.verdict == "drifted"
    assert found.finding.distance >= found.finding.threshold
    assert abs((found.since - FIRST).days - start) <= 1


def test_the_turns_of_a_smooth_cycle_are_no_drift_and_a_step_on_one_is():
    for period in range(70, 112, 2):
        daily = np.sin(2 * np.pi * DAYS[:130] / period + period) + 0.03 * noise(period)[:130]
        assert shifts(daily) == 0
    daily[115:] += 3
    assert verdict(daily).since == FIRST + timedelta(115)


def test_a_slow_ramp_is_caught():
    assert verdict((stepped(0) + np.clip(DAYS - 730, 0, None) / 10)[:790]).since


def test_a_shift_stays_open_against_the_same_reference_until_it_is_the_new_normal():
    daily = stepped(5)
    held = [verdict(daily[:night]) for night in (745, 760, 790)]
    assert {found.since for found in held} == {FIRST + timedelta(730)}
    assert all(np.array_equal(found.reference, held[0].reference) for found in held)
    assert [verdict(daily[:night]).finding.verdict for night in (810, 900)] == ["steady"] * 2


def test_a_champion_that_never_saw_the_shift_does_not_accept_it():
    found = verdict(stepped(5)[:830], trained_until=FIRST + timedelta(720))
    assert found.since == FIRST + timedelta(730)


def test_the_way_back_closes_the_shift_and_opens_no_other():
    daily = stepped(6, end=760)
    assert verdict(daily[:780]).since is None
    assert shifts(daily) == 1


@pytest.mark.parametrize("days", [4, 30])
def test_an_old_upset_does_not_blind_the_check(days):
    daily = stepped(4)
    daily[500 : 500 + days] += 30
    assert verdict(daily[:744]).since == FIRST + timedelta(730)


def test_a_short_upset_is_no_drift():
    assert shifts(stepped(30, end=734)) == 0


def test_an_open_alert_outlasts_a_margin_that_would_not_open_it():
    daily = (stepped(0) + np.clip(DAYS - 730, 0, 10) / 7)[:748]
    daily[735:] = 9.5 + 3 * SUMMER[735:748] + noise()[735:748] / 10
    since = FIRST + timedelta(735)
    assert verdict(daily).since is None
    assert verdict(daily, open_since=since).since == since
    assert verdict(stepped(0)[:800], open_since=since).since is None


@pytest.mark.parametrize("daily", [noise()[:60], np.full(200, 7.0)], ids=["short", "constant"])
def test_too_little_to_go_by_is_not_calibrated(daily):
    assert verdict(daily).finding.verdict == "not calibrated"


def test_a_dead_column_is_named_and_its_silence_closes_nothing():
    daily = stepped(5)[:770]
    daily[750:] = np.nan
    assert verdict(daily).finding.verdict == "no data"
    assert str(FIRST + timedelta(749)) in verdict(daily).finding.detail
    assert verdict(daily, open_since=FIRST + timedelta(730)).since
    assert verdict(np.full(100, np.nan)).finding.verdict == "no data"


AWKWARD = {
    "skewed": lambda wandering: np.exp(wandering + SUMMER),
    "at its floor": lambda wandering: np.maximum(wandering + SUMMER - 1, 0),
    "at its ceiling": lambda wandering: np.minimum(90 + 8 * wandering, 100),
    "a state": lambda wandering: (wandering > 0.8) * 1.0,
    "low at weekends": lambda wandering: wandering - 6 * (DAYS % 7 > 4),
    "sampled weekly": lambda wandering: np.where(DAYS % 7, np.nan, wandering + 2 * SUMMER),
}


@pytest.mark.parametrize("kind", AWKWARD)
def test_awkward_columns_seldom_alarm(kind):
    assert sum(shifts(AWKWARD[kind](noise(seed))) for seed in range(4)) <= 2  # in 108 months


@pytest.mark.parametrize("site", ["year_probe", "coast_probe"])
def test_real_weather_seldom_alarms(shared, site):
    table = pd.read_csv(shared / "sites" / site / "inbox" / f"{site}.csv", parse_dates=["time"])
    daily = table.set_index("time").drop(columns=["fold", "rate"]).resample("D").mean()
    assert sum(shifts(daily[key].to_numpy(), daily.index[0].date()) for key in daily) <= 1


def test_later_days_do_not_change_the_night_that_a_shift_was_found():
    daily = stepped(3.5)
    found = follow(FIRST, daily[:760], 9).shift.found
    assert follow(FIRST, daily[: found + 2], 9).shift is None
    assert follow(FIRST, daily[: found + 3], 9).shift.found == found


@given(st.lists(st.floats(-1e6, 1e6), max_size=40), st.integers(0, 40))
def test_settled_values_never_change(values, known):
    earlier = settled(np.array(values[:known]))
    assert np.array_equal(earlier, settled(np.array(values))[: len(earlier)])


@given(st.integers(1, 60), st.floats(0, 0.98), st.floats(-5, 5))
def test_step_weights_recover_a_step_from_decaying_wander(length, memory, start):
    values = start * memory ** np.arange(length + 1) + np.r_[0, np.full(length, 3)]
    assert values @ step_weights(length, memory) == pytest.approx(3)


@given(
    st.lists(st.sampled_from([0, 1, 1e-9, 250, -3, np.nan]), min_size=1, max_size=12),
    st.integers(1, 30),
    st.integers(1, 160),
)
def test_any_column_gets_a_verdict_that_agrees_with_its_figures(levels, stay, days):
    found = verdict(np.resize(np.repeat(levels, stay), days).astype(float))
    if found.finding.distance is not None:
        assert (found.finding.distance >= found.finding.threshold) == bool(found.since)
