"""Every page in a real browser: the demo's, and those of a site whose every name is markup."""

import csv
import json
import shutil
from datetime import timedelta

import numpy as np
import pytest

from corrocast.config.site import Site
from corrocast.expectations.validation import validate
from corrocast.inference.predictor import Predictor
from corrocast.integrity.remaining_life import assess
from corrocast.monitoring import nightly_checks
from corrocast.records.life import LifeQuestion
from corrocast.records.standing import Standing
from corrocast.reports import words
from corrocast.reports.night_pages import NightReport, write_night
from corrocast.services.registry import promote
from corrocast.sources.inbox import ingest
from corrocast.storage.feature_files import load_history, load_specimens
from corrocast.storage.layout import Layout, write_file
from corrocast.storage.standings import with_champion
from corrocast.storage.versions import champions
from tests.support.browser import PHONE, chromium, draw_every_chart, opened
from tests.support.commands import serving
from tests.support.nights import LOOP, NIGHT, Page, dead_links, outlook, site_of
from tests.support.training import make_history, make_specimens, quick_train

SENSOR = '<b>pH</b> <a href="x">&amp;</a></script>'
CIRCUIT, STUDY, STEEL = "<img src=x onerror=fail()>", "=lab<i>", "<i>3Cr</i> %{x}"
BAND, WELL = "<b>ok</b>", "<u>riser</u>" + "_long" * 12
# Per chart: whether it drew data, and whether it lies within its place on the page.
CHARTS = """[...document.querySelectorAll(".chart .plot")].map((plot) => [
    plot.querySelectorAll(".trace path").length > 0,
    plot.querySelector("svg")?.getBoundingClientRect().width <= plot.clientWidth + 1])"""


def write_csv(path, header, rows):
    path.parent.mkdir(exist_ok=True)
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([header, *rows])


def markup_site(folder):
    hours = make_history(days=70, last_day=NIGHT).hourly.reshape(-1, 4)[:, [0, 3]]
    hours[-30, 0] = 17.3
    times = np.datetime64(NIGHT - timedelta(69), "m") + 60 * np.arange(len(hours))
    rows = zip(times, *hours.T, strict=True)
    write_csv(folder / "inbox" / "<b>log.csv", ["time", SENSOR, "rate"], rows)
    write_file(folder / "inbox" / "<i>broken-log.csv", "no,such\n<b>columns</b>,here\n")
    lab = make_specimens()
    steels = [STEEL if name == "P110-3Cr" else name for name in lab.factors["material"]]
    rows = zip(steels, lab.factors["temperature"], lab.rate, strict=True)
    write_csv(folder / "inbox" / "lab.csv", ["material", SENSOR, "rate"], rows)
    circuit = {"sources": ["log"], "sensors": {SENSOR: {"kind": "ph"}}, "bands": {BAND: 2}}
    factors = {"material": {"kind": "material"}, SENSOR: {}}
    pipe = {"wall": "8 mm", "required_wall": "3 mm", "installed": NIGHT - timedelta(900)}
    return Site(
        name="<h1>Works</h1>",
        timezone="UTC",
        sources={
            "log": {"files": "inbox/*log.csv", "time": "time"},
            "lab": {"files": "inbox/lab.csv", "credit": "<b>A lab</b>"},
        },
        circuits={CIRCUIT: LOOP | circuit | {"limit": 0.5}},
        studies={STUDY: {"sources": ["lab"], "rate": {"unit": "mm/y"}, "factors": factors}},
        materials={STEEL: {"chromium": 3}},
        wells={WELL: pipe | {"circuit": CIRCUIT}},
    )


