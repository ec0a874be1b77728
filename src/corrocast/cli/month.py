"""`corrocast report`: a month's report."""

from pathlib import Path
from typing import Annotated

import typer

from corrocast import open_site
from corrocast.cli.common import HERE, JsonOption, SiteOption, print_json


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
