"""Ways in which a corroding circuit could be called well, and a sound one ill."""

from dataclasses import replace

import numpy as np
import pytest

from corrocast.assessment.lives import life_of
from corrocast.assessment.stored_evidence import measured_evidence
from corrocast.assessment.verdicts import alert_for, judge
from corrocast.domain.alerts import Alert
from corrocast.features.offline import training_table
from corrocast.records.life import LifeQuestion
from tests.support.nights import predictions
from tests.support.screening import day
from tests.support.verdicts import Loop, at

ALARMS = {"over", "suspect"}


@pytest.fixture
def loop(tmp_path):
    return Loop(tmp_path)


def test_a_sound_probe_is_ok_until_its_readings_are_old(loop):
    for values in loop.values.values():
        values[at(41) :] = np.inf
    found = loop.verdict(40)
    assert (found.level, loop.open) == ("ok", {})
    assert f"mpy on {day(40)}; the limit is 5." in found.reason
    assert loop.levels(43, 44) == ["ok", "unknown"]
    assert loop.open["data", "loop"].verdict == "unknown"


def test_a_circuit_without_a_limit_is_not_called_safe(loop):
    loop.edit("limit = 5", "")
    loop.rate[:] *= 400
    assert (loop.verdict(40).level, loop.open) == ("no_limit", {})


def test_a_probe_that_stays_high_after_its_cleaning_is_suspect_within_two_days(loop):
    loop.clean(40.4, days=1e9)
    assert loop.levels(41, 48) == ["suspect", "suspect"]
    alert = loop.open["corrosion", "loop"]
    assert "not recovering" in alert.message and "coupon" in alert.action
    assert alert.since == day(41)
    assert not loop.trains_on() & set(range(41, 49))


@pytest.mark.parametrize(("times", "days"), [(4, 1), (10, 1), (6, 1.5)])
def test_a_probe_that_recovers_from_its_cleaning_is_ok(loop, times, days):
    loop.clean(40.4, times, days)
    assert set(loop.levels(*range(40, 47))) == {"ok"}


def test_a_cleaning_does_not_excuse_a_rise_that_came_before_it(loop):
    loop.rate[at(40) :] *= 6
    loop.clean(40.4, 4)
    assert loop.levels(40, 41, 42) == ["suspect"] * 3


def test_a_cleaning_does_not_revive_a_dead_probe(loop):
    loop.kill_probe(35)
    loop.clean(40.4)
    assert set(loop.levels(40, 41, 42)) == {"unknown"}


@pytest.mark.parametrize(("tag", "stands_at"), [("maintenance", 1), ("running", 0)])
def test_a_tag_that_is_left_on_is_named_and_hides_nothing(loop, tag, stands_at):
    loop.values[tag][at(40) :] = stands_at
    loop.rate[at(60) :] *= 10
    named = f"the {tag} tag '{tag}' has stood at {stands_at} for"
    for night, level in ((50, "unknown"), (61, "suspect"), (82, "suspect")):
        found = loop.verdict(night)
        assert found.level == level and named in found.reason
    assert f"{named} 43 days" in loop.open["data", "loop/rate"].message


def test_a_real_stop_explains_a_high_probe_but_proves_nothing(loop):
    for key in ("running", "flow"):
        loop.values[key][at(40.5) : at(50)] = 0
    loop.rate[at(40.5) : at(50)] *= 10
    assert loop.levels(41, 48, 50) == ["ok", "unknown", "ok"]


def test_a_stop_that_no_meter_confirms_explains_it_only_briefly(loop):
    loop.edit('flow = { kind = "flow", unit = "m3/h" }', "")
    loop.values["running"][at(40.5) :] = 0
    loop.rate[at(40.5) :] *= 10
    assert loop.levels(40, 42) == ["unknown", "suspect"]


def test_an_alert_stays_open_when_its_days_are_flagged_as_wild(loop):
    loop.rate[at(40) :] *= 8 * loop.noise(0.3)[at(40) :]
    assert loop.verdict(40).level == "over"
    opened = loop.open["corrosion", "loop"]
    for night in range(41, 50):
        assert loop.verdict(night).level in ALARMS
        assert loop.open["corrosion", "loop"].id == opened.id
    assert "wildly" in loop.open["corrosion", "loop"].message


@pytest.mark.parametrize("times", [20, 25.4, 39.4, 60])
def test_a_step_that_looks_like_a_change_of_unit_is_an_alarm_that_quotes_it(loop, times):
    loop.rate[at(40) :] *= times
    found = loop.verdict(42)
    assert found.level in ALARMS and ("corrosion", "loop") in loop.open
    assert f" {loop.rate[at(42) : at(43)].mean():.3g} mpy" in found.reason


