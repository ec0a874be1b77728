"""A circuit's coupons in the life of its pipes."""

import numpy as np
import pytest

from corrocast import open_site
from corrocast.domain.errors import NoModel
from tests.support.coupons import PROBE, Tower, steel
from tests.support.screening import day

PIPE = f"""
[wells.header]
circuit = "b"
od = "4.5 in"
wall = "0.237 in"
required_wall = "0.1 in"
mill_tolerance = 0
installed = {day(0)}
"""
YEAR = [steel(start, start + 90, 4) for start in range(0, 360, 90)]


def life(tower, night, *coupons):
    tower.weigh(*coupons)
    tower.store()
    found = open_site(tower.root).life("header", as_of=day(night))
    (depth,) = found["depths"]
    lost = 1000 * (0.237 - depth["wall"]["expected"])
    return found, depth["rate"], lost * 365.25 / night


def test_a_pipe_without_a_probe_loses_what_the_coupons_of_its_metal_lost(tmp_path):
    tower = Tower(tmp_path, rest=PIPE)
    found, rate, average = life(tower, 370, *YEAR, steel(0, 90, 40, "Aluminium"))
    assert (rate["expected"], average) == pytest.approx((4, 4), rel=0.01)
    assert rate["low"] < 4 < rate["high"] < 10
    assert (found["source"], found["doubts"]) == ("the coupons of b", [])
    assert "last carbon steel coupon" in life(tower, 600, *YEAR)[0]["doubts"][0]["reason"]


def test_a_worse_last_coupon_sets_the_rate_ahead(tmp_path):
    _, rate, _ = life(Tower(tmp_path, rest=PIPE), 370, *YEAR[:3], steel(270, 360, 9))
    assert rate["expected"] == pytest.approx(9)


def test_no_coupon_gives_no_life(tmp_path):
    with pytest.raises(NoModel, match="no coupon"):
        life(Tower(tmp_path, rest=PIPE), 50, steel(0, 90, 4))


@pytest.mark.parametrize(("coupon", "expected"), [(4, 4), (1, 2)])
def test_coupons_raise_a_probe_and_never_lower_it(tmp_path, coupon, expected):
    coupons = [steel(start, start + 90, coupon) for start in range(0, 360, 90)]
    _, rate, average = life(Tower(tmp_path, PROBE, rest=PIPE), 390, *coupons)
    assert (rate["expected"], average) == pytest.approx((expected, expected), rel=0.03)


@pytest.mark.parametrize("silent", [slice(270, 290), slice(270, None), slice(None)])
def test_a_coupon_counts_for_the_days_that_the_probe_missed(tmp_path, silent):
    tower = Tower(tmp_path, PROBE, rest=PIPE)
    tower.values["rate"][silent] = np.nan
    coupons = [steel(0, 270, 2), steel(270, 360, 10)]
    assert life(tower, 360, *coupons)[2] == pytest.approx(4, rel=0.03)
