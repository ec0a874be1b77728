"""The lab tests to run next."""

import numpy as np
import pytest
from pytest import approx

from benchmarks import next_tests as replays
from corrocast.domain.errors import InvalidInput, NotEnoughData
from corrocast.domain.specimens import Specimens
from corrocast.integrity.next_tests import next_tests
from tests.support.commands import answer, corrocast
from tests.support.training import make_specimens
from tests.support.wells import FACTORS, PLATE, TODAY, says, site_with

LAB = FACTORS | {"brine": {"kind": "category"}}


def well(material="P110", temperature=100):
    row = {"temperature": temperature, "pco2": 20, "brine": "field"}
    keys = {"study": "lab", "material": material, "installed": "2020-01-01"}
    return PLATE | keys | {"conditions": [row]}


def plan(specimens=None, factors=LAB, count=5, within=None, **wells):
    site = site_with(factors, **wells)
    return next_tests(site, "lab", specimens or make_specimens(), count, within or {}, TODAY)


def of(rate, **factors):
    return Specimens(factors, rate, np.arange(len(rate)).astype(str).astype(object))


def test_without_wells_the_tests_are_distinct_in_range_and_each_buys_something():
    found = plan(count=12)
    assert found.aim == "study" and len({str(test.conditions) for test in found.tests}) == 12
    left = [found.uncertainty, *(test.uncertainty for test in found.tests)]
    assert left == sorted(set(left), reverse=True) and not any(t.beyond for t in found.tests)
    removed = 1 - (np.log(left[-1]) / np.log(left[0])) ** 2
    assert sum(test.reduction for test in found.tests) == approx(removed)
    assert plan(count=12) == found


def test_the_first_test_is_where_the_wells_are_and_the_lab_has_not_been():
    found = plan(known=well(), hot=well(temperature=190))
    first = found.tests[0]
    assert (first.conditions["temperature"], first.conditions["material"]) == (190, "P110")
    assert (first.wells[0], first.beyond, found.aim) == ("hot", ["temperature"], "lives")
    assert first.reduction > 0.5 and says(found.warnings, "rig")


def test_a_well_s_untested_steel_is_tested_first():
    assert plan(a=well(), b=well("22Cr")).tests[0].conditions["material"] == "22Cr"


def test_the_rig_s_limits_hold():
    found = plan(within={"temperature": (20, 150)}, hot=well(temperature=190))
    assert max(test.conditions["temperature"] for test in found.tests) == 150
    assert found.uncertainty == plan(hot=well(temperature=190)).uncertainty


def test_factors_that_add_up_still_do_and_co2_stays_under_the_total():
    random = np.random.default_rng(0)
    one, other, total = random.integers(1, 20, (3, 40)).astype(float)
    partial = total * random.uniform(0.1, 1, 40)
    factors = {"a": {}, "b": {}, "sum": {}, "pco2": FACTORS["pco2"]}
    factors["total"] = {"kind": "total_pressure", "unit": "bar"}
    rate = np.exp(one / 10 + random.normal(0, 0.1, 40))
    specimens = of(rate, a=one, b=other, sum=one + other, pco2=partial, total=10 * total)
    for row in (test.conditions for test in plan(specimens, factors, 20).tests):
        assert row["a"] + row["b"] == approx(row["sum"]) and 10 * row["pco2"] <= row["total"]


def test_a_mistyped_value_sets_no_range():
    specimens = make_specimens()
    specimens.factors["temperature"][0] = 950
    assert max(test.conditions["temperature"] for test in plan(specimens).tests) <= 135


def test_a_small_design_runs_out_of_new_conditions():
    steel = np.array(["P110", "P110-3Cr", "P110"] * 4, object)
    specimens = of(np.ones(12), material=steel, brine=np.array(list("aab") * 4, object))
    factors = {key: LAB[key] for key in specimens.factors}
    found = plan(specimens, factors)
    assert [test.conditions for test in found.tests] == [{"material": "P110-3Cr", "brine": "b"}]
    assert says(found.warnings, "only 1 distinct")
    with pytest.raises(InvalidInput, match="has been run"):
        plan(of(np.ones(12), material=steel), {"material": LAB["material"]})


@pytest.mark.parametrize(
    ("keys", "error", "message"),
    [
        ({"count": 0}, InvalidInput, "between 1 and 100"),
        ({"within": {"temp": (1, 2)}}, InvalidInput, "did you mean 'temperature'"),
        ({"within": {"pco2": (5, 2)}}, InvalidInput, "a low and a high"),
        ({"specimens": make_specimens(4)}, NotEnoughData, "needs 10 rows"),
    ],
)
def test_what_cannot_be_answered_is_named(keys, error, message):
    with pytest.raises(error, match=message):
        plan(**keys)


def test_suggested_tests_beat_random_ones_on_simulated_studies():
    trials = [replays.replay(replays.simulated_study(seed), seed, 40) for seed in range(4)]
    assert np.mean([curve[-1] / by_chance for by_chance, curve in trials]) < 1


def test_the_command_says_what_each_test_buys(site_copy):
    found = answer("suggest", "casing", "--count", "3", "--within", "velocity=1:4", cwd=site_copy)
    assert (len(found["tests"]), found["wells"]) == (3, 2)
    assert all(1 <= test["conditions"]["velocity"] <= 4 for test in found["tests"])
    assert "Variance removed" in corrocast("suggest", "casing", cwd=site_copy).stdout


def test_a_well_that_is_spent_whatever_the_result_gets_no_test_before_one_that_is_not():
    hot = {"hot": well(temperature=190), "warm": well(temperature=150)}
    hot = {name: keys | {"installed": "2023-12-01"} for name, keys in hot.items()}
    assert plan(**hot).tests[0].wells[0] == "hot"
    hot["hot"] |= {"required_wall": "9.999 mm", "wall": "10 mm"}
    assert plan(**hot).tests[0].wells[0] == "warm"
