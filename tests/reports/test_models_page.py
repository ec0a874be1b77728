import csv
from datetime import timedelta

import pytest

from corrocast import open_site
from corrocast.flows import train as training
from corrocast.records.drift import ColumnDrift, Drift
from corrocast.records.standing import Standing
from corrocast.reports.night_pages import NightReport, write_night
from corrocast.reports.words import miss
from corrocast.storage.layout import Layout, slug
from tests.support.browser import PHONE, chromium, opened
from tests.support.commands import corrocast
from tests.support.nights import LOOP, NIGHT, Page, dead_links, site_of
from tests.support.service import RATE, new_site
from tests.support.training import make_specimens, quick_train

NOTHING_NEW = "Nothing new to train on."


@pytest.fixture
def site(tmp_path):
    """Its study has two versions, with other data and other winners."""
    site = open_site(new_site(tmp_path.resolve()).root)
    for seed, models in enumerate((["linear"], ["linear", "log_linear", "de_waard"])):
        won = quick_train(site.declared.problem(RATE), make_specimens(seed=seed), models=models)
        training.settle(site.layout, won)
    return site


def night(site, day=NIGHT):
    standing = training.standing(site.layout, site.declared.problem(RATE), False, NOTHING_NEW)
    write_night(site.declared, site.layout, NightReport(day, "ok", problems={RATE: standing}))
    return standing


def assert_page_equals_explain(site, version, day=NIGHT):
    explained, folder = site.explain(RATE), site.layout.report(day)
    assert explained["version"] == version

    def table(name):
        path = folder / f"tables/models-coupons-rate-{name}.csv"
        return list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))

    board, folds = table("leaderboard"), table("error-in-training-and-by-fold")
    for row, by_fold, entry in zip(board, folds, explained["leaderboard"], strict=True):
        assert (row["Model"], row["Paper"] or None) == (entry["model"], entry["paper"])
        assert ("champion" in row["Role"]) == (entry["model"] == explained["champion"])
        shown = [row["Error"], by_fold["Training"], by_fold["Spread"], by_fold["Fold 5"]]
        own = [entry["score"]["error"], entry["training_error"], entry["fold_spread"]]
        assert [*map(float, shown)] == pytest.approx([*own, entry["folds"][4]])
    text = Page(folder / "models.html").text
    for said in (f"Leaderboard of version {version}", explained["reason"]):
        assert said in text
    assert f"typically misses by {miss(explained['error'])}" in text and NOTHING_NEW not in text
    assert dead_links(site.layout.reports) == []
    return text


@pytest.mark.parametrize("choice", [("rollback", RATE), ("pin", RATE, 1)])
def test_the_page_equals_explain_straight_after_a_choice_and_after_the_next_night(site, choice):
    before, after = NIGHT - timedelta(1), NIGHT + timedelta(1)
    night(site, before)
    night(site)
    assert_page_equals_explain(site, "2")
    records = [site.layout.report(before) / "models.html", site.layout.report(NIGHT) / "index.html"]
    kept = [path.read_bytes() for path in records]

    corrocast(*choice, "--site", site.layout.root)
    text = assert_page_equals_explain(site, "1")
    assert "Version 2 is newer and not in use" in text and "brought up to date" in text
    assert [path.read_bytes() for path in records] == kept

    night(site, after)
    text = assert_page_equals_explain(site, "1", after)
    assert "A person" in text and "brought up to date" not in text
    corrocast("unpin", RATE, "--site", site.layout.root)
    serving = "1" if choice[0] == "rollback" else "2"
    assert "stays in use" not in assert_page_equals_explain(site, serving, after)


def test_a_night_with_nothing_new_does_not_repeat_an_older_reason(site):
    assert night(site).reason == NOTHING_NEW


def test_only_the_papers_models_are_marked(site):
    papers = {entry["model"]: entry["paper"] for entry in site.explain(RATE)["leaderboard"]}
    assert papers == {"de_waard": "casing", "linear": None, "log_linear": None, "median": None}


def test_a_hundred_circuits_open_on_the_worst_in_plain_words(tmp_path):
    layout, site = Layout(tmp_path), site_of(circuits={f"c{n}": LOOP for n in range(100)})
    good = Standing(champion="linear", reason="", error=0.1, baseline_error=0.3, skill=True)
    problems = dict.fromkeys(site.problems, good) | {
        "c70/sensor": good.model_copy(update={"skill": False}),
        "c90/forecast": Standing(reason="It needs 30 days."),
    }
    moved = ColumnDrift(column="ph", of="inputs", verdict="drifted", distance=4, threshold=2)
    drift = {"c80": Drift(subject="c80", columns=[moved])}
    write_night(site, layout, NightReport(NIGHT, "warning", problems=problems, drift=drift))
    assert dead_links(layout.reports) == []
    text = Page(layout.report(NIGHT) / "drift.html").text
    assert "Not in c80" in text and text.index("Drifted: ph") < text.index("not assessed")

    url = (layout.report(NIGHT) / "models.html").as_uri()
    with chromium() as browser, opened(browser, url, PHONE) as page:
        listed = page.locator("#all-models a").all_inner_texts()
        assert listed == ["c90/forecast", "c70/sensor"]
        visible = page.inner_text("main")
        assert "champion" not in visible and "skill" not in visible
        page.click("#all-models >> text=c70/sensor")
        page.wait_for_selector(f"#{slug('c70/sensor')}", state="visible")
