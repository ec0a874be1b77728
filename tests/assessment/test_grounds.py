"""An alarm goes by what it rests on, however it is worded and whenever it was stored."""

from dataclasses import replace

import pytest

from corrocast.assessment import pitting
from corrocast.assessment.coupon_verdict import _MetalJudge
from corrocast.assessment.verdicts import alert_for, judge, other_alarms
from corrocast.domain.alerts import Alert
from corrocast.domain.verdict import Verdict
from corrocast.records.coupons import Rack
from corrocast.storage.alert_log import open_alerts
from corrocast.storage.coupon_files import save_rack
from corrocast.storage.ledger import ledger
from tests.support.coupons import PROBE, Tower, steel
from tests.support.screening import day

LOST = "The carbon steel coupon C7 lost 6 mpy in the 90 days to 2025-04-01; the limit is 3."
REPEAT = "It is silent. Nothing shows that the rate has come down since its alert, which said: "


@pytest.fixture
def tower(tmp_path):
    tower = Tower(tmp_path, PROBE)
    tower.weigh(steel(0, 90, 6))
    return tower


def stored_without_grounds(tower, message):
    tower.verdict(95)
    with ledger(tower.layout, write=True) as db:
        db.execute("DROP TABLE alert_grounds")
        db.execute("PRAGMA user_version = 3")
        db.execute("UPDATE alerts SET message = ?", (message,))


def levels_without_coupons(tower):
    save_rack(tower.layout, "b", Rack(unit="mpy"))
    return tower.levels(96, 97, 98)


def test_a_reworded_coupon_alarm_outlasts_its_coupons(tower, monkeypatch):
    monkeypatch.setattr(_MetalJudge, "_said", lambda *_: "The strip thinned fast.")
    assert tower.verdict(95).level == "over"
    assert levels_without_coupons(tower) == ["suspect"] * 3
    said = tower.open["corrosion", "b"].message
    assert said.count("The strip thinned fast.") == said.count("Nothing shows") == 1


def test_a_probes_alarm_is_no_coupons_for_naming_one(tmp_path):
    tower = Tower(tmp_path, PROBE)
    tower.values["rate"][90:96] *= 3
    assert tower.verdict(95).level == "over"
    with ledger(tower.layout, write=True) as db:
        db.execute("UPDATE alerts SET message = ?", (LOST,))
    save_rack(tower.layout, "b", Rack(unit="mpy"))
    assert tower.verdict(110).level == "ok"


@pytest.mark.parametrize(
    ("message", "level"),
    [
        (LOST, "suspect"),
        (REPEAT + LOST, "suspect"),
        ("The carbon steel coupons lose 2.00 times what the probe reads.", "suspect"),
        ("The coupon in a.csv, line 3, cannot be judged: it has no alloy. It lost 9.", "suspect"),
        ("The probe measured 9 mpy. Leading causes on 1 Apr: coupon_flow fell.", "ok"),
    ],
)
def test_an_alert_that_was_stored_without_grounds_keeps_its_meaning(tower, message, level):
    stored_without_grounds(tower, message)
    assert levels_without_coupons(tower) == [level] * 3
    assert all(alert.message.count("Nothing shows") == 1 for alert in open_alerts(tower.layout))


def test_a_repeated_alarm_does_not_grow_beside_another(tower):
    tower.values["rate"][80:90] *= 3
    tower.weigh(steel(75, 89, 4))
    tower.verdict(89)
    tower.values["rate"][:] = float("nan")
    first, _, last = (tower.verdict(night) for night in (90, 91, 92))
    assert first.repeats and last.reason == first.reason


def test_rewording_neither_doubles_a_pitting_alert_nor_counts_a_repeat():
    pitted = Alert("corrosion", "b/pitting", pitting.PITTING, day(1), "It pits.", "Look at it.")
    assert alert_for("b", pitting.verdict_of(pitted), day(1)) is None
    over = Verdict("over", "It is over.", pitting.INSPECT)
    repeat = judge("It is silent.", alert_for("b", over, day(1)))
    assert repeat.level == "suspect"
    assert other_alarms([over, replace(repeat, reason="It is as it was.")]) == []
