"""Coupons and pitting in a circuit's verdict."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from corrocast.assessment.coupon_evidence import CouponEvidence
from corrocast.assessment.coupon_verdict import judge_coupons
from corrocast.domain.alloys import find_alloy
from corrocast.domain.predictions import Predictions
from corrocast.records.coupons import Coupon, Rack
from corrocast.records.standing import Outlook
from corrocast.storage.coupon_files import save_rack
from corrocast.storage.feature_files import load_history
from tests.support.coupons import PROBE, SENSORS, Tower, steel
from tests.support.screening import day


@pytest.mark.parametrize(
    ("rows", "night", "level"),
    [
        ([steel(0, 90, 2)], 89, "unknown"),
        ([steel(0, 90, 2)], 90, "ok"),
        ([steel(0, 90, 2)], 210, "ok"),
        ([steel(0, 90, 2)], 211, "unknown"),
        ([steel(0, 90, 4)], 399, "over"),
        ([steel(0, 90, 4), steel(90, 180, 2)], 179, "over"),
        ([steel(0, 90, 4), steel(90, 180, 2)], 180, "ok"),
        ([steel(0, 90, 4), steel(0, 93, 2)], 95, "over"),
        ([steel(0, 90, 2), steel(0, 90, 0.5, "CDA110")], 95, "over"),
        ([steel(0, 90, 2), steel(0, 90, 0.5, "316L")], 95, "no_limit"),
        ([steel(0, 90, 0.1, "CDA110")], 95, "unknown"),
        ([steel(0, 90, 2), steel(0, 60, 0.5, "CDA443"), steel(0, 90, 0.1, "Cu")], 95, "over"),
        ([steel(0, 14, 4)], 20, "suspect"),
        ([steel(0, 14, 7)], 20, "over"),
        ([steel(0, 14, 4), steel(0, 90, 2)], 95, "ok"),
        ([steel(0, 90, "<0.5")], 95, "ok"),
        ([steel(0, 90, "<10")], 95, "unknown"),
        ([steel(0, 90, ">2")], 95, "suspect"),
        ([steel(0, 90, ">3")], 95, "over"),
        ([steel(0, 90, -0.4)], 95, "unknown"),
        ([steel(0, 90, 4), steel(90, 180, -0.4), steel(180, None, "")], 185, "over"),
        ([steel(0, 90, 2), steel(90, None, "")], 120, "ok"),
        ([steel(0, 90, 2), steel(0, 90, 0.1, "Mithril")], 95, "unknown"),
        ([steel(0, 90, 2), steel(0, 90, 9, "Mithril")], 95, "suspect"),
        ([steel(0, 90, 2), steel(90, None, 9)], 185, "suspect"),
        ([steel(0, 90, 2), steel(90, 40_000, 9)], 185, "suspect"),
        ([steel(0, 90, 2), steel(90, 180, "lost")], 185, "unknown"),
        ([steel(0, 90, "lost"), steel(90, 180, 2)], 185, "ok"),
        ([steel(0, 90, 0.1, "Cu"), steel(200, 290, 2)], 295, "unknown"),
        ([steel(-200, -110, 0.1, "Cu"), steel(200, 290, 2)], 295, "ok"),
    ],
)
def test_a_circuit_of_coupons_alone(tmp_path, rows, night, level):
    tower = Tower(tmp_path)
    tower.weigh(*rows)
    assert tower.verdict(night).level == level


def test_the_reason_quotes_the_coupon_and_an_exclusion_answers_it(tmp_path):
    tower, rows = Tower(tmp_path), (steel(0, 90, 2), steel(90, 180, 6.42))
    tower.weigh(*rows)
    assert tower.verdict(185).reason == (
        f"The carbon steel coupon lost 6.42 mpy in the 90 days to {day(180)}; the limit is 3. "
        "No cause can be given, as there is no earlier water to compare with."
    )
    assert tower.open["corrosion", "b"].since == day(180)
    ruling = f'{{ sensor = "coupons", from = {day(180)}, to = {day(180)}, reason = "Scraped" }}'
    tower.edit("limit = 3", f"limit = 3\nexclude = [{ruling}]")
    tower.weigh(*rows)
    found = tower.verdict(186)
    assert (found.level, list(tower.open)) == ("unknown", [("data", "b")])
    assert f"The coupon of {day(180)} is excluded" in found.reason
    tower.weigh(*rows, steel(180, 270, 2))
    assert tower.verdict(271).level == "ok"


def test_an_alarm_outlasts_coupons_that_vanish(tmp_path):
    tower = Tower(tmp_path, PROBE)
    tower.weigh(steel(0, 90, 6))
    assert tower.verdict(95).level == "over"
    save_rack(tower.layout, "b", Rack(unit="mpy"))
    assert tower.levels(96, 97) == ["suspect", "suspect"]


def test_a_row_to_mend_is_named_beside_an_alarm(tmp_path):
    tower = Tower(tmp_path)
    tower.weigh(steel(0, 90, 6), steel(0, 90, 1, "Mithril"))
    tower.verdict(95)
    assert "line 3" in (said := tower.open["data", "b/coupons"].message) and "'Mithril'" in said


def test_a_probe_under_its_coupons_gives_no_all_clear(tmp_path):
    tower = Tower(tmp_path, PROBE)
    tower.weigh(steel(0, 90, 4))
    assert tower.levels(80, 95, 300) == ["ok", "over", "over"]
    assert "The probe averaged 1.99 mpy" in tower.verdict(300).reason


def test_a_probe_that_has_come_down_softens_the_alarm_and_in_time_ends_it(tmp_path):
    tower = Tower(tmp_path, PROBE)
    tower.values["rate"][100:] *= 0.6
    tower.weigh(steel(0, 90, 4))
    assert tower.levels(100, 120, 215) == ["over", "suspect", "ok"]


def test_a_probe_that_reads_low_is_held_to_its_coupons_scale(tmp_path):
    tower = Tower(tmp_path, PROBE)
    tower.values["rate"][100:] *= 1.3
    tower.weigh(steel(0, 90, 2.8))
    assert tower.levels(95, 120) == ["ok", "suspect"]
    assert "1.41 times" in tower.verdict(120).reason


@pytest.mark.parametrize(("estimate", "alarmed"), [(None, True), (2.6, True), (1.5, False)])
def test_the_coupons_scale_outlasts_the_probe(tmp_path, estimate, alarmed):
    tower = Tower(tmp_path, PROBE)
    tower.values["rate"][100:] *= 1.3
    tower.values["rate"][120:] = np.nan
    tower.weigh(steel(0, 90, 2.8))
    tower.store()
    made = estimate and Predictions(*[np.full(30, estimate)] * 4, warnings=[[]] * 30)
    outlooks = {"b": Outlook(load_history(tower.layout, "b"), made, None)}
    (verdict,) = judge_coupons(CouponEvidence(tower.site, tower.layout, "b", day(150), outlooks))
    assert (verdict.level == "suspect", "1.41 times" in verdict.reason) == (alarmed, alarmed)


def test_a_good_coupon_does_not_clear_a_high_probe_and_a_probe_needs_no_coupon(tmp_path):
    tower = Tower(tmp_path, PROBE)
    tower.values["rate"][95:100] *= 3
    tower.weigh(steel(0, 90, 1))
    assert tower.levels(97, 390) == ["over", "ok"]


def test_without_a_probe_the_sensors_raise_an_upset_and_clear_nothing(tmp_path):
    tower = Tower(tmp_path, SENSORS)
    tower.values["ph"][120:123] -= 2
    tower.weigh(steel(0, 90, 1))
    assert tower.levels(0, 60, 119, 121, 124) == ["unknown", "unknown", "ok", "suspect", "ok"]


def test_lasting_pitting_has_one_alert_that_only_an_even_attack_ends(tmp_path):
    tower = Tower(tmp_path, PROBE, coupons="")
    tower.values["pitting"][[*range(50, 52), *range(100, 120), *range(200, 210)]] += 4
    tower.values["pitting"][210:] = np.nan
    assert tower.levels(51, 101, 102) == ["ok", "ok", "suspect"]
    assert list(tower.open) == [("corrosion", "b/pitting")]
    assert tower.open["corrosion", "b/pitting"].since == day(100)
    assert tower.levels(103, 123) == ["suspect", "suspect"] and len(tower.open) == 1
    assert tower.levels(124, 300) == ["ok", "suspect"]


@pytest.fixture(scope="module")
def rack_only(tmp_path_factory):
    tower = Tower(tmp_path_factory.mktemp("rack"))
    return tower.site, tower.layout


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    st.lists(st.tuples(st.integers(0, 300), st.integers(1, 200), st.floats(0, 8)), max_size=6),
    st.integers(0, 700),
)
def test_ok_needs_a_recent_last_coupon_within_the_limit(rack_only, exposures, night):
    known = {"name": "MS", "alloy": find_alloy("MS"), "state": "measured"}
    coupons = [Coupon(start=day(a), end=day(a + n), value=v, **known) for a, n, v in exposures]
    coupons.sort(key=lambda coupon: coupon.end)
    save_rack(rack_only[1], "b", Rack(unit="mpy", coupons=coupons))
    (verdict,) = judge_coupons(CouponEvidence(*rack_only, "b", day(night)))
    out = [coupon for coupon in coupons if coupon.end <= day(night)]
    high = any(coupon.value > 3 for coupon in out if coupon.end == out[-1].end)
    if verdict.level == "ok":
        assert not high and (day(night) - out[-1].end).days <= 213
    if high:
        assert verdict.level in ("over", "suspect")
