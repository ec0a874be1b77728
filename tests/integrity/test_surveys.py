"""Surveys that once gave a life that was too long, and others of their kinds."""

from datetime import date, timedelta
from itertools import pairwise

import pytest
from pytest import approx

from corrocast.domain.errors import InvalidInput
from tests.support.wells import PLATE, ask, says, surveys

NOW = date(2027, 1, 2)
TUBING = {"od": "3.5 in", "wall": "0.254 in", "grade": "L80", "pressure": "5000 psi"}
FAST = [("2018-01-01", 1400, 0.240), ("2025-06-01", 1400, 0.235), ("2026-06-01", 1400, 0.180)]
SLOW = [("2021-01-01", 1400, 0.245), ("2026-06-01", 1400, 0.235)]
LINE = {"rate": "5 mpy", "od": "12.75 in", "wall": "0.375 in", "pressure": "1800 psi"}


def tubing(*readings, today=NOW, **keys):
    rows = [{"date": day, "depth": f"{m} m", "wall": f"{wall} in"} for day, m, wall in readings]
    return ask(**TUBING, installed="2016-01-01", surveys=rows, today=today, **keys)


def later(days):
    return date(2026, 6, 1) + timedelta(days)


def lives(life):
    return life.remaining_years, life.conservative_years


@pytest.mark.parametrize("days", [[], [0], [7], [90], [91], [180], [60, 120, 180], [80, 160]])
@pytest.mark.parametrize("wall", [0.180, 0.182, 0.230])
def test_a_confirming_survey_buys_no_life(days, wall):
    life = tubing(*FAST, *((later(after), 1400, wall) for after in days))
    assert lives(life) == approx((0.5, 0.5), abs=0.01)


def test_a_rate_that_has_stopped_is_believed_by_degrees():
    ends = [
        tubing(*FAST, (later(days), 1400, 0.180), today=later(days)).expected_date
        for days in range(1, 400, 2)
    ]
    spans = [(end - later(0)).days for end in ends]
    assert all(1 <= after / before < 1.15 for before, after in pairwise(spans))
    assert spans[-1] / 365.25 == approx(1.08 + 0.0597 / (0.074 / 11.5), abs=0.1)


@pytest.mark.parametrize("shift", [0, 0.5, -3, 5])
def test_nearby_depths_are_one_place(shift):
    life = tubing(("2024-01-01", 1400, 0.235), ("2026-06-01", 1400 + shift, 0.180))
    assert lives(life) == approx((2.0, 2.0), abs=0.05)
    assert [row.depth for row in life.depths] == [1400 + shift]


def test_a_place_has_no_sharp_edge():
    years = [
        tubing(("2024-01-01", 1400, 0.235), ("2026-06-01", 1400 + shift, 0.180)).remaining_years
        for shift in range(40)
    ]
    assert all(1 <= after / before < 1.25 for before, after in pairwise(years))
    assert years[-1] == approx(7.8, abs=0.05)


def test_the_closest_readings_stay_together():
    life = tubing(("2026-06-01", 1395.5, 0.24), FAST[1], ("2026-06-01", 1401, 0.18))
    assert [len(row.surveys) for row in life.depths] == [1, 2]


def test_a_run_of_close_depths_is_not_one_place():
    log = [("2025-06-01", 1400 + 2 * step, 0.170 if step == 0 else 0.235) for step in range(30)]
    life = tubing(*log, ("2026-06-01", 1450, 0.180))
    assert (life.governing_depth, life.remaining_years) == (1450, approx(0.5, abs=0.01))


@pytest.mark.parametrize("first", [7.01, 7.00, 6.99])
def test_the_loss_since_new_always_counts(first):
    rows = [{"date": "2025-06-01", "wall": f"{first} mm"}, {"date": "2026-06-01", "wall": "7 mm"}]
    life = ask(**PLATE, installed="2010-01-01", surveys=rows, today=NOW)
    assert lives(life) == approx((4.9, 4.9), abs=0.1)


def test_the_loss_since_new_runs_from_a_survey_of_the_new_pipe():
    life = ask(**PLATE, installed="2014-01-01", surveys=surveys(y2014=9.2, y2024=9))
    assert life.governing.rate.expected == approx(0.02, rel=1e-3)


