"""Answers, and how they follow the site."""

import shutil
from datetime import date

import numpy as np
import pytest

from corrocast.config.site import load_site
from corrocast.domain.history import History
from corrocast.inference.champion import load_champion
from corrocast.services import registry
from corrocast.storage import served
from corrocast.storage.layout import Layout
from tests.support.service import (
    FORECAST,
    RATE,
    ROW,
    SENSOR,
    SITE_TOML,
    InProcess,
    ask,
    days_ago,
    rate,
    readings,
    spoil,
    store_online,
    train,
)
from tests.support.training import make_history, quick_train


@pytest.fixture
def own(championed, tmp_path):
    """A client of a copy that the test may change."""
    return InProcess(Layout(shutil.copytree(championed.root, tmp_path / "own")))


def edit(client, old, new):
    assert old in SITE_TOML
    (client.layout.root / "site.toml").write_text(SITE_TOML.replace(old, new))
    client.catalogue.refresh()


def test_an_answer_says_what_it_is(client):
    answer = ask(client, "forecast", circuit="loop", readings=readings(10)).json()
    card = load_champion(client.layout, FORECAST).card
    assert {key: value for key, value in answer.items() if key != "predictions"} == {
        "problem": FORECAST,
        "model": card.model,
        "version": "1",
        "unit": "mpy",
        "data_until": "2025-02-10",
        "data_age_days": (days_ago(0) - date(2025, 2, 10)).days,
        "skill": card.skill,
        "simulated": False,
        "warnings": answer["predictions"][0]["warnings"],
    }
    assert [row["date"] for row in answer["predictions"]] == [f"2025-02-{n}" for n in range(11, 18)]
    for row in answer["predictions"]:
        assert 0 < row["low"] < row["rate"] < row["high"]
        assert row["band"] == card.spec.rating.band(row["rate"])


def test_a_forecast_starts_from_the_last_whole_day(client):
    whole, morning = readings(11)[:240], readings(11)[:243]
    one, other = (ask(client, "forecast", circuit="loop", readings=r) for r in (whole, morning))
    assert other.json()["data_until"] == "2025-02-10"
    assert one.json() == other.json()


def test_an_absent_input_is_predicted_with_a_warning_and_a_wider_interval(client):
    absent = {key: value for key, value in ROW.items() if key != "pco2"}
    whole, null, gone = rate(client, ROW, ROW | {"pco2": None}, absent).json()["predictions"]
    assert null == gone
    assert not whole["warnings"] and "pco2" in null["warnings"][0]
    assert null["high"] / null["low"] > whole["high"] / whole["low"]


def test_a_reading_that_is_set_aside_is_named_on_its_day(client):
    rows = readings(5)
    clean = ask(client, "estimate", circuit="loop", readings=rows).json()["predictions"]
    rows[60]["ph"] = 1.5
    spiked = ask(client, "estimate", circuit="loop", readings=rows).json()["predictions"]
    assert [row["warnings"] for row in spiked[1:4]] == [[], ["ph: 1 reading set aside (spike)"], []]
    assert spiked[2]["rate"] == pytest.approx(clean[2]["rate"], rel=0.01)


def test_an_exclusion_recorded_after_training_leaves_its_day_without_a_rate(own):
    period = 'exclude = [{ from = 2025-02-02, to = 2025-02-02, reason = "Drained" }]'
    edit(own, 'loop = "open"', f'loop = "open"\n{period}')
    rows = ask(own, "estimate", circuit="loop", readings=readings(3)).json()["predictions"]
    assert [row["rate"] is None for row in rows] == [False, True, False]
    assert "ph: 24 readings set aside (excluded)" in rows[1]["warnings"]


def test_a_period_trusted_after_training_is_no_longer_set_aside(own):
    def warnings():
        answer = ask(own, "estimate", circuit="loop", readings=rows).json()
        return " ".join(answer["predictions"][1]["warnings"])

    rows = readings(3)
    rows[30]["ph"] = 3
    assert "ph: 1 reading set aside (spike)" in warnings()
    period = 'trust = [{ from = 2025-02-02, to = 2025-02-02, reason = "An acid overfeed" }]'
    edit(own, 'loop = "open"', f'loop = "open"\n{period}')
    assert "set aside" not in warnings()


def trained_with(layout, old, new, problem):
    (layout.root / "site.toml").write_text(SITE_TOML.replace(old, new))
    trained = quick_train(load_site(layout.root).problem(problem), make_history())
    registry.promote(layout, trained.card, trained.files, trained.reason)
    return InProcess(layout)


def test_readings_are_in_the_listed_unit_whatever_the_files_have_changed_to(client, layout):
    inlet = 'inlet = { kind = "temperature", unit = "degC"'
    change = ', unit_changes = [{ from = 2025-01-01, unit = "degF" }]'
    changed = trained_with(layout, inlet, inlet + change, SENSOR)
    plain, found = (
        ask(each, "estimate", circuit="loop", readings=readings(2)).json()["predictions"]
        for each in (client, changed)
    )
    assert found == plain


