"""The pages of rulings, over HTTP and in a browser up to the effect on the next run."""

import os
import re
from functools import partial
from html import unescape
from types import SimpleNamespace
from urllib.parse import urlencode

import numpy as np
import pytest

import corrocast
from corrocast.storage.runs import holding
from tests.support.browser import DESKTOP, PHONE, chromium, opened
from tests.support.commands import answer, serving
from tests.support.nights import dead_links
from tests.support.screening import Plant, day, hourly, lively
from tests.support.service import InProcess
from tests.support.verdicts import at

MARKUP, KEY, DAYS = '<img src=x onerror="fail()"> {{ 7 * 7 }} & co', "a key", 25
WIDTHS = {"desktop": DESKTOP, "phone": PHONE}
CIRCUIT = """
[sources.{0}]
files = "inbox/{0}/*.csv"
time = "time"
simulated = true

[circuits.{0}]
sources = ["{0}"]
probe = {{ unit = "mpy" }}
limit = 5
sensors.salt = {{ kind = "conductivity", unit = "uS/cm" }}
sensors.level = {{}}
sensors.{0}_load = {{}}
"""


@pytest.fixture
def client(tmp_path):
    return InProcess(Plant(tmp_path).layout)


def test_a_link_fills_the_form_in_and_its_text_stays_text(client):
    link = {"kind": "trust", "circuit": "loop", "sensor": MARKUP, "to": "2025-03-02"}
    page = client.get("/rulings/new", params=link | {"from": "2025-03-01T09:00:30Z", "alert": ""})
    filled = dict(re.findall(r'name="(\w+)" value="([^"]+)"', page.text))
    assert filled == {"kind": "trust", "from": "2025-03-01", "start_time": "10:00:30"} | {
        "start_exact": "2025-03-01T10:00:30+01:00",
        "to": "2025-03-02",
    }
    assert "<img" not in page.text and "{{ 7 * 7 }} &amp; co (unknown)" in page.text
    for kind in ("exclude", "cleaning", "unit", "withdraw", "ack"):
        assert client.get("/rulings/new", params=link | {"kind": kind}).status_code == 200
    for wrong in ({"kind": "erase"}, {"from": "soon"}, {"alert": "first"}):
        assert client.get("/rulings/new", params=wrong).status_code == 422
    assert client.get(f"/rulings/alerts/{10**30}").status_code == 204


@pytest.mark.parametrize(
    "moment", ["2025-03-01T10:00:30.250000+01:00", "2025-10-26T02:30:00+01:00"]
)
def test_a_form_rules_on_the_very_reading_that_its_link_named(client, tmp_path, moment):
    """Its fields show no part of a second, nor which pass of an hour that the clocks repeat."""
    link = {"kind": "trust", "circuit": "loop", "from": moment, "to": moment}
    page = client.get("/rulings/new", params=link).text
    tab = unescape(re.findall(r'href="(new\?[^"]*kind=exclude)"', page)[0])
    form = dict(re.findall(r'name="(\w+)" value="([^"]+)"', client.get(f"/rulings/{tab}").text))
    form |= {"circuit": "loop", "by": "Ana", "note": "A spike"}
    client.post("/rulings/new", data=form)
    client.post("/rulings/new", data=form | {"end_time": "11:00"})
    changed, kept = corrocast.open_site(tmp_path).rulings()
    assert (kept["from"], kept["to"]) == (moment, moment)
    assert (changed["from"], changed["to"]) == (moment, f"{moment[:10]}T11:00:00+01:00")


def test_a_refused_form_keeps_what_was_typed_and_records_nothing(client):
    form = {"circuit": "loop", "from": "2025-03-02", "by": "Ana", "note": MARKUP}
    refused = client.post("/rulings/new", data=form | {"to": "2025-03-01"})
    assert refused.status_code == 422 and "ends before it begins" in refused.text
    assert "&lt;img src=x" in refused.text and 'value="Ana"' in refused.text
    missing = client.post("/rulings/new", data=form | {"kind": "withdraw", "file": "../x"})
    assert missing.status_code == 422 and "Nothing is stored" in missing.text
    elsewhere = {"sec-fetch-site": "cross-site"}
    assert client.post("/rulings/new", data=form, headers=elsewhere).status_code == 403
    assert "Nobody has made" in client.get("/rulings").text
    assert "Ruling 1 is on record" in client.post("/rulings/new", data=form).text
    assert client.post("/rulings/1/undo", data=form, headers=elsewhere).status_code == 403
    assert "Ruling 1 is undone" in client.post("/rulings/1/undo", data=form).text
    assert "already undone" in client.post("/rulings/1/undo", data=form).text


def troubled_plant(root):
    """Each width has a circuit, with something for each kind of ruling to settle."""
    site = 'name = "Works"\ntimezone = "UTC"\n' + "".join(map(CIRCUIT.format, WIDTHS))
    plant, hours = Plant(root, "", site), at(DAYS)
    rate, salt, level = lively(hours, 2, 0.03), lively(hours, 2000), lively(hours, 50, seed=1)
    rate[at(8) :] *= 1 + 0.9 * np.exp(-np.arange(hours - at(8)) / 24)
    rate[at(22) :] *= 4
    salt[at(15) + 9 :] /= 1000
    level[at(18) :] = 50
    for name in WIDTHS:
        series = {"rate": rate, "salt": salt, "level": level, f"{name}_load": lively(hours)}
        plant.deliver("all", {key: hourly(v.round(4)) for key, v in series.items()}, source=name)
        plant.deliver("wrong", {f"{name}_load": hourly(lively(at(3), 10))}, source=name)
    return plant


