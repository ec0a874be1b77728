"""What a drift check rests on, and its stored result, which a night with nothing new reuses."""

import json
import shutil
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property
from importlib.metadata import distribution
from pathlib import Path

from corrocast import __version__
from corrocast.config.circuit import Circuit
from corrocast.config.site import Site
from corrocast.config.study import Study
from corrocast.domain.alerts import Alert
from corrocast.domain.history import History
from corrocast.domain.specimens import Specimens
from corrocast.records.card import Record
from corrocast.records.drift import Drift
from corrocast.storage.digests import digest
from corrocast.storage.layout import Layout, replacing, slug, write_file
from corrocast.storage.served import served_requests

RECENT_DAYS = 28  # A lab row or a request counts as new for this long.
_EVIDENTLY = distribution("evidently")  # This finds its files without the cost of importing it.
SCRIPT = f"../assets/evidently-{_EVIDENTLY.version}.js"
Requests = Sequence[Mapping[str, object]]


@dataclass(frozen=True)
class DriftInputs:
    subject: str
    declared: Circuit | Study
    simulated: bool
    data: History | Specimens
    arrived: list[date | None]  # Each lab row has its night here while it counts as new.
    requests: Requests
    trained_until: date

    @cached_property
    def fingerprint(self) -> str:
        """Champions stay out of it, since a rerun has newer ones than its night had."""
        data = self.data
        if isinstance(data, History):
            content = digest(data.first_day, data.daily)
        else:
            content = digest(_row_keys(data), data.rate, data.group.tolist(), self.arrived)
        return digest(__version__, SCRIPT, self.declared, self.simulated, content, self.requests)


class StoredDrift(Record):
    fingerprint: str
    drift: Drift
    alerts: list[Alert]
    search_again: list[str]
    page: str
    night: date | None = None  # The workspace holds its snapshot under this night.


def _path(layout: Layout, subject: str) -> Path:
    return layout.monitoring(subject) / "assessment.json"


def stored_at(layout: Layout, subject: str) -> float:
    """Gives the time at which the result was written, or 0 if there is none."""
    return path.stat().st_mtime if (path := _path(layout, subject)).exists() else 0


def load_drift(layout: Layout, subject: str) -> StoredDrift | None:
    path = _path(layout, subject)
    return StoredDrift.model_validate_json(path.read_bytes()) if path.exists() else None


def save_drift(layout: Layout, subject: str, stored: StoredDrift) -> None:
    write_file(_path(layout, subject), stored.model_dump_json())


def publish(layout: Layout, subject: str, as_of: date, stored: StoredDrift) -> None:
    """Evidently's page goes into the night's report. All nights share one copy of its script."""
    write_file(layout.report(as_of) / f"evidently-{slug(subject)}.html", stored.page)
    if not (script := (layout.report(as_of) / SCRIPT).resolve()).exists():
        with replacing(script) as scratch:
            installed = _EVIDENTLY.locate_file("evidently/nbextension/static/index.js")
            shutil.copyfile(str(installed), scratch)


def _row_keys(specimens: Specimens) -> list[str]:
    """A row is known by its factors and replicate number, so a corrected rate is no new row."""
    columns = [specimens.factors[key].tolist() for key in sorted(specimens.factors)]
    replicates: Counter[str] = Counter()
    keys = []
    for condition in map(repr, zip(*columns, strict=True)):
        replicates[condition] += 1
        keys.append(digest(condition, replicates[condition])[:16])
    return keys


def _arrivals(layout: Layout, study: str, specimens: Specimens, as_of: date) -> list[date]:
    """Gives the night on which each row was first seen. A study's first rows get `date.min`."""
    path = layout.monitoring(study) / "arrivals.json"
    seen: dict[str, str] = json.loads(path.read_bytes()) if path.exists() else {}
    keys = _row_keys(specimens)
    # With no row in common, the study was declared anew: another factor or unit.
    tonight = (as_of if seen.keys() & keys else date.min).isoformat()
    if unseen := {key: tonight for key in keys if key not in seen}:
        seen |= unseen
        write_file(path, json.dumps(seen))
    return [date.fromisoformat(seen[key]) for key in keys]


def gather(
    site: Site,
    layout: Layout,
    subject: str,
    data: History | Specimens,
    as_of: date,
    trained_until: date,
) -> DriftInputs:
    specs = site.problems_of(subject)
    old = as_of - timedelta(RECENT_DAYS)
    nights = _arrivals(layout, subject, data, as_of) if isinstance(data, Specimens) else []
    arrived = [night if night > min(old, trained_until) else None for night in nights]
    since = old + timedelta(1)
    requests = [each for spec in specs for each in served_requests(layout, spec.name, since)]
    declared = specs[0].declared if specs else site.circuits[subject]
    simulated = site.is_simulated(subject)
    return DriftInputs(subject, declared, simulated, data, arrived, requests, trained_until)
