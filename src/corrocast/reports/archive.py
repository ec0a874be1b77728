"""The nights that have a report.

A night's pages never link to another night. They take the list from a script that is rewritten
whenever the list changes, so pruning leaves no dead link.
"""

import json
import shutil
from contextlib import suppress
from datetime import date, timedelta
from pathlib import Path

from corrocast.records.card import Record
from corrocast.records.standing import Status
from corrocast.reports.latest import latest_tables
from corrocast.reports.pages import Pages
from corrocast.storage.layout import Layout, slug, write_file

_SUMMARY = "night.json"
_DATE = "[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9]"


class Summary(Record):
    """A night's line in the list."""

    site: str
    simulated: bool
    as_of: date
    status: Status
    alerts: int
    changes: str
    # These are the tone and the answer to "Is anything corroding too fast?".
    corrosion: tuple[str, str] = ("plain", "Not recorded")
    broke_off: list[str] = []  # These are the failures of a night that assessed nothing.


def report_folder(layout: Layout, night: date, only: str | None) -> Path:
    """A run of one asset has a folder of its own, so the pages of the whole night stay."""
    return layout.reports / f"{night}-{slug(only)}" if only else layout.report(night)


def night_folders(layout: Layout) -> list[Path]:
    """Gives them newest first, with those whose writing was cut short."""
    folders = layout.reports.glob(f"{_DATE}/")
    return sorted(folders, reverse=True)


def has_wells(folder: Path) -> bool:
    """Says whether that night has an inspection plan."""
    return (folder / "fleet.html").exists()


def _read(folder: Path) -> Summary | None:
    """One damaged line must not keep every later night from being listed."""
    try:
        return Summary.model_validate_json((folder / _SUMMARY).read_bytes())
    except (OSError, ValueError):
        return None


def listed(layout: Layout, night: date) -> Summary | None:
    return _read(layout.report(night))


def listed_nights(layout: Layout) -> list[Summary]:
    """Gives them newest first."""
    return [summary for summary in map(_read, night_folders(layout)) if summary]


def _months(layout: Layout) -> dict[date, str]:
    months = {}
    for path in sorted(layout.reports.glob("month-*.html"), reverse=True):
        with suppress(ValueError):  # A person may keep other files here.
            months[date.fromisoformat(f"{path.stem.removeprefix('month-')}-01")] = path.name
    return months


def write_lists(layout: Layout) -> None:
    """Writes the menu of nights, and the pages that list the nights, months and tables."""
    nights = listed_nights(layout)
    days = [night.as_of for night in nights]
    planned = [str(day) for day in days if has_wells(layout.report(day))]
    menu = json.dumps([[night.as_of.isoformat(), night.status] for night in nights])
    script = f"const NIGHTS = {menu};\nconst WITH_WELLS = {json.dumps(planned)};\n"
    write_file(layout.reports / "nights.js", script)
    if nights:
        frame = {"summary": nights[0], "has_wells": str(days[0]) in planned}
        pages = Pages(layout, layout.report(days[0]), frame)
        lists = {"nights": nights, "months": _months(layout), "tables": latest_tables(layout)}
        for name, entries in lists.items():
            pages.write(layout.reports / f"{name}.html", name, {name: entries})


def enter(layout: Layout, summary: Summary) -> None:
    """List a night whose pages are all written."""
    write_file(layout.report(summary.as_of) / _SUMMARY, summary.model_dump_json())
    write_lists(layout)


def prune(layout: Layout, keep_days: int, as_of: date) -> None:
    """Keep the `keep_days` nights up to `as_of`, any later ones, and always the newest."""
    folders = [*night_folders(layout), *layout.reports.glob(f"{_DATE}-*/")]
    newest = next((folder for folder in folders if (folder / _SUMMARY).exists()), None)
    oldest = as_of - timedelta(min(keep_days, as_of.toordinal()) - 1)
    expired = [each for each in folders if each.name < oldest.isoformat() and each != newest]
    for folder in expired:
        (folder / _SUMMARY).unlink(missing_ok=True)
    if expired:
        write_lists(layout)
    for folder in expired:
        shutil.rmtree(folder)
