"""An acknowledgement quiets reminders, and ends when the alert gets worse."""

from dataclasses import replace
from datetime import date, timedelta

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import corrocast
from corrocast.api.rulings import edition
from corrocast.assessment.signs import range_sign
from corrocast.config.policy import Policy
from corrocast.config.variable import ControlRange
from corrocast.domain.alerts import Alert
from corrocast.domain.errors import InvalidInput
from corrocast.domain.signs import Sign, follow
from corrocast.monitoring.notify import deliver
from corrocast.storage.alert_log import open_alerts, reconcile
from corrocast.storage.ledger import ledger
from tests.support.monitoring import webhook
from tests.support.screening import Plant, day
from tests.support.verdicts import Loop, at

FIRST = date(2025, 3, 1)
OVER = Alert("corrosion", "loop", "limit", FIRST, "It is over.", verdict="over")
COUPONS = """metal = "carbon_steel"
coupons.sources = ["rack"]
coupons.rate = { column = "mpy", unit = "mpy" }
coupons.period = { start = "in", end = "out" }"""
RACK = f"in,out,mpy\n{day(0)},{day(40)},12\n"


def rate(size, **changes):
    return replace(OVER, signs=(Sign("the probe", size, over=True),), **changes)


class Watched(Plant):
    def __init__(self, root, hook):
        super().__init__(root)
        self.hook, self.opened, self.policy = hook, corrocast.open_site(root), {}

    def told(self, night, *alerts):
        """Gives what that night's run sent."""
        wired = self.site.model_copy(update={"policy": Policy(notify=("HOOK",), **self.policy)})
        self.hook.taken.clear()
        reconcile(self.layout, FIRST + timedelta(night), list(alerts), set())
        assert deliver(wired, self.layout, FIRST + timedelta(night), []) == []
        return " ".join(message["message"] for message in self.hook.taken)


@pytest.fixture
def watched(tmp_path, monkeypatch):
    with webhook() as hook:
        monkeypatch.setenv("HOOK", hook.url)
        yield Watched(tmp_path, hook)


def test_an_open_alert_reminds_weekly_except_while_it_is_acknowledged(watched):
    def nights(first, last):
        return [night for night in range(first, last) if watched.told(night, rate(10))]

    assert nights(0, 15) == [0, 7, 14]
    assert "corrocast ack 1" in watched.hook.taken[0]["message"]
    assert not watched.told(14, rate(10))
    made = watched.opened.ack(1, "Dosing is mended", "Ana")
    [alert] = watched.opened.status()["alerts"]
    assert (alert["verdict"], alert["acknowledged"]["why"]) == ("over", "Dosing is mended")
    assert nights(15, 24) == []
    watched.opened.undo(made["id"], "It is not")
    assert nights(24, 27) == [24]


def test_drift_sends_no_reminder_and_a_site_can_turn_them_all_off(watched):
    drift = Alert("drift", "loop/x", "inputs", FIRST, "It moved.")
    assert watched.told(0, drift, OVER)
    watched.policy = {"remind_after_days": 0}
    assert not watched.told(8, drift, OVER)
    watched.policy = {}
    assert "over" in (said := watched.told(9, drift, OVER)) and "moved" not in said


@pytest.mark.parametrize(
    ("before", "nights", "how"),
    [
        (rate(10, verdict="suspect"), [rate(10)], "from suspect to over"),
        (rate(10), [rate(12), rate(9), rate(14), rate(15)], "clearly worse"),
        (rate(20), [rate(6), rate(11), rate(13)], "clearly worse"),
        (rate(10), [OVER, replace(OVER, signs=(Sign("coupons"),))], "new evidence from coupons"),
    ],
)
def test_an_acknowledged_alert_speaks_again_when_it_gets_worse(watched, before, nights, how):
    watched.told(0, before)
    watched.opened.ack(1, "Known")
    *quiet, worse = (watched.told(night + 1, alert) for night, alert in enumerate(nights))
    assert not any(quiet) and how in worse
    assert not watched.told(len(nights) + 1, nights[-1])
    [ruling], [alert] = watched.opened.rulings(), open_alerts(watched.layout)
    assert ruling["state"] == "lapsed" and how in ruling["remark"] and not alert.acknowledged


def test_worse_is_measured_from_what_was_acknowledged(watched):
    watched.told(0, rate(10)), watched.told(1, rate(14))
    watched.opened.ack(1, "Known")
    assert not watched.told(2, rate(16)) and watched.told(3, rate(21))


@pytest.mark.parametrize("night", [1, 2])
def test_an_alert_that_reopens_is_not_acknowledged(watched, night):
    watched.told(0, OVER)
    watched.opened.ack(1, "Known")
    watched.told(1)
    assert watched.opened.rulings()[0]["remark"] == "The alert has closed."
    assert watched.told(night, OVER) and not open_alerts(watched.layout)[0].acknowledged


