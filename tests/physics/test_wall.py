from math import inf

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from corrocast.physics.burst import burst_pressure, required_wall, thinnest_new_wall
from corrocast.physics.wall import YEAR, Wear


def test_burst_of_p110_casing_is_the_tabulated_one():
    assert burst_pressure(110_000, thinnest_new_wall(0.545), 9.625) == pytest.approx(10_900, abs=1)


def test_the_required_wall_bursts_at_the_design_factor():
    wall = required_wall(80_000, 5000, 114.3, 1.1)
    assert wall == pytest.approx(3.929, abs=5e-4)
    assert burst_pressure(80_000, wall, 114.3) == pytest.approx(5500)


def test_steps_add_up_and_the_last_goes_on():
    wear = Wear(np.array([0, 2, 3]) * YEAR, np.array([0.1, 0, 0.5]))
    assert wear.loss(YEAR, np.array([0, 2, 3, 5]) * YEAR) == pytest.approx([0, 0.1, 0.1, 1.1])
    assert wear.reaches(0, 0.7) == pytest.approx(4 * YEAR)
    assert Wear(np.array([0, YEAR]), np.array([0.1, 0])).reaches(0, 0.2) == inf


@given(
    st.lists(st.tuples(st.integers(1, 4000), st.floats(1e-4, 10)), min_size=1, max_size=8),
    st.integers(0, 9000),
    st.floats(0.01, 20),
)
def test_the_allowance_is_lost_on_the_day_it_is_reached(steps, since, allowance):
    lengths, rates = np.array(steps).T
    wear = Wear(np.cumsum(lengths) - lengths[0], rates)
    assert wear.loss(since, wear.reaches(since, allowance))[0] == pytest.approx(allowance)