def test_a_cumulative_probe_is_listed_in_the_unit_that_it_is_sent_in(layout):
    client = trained_with(
        layout, '{ unit = "mpy" }', '{ unit = "mpy", cumulative = "mil" }', FORECAST
    )
    problem = client.get("/v1/problems").json()["problems"][FORECAST]
    assert problem["inputs"]["rate"] == {"kind": "metal lost so far", "unit": "mil"}
    assert client.post(problem["route"], json=problem["example"]).status_code == 200
    rows = [row | {"rate": 2.5 * hour / 8766} for hour, row in enumerate(readings(28))]
    answer = ask(client, "forecast", circuit="loop", readings=rows).json()
    assert answer["predictions"][0]["rate"] == pytest.approx(2.5, rel=0.15)


def test_editing_the_site_breaks_no_served_model(own):
    def answers():
        estimate = ask(own, "estimate", circuit="loop", readings=readings(2))
        return rate(own).raise_for_status().json(), estimate.raise_for_status().json()

    before = answers()
    edit(own, 'unit = "degC"', 'unit = "degF"')
    assert answers() == before
    edit(own, "turbidity = {}", "hardness = {}")
    assert answers() == before
    edit(own, "[materials.5Cr]", "[materials")
    assert answers() == before


def test_it_starts_before_the_first_run_and_creates_nothing(layout):
    client = InProcess(layout)
    assert client.get("/readyz").status_code == 200
    assert client.get("/").status_code == 200
    assert (rate(client).status_code, rate(client).json()["error"]) == (503, "no_model")
    assert ask(client, "life", well="injector").status_code == 503
    assert client.get("/v1/problems").json()["problems"][RATE]["champion"] is None
    assert not layout.state.exists()
    train(layout)
    client.catalogue.refresh()
    assert rate(client).json()["version"] == "1"


def test_a_damaged_champion_leaves_the_previous_one_serving_and_says_so(own):
    train(own.layout, seed=1)
    spoil(own.layout, 2)
    own.catalogue.refresh()
    for client in (own, InProcess(own.layout)):  # one that was running, and one that starts now
        answer = rate(client).json()
        assert answer["version"] == "1"
        assert "version 2 of coupons/rate is damaged" in answer["warnings"][0]
        assert answer["predictions"][0]["warnings"] == answer["warnings"]
        assert client.get("/v1/problems").json()["problems"][RATE]["warnings"] == answer["warnings"]
        assert ask(client, "life", well="injector").json()["warnings"][0] == answer["warnings"][0]
    train(own.layout, seed=2)
    own.catalogue.refresh()
    assert (rate(own).json()["version"], rate(own).json()["warnings"]) == ("3", [])


def test_a_question_by_circuit_follows_the_online_store_the_clock_and_the_champion(own):
    def asked(route="estimate"):
        own.catalogue.refresh()
        return ask(own, route, circuit="loop")

    assert asked().json()["error"] == "stale_data"
    store_online(own.layout, days_ago(4))
    assert asked().status_code == 409
    assert str(days_ago(4)) in asked("forecast").json()["message"]
    edit(own, "[materials.5Cr]", "[policy]\nstale_after_days = 4\n[materials.5Cr]")
    assert asked().json()["data_age_days"] == 4
    edit(own, "[materials.5Cr]", "[materials.5Cr]")
    assert asked().status_code == 409

    for seed in (7, 8):  # the second is a correction of the same days
        history = store_online(own.layout, days_ago(3), seed)
        expected = load_champion(own.layout, SENSOR).predictor.estimate(history)
        [row] = asked().json()["predictions"]
        assert (row["date"], row["rate"]) == (str(days_ago(3)), pytest.approx(expected.rate[-1]))
    expected = load_champion(own.layout, FORECAST).predictor.forecast(history)
    assert [row["rate"] for row in asked("forecast").json()["predictions"]] == list(expected.rate)

    train(own.layout, SENSOR, seed=1)
    assert asked().json()["version"] == "2"
    registry.rollback(own.layout, SENSOR)
    assert asked().json()["version"] == "1"
    assert own.get("/v1/problems").json()["problems"][SENSOR]["held"] == "rollback"


