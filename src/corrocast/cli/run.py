"""`run`, `status` and `demo`."""

from datetime import date, datetime
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from corrocast.cli.common import HERE, JsonOption, SiteOption, open_site, print_json
from corrocast.domain.errors import ConfigurationError
from corrocast.runtime.garbage import collect_seldom
from corrocast.storage.layout import Layout


class Until(StrEnum):
    ingest = "ingest"


def _run(
    folder: Path, as_of: date | None, until_ingest: bool, only: str | None, as_json: bool
) -> None:
    collect_seldom()
    from corrocast.cli.run_summary import show_summary
    from corrocast.flows.launch import run_once

    summary = run_once(Layout(folder.resolve()), as_of, until_ingest, only)
    if as_json:
        print_json(summary)
    else:
        show_summary(summary, folder)
    if summary["status"] == "failed":
        raise typer.Exit(1)


def run(
    site: SiteOption = HERE,
    as_of: Annotated[
        datetime | None,
        typer.Option(
            formats=["%Y-%m-%d"],
            metavar="DATE",
            help="Run as if this day had just ended, while later readings wait. The default is "
            "yesterday. A day before the last completed night changes nothing, and shows "
            "what was recorded for it.",
        ),
    ] = None,
    until: Annotated[
        Until | None, typer.Option(help="Stop once the data is validated and stored.")
    ] = None,
    only: Annotated[
        str | None,
        typer.Option(metavar="ASSET", help="Run the night for this circuit or study alone."),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Run the night: ingest, validate, train, promote, monitor and report."""
    _run(site, as_of.date() if as_of else None, until is not None, only, as_json)


def status(site: SiteOption = HERE, as_json: JsonOption = False) -> None:
    """Show the last run, the champions and the open alerts."""
    from corrocast.cli.run_summary import show_summary
    from corrocast.storage.summary import site_status

    if not (site / "site.toml").exists():
        open_site(site)  # This raises. Opening a site that exists would slow the command.
    summary = site_status(Layout(site.resolve()))
    if as_json:
        print_json(summary)
    else:
        show_summary(summary, site)


def _write_exports(parent: Path, as_json: bool) -> None:
    from corrocast.demo.exports import write_exports

    files = write_exports(parent)
    if as_json:
        print_json({"files": files})
    else:
        print("Wrote these files. All their values are SIMULATED.", *files, sep="\n")


def demo(
    folder: Annotated[
        Path | None,
        typer.Argument(metavar="[DIR]", help="Make it in this folder. The default is demo-site."),
    ] = None,
    site: Annotated[
        Path | None, typer.Option(metavar="DIR", help="This is another way to give DIR.")
    ] = None,
    exports: Annotated[
        bool,
        typer.Option(
            "--exports", help="Only write the guides' example files, to ./simulated or in DIR."
        ),
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Make a demo site with simulated circuits and real coupons, and run it."""
    from corrocast.cli.run_summary import show_next_steps
    from corrocast.demo.site import is_demo, write_demo

    if exports:
        _write_exports(folder or site or HERE, as_json)
        return
    folder = folder or site or Path("demo-site")
    if not is_demo(folder):
        if folder.exists() and (folder.is_file() or any(folder.iterdir())):
            raise ConfigurationError(f"{folder} is not empty; name a new folder for the demo")
        write_demo(folder)
    _run(folder, None, False, None, as_json)
    if not as_json:
        show_next_steps(folder)
