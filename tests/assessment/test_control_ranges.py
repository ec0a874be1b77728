"""Time in a control range is never flattered, and a lasting excursion makes one alert."""

from dataclasses import astuple
from datetime import date
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from corrocast.assessment.control_ranges import ControlledSensor, range_alerts, time_in_range
from corrocast.domain.readings import HOUR_MS, Readings
from corrocast.reports.water import water_sections
from corrocast.screening.as_read import history_as_read
from corrocast.screening.clock import instant
from corrocast.screening.features import flags_of, history_of
from corrocast.screening.rules import circuit_rules
from tests.support.screening import SITE, UTC, Plant, at_hours, circuit_of, day, hourly, lively

BAND = {"target": [80, 120]}


def watched(x, declared=BAND, zone=UTC, others=None, **readings):
    circuit = circuit_of({"x": declared, **(others or {})})
    sensors = circuit_rules(circuit, zone, {"x": x, **readings})
    flags = flags_of(sensors)
    as_read = history_as_read(sensors, flags, history_of(sensors, flags))
    return ControlledSensor("x", circuit.sensors["x"], circuit.sensors["x"].target, as_read)


def hours(sensor, days):
    """Below, inside, above and unknown."""
    return astuple(sensor.time_in_range(day(0), day(days - 1)))


def test_shares_are_of_time_and_not_of_readings():
    times = np.r_[0, 8, 16, 20 + np.arange(30) / 60, 20.5]
    sensor = watched(at_hours(times, np.r_[100, 101, 99, lively(30, 150), 100]))
    assert hours(sensor, 1) == approx((0, 23.5, 0.5, 0))


def test_missing_time_is_never_in_range():
    times = np.r_[0:96, 120:288] / 4
    sensor = watched(at_hours(times, lively(len(times))))
    assert hours(sensor, 3) == approx((0, 66, 0, 6), abs=0.15)
    assert sensor.time_in_range(day(0), day(5)).share() == approx(66 / 144, abs=0.01)
    assert hours(watched(at_hours([], []), rate=hourly(lively(24))), 1) == (0, 0, 0, 24)


@pytest.mark.parametrize(
    ("level", "expected"),
    [(50.3, (72, 648, 0, 0)), (100.3, (0, 648, 0, 72)), (np.nan, (0, 648, 0, 72))],
)
def test_a_stuck_sensor_counts_when_out_and_is_unknown_when_in(level, expected):
    values = lively(720)
    values[480:552] = level
    assert hours(watched(hourly(values)), 30) == approx(expected)


def test_a_spike_counts_and_an_impossible_value_does_not():
    values = lively(240, 8, 0.002)
    values[[100, 200]] = 4, 25
    sensor = watched(hourly(values), {"kind": "ph", "target": [7.7, 8.2]})
    assert hours(sensor, 10) == approx((1, 238, 0, 1))


def test_a_stop_is_left_out():
    values, running = lively(96), at_hours([0, 24, 48], [1, 0, 1])
    values[24:48] /= 10
    sensor = watched(hourly(values), others={"running": {"kind": "running"}}, running=running)
    assert hours(sensor, 4) == approx((0, 72, 0, 0))
    assert sensor.time_in_range(day(1), day(1)).share() is None


def test_a_day_on_which_the_clocks_change_has_its_own_length():
    zone, autumn = ZoneInfo("Europe/Madrid"), date(2023, 10, 29)
    x = Readings(instant(autumn, zone) + HOUR_MS * np.arange(25), lively(25))
    assert watched(x, zone=zone).time_in_range(autumn, autumn).inside == 25


@given(st.lists(st.tuples(st.floats(0.1, 60), st.floats(0, 200)), min_size=1, max_size=40))
def test_the_parts_add_up_to_the_period(steps):
    spacings, values = zip(*steps, strict=True)
    found = hours(watched(at_hours(np.cumsum(spacings), values)), 110)
    assert min(found) >= 0
    assert sum(found) == approx(110 * 24)


@pytest.fixture
def plant(tmp_path):
    """It has no probe."""
    site = SITE.replace('probe = { unit = "mpy" }\n', "").replace("Europe/Madrid", "UTC")
    return Plant(tmp_path, 'x = { kind = "inhibitor", unit = "ppb", target = [80, 120] }', site)


def alerts(plant, offset):
    plant.night(offset)
    return range_alerts(plant.site, plant.layout, "loop", day(offset))


def test_the_alert_opens_on_the_first_day_outlasts_silence_and_closes(plant):
    values = lively(24 * 8)
    values[6:48] /= 2
    values[48:96] = np.nan
    values[24 * 6 + 18 : 24 * 7] *= 3  # This is a shock dose.
    plant.deliver("all", {"x": hourly(values)})
    (first,) = alerts(plant, 0)
    assert (first.kind, first.subject, first.since) == ("chemistry", "loop/x", day(0))
    assert "below its control range (80 to 120 ppb). It has been out for 18 hours" in first.message
    assert "dosing pump" in first.action
    assert f"last seen out on {day(1)}" in alerts(plant, 3)[0].message
    assert not alerts(plant, 4)
    assert not alerts(plant, 6)
    found = time_in_range(plant.site, plant.layout, "loop", day(0), day(6))["x"]
    assert astuple(found) == approx((42, 72, 6, 48))
    (section,) = water_sections(plant.site, plant.layout, day(6))
    assert section.ranges.rows[0][4:] == ["42.9%", "42.9%", "25%", "3.6%", "28.6%"]
    assert [section.range_charts[0].layout["shapes"][0][y] for y in ("y0", "y1")] == [80, 120]

    plant.edit("[80, 120]", "[10, 500]")
    assert time_in_range(plant.site, plant.layout, "loop", day(0), day(6))["x"].share() == 0


def test_a_sensor_that_hovers_at_the_edge_is_one_excursion():
    values = lively(24 * 6, 80, 0.002) + np.tile([-3, -3, -3, 3, 3, 3], 24)
    assert {watched(hourly(values)).excursion(day(night)).since for night in range(6)} == {day(0)}


def test_an_excluded_sensor_raises_no_alert(plant):
    plant.deliver("all", {"x": hourly(lively(72, 50))})
    ruling = f'exclude = [{{ sensor = "x", from = {day(2)}, reason = "Removed" }}]'
    plant.edit('sources = ["plant"]', f'sources = ["plant"]\n{ruling}')
    assert alerts(plant, 1)
    assert not alerts(plant, 2)


@pytest.mark.parametrize(
    ("target", "cell", "part"),
    [
        ("{ max = 5 }", "<5", "inside"),
        ("{ max = 5 }", "<8", "unknown"),
        ("[5, 9]", "<5", "below"),
        ("[5, 9]", "<7", "unknown"),
        ("[5, 9]", ">7", "unknown"),
        ("[5, 9]", ">9", "above"),
        ("{ min = 5 }", ">7", "inside"),
    ],
)
def test_a_censored_result_counts_only_for_what_it_shows(plant, target, cell, part):
    plant.edit("[80, 120]", target)
    plant.edit("inhibitor", "sulfate")
    plant.write("lab", f"time,x\n{day(0)} 00:00,{cell}\n")
    plant.night(0)
    assert time_in_range(plant.site, plant.layout, "loop", day(0), day(0))["x"].share(part) == 1
