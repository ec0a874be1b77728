from datetime import datetime

import numpy as np
import pytest

from corrocast.domain.readings import DAY_MS, Readings
from tests.support.screening import (
    CONDUCTIVITY,
    START,
    at_hours,
    circuit_of,
    daily,
    day,
    flagged,
    hourly,
    lively,
    probe_flags,
    sensor_flags,
)


def span(start, stop):
    return list(range(start, stop))


def test_limits_follow_the_kind():
    values = lively(100, 2000)
    values[[10, 20, 30, 40, 50]] = -3, 3e6, 5000, np.nan, np.inf
    assert sensor_flags(values, **CONDUCTIVITY, saturates_at=5000) == {
        "negative": [10],
        "impossible": [20, 50],
        "saturated": [30],
        "status": [40],
    }


def test_orp_and_temperature_may_be_negative():
    assert sensor_flags(lively(100, -120), kind="orp", unit="mV") == {}
    assert sensor_flags(lively(100, -5), kind="temperature", unit="degC") == {}


def test_the_largest_float_is_no_reading():
    values = lively(100)
    values[40:43] = 3.4028235e38
    assert sensor_flags(values) == {"impossible": [40, 41, 42]}


def test_a_lone_spike_goes_and_an_upset_stays():
    values = lively(400)
    values[[100, 150]] = 140, 60
    values[200:202] = 140
    values[300:312] *= 25
    assert sensor_flags(values) == {"spike": [100, 150]}


def test_a_spike_of_a_coarse_sensor():
    values = np.round(lively(400, 7.8, 0.003), 1)
    values[200] = 11
    assert sensor_flags(values, kind="ph") == {"spike": [200]}


def test_a_gross_spike_of_a_sensor_that_never_moves():
    values = np.full(200, 2000.0)
    values[[50, 150]] = 2400, 9000
    assert sensor_flags(values, **CONDUCTIVITY) == {"spike": [150]}


def test_one_high_daily_reading_may_be_an_upset():
    values = lively(60, 2)
    values[30] = 50
    assert flagged(circuit_of(), rate=at_hours(np.arange(60) * 24 + 9, values))["rate"] == {}


def daily_flags(values, **declared):
    return flagged(circuit_of({"x": declared}), x=at_hours(np.arange(len(values)) * 24, values))[
        "x"
    ]


def test_a_gross_lone_daily_reading_goes_unless_it_may_be_real():
    values = lively(90, 8, 0.004).round(2)
    values[[20, 40, 60, 61]] = 0.8, 6.2, 3, 3.1
    assert daily_flags(values, kind="ph") == {"spike": [20]}
    assert daily_flags(values, kind="chlorine") == daily_flags(values) == {}


@pytest.mark.parametrize(("decimals", "stuck"), [(3, {"stuck": [40, 41, 42, 43]}), (0, {})])
def test_a_daily_reading_repeated_for_days_is_stuck_unless_it_is_coarse(decimals, stuck):
    values = lively(90).round(decimals)
    values[40:44] = values[40]
    assert daily_flags(values) == stuck


def test_a_sensor_that_freezes_on_a_trend_is_not_resting():
    values = (lively(24 * 20, noise=0.0002) + np.arange(24 * 20) / 7).round(2)
    values[301:325] = values[300]
    assert sensor_flags(values) == {"stuck": span(300, 325)}


def test_a_coarse_sensor_that_drops_to_zero_is_stuck():
    values = np.round(lively(24 * 20, noise=0.002))
    values[300:324] = 0
    assert sensor_flags(values) == {"stuck": span(300, 324)}


def test_a_shower_on_a_probe_at_its_floor_stays():
    values = np.full(400, 0.02)
    values[[190, 191, 200, 300]] = 0.04, 0.05, 3, 9
    assert probe_flags(values) == {}


@pytest.mark.parametrize("hours", [12, 24 * 200])
def test_a_stuck_sensor(hours):
    values = lively(24 * 230)
    values[300 : 300 + hours] = values[300]
    assert sensor_flags(values) == {"stuck": span(300, 300 + hours)}


