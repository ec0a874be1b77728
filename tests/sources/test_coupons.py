"""A circuit's coupons, from the lab's rows."""

import pytest

from corrocast.sources.overwrite_alerts import overwrite_alerts
from tests.support.coupons import COUPONS, Tower, steel
from tests.support.screening import day

WEIGHED = COUPONS.replace(
    'rate = { column = "mpy", unit = "mpy" }',
    'weight_loss = { before = { column = "w0", unit = "g" }, after = { column = "w1", unit = "g" },'
    ' area = "22 cm2" }',
)
MASSES = "alloy,in,out,w0,w1"


def test_each_alloy_is_weighed_with_its_own_density(tmp_path):
    mystery = '[materials.X9]\nmetal = "copper_alloy"\ndensity = 3.93\n'
    names = ("C1010", "cda 110", "Aluminum", "x9", "Unobtainium")
    rows = [(name, day(0), day(90), 10.25, 10) for name in names]
    found = Tower(tmp_path, coupons=WEIGHED, rest=mystery).weigh(*rows, header=MASSES)
    rates = {coupon.name: coupon.value for coupon in found}
    assert rates.pop("Unobtainium") is None
    densities = {"C1010": 7.86, "cda 110": 8.94, "Aluminum": 2.70, "X9": 3.93}
    assert rates == pytest.approx({n: 2.308 * 7.86 / d for n, d in densities.items()}, rel=1e-3)


@pytest.mark.parametrize(("metal", "density"), [('metal = "admiralty"', 8.52), ("", 7.86)])
def test_one_metal_may_stand_for_all_coupons(tmp_path, metal, density):
    tower = Tower(tmp_path, coupons=WEIGHED.replace('metal = { column = "alloy" }', metal))
    (coupon,) = tower.weigh((day(0), day(90), 10.25, 10), header="in,out,w0,w1")
    assert coupon.value == pytest.approx(2.308 * 7.86 / density, rel=1e-3)


def test_a_row_that_is_no_plain_result_says_what_it_is(tmp_path):
    found = Tower(tmp_path, coupons=WEIGHED).weigh(
        ("C1010", day(0), day(90), 10, 10.02),
        ("C1010", day(90), day(180), 10, "lost"),
        ("C1010", day(200), day(190), 10, 9.9),
        ("C1010", day(180), day(270), 10, ""),
        ("C1010", day(270), "", 10, 9.9),
        ("C1010", day(271), "", 10, "in service"),
        ("C1010", day(272), "", 10, ""),
        header=MASSES,
    )
    states = ["mass_gain", "no_rate", "no_dates", "awaited", "no_dates", "awaited", "awaited"]
    assert [coupon.state for coupon in found] == states
    assert found[0].value is None


def test_bounds_are_kept_as_bounds(tmp_path):
    found = Tower(tmp_path).weigh(steel(0, 90, "<0.1"), steel(90, 180, ">20"), steel(180, 270, 2))
    assert [(c.bound, c.value) for c in found] == [("<", 0.1), (">", 20), ("", 2)]


def test_a_later_file_completes_a_coupon_and_corrects_one_by_its_id(tmp_path):
    tower, header = Tower(tmp_path, coupons=COUPONS + 'id = "id"\n'), "id,alloy,in,out,mpy"
    tower.weigh(("A1", *steel(0, 90, 25)), ("A2", *steel(90, None, "")), header=header)
    later = ("A1", *steel(0, 90, 2.5)), ("A2", *steel(90, 180, 2))
    found = tower.weigh(*later, name="later", header=header)
    assert [(coupon.id, coupon.value) for coupon in found] == [("A1", 2.5), ("A2", 2)]


def test_a_file_that_overwrites_many_results_raises_an_alert(tmp_path):
    tower, header = Tower(tmp_path, coupons=WEIGHED + 'id = "id"\n'), f"id,{MASSES}"
    for name, after in (("first", 9), ("second", 9.9)):
        rows = [(f"A{n}", "C1010", day(n), day(n + 90), 10, after) for n in range(12)]
        tower.weigh(*rows, name=name, header=header)
    (alert,) = overwrite_alerts(tower.site, tower.layout, day(200))
    assert (alert.subject, "second.csv" in alert.message) == ("b", True)


def test_without_ids_a_result_still_replaces_its_coupon_in_the_water(tmp_path):
    tower = Tower(tmp_path)
    tower.weigh(steel(0, 90, 1), steel(90, None, ""))
    assert [c.value for c in tower.weigh(steel(90, 180, 2), name="later")] == [1, 2]
