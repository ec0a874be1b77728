"""A version's training data, and the comparison of two versions."""

import csv
import json
from dataclasses import replace
from datetime import timedelta

import numpy as np
import pytest

from corrocast import open_site
from corrocast.domain.errors import ConfigurationError, CorrocastError, DamagedState
from corrocast.inference.champion import load_champion
from corrocast.services import registry
from corrocast.storage.spare_models import check_models
from corrocast.storage.versions import load_card, version_folder
from corrocast.training.job import fingerprint
from corrocast.training.kept_data import kept_table
from tests.support.browser import DESKTOP, PHONE, chromium, draw_every_chart, opened
from tests.support.commands import answer, corrocast
from tests.support.service import FORECAST, RATE, SENSOR, InProcess, new_site, server, spoil
from tests.support.training import make_history, make_specimens, quick_train

HISTORY = make_history(400)


def until(days):
    return HISTORY.between(HISTORY.first_day, HISTORY.first_day + timedelta(days - 1))


def scaled(history, days, factor):
    daily, hourly = history.daily.copy(), history.hourly.copy()
    daily[days, -1] *= factor
    hourly[days, :, -1] *= factor
    return replace(history, daily=daily, hourly=hourly)


@pytest.fixture
def site(tmp_path):
    return open_site(new_site(tmp_path.resolve() / "site").root)


def store(site, problem, data, models=("linear", "damped_level"), earlier_release=False):
    won = quick_train(site.declared.problem(problem), data, models=models)
    files = {n: c for n, c in won.files.items() if not (earlier_release and n.startswith("train"))}
    registry.promote(site.layout, won.card, files, won.reason)
    return won.card


def pieces(site):
    return sorted((site.layout.state / "trained-on").iterdir())


def test_a_version_gives_its_own_days_after_they_were_corrected_or_taken_back(site):
    first = scaled(until(200), slice(50, 55), np.nan)
    card = store(site, SENSOR, first)
    store(site, SENSOR, scaled(scaled(until(210), slice(10, 20), 3), slice(90, 120), np.nan))
    days = site.training(SENSOR, 1)
    np.testing.assert_array_equal(days[first.keys], first.daily)
    assert list(days.index.date) == first.days and days["day/fitted"].sum() == card.rows == 195
    hours = site.training(SENSOR, "1", hourly=True)[first.keys]
    np.testing.assert_array_equal(hours, first.hourly.reshape(200 * 24, -1))
    kept = kept_table(site.layout, version_folder(site.layout, SENSOR, 1))
    assert fingerprint(card.spec, kept) == card.fingerprint
    assert site.training(SENSOR).attrs["version"] == "2"

    asked = ("export", "training", SENSOR, "--version", 1, "--site", site.layout.root)
    rows = list(csv.DictReader(corrocast(*asked).stdout.splitlines()))
    assert rows[0]["date"] == str(first.first_day) and len(rows) == 200
    assert (rows[50]["rate"], rows[50]["day/fitted"]) == ("", "false")
    assert answer(*asked, "--hourly")["rows"][25]["ph"] == first.hourly[1, 1, 0]


def test_a_study_gives_its_specimens(site):
    rows = make_specimens()
    store(site, RATE, rows)
    store(site, RATE, make_specimens(seed=1))
    printed = answer("export", "training", RATE, "--version", 1, "--site", site.layout.root)["rows"]
    assert [row["rate"] for row in printed] == rows.rate.tolist()
    assert [row["brine"] for row in printed] == rows.factors["brine"].tolist()
    with pytest.raises(ConfigurationError, match="no hours"):
        site.training(RATE, hourly=True)


def test_nights_share_their_days_on_the_disk_and_a_bundle_holds_none(site, tmp_path):
    store(site, SENSOR, until(390))
    once = len(pieces(site))
    store(site, FORECAST, until(390))
    assert len(pieces(site)) == once > 2
    for days in range(391, 396):
        card = store(site, SENSOR, until(days))
        registry.prune(site.layout, 2)
    assert len(pieces(site)) == once + 2
    assert len(list(site.layout.spare(pieces(site)[0].parent).iterdir())) == once + 2
    assert [len(site.training(*v)) for v in ((FORECAST, 1), (SENSOR, 5))] == [390, 394]
    with pytest.raises(ConfigurationError, match="keep_versions` has removed it; choose from 6, 5"):
        site.training(SENSOR, 1)
    card = load_card(version_folder(site.layout, SENSOR, 6))
    registry.copy_champion(card, site.layout, new_site(tmp_path / "bundle"))
    assert not list((tmp_path / "bundle").rglob("*.parquet"))


