"""Published models give a rate where there are no coupons."""

import json

import numpy as np
import pytest
from pytest import approx
from typer.testing import CliRunner

import corrocast
from benchmarks import fleets
from corrocast.assessment.well_verdict import judge_well
from corrocast.cli.app import app
from corrocast.domain.errors import InvalidInput
from corrocast.inference.answers import rate_rows
from corrocast.inference.champion import LoadedModel
from tests.support.wells import TODAY, ask, says, site_with

GAS = {"temperature": "60 degC", "pressure": "40 bar", "co2": "1 %", "ph": 4, "shear": "19 Pa"}
FLOW = {"shear": None, "velocity": "3 m/s", "diameter": "100 mm"}
DE_WAARD = FLOW | {"model": "de_waard_1995"}
DOSED = {"inhibitor_efficiency": "90 %", "inhibitor_availability": "95 %"}


def rate(**keys):
    return corrocast.co2(**GAS | keys)["rate"]


def test_the_command_needs_no_site():
    options = ["co2", *(f"--{key}={value}" for key, value in GAS.items())]
    answer = json.loads(CliRunner().invoke(app, [*options, "--json"]).stdout)
    assert (answer["rate"], answer["unit"]) == (approx(6.31, abs=0.005), "mm/y")
    assert "6.31 mm/y" in CliRunner().invoke(app, options).stdout


@pytest.mark.parametrize("co2", ["0.4 bar", "40 kPa", "1 mol%", "1%", "10000 ppm"])
def test_co2_is_a_share_or_a_pressure(co2):
    assert rate(co2=co2, temperature="140 degF", pressure="4 MPa") == approx(rate())


def test_the_ph_and_the_shear_are_calculated_unless_given():
    bare, buffered = (
        corrocast.co2(**GAS | FLOW | {"ph": None, "bicarbonate": added})
        for added in (None, "300 mg/L")
    )
    assert 4 < bare["ph"] < 4.3 and 6 < buffered["ph"] < 6.5 and 19 < bare["shear_pa"] < 24
    assert buffered["rate"] < bare["rate"] / 2


def test_only_the_stronger_of_glycol_and_inhibitor_counts():
    assert rate(**DOSED) == rate(**DOSED, glycol="50 %") == approx(0.145 * rate())
    assert rate(glycol="50 %") == approx(0.33 * rate(), rel=1e-3)


def test_de_waard_rises_with_velocity():
    assert rate(**DE_WAARD | {"velocity": "6 m/s"}) > 1.2 * rate(**DE_WAARD) > 0


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"temperature": "151 degC"}, "only from 5 to 150 degC"),
        ({"co2": "50 %"}, "fugacity of CO2 is 18"),
        ({"co2": "0 %", "ph": None}, "fugacity of CO2 is 0"),
        ({"ph": 7}, "pH is 7"),
        ({"shear": "200 Pa"}, "1 to 150 Pa"),
        (FLOW | {"velocity": "0 m/s"}, "shear is 0"),
        (DE_WAARD | {"temperature": "100 degC"}, "20 to 90"),
        (DE_WAARD | {"velocity": "1 m/s"}, "1.5 to 13"),
        ({"ph": None, "chloride": "200 g/L"}, "give ph"),
        ({"shear": None}, "needs velocity and diameter, or shear"),
        ({"inhibitor_efficiency": "90 %"}, "together"),
        ({"co2": "50 bar"}, "exceeds the total"),
        ({"co2": "1"}, "or a share"),
        ({"temperature": 60}, "temperature: write a number with its unit"),
        ({"pressure": "40 m"}, "^pressure: "),
        ({"glycol": "150 %"}, "glycol: "),
        ({"model": "norsok"}, "norsok_m506"),
        ({"sheer": "1 Pa"}, "did you mean 'shear'"),
        *(
            ({"material": name}, "only carbon steels")
            for name in ("P110-3Cr", "L80-13Cr", "316L", "C276", "brass")
        ),
    ],
)
def test_what_a_model_does_not_cover_is_refused(keys, message):
    with pytest.raises(InvalidInput, match=message):
        rate(**keys)


