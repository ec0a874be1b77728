"""Nights put together from the domain's types, and a reader of the pages that they give."""

from datetime import date, timedelta
from html.parser import HTMLParser
from urllib.parse import unquote, urlsplit

import numpy as np

from corrocast.config.site import Site
from corrocast.domain.history import History
from corrocast.domain.predictions import Predictions
from corrocast.records.standing import Outlook

NIGHT = date(2025, 3, 1)
LOOP = {
    "sources": ["log"],
    "probe": {"unit": "mpy"},
    "loop": "open",
    "metal": "carbon_steel",
    "sensors": {"ph": {"kind": "ph"}},
}
STUDY = {"sources": ["log"], "rate": {"unit": "mm/y"}, "factors": {"heat": {}}}


def site_of(simulated=False, **tables):
    source = {"files": "inbox/*.csv", "time": "time", "simulated": simulated}
    declared = tables or {"circuits": {"loop": LOOP}}
    return Site(name="Works", timezone="UTC", sources={"log": source}, **declared)


def predictions(rates, first):
    rate = np.array(rates, float)
    days = [first + timedelta(step) for step in range(len(rate))]
    return Predictions(rate, rate, 0.8 * rate, 1.25 * rate, [[] for _ in days], days)


def outlook(measured, estimated=None, forecast=None, until=NIGHT):
    daily = np.array(measured, float)[:, None]
    hourly = np.repeat(daily[:, None], 24, axis=1)
    return Outlook(
        History(until - timedelta(len(daily) - 1), {"rate": "mpy"}, daily, hourly),
        estimated and predictions(estimated, until - timedelta(len(estimated) - 1)),
        forecast and predictions(forecast, until + timedelta(1)),
    )


class Page(HTMLParser):
    def __init__(self, source):
        """Takes a file, or the text of a served page."""
        super().__init__()
        self.live_links = []
        self.links, self.ids, self.tags, self._texts = [], set(), [], []
        self.feed(source if isinstance(source, str) else source.read_text(encoding="utf-8"))
        self.text = " ".join("".join(self._texts).split())

    def handle_starttag(self, tag, attributes):
        named = dict(attributes)
        self.tags.append(tag)
        self.ids.add(named.get("id"))
        if "live" not in (named.get("class") or "").split():  # These show only when served.
            self.links += [named[key] for key in ("href", "src") if key in named]
        elif "href" in named:
            self.live_links.append(named["href"])

    def handle_data(self, data):
        if self.lasttag != "script":
            self._texts.append(data)


def dead_links(reports):
    """Anything that does not lead, relatively, to a file and anchor in the reports folder."""
    pages = {path: Page(path) for path in reports.rglob("*.html")}
    dead = []
    for path, page in pages.items():
        for link in map(urlsplit, page.links):
            target = (path.parent / unquote(link.path)).resolve() if link.path else path
            inside = not (link.scheme or link.netloc) and target.is_relative_to(reports)
            found = inside and target.is_file()
            if link.scheme != "data" and not (
                found and (not link.fragment or link.fragment in pages[target].ids)
            ):
                dead.append(f"{path.relative_to(reports)}: {link.geturl()}")
    return dead
