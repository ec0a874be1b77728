"""The validation page and a finding's chart, in a real browser at both widths."""

import base64
import csv
from collections import Counter
from dataclasses import replace
from datetime import datetime, timedelta

import pytest

from corrocast.domain.alerts import Alert
from corrocast.records.screening import Delivery, Finding, Screening
from corrocast.reports.night_pages import NightReport, write_night
from corrocast.storage.layout import Layout
from corrocast.storage.screenings import load_flags, load_profiles
from tests.support.browser import DESKTOP, PHONE, chromium, draw_every_chart, opened
from tests.support.commands import serving
from tests.support.nights import LOOP, NIGHT, Page, dead_links, site_of
from tests.support.review import SENSOR, SPIKE, faulty_plant

both_widths = pytest.mark.parametrize("viewport", [DESKTOP, PHONE], ids=["desktop", "phone"])
FINDINGS, CIRCUITS = "[data-name=findings]", [f"c{number}" for number in range(8)]
# This counts the marks at whose place a screenshot has the colour of some mark.
PAINTED = """async ([png, marks]) => {
  const image = await createImageBitmap(new Blob([Uint8Array.from(atob(png), (c) => c.charCodeAt(0))]));
  const canvas = new OffscreenCanvas(image.width, image.height).getContext("2d");
  canvas.drawImage(image, 0, 0);
  const all = [...document.querySelectorAll(marks)];
  const paints = all.flatMap((mark) => [getComputedStyle(mark).fill, getComputedStyle(mark).stroke]);
  const colours = [...new Set(paints)].filter((c) => c.startsWith("rgb")).map((c) => c.match(/\\d+/g));
  return all.filter((mark) => {
    const box = mark.getBoundingClientRect();
    const { data } = canvas.getImageData(box.x + scrollX, box.y + scrollY, box.width + 1, box.height + 1);
    return data.some((_, at) => at % 4 === 0 &&
      colours.some((colour) => [0, 1, 2].every((n) => Math.abs(data[at + n] - colour[n]) < 45)));
  }).length;
}"""  # noqa: E501


def painted(page, marks):
    png = base64.b64encode(page.screenshot(full_page=True)).decode()
    return page.evaluate(PAINTED, [png, marks])


@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture(scope="module")
def faulty(tmp_path_factory):
    return faulty_plant(tmp_path_factory.mktemp("review").resolve())


@pytest.fixture(scope="module")
def url(faulty):
    with serving(faulty[0].root) as served:
        yield served


def chart_of(page, flag):
    page.select_option(f"{FINDINGS} [name=flag]", flag)
    page.click(f"{FINDINGS} tbody a")
    page.wait_for_selector(".readings")
    page.wait_for_load_state()


def period(page):
    return [int(page.get_attribute(".readings", f"data-{end}")) for end in ("start", "end")]


def moved(page, act):
    page.evaluate("window.settled = new Promise((r) => addEventListener('htmx:afterSettle', r)), 0")
    act()
    page.evaluate("settled.then(() => 0)")
    return period(page)


@both_widths
def test_every_mark_of_the_saved_charts_is_drawn(browser, faulty, viewport):
    profiles = load_profiles(faulty[0].layout, "loop").values()
    with opened(browser, faulty[1].as_uri(), viewport) as page:
        draw_every_chart(page)
        page.evaluate(
            """() => { for (const trace of document.querySelectorAll(".scatterlayer .trace"))
              trace.classList.toggle("flagged", trace.__data__[0].trace.mode === "markers") }"""
        )
        expected = sum(len(profile.flagged_time) for profile in profiles)
        assert painted(page, ".flagged .point") == expected > 60
        assert page.locator(f"{FINDINGS} tbody a").count() == 0  # They would lead nowhere.


@both_widths
def test_every_flagged_reading_is_drawn_near_and_far(browser, faulty, url, viewport):
    flagged = list(load_flags(faulty[0].layout, "loop"))
    with opened(browser, f"{url}/reports/2023-04-10/validation.html", viewport, url) as page:
        chart_of(page, "stuck")
        start, end = period(page)
        near = Counter(key for time, key, *_ in flagged if start <= time < end)
        for key, many in near.items():
            assert page.locator(f"[data-sensor='{key}'] .drawing .marks > *").count() == many
        assert painted(page, ".drawing .marks > *") == near.total() > 50
        shapes = page.eval_on_selector_all(".focus .drawing use", "u => u.map(e => e.href.baseVal)")
        assert sorted(shapes) == ["#above", "#above", "#below", "#blank"]
        assert "Bad Input" in page.inner_text("#flagged")
        assert page.evaluate("document.documentElement.scrollWidth") <= viewport["width"]
        assert page.locator("b").count() == 0 and SENSOR in page.inner_text("h1")

        moved(page, lambda: page.click("#fit"))
        assert page.locator(".focus .drawing use").count() == 2
        assert painted(page, ".drawing .marks > *") == near.total()

        moved(page, lambda: page.click("#whole"))
        assert "thinned" in page.inner_text(".readings")
        assert painted(page, ".drawing .marks > *") == len(flagged)  # An outline keeps these few.


