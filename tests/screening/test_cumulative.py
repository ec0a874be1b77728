import numpy as np
import pandas as pd
import pytest

from corrocast.domain.readings import Readings
from tests.support.screening import at_hours, circuit_of, daily, flagged, hourly

PROBE = circuit_of(probe={"unit": "um/y", "cumulative": "um"})
YEAR = 365.25 * 24
HOURS = np.arange(24 * 120)


def rates(readings):
    return daily("rate", PROBE, rate=readings)


def test_a_steady_loss_gives_its_slope_in_the_declared_unit():
    circuit = circuit_of(probe={"unit": "mpy", "cumulative": "um"})
    found = daily("rate", circuit, rate=hourly(HOURS / YEAR * 50.8))
    np.testing.assert_allclose(found[1:], 2, rtol=1e-6)


def test_a_coarse_probe_is_measured_over_several_steps():
    found = rates(hourly(np.floor(HOURS / YEAR * 50 / 0.3) * 0.3))
    assert np.isnan(found[:7]).all()
    np.testing.assert_allclose(found[15:], 50, rtol=0.2)


def test_a_daily_swing_with_temperature_is_no_corrosion():
    found = rates(hourly(20 + HOURS / YEAR * 50 + 0.1 * np.sin(HOURS * 2 * np.pi / 24)))
    np.testing.assert_allclose(found[5:], 50, rtol=0.3)
    np.testing.assert_allclose(found[10:], 50, rtol=1e-6)


def test_a_new_element_starts_afresh_and_a_glitch_does_not():
    loss = np.where(HOURS < 1440, HOURS * 50, (HOURS - 1440) * 20) / YEAR
    loss[700], loss[2000] = 0, 500
    found = rates(hourly(loss))
    np.testing.assert_allclose(found[1:60], 50, rtol=1e-6)
    assert np.isnan(found[60])
    np.testing.assert_allclose(found[61:], 20, rtol=1e-6)
    assert flagged(PROBE, rate=hourly(loss))["rate"] == {"spike": [700, 2000]}


def test_a_change_of_unit_is_not_taken_for_a_new_element():
    loss = HOURS / YEAR * 50 / np.where(HOURS < 1440, 1, 1000)
    assert flagged(PROBE, rate=hourly(loss))["rate"] == {"unit_change": HOURS[1440:].tolist()}


@pytest.mark.parametrize("every", [1, 24])
def test_a_probe_that_stops_counting_has_no_rate(every):
    readings = hourly(np.minimum(HOURS, 480) / YEAR * 50).take(slice(None, None, every))
    stuck = flagged(PROBE, rate=readings)["rate"]["stuck"]
    assert stuck == list(range(480 // every, len(readings.time)))
    np.testing.assert_allclose(rates(readings)[7:20], 50, rtol=1e-6)
    assert np.isnan(rates(readings)[20:]).all()


def test_a_probe_that_catches_up_was_stuck():
    loss = HOURS / YEAR * 50
    loss[480:720] = loss[480]
    assert flagged(PROBE, rate=hourly(loss))["rate"] == {"stuck": HOURS[480:720].tolist()}
    np.testing.assert_allclose(rates(hourly(loss))[30:], 50, rtol=1e-6)


def test_the_rate_after_a_long_halt_needs_no_reading_from_before_it():
    hours = np.arange(24 * 260)
    loss = hours**2 / YEAR / 100
    loss[480:4800] = loss[480]
    after = rates(at_hours(hours[4800:], loss[4800:]))
    np.testing.assert_allclose(rates(hourly(loss))[200:], after)


def test_a_probe_that_goes_on_from_where_it_stood_had_lost_nothing():
    readings = hourly(np.cumsum((HOURS < 480) | (HOURS > 1920)) / YEAR * 50)
    assert flagged(PROBE, rate=readings)["rate"] == {}
    assert (rates(readings)[52:79] == 0).all()


def test_a_coarse_probe_that_slows_is_not_stuck():
    loss = np.cumsum(np.where(HOURS < 1440, 50, 20)) / YEAR
    assert flagged(PROBE, rate=hourly(np.floor(loss / 0.3) * 0.3))["rate"] == {}


@pytest.mark.parametrize("days", [1, 7, 31])
def test_a_probe_read_by_hand(days):
    hours = np.arange(12) * 24 * days + 10
    found = rates(at_hours(hours, hours / YEAR * 50))
    np.testing.assert_allclose(found[::days][7:], 50, rtol=1e-6)


def test_the_rates_of_a_real_probe_add_up_to_its_loss(shared):
    frame = pd.read_csv(shared / "data/exports/cumulative_metal_loss.csv", parse_dates=["Datetime"])
    time = frame["Datetime"].dt.as_unit("ms").astype("int64").to_numpy()
    found = rates(Readings(time, frame["corrosion"].to_numpy()))
    assert np.isfinite(found).mean() > 0.9
    assert np.nanmin(found) >= 0
    assert np.nansum(found) / 365.25 == pytest.approx(frame["corrosion"].iloc[-1], rel=0.15)
