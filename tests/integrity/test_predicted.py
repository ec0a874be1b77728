from dataclasses import replace
from datetime import date

import numpy as np
import pytest
from pytest import approx

from corrocast.domain.errors import InvalidInput, NoModel
from corrocast.domain.specimens import Specimens
from tests.support.training import make_specimens, quick_predictor
from tests.support.wells import FACTORS, PLATE, ask, says, site_with

LAB = FACTORS | {"brine": {"kind": "category"}}
WELL = PLATE | {
    "study": "lab",
    "material": "P110-9Cr",
    "installed": "2012-01-01",
    "throughout": {"brine": "field", "temperature": 80},
    "conditions": [
        {"depth": "1000 m", "pco2": 10},
        {"depth": "2000 m", "pco2": 10},
        {"depth": "2000 m", "pco2": 35, "from": "2020-01-01"},
    ],
}


def trained(specimens, factors=LAB):
    return quick_predictor(site_with(factors).problem("lab/rate"), specimens)


@pytest.fixture(scope="module")
def champion():
    return trained(make_specimens())


def well(champion, factors=LAB, **keys):
    return ask(site_with(factors, a=WELL | keys), champion, well="a")


def test_loss_sums_the_mean_and_each_bound_over_the_periods(champion):
    rates = champion.rate(
        {
            "material": np.array(["P110-9Cr"] * 2, object),
            "brine": np.array(["field"] * 2, object),
            "temperature": np.array([80.0, 80.0]),
            "pco2": np.array([10.0, 35.0]),
        }
    )
    life = well(champion)
    deep, years = life.depths[1], np.array([8, 4])
    mean, low, high = (rate @ years for rate in (rates.mean, rates.low, rates.high))
    assert (deep.loss.expected, deep.loss.low, deep.loss.high) == approx((mean, low, high))
    assert (deep.wall.expected, deep.wall.low) == approx((8.75 - mean, 8.75 - high))
    assert life.governing_depth == 2000
    assert life.remaining_years == approx((2.75 - mean) / rates.mean[1])
    assert life.conservative_years == approx((2.75 - high) / rates.high[1])
    assert not says(life.warnings, "Outside") and says(life.warnings, "stretched to years")


def test_the_next_inspection_follows_the_conservative_date(champion):
    life = well(champion, inspection_cap="50 y")
    installed = date(2012, 1, 1)
    assert life.next_inspection == installed + (life.conservative_date - installed) // 2


def test_conditions_outside_the_lab_come_first(champion):
    life = well(champion, conditions=[{"co2_mole_percent": 2, "total_pressure": "10 MPa"}])
    assert life.warnings[0].startswith("Outside the lab's range: pco2 is 0.2 MPa")


def test_surveys_that_outrun_the_champion_govern(champion):
    life = well(champion, surveys=[{"date": "2024-01-01", "depth": "1000 m", "wall": "7 mm"}])
    assert (life.governing_depth, life.governing.basis) == (1000, "long-term")
    assert life.remaining_years == approx(4)
    assert says(life.findings, "beyond its interval")
    predicted, surveyed = (p for p in life.governing.curve if p.date == date(2024, 1, 1))
    assert predicted.expected > surveyed.expected == 7


def test_candidates_are_new_strings_in_today_s_conditions(champion):
    life = well(champion)
    names = [candidate.material for candidate in life.candidates]
    assert names == ["P110-13Cr", "P110-9Cr", "P110-3Cr", "P110"]
    assert life.candidates[1].remaining_years == approx(2.75 / life.governing.rate.expected)
    assert len(well(champion, candidates=["P110"]).candidates) == 2
    assert not well(champion, candidates=[]).candidates


def test_a_champion_without_skill_is_named():
    specimens = make_specimens()
    noise = np.random.default_rng(1).lognormal(-3, 0.5, len(specimens))
    assert says(well(trained(replace(specimens, rate=noise))).warnings, "no skill")


def test_chromium_and_duration_are_supplied():
    factors = {"cr": {"kind": "chromium", "unit": "%"}, "days": {"kind": "duration", "unit": "day"}}
    cr, days = np.tile([0.02, 2.78, 8.65, 12.8], 6), np.repeat([3.0, 5, 7, 9, 12, 15], 4)
    groups = np.arange(24).astype(str).astype(object)
    rate = np.exp(-0.3 * cr) / days**0.3
    champion = trained(Specimens({"cr": cr, "days": days}, rate, groups), factors)
    life = well(champion, factors, throughout={}, conditions=[{}], candidates=["P110"])
    direct = champion.rate({"cr": np.array([8.65, 0.02]), "days": np.array([15.0, 15.0])})
    assert [candidate.rate.expected for candidate in life.candidates] == approx(direct.mean)
    assert says(life.warnings, "lasted 15 day")


def test_a_row_that_the_champion_refuses_is_named(champion):
    with pytest.raises(InvalidInput, match=r"conditions\.0: brine: 'sea' was not seen"):
        well(champion, throughout={"brine": "sea", "temperature": 80})


def test_a_champion_in_another_unit_is_not_asked(champion):
    with pytest.raises(NoModel, match="other factors or units"):
        well(champion, LAB | {"pco2": {"kind": "co2_pressure", "unit": "bar"}})
