"""`check`: what a run would understand of the inbox."""

from collections.abc import Iterator
from datetime import timedelta
from typing import TYPE_CHECKING

import typer

from corrocast.cli.common import HERE, JsonOption, SiteOption, open_site, print_json
from corrocast.domain.errors import ConfigurationError, InvalidInput

if TYPE_CHECKING:
    from rich.console import RenderableType

    from corrocast.config.site import Site
    from corrocast.records.screening import Delivery, Finding
    from corrocast.screening.preview import Column, Preview

_MOST_SHOWN = 12


def check(site: SiteOption = HERE, as_json: JsonOption = False) -> None:
    """Read and validate the inbox, store nothing, and show what was understood."""
    from corrocast.screening.preview import preview_circuit, preview_study
    from corrocast.sources.direct import survey

    declared, layout = open_site(site)
    inbox = survey(declared, layout.root)
    night = (declared.today() - timedelta(1), inbox.deliveries)
    circuits = {n: preview_circuit(declared, n, r, *night) for n, r in inbox.readings.items()}
    studies = {n: preview_study(declared, n, rows, *night) for n, rows in inbox.lab_rows.items()}
    every = [alert for seen in (circuits | studies).values() for alert in seen.alerts]
    alerts = list({(alert.subject, alert.cause): alert for alert in every}.values())
    unreadable = any(file.outcome == "unreadable" for file in inbox.deliveries)
    wells = dict(_faulty_wells(declared))
    if as_json:
        subjects = {
            kind: {n: seen.model_dump(mode="json", exclude={"alerts"}) for n, seen in some.items()}
            for kind, some in (("circuits", circuits), ("studies", studies))
        }
        status = "failed" if unreadable or wells else "warning" if alerts else "ok"
        files = [file.model_dump(exclude={"outcome"}) for file in inbox.deliveries]
        found = {"faulty_wells": wells, "alerts": [*map(vars, alerts)]}
        print_json({"status": status, "files": files, **subjects, **found})
    else:
        from corrocast.cli.terminal import notes, show

        parts = [*_files(inbox.deliveries)]
        for name, seen in (circuits | studies).items():
            simulated = any(s.simulated for s in declared.problems.values() if s.subject == name)
            what = "days with a measured rate" if name in circuits else "rows to train on"
            title = f"{name}{' (simulated)' if simulated else ''}: {seen.usable:,} {what}"
            parts += _subject(title, seen)
        parts += notes("Wells that cannot be assessed", list(wells.values()))
        if sound := len(declared.wells) - len(wells):
            parts += ["", f"Wells without a mistake: {sound:,} of {len(declared.wells):,}."]
        show([*parts, *notes("Needs attention", [alert.message for alert in alerts])])
    if wells:
        raise typer.Exit(ConfigurationError.exit_status)
    if unreadable:
        raise typer.Exit(1)


def _faulty_wells(site: "Site") -> Iterator[tuple[str, str]]:
    for name in site.wells:
        try:
            site.well(name, site.today())
        except InvalidInput as error:
            yield name, str(error)


def _files(files: list["Delivery"]) -> Iterator["RenderableType"]:
    from corrocast.cli.terminal import notes, table

    sources: dict[str, list[Delivery]] = {}
    remarks: dict[str, list[str]] = {}
    for file in files:
        sources.setdefault(file.source, []).append(file)
        for remark in file.remarks:
            remarks.setdefault(remark, []).append(file.file)
    rows: list[list[str | float | None]] = [
        [
            source,
            len(its),
            sum(file.outcome == "unreadable" for file in its) or None,
            sum(file.rows for file in its if file.outcome == "stored"),
        ]
        for source, its in sources.items()
    ]
    yield from table("Sources", ["Source", "Files", "Unreadable", "Rows"], rows)
    told = [
        f"{names[0]}{f' and {len(names) - 1} more' if names[1:] else ''}: {remark}"
        for remark, names in remarks.items()
    ]
    yield from notes("How the files were read", _first(told))


def _subject(title: str, seen: "Preview") -> Iterator["RenderableType"]:
    from corrocast.cli.terminal import notes, table

    rows: list[list[str | float | None]] = [
        [
            key if column.column == key else f"{key} ({' '.join(column.column.split())})",
            column.unit,
            column.readings,
            column.set_aside,
            _values(column),
            column.median,
            _spacing(column.minutes_apart) if column.minutes_apart else None,
        ]
        for key, column in seen.columns.items()
    ]
    stamps = [at for column in seen.columns.values() for at in (column.first, column.last) if at]
    span = f", {min(stamps):%Y-%m-%d %H:%M} to {max(stamps):%Y-%m-%d %H:%M}" if stamps else ""
    header = ["Column", "Unit", "Readings", "Set aside", "Kept values", "Median", "Every"]
    yield from table(title + span, header, rows)
    newest: dict[tuple[str, str], Finding] = {}
    for found in seen.findings:
        newest.setdefault((found.sensor, found.flag), found)
    flagged = [
        f"{found.sensor}: {seen.columns[found.sensor].flags[found.flag]:,} {found.flag}, "
        f"{'kept' if found.kept else 'set aside'}. {found.file}, line {found.line}: {found.detail}"
        for found in sorted(newest.values(), key=lambda found: found.kept)
    ]
    yield from notes("Flagged, each with an example", _first(flagged))


def _values(column: "Column") -> str:
    if column.low is None:
        return ", ".join(column.levels[:6]) + (", ..." if column.levels[6:] else "")
    return f"{column.low:.5g} to {column.high:.5g}"


def _spacing(minutes: float) -> str:
    for unit, size in (("d", 1440), ("h", 60), ("min", 1)):
        if minutes >= size:
            return f"{minutes / size:.3g} {unit}"
    return f"{minutes * 60:.3g} s"


def _first(lines: list[str]) -> list[str]:
    more = [f"and {len(lines) - _MOST_SHOWN} more; --json gives all"] if lines[_MOST_SHOWN:] else []
    return lines[:_MOST_SHOWN] + more
