"""`report` and `export record`: a month's report, and predictions against what was then read."""

from pathlib import Path
from typing import Annotated

import typer

from corrocast import open_site
from corrocast.cli.common import (
    HERE,
    JsonOption,
    ProblemArgument,
    SiteOption,
    print_json,
    print_table,
)


def report(
    month: Annotated[
        str | None,
        typer.Option(
            metavar="YYYY-MM",
            help="Report on this month. The default is the last whole one, and a month under way"
            " runs to yesterday.",
        ),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="Write to this file. The default is reports/month-YYYY-MM.html, which no night "
            "prunes.",
        ),
    ] = None,
    site: SiteOption = HERE,
    as_json: JsonOption = False,
) -> None:
    """Write a month's report as one HTML file, to print or send."""
    found = open_site(site).report(month, out)
    if as_json:
        print_json(found)
        return
    for circuit in found["circuits"]:
        label = " (simulated)" if circuit["simulated"] else ""
        print(f"{circuit['name']}{label}: {circuit['verdict']}. {circuit['findings'][0]['text']}")
    if wells := found["wells"]:
        sound = sum(well["verdict"] == "ok" for well in wells)
        print(f"Wells and pipes that are ok: {sound} of {len(wells)}.")
    print(f"The report of {found['first']} to {found['last']} is {found['report']}")


def record(problem: ProblemArgument, site: SiteOption = HERE, as_json: JsonOption = False) -> None:
    """Print each estimate or forecast on record, with what the probe then read."""
    table = open_site(site).record(problem)
    table = table.assign(issued=table["issued"].dt.date, date=table["date"].dt.date)
    cells = table.astype(object).where(table.notna(), None)
    print_table([*table], cells.itertuples(index=False, name=None), as_json)
