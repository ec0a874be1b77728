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
    first: Annotated[str | None, typer.Argument(metavar="[VERSION]", help="Such as 6.")] = None,
    second: Annotated[str | None, typer.Argument(metavar="[OTHER]", help="Such as 7.")] = None,
    site: SiteOption = HERE,
    as_json: JsonOption = False,
) -> None:
    """Two versions side by side; by default the one that serves and the newest other."""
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
        str | None, typer.Option(metavar="N", help="The default is the version that serves.")
    ] = None,
    hourly: Annotated[bool, typer.Option("--hourly", help="A row an hour, for a circuit.")] = False,
    site: SiteOption = HERE,
    as_json: JsonOption = False,
) -> None:
    """The days or specimens that a version was trained on, as they stood that night."""
    table = open_site(site).training(problem, version, hourly)
    if table.attrs["simulated"]:
        print("note: this data is simulated", file=sys.stderr)
    if "date" in table.index.names:
        table = table.reset_index().assign(date=lambda rows: rows["date"].dt.date)
    print_table([*table], table.astype(object).itertuples(index=False, name=None), as_json)
