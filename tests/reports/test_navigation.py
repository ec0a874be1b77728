"""Every page leads to every other, the worst comes first, and tables keep their addresses."""

import csv
import re
from dataclasses import replace
from datetime import timedelta
from urllib.parse import urldefrag, urljoin

import pytest

from corrocast.api.months import report
from corrocast.config.site import load_site
from corrocast.domain.alerts import Alert
from corrocast.reports.advice import with_advice
from corrocast.reports.archive import prune
from corrocast.reports.failure import write_failure
from corrocast.reports.later import show_later_verdicts
from corrocast.reports.night_pages import NightReport, write_night
from corrocast.sources.inbox import ingest
from corrocast.storage.layout import Layout, slug
from tests.support.mornings import hundred_assets, plant
from tests.support.nights import NIGHT, Page, dead_links
from tests.support.review import DAYS, faulty_plant
from tests.support.screening import day
from tests.support.service import InProcess, new_site

SAVED = ["Morning", "Wells", "Validation", "Models", "Drift", "Nights", "Months", "Tables"]
LIVE = ["Ask", "Rulings", "API"]
BROWSER = {"accept": "text/html,*/*"}


@pytest.fixture
def layout(tmp_path):
    return Layout(tmp_path.resolve())


def write(layout, site, night, newest=True):
    return write_night(site, layout, night, newest)


def tabs(html):
    bar = html.partition('<nav aria-label="Pages">')[2].partition("</nav>")[0]
    return re.findall(r">(\w+)</a>", bar)


def rows(layout, name):
    with (layout.reports / "latest" / name).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    layout = Layout(tmp_path_factory.mktemp("large").resolve())
    write(layout, *hundred_assets())
    return layout


def test_every_saved_page_has_the_same_navigation_and_no_dead_link(large):
    pages = large.reports.rglob("*.html")
    assert {tuple(tabs(path.read_text())) for path in pages} == {(*SAVED, *LIVE)}
    assert dead_links(large.reports) == []


def test_a_hundred_assets_lead_with_the_worst_and_hide_none(large):
    path = large.reports / "index.html"
    page = Page(path)
    answer = page.text.partition("too fast?")[2].partition("Can I trust")[0]
    assert re.findall(r"((?:tower|well) \d+):", answer) == ["tower 59", "well 39", "tower 58"]
    assert "58 more circuits: 9 over the limit, 49 OK" in answer
    assert "39 more wells: 12 over the limit, 27 inspect" in answer
    listed = page.text.partition("Circuits, worst first")[2]
    assert re.findall(r"tower (\d+)", listed) == [str(n) for n in range(59, -1, -1)]
    assert {f"{NIGHT}/circuit-{slug(f'tower {n}')}.html" for n in range(60)} <= set(page.links)
    assert "figure" not in page.tags and path.stat().st_size < 150_000


def test_the_worst_kind_of_alert_leads_and_each_links_to_its_details(layout):
    site, night = plant({"calm": 2, "hot": 9}, [0.9])
    stale = with_advice(Alert("data", "calm/ph", "stale", NIGHT, "It is silent."), site, NIGHT)
    html = write(layout, site, replace(night, alerts=[stale, *night.alerts])).read_text()
    named = re.findall(r'<strong><a href="([^"]+)">([^<]+)</a>', html)
    assert named == [
        ("#hot", "hot"),
        (f"../wells/{slug('well 0')}.html", "well 0"),
        ("validation.html#calm", "calm/ph"),
    ]
    assert html.count("What to do.") == 3
    assert html.index('id="hot"') < html.index('id="calm"')
    assert not re.search("champion|skill|fold|baseline", Page(layout.reports / "index.html").text)


def test_the_list_of_nights_has_headings_and_tells_of_corrosion_failures_and_gaps(layout):
    write(layout, *plant({"a": 9}, as_of=NIGHT - timedelta(4)))
    site, night = plant({"a": 2}, as_of=NIGHT - timedelta(1))
    write(layout, site, night)
    write_failure(site, layout, NIGHT, ["run: it was killed"], [])
    text = Page(layout.reports / "nights.html").text
    told = ["Corroding too fast?", "Not assessed Failed", "No Succeeded", "No report for 2 nights"]
    places = [text.index(words) for words in (*told, "Yes: a With warnings")]
    assert places == sorted(places)
    assert dead_links(layout.reports) == []


def test_a_table_keeps_its_address_and_its_asset_whatever_their_order(layout):
    def by_address():
        files = (path.name for path in layout.reports.glob("latest/morning-*rates*.csv"))
        return {name: rows(layout, name)[0]["Rate (mpy)"] for name in files}

    first = {"A-1": 2, "A.1": 3, "冷却": 4, "循环": 4.5, "plain": 1}
    write(layout, *plant(first, as_of=NIGHT - timedelta(1)))
    before = by_address()
    write(layout, *plant({name: 10 - rate for name, rate in first.items()}))
    prune(layout, 1, NIGHT)
    assert len(before) == 5 and before["morning-plain-rates.csv"] == "1"
    assert by_address() == {name: f"{10 - float(rate):g}" for name, rate in before.items()}
    after = by_address()
    write(layout, *plant(first, as_of=NIGHT - timedelta(5)), newest=False)
    assert by_address() == after