def test_a_twitch_does_not_free_a_stuck_sensor():
    values = lively(24 * 100)
    values[300:] = 100
    values[1500] = 100.1
    assert sensor_flags(values) == {"stuck": span(300, len(values))}


def test_a_coarse_slow_sensor_is_not_stuck():
    drift = np.cumsum(np.random.default_rng(3).normal(0, 0.1, 24 * 200))
    assert "stuck" not in sensor_flags(np.round(25 + drift))


def test_a_probe_that_drops_dead_stays_in_doubt_unless_its_floor_is_declared():
    values = lively(24 * 200, 2, 0.03)
    values[500:900] = 0.01
    assert probe_flags(values) == {"stuck": span(500, 900)}
    values[3000:3300] = 0.01
    assert probe_flags(values) == {"dead": span(500, 900) + span(3000, 3300)}
    assert probe_flags(values, probe={"unit": "mpy", "rests_at": [0.01]}) == {}


def test_a_dead_sensor_that_stirs_is_still_dead():
    values = lively(24 * 50)
    values[500:700] = values[703:900] = 0
    assert sensor_flags(values) == {"stuck": span(500, 700) + span(703, 900)}


def test_floors_ceilings_and_declared_rests_are_not_stuck():
    seasons = lively(24 * 120, 100, 0.003) + 30 * np.sin(np.arange(24 * 120) / 200)
    assert sensor_flags(seasons.clip(85, 115)) == {}
    values = lively(400, 0.5)
    values[200:300] = 0
    assert sensor_flags(values, kind="chlorine", unit="ppm") == {}
    assert sensor_flags(values, rests_at=[0]) == {}
    assert sensor_flags(values) == {"stuck": span(200, 300)}


def test_a_probe_that_goes_wild_and_is_replaced():
    values = lively(24 * 200, 2, 0.03)
    values[1000:4000] = np.random.default_rng(0).uniform(10, 90, 3000)
    found = probe_flags(values)
    assert set(found) == {"spike"}
    assert len(set(found["spike"]) ^ set(span(1000, 4000))) <= 4


def test_a_probe_that_was_always_noisy_or_truly_rises_stays():
    noisy = 2 * np.exp(np.random.default_rng(0).normal(0, 0.3, 24 * 60))
    assert len(probe_flags(noisy).get("spike", [])) < 10
    values = lively(24 * 60, 2, 0.03)
    values[700:] *= 10
    assert probe_flags(values) == {}


def test_a_gap_marks_the_reading_that_ends_it():
    hours = np.r_[0:100, 105:200, 230:300]
    assert flagged(circuit_of(), x=at_hours(hours, lively(len(hours))))["x"] == {"gap": [195]}
    weeks = np.r_[0:8, 10:20] * 168
    assert flagged(circuit_of(), x=at_hours(weeks, lively(len(weeks))))["x"] == {"gap": [8]}


def test_false_stamps_neither_count_nor_stretch_the_history():
    true = hourly(lively(48))
    reset, far = 946_684_800_000, 4_070_908_800_000
    readings = Readings(np.r_[0, reset, true.time, far], np.r_[99, 99, true.value, 99])
    found = flagged(circuit_of(), now=START + 2 * DAY_MS, x=readings)["x"]
    assert (found["impossible"], found["future"]) == ([0], [50])
    assert len(daily("x", x=readings.take(slice(-1)))) == 2


def test_a_stop_written_only_on_change():
    circuit = circuit_of({"x": {}, "on": {"kind": "running"}})
    values = lively(24 * 20)
    values[100:300] = 0
    found = flagged(circuit, x=hourly(values), on=at_hours([0, 100, 300], [1, 0, 1]))
    assert found == {"x": {"stopped": span(100, 300)}, "on": {}, "rate": {}}


def test_an_exclusion_covers_its_last_day_and_only_its_sensor():
    circuit = circuit_of(exclude=[{"from": day(1), "to": day(2), "sensor": "x", "reason": "r"}])
    found = flagged(circuit, x=hourly(lively(120)), rate=hourly(lively(120)))
    assert found == {"x": {"excluded": span(24, 72)}, "rate": {}}


