"""A circuit with two probes, from its files to each answer."""

import pytest

from corrocast.api.answering import Answerer
from corrocast.config.site import Site
from tests.support.commands import answer
from tests.support.nights import LOOP, Page, dead_links
from tests.support.screening import day
from tests.support.verdicts import Loop, at

NIGHT = 49
PROBES = """
[circuits.loop.probes]
copper = { unit = "um/y", limit = 9 }
steel = { column = "rate", unit = "mpy", metal = "carbon_steel", limit = 5 }

[circuits.loop.sensors]"""


@pytest.fixture(scope="module")
def night(tmp_path_factory):
    loop = Loop(tmp_path_factory.mktemp("targets").resolve())
    loop.edit('probe = { unit = "mpy" }\nlimit = 5', "")
    loop.edit("[circuits.loop.sensors]", PROBES)
    loop.values["copper"] = 4 * (loop.values["inlet"] / 25) ** 2 * loop.noise(0.02)
    loop.values["copper"][at(NIGHT - 1) :] *= 4
    loop.values = {key: values[: at(NIGHT + 1)] for key, values in loop.values.items()}
    loop.send()
    return loop, answer("run", "--site", loop.root, "--as-of", day(NIGHT))


def test_each_probe_has_its_problems_and_the_worst_gives_the_verdict(night):
    loop, summary = night
    assert {name for name, problem in summary["problems"].items() if problem["champion"]} == {
        f"loop.{probe}/{kind}" for probe in ("copper", "steel") for kind in ("sensor", "forecast")
    }
    assert list(summary["assets"]) == ["loop"]
    assert summary["assets"]["loop"]["verdict"] == "over"
    assert "'copper'" in summary["assets"]["loop"]["reason"]
    page = Page(loop.root / "reports" / "index.html").text
    assert "loop.copper" in page and "loop.steel" in page
    assert dead_links(loop.root / "reports") == []


@pytest.mark.parametrize(
    ("probe", "column", "unit"), [("steel", "rate", "mpy"), ("copper", "copper", "um/y")]
)
@pytest.mark.parametrize("kind", ["sensor", "forecast"])
def test_each_model_answers_for_its_own_probe(night, probe, column, unit, kind):
    loop, _ = night
    file = loop.root / "inbox/plant/all.csv"
    found = answer("predict", f"loop.{probe}/{kind}", file, "--site", loop.root)
    rate = next(row["rate"] for row in found["predictions"] if row["date"] == str(day(30)))
    assert found["unit"] == unit
    assert rate == pytest.approx(loop.values[column][at(30) : at(31)].mean(), rel=0.3)


def test_a_ruling_on_one_probe_leaves_the_other_alone():
    ruling = {"sensor": "a", "from": day(0), "reason": "Broken"}
    probes = {"a": {"unit": "mpy"}, "b": {"unit": "mpy", "metal": "copper_alloy"}}
    circuit = LOOP | {"probe": None, "probes": probes, "exclude": [ruling]}
    source = {"files": "inbox/*.csv", "time": "time"}
    site = Site(name="Works", timezone="UTC", sources={"log": source}, circuits={"loop": circuit})
    a, b = (target.circuit for target in site.targets_of("loop"))
    assert ([ruling.sensor for ruling in a.exclude], b.exclude) == (["rate"], ())
    assert (a.alarm_limit, b.alarm_limit) == (5, 0.35)


def test_a_circuit_gains_a_second_probe_and_keeps_its_first(tmp_path):
    loop = Loop(tmp_path)
    loop.declare('probes.copper = { unit = "um/y", limit = 9, pitting = "imbalance" }')
    loop.values["copper"] = 4 * (loop.values["inlet"] / 25) ** 2 * loop.noise(0.02)
    loop.values["imbalance"] = 0.4 * loop.noise(0.2)
    loop.values["imbalance"][at(NIGHT - 4) :] *= 30
    loop.values = {key: values[: at(NIGHT + 1)] for key, values in loop.values.items()}
    loop.train(NIGHT)
    verdict = loop.verdict(NIGHT)
    assert verdict.level == "suspect" and "'copper' points to pitting" in verdict.reason
    assert "copper_pitting" not in loop.champions["loop.copper/forecast"].card.spec.inputs
    answerer, hour = Answerer(loop.layout), {"ph": 8, "inlet": 25, "dose": 100, "flow": 40}
    readings = [{"time": f"{day(NIGHT)}T{h:02}:00:00", **hour} for h in range(0, 24, 4)]
    for probe, unit, rate in ((None, "mpy", 2), ("copper", "um/y", 4)):
        found = answerer.estimate("loop", probe, readings)
        assert found["unit"] == unit
        assert found["predictions"][0]["rate"] == pytest.approx(rate, rel=0.15)
        window = answerer.find("forecast", "loop", probe).window
        assert window.column("rate").mean() == pytest.approx(rate, rel=0.15)
