"""`compare` and `export training`, which look into a problem's stored versions."""

import sys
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


def compare(
    problem: ProblemArgument,
    first: Annotated[
        str | None, typer.Argument(metavar="[VERSION]", help="Give one version's number.")
    ] = None,
    second: Annotated[
        str | None, typer.Argument(metavar="[OTHER]", help="Give the other version's number.")
    ] = None,
    site: SiteOption = HERE,
    as_json: JsonOption = False,
) -> None:
    """Show two versions side by side, by default the champion and the newest other one."""
    from corrocast.cli.terminal import notes, show, table
    from corrocast.records.comparison import VersionComparison
    from corrocast.reports.version_comparison import ComparisonSection
    from corrocast.reports.words import cell

    answer = open_site(site).compare(problem, first, second)
    if as_json:
        print_json(answer)
        return
    found = VersionComparison.model_validate(answer)
    title = f"{problem}{' (simulated)' * found.simulated}"
    parts = [*notes(title, found.findings)]
    for each in ComparisonSection(found).tables:
        parts += table(each.title, each.columns, [[*map(cell, row)] for row in each.rows])
    reasons = [f"Version {each.version}: {each.reason}" for each in found.versions]
    show([*parts, *notes("Why each was chosen", reasons)])


def training(
    problem: ProblemArgument,
    version: Annotated[
        str | None,
        typer.Option(metavar="N", help="Print this version's data. The default is the champion."),
    ] = None,
    hourly: Annotated[
        bool, typer.Option("--hourly", help="Print a circuit's hours in place of its days.")
    ] = False,
    site: SiteOption = HERE,
    as_json: JsonOption = False,
) -> None:
    """Print the days or specimens that a version was trained on, as they stood that night."""
    table = open_site(site).training(problem, version, hourly)
    if table.attrs["simulated"]:
        print("note: this data is simulated", file=sys.stderr)
    if "date" in table.index.names:
        table = table.reset_index().assign(date=lambda rows: rows["date"].dt.date)
    print_table([*table], table.astype(object).itertuples(index=False, name=None), as_json)
