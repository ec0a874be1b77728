from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

from corrocast.domain.readings import HOUR_MS, Readings
from tests.support.screening import (
    SITE,
    START,
    Plant,
    at_hours,
    circuit_of,
    daily,
    day,
    flagged,
    hourly,
    lively,
)
from tests.support.training import wander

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


DEATH = 24 * 97  # which leaves 23 days


def noisy(loss, size=0.01, seed=0, shape="uniform"):
    random = np.random.default_rng(seed)
    noise = {
        "uniform": lambda: random.uniform(-1, 1, len(loss)),
        "normal": lambda: random.normal(size=len(loss)),
        "flicker": lambda: random.choice([-1, 0, 1], len(loss), p=[0.03, 0.94, 0.03]),
        "wander": lambda: wander(random, len(loss), 0.9),
        "swing": lambda: random.normal(size=len(loss)) + 8 * np.sin(HOURS * 2 * np.pi / 24),
    }[shape]()
    return 30 + loss + size * noise


def stepping(before, after, at=DEATH):
    """The loss at one rate and then at another, in µm/y."""
    return np.cumsum(np.where(at > HOURS, before, after)) / YEAR


def stuck_on(night, readings):
    """Whether the newest reading is stuck, seven hours into that day."""
    known = readings.between(0, START + (24 * night + 7) * HOUR_MS)
    return len(known.time) - 1 in flagged(PROBE, rate=known)["rate"].get("stuck", [])


@pytest.mark.parametrize("shape", ["uniform", "normal", "flicker", "wander", "swing"])
@pytest.mark.parametrize(("every", "named_after"), [(1, 5), (6, 7), (24, 12)])
def test_a_dead_probe_with_noise_is_stuck_and_has_no_rate(shape, every, named_after):
    for seed in range(3):
        readings = hourly(noisy(stepping(50, 0), 0.01, seed, shape)).take(slice(None, None, every))
        found = rates(readings)
        assert np.isnan(found[99:]).all()
        assert np.nanmean(found[10:95]) == pytest.approx(50, rel=0.05)
        assert all(stuck_on(night, readings) for night in range(97 + named_after, 120, 2))
        assert not any(stuck_on(night, readings) for night in range(5, 97, 7))


def test_noise_that_begins_with_the_death_is_no_loss():
    loss = stepping(50, 0)
    loss = np.where(HOURS < DEATH, 30 + loss, noisy(loss))
    assert np.isnan(rates(hourly(loss))[98:]).all()


def test_a_dead_probe_that_twitches_or_shifts_once_stays_stuck():
    loss = noisy(stepping(50, 0, 24 * 60))
    loss[24 * 80 : 24 * 80 + 2] += 5
    loss[24 * 100 :] += 0.05
    found = rates(hourly(loss))
    assert np.isnan(found[61:100]).all()
    assert np.isnan(found[102:]).all()


@pytest.mark.parametrize(
    "loss",
    [
        noisy(HOURS * 0.0),
        HOURS * 0.0 + 30,
        np.floor(stepping(10, 0, 24 * 85) / 0.3) * 0.3,  # a step every 11 days
        np.floor(stepping(5, 0, 24 * 70) / 0.3) * 0.3,  # three steps in all
    ],
)
def test_a_dead_probe_is_stuck_though_it_seldom_or_never_counted(loss):
    assert stuck_on(119, hourly(loss))
    assert np.isnan(rates(hourly(loss))[100:]).all()


def test_a_second_death_is_named_as_soon_as_the_first():
    lost = np.cumsum((HOURS < 24 * 50) | (HOURS >= 24 * 80) & (HOURS < DEATH)) / YEAR * 50
    readings = hourly(noisy(lost) - 25 * (HOURS >= 24 * 80))  # with a new element
    assert [stuck_on(night, readings) for night in (55, 79, 90, 102)] == [True, True, False, True]


@pytest.mark.parametrize(("low", "cleared_after"), [(10, 0), (2.5, 7), (1, 17)])
def test_a_live_probe_that_slows_is_cleared_once_its_loss_shows(low, cleared_after):
    for seed in range(3):
        readings = hourly(noisy(stepping(50, low, 24 * 60), seed=seed))
        assert not any(stuck_on(night, readings) for night in range(60 + cleared_after, 120, 2))
        assert "stuck" not in flagged(PROBE, rate=readings)["rate"]
        assert np.mean(rates(readings)[92:]) == pytest.approx(low, rel=0.2)


@pytest.mark.parametrize("loss", [noisy(stepping(1, 1)), np.floor(stepping(6, 6) / 0.3) * 0.3])
def test_a_probe_that_was_always_slow_is_never_stuck(loss):
    assert not any(stuck_on(night, hourly(loss)) for night in range(3, 120, 2))


def test_a_dead_probe_raises_the_faulty_alert_night_after_night(tmp_path):
    site = SITE.replace('{ unit = "mpy" }', '{ unit = "mpy", cumulative = "um" }')
    plant, hours = Plant(tmp_path, site=site), np.arange(24 * 260)
    loss = noisy(np.minimum(hours, DEATH) / YEAR * 50)
    readings = {"x": hourly(lively(len(hours))), "rate": hourly(loss)}
    for first, stop in pairwise([0, 90, 120, 200, 259]):
        plant.deliver(f"until-{stop}", readings, first, stop)
        alert = plant.alerts(stop - 1).get(("loop/rate", "faulty"))
        assert (alert and alert.since in (day(96), day(97))) == (True if stop > 90 else None)


@pytest.mark.parametrize("times", [3, 10, 100])
@pytest.mark.parametrize(
    ("every", "noise", "resolution"),
    [(1, 0.01, 0.001), (1, 0.1, 0.001), (1, 0, 0.1), (24, 0.01, 0.01), (24, 0, 0.1)],
)
def test_an_excursion_shows_within_two_days(times, every, noise, resolution):
    loss = np.floor(noisy(stepping(50, 50 * times), noise) / resolution) * resolution
    found = rates(hourly(loss).take(slice(every - 1, None, every)))
    assert (found[98:] > 0.7 * 50 * times).all()
    assert np.nanmax(found[:97]) < 100


def test_a_weekly_reading_shows_the_excursion_of_its_week():
    readings = hourly(stepping(50, 150, 24 * 112)).take(slice(None, None, 24 * 7))
    assert rates(readings)[119] == pytest.approx(150, rel=0.01)


@pytest.mark.parametrize("rate", [5, 20, 50])
@pytest.mark.parametrize("every", [1, 24])
def test_one_step_of_a_coarse_probe_is_no_excursion(rate, every):
    readings = hourly(np.floor(stepping(rate, rate) / 0.3) * 0.3).take(slice(None, None, every))
    assert np.nanmax(rates(readings)) < 1.7 * rate
