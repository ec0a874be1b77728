import csv

import numpy as np
import pytest

from corrocast.physics import co2, norsok

EQUATIONS = {
    "co2_fugacity": co2.fugacity,
    "dewaard_1991_nomogram": lambda celsius, partial, _: co2.nomogram(celsius, partial),
    "dewaard_1991_fugacity_scale": lambda celsius, partial, total: co2.de_waard(
        celsius, co2.fugacity(celsius, partial, total)
    ),
}


def reference(shared, model, *columns):
    with (shared / "data" / "physics_reference.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["model"] == model]
    assert len(rows) >= 8
    return [np.array([float(row[key] or "nan") for row in rows]) for key in (*columns, "expected")]


@pytest.mark.parametrize("equation", EQUATIONS)
def test_agrees_with_other_implementations(shared, equation):
    *inputs, expected = reference(shared, equation, "T_C", "pCO2_bar", "P_total_bar")
    np.testing.assert_allclose(EQUATIONS[equation](*inputs), expected, rtol=1e-8)


def test_scale_protects_only_when_hot():
    factors = co2.scale_factor(np.array([20.0, 95, 100]), np.array([1, 0.83, 1]))
    np.testing.assert_allclose(factors, [1, 0.737, 0.539], atol=2e-3)


def test_nothing_corrodes_without_co2():
    assert co2.de_waard(np.array([60.0]), np.array([0.0])) == 0


def de_waard_1995(celsius, partial, total, ph, velocity, diameter):
    fugacity = co2.fugacity(celsius, partial, total)
    ph = np.where(np.isnan(ph), co2.pure_water_ph(celsius, fugacity), ph)
    return co2.de_waard_1995(celsius, fugacity, ph, velocity, diameter)


DE_WAARD = "T_C pCO2_bar P_total_bar pH U_m_s D_m"
WATER = "T_C fCO2_bar P_total_bar bicarbonate_mg_L ionic_mol_L"


@pytest.mark.parametrize(
    ("model", "equation", "columns", "tolerance"),
    [
        ("norsok_m506_rev2", norsok.norsok_m506, "T_C fCO2_bar pH shear_Pa", 1e-8),
        ("norsok_shear", norsok.wall_shear, "U_m_s D_m rho_kg_m3 mu_Pa_s roughness_m", 1e-8),
        ("norsok_pH_setB", norsok.in_situ_ph, WATER, 1e-5),
        ("norsok_pH_setA", norsok.in_situ_ph, WATER, 0.025),  # These have other constants.
        ("dewaard_1995_no_pH_no_scale", de_waard_1995, DE_WAARD, 1e-8),
        ("dewaard_1995_with_pH", de_waard_1995, DE_WAARD, 1e-8),
    ],
)
def test_the_published_models_agree_with_the_reference(shared, model, equation, columns, tolerance):
    *inputs, expected = reference(shared, model, *columns.split())
    np.testing.assert_allclose(equation(*inputs), expected, rtol=tolerance)


def test_glycol_and_inhibitor():
    np.testing.assert_allclose(co2.glycol_factor(np.array([0, 50, 99])), [1, 0.33, 0.008], 1e-3)
    assert co2.inhibitor_factor(90, 95) == pytest.approx(0.145)


def test_norsok_gives_no_number_beyond_its_table():
    assert np.isnan(norsok.norsok_m506(np.array([4, 151]), 1.0, 4.0, 19.0)).all()
