"""Burst takes the difference across the wall, and a partial pressure is absolute."""

import pytest
from pydantic import ValidationError

from corrocast.config.conditions import factor_values
from corrocast.config.variable import Variable
from corrocast.config.well import Well
from corrocast.integrity.projection import least_wall

PIPE = {"od": "4.5 in", "wall": "0.271 in", "grade": "L80", "rate": "1 mpy"}
PIPE |= {"installed": "2020-01-01"}


def test_a_design_pressure_gains_no_atmosphere():
    gauge, plain = (least_wall(Well(**PIPE, pressure=f"150 {unit}")) for unit in ("psig", "psi"))
    assert gauge == pytest.approx(plain)
    with pytest.raises(ValidationError, match="must lie between"):
        Well(**PIPE, pressure="0 barg")


@pytest.mark.parametrize(("unit", "partial"), [("bar", 1.006625), ("barg", -0.006625)])
def test_a_partial_pressure_comes_from_the_absolute_total(unit, partial):
    factors = {"co2": Variable(kind="co2_pressure", unit=unit)}
    given = {"total_pressure": "1 barg", "co2_mole_percent": 50}
    assert factor_values(given, factors)["co2"] == pytest.approx(partial)
