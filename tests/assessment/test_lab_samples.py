"""A held lab sample warns of bad water, but does not discredit a probe that answered it."""

import numpy as np
import pytest

from tests.support.verdicts import DAYS, Loop, at


@pytest.fixture
def loop(tmp_path):
    """Its inhibitor is measured weekly, and the sample of day 70 is low."""
    loop = Loop(tmp_path)
    dose = loop.values["dose"]
    dose[np.arange(24 * DAYS) % at(7) != 9] = np.inf
    dose[at(70) + 9] = 35
    return loop


def test_the_days_after_an_answered_sample_are_believed_and_trained_on(loop):
    loop.rate[at(69) : at(71)] *= 2.2
    assert loop.levels(76) == ["ok"]
    assert loop.trains_on() == set(range(77))


def test_a_probe_that_never_answered_the_sample_is_doubted(loop):
    assert loop.levels(73) == ["suspect"]
    assert 72 not in loop.trains_on()


def test_the_scatter_of_a_young_lab_is_no_upset_but_soft_water_is(tmp_path):
    loop = Loop(tmp_path)
    loop.edit('{ kind = "inhibitor" }', '{ kind = "alkalinity", unit = "ppm" }')
    loop.rate[:] = loop.values["dose"][:] = np.inf
    loop.values["dose"][: at(28) : at(7)] = 118, 117, 150, 20
    assert loop.levels(18, 22) == ["unknown", "suspect"]
