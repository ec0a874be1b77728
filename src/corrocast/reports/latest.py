"""Keeps the newest night's tables at addresses that never change, for Excel and Power BI."""

import csv
import io
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from datetime import date
from pathlib import Path

from corrocast.config.site import Site
from corrocast.domain.alerts import Alert
from corrocast.domain.verdict import Verdict
from corrocast.reports.pages import Pages
from corrocast.reports.tables import ReportTable
from corrocast.storage.digests import checksum
from corrocast.storage.layout import Layout, write_file

_VERDICTS, _ALERTS, _PLAN = "site-verdicts.csv", "site-alerts.csv", "fleet-plan.csv"
_SAID = ("verdict", "reason", "action")


def _folder(layout: Layout) -> Path:
    return layout.reports / "latest"


def _stable_names(titles: Mapping[str, str]) -> dict[str, str]:
    """Gives each of a night's files its lasting name.

    A night numbers the tables whose titles give the same name, in an order that follows the
    verdicts. Here their titles tell them apart, so no address ever passes to another asset.
    """
    stems = {file: re.sub(r"_\d+$", "", Path(file).stem) for file in titles}
    sharing = Counter(stem for stem, _ in {(stems[file], title) for file, title in titles.items()})
    return {
        file: f"{stems[file]}-{checksum(title.encode())[:8]}.csv"
        if sharing[stems[file]] > 1 or not title.isascii()
        else Path(file).name
        for file, title in titles.items()
    }


def _empty(path: Path) -> None:
    """Leaves the headings, so that a query still refreshes and gets no old rows."""
    headings = next(csv.reader(io.StringIO(path.read_text("utf-8-sig", "replace"))), [])
    write_file(path, ReportTable("", headings, []).as_csv())


def _standing(layout: Layout) -> dict[str, dict[str, str]]:
    """Gives the rows of the table of verdicts, by asset."""
    path = _folder(layout) / _VERDICTS
    text = path.read_text("utf-8-sig", "replace") if path.exists() else ""
    rows = csv.DictReader(io.StringIO(text))
    return {row["Asset"].removeprefix("'"): row for row in rows if row.get("Asset")}


def _write_standing(
    site: Site, layout: Layout, night: date, found: Mapping[str, Verdict], alerts: Iterable[Alert]
) -> None:
    simulated = site.has_simulated_data
    verdicts = [[night, name, v.level, v.reason, v.action] for name, v in found.items()]
    opened = [[night, a.id, a.kind, a.subject, a.since, a.message, a.action] for a in alerts]
    for name, columns, rows in (
        (_VERDICTS, ["Night", "Asset", "Verdict", "Reason", "Action"], verdicts),
        (_ALERTS, ["Night", "Alert", "Kind", "Subject", "Since", "Message", "Action"], opened),
    ):
        write_file(_folder(layout) / name, ReportTable(name, columns, rows, simulated).as_csv())


def publish_tables(
    site: Site, pages: Pages, night: date, verdicts: Mapping[str, Verdict], alerts: Iterable[Alert]
) -> None:
    folder, names = _folder(pages.layout), _stable_names(pages.offered)
    for file, name in names.items():
        write_file(folder / name, (pages.folder / file).read_bytes())
    _write_standing(site, pages.layout, night, verdicts, alerts)
    fresh = {*names.values(), _VERDICTS, _ALERTS}
    for path in folder.glob("*.csv"):
        if path.name not in fresh:
            _empty(path)


def withdraw_verdicts(site: Site, layout: Layout, night: date, alerts: list[Alert]) -> None:
    """After a failed run no dashboard may go on showing the last night's all-clear."""
    if (plan := _folder(layout) / _PLAN).exists():
        _empty(plan)
    unknown = Verdict(
        "unknown", "The run failed, so nothing was assessed.", "See the morning page."
    )
    found = dict.fromkeys((*site.circuits, *site.wells), unknown)
    # The wells of a sheet are not in a site that could not be read, so the old table names them.
    found = dict.fromkeys(_standing(layout), unknown) | found
    for alert in alerts:
        if alert.verdict in ("over", "suspect"):
            said = f"When it was last assessed: {alert.message}"
            found[alert.subject] = Verdict(alert.verdict, said, alert.action)
    worst_first = dict(sorted(found.items(), key=lambda each: each[1].rank))
    _write_standing(site, layout, night, worst_first, alerts)


def worsen_verdicts(layout: Layout, worse: Mapping[str, Mapping[str, str]]) -> None:
    """Puts first what a run between two whole nights has found, as the morning page does."""
    rows = _standing(layout)
    changed = {
        asset: rows[asset] | {key.capitalize(): found.get(key, "") for key in _SAID}
        for asset, found in worse.items()
        if asset in rows
    }
    if changed:
        ordered = [*changed.values(), *(rows[asset] for asset in rows if asset not in changed)]
        table = ReportTable("", list(ordered[0]), [list(row.values()) for row in ordered])
        write_file(_folder(layout) / _VERDICTS, table.as_csv())


def latest_tables(layout: Layout) -> dict[str, list[str]]:
    """Gives the files by the page that they are from, with the whole site's first."""
    groups: dict[str, list[str]] = defaultdict(list)
    for path in sorted(_folder(layout).glob("*.csv"), key=lambda p: (p.name != _VERDICTS, p.name)):
        groups[path.stem.partition("-")[0]].append(path.name)
    return groups
