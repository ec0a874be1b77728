import json
from datetime import timedelta

import pytest

from corrocast.assessment.verdicts import judge
from corrocast.config.site import Site
from corrocast.domain.alerts import Alert
from corrocast.integrity.remaining_life import assess
from corrocast.records.drift import Drift
from corrocast.records.life import LifeQuestion
from corrocast.records.standing import Standing
from corrocast.reports.night_pages import NightReport, prune, write_night
from corrocast.services.registry import promote
from corrocast.storage.layout import Layout, write_file
from corrocast.storage.standings import with_champion
from corrocast.storage.versions import champions
from tests.support.nights import LOOP, NIGHT, STUDY, Page, dead_links, outlook, site_of
from tests.support.training import RATE, SITE, make_specimens, quick_train


@pytest.fixture
def layout(tmp_path):
    return Layout(tmp_path.resolve())


def listed_nights(layout):
    script = (layout.reports / "nights.js").read_text()
    return [night for night, _ in json.loads(script[script.index("[") : script.index(";")])]


@pytest.mark.parametrize("tables", [{"circuits": {"loop": LOOP}}, {"studies": {"lab": STUDY}}])
def test_a_night_in_which_everything_failed_says_so_and_has_no_dead_link(layout, tables):
    night = NightReport(NIGHT, "failed", ["ingest: No space left on device"])
    assert write_night(site_of(**tables), layout, night) == layout.report(NIGHT) / "index.html"
    text = Page(layout.reports / "index.html").text
    for said in ("No, it failed", "No space left on device", "Not validated", "No model gives"):
        assert said in text
    assert "was not validated tonight" in Page(layout.report(NIGHT) / "validation.html").text
    assert dead_links(layout.reports) == []


def test_no_skill_is_said_on_the_morning_and_models_pages(layout):
    standing = Standing(champion="median", version="1", reason="", error=0.3, baseline_error=0.3)
    write_night(
        site_of(), layout, NightReport(NIGHT, "warning", problems={"loop/sensor": standing})
    )
    for name in ("index.html", "models.html"):
        assert "Take the estimate for loop as a guess" in Page(layout.report(NIGHT) / name).text


@pytest.mark.parametrize("simulated", [True, False])
def test_simulated_data_is_labelled_in_every_page_and_download(layout, simulated):
    night = NightReport(NIGHT, "ok", outlooks={"loop": outlook([1, 2])})
    write_night(site_of(simulated), layout, night)
    pages, tables = (list(layout.reports.rglob(f"*.{kind}")) for kind in ("html", "csv"))
    assert {"Simulated" in Page(path).text for path in pages} == {simulated}
    filled = [rows for path in tables if (rows := path.read_bytes().partition(b"\n")[2])]
    assert {b",simulated" in rows for rows in filled} == {simulated}


def test_an_earlier_night_written_later_leaves_the_morning_page(layout):
    write_night(site_of(), layout, NightReport(NIGHT, "ok"))
    morning = (layout.reports / "index.html").read_bytes()
    earlier = write_night(site_of(), layout, NightReport(NIGHT - timedelta(9), "ok"), newest=False)
    assert (layout.reports / "index.html").read_bytes() == morning
    assert "written after later nights" in Page(earlier).text
    assert listed_nights(layout) == ["2025-03-01", "2025-02-20"]


def test_nights_share_their_scripts_and_pruning_leaves_no_dead_link(layout):
    nights = [NIGHT - timedelta(age) for age in (3, 2, 1, 0)]
    write_file(layout.report(nights[0]) / "evidently-loop.html", "<p>Of the first night</p>")
    write_file(layout.reports / "notes" / "mine.txt", "Not a night")
    drift = {"loop": Drift(subject="loop", columns=[])}
    for night in nights:
        write_night(site_of(), layout, NightReport(night, "ok", drift=drift))
    assert sum(path.stat().st_size > 100_000 for path in layout.reports.rglob("*")) == 1

    prune(layout, 2, NIGHT)
    assert listed_nights(layout) == ["2025-03-01", "2025-02-28"]
    assert sorted(path.name for path in layout.reports.glob("2*")) == ["2025-02-28", "2025-03-01"]
    assert "2025-03-01/evidently-loop.html" in Page(layout.reports / "index.html").links
    assert dead_links(layout.reports) == []

    prune(layout, 2, NIGHT + timedelta(100))
    assert listed_nights(layout) == ["2025-03-01"]
    assert dead_links(layout.reports) == []
    assert (layout.reports / "notes" / "mine.txt").exists()


def test_a_site_of_wells_alone_shows_their_life(layout):
    pipe = {"wall": "10 mm", "required_wall": "6 mm", "mill_tolerance": 0, "installed": NIGHT}
    site = Site(name="Field", wells={"riser": pipe | {"rate": "0.2 mm/y"}})
    life = assess(LifeQuestion(well="riser"), site, None, None, NIGHT)
    night = NightReport(NIGHT, "ok", lives={"riser": life}, verdicts={"riser": judge(life)})
    text = Page(write_night(site, layout, night)).text
    assert "riser: The conservative life is 20.0 years" in text
    assert "Nothing to check" in text
    assert dead_links(layout.reports) == []


def test_a_damaged_champion_is_named_and_the_report_still_written(layout):
    won = quick_train(RATE, make_specimens())
    promote(layout, won.card, won.files, won.reason)
    champion = champions(layout)[RATE.name]
    problems = {RATE.name: with_champion(Standing(reason=""), champion)}
    (champion.folder / "holdout.json").write_text("{")
    page = write_night(SITE, layout, NightReport(NIGHT, "ok", problems=problems))
    assert "The model of the predicted rate for coupons is damaged: holdout.json" in Page(page).text


def test_an_alert_s_commands_are_set_as_code_and_the_rest_stays_text(layout):
    alert = Alert("data", "loop/ph", "faulty", NIGHT, "See `<b>`.", "Use `corrocast trust` <i>.")
    page = write_night(site_of(), layout, NightReport(NIGHT, "warning", alerts=[alert])).read_text()
    assert "See <code>&lt;b&gt;</code>." in page and "`" not in page
    assert "Use <code>corrocast trust</code> &lt;i&gt;." in page