def test_each_named_probe_answers_from_its_own_stored_column(layout):
    probes = 'probes = { steel = { unit = "mpy" }, copper = { unit = "mpy" } }'
    for probe in ("steel", "copper"):
        client = trained_with(layout, 'probe = { unit = "mpy" }', probes, f"loop.{probe}/forecast")
    one = make_history(40, 7, days_ago(1))
    steel = one.keys.index("rate")
    units = {"steel" if key == "rate" else key: unit for key, unit in one.units.items()}
    daily, hourly = (np.concatenate([a, a[..., [steel]] / 2], -1) for a in (one.daily, one.hourly))
    both = History(one.first_day, units | {"copper": "mpy"}, daily, hourly)
    store_online(layout, days_ago(1), history=both)
    client.answerer.refresh()

    first = {}
    for probe in ("steel", "copper"):
        answer = ask(client, "forecast", circuit="loop", probe=probe).json()
        expected = load_champion(layout, answer["problem"]).predictor.forecast(
            both.with_rate(probe)
        )
        assert answer["problem"] == f"loop.{probe}/forecast"
        assert [row["rate"] for row in answer["predictions"]] == list(expected.rate)
        first[probe] = expected.rate[0]
        example = client.answerer.problems()[answer["problem"]]["example"]
        assert ask(client, "forecast", **example).json()["problem"] == answer["problem"]
    assert first["copper"] < first["steel"]
    for keys, status, hint in (
        ({"circuit": "loop"}, 422, "probe: missing; choose from steel, copper"),
        ({"circuit": "loop", "probe": "steal"}, 404, "did you mean 'steel'?"),
        ({"circuit": "lop", "probe": "steel"}, 404, "did you mean 'loop'?"),
    ):
        reply = ask(client, "forecast", **keys)
        assert reply.status_code == status and reply.json()["message"].endswith(hint)


def test_a_removed_probe_is_not_answered_from_the_one_that_remains(layout):
    probes = 'probes = { steel = { unit = "mpy" }, copper = { unit = "mpy" } }'
    client = trained_with(layout, 'probe = { unit = "mpy" }', probes, "loop.steel/forecast")
    declaration = layout.root / "site.toml"
    declaration.write_text(declaration.read_text().replace(probes, 'probe = { unit = "mpy" }'))
    store_online(layout, days_ago(1))
    client.answerer.refresh()
    window = client.answerer.find("forecast", "loop", "steel").window
    assert window.days_with_values and "rate" not in window.units


def test_a_caller_that_changes_its_answer_does_not_change_the_next(own):
    store_online(own.layout, days_ago(1))
    own.answerer.refresh()
    own.answerer.forecast("loop")["predictions"][0]["warnings"].append("mine")
    assert "mine" not in own.answerer.forecast("loop")["predictions"][0]["warnings"]


def test_a_dead_probe_still_answers(client):
    rows = [row | {"rate": None} for row in readings(14)]
    assert ask(client, "estimate", circuit="loop", readings=rows).status_code == 200
    forecast = ask(client, "forecast", circuit="loop", readings=rows).json()["predictions"]
    assert all(row["rate"] > 0 and "probe" in " ".join(row["warnings"]) for row in forecast)


def test_life_takes_the_inputs_of_the_command(client):
    pipe = {"od": "4.5 in", "wall": "0.271 in", "grade": "L80", "pressure": "5000 psi"}
    life = ask(client, "life", **pipe, design_factor=1.1, rate="0.035 mm/y").json()
    spare_inches = 0.875 * 0.271 - 1.1 * 5000 * 4.5 / (2 * 80_000)
    assert life["remaining_years"] == pytest.approx(spare_inches * 25.4 / 0.035)
    assert ask(client, "life", **pipe, rate="3 psi").json()["message"].startswith("rate: ")
    assert ask(client, "life", well="injector").json()["problem"] == RATE


def test_served_predictions_are_logged_only_by_the_flush(own):
    answer = rate(own, ROW, ROW | {"pco2": None}).json()
    rate(own, *[ROW] * 5000)
    ask(own, "estimate", circuit="loop", readings=readings(2))
    assert not own.layout.served.exists()
    own.served_log.flush()
    rows = served.served_requests(own.layout, RATE, days_ago(1))
    assert len(rows) == 102
    assert [row["rate"] for row in rows[:2]] == [row["rate"] for row in answer["predictions"]]
    assert [row["pco2"] for row in rows[:2]] == [20, None]
    first, _ = served.served_requests(own.layout, SENSOR, days_ago(1))
    assert first["ph"] == pytest.approx(sum(row["ph"] for row in readings(2)[:24]) / 24)


def test_the_served_log_is_bounded_and_outlives_a_torn_line(layout, monkeypatch):
    def log(day):
        served.log_served(layout, RATE, day, [{"time": str(day), "inputs": {}, "rate": 1}])

    def days():
        return [row["time"] for row in served.served_requests(layout, RATE, days_ago(99))]

    old, new = days_ago(40), days_ago(1)
    log(old)
    with next(layout.served.glob("*/*")).open("ab") as file:
        file.write(b'\n{"time": "cut sh')
    log(old), log(new)
    assert days() == [str(old), str(old), str(new)]
    served.prune_served(layout, 30)
    monkeypatch.setattr(served, "MAX_DAY_BYTES", 10)
    log(new)
    assert days() == [str(new)]


def test_a_busy_day_of_the_served_log_is_read_as_an_even_sample(layout):
    entries = ({"time": "", "inputs": {}, "rate": count} for count in range(10_000))
    served.log_served(layout, RATE, days_ago(1), entries)
    rates = [row["rate"] for row in served.served_requests(layout, RATE, days_ago(1))]
    assert len(rates) <= served.READ_PER_DAY and rates[0] < 50 and rates[-1] > 9950
