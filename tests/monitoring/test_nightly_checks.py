"""Nights of monitoring around real champions that are retrained on each."""

import subprocess
import sys
from dataclasses import replace
from datetime import timedelta

import numpy as np
import pytest

from corrocast.domain.specimens import Specimens
from corrocast.storage.ledger import ledger
from corrocast.storage.served import log_served
from tests.support.monitoring import Plant, ago, changed
from tests.support.training import LAST_DAY, make_history, make_specimens

CALM = make_history(200)
SHIFTED = changed(CALM, "ph", ago(CALM, 20), lambda ph: ph + 2)
FOULED = changed(CALM, "rate", ago(CALM, 14), lambda rate: rate / 4)


@pytest.fixture
def plant(tmp_path):
    return Plant(tmp_path)


def issued(plant):
    with ledger(plant.layout) as db:
        return [tuple(row) for row in db.execute("SELECT * FROM issued ORDER BY rowid")]


def joined(earlier, later):
    factors = {key: np.r_[earlier.factors[key], later.factors[key]] for key in earlier.factors}
    return Specimens(
        factors, np.r_[earlier.rate, later.rate], np.r_[earlier.group, later.group + "b"]
    )


def test_calm_nights_raise_nothing(plant):
    for days in (30, 1, 0):
        assert plant.night(CALM, ago(CALM, days)) == {}
    assert plant.verdicts == dict.fromkeys(
        [("inputs", "ph"), ("inputs", "inlet"), ("inputs", "turbidity"), ("predictions", "rate")],
        "steady",
    )


@pytest.mark.parametrize(
    "nights", [[0], [40, 0], [24, 18, 15, 12, 6, 0]], ids=["first run", "missed", "retrained"]
)
def test_a_shift_is_reported_however_the_nights_fell(plant, nights):
    opened = []
    for days in nights:
        alerts = plant.night(SHIFTED, ago(CALM, days))
        opened += [alert.subject for alert in plant.opened if alert.kind == "drift"]
    assert opened == ["loop/ph"]
    assert alerts["drift", "loop/ph"].since == ago(CALM, 20)
    assert ("data", "loop/rate") not in alerts


def test_a_dead_sensor_is_named_and_the_rest_assessed(plant):
    alerts = plant.night(changed(SHIFTED, "inlet", CALM.first_day, lambda x: x * np.nan), LAST_DAY)
    assert plant.verdicts["inputs", "inlet"] == "no data"
    assert ("drift", "loop/ph") in alerts


def test_a_first_run_finds_a_probe_that_has_parted(plant):
    assert plant.night(FOULED, LAST_DAY)["data", "loop/rate"].since == ago(CALM, 14)


def test_decay_asks_for_a_search_and_a_rerun_changes_nothing(plant):
    plant.night(FOULED, ago(CALM, 20))
    alerts = plant.night(FOULED, LAST_DAY)
    assert {("model", "loop/sensor"), ("data", "loop/rate")} <= alerts.keys()
    assert "loop/sensor" in plant.watched.search_again
    before = (alerts, plant.watched, plant.opened, issued(plant))
    assert (plant.night(FOULED, LAST_DAY), plant.watched, plant.opened, issued(plant)) == before


def test_estimates_are_scored_as_the_champion_gave_them_before_it_saw_the_truth(plant):
    plant.night(FOULED, ago(CALM, 1))
    answer = plant.champions["loop/sensor"].estimate(FOULED, [LAST_DAY])
    [unseen] = answer.without_drift().rate
    assert answer.rate[0] < 0.9 * unseen  # The record must not follow the fouled probe down.
    plant.night(FOULED, LAST_DAY)
    tonight = [row for row in issued(plant) if row[2] == str(LAST_DAY)]
    assert [row[7] for row in tonight if row[0] == "loop/sensor"] == [pytest.approx(unseen)]
    assert sum(row[0] == "loop/forecast" for row in tonight) == 7


def test_a_night_with_nothing_new_has_its_page_without_evidently(plant):
    plant.night(CALM, LAST_DAY, retrain=False)
    night = f"""
import datetime, pathlib, sys
from corrocast.monitoring import nightly_checks
from corrocast.storage.layout import Layout
from tests.support.training import SITE
layout = Layout(pathlib.Path(sys.argv[1]))
seen = nightly_checks.watch(SITE, layout, "loop", {LAST_DAY.replace(day=2)!r}, {{}})
assert seen.drift.columns and "evidently" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", night, plant.layout.root], check=True)
    pages = {path.read_text() for path in plant.layout.reports.glob("*-0[12]/evidently-loop.html")}
    assert len(pages) == len(list(plant.layout.reports.glob("assets/*.js"))) == 1
    assert (plant.layout.reports / "2025-03-02/evidently-loop.html").exists()


def test_new_lab_rows_drift_only_when_unlike_the_old(plant):
    rows = make_specimens(60)
    plant.night(rows, LAST_DAY)
    assert plant.night(joined(rows, make_specimens(8, seed=1)), LAST_DAY + timedelta(1)) == {}
    assert set(plant.verdicts.values()) == {"steady"}

    hot = make_specimens(8, seed=2)
    rows = joined(rows, replace(hot, factors=hot.factors | {"temperature": np.full(8, 220.0)}))
    for days in (2, 20):
        alerts = plant.night(rows, LAST_DAY + timedelta(days))
        assert list(alerts) == [("drift", "coupons/temperature")]
    assert plant.night(rows, LAST_DAY + timedelta(30)) == {}


def test_a_corrected_rate_is_no_new_row(plant):
    rows = make_specimens(60)
    plant.night(rows, LAST_DAY)
    hottest = rows.factors["temperature"] >= np.quantile(rows.factors["temperature"], 0.85)
    plant.night(replace(rows, rate=rows.rate * (1 + 0.1 * hottest)), LAST_DAY + timedelta(1))
    assert set(plant.verdicts.values()) == {"no data"}


def test_requests_drift_only_beyond_what_was_trained_on(plant):
    rows = make_specimens(60)
    inputs = {"material": "5Cr", "temperature": 130, "pco2": 90.0, "brine": None}
    request = {"time": f"{LAST_DAY}T10:00:00Z", "inputs": inputs, "rate": 1.0}
    log_served(plant.layout, "coupons/rate", LAST_DAY, [request] * 30)
    alerts = plant.night(rows, LAST_DAY)
    assert list(alerts) == [("drift", "coupons/material"), ("drift", "coupons/pco2")]
    assert "5Cr" in alerts["drift", "coupons/material"].message
    assert plant.verdicts["requests", "temperature"] == "steady"
    assert plant.verdicts["requests", "brine"] == "no data"


def test_a_shift_is_found_after_many_years(plant):
    years = make_history(3000)
    shifted = changed(years, "ph", ago(years, 20), lambda ph: ph + 2)
    alerts = plant.night(shifted, LAST_DAY, retrain=False)
    assert alerts["drift", "loop/ph"].since == ago(years, 20)
