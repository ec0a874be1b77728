"""Writes invented exports, and drafts a site from them."""

import csv
import tomllib
from datetime import datetime, timedelta

import numpy as np

from benchmarks.inboxes import survey
from corrocast.config.placeholders import NO_VALUE, with_stand_ins
from corrocast.config.schema import SCHEMA_FILE, SCHEMA_LINE
from corrocast.sources.drafting.new_site import draft_site
from tests.support.schema import schema_faults


def moments(count=24, start="2026-03-14", hours=1):
    return [datetime.fromisoformat(start) + timedelta(hours=hours * n) for n in range(count)]


def noise(level, count=24, seed=0):
    """Each level has numbers of its own, so that no two columns are in proportion."""
    random = np.random.default_rng([seed, int(level * 1000)])
    return np.round(level * random.uniform(0.9, 1.1, count), 3).tolist()


def write_rows(path, header, rows, title=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", newline="") as file:
        file.write(title)
        csv.writer(file).writerows([header, *rows])
    return path


def write_columns(path, columns, title=""):
    return write_rows(path, columns, zip(*columns.values(), strict=True), title)


def export(path, seed=0, start="2026-03-14", hours=1, title="", **levels):
    levels = levels or {"pH": 7.5, "Corrosion (mpy)": 2}
    columns = {name: noise(level, seed=seed) for name, level in levels.items()}
    return write_columns(path, {"Time": moments(24, start, hours)} | columns, title)


class Drafted:
    def __init__(self, root, *data, zone="UTC"):
        self.root = root / "site"
        drafted = draft_site(self.root, list(data), zone)
        self.site, self.placeholders = drafted.site, drafted.placeholders
        self.text = (self.root / "site.toml").read_text()
        self.table = tomllib.loads(self.text)
        assert self.text.startswith(SCHEMA_LINE) and (self.root / SCHEMA_FILE).is_file()
        faults = schema_faults(with_stand_ins(self.table))
        assert [fault for fault in faults if NO_VALUE not in fault] == [], faults

    def read(self):
        found = survey(self.site, self.root)
        assert {delivery.outcome for delivery in found.deliveries} == {"stored"}
        return found

    def counts(self):
        """Gives each circuit's number of readings by key."""
        return {
            name: {key: len(set(found.time)) for key, found in readings.items()}
            for name, readings in self.read().readings.items()
        }