def test_a_person_may_vouch_for_what_looks_like_a_fault():
    values = lively(24 * 20, 2)
    values[[100, 200, 210]] = 9, 9, -1
    values[220:240] = 2
    found = probe_flags(values, trust=[{"from": day(8), "reason": "Seen on a coupon too"}])
    assert found == {"spike": [100], "negative": [210]}


@pytest.mark.parametrize("decay_hours", [12, 24, 48])
@pytest.mark.parametrize("recorded", ["time", "date", "tag"])
def test_a_cleaned_probe_is_set_aside_for_as_long_as_it_reads_high(decay_hours, recorded):
    values, cleaned = lively(24 * 40, 2), 24 * 10 + 10
    excess = 3 * np.exp(-np.arange(len(values) - cleaned) / decay_hours)
    values[cleaned:] *= 1 + excess
    when = {"time": [datetime(2023, 1, 11, 10)], "date": [day(10)], "tag": []}[recorded]
    circuit = circuit_of({"work": {"kind": "maintenance"}}, cleanings=when)
    work = at_hours([0, cleaned - 2, cleaned], [0, recorded == "tag", 0])
    found = flagged(circuit, rate=hourly(values), work=work)["rate"]["cleaning"]
    assert found == span(found[0], found[-1] + 1)
    assert cleaned - 10 <= found[0] <= cleaned
    assert 0.01 < excess[found[-1] - cleaned] < 0.12


def test_a_cleaning_that_disturbs_nothing_costs_half_a_day():
    found = probe_flags(lively(24 * 20, 2), cleanings=[datetime(2023, 1, 11)])
    assert found == {"cleaning": span(240, 252)}


@pytest.mark.parametrize(
    ("declared", "level", "scale", "offset"),
    [
        (CONDUCTIVITY, 2000, 0.001, 0),
        ({"kind": "conductivity", "unit": "mS/cm", "saturates_at": 5}, 2, 1000, 0),
        ({"kind": "temperature", "unit": "degC"}, 25, 1.8, 32),
        ({"kind": "temperature", "unit": "degF"}, 80, 1 / 1.8, -32 / 1.8),
        ({"kind": "flow", "unit": "m3/h"}, 40, 4.40287, 0),
        ({"kind": "orp", "unit": "mV"}, -200, 0.001, 0),
        ({"unit": "bar"}, 3, 14.5038, 0),
        ({"unit": "mpy"}, 2, 0.0254, 0),
    ],
)
@pytest.mark.parametrize("every", [1, 24])
def test_a_step_by_a_known_conversion_is_held_until_it_is_undone(
    declared, level, scale, offset, every
):
    values = lively(24 * 100, level, 0.02)
    values[480:1920] = values[480:1920] * scale + offset
    readings = hourly(values).take(slice(None, None, every))
    found = flagged(circuit_of({"x": declared}), x=readings)["x"]
    assert found == {"unit_change": span(480 // every, 1920 // every)}


@pytest.mark.parametrize(("factor", "hours"), [(2, 500), (2.5, 500), (8, 500), (4.4, 4)])
def test_another_step_or_a_brief_one_is_the_plants_doing(factor, hours):
    values = lively(1000, 40)
    values[500 : 500 + hours] *= factor
    assert sensor_flags(values, kind="flow", unit="m3/h") == {}


@pytest.mark.parametrize("start", [day(20), datetime(2023, 1, 21, 14)])
def test_a_person_settles_a_step_either_way(start):
    true = lively(1000, 2000)
    values = np.r_[true[:494], true[494:] / 1000]

    def settled(unit):
        return circuit_of({"x": CONDUCTIVITY | {"unit_changes": [{"from": start, "unit": unit}]}})

    for unit, meant in (("mS/cm", true), ("uS/cm", values)):
        assert flagged(settled(unit), x=hourly(values))["x"] == {}
        np.testing.assert_allclose(
            daily("x", settled(unit), x=hourly(values))[:41], meant[:984].reshape(-1, 24).mean(1)
        )


def test_the_end_of_a_long_excursion_is_no_dead_probe():
    values = lively(24 * 250, 2, 0.03)
    values[24 * 60 : 24 * 200] *= 12
    assert "dead" not in probe_flags(values)