def test_without_a_date_of_installation_the_gauge_bounds_the_conservative_life():
    life = ask(**PLATE, surveys=surveys(y2023=7.01, y2024=7))
    assert lives(life) == approx((100, 10), rel=0.01)


@pytest.mark.parametrize("days", [2, 60, 90, 91, 150, 210])
def test_a_second_shot_within_the_gauge_s_tolerance_is_no_new_rate(days):
    rate = tubing(*SLOW, (later(days), 1400, 0.233)).governing.rate
    assert (rate.expected, rate.high) == approx((2, 2), rel=0.11)


def test_a_finer_gauge_shows_a_smaller_change():
    life = tubing(*SLOW, (later(183), 1400, 0.233), gauge_tolerance="0.01 mm")
    assert life.governing.rate.expected == approx(4, abs=0.01)


def test_real_loss_within_one_survey_is_not_hidden_from_the_conservative_life():
    within, beyond = (tubing(*SLOW, (later(days), 1400, 0.200)) for days in (90, 91))
    assert within.governing.rate.high == approx(beyond.governing.rate.high, rel=0.02)
    assert says(within.findings, "takes that as a rate")


@pytest.mark.parametrize("step", [7, 30, 80, 91, 120])
@pytest.mark.parametrize("mpy", [12, 40])
def test_a_chain_of_close_surveys_shows_its_rate(step, mpy):
    days = range(-540, 200, step)
    chain = [(later(day), 1400, 0.245 - mpy / 1000 * (day + 540) / 365.25) for day in days]
    assert tubing(*chain).governing.rate.expected == approx(mpy, rel=0.05)


def test_the_rate_from_the_first_survey_can_govern():
    life = ask(**PLATE, installed="1990-01-01", surveys=surveys(y2016=9.8, y2020=8.2, y2024=8.1))
    assert life.governing.rate.expected == approx(1.7 / 8)


@pytest.mark.parametrize(
    ("changed", "rate"), [("2020-01-01", 0.05), ("2022-01-01", 0.1), ("2023-06-01", 2.2 / 14)]
)
def test_a_change_of_service_restarts_the_long_term_rate_once_surveys_follow_it(changed, rate):
    keys = {"installed": "2010-01-01", "surveys": surveys(y2020=8, y2024=7.8)}
    life = ask(**PLATE, **keys, service_changed=changed)
    assert life.governing.rate.expected == approx(rate, rel=1e-3)


def test_a_survey_in_the_future_is_a_mistake():
    with pytest.raises(InvalidInput, match=r"surveys\.1: 2162-06-01 is in the future"):
        tubing(SLOW[0], ("2162-06-01", 1400, 0.125))


def test_a_bore_s_whole_change_may_be_one_pit():
    keys = PLATE | {"od": "120 mm", "installed": "2014-01-01"}
    keys["surveys"] = surveys("bore", y2024=101)
    assert lives(ask(**keys)) == approx((45, 17.5), rel=1e-3)
    assert lives(ask(**keys, even_wear=True)) == approx((45, 45), rel=1e-3)


def test_a_bore_does_not_undo_a_measured_wall():
    rows = surveys(y2020=7) + surveys("bore", y2024=100.2)
    life = ask(**PLATE, od="120 mm", installed="2010-01-01", surveys=rows)
    assert life.governing.wall.expected == approx(7)
    assert says(life.findings, "gained")


@pytest.mark.parametrize(
    "keys",
    [
        {"grade": "X52"},
        {"grade": "X52", "design_factor": 0.72},
        {"grade": "X52", "design_factor": 1 / 0.72},
        {"yield_strength": "52 ksi"},
    ],
)
def test_line_pipe_is_held_to_72_percent_of_yield(keys):
    life = ask(**LINE, **keys, installed="2027-01-01", today=NOW)
    assert life.remaining_years == approx(4.3, abs=0.05)
    assert life.design_factor == approx(1.39, abs=0.005)


@pytest.mark.parametrize(("grade", "psi"), [("B", 35_500), ("A106 B", 35_000)])
def test_grade_b_is_line_pipe(grade, psi):
    assert ask(**LINE, grade=grade).required_wall == approx(1800 * 12.75 / (2 * 0.72 * psi))


def test_a_casing_s_factor_on_line_pipe_is_named():
    assert says(ask(**LINE, grade="X52", design_factor=1.1).warnings, "91% of yield")
