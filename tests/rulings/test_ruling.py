"""Rulings on readings and files, from the Python interface to the next night's data."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta

import numpy as np
import pytest

import corrocast
from corrocast.config.site import load_site
from corrocast.domain.errors import InvalidInput
from corrocast.expectations.validation import validate
from corrocast.features.materialize import materialize
from corrocast.flows.repair import repair
from corrocast.services.bundle import _gather
from corrocast.sources.inbox import ingest
from corrocast.sources.stored import load_readings
from corrocast.sources.withdrawal import apply_withdrawals, withdraw
from corrocast.storage.layout import Layout
from corrocast.storage.ruled_site import load_ruled_site
from corrocast.storage.runs import holding
from tests.support.commands import answer
from tests.support.commands import corrocast as command
from tests.support.coupons import Tower, steel
from tests.support.screening import Plant, day, hourly, lively
from tests.support.service import (
    FORECAST,
    SENSOR,
    InProcess,
    days_ago,
    new_site,
    readings,
    train,
    write_csv,
)
from tests.support.verdicts import Loop, at

SIGNED = {"note": "Seen on site", "by": "Ana"}
SENSORS = 'x = { kind = "conductivity", unit = "uS/cm" }'


@pytest.fixture
def plant(tmp_path):
    return Plant(tmp_path, SENSORS)


def opened(plant):
    return corrocast.open_site(plant.root)


def test_rulings_read_as_the_same_entries_in_site_toml_do_and_those_still_count(plant):
    own = f'exclude = [{{ from = {day(1)}, to = {day(1)}, reason = "Own" }}]'
    plant.edit('"mpy" }', f'"mpy" }}\n{own}')
    before, site = (plant.root / "site.toml").read_bytes(), opened(plant)
    site.exclude("loop", day(3), f"{day(4)} 12:00", "x", **SIGNED)
    site.trust("loop", str(day(5)), day(6), "rate", **SIGNED)
    site.cleaning("loop", f"{day(7)}T09:00Z", **SIGNED)
    site.unit_change("loop", "x", day(8), "mS/cm", **SIGNED)
    assert (plant.root / "site.toml").read_bytes() == before
    circuit = site.declared.problem("loop/sensor").circuit
    assert [(p.sensor, p.start, p.reason) for p in circuit.exclude] == [
        (None, day(1), "Own"),
        ("x", day(3), "Seen on site (ruling 1, by Ana)"),
    ]
    assert [(p.sensor, p.start, p.end) for p in circuit.trust] == [("rate", day(5), day(6))]
    assert circuit.cleanings == (datetime.fromisoformat(f"{day(7)}T09:00Z"),)
    assert [(c.start, c.unit) for c in circuit.sensors["x"].unit_changes] == [(day(8), "mS/cm")]
    assert [each["who"] for each in site.rulings()] == [*["Ana"] * 4, "site.toml"]
    for number in range(1, 5):
        undone = site.undo(number, "A slip", "Bo")
    assert (undone["state"], undone["who"], undone["undone"]["who"]) == ("undone", "Ana", "Bo")
    assert site.declared == load_site(plant.root)


@pytest.mark.parametrize(("step", "units"), [(1e-3, ("mS/cm",)), (1e3, ("uS/cm", "mS/cm"))])
def test_a_settled_unit_closes_its_alert_and_converts_the_readings(plant, step, units):
    values = lively(24 * 20, 2000 if step < 1 else 2)
    values[24 * 10 :] *= step
    plant.deliver("all", {"x": hourly(values), "rate": hourly(lively(24 * 20, 2))})
    assert ("loop/x", "unit_change") in plant.alerts(19)
    opened(plant).unit_change("loop", "x", f"{day(10)}T00:00Z", *units, **SIGNED)
    assert not plant.alerts(19)
    assert opened(plant).daily("loop")["x"].between(1900, 2100).all()


@pytest.mark.parametrize(
    ("method", "given", "cause"),
    [
        ("exclude", ("lop", day(1)), "did you mean 'loop'"),
        ("exclude", ("loop", day(1), None, "y"), "no sensor 'y'"),
        ("exclude", ("loop", "1/2/2025"), "from: '1/2/2025' is no date"),
        ("exclude", ("loop", "0001-01-01T00:00+05:00"), "is no date"),
        ("exclude", ("loop", day(2), day(1)), "ends before it begins"),
        ("trust", ("loop", day(1), "2199-01-01"), "after today"),
        ("cleaning", ("loop", "2199-01-01"), "after today"),
        ("unit_change", ("loop", "x", day(1), "degC"), "unit: "),
        ("unit_change", ("loop", "x", day(1), " "), "unit: missing"),
        ("ack", (10**30,), "no open alert"),
        ("undo", (1,), "no ruling has"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_recorded(plant, method, given, cause):
    with pytest.raises(InvalidInput, match=cause):
        getattr(opened(plant), method)(*given, **SIGNED)
    assert opened(plant).rulings() == []


def test_a_ruling_needs_a_name_and_a_reason_and_trust_never_runs_on(plant):
    site = opened(plant)
    for signed in ({"note": " \n"}, {"note": "x" * 2001}, {"note": "Fine", "by": ""}):
        with pytest.raises(InvalidInput, match="give a text"):
            site.trust("loop", day(1), **signed)
    made = site.trust("loop", day(1), note="Real\x1b[2J\npits")
    assert (made["why"], made["to"]) == ("Real [2J pits", str(site.declared.today()))
    assert site.trust("loop", day(1), note=made["why"])["id"] == made["id"]


@pytest.mark.parametrize(("old", "new"), [("x =", "y ="), ("loop", "pool"), (SENSORS, "x = {}")])
def test_a_ruling_on_what_has_left_site_toml_waits_and_breaks_nothing(plant, old, new):
    opened(plant).unit_change("loop", "x", day(1), "mS/cm", **SIGNED)
    plant.edit(old, new)
    assert opened(plant).declared == load_site(plant.root)
    [listed] = opened(plant).rulings()
    assert listed["state"] == "lapsed" and "has no" in listed["remark"]
    plant.edit(new, old)
    assert opened(plant).declared.circuit("loop").sensors["x"].unit_changes


def test_a_named_probe_is_ruled_on_alone(plant):
    probes = 'probes = { steel = { unit = "mpy" }, copper = { unit = "mpy" } }'
    plant.edit('probe = { unit = "mpy" }', probes)
    site = opened(plant)
    site.exclude("loop.steel", day(1), sensor="rate", **SIGNED)
    site.unit_change("loop", "copper", day(1), "mm/y", **SIGNED)
    steel, copper = (target.circuit for target in site.declared.targets_of("loop"))
    assert [len(c.exclude) for c in (steel, copper)] == [1, 0]
    assert [len(c.probe.unit_changes) for c in (steel, copper)] == [0, 1]


@pytest.mark.parametrize(
    ("sensor", "end", "trained"),
    [("rate", None, False), ("rate", f"{day(81)}T20:00", False), (None, day(81), True)],
)
def test_excluding_high_readings_gives_no_all_clear_from_the_days_before(
    tmp_path, sensor, end, trained
):
    loop = Loop(tmp_path)
    loop.rate[at(81) :] *= 5
    for values in loop.values.values():
        values[at(82) :] = np.inf
    if trained:
        loop.train(79)
    assert loop.verdict(81).level == "over"
    opened(loop).exclude("loop", day(81), end, sensor, **SIGNED)
    assert loop.levels(81, 82) == ["unknown", "unknown"]


def test_excluding_the_sensors_gives_no_all_clear_from_an_earlier_estimate(tmp_path):
    loop = Loop(tmp_path)
    loop.kill_probe(80)
    loop.values["ph"][at(85) :] -= 3
    loop.train(79)
    assert loop.levels(84, 85) == ["ok", "suspect"]
    for key in loop.site.circuit("loop").sensors:
        opened(loop).exclude("loop", day(85), sensor=key, **SIGNED)
    assert "ok" not in loop.levels(85, 86)


def test_withdrawing_the_high_readings_gives_no_all_clear_from_the_days_before(tmp_path):
    loop = Loop(tmp_path)
    loop.rate[at(40) : at(41)] *= 4
    series = {key: hourly(values.round(3)) for key, values in loop.values.items()}
    loop.send = lambda: None
    loop.deliver("before", series, stop=40)
    loop.deliver("high", series, 40, 41)
    assert loop.verdict(40).level == "over"
    opened(loop).withdraw("inbox/plant/high.csv", **SIGNED)
    assert loop.levels(40, 41) == ["suspect", "suspect"]
    loop.deliver("later", series, 41, 42)
    assert loop.verdict(41).level == "ok"


def test_an_all_clear_returns_with_later_readings_and_an_undoing_brings_the_alarm_back(tmp_path):
    loop = Loop(tmp_path)
    loop.rate[at(40) : at(42)] *= 4
    assert loop.verdict(41).level == "over"
    opened(loop).exclude("loop", day(40), day(41), "rate", **SIGNED)
    assert loop.levels(41, 42) == ["unknown", "ok"]
    opened(loop).undo(1, **SIGNED)
    assert loop.verdict(42).level == "suspect"


def stored(plant):
    return load_readings(plant.site, plant.layout, "loop")["x"].value.tolist()


@pytest.fixture
def overwritten(plant):
    for name, value in (("a", 1.0), ("b", 2.0)):
        plant.deliver(name, {"x": hourly([value]), "rate": hourly([1.0])})
        plant.night(1)
    return plant


def test_a_withdrawal_and_its_undoing_during_a_run_wait_for_the_next(overwritten):
    site, layout = opened(overwritten), overwritten.layout
    with holding(layout):
        made = site.withdraw("inbox/plant/b.csv", **SIGNED)
        assert "next run" in made["remark"] and stored(overwritten) == [2]
        apply_withdrawals(layout)
        assert stored(overwritten) == [1] and not site.rulings()[0]["remark"]
        site.undo(made["id"], **SIGNED)
        assert stored(overwritten) == [1]
        apply_withdrawals(layout)
    assert stored(overwritten) == [2]


def test_a_withdrawal_leaves_a_later_version_alone_and_can_be_undone_in_part(overwritten):
    site, file = opened(overwritten), "inbox/plant/b.csv"
    overwritten.deliver("b", {"x": hourly([3.0]), "rate": hourly([1.0])})
    overwritten.night(1)
    assert site.withdraw(file, 1, **SIGNED)["versions"] == [1, 2] and stored(overwritten) == [1]
    with pytest.raises(InvalidInput, match="already withdrawn"):
        site.withdraw(file, 1, **SIGNED)
    withdraw(overwritten.layout, file, 2, undo=True)
    assert [(r["state"], r["versions"]) for r in site.rulings()] == [
        ("standing", [1]),
        ("undone", [1, 2]),
    ]
    overwritten.deliver("b", {"x": hourly([4.0]), "rate": hourly([1.0])})
    overwritten.night(1)
    apply_withdrawals(overwritten.layout)
    assert stored(overwritten) == [4]


@pytest.mark.parametrize("harm", ["lost", "older"])
def test_rulings_survive_a_repair(overwritten, tmp_path_factory, harm):
    site, layout = opened(overwritten), overwritten.layout
    older = shutil.copy(layout.ledger, tmp_path_factory.mktemp("older"))
    site.exclude("loop", day(1), **SIGNED)
    site.withdraw("inbox/plant/b.csv", **SIGNED)
    site.undo(1, **SIGNED)
    listed = site.rulings()
    layout.ledger.unlink() if harm == "lost" else shutil.copy(older, layout.ledger)
    assert not repair(load_site(layout.root), layout).lost
    assert site.rulings() == listed and stored(overwritten) == [1]


def test_rulings_made_at_once_while_a_run_holds_the_site_are_all_kept(overwritten):
    def rule(offset):
        return opened(overwritten).exclude("loop", day(offset), **SIGNED)["id"]

    with holding(overwritten.layout), ThreadPoolExecutor(4) as pool:
        made = pool.map(rule, range(12))
        overwritten.night(1)
        assert sorted(made) == list(range(1, 13))


def test_a_service_and_a_bundle_screen_the_next_question_by_a_ruling(tmp_path):
    layout, rows = new_site(tmp_path / "site"), readings()
    train(layout, SENSOR)
    client, last = InProcess(layout), datetime.fromisoformat(rows[-1]["time"]).date()

    def days():
        client.answerer.refresh()
        reply = client.post("/v1/estimate", json={"circuit": "loop", "readings": rows})
        return [row["date"] for row in reply.json()["predictions"] if row["rate"]]

    assert days()[-1] == str(last)
    unchanged = client.catalogue.snapshot.site
    assert days() and client.catalogue.snapshot.site is unchanged
    corrocast.open_site(layout.root).exclude("loop", last, **SIGNED)
    assert days()[-1] == str(last - timedelta(1))
    _gather(layout, tmp_path / "bundle")
    assert load_ruled_site(Layout(tmp_path / "bundle/site")).circuit("loop").exclude


def test_the_commands_rule_list_and_undo(overwritten):
    site = ("--site", overwritten.root, "--note", "[b]Why[/b]")
    period = ("loop", "--sensor", "x", "--from", day(1))
    assert "undo 1" in command("exclude", *period, *site, "--by", "Ana").stdout
    assert answer("trust", *period, "--to", day(2), *site)["to"] == str(day(2))
    assert answer("cleaning", "loop", "--at", day(3), *site)["from"] == str(day(3))
    assert answer("unit-change", *period, "--unit", "mS/cm", *site)["unit"] == "mS/cm"
    assert answer("withdraw", "inbox/plant/b.csv", *site)["ruling"] == 5
    assert stored(overwritten) == [1]
    assert answer("undo", 5, *site)["undone"]["why"] == "[b]Why[/b]"
    assert stored(overwritten) == [2]
    assert "no open alert" in command("ack", 9, *site, status=2).stderr
    listed = command("rulings", *site[:2]).stdout
    assert f"Ruling 1, standing: Exclude x of loop from {day(1)} on.\n  By Ana on " in listed


@pytest.mark.parametrize("kind", ["exclude", "trust", "withdraw"])
def test_answers_from_the_stored_days_follow_a_ruling_before_the_next_run(tmp_path, kind):
    layout = new_site(tmp_path)
    train(layout, SENSOR), train(layout, FORECAST)
    (inbox := tmp_path / "inbox/plant").mkdir(parents=True)
    rows = readings(30, first=days_ago(30))
    rows[-72:] = [row | {"ph": 7.1} for row in rows[-72:]]  # It is flagged as stuck.
    write_csv(inbox / "a.csv", rows)
    write_csv(inbox / "b.csv", [row | {"inlet": row["inlet"] + 2} for row in rows[-48:]])
    site = corrocast.open_site(tmp_path)

    def night():
        declared = site.declared
        found = validate(declared, layout, "loop", days_ago(1), ingest(declared, layout))
        materialize(declared, layout, "loop", found.fingerprint)

    def answers():
        made = [site.estimate("loop"), site.forecast("loop")]
        return [*(table["rate"].tolist() for table in made), site.what_if("loop", {"ph": 8})]

    night()
    before = answers()
    if kind == "withdraw":
        ruling = site.withdraw("inbox/plant/b.csv", **SIGNED)
    else:
        sensor = "ph" if kind == "trust" else "inlet"
        ruling = getattr(site, kind)("loop", days_ago(4), days_ago(1), sensor, **SIGNED)
    at_once = answers()
    night()
    assert answers() == at_once and at_once[0] != before[0]
    site.undo(ruling["id"], **SIGNED)
    assert answers() == before


def test_a_pipe_s_life_follows_a_ruling_on_coupons_before_the_next_run(tmp_path):
    pipe = '[wells.pipe]\ncircuit = "b"\nwall = "6 mm"\nrequired_wall = "3 mm"\n'
    tower = Tower(tmp_path, rest=f"{pipe}installed = {day(0)}\n")
    tower.weigh(steel(0, 90, 2), steel(90, 180, 6))
    tower.night(185, "b")
    site = opened(tower)

    def rate():
        return site.life("pipe", day(185))["depths"][0]["rate"]["expected"]

    assert rate() == pytest.approx(6)
    site.exclude("b", day(180), day(180), "coupons", **SIGNED)
    assert rate() == pytest.approx(2)
