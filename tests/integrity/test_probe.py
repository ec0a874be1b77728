from datetime import timedelta

import numpy as np
import pytest
from pytest import approx

from corrocast.assessment.well_verdict import judge_well
from corrocast.domain.errors import NoModel
from corrocast.domain.history import History
from tests.support.wells import PLATE, TODAY, ask, says, site_with

MM_A_DAY = 0.0254 / 365.25  # at 1 mpy


def history_of(daily, unit="mpy"):
    """The probe's values end on the day before TODAY."""
    daily = np.array(daily, float)[:, None]
    hourly = np.repeat(daily[:, None], 24, axis=1)
    return History(TODAY - timedelta(len(daily)), {"rate": unit}, daily, hourly)


def pipe(daily, days_served=None, unit="mpy", simulated=False, today=TODAY, as_read=None, **keys):
    keys |= {"circuit": "loop", "installed": TODAY - timedelta(days_served or len(daily))}
    site = site_with(simulated=simulated, a=PLATE | keys)
    read = as_read and history_of(as_read)
    return ask(site, history=history_of(daily, unit), well="a", today=today, as_read=read)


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


@pytest.mark.parametrize("days", [2, 7, 45])
@pytest.mark.parametrize("suspected", [False, True])
def test_a_current_excursion_governs_the_conservative_life(days, suspected):
    read = [2] * 400 + [156] * days
    screened = [2] * 400 + [np.nan] * days if suspected else read
    wall = f"{9.5 + sum(read) * MM_A_DAY} mm"  # This leaves 3.5 mm to spare.
    life = pipe(screened, as_read=read, wall=wall, mill_tolerance=0)
    assert life.conservative_years == approx(0.88, abs=0.01)
    assert life.remaining_years > 1
    assert says(life.findings, "averaged 156 mpy")
    verdict = judge_well(life)
    assert verdict.level == "over" and "156 mpy" in verdict.reason


def test_an_excursion_that_is_over_costs_only_its_loss():
    life = pipe([2] * 600 + [156] * 2 + [2] * 100)
    assert life.conservative_years > 30
    assert not life.findings


def test_a_probe_that_dies_low_does_not_end_an_excursion():
    seen = [2] * 400 + [156] * 7
    life = pipe(seen + [np.nan] * 40, as_read=seen + [0.02] * 40)
    assert life.governing.rate.high == approx(156)


@pytest.mark.parametrize(("silent", "level"), [(0, "ok"), (2, "ok"), (3, "unknown")])
@pytest.mark.parametrize("doubted", [np.nan, 0.02])
def test_a_pipe_is_not_ok_on_a_stale_or_doubted_probe(silent, level, doubted):
    life = pipe([2] * 400 + [np.nan] * silent, as_read=[2] * 400 + [doubted] * silent)
    assert judge_well(life).level == level


def test_a_probe_that_was_always_in_doubt_still_gives_its_warning():
    assert judge_well(pipe([np.nan] * 9, as_read=[1] * 9)).level == "unknown"
    assert judge_well(pipe([np.nan] * 9, as_read=[156] * 9)).level == "over"


def test_a_saturated_probe_is_suspect_however_thick_the_wall():
    assert judge_well(pipe([2] * 400 + [100] * 3, wall="40 mm")).level == "suspect"


def test_doubts_come_first():
    life = pipe([100] * 3 + [np.nan] * 40, simulated=True)
    assert life.simulated and "simulated" in life.warnings[0]
    for words in ("3 days of probe values", "last value is from", "saturated on 3 days"):
        assert says(life.warnings, words)


@pytest.mark.parametrize(("daily", "unit"), [([np.nan], "mpy"), ([2], "mm/y")])
def test_no_usable_value_gives_no_life(daily, unit):
    with pytest.raises(NoModel, match="no probe values in mpy"):
        pipe(daily, unit=unit)
