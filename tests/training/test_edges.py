from dataclasses import replace

import numpy as np
import pytest

from corrocast.datasets.problem import pose
from corrocast.training.edges import edge_errors
from tests.support.training import RATE, make_specimens, quick_predictor

SMOOTH = make_specimens(120)
HEAT = SMOOTH.factors["temperature"]
# The rate takes off in the hottest fifth, which the cooler rows give no sign of.
TURNING = replace(SMOOTH, rate=SMOOTH.rate * np.exp(np.maximum(HEAT - 120, 0) / 8))


def edges(specimens):
    return edge_errors(pose(RATE, specimens), 1e-9)


def test_the_edge_at_which_the_trend_turns_is_found():
    (cold, hot), smooth = edges(TURNING)["temperature"], edges(SMOOTH)["temperature"][1]
    assert hot > 10 * smooth
    assert hot > cold
    assert hot > 5 * max(edges(TURNING)["pco2"])


def test_such_a_study_widens_faster_beyond_its_range():
    asked = {key: cells[:2].copy() for key, cells in SMOOTH.factors.items()}
    asked["temperature"][:] = 130, 150
    growth = []
    for specimens in (SMOOTH, TURNING):
        answers = quick_predictor(RATE, specimens).rate(asked)
        growth.append(np.diff(np.log(answers.high / answers.rate)).item())
    assert growth[1] > 2 * growth[0] > 0


@pytest.mark.parametrize("pco2", [[5.0], [5.0, 9.0], [np.nan], [np.nan, 1.0, 2.0, 3.0]])
def test_a_factor_with_few_values_or_gaps_gives_finite_figures(pco2):
    found = edges(replace(SMOOTH, factors=SMOOTH.factors | {"pco2": np.resize(pco2, 120)}))
    assert "temperature" in found
    assert all(0 <= figure < np.inf for both in found.values() for figure in both)