def test_a_table_that_a_night_lacks_keeps_its_headings_and_no_old_row(layout):
    write(layout, *plant({"a": 2, "b": 2}, as_of=NIGHT - timedelta(1)))
    write(layout, *plant({"a": 2}))
    assert rows(layout, "morning-b-rates.csv") == []
    assert b"Date,Basis" in (layout.reports / "latest/morning-b-rates.csv").read_bytes()


@pytest.mark.parametrize("later", [0, 1])
def test_a_failed_run_takes_the_all_clear_out_of_the_tables_too(layout, later):
    def verdicts():
        return [(row["Asset"], row["Verdict"]) for row in rows(layout, "site-verdicts.csv")]

    site, night = plant({"calm": 2, "hot": 9}, [0.01])
    write(layout, site, night)
    assert verdicts() == [("hot", "over"), ("well 0", "inspect"), ("calm", "ok")]
    assert rows(layout, "fleet-plan.csv")
    unread = type(site).model_construct(name="Works")
    write_failure(unread, layout, NIGHT + timedelta(later), ["run: a typo"], night.alerts)
    assert verdicts() == [("hot", "over"), ("well 0", "unknown"), ("calm", "unknown")]
    assert rows(layout, "fleet-plan.csv") == [] and dead_links(layout.reports) == []


def test_a_worse_verdict_between_two_nights_reaches_the_table(layout):
    write(layout, *plant({"a": 4, "b": 2}))
    worse = {"verdict": "over", "reason": "It reads 9 mpy.", "action": "Look."}
    show_later_verdicts(layout, {}, {"a": {"verdict": "ok"}, "b": worse})
    found = [
        (row["Asset"], row["Verdict"], row["Data"]) for row in rows(layout, "site-verdicts.csv")
    ]
    assert found == [("b", "over", "simulated"), ("a", "ok", "simulated")]


def test_a_garbage_file_gets_no_advice_that_breaks_the_good_ones(tmp_path):
    works, _ = faulty_plant(tmp_path)
    folder = next(tmp_path.glob("inbox/**/export*")).parent
    for number, garbage in enumerate((b"\0\1\2", b"\x81\x8d\xff\x90" * 9, b"a\0b\1\xff")):
        (folder / f"garbage{number}.csv").write_bytes(garbage)
    causes = [file.cause for file in ingest(works.site, works.layout) if file.cause]
    assert len(causes) == 3
    assert all("encoding" not in cause or "Only if every file" in cause for cause in causes)


def served_dead_links(client, start):
    """Follows every link of every page, but of the endless queries only one of each form."""
    pages, dead, waiting, forms = {}, [], [(start, start)], {}
    while waiting:
        origin, link = waiting.pop()
        address, anchor = urldefrag(link)
        if forms.setdefault(re.sub("=[^&]*", "", address), address) != address:
            continue
        if address not in pages:
            answer = client.get(address, headers=BROWSER)
            is_page = "html" in answer.headers["content-type"]
            page = Page(answer.text if is_page else "")
            pages[address] = page if answer.status_code == 200 else None
            if is_page and "evidently" not in address:
                assert tabs(answer.text)[-3:] == LIVE, address
            links = (urljoin(str(answer.url), to) for to in page.links + page.live_links)
            waiting += [(address, to) for to in links if not to.startswith("data:")]
        if not pages[address] or (anchor and anchor not in pages[address].ids):
            dead.append(f"{origin}: {link}")
    return dead, set(pages)


def test_no_link_of_any_served_page_is_broken(tmp_path):
    works, _ = faulty_plant(tmp_path)
    report(works.site, works.layout, month := f"{day(DAYS - 40):%Y-%m}", None)
    dead, seen = served_dead_links(InProcess(works.layout), "http://127.0.0.1/reports/")
    assert dead == []
    for path in ("", "ask", "rulings/", f"reports/month-{month}.html", "reports/tables.html"):
        assert f"http://127.0.0.1/{path}" in seen


def test_a_missing_night_is_a_page_that_leads_on(tmp_path):
    layout = new_site(tmp_path)
    client = InProcess(layout)
    first = client.get("/reports/", headers=BROWSER)
    assert "No night has run yet" in first.text and tabs(first.text) == ["Morning", *LIVE]
    write_night(load_site(layout.root), layout, NightReport(NIGHT, "ok"))
    for path in ("2020-01-01/", "2020-01-01/models.html"):
        page = client.get(f"/reports/{path}", headers=BROWSER)
        assert page.status_code == 404 and "No report for the night of 2020-01-01" in page.text
        links = Page(page.text).links
        assert {client.get(page.url.join(to)).status_code for to in links if ":" not in to} == {200}
    assert client.get("/reports/2020-01-01/").json()["error"] == "not_found"


def test_excel_gets_the_latest_tables_with_the_key_as_its_password(tmp_path, monkeypatch):
    monkeypatch.setenv("CORROCAST_API_KEY", "a key")
    layout = new_site(tmp_path)
    write(layout, *plant({"a": 9}))
    client, address = InProcess(layout), "/reports/latest/site-verdicts.csv"
    assert client.get(address).headers["www-authenticate"].startswith("Basic")
    table = client.get(address, auth=("excel", "a key"))
    assert table.headers["content-type"].startswith("text/csv") and ",a,over," in table.text
