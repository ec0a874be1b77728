from copy import copy
from dataclasses import replace
from datetime import date

import numpy as np
import pytest
from pytest import approx

from corrocast.assessment.well_verdict import judge_well
from corrocast.domain.errors import InvalidInput, NoModel
from corrocast.domain.specimens import Specimens
from corrocast.reports.wells import WellSection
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


def young(champion, *conditions, **keys):
    """A thick 13Cr string, which no inspection and no short life can mark."""
    keys = {"material": "P110-13Cr", "installed": "2021-01-01", "wall": "20 mm"} | keys
    rows = [{"pco2": 20} | row for row in conditions or [{}]]
    return well(champion, conditions=rows, **keys)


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
    top, deep = life.depths
    assert (top.basis, top.remaining_years) == ("long-term", approx(4))
    assert deep.rate.expected > 2 * deep.predicted_rate.expected
    assert says(life.findings, "beyond its interval")
    predicted, surveyed = (p for p in top.curve if p.date == date(2024, 1, 1))
    assert predicted.expected > surveyed.expected == 7


def test_candidates_are_new_strings_in_today_s_conditions(champion):
    life = well(champion)
    names = [candidate.material for candidate in life.candidates]
    assert names == ["P110-13Cr", "P110-9Cr", "P110-3Cr", "P110"]
    assert life.candidates[1].remaining_years == approx(2.75 / life.governing.rate.expected)
    assert len(well(champion, candidates=["P110"]).candidates) == 2
    assert not well(champion, candidates=[]).candidates


@pytest.mark.parametrize(
    ("row", "level", "has_life"),
    [
        ({"temperature": 130}, "ok", True),
        ({"temperature": 140}, "ok", True),
        ({"temperature": 250}, "suspect", False),
        ({"pco2": 90}, "suspect", False),
        ({"temperature": 10}, "unknown", True),
        ({"pco2": 0.2}, "unknown", True),
    ],
)
def test_far_outside_the_tests_a_prediction_alone_is_never_ok(champion, row, level, has_life):
    life = young(champion, row)
    assert judge_well(life).level == level
    for figure in (life.remaining_years, life.conservative_years, life.governing.wall):
        assert (figure is not None) == has_life
    assert all((new.conservative_years is not None) == has_life for new in life.candidates)


def test_one_depth_beyond_prediction_leaves_the_well_without_a_life(champion):
    life = young(champion, {"depth": "1 km"}, {"depth": "2 km", "temperature": 250})
    assert life.conservative_years is None and life.governing_depth == 2
    assert life.next_inspection == life.as_of
    assert "at 2 km: temperature is 250 degC" in judge_well(life).reason
    panel = WellSection("a", life)
    assert panel.facts and panel.by_time and panel.tables and panel.by_depth is None


def test_a_short_life_elsewhere_is_not_hidden_by_a_depth_beyond_prediction(champion):
    rows = {"depth": "1 km"}, {"depth": "2 km", "temperature": 250}
    thin = [{"date": "2024-01-01", "depth": "1 km", "wall": "6.5 mm"}]
    assert judge_well(young(champion, *rows, surveys=thin)).level == "over"


@pytest.mark.parametrize(("hot_from", "level"), [("2022-01-01", "ok"), ("2023-06-01", "suspect")])
def test_a_survey_speaks_only_for_conditions_that_it_has_seen(champion, hot_from, level):
    measured = [{"date": "2023-07-01", "wall": "19.5 mm"}]
    life = young(champion, {}, {"temperature": 250, "from": hot_from}, surveys=measured)
    assert judge_well(life).level == level


def test_an_untested_material_is_listed_as_such_and_has_no_life(champion):
    life = young(champion, candidates=["22Cr", "P110", "P110-9Cr"])
    *tested, last = life.candidates
    assert (last.material, last.tested, last.rate) == ("22Cr", False, None)
    assert last.remaining_years is last.conservative_years is None
    lives = [new.conservative_years for new in tested]
    assert lives == sorted(lives, reverse=True) and all(new.tested for new in tested)
    own = judge_well(young(champion, material="22Cr"))
    assert own.level == "unknown" and "22Cr was never tested" in own.reason


def test_a_well_at_the_conditions_of_a_lone_fast_coupon_is_not_called_sound():
    specimens = make_specimens(60)
    specimens.rate[3] = 4.0
    at = {key: specimens.factors[key].tolist()[3] for key in ("temperature", "pco2", "brine")}
    life = young(trained(specimens), at)
    assert life.governing.rate.high >= 4
    assert judge_well(life).level not in ("ok", "unknown")
    assert says(life.warnings, "measured 4 mm/y")
    assert life.candidates[0].material == "P110-9Cr"
    warned = [new.material for new in life.candidates if says(new.warnings, "measured 4 mm/y")]
    assert warned == ["P110-13Cr"]


def test_candidates_rank_by_their_conservative_life(champion):
    class Unsure:
        """The champion, with a far wider interval for 13Cr."""

        card = champion.card

        def rate(self, factors):
            answer = champion.rate(factors)
            wide = np.where(factors["material"] == "P110-13Cr", 1000, 1)
            return replace(answer, high=answer.high * wide)

    last = young(Unsure()).candidates[-1]
    assert last.material == "P110-13Cr"
    assert last.remaining_years == approx(young(champion).candidates[0].remaining_years)


def test_a_champion_without_skill_is_named():
    specimens = make_specimens()
    noise = np.random.default_rng(1).lognormal(-3, 0.5, len(specimens))
    life = young(trained(replace(specimens, rate=noise)))
    assert says(life.warnings, "no skill")
    assert judge_well(life).level == "unknown"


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


def test_a_champion_that_hides_lost_metal_does_not_lengthen_a_life(champion):
    hiding = copy(champion)
    hiding.card = champion.card.model_copy(update={"loss_ratio": 0.5})
    plain, raised = (well(each).governing.rate for each in (champion, hiding))
    assert (raised.expected, raised.high) == pytest.approx((2 * plain.expected, 2 * plain.high))
