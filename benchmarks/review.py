"""Opening a finding's chart in a long, dense history, and the validation page of a large site.

The data is simulated. Each time is Chromium's, from the request until the page has been painted.
"""

import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from datetime import UTC, date, datetime, timedelta
from multiprocessing import get_context
from pathlib import Path
from statistics import median
from urllib.parse import urlencode

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.figures import Figure, show
from corrocast.config.site import load_site
from corrocast.expectations.validation import validate
from corrocast.records.screening import Finding, Screening
from corrocast.reports.finding_tables import address
from corrocast.reports.night_pages import NightReport, write_night
from corrocast.sources.inbox import ingest
from corrocast.storage.layout import Layout
from tests.support.browser import DESKTOP, chromium
from tests.support.commands import serving
from tests.support.nights import LOOP, NIGHT, site_of

SENSORS = [f"s{number}" for number in range(9)]
LAST_YEAR, REPEATS, CIRCUITS, FINDINGS_EACH = 2024, 5, 100, 500
SITE = """
name = "Simulated"
timezone = "UTC"
[sources.historian]
files = "inbox/*.parquet"
time = "time"
simulated = true
[circuits.loop]
sources = ["historian"]
probe = {{ unit = "mpy" }}
exclude = [{{ sensor = "s8", from = {excluded}, reason = "Out of service" }}]
[circuits.loop.sensors]
"""
PAINTED = "new Promise((r) => requestAnimationFrame(() => setTimeout(() => r(performance.now()))))"


def _write_year(root: Path, year: int) -> None:
    """Each sensor has about 25 spikes and 25 statuses a year, and the first sticks for a week."""
    rng = np.random.default_rng(1000 + year)
    stamps = np.arange(f"{year}", f"{year + 1}", dtype="datetime64[m]")
    columns = {}
    for place, key in enumerate([*SENSORS, "rate"]):
        days = stamps.astype(float) / 1440 + place
        values = (
            20 + np.sin(2 * np.pi * days) + 2 * np.sin(days / 9) + rng.normal(0, 0.2, len(days))
        )
        values[rng.integers(len(days), size=25)] *= 5
        values[rng.integers(len(days), size=25)] = -9999
        columns[key] = values.round(3)
    columns["s0"][200_000:210_000] = columns["s0"][199_999]
    table = pa.table({"time": stamps.astype("datetime64[s]"), **columns})
    pq.write_table(table, root / "inbox" / f"{year}.parquet")


def _screened(root: Path, years: int) -> list[Finding]:
    (root / "inbox").mkdir()
    excluded = date(LAST_YEAR, 12, 31) - timedelta(round(years * 365 / 2))
    sensors = "".join(f"{key} = {{}}\n" for key in SENSORS)
    (root / "site.toml").write_text(SITE.format(excluded=excluded) + sensors)
    for year in range(LAST_YEAR - years + 1, LAST_YEAR + 1):
        _write_year(root, year)
    site, layout = load_site(root), Layout(root)
    return validate(site, layout, "loop", date(LAST_YEAR, 12, 31), ingest(site, layout)).findings


def _opening(page, url: str) -> float:
    page.goto("about:blank")
    assert page.goto(url).ok, url
    return page.evaluate(PAINTED) / 1000


def _charts(browser, years: int) -> list[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder).resolve()
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:  # Its memory is then returned.
            findings = pool.submit(_screened, root, years).result()
        by_flag = {found.flag: address("loop", found) for found in findings}
        views = {
            "a spike": by_flag["spike"],
            "a week stuck": by_flag["stuck"],
            "60 days, read whole": by_flag["spike"] | {"from": "2024-03-31", "to": "2024-05-30"},
            "an exclusion of half the history": by_flag["excluded"],
        }
        with serving(root) as url, browser.new_context(viewport=DESKTOP) as context:
            page, figures = context.new_page(), []
            links = {name: f"{url}/review/?{urlencode(query)}" for name, query in views.items()}
            size = f"{years} years of minutes, 10 tags, {len(findings):,} findings"
            first = _opening(page, links["a spike"])
            figures.append(Figure("Finding's chart, the service's first (s)", first, None, 1, size))
            for name, link in links.items():
                seconds = median(_opening(page, link) for _ in range(REPEATS))
                figures.append(Figure(f"Finding's chart, {name} (s)", seconds, None, 1, size))
    return figures


def _crowded(name: str) -> Screening:
    findings = []
    for age in range(FINDINGS_EACH):
        at = datetime(2025, 3, 1, tzinfo=UTC) - timedelta(age, 60 * int(name[1:]))
        told = {"file": f"inbox/{name}/{at:%Y-%m}.csv", "line": age, "detail": f"read {age}.{name}"}
        when = {"start": at, "end": at + timedelta(hours=age % 9), "count": 1 + age % 9}
        findings.append(Finding(sensor="ph", flag="spike", kept=False, **when, **told))
    return Screening(
        subject=name, fingerprint="", tallies={}, findings=findings, alerts=[], expectations=[]
    )


def _page(browser) -> list[Figure]:
    names = [f"c{number}" for number in range(CIRCUITS)]
    night = NightReport(NIGHT, "ok", screenings={name: _crowded(name) for name in names})
    size = f"{CIRCUITS} circuits, {CIRCUITS * FINDINGS_EACH:,} findings"
    with tempfile.TemporaryDirectory() as folder, browser.new_context(viewport=DESKTOP) as context:
        site, page = site_of(True, circuits=dict.fromkeys(names, LOOP)), context.new_page()
        path = write_night(site, Layout(Path(folder)), night).with_name("validation.html")
        opening = median(_opening(page, path.as_uri()) for _ in range(REPEATS))
        start = time.perf_counter()
        page.fill("[name=search]", "c42 2024-06")
        page.evaluate(PAINTED)
        search, megabytes = time.perf_counter() - start, path.stat().st_size / 1e6
    return [
        Figure("Validation page, opening (s)", opening, detail=f"{size}, {megabytes:.1f} MB"),
        Figure("Validation page, a search (s)", search, detail=size),
    ]


def measure(years: int = 10) -> list[Figure]:
    with chromium() as browser:
        return [*_charts(browser, years), *_page(browser)]


if __name__ == "__main__":
    show(measure(*map(int, sys.argv[1:])))