def test_nobody_acknowledges_what_they_have_not_read(watched):
    watched.told(0, read := replace(OVER, verdict="suspect"))
    watched.told(1, OVER)
    with pytest.raises(InvalidInput, match="changed this alert"):
        watched.opened.ack(1, "Known", seen=edition(read))


def test_an_alert_of_an_earlier_format_is_no_news_and_can_be_acknowledged(watched):
    watched.told(0, OVER)
    with ledger(watched.layout, write=True) as db:
        db.execute("DELETE FROM alert_watch")
    watched.opened.ack(1, "Known")
    assert not watched.told(1, rate(10)) and watched.told(2, rate(15))


@given(st.lists(st.floats(10, 14.9), min_size=1, max_size=20), st.floats(22.4, 1e6))
def test_scatter_is_never_worse_and_a_rise_by_half_always_is(sizes, risen):
    known, _ = follow([], (Sign("the probe", sizes[0]),), FIRST)
    for size in sizes:
        known, how = follow(known, (Sign("the probe", size),), FIRST)
        assert not how
    assert follow(known, (Sign("the probe", risen),), FIRST)[1]


@pytest.mark.parametrize(("ph", "worse"), [(7.6, False), (7.3, True), (8.3, True)])
def test_water_is_worse_when_it_is_clearly_further_out_or_on_the_other_side(ph, worse):
    def signs(value):
        return (range_sign(ControlRange(min=7.7, max=8.2), value, value > 8),)

    assert bool(follow(follow([], signs(7.68), FIRST)[0], signs(ph), FIRST)[1]) == worse


def acknowledged(loop):
    return loop.open["corrosion", "loop"].acknowledged is not None


def test_a_probes_alarm_keeps_its_verdict_and_speaks_when_its_rate_climbs(tmp_path):
    loop = Loop(tmp_path)
    loop.rate[at(40) :] *= 4
    loop.rate[at(46) :] *= 3
    before = loop.verdict(42)
    corrocast.open_site(tmp_path).ack(loop.open["corrosion", "loop"].id, "Known")
    assert loop.verdict(42) == before
    assert loop.verdict(45).level == "over" and acknowledged(loop)
    assert loop.verdict(47).level == "over" and not acknowledged(loop)


def test_each_probe_excursion_speaks_while_coupons_hold_the_alert_open(tmp_path):
    loop = Loop(tmp_path)
    loop.declare(COUPONS)
    loop.edit("[circuits.loop]", '[sources.rack]\nfiles = "inbox/rack/*.csv"\n\n[circuits.loop]')
    loop.write("rack", RACK, "rack")
    loop.rate[at(44) : at(46)] *= 3.2
    loop.rate[at(56) : at(58)] *= 3.2
    site = corrocast.open_site(tmp_path)
    for quiet, excursion in (((41, 43), 45), ((47, 49, 53, 55), 57)):
        loop.verdict(quiet[0])
        site.ack(loop.open["corrosion", "loop"].id, "Known")
        assert set(loop.levels(*quiet[1:])) == {"over"} and acknowledged(loop)
        assert loop.verdict(excursion).level == "over" and not acknowledged(loop)
        assert "new evidence from the probe" in loop.open["corrosion", "loop"].worsened


def test_a_probe_that_runs_into_the_top_of_its_scale_is_worse(tmp_path):
    loop = Loop(tmp_path)
    loop.edit('"mpy" }', '"mpy", saturates_at = 10 }')
    loop.rate[at(40) :] = (8.5 * loop.noise(0.03))[at(40) :]
    loop.rate[at(43) :] = 10
    assert loop.verdict(41).level == "over"
    corrocast.open_site(loop.root).ack(loop.open["corrosion", "loop"].id, "Known")
    loop.verdict(42)
    assert loop.open["corrosion", "loop"].acknowledged
    loop.verdict(43)
    assert "top of its scale" in loop.open["corrosion", "loop"].worsened


def test_an_estimate_that_climbs_once_the_probe_is_lost_is_worse(tmp_path):
    loop = Loop(tmp_path)
    loop.edit("limit = 5", "limit = 1")
    loop.rate[at(82) :] = np.inf
    loop.values["inlet"][at(85) :] += 8
    loop.values["ph"][at(85) :] -= 0.7
    loop.train(79)
    assert loop.verdict(81).level == "over"
    corrocast.open_site(loop.root).ack(loop.open["corrosion", "loop"].id, "Known")
    loop.verdict(83)
    assert loop.open["corrosion", "loop"].acknowledged
    loop.verdict(86)
    assert "the estimate" in loop.open["corrosion", "loop"].worsened
