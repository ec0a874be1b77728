"""A circuit's probes, coupons and water must tell one story in its alerts and answers."""

import numpy as np
import pytest

from corrocast import open_site
from corrocast.config.site import Site
from corrocast.services.registry import promote
from corrocast.storage.feature_files import load_history
from corrocast.training.input_groups import Column, grouped
from tests.support.coupons import PROBE, SENSORS, Tower, steel
from tests.support.screening import day
from tests.support.training import SENSOR, quick_train, wander

COPPER = '[circuits.b.probes]\ncopper = { unit = "mpy" }\n'
JUNE = 151  # This is the place of 1 June 2023.


def trained(tower):
    """The rate falls by a tenth with each tenth of pH."""
    tower.values["rate"] *= np.exp(8 - tower.values["ph"])
    tower.store()
    for target in tower.site.targets_of("b"):
        spec = tower.site.problem(f"{target.name}/sensor")
        history = target.own(load_history(tower.layout, "b"))
        made = quick_train(spec, history, day(399), models=["log_linear"])
        promote(tower.layout, made.card, made.files, made.reason)
    return open_site(tower.root)


def two_probes(root):
    tower = Tower(root, 'metal = "carbon_steel"\n' + PROBE, coupons="", rest=COPPER)
    tower.values["copper"] = tower.values["rate"] / 10
    return tower


def test_a_window_holds_for_the_coupons_where_they_lose_more_than_the_probe(tmp_path):
    tower = Tower(tmp_path, PROBE)
    site = trained(tower)
    plain, before = site.window("b", "ph"), site.what_if("b", set={"ph": 8})
    tower.weigh(steel(280, 370, 2.8))
    found, after = site.window("b", "ph"), site.what_if("b", set={"ph": 8})
    assert found["coupon_ratio"] == pytest.approx(1.4, rel=0.05)
    assert found["probe_ranges"] == plain["ranges"] != found["ranges"] != []
    assert 1.4 * 2 * np.exp(8 - found["ranges"][0]["ph"][0]) < 3
    assert after["after"] == before["after"]
    assert after["high"] == pytest.approx(before["high"] * found["coupon_ratio"])
    tower.weigh(steel(280, 370, 1))
    assert site.window("b", "ph")["ranges"] == plain["ranges"]


def test_a_probe_called_copper_is_not_held_against_the_limit_of_steel(tmp_path):
    tower = two_probes(tmp_path)
    tower.values["copper"][-5:] *= 4
    found = tower.verdict(399)
    assert found.level == "over" and "the limit is 0.35" in found.reason


def test_every_probe_over_its_limit_is_named(tmp_path):
    tower = two_probes(tmp_path)
    for key in ("rate", "copper"):
        tower.values[key][-5:] *= 4
    reason = tower.verdict(399).reason
    assert "the limit is 3" in reason and "the limit is 0.35" in reason


def test_why_is_about_the_probe_that_was_in_trouble_that_day(tmp_path):
    probes = COPPER + 'steel = { unit = "mpy", limit = 3 }\n'
    tower = Tower(tmp_path, SENSORS, coupons="", rest="")
    tower.edit("limit = 3\n" + SENSORS, SENSORS + probes)
    tower.values |= {"copper": tower.values["rate"] / 10, "steel": tower.values["rate"].copy()}
    tower.values["copper"][300] *= 3
    tower.values["steel"][310] *= 3
    tower.values["steel"][320] = np.nan
    site = trained(tower)
    assert site.why("b", day(320))["problem"] == "b.steel/sensor"
    assert site.why("b", day(300))["problem"] == "b.copper/sensor"
    assert site.why("b", day(310))["problem"] == "b.steel/sensor"
    assert site.why("b.copper", day(310))["problem"] == "b.copper/sensor"


@pytest.mark.parametrize(
    ("shift", "said"),
    [(-1, "Possible causes: ph was far below its usual 8"), (1, "The water was as usual")],
)
def test_coupon_and_pitting_alarms_name_the_harmful_water_of_their_days(tmp_path, shift, said):
    tower = Tower(tmp_path, PROBE)
    tower.values["ph"][300:306] += shift
    tower.values["pitting"][301:306] += 4
    tower.verdict(305)
    assert said in tower.open["corrosion", "b/pitting"].message
    tower.weigh(steel(280, 370, 6))
    assert said in tower.verdict(399).reason


def test_a_month_explains_an_excursion_and_stands_in_for_a_silent_probe(tmp_path):
    tower = Tower(tmp_path, PROBE)
    tower.values["ph"][[JUNE + 5, JUNE + 6, JUNE + 40, JUNE + 41]] -= 0.7
    tower.values["rate"][JUNE + 35 : JUNE + 45] = np.nan
    site = trained(tower)
    (excursion,) = site.report("2023-06")["circuits"][0]["rates"][0]["excursions"]
    cause = excursion["causes"][0]
    assert (cause["input"], cause["factor"]) == ("ph", pytest.approx(2, rel=0.1))
    assert cause["factor"] == site.why("b", excursion["peak_day"])["causes"][0]["factor"]
    july = site.report("2023-07")["circuits"][0]
    assert (
        july["verdict"] == "suspect" and "over the limit on 2 days" in july["findings"][0]["text"]
    )
    assert july["rates"][0]["days"] == 21


def test_a_month_does_not_call_the_data_of_a_doubted_probe_sound(tmp_path):
    tower = Tower(tmp_path, PROBE)
    tower.values["ph"][JUNE + 5 : JUNE + 12] -= 2  # The probe does not answer this acid.
    tower.store()
    (found,) = open_site(tower.root).report("2023-06")["circuits"]
    assert {s["sensor"]: s["set_aside"] for s in found["sensors"]}["rate"] == ["in doubt"]


def test_two_sample_points_of_one_table_never_feed_one_sensor():
    def site(where, **makeup):
        table = {"files": "lab.xlsx", "time": "day"}
        sources = {"tower": table | {"where": {"Point": "A"}}, "makeup": table | {"where": where}}
        sensors = {"chloride": {}, "feed": makeup}
        circuits = {"a": {"sources": [*sources], "sensors": sensors}}
        return Site(name="Works", timezone="UTC", sources=sources, circuits=circuits)

    with pytest.raises(ValueError, match="different rows of one table"):
        site({"point": "Make-up"})
    assert site({"Point": "Make-up"}, source="makeup") and site({"Point": ["a", "A1"]})


def test_monthly_samples_seldom_follow_a_sensor_by_chance_and_still_do_in_truth():
    def follows(seed, tied):
        random, variable = np.random.default_rng(seed), SENSOR.inputs["ph"]
        sensor, own = wander(random, 360, 0.98), wander(random, 360, 0.98)
        lab = np.where(np.arange(360) % 30, np.nan, sensor + 0.2 * own if tied else own)
        columns = [Column("sensor", variable, sensor), Column("lab", variable, lab, sampled=True)]
        return grouped(columns, sensor, in_time=True)["lab"].lead == "sensor"

    assert sum(follows(seed, tied=False) for seed in range(200)) <= 3
    assert sum(follows(seed, tied=True) for seed in range(50)) >= 48
