import csv

import numpy as np
import pytest

from corrocast.physics import co2

EQUATIONS = {
    "co2_fugacity": co2.fugacity,
    "dewaard_1991_nomogram": lambda celsius, partial, _: co2.nomogram(celsius, partial),
    "dewaard_1991_fugacity_scale": lambda celsius, partial, total: co2.de_waard(
        celsius, co2.fugacity(celsius, partial, total)
    ),
}


@pytest.mark.parametrize("equation", EQUATIONS)
def test_agrees_with_other_implementations(shared, equation):
    with (shared / "data" / "physics_reference.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["model"] == equation]
    *inputs, expected = (
        np.array([float(row[column] or "nan") for row in rows])
        for column in ("T_C", "pCO2_bar", "P_total_bar", "expected")
    )
    assert len(rows) >= 10
    np.testing.assert_allclose(EQUATIONS[equation](*inputs), expected, rtol=1e-8)


def test_scale_protects_only_when_hot():
    factors = co2.scale_factor(np.array([20.0, 95, 100]), np.array([1, 0.83, 1]))
    np.testing.assert_allclose(factors, [1, 0.737, 0.539], atol=2e-3)


def test_nothing_corrodes_without_co2():
    assert co2.de_waard(np.array([60.0]), np.array([0.0])) == 0
