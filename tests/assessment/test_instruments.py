"""Probes that fail quietly, and sound ones that are coarse, sparse or briefly unheard."""

import numpy as np
import pytest

from tests.support.screening import day
from tests.support.verdicts import Loop, at


@pytest.fixture
def loop(tmp_path):
    return Loop(tmp_path)


def freeze(loop, since):
    loop.rate[at(since) :] = (2 * loop.noise(0.002))[at(since) :]


def test_a_probe_that_moves_only_in_its_last_digits_is_in_doubt(loop):
    freeze(loop, 40)
    found = loop.verdict(45)
    assert found.level == "unknown"
    assert "all but stopped moving" in found.reason
    assert max(loop.trains_on()) == 39
    loop.declare(f'trust = [{{ sensor = "rate", from = {day(40)}, reason = "A new filter" }}]')
    assert loop.levels(46) == ["ok"]


def test_a_frozen_probe_does_not_end_an_alarm(loop):
    loop.rate[at(36) : at(40)] *= 6
    freeze(loop, 40)
    assert loop.levels(39, 50) == ["over", "over"]


def test_a_frozen_probe_does_not_vouch_for_a_sensor_of_no_kind(loop):
    loop.edit('ph = { kind = "ph" }', "ph = {}")
    freeze(loop, 40)
    loop.values["ph"][at(43) :] -= 3
    assert loop.levels(44, 60) == ["suspect", "suspect"]


def test_a_probe_that_has_only_ever_read_zero_proves_nothing(loop):
    loop.rate[:] = 0
    found = loop.verdict(20)
    assert found.level == "unknown"
    assert "never read anything but zero" in found.reason


@pytest.mark.parametrize("probe", [1, np.inf])
def test_acid_that_the_probe_never_answered_does_not_become_usual(loop, probe):
    loop.values["ph"][at(20) :] -= 3
    loop.rate[at(3) :] *= probe
    assert loop.levels(100) == ["suspect"]


def test_heat_that_the_probe_answered_within_its_limit_becomes_usual(loop):
    loop.values["inlet"][at(20) :] += 50
    loop.rate[: at(20)] /= 2.5
    assert loop.levels(100) == ["ok"]


def test_a_stop_that_no_meter_confirms_does_not_excuse_acid(loop):
    loop.values["flow"][:] = np.inf
    loop.values["running"][at(35) :] = 0
    loop.kill_probe(30)
    loop.values["ph"][at(40) :] -= 4
    assert loop.levels(39, 41) == ["unknown", "suspect"]


def test_a_ph_of_zero_does_not_put_a_sound_probe_in_doubt(loop):
    loop.values["ph"][:] = np.where(np.arange(len(loop.rate)) < at(40), 8, 0)
    assert loop.levels(43) == ["ok"]


def test_a_stop_explains_a_daily_reading_taken_in_it(loop):
    loop.values["running"][at(40.2) : at(43)] = loop.values["flow"][at(40.2) : at(43)] = 0
    loop.rate[at(40.2) : at(43)] *= 4
    for values in loop.values.values():
        values[np.arange(len(values)) % 24 != 9] = np.inf
    assert loop.levels(40, 41, 44) == ["ok"] * 3


def test_a_coarse_probe_that_steps_up_within_its_limit_is_not_pegged(loop):
    loop.rate[:] = 2
    loop.rate[at(40) :] = 3
    assert loop.levels(45) == ["ok"]


def test_a_bad_status_is_a_gap_until_it_has_lasted_a_day(loop):
    loop.rate[at(40.6) :] = np.nan
    assert loop.levels(40, 41) == ["ok", "unknown"]


def test_a_cumulative_probe_has_no_top_of_scale(loop):
    loop.edit('probe = { unit = "mpy" }', 'probe = { unit = "mpy", cumulative = "um" }')
    lost = np.cumsum(np.where(np.arange(len(loop.rate)) < at(40), 0.005, 0.008) * loop.noise(0.05))
    loop.rate[:] = np.where(np.arange(len(lost)) % 24 == 9, lost.round(2), np.inf)
    assert set(loop.levels(*range(42, 48))) == {"ok"}


def test_a_cumulative_probe_that_only_creeps_is_in_doubt(loop):
    loop.edit('probe = { unit = "mpy" }', 'probe = { unit = "mpy", cumulative = "um" }')
    loop.rate[at(40) :] /= 20
    loop.rate[:] = np.cumsum(loop.rate) * 25.4 / at(365)
    assert loop.levels(39, 44, 55) == ["ok", "unknown", "unknown"]
    assert max(loop.trains_on()) <= 42
