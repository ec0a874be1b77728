from datetime import date
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from corrocast.domain.readings import HOUR_MS, Readings
from corrocast.screening.clock import end_of, instant
from corrocast.screening.features import build_history
from tests.support.screening import UTC, at_hours, circuit_of, daily, hourly, lively

NAN = np.nan


def same(found, expected):
    np.testing.assert_allclose(found, expected, rtol=1e-12)


def test_a_compressed_tag_is_weighted_by_time():
    hours = [0, 8, 16, *(20 + np.arange(60) / 60), 21]
    assert daily("x", x=at_hours(hours, [2, 2, 2, *[10] * 60, 2])) == pytest.approx([56 / 24])


@pytest.mark.parametrize(
    ("zone", "day", "hours"),
    [
        ("Europe/Madrid", date(2024, 3, 31), 23),
        ("Europe/Madrid", date(2024, 10, 27), 25),
        ("America/Santiago", date(2024, 9, 8), 23),
        ("Asia/Kolkata", date(2024, 3, 31), 24),
    ],
)
def test_a_day_is_the_sites_own(zone, day, hours):
    zone = ZoneInfo(zone)
    time = np.arange(instant(day, zone), end_of(day, zone), HOUR_MS)
    history = build_history(circuit_of(), zone, {"x": Readings(time, np.arange(len(time)) * 1.0)})
    assert history.days == [day]
    same(history.column("x"), [(hours - 1) / 2])
    assert history.hourly[0, -1, 0] == hours - 1
    assert np.isfinite(history.hourly[0, :, 0]).sum() == min(hours, 24)


def test_a_reading_holds_eight_hours_and_half_a_day_is_enough():
    def until(hour):
        hours = np.r_[0 : 24 + hour + 1, 72:96]
        return daily("x", x=at_hours(hours, 5))

    same(until(4), [5, 5, NAN, 5])
    same(until(3), [5, NAN, NAN, 5])


@pytest.mark.parametrize("bad", [NAN, -1])
def test_a_status_or_a_reading_set_aside_ends_the_hold(bad):
    circuit = circuit_of({"x": {"min": 0}})
    same(daily("x", circuit, x=at_hours([0, 6, 12, 18], [1, bad, 3, 5])), [3])
    same(daily("x", circuit, x=at_hours([0, 1, 8, 16], [1, bad, bad, 5])), [NAN])


def test_weekly_chemistry_outlasts_one_missed_sample_and_no_more():
    weeks = at_hours(np.array([0, 1, 2, 3, 6, 7]) * 168, [1, 2, 3, 4, 5, 6])
    same(daily("x", x=weeks), np.repeat([1, 2, 3, 4, NAN, 5, 6], [7, 7, 7, 15, 6, 7, 1]))


def test_a_weekly_probe_labels_only_its_own_day():
    found = daily("rate", rate=at_hours(np.arange(4) * 168 + 23, [1, 2, 3, 4]))
    same(found[::7], [1, 2, 3, 4])
    assert np.isfinite(found).sum() == 4


@given(st.lists(st.none() | st.integers(0, 23), min_size=20, max_size=40), st.integers(0, 23))
def test_a_daily_round_gives_each_of_its_days_a_value(late, hour):
    days = [day for day, minutes in enumerate([0, *late, 0]) if minutes is not None]
    hours = [24 * day + hour + ([0, *late, 0][day]) / 60 for day in days]
    readings = at_hours(hours, 1 + np.arange(len(days)) / 100)
    history = build_history(circuit_of(), UTC, {"x": readings, "rate": readings})
    same(history.column("rate")[days], readings.value)
    assert np.isfinite(history.column("rate")).sum() == len(days)
    assert np.isfinite(history.column("x")[days]).all()


def test_a_round_at_no_fixed_hour_labels_each_day_with_its_reading():
    random = np.random.default_rng(0)
    days = np.flatnonzero(np.r_[True, random.random(300) > 0.2])
    readings = at_hours(24 * days + random.uniform(0, 24, len(days)), lively(len(days), 2))
    same(daily("rate", rate=readings)[days], readings.value)


def test_a_state_holds_until_it_changes_but_not_through_a_silent_feed():
    circuit = circuit_of({"x": {}, "on": {"kind": "running"}})
    hours = np.r_[0:96, 144:168]
    readings = {"x": at_hours(hours, lively(120)), "on": at_hours([0, 30, 36], [1, 0, 1])}
    same(daily("on", circuit, **readings), [1, 0.75, 1, 1, NAN, NAN, 1])


def test_no_readings_give_no_days():
    assert build_history(circuit_of(), UTC, {}).daily.shape == (0, 2)


@given(
    st.lists(
        st.tuples(st.integers(1, 470), st.floats(0, 9) | st.just(NAN)), min_size=2, max_size=11
    )
)
def test_means_equal_a_count_of_minutes(steps):
    minutes = np.cumsum([step for step, _ in steps])
    by_minute = np.full(5 * 1440, NAN)
    for minute, (_, value) in zip(minutes, steps, strict=True):
        by_minute[minute : minute + 480] = value
    days = by_minute.reshape(5, -1)[: minutes[-1] // 1440 + 1]
    expected = [np.nanmean(day) if np.isfinite(day).sum() >= 720 else NAN for day in days]
    found = daily("x", x=at_hours(minutes / 60, [value for _, value in steps]))
    np.testing.assert_allclose(found, expected, atol=1e-9)


def test_columns_come_in_the_declared_order():
    history = build_history(circuit_of({"b": {"unit": "m"}, "a": {}}), UTC, {"a": hourly([1] * 24)})
    assert history.units == {"b": "m", "a": None, "rate": "mpy"}
    same(history.daily, [[NAN, 1, NAN]])
