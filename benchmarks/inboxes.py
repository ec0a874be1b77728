"""A site's inbox as a first run would store it, for benchmarks and tests."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from corrocast.config.site import Site
from corrocast.domain.readings import Readings
from corrocast.domain.specimens import LabRows
from corrocast.records.screening import Delivery
from corrocast.sources.stored import load_lab_rows, load_readings
from corrocast.sources.trial import trial_ingest
from corrocast.storage.layout import Layout
from tests.support.sites import yesterday


@dataclass(frozen=True)
class Inbox:
    deliveries: list[Delivery]
    readings: dict[str, dict[str, Readings]]  # These are by circuit, and then by sensor.
    lab_rows: dict[str, LabRows]


def survey(site: Site, root: Path) -> Inbox:
    with trial_ingest(site, Layout(root)) as (scratch, deliveries):
        return Inbox(
            deliveries,
            {name: load_readings(site, scratch, name) for name in site.circuits},
            {name: load_lab_rows(site, scratch, name) for name in site.studies},
        )


def hold_back_last_day(site: Path) -> Callable[[], None]:
    """Takes yesterday out of the simulated exports, and gives the call that delivers it."""
    held = {}
    for path in site.glob("inbox/*/simulated.csv"):
        rows = pd.read_csv(path)
        last = rows["time"] >= str(yesterday())
        rows[~last].to_csv(path, index=False)
        held[path.with_name("next.csv")] = rows[last]

    def deliver() -> None:
        for path, rows in held.items():
            rows.to_csv(path, index=False)

    return deliver
