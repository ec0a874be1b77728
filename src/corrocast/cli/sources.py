"""`export corrections` and `refetch`: what changed in a source's past, and asking for it again."""

from datetime import datetime
from typing import Annotated

import typer

from corrocast.cli.common import HERE, JsonOption, SiteOption, open_site, print_table

SourceArgument = Annotated[
    str, typer.Argument(metavar="SOURCE", help="Name the source, such as historian.")
]


def corrections(
    source: SourceArgument, site: SiteOption = HERE, as_json: JsonOption = False
) -> None:
    """Print each value of a source that a later delivery replaced or deleted."""
    from corrocast.sources import corrections as stored

    rows = (
        [cell.isoformat() if isinstance(cell, datetime) else cell for cell in row]
        for row in stored.corrections(*open_site(site), source)
    )
    print_table(stored.Correction._fields, rows, as_json)


def refetch(
    source: SourceArgument,
    site: SiteOption = HERE,
    since: Annotated[
        datetime | None,
        typer.Option(
            formats=["%Y-%m-%d"],
            metavar="DATE",
            help="Fetch from this day on. The default is the whole history.",
        ),
    ] = None,
) -> None:
    """Have the next run ask a database for its older rows again."""
    from corrocast.sources import corrections as stored
    from corrocast.storage.runs import holding

    declared, layout = open_site(site)
    with holding(layout):
        stored.refetch(declared, layout, source, since and since.date())
    print(f"The next `corrocast run` fetches {source} again, and stores what has changed.")