def test_a_probe_in_a_smaller_unit_cannot_hide_an_excursion(loop):
    loop.rate[at(40) :] *= 0.0254
    loop.rate[at(50) :] *= 6
    assert loop.levels(45, 52) == ["unknown", "suspect"]


@pytest.mark.parametrize("top", [4, 9])
@pytest.mark.parametrize("declared", [True, False])
def test_a_probe_at_the_top_of_its_scale_is_an_alarm_even_under_the_limit(loop, top, declared):
    loop.rate[at(40) : at(50)] = top
    if declared:
        loop.edit('unit = "mpy" }', f'unit = "mpy", saturates_at = {top} }}')
    assert set(loop.levels(41, 49)) <= ALARMS
    assert loop.open["corrosion", "loop"].since == day(40)
    assert loop.levels(52) == ["ok"]


@pytest.mark.parametrize("trained", [True, False])
@pytest.mark.parametrize(("key", "change"), [("ph", -5), ("inlet", 35), ("dose", -80)])
def test_an_upset_is_suspect_when_the_probe_cannot_rule_it_out(loop, key, change, trained):
    loop.rate[at(80) :] = np.inf
    loop.values[key][at(90) :] += change
    if trained:
        loop.train(79)
    assert loop.verdict(88).level == ("ok" if trained else "unknown")
    found = loop.verdict(94)
    assert found.level == "suspect" and f"The sensor '{key}' read" in found.reason


def test_an_upset_counts_even_if_its_sensor_is_flagged_as_stuck(loop):
    loop.rate[at(30) :] = np.inf
    loop.values["ph"][at(40) :] = 3
    assert "'ph' read 3 on" in loop.verdict(44).reason


def test_a_failed_sensor_is_no_alarm_beside_a_sound_probe(loop):
    loop.values["ph"][at(40) :] = 3
    assert loop.levels(44) == ["ok"]


def test_a_probe_that_is_dead_with_noise_is_named_and_trains_nothing(loop):
    loop.kill_probe(40)
    loop.values["ph"][at(50) :] -= 3.5
    assert loop.levels(40, 45, 52) == ["unknown", "unknown", "suspect"]
    assert "dead probe" in loop.open["data", "loop/rate"].message
    assert max(loop.trains_on()) == 39


def test_a_probe_that_does_not_answer_an_upset_is_in_doubt_until_a_person_trusts_it(loop):
    loop.kill_probe(0)
    loop.values["ph"][at(50) :] -= 3.5
    assert "has not answered" in loop.verdict(54).reason
    assert loop.open["corrosion", "loop"].verdict == "suspect"
    assert max(loop.trains_on()) == 49
    offline = training_table(loop.site, loop.layout, loop.site.problem("loop/sensor"))
    assert np.flatnonzero(np.isfinite(offline["rate"].to_numpy())).max() == 49
    loop.declare(f'trust = [{{ from = {day(50)}, reason = "Coupons agree" }}]')
    assert loop.levels(55) == ["ok"]
    assert max(loop.trains_on()) == 55


def test_a_fouled_probe_trains_nothing_until_it_recovers(loop):
    loop.rate[at(80) : at(100)] /= 3
    loop.train(75)
    loop.levels(76, 92)
    assert loop.open["data", "loop/rate"].cause == "fouled"
    loop.train(93)
    assert max(loop.trains_on()) == 79
    assert "The probe measured" not in loop.verdict(99).reason
    assert "The probe measured" in loop.verdict(112).reason
    assert loop.trains_on() & set(range(80, 100)) == set()
    assert 112 in loop.trains_on()


def test_a_rate_that_hovers_at_the_limit_is_one_alert(loop):
    for offset, mean in enumerate([5.2, 4.8, 4.8, 5.2, 4.8, 4.8, 4.8, 4.8, 4.8]):
        hours = loop.rate[at(40 + offset) : at(41 + offset)]
        hours *= mean / hours.mean()
    assert loop.levels(*range(40, 49)) == [
        "over",
        "suspect",
        "suspect",
        "over",
        *["suspect"] * 4,
        "ok",
    ]
    assert [alert.since for alert in loop.closed] == [day(40)]


@pytest.mark.parametrize("then", [np.inf, np.nan, 0.0])
def test_no_estimate_closes_the_alert_of_a_probe_that_died_over_the_limit(loop, then):
    loop.rate[at(80) :] *= 5
    loop.rate[at(83) :] = then
    loop.train(79)
    assert loop.levels(82, 90, 119) == ["over"] * 3
    assert "Nothing shows that the rate has come down" in loop.open["corrosion", "loop"].message
    loop.declare(f'exclude = [{{ sensor = "rate", from = {day(83)}, reason = "Retired" }}]')
    assert loop.levels(119) == ["ok"]