@pytest.fixture(scope="module")
def markup_reports(tmp_path_factory):
    """The night's own steps, without Prefect and with the quick models only."""
    layout = Layout(tmp_path_factory.mktemp("markup").resolve())
    site, predictors = markup_site(layout.root), {CIRCUIT: {}, STUDY: {}}
    night = NightReport(NIGHT, "failed", [f"notify {SENSOR}"], deliveries=ingest(site, layout))
    for subject in predictors:
        night.screenings[subject] = validate(site, layout, subject, NIGHT, night.deliveries)
        night.alerts.extend(night.screenings[subject].alerts)
    for name, spec in site.problems.items():
        load = load_specimens if spec.kind == "rate" else load_history
        won = quick_train(spec, load(layout, spec.subject), NIGHT)
        promote(layout, won.card, won.files, won.reason)
        night.problems[name] = with_champion(Standing(reason=won.reason), champions(layout)[name])
        predictors[spec.subject][name] = Predictor(won.card, won.files)
    given = (site, layout, CIRCUIT, NIGHT, predictors[CIRCUIT])
    night.drift[CIRCUIT] = nightly_checks.watch(*given).drift
    issued = nightly_checks.issue(*given)
    night.outlooks.update(issued.outlooks)
    night.alerts.extend(issued.alerts)
    history = load_history(layout, CIRCUIT)
    night.lives[WELL] = assess(LifeQuestion(well=WELL), site, None, lambda _: history, NIGHT)
    write_night(site, layout, night)
    return layout.reports


@pytest.fixture(scope="module")
def demo_reports(trained_site):
    return (trained_site / "reports").resolve()


@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running


def night_page(reports, name):
    return next(reports.glob(f"*/{name}.html"))


@pytest.mark.parametrize("which", ["markup_reports", "demo_reports"])
def test_every_page_draws_offline_and_fits_a_phone(browser, request, which):
    reports, drawn = request.getfixturevalue(which), {}
    assert dead_links(reports) == []
    for path in sorted(reports.rglob("*.html")):
        with opened(browser, path.as_uri(), PHONE) as page:
            if path.name.startswith("evidently"):
                if page.locator("#evidently").count():  # absent with nothing new to compare
                    page.locator(".js-plotly-plot").first.wait_for()
                continue
            page.evaluate("document.querySelectorAll('details').forEach((d) => (d.open = true))")
            draw_every_chart(page)
            charts = page.evaluate(CHARTS)
            assert charts == [[True, True]] * len(charts), path.name
            assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
            drawn[path.stem] = len(charts)
    of_wells = min(drawn[path.stem] for path in reports.glob("wells/*.html"))
    assert of_wells >= 1
    assert min(drawn["index"] + of_wells, drawn["validation"], drawn["models"]) >= 3


def test_names_that_hold_markup_are_shown_as_text(browser, markup_reports):
    in_charts = {"index": [BAND, STEEL], "validation": [SENSOR], "models": [SENSOR, STEEL]}
    for name, labels in in_charts.items():
        with opened(browser, night_page(markup_reports, name).as_uri()) as page:
            draw_every_chart(page)
            drawn = page.locator(".plot text").all_text_contents()
            assert set(labels) <= {text.strip() for text in drawn}
            assert page.locator("img, b, i, u, .plot a").count() == 0
            for text in (SENSOR, CIRCUIT, STUDY, "<h1>Works</h1>", "<b>A lab</b>"):
                assert text in page.inner_text("body")


def test_the_validation_page_leads_with_the_file_and_line(markup_reports):
    text = Page(night_page(markup_reports, "validation")).text
    lead = text[text.index("What needs attention") : text.index("Readings and flags")]
    assert "inbox/<i>broken-log.csv" in lead
    assert f"{SENSOR}: impossible 1 reading on 28 Feb 2025 18:00 was set aside:" in lead
    assert f"inbox/<b>log.csv, line {70 * 24 - 30 + 2}" in lead
    results = [json.loads(path.read_bytes()) for path in markup_reports.glob("*/gx-*.json")]
    (of_circuit,) = (each["results"] for each in results if each["subject"] == CIRCUIT)
    assert {result["success"] for result in of_circuit} == {True, False}


def test_printing_draws_the_charts_that_were_never_in_view(browser, markup_reports):
    with opened(browser, night_page(markup_reports, "models").as_uri()) as page:
        assert [False, False] in page.evaluate(CHARTS)
        page.evaluate(f"addEventListener('beforeprint', () => (window.printed = {CHARTS}))")
        page.pdf(format="A4")
        assert {tuple(chart) for chart in page.evaluate("printed")} == {(True, True)}


@pytest.fixture
def cleaned(browser, tmp_path):
    """Opens the chart of two years of a circuit that was cleaned ten days ago."""
    site = site_of(circuits={"loop": LOOP | {"cleanings": [NIGHT - timedelta(10)]}})
    night = NightReport(NIGHT, "ok", outlooks={"loop": outlook([2] * 700, [3] * 300, [4] * 7)})
    with opened(browser, write_night(site, Layout(tmp_path), night).as_uri()) as page:
        draw_every_chart(page)
        page.locator(".plot").scroll_into_view_if_needed()
        yield page


