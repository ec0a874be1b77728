"""What is asked after `site.toml` was edited or a ruling made, and before the next run."""

import numpy as np
import pytest

from corrocast import open_site
from corrocast.assessment.stored_evidence import measured_evidence
from corrocast.assessment.verdicts import judge
from corrocast.domain.alerts import Alert
from tests.support.screening import day
from tests.support.verdicts import Loop, at


@pytest.fixture
def loop(tmp_path):
    return Loop(tmp_path)


def verdict_of_january(loop):
    return open_site(loop.root).report("2023-01")["circuits"][0]["verdict"]


def test_a_month_is_not_ok_on_readings_that_were_just_excluded(loop):
    loop.verdict(40)
    assert verdict_of_january(loop) == "ok"
    open_site(loop.root).exclude("loop", day(10), day(20), "rate", note="It was fouled")
    assert verdict_of_january(loop) == "unknown"


def test_a_new_probe_does_not_take_the_readings_of_the_old_one(loop):
    loop.verdict(40)
    loop.declare('probes.second = { unit = "mpy", limit = 5 }')
    rates = open_site(loop.root).report("2023-01")["circuits"][0]["rates"]
    assert {rate["name"]: rate["days"] for rate in rates} == {"loop": 31, "loop.second": 0}
    assert verdict_of_january(loop) == "unknown"


def test_a_new_sensor_does_not_hide_high_readings_from_a_pipe_s_life(loop):
    pipe = f'circuit = "loop"\nwall = "6 mm"\nrequired_wall = "5 mm"\ninstalled = {day(0)}'
    loop.edit("[circuits.loop]", f"[wells.pipe]\n{pipe}\n[circuits.loop]")
    loop.clean(40.4, 20, days=1000)
    loop.verdict(43)
    before = open_site(loop.root).life("pipe", day(44))["conservative_years"]
    loop.edit('ph = { kind = "ph" }', 'ph = { kind = "ph" }\norp = { kind = "orp" }')
    assert open_site(loop.root).life("pipe", day(44))["conservative_years"] == before < 1


@pytest.mark.parametrize("sensor", ["flow", "coupon_flow"])
def test_an_alarm_outlasts_its_withdrawn_readings_whatever_its_causes_are_called(loop, sensor):
    for values in loop.values.values():
        values[at(40) :] = np.inf
    loop.verdict(39)
    said = f"The probe measured 9 mpy. Leading causes on 10 Feb: {sensor} fell from 40 to 4."
    alarm = Alert("corrosion", "loop", "limit", day(40), said, verdict="over")
    evidence = measured_evidence(loop.site, loop.layout, "loop", day(41))
    assert judge(evidence, alarm).level == "suspect"
