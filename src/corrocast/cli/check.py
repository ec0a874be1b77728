"""`check`: what a run would understand of the inbox."""

from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer

from corrocast.cli.common import HERE, JsonOption, SiteOption, open_site, print_json
from corrocast.config.placeholders import Unfinished, unfilled, with_stand_ins
from corrocast.domain.errors import ConfigurationError

if TYPE_CHECKING:
    from rich.console import RenderableType

    from corrocast.config.site import Site

_Json = dict[str, Any]
_MOST_SHOWN, _MOST_LEVELS = 12, 6  # More would push the tables off a terminal's screen.


def check(site: SiteOption = HERE, as_json: JsonOption = False) -> None:
    """Read and validate the inbox, store nothing, and show what was understood."""
    from corrocast.api import checking

    result: _Json
    try:
        declared, layout = open_site(site)
        result = checking.check(declared, layout) | {"placeholders": []}
    except Unfinished as unfinished:
        declared, result = _check_draft(site, unfinished)
    wells = result["faulty_wells"]
    if as_json:
        print_json(result)
    else:
        from corrocast.cli.terminal import notes, show

        parts = [*_files(result["files"])]
        for name, seen in (result["circuits"] | result["studies"]).items():
            simulated = declared.is_simulated(name)
            what = "rows to train on" if name in declared.studies else "days with a measured rate"
            probed = name in declared.studies or declared.circuits[name].probes_by_key
            usable = f"{seen['usable']:,} {what}" if probed else "no probe"
            title = f"{name}{' (simulated)' if simulated else ''}: {usable}"
            parts += _subject(title, seen["columns"], seen["findings"])
        parts += notes("Wells that cannot be assessed", list(wells.values()))
        if sound := result["wells"] - len(wells):
            parts += ["", f"Wells without a mistake: {sound:,} of {result['wells']:,}."]
        parts += notes("Needs attention", [alert["message"] for alert in result["alerts"]])
        show([*parts, *notes("To fill in site.toml before a run", result["placeholders"])])
    if result["status"] == "failed":
        raise typer.Exit(ConfigurationError.exit_status if wells or result["placeholders"] else 1)


def _check_draft(folder: Path, unfinished: Unfinished) -> tuple["Site", _Json]:
    """Reads with stand-ins, since the numbers help the user to name a column or its unit."""
    from pydantic import ValidationError

    from corrocast.api import checking
    from corrocast.config.circuit import COUPONS
    from corrocast.config.site import Site
    from corrocast.config.strict import describe
    from corrocast.domain.history import RATE
    from corrocast.storage.layout import Layout

    try:
        declared = Site.model_validate(with_stand_ins(unfinished.table))
    except ValidationError as error:
        raise ConfigurationError(f"{folder / 'site.toml'}: {describe(error)}") from None
    result = checking.check(declared, Layout(folder.resolve()))
    places = list(unfilled(unfinished.table))
    for group, name, table, *keys in (place for place in places if place[3:]):
        columns = result.get(group, {}).get(name, {}).get("columns", {})
        rates = {"probe": RATE, RATE: RATE, "probes": keys[0]}
        key = COUPONS if (table, keys[0]) == (COUPONS, RATE) else rates.get(table)
        if key in columns:
            columns[key]["unit"] = None
    return declared, result | {"status": "failed", "placeholders": [*map(".".join, places)]}


def _files(files: list[_Json]) -> Iterator["RenderableType"]:
    from corrocast.cli.terminal import notes, table

    sources: dict[str, list[_Json]] = {}
    remarks: dict[str, list[str]] = {}
    for file in files:
        sources.setdefault(file["source"], []).append(file)
        for remark in file["remarks"]:
            remarks.setdefault(remark, []).append(file["file"])
    rows: list[list[str | float | None]] = [
        [
            source,
            len(its),
            sum(file["outcome"] == "unreadable" for file in its) or None,
            sum(file["rows"] for file in its if file["outcome"] == "stored"),
        ]
        for source, its in sources.items()
    ]
    yield from table("Sources", ["Source", "Files", "Unreadable", "Rows"], rows)
    told = [
        f"{names[0]}{f' and {len(names) - 1} more' if names[1:] else ''}: {remark}"
        for remark, names in remarks.items()
    ]
    yield from notes("How the files were read", _first(told))


def _subject(title: str, columns: _Json, findings: list[_Json]) -> Iterator["RenderableType"]:
    from corrocast.cli.terminal import notes, table

    rows: list[list[str | float | None]] = [
        [
            key if column["column"] == key else f"{key} ({' '.join(column['column'].split())})",
            column["unit"],
            column["readings"],
            column["set_aside"],
            _values(column),
            column["median"],
            _spacing(column["minutes_apart"]) if column["minutes_apart"] else None,
        ]
        for key, column in columns.items()
    ]
    ends = (column[end] for column in columns.values() for end in ("first", "last"))
    stamps = [datetime.fromisoformat(at) for at in ends if at]
    span = f", {min(stamps):%Y-%m-%d %H:%M} to {max(stamps):%Y-%m-%d %H:%M}" if stamps else ""
    header = ["Column", "Unit", "Readings", "Set aside", "Kept values", "Median", "Every"]
    yield from table(title + span, header, rows)
    newest: dict[tuple[str, str], _Json] = {}
    for found in (each for each in findings if each["flag"] in columns[each["sensor"]]["flags"]):
        newest.setdefault((found["sensor"], found["flag"]), found)
    flagged = [
        f"{key}: {columns[key]['flags'][flag]:,} {flag}, "
        f"{'kept' if found['kept'] else 'set aside'}. {found['file']}, line {found['line']}: "
        f"{found['detail']}"
        for (key, flag), found in sorted(newest.items(), key=lambda item: item[1]["kept"])
    ]
    yield from notes("Flagged, each with an example", _first(flagged))


def _values(column: _Json) -> str:
    if column["low"] is None:
        levels = column["levels"]
        return ", ".join(levels[:_MOST_LEVELS]) + (", ..." if levels[_MOST_LEVELS:] else "")
    return f"{column['low']:.5g} to {column['high']:.5g}"


def _spacing(minutes: float) -> str:
    for unit, size in (("d", 1440), ("h", 60), ("min", 1)):
        if minutes >= size:
            return f"{minutes / size:.3g} {unit}"
    return f"{minutes * 60:.3g} s"


def _first(lines: list[str]) -> list[str]:
    more = [f"and {len(lines) - _MOST_SHOWN} more; --json gives all"] if lines[_MOST_SHOWN:] else []
    return lines[:_MOST_SHOWN] + more