def test_damaged_data_is_restored_or_named_and_never_stops_the_model(site):
    store(site, RATE, make_specimens())
    (piece,) = pieces(site)
    piece.write_bytes(b"cut")
    assert len(site.training(RATE)) == 40
    assert "restored" in next(iter([*check_models(site.layout)])) and piece.stat().st_size > 3
    piece.unlink()
    site.layout.spare(piece).write_bytes(b"")
    with pytest.raises(DamagedState, match=piece.name):
        site.training(RATE)
    assert not load_champion(site.layout, RATE).warnings


def test_what_cannot_be_given_is_said(site):
    with pytest.raises(CorrocastError, match="no champion yet"):
        site.training(RATE)
    with pytest.raises(ConfigurationError, match="coupons/rate"):
        site.compare("coupons")
    store(site, RATE, make_specimens(), earlier_release=True)
    with pytest.raises(CorrocastError, match="earlier release"):
        site.training(RATE, 1)
    with pytest.raises(CorrocastError, match="only version 1"):
        site.compare(RATE)
    store(site, RATE, make_specimens(seed=1))
    found = site.compare(RATE)
    assert found["data_changes"] is None and "share no test specimen" in found["findings"][1]
    for first, said in (("x", "no version 'x'; choose from 2, 1"), (2, "named twice")):
        with pytest.raises(ConfigurationError, match=said):
            site.compare(RATE, first, 2)
    spoil(site.layout, 1)
    with pytest.raises(CorrocastError, match=r"version 1 of .* is damaged"):
        site.compare(RATE)


def test_errors_on_other_days_are_not_comparable_and_the_shared_days_are_scored(site):
    store(site, SENSOR, until(80), models=())
    store(site, SENSOR, scaled(until(90), slice(79, 80), 2))
    found = site.compare(SENSOR)
    assert found == answer("compare", SENSOR, 1, 2, "--site", site.layout.root)
    assert not found["comparable"] and "their test days differ" in found["findings"][0]
    assert found["data_changes"] == {"added": 10, "removed": 0, "changed": 1}
    assert found["shared_rows"] == 46  # Days 33 to 78 are tested in both, with the same rate.
    for version in found["versions"]:
        folder = version_folder(site.layout, SENSOR, version["version"])
        held = json.loads((folder / "holdout.json").read_text())
        misses = np.abs(np.log(np.divide(held["predicted"], held["measured"])))
        assert version["shared_error"] == pytest.approx(misses[:46].mean())
    text = corrocast("compare", SENSOR, "--site", site.layout.root).stdout
    assert all(finding in text for finding in found["findings"])


def test_errors_on_the_same_rows_are_comparable_and_a_hold_sets_the_default_pair(site):
    for models in ((), ("linear",), ("log_linear",)):
        store(site, RATE, make_specimens(), models)
    registry.pin(site.layout, RATE, "1")
    found = site.compare(RATE)
    assert found["comparable"] and found["data_changes"] == {"added": 0, "removed": 0, "changed": 0}
    assert [(v["version"], v["serves"]) for v in found["versions"]] == [("1", True), ("3", False)]
    assert all(v["shared_error"] == pytest.approx(v["error"]) for v in found["versions"])


def test_the_live_page_says_what_the_command_does_or_why_it_cannot(site):
    client = InProcess(site.layout)
    assert "nothing to compare" in client.get("/compare/").text
    store(site, FORECAST, until(80))
    assert "only one version" in client.get("/compare/").text
    store(site, FORECAST, until(90))
    page = client.get("/compare/", params={"problem": FORECAST}).text
    assert all(finding in page for finding in site.compare(FORECAST)["findings"])
    assert "two different versions" in client.get("/compare/?first=1&second=1").text
    for query in ({"problem": "<b>x"}, {"first": "<b>x"}, {"problem": RATE}):
        refused = client.get("/compare/", params=query)
        assert refused.status_code >= 400 and "<b>x" not in refused.text
        assert "could not be done" in refused.text


@pytest.mark.acceptance
def test_a_person_chooses_two_versions_in_a_browser(site):
    for days in (70, 80, 90):
        store(site, SENSOR, until(days))
        store(site, RATE, make_specimens(days))
    with server(site.layout) as (_, client), chromium() as browser:
        url = str(client.base_url).rstrip("/")
        for viewport in (DESKTOP, PHONE):
            with opened(browser, f"{url}/compare/", viewport, url) as page:
                page.select_option("select[name=problem]", SENSOR)
                page.wait_for_selector(f"#comparison h3:text('{SENSOR}')")
                page.select_option("select[name=first]", "1")
                page.click("button:text('Compare')")
                page.wait_for_selector("text=version 1 against 3")
                assert site.compare(SENSOR, 1, 3)["findings"][1] in page.inner_text("main")
                draw_every_chart(page)
                assert page.locator(".drawn").count() == page.locator(".chart").count() > 0
                assert page.evaluate("document.documentElement.scrollWidth") <= viewport["width"]
