import json
from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError
from pytest import approx

from corrocast.domain.errors import InvalidInput, UnknownProblem
from tests.support.wells import PLATE, TODAY, TUBING, ask, says, site_with, surveys


def test_the_worked_tubing():
    life = ask(**TUBING, design_factor=1.1, rate="0.035 mm/y")
    assert life.units.wall == "in"
    assert life.required_wall * 25.4 == approx(3.929, abs=5e-4)
    assert life.initial_wall * 25.4 == approx(6.023, abs=5e-4)
    assert life.remaining_years == life.conservative_years == approx(59.8, abs=0.05)
    assert life.expected_date.year == 2083
    assert life.next_inspection == date(2028, 12, 31)
    assert says(life.warnings, "pitting, H2S cracking or collapse")


def test_the_worked_burst():
    life = ask(od="9.625 in", wall="0.545 in", grade="p-110", pressure="5450 psi", rate="1 mpy")
    assert life.governing.burst_pressure.expected == approx(10_900, abs=1)
    assert life.governing.burst_margin.expected == approx(2, abs=1e-3)


def test_the_worked_surveys():
    rows = surveys(y2024=8.6, y2010=10.0, y2020=9.2)
    life = ask(**PLATE, surveys=rows, inspection_cap="10 y")
    depth = life.governing
    assert (depth.long_term_rate, depth.short_term_rate) == approx((0.10, 0.15), abs=1e-4)
    assert (depth.basis, depth.wall.expected) == ("short-term", 8.6)
    assert life.remaining_years == approx(17.33, abs=0.005)
    assert (life.next_inspection - TODAY).days / 365.25 == approx(8.67, abs=0.005)


def test_time_passing_shortens_the_life_and_moves_no_date():
    keys = PLATE | {"surveys": surveys(y2010=10.0, y2020=9.2, y2024=8.6)}
    first, later, late = (ask(**keys, today=date(year, 1, 1)) for year in (2024, 2028, 2030))
    assert first.remaining_years - later.remaining_years == approx(4)
    assert later.expected_date == first.expected_date
    assert later.next_inspection == first.next_inspection == late.overdue_since
    assert late.next_inspection == date(2030, 1, 1)


@pytest.mark.parametrize(("rate", "basis", "years"), [(0.05, "long-term", 30), (0.3, "given", 10)])
def test_the_larger_of_measured_and_expected_governs(rate, basis, years):
    life = ask(**PLATE, rate=f"{rate} mm/y", installed="2014-01-01", surveys=surveys(y2024=9))
    assert (life.governing.basis, life.remaining_years) == (basis, approx(years, rel=1e-3))
    (survey,) = life.governing.surveys
    assert (survey.loss, survey.predicted_loss.expected) == approx((1, 10 * rate), rel=1e-3)


def test_a_bore_loses_half_its_change_and_keeps_the_mill_tolerance():
    life = ask(**PLATE, od="120 mm", installed="2014-01-01", surveys=surveys("bore", y2024=101))
    assert life.governing.loss.expected == approx(0.5)
    assert life.governing.wall.expected == approx(8.75 - 0.5)
    assert life.governing.long_term_rate == approx(0.05, rel=1e-3)


def test_a_gain_is_a_finding_and_counts_as_no_change_and_no_inspection():
    before = ask(**PLATE, surveys=surveys(y2010=10, y2020=9.2))
    unchanged = ask(**PLATE, surveys=surveys(y2010=10, y2020=9.2, y2024=9.2))
    after = ask(**PLATE, surveys=surveys(y2010=10, y2020=9.2, y2024=10.3))
    assert says(after.findings, "gained 1.1 mm")
    assert after.governing.short_term_rate < 0
    assert after.remaining_years == approx(unchanged.remaining_years)
    assert after.next_inspection == before.next_inspection < unchanged.next_inspection


def test_a_scaled_bore_does_not_erase_the_predicted_loss():
    keys = PLATE | {"od": "120 mm", "installed": "2014-01-01", "rate": "0.1 mm/y"}
    scaled = ask(**keys, surveys=surveys("bore", y2024=99))
    assert says(scaled.findings, "gain of 0.5 mm")
    assert scaled.remaining_years == approx(ask(**keys).remaining_years)


def test_a_baseline_survey_within_tolerance_is_no_loss():
    rows = [{"date": "2023-12-01", "wall": "9.1 mm"}]
    life = ask(**PLATE, rate="0.1 mm/y", installed="2023-11-01", surveys=rows)
    assert (life.governing.basis, life.remaining_years) == ("given", approx(31, abs=0.1))


def test_two_equal_surveys_do_not_hide_the_loss_before_them():
    life = ask(**PLATE, installed="2004-01-01", surveys=surveys(y2023=8, y2024=8))
    assert life.remaining_years == approx(20)


