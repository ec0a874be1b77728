from datetime import timedelta

import numpy as np
import pytest
from pytest import approx

from corrocast.domain.errors import NoModel
from corrocast.domain.history import History
from tests.support.wells import PLATE, TODAY, ask, says, site_with

MM_A_DAY = 0.0254 / 365.25  # at 1 mpy


def pipe(daily, days_served=None, unit="mpy", simulated=False, today=TODAY):
    """The probe's values end on the day before TODAY."""
    daily = np.array(daily, float)[:, None]
    first = TODAY - timedelta(len(daily))
    history = History(first, {"rate": unit}, daily, np.repeat(daily[:, None], 24, axis=1))
    installed = TODAY - timedelta(days_served or len(daily))
    site = site_with(simulated=simulated, a=PLATE | {"circuit": "loop", "installed": installed})
    return ask(site, history=history, well="a", today=today)


def test_measured_days_add_up_exactly():
    life = pipe([2] * 300 + [10] * 100)
    loss = life.governing.loss
    assert (loss.low, loss.expected, loss.high) == approx([1600 * MM_A_DAY] * 3)
    assert len(life.warnings) == 1


def test_gaps_and_the_years_before_the_probe_are_not_zero_loss():
    life = pipe([2] * 100 + [np.nan] * 200 + [6] * 100, days_served=1000)
    loss = life.governing.loss
    assert loss.expected == approx(4000 * MM_A_DAY)
    assert (loss.low, loss.high) == approx(((800 + 1600) * MM_A_DAY, (800 + 4800) * MM_A_DAY))
    assert says(life.warnings, "800 of the 1,000 days")
    assert life.conservative_date <= life.expected_date


def test_a_new_pipe_does_not_inherit_the_old_one_s_loss():
    assert pipe([5] * 400, days_served=10).governing.loss.expected == approx(50 * MM_A_DAY)


@pytest.mark.parametrize(("early", "late", "ahead"), [(2, 10, 10), (10, 2, 8)])
def test_the_larger_of_the_whole_and_the_recent_average_goes_on(early, late, ahead):
    assert pipe([early] * 300 + [late] * 100).governing.rate.expected == approx(ahead)


def test_an_earlier_day_sees_nothing_after_it():
    life = pipe([2] * 300 + [10] * 100, today=TODAY - timedelta(100))
    assert life.governing.rate.high == approx(2)


def test_doubts_come_first():
    life = pipe([100] * 3 + [np.nan] * 40, simulated=True)
    assert life.simulated and "simulated" in life.warnings[0]
    for words in ("3 days of probe values", "last value is from", "saturated on 3 days"):
        assert says(life.warnings, words)


@pytest.mark.parametrize(("daily", "unit"), [([np.nan], "mpy"), ([2], "mm/y")])
def test_no_usable_value_gives_no_life(daily, unit):
    with pytest.raises(NoModel, match="no probe values in mpy"):
        pipe(daily, unit=unit)