def test_a_tooltip_has_its_days_interval_and_no_other_days_cleaning(cleaned):
    def tooltip(age):
        across = cleaned.eval_on_selector(
            ".plot", "(plot, day) => plot._fullLayout.xaxis.d2p(day)", str(NIGHT - timedelta(age))
        )
        area = cleaned.locator(".nsewdrag").bounding_box()
        cleaned.mouse.move(area["x"] + across, area["y"] + 50)
        tip = cleaned.locator(".hoverlayer", has_text=words.day(NIGHT - timedelta(age)))
        return tip.text_content()

    cleaned.click("text=1 year")
    assert "Cleaning" in tooltip(10)
    assert "Cleaning" not in tooltip(8) + tooltip(12)
    assert "Estimated: 3.00 mpy (90%: 2.40 to 3.75)" in tooltip(1) and "Forecast" not in tooltip(1)


def test_the_range_button_follows_a_zoom_and_a_double_click(cleaned):
    span = "document.querySelector('.plot').layout.xaxis.range.join()"
    cleaned.click("text=30 days")
    month, area = cleaned.evaluate(span), cleaned.locator(".nsewdrag").bounding_box()
    cleaned.mouse.move(area["x"] + 100, area["y"] + 50)
    cleaned.mouse.down()
    cleaned.mouse.move(area["x"] + 400, area["y"] + 52, steps=4)
    cleaned.mouse.up()
    cleaned.locator("[aria-pressed=true]").wait_for(state="detached")
    # A busy machine must not turn the double click into two single ones.
    cleaned.eval_on_selector(".plot", "(plot) => (plot._context.doubleClickDelay = 60000)")
    cleaned.mouse.dblclick(area["x"] + 200, area["y"] + 50)
    assert cleaned.inner_text("[aria-pressed=true]") == "30 days"
    cleaned.wait_for_function(f"{span} === {month!r}")


def test_after_printing_a_chart_has_the_screens_width_again(cleaned):
    width = "document.querySelector('.plot').layout.width"
    before = cleaned.evaluate(width)
    cleaned.evaluate(f"addEventListener('beforeprint', () => (window.paper = {width}))")
    cleaned.pdf(format="A4")
    assert cleaned.evaluate("paper") < before
    cleaned.wait_for_function(f"{width} === {before}")


def test_a_phones_first_screen_has_the_four_answers(browser, demo_reports):
    with opened(browser, (demo_reports / "index.html").as_uri(), PHONE) as page:
        last = page.locator(".answer").nth(3).bounding_box()
        assert last["y"] + last["height"] <= PHONE["height"]


def test_other_nights_are_a_click_away_and_an_old_page_says_so(browser, tmp_path):
    layout = Layout(tmp_path / "site")
    for age in (1, 0):
        write_night(site_of(), layout, NightReport(NIGHT - timedelta(age), "ok"))
    moved = shutil.move(layout.reports, tmp_path / "moved")
    with opened(browser, (moved / "index.html").as_uri()) as page:
        assert page.is_hidden("#age")
        with page.expect_navigation(url="**/2025-02-28/index.html"):
            page.select_option("#night", "2025-02-28")
        assert "This is an earlier night" in page.inner_text("#age")
        page.clock.set_fixed_time(page.evaluate("Date.now()") / 1000 + 3 * 86_400)
        with page.expect_navigation():
            page.click("#age a")
        assert "No report has been written for 3 days" in page.inner_text("#age")


def test_the_served_morning_page_draws_and_offers_its_tables(browser, site_copy):
    with serving(site_copy) as url, opened(browser, f"{url}/reports", within=url) as page:
        draw_every_chart(page)
        assert page.evaluate(CHARTS)[0] == [True, True]
        page.click("#primary summary")
        with page.expect_download() as download:
            page.click("#primary .download")
        with download.value.path().open(encoding="utf-8-sig", newline="") as file:
            rows = list(csv.DictReader(file))
    assert {row["Basis"] for row in rows} == {"measured", "estimated", "forecast"}
    assert {row["Data"] for row in rows} == {"simulated"}