@pytest.mark.parametrize(
    "keys", [{"rate": "0 mm/y"}, {"surveys": surveys(y2020=9, y2024=9.1)}, {"rate": "1e-320 mm/y"}]
)
def test_no_loss_leaves_the_life_unknown_and_an_inspection_due(keys):
    life = ask(**PLATE, **keys)
    assert life.remaining_years is life.expected_date is None
    assert says(life.findings, "unknown, not unlimited")
    assert life.next_inspection.year == 2028


def test_a_tiny_rate_has_years_but_no_date():
    life = ask(**PLATE, rate="1e-6 mm/y")
    assert (life.remaining_years, life.expected_date) == (approx(2.75e6), None)


@pytest.mark.parametrize("rate", ["0 mm/y", "0.1 mm/y"])
@pytest.mark.parametrize("wall", [6, 5])
def test_a_wall_at_or_under_the_required_has_no_life(wall, rate):
    life = ask(**PLATE, rate=rate, surveys=surveys(y2024=wall))
    assert life.remaining_years == life.conservative_years == 0
    assert life.next_inspection == TODAY


def test_the_worst_depth_governs():
    rows = [
        row | {"depth": depth}
        for depth, last in (("3000 ft", 9.6), ("1828.8 m", 8.0))
        for row in surveys(y2020=10, y2024=last)
    ]
    life = ask(**PLATE, surveys=rows)
    assert [row.depth for row in life.depths] == [3000, 6000]
    assert (life.governing_depth, life.remaining_years) == (6000, approx(4))


def test_a_later_survey_is_not_known_yet():
    life = ask(**PLATE, surveys=surveys(y2010=10, y2020=9, y2025=6))
    assert life.remaining_years == approx(26, abs=0.01)
    assert says(life.warnings, "left out")


def test_keys_replace_those_of_a_named_well():
    site = site_with(a=TUBING | {"circuit": "loop", "installed": TODAY})
    life = ask(site, well="a", rate="0.035 mm/y", yield_strength="110 ksi")
    assert life.required_wall == approx(5500 * 4.5 / 220_000)
    with pytest.raises(UnknownProblem, match="did you mean 'a'"):
        ask(site, well="A")


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({}, "give a well"),
        (TUBING, "give rate"),
        (TUBING | {"rate": "1 mpy", "wall": "3 in"}, "half of od"),
        (TUBING | {"rate": "1 mpy", "grade": None}, "needs grade"),
        (TUBING | {"circuit": "loop", "installed": TODAY}, "need a site"),
        (TUBING | {"study": "lab", "conditions": [{}]}, "installed: missing"),
    ],
)
def test_an_incomplete_question_is_refused(keys, message):
    with pytest.raises(InvalidInput, match=message):
        ask(**keys)


@pytest.mark.parametrize(
    "keys",
    [
        {"rate": "-1 mm/y"},
        {"rate": "1e999 mm/y"},
        {"rate": "nan mm/y"},
        {"rate": "1 mm"},
        {"od": 4.5},
        {"pressure": "5,000 psi"},
        {"design_factor": float("nan")},
        {"design_factor": 0.9},
        {"design_factor": True},
        {"grade": "L245"},
        {"installed": 2013},
        {"conditions": [{"temperature": float("inf")}]},
        {"conditions": [{}] * 2001},
    ],
)
def test_an_impossible_value_is_refused_by_name(keys):
    with pytest.raises(ValidationError) as refusal:
        ask(**TUBING | {"rate": "1 mpy"} | keys)
    assert refusal.value.errors()[0]["loc"][0] in keys


@given(
    st.dictionaries(st.dates(date(2000, 1, 1), date(2026, 1, 1)), st.floats(0.5, 12), max_size=5),
    st.sampled_from(["wall", "bore"]),
    st.floats(0, 100),
)
def test_any_surveys_give_a_consistent_answer(readings, method, rate):
    rows = [
        {"date": day, method: f"{wall if method == 'wall' else 120 - 2 * wall} mm"}
        for day, wall in readings.items()
    ]
    life = ask(**PLATE, od="120 mm", installed="2000-01-01", rate=f"{rate} mm/y", surveys=rows)
    depth = life.governing
    json.dumps(life.model_dump(), default=str, allow_nan=False)
    assert depth.rate.expected >= rate * (1 - 1e-9) - 1e-300
    assert all(depth.wall.expected <= row.wall + 1e-9 for row in depth.surveys)
    assert (life.remaining_years == 0) == (depth.wall.expected <= 6 + 1e-12)
    assert TODAY <= life.next_inspection <= max(life.conservative_date or date.max, TODAY)
    dates = [point.date for point in depth.curve]
    assert dates == sorted(dates) and TODAY in dates