@both_widths
def test_a_person_moves_and_zooms_and_points_at_a_reading(browser, url, viewport):
    with opened(browser, f"{url}/reports/2023-04-10/validation.html", viewport, url) as page:
        page.fill(f"{FINDINGS} [name=from]", "2023-04-01")
        chart_of(page, "spike")
        start, end = period(page)
        assert moved(page, lambda: page.click("#earlier"))[1] == pytest.approx(
            (start + end) / 2, abs=60_000
        )
        assert moved(page, lambda: page.click("#usual")) == [start, end]
        page.locator(".focus .drawing").scroll_into_view_if_needed()
        box = page.locator(".focus .drawing").bounding_box()
        page.mouse.move(box["x"] + 0.4 * box["width"], box["y"] + 100)
        page.mouse.down()
        page.mouse.move(box["x"] + 0.6 * box["width"], box["y"] + 100)
        dragged = [start + share * (end - start) for share in (0.4, 0.6)]
        assert moved(page, page.mouse.up) == pytest.approx(dragged, abs=(end - start) / 100)

        page.locator(".focus .drawing .marks circle").hover()
        assert page.inner_text(".focus output") == (
            f"2023-04-02 18:00:00 · 9000 · spike · inbox/plant/export.csv, line {SPIKE + 2}"
        )
        assert page.inner_text("[data-sensor=rate] output").startswith("2023-04-02 18:00:00 · ")
        page.fill(".period [name=from]", "2023-04-02T12:00")
        page.fill(".period [name=to]", "2023-04-03T12:00")
        with page.expect_navigation():
            page.click(".period button")
        assert period(page)[1] - period(page)[0] == 86_400_000
        moved(page, lambda: page.click("[data-sensor=rate] figcaption a"))
        assert page.get_attribute(".focus", "data-sensor") == "rate"


@pytest.fixture(scope="module")
def crowded(tmp_path_factory):
    """Gives a page of 2,400 findings, of which the one fault of the last week is c7's last."""
    layout, screenings = Layout(tmp_path_factory.mktemp("crowded").resolve()), {}
    for name in CIRCUITS:
        findings = []
        for age in range(10, 310):
            at = datetime(2025, 3, 1) - timedelta(0 if (name, age) == ("c7", 309) else age)
            told = {"file": f"{name}.csv", "line": age, "detail": f"read <i>{name}-{age}</i>"}
            flag = "stopped" if age % 2 == 0 else "spike"
            when = {"start": at, "end": at, "kept": False, "count": 1}
            findings.append(Finding(sensor="ph", flag=flag, **when, **told))
        screenings[name] = Screening(
            subject=name, fingerprint="", tallies={}, findings=findings, alerts=[], expectations=[]
        )
    broken = Delivery(source="log", file="inbox/bad.csv", outcome="unreadable", cause="no table")
    files = [Delivery(source="log", file=f"{n}.csv", outcome="known", rows=5) for n in range(60)]
    alert = Alert("data", "log", "unreadable inbox/bad.csv", NIGHT, "inbox/bad.csv has no table")
    alerts, deliveries = [alert, replace(alert, subject="lab")], [*files, broken] * 2
    night = NightReport(NIGHT, "ok", alerts=alerts, deliveries=deliveries, screenings=screenings)
    site = site_of(circuits=dict.fromkeys(CIRCUITS, LOOP))
    return write_night(site, layout, night).with_name("validation.html")


@both_widths
def test_findings_are_filtered_and_searched_on_the_disk(browser, crowded, viewport):
    with opened(browser, crowded.as_uri(), viewport) as page:
        seen, status = page.locator(f"{FINDINGS} td.of-seen"), f"{FINDINGS} [role=status]"
        assert page.inner_text(status) == "2,400 in all"
        assert seen.first.inner_text() == "read <i>c7-309</i>"
        page.fill(f"{FINDINGS} [name=search]", "STOPPED c3-30")
        assert len(seen.all()) == 6
        page.click(f"{FINDINGS} .clear")
        page.select_option(f"{FINDINGS} [name=asset]", "c2")
        page.select_option(f"{FINDINGS} [name=outcome]", "Routine")
        page.fill(f"{FINDINGS} [name=from]", "2025-01-01")
        page.fill(f"{FINDINGS} [name=to]", "2025-02-17")
        page.click(f"{FINDINGS} th.of-from")
        page.reload()
        assert page.inner_text(status) == "24 of 2,400 match"
        listed, on = seen.all_inner_texts(), page.locator(f"{FINDINGS} [data-turn='1']")
        while on.is_enabled():
            on.click()
            listed += seen.all_inner_texts()
        assert listed == [f"read <i>c2-{age}</i>" for age in range(58, 11, -2)]
        assert page.evaluate("document.documentElement.scrollWidth") <= viewport["width"]
        assert page.inner_text("[data-name=files] [role=status]") == "61 in all"
        assert page.locator("[data-name=files] td").first.inner_text() == "inbox/bad.csv"


def test_a_large_site_has_a_page_for_each_circuit_and_names_a_file_once(crowded):
    text = Page(crowded).text
    assert text.count("inbox/bad.csv") == 1
    assert text.partition("Set aside as faulty")[2].split()[0].startswith("c7")
    assert "Validation of c3" in Page(crowded.with_name("validation-c3.html")).text
    assert dead_links(crowded.parent.parent) == []
    with (crowded.parent / "tables/validation-all-findings.csv").open(encoding="utf-8-sig") as file:
        assert len(list(csv.DictReader(file))) == 2400


def test_each_asset_and_source_keeps_a_csv_of_its_own(crowded):
    def rows(name):
        path = crowded.parent / f"tables/validation-{name}.csv"
        return list(csv.reader(path.read_text("utf-8-sig").splitlines()))

    head, first, *others = rows("c3-findings")
    assert head[:4] == ["Column", "Flag", "Kept", "Readings"] and len(others) == 299
    assert (first[0], first[2], first[3]) == ("ph", "false", "1")
    assert rows("log-files")[:2] == [
        ["File", "Outcome", "Rows", "Remarks"],
        ["inbox/bad.csv", "unreadable", "", "no table"],
    ]