class Person:
    def __init__(self, page, url, name):
        self.page, self.url, self.name = page, url, name

    def look(self, title):
        assert self.page.evaluate("document.documentElement.scrollWidth <= innerWidth"), title
        assert self.page.locator("img").count() == 0
        if folder := os.environ.get("CORROCAST_SCREENSHOTS"):
            self.page.screenshot(path=f"{folder}/{self.name}-{title}.png", full_page=True)

    def sign(self, title):
        self.page.get_by_label("Your name").first.fill(f"Zoë on a {self.name}")
        self.page.get_by_label("Why").first.fill(MARKUP)
        self.look(title)
        self.page.locator("form button").first.click()
        assert "is on record" in self.page.get_by_role("status").inner_text()

    def follow(self, kind, **link):
        self.page.goto(f"{self.url}/rulings/new?{urlencode({'kind': kind, **link})}")

    def alert(self, heading="{} corrosion"):
        self.page.goto(f"{self.url}/reports/", wait_until="networkidle")
        for folded in self.page.locator("summary", has_text=" more data alert").all():
            folded.click()
        return self.page.locator(".items > li", has_text=heading.format(self.name))

    def rule(self, layout):
        page, name = self.page, self.name
        self.alert().get_by_role("link", name="Acknowledge").click()
        self.sign("ack")
        page.get_by_role("link", name="Exclude a period").click()
        page.get_by_label("Circuit").select_option(name)
        page.locator("[name=sensor]").select_option(f"{name}_load")
        for field in ("from", "to"):
            page.locator(f"[name={field}]").fill(str(day(5)))
        self.sign("exclude")
        self.follow("exclude", circuit=name, sensor="level", **{"from": f"{day(18)}T00:00:00Z"})
        page.get_by_role("link", name="Trust", exact=True).click()
        self.sign("trust")
        self.follow("cleaning", circuit=name, **{"from": f"{day(8)}T00:00"})
        self.sign("cleaning")
        self.alert("{}/salt").get_by_role("link", name="Settle the unit").click()
        assert page.get_by_label("Unit from then on").input_value() == "mS/cm"
        self.sign("unit")
        with holding(layout):  # A run is under way.
            self.alert("inbox/{}/wrong").get_by_role("link", name="Withdraw the file").click()
            self.sign("withdraw")
        self.look("list")
        self.alert().get_by_text(f"Acknowledged by Zoë on a {name}").wait_for()
        assert MARKUP in self.page.locator("main").inner_text()
        self.look("morning")

    def undo_all(self):
        self.alert()
        self.page.get_by_role("link", name="Rulings").click()
        own = self.page.locator("li:has(details)", has_text=f"Zoë on a {self.name}")
        for _ in range(6):
            own.first.get_by_text("Undo", exact=True).click()
            own.first.get_by_label("Your name").fill("Bo")
            own.first.get_by_label("Why").fill("A trial")
            self.look("undo")
            own.first.get_by_role("button").click()
            self.page.get_by_text("is undone").wait_for()
        assert own.count() == 0


def effects(plant, name):
    """Says of each kind of ruling whether the last run shows its effect."""
    site = corrocast.open_site(plant.root)
    daily, flags, status = site.daily(name), site.flags(name), site.status()
    alerts = {(alert["subject"], alert["cause"]): alert for alert in status["alerts"]}
    assert status["assets"][name]["verdict"] == "over"
    return {
        "exclude": bool(np.isnan(daily[f"{name}_load"].iloc[5])),
        "trust": (f"{name}/level", "faulty") not in alerts and daily["level"].iloc[-1] == 50,
        "cleaning": "cleaning" in set(flags["flag"]),
        "unit": (f"{name}/salt", "unit_change") not in alerts and daily["salt"].iloc[-1] > 1900,
        "withdraw": daily[f"{name}_load"].iloc[1] > 90,
        "ack": alerts[name, "limit"]["acknowledged"] is not None,
    }


@pytest.mark.acceptance
def test_each_kind_of_ruling_from_the_click_to_the_next_run_and_back(tmp_path):
    plant = troubled_plant(tmp_path)
    declared = (tmp_path / "site.toml").read_bytes()

    def run(ruled):
        answer("run", "--site", tmp_path, "--as-of", day(DAYS - 1))
        for name in WIDTHS:
            found = effects(plant, name)
            assert found == dict.fromkeys(found, ruled), name

    run(ruled=False)
    with chromium() as browser, serving(tmp_path, env={"CORROCAST_API_KEY": KEY}) as url:
        key = {"username": "anyone", "password": KEY}
        keyed = SimpleNamespace(new_context=partial(browser.new_context, http_credentials=key))
        for name, viewport in WIDTHS.items():
            with opened(keyed, f"{url}/rulings/", viewport, url) as page:
                Person(page, url, name).rule(plant.layout)
        run(ruled=True)
        with opened(browser, (plant.layout.reports / "index.html").as_uri()) as page:
            assert page.get_by_text("Acknowledged by Zoë").count() == 2
            assert page.locator(".live").count() > page.locator(".live:visible").count() == 0
        assert dead_links(plant.layout.reports) == []
        for name, viewport in WIDTHS.items():
            with opened(keyed, f"{url}/rulings/", viewport, url) as page:
                Person(page, url, name).undo_all()
    run(ruled=False)
    assert (tmp_path / "site.toml").read_bytes() == declared