@pytest.mark.parametrize("material", ["P110", "L80-1", "X65", "carbon steel"])
def test_carbon_steels_are_covered(material):
    assert rate(material=material) == rate()


def well(*rows, lost=None, **keys):
    shared = {"temperature": "60 degC", "total_pressure": "40 bar", "co2_mole_percent": 1}
    return {
        "model": "norsok_m506",
        "od": "120 mm",
        "wall": "10 mm",
        "required_wall": "4 mm",
        "installed": "2022-01-01",
        "throughout": shared | {"ph": 4, "velocity": "3 m/s"} | DOSED,
        "conditions": list(rows) or [{}],
        "surveys": [] if lost is None else [{"date": TODAY, "wall": f"{10 - lost} mm"}],
    } | keys


def life(own, *others):
    return ask(site_with(a=own, **{f"w{n}": keys for n, keys in enumerate(others)}), well="a")


def test_a_well_takes_the_command_s_rate_with_its_own_bore():
    found, expected = life(well()), rate(**FLOW, **DOSED)
    assert found.governing.rate.model_dump() == approx(
        {"expected": expected, "low": expected / 3, "high": expected * 3}
    )
    assert found.remaining_years == approx(4.75 / expected - 2, abs=0.01)
    assert found.model == "norsok_m506" and says(found.warnings, "by rule")


def test_the_field_corrects_a_published_model():
    alone, corrected = life(well()), life(well(), *[well(lost=0.5)] * 6)
    assert corrected.governing.rate.expected == approx(0.25, rel=0.1)
    assert judge_well(alone).level == "over" and corrected.conservative_years > 5


@pytest.mark.parametrize(
    ("row", "level"), [({"temperature": "170 degC"}, "suspect"), ({"ph": 7}, "unknown")]
)
def test_a_well_outside_the_range_has_no_life_until_it_is_surveyed(row, level):
    found = life(well(row))
    assert found.remaining_years is None and judge_well(found).level == level
    assert "NORSOK M-506 holds only" in judge_well(found).reason
    surveyed = life(well(row, lost=0.5)).governing
    assert (surveyed.basis, surveyed.predicted_rate) == ("long-term", None)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        (well(material="P110-13Cr"), "only carbon steels"),
        (well({"temperature": 140}), 'such as "140 degC"'),
        (well(od=None), "conditions.0: norsok_m506 needs velocity and diameter"),
        (well(conditions=[]), "a model needs conditions"),
        (well(study="lab"), "not study and model"),
    ],
)
def test_a_well_that_a_model_cannot_take_is_named(keys, message):
    with pytest.raises(InvalidInput, match=message):
        life(keys)


def test_a_published_figure_stands_beside_an_extrapolating_champion():
    champion = fleets.lab_champion(0)
    factors = {
        "material": np.array(["P110", "P110", "P110-3Cr"], object),
        "temperature": np.array([90.0, 30, 30]),
        "pco2": np.full(3, 2.0),
    }
    inside, outside, alloy = rate_rows(LoadedModel(champion), factors)
    expected = rate(temperature="30 degC", pressure="2 bar", co2="2 bar", ph=None)
    assert outside["published"] == {"model": "norsok_m506", "rate": approx(expected)}
    assert says(outside["warnings"], "NORSOK M-506 gives")
    assert "published" not in inside and "published" not in alloy

    rows = [{"depth": f"{t} m", "temperature": t, "pco2": 2} for t in (30, 90)]
    keys = well(*rows, model=None, study="lab", material="P110", throughout={})
    found = ask(fleets.site_of({"a": keys}), champion, well="a")
    assert [row.published for row in found.depths] == [outside["published"], None]
    assert says(found.warnings, "extrapolates at 30 m")
