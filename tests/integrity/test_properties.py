"""What must hold of any surveys: close or far apart, thinning or not, of the wall or the bore."""

from datetime import timedelta
from math import inf

from hypothesis import given
from hypothesis import strategies as st

from tests.support.wells import TODAY, ask

ONE_DEPTH = st.just(1000.0)
GAPS = st.one_of(st.integers(0, 100), st.integers(80, 400), st.integers(300, 3000))
STEPS = st.one_of(st.just(0.0), st.floats(-0.25, 0.25), st.floats(-1, 2.5))


@st.composite
def wells(draw, depths=ONE_DEPTH):
    """A well's keys, and its readings as (date, depth, wall) from the first to the last."""
    steps = draw(st.lists(st.tuples(GAPS, depths, STEPS), min_size=1, max_size=7))
    day = TODAY - timedelta(sum(gap for gap, _, _ in steps) + draw(st.integers(90, 700)))
    keys = {"wall": "12 mm", "od": "120 mm", "required_wall": f"{draw(st.floats(1, 9))} mm"}
    keys |= draw(st.sampled_from([{}, {"installed": day}, {"installed": day - timedelta(4000)}]))
    keys |= draw(st.sampled_from([{}, {}, {"rate": "0.01 mm/y"}, {"rate": "0.3 mm/y"}]))
    keys |= draw(st.sampled_from([{}, {}, {"service_changed": day + timedelta(500)}]))
    keys |= draw(st.sampled_from([{}, {}, {"gauge_tolerance": "0.3 mm"}]))
    keys["method"] = draw(st.sampled_from(["wall", "bore"]))
    # A bore that is smaller than when new measures scale, and no wall.
    wall, most, readings = 12.0, 13 if keys["method"] == "wall" else 12, []
    for gap, depth, loss in steps:
        day, wall = day + timedelta(gap), min(max(wall - loss, 3), most)
        readings.append((day, depth, wall))
    return keys, readings


def lives(keys, readings):
    """The expected and the conservative life, of which an unknown one is the longest."""
    keys = keys.copy()
    method = keys.pop("method")
    rows = [
        {"date": day, "depth": f"{m} m", method: f"{mm if method == 'wall' else 120 - 2 * mm} mm"}
        for day, m, mm in readings
    ]
    life = ask(**keys, surveys=rows)
    years = life.remaining_years, life.conservative_years
    return [inf if left is None or left > 1e6 else left for left in years]


def assert_within_a_quarter(before, after):
    for one, other in zip(before, after, strict=True):
        assert one == other or abs(other - one) <= 0.25 * one + 1e-9


@given(wells(), st.data())
def test_repeating_a_survey_within_90_days_changes_a_life_little(well, data):
    keys, readings = well
    day, depth, wall = data.draw(st.sampled_from(readings))
    # The 90 days count from a survey's first reading. Otherwise no chain could ever show a rate.
    began = readings[0][0]
    for read, _, _ in readings:
        if read <= day and (read - began).days > 90:
            began = read
    repeat = (data.draw(st.dates(day, began + timedelta(90))), depth, wall)
    assert_within_a_quarter(lives(keys, readings), lives(keys, [*readings, repeat]))


@given(wells(st.floats(998.5, 1001.5)), st.data())
def test_moving_a_survey_by_a_metre_changes_a_life_little(well, data):
    keys, readings = well
    moved, place = readings.copy(), data.draw(st.integers(0, len(readings) - 1))
    day, depth, wall = moved[place]
    moved[place] = (day, depth + data.draw(st.floats(-1, 1)), wall)
    assert_within_a_quarter(lives(keys, readings), lives(keys, moved))


ANYWHERE = st.one_of(ONE_DEPTH, st.floats(990, 1020), st.floats(0, 3000))


@given(wells(ANYWHERE), st.one_of(st.floats(0, 0.3), st.floats(0, 2.9)))
def test_a_thinner_latest_reading_never_lengthens_a_life(well, less):
    keys, readings = well
    day, depth, wall = readings[-1]
    thinner = lives(keys, [*readings[:-1], (day, depth, wall - less)])
    for before, after in zip(lives(keys, readings), thinner, strict=True):
        assert after <= before * (1 + 1e-6) + 1e-9


@given(wells(ANYWHERE))
def test_the_conservative_life_never_exceeds_the_expected_one(well):
    expected, conservative = lives(*well)
    assert 0 <= conservative <= expected