def test_a_person_can_rule_the_readings_out(loop):
    loop.rate[at(40) :] = 9
    assert loop.levels(42) == ["suspect"]
    loop.declare(f'exclude = [{{ sensor = "rate", from = {day(40)}, reason = "Broken" }}]')
    assert loop.levels(43) == ["unknown"]
    assert ("corrosion", "loop") not in loop.open


def test_an_alert_outlives_its_evidence(loop):
    loop.rate[at(40) :] *= 4
    loop.verdict(42)
    alert = loop.open["corrosion", "loop"]
    for _ in range(2):
        found = judge("Its readings could not be validated tonight.", alert)
        alert = alert_for("loop", found, day(42))
    assert found.level == "suspect" and found.reason.count("The probe measured") == 1


def test_a_lone_spike_is_explained_by_its_neighbours(loop):
    loop.rate[at(40.5)] = 900
    assert loop.levels(40) == ["ok"]


def test_a_rise_in_the_evening_is_not_averaged_away(loop):
    loop.rate[at(40.75) :] = 9 * loop.noise(0.03)[at(40.75) :]
    assert loop.levels(40, 41) == ["suspect", "over"]


def test_a_probe_that_is_read_once_a_day_is_judged_alike(loop):
    loop.rate[at(40) :] *= 10
    loop.clean(40.3, 2)
    loop.rate[np.arange(len(loop.rate)) % 24 != 9] = np.inf
    assert loop.levels(39, 41) == ["ok", "suspect"]


def test_a_cumulative_probe_that_stops_counting_is_not_measured(loop):
    loop.edit('unit = "mpy" }', 'unit = "mpy", cumulative = "um" }')
    loop.rate[:] = 100 + np.minimum(np.arange(len(loop.rate)), at(60)) * 0.006
    loop.rate[:] += loop.random.uniform(-0.01, 0.01, len(loop.rate))
    assert loop.levels(59, 83) == ["ok", "unknown"]
    assert loop.open["data", "loop/rate"].cause == "faulty"


def test_a_tag_that_is_left_off_cannot_hide_a_cumulative_probe(loop):
    loop.edit('unit = "mpy" }', 'unit = "mpy", cumulative = "um" }')
    loop.rate[at(60) :] *= 10
    loop.rate[:] = 100 + np.cumsum(loop.rate) * 25.4 / 365.25 / 24
    loop.values["running"][at(50) :] = 0
    assert loop.levels(62) == ["suspect"]


@pytest.mark.parametrize(
    ("probed", "estimate", "skilled", "extrapolated", "level"),
    [
        (False, 3, True, False, "ok"),
        (False, 3, False, False, "unknown"),
        (False, 3, True, True, "unknown"),
        (False, 4.5, True, False, "unknown"),
        (False, 8, True, False, "over"),
        (False, 8, False, False, "suspect"),
        (False, 8, True, True, "suspect"),
        (True, 8, True, False, "suspect"),
        (True, 8, False, False, "ok"),
    ],
)
def test_an_estimate_counts_for_what_it_is_worth(
    loop, probed, estimate, skilled, extrapolated, level
):
    if not probed:
        loop.rate[at(30) :] = np.inf
    loop.verdict(40)
    made = predictions([estimate], day(40))
    made.extrapolated[:] = extrapolated
    evidence = measured_evidence(loop.site, loop.layout, "loop", day(40))
    assert judge(replace(evidence, estimated=made, skilled=skilled)).level == level


def test_a_forecast_over_the_limit_is_suspect_and_one_that_wavers_stays_so(loop):
    loop.verdict(40)
    evidence = measured_evidence(loop.site, loop.layout, "loop", day(40))
    found = judge(replace(evidence, forecast=predictions([4, 8, 6], day(41))))
    assert found.level == "suspect"
    assert f"8 mpy on {day(42)} (90% interval 6.4 to 10)" in found.reason
    wavering = replace(evidence, forecast=predictions([4], day(41)), lately_forecast=8)
    assert judge(wavering).level == "ok"
    alert = Alert("corrosion", "loop", "limit", day(39), found.reason)
    assert judge(wavering, alert).level == "suspect"


@pytest.mark.parametrize(("days", "level"), [(1, "ok"), (1e9, "over")])
def test_a_pipe_counts_a_high_reading_unless_the_cleaning_explains_it(loop, days, level):
    pipe = f'wall = "4 mm"\nrequired_wall = "3.2 mm"\nmill_tolerance = 0\ninstalled = {day(0)}'
    loop.edit("[circuits.loop]", f'[wells.pipe]\ncircuit = "loop"\n{pipe}\n[circuits.loop]')
    loop.clean(40.4, 20 if level == "over" else 10, days)
    loop.verdict(43)
    life = life_of(LifeQuestion(well="pipe"), loop.site, loop.layout, day(44))
    assert judge(life).level == level
    assert (life.governing.rate.high > 30) == (level == "over")
