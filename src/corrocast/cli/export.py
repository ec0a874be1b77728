"""`export`: a circuit's daily values and flagged readings, as the last run stored them."""

from typing import Annotated

import typer

from corrocast import open_site
from corrocast.cli.common import HERE, JsonOption, SiteOption, print_table

export = typer.Typer(help="Print a circuit's stored data as CSV.", no_args_is_help=True)
CircuitArgument = Annotated[str, typer.Argument(metavar="CIRCUIT", help="Such as primary.")]


@export.command()
def daily(circuit: CircuitArgument, site: SiteOption = HERE, as_json: JsonOption = False) -> None:
    """A row a day: the time-weighted mean of each sensor, and the probe's rate."""
    table = open_site(site).daily(circuit)
    rows = ((day.date(), *values) for day, *values in table.itertuples(name=None))
    print_table(["date", *table], rows, as_json)


@export.command()
def flags(circuit: CircuitArgument, site: SiteOption = HERE, as_json: JsonOption = False) -> None:
    """A row for each flagged reading, with the file and line that it came from."""
    table = open_site(site).flags(circuit)
    rows = ((at.isoformat(), *rest) for at, *rest in table.itertuples(index=False, name=None))
    print_table([*table], rows, as_json)


@export.command()
def coupons(circuit: CircuitArgument, site: SiteOption = HERE, as_json: JsonOption = False) -> None:
    """A row for each coupon: its rate, and that of the probe of its metal over the same days."""
    table = open_site(site).coupons(circuit)
    table = table.assign(start=table["start"].dt.date, end=table["end"].dt.date)
    cells = table.astype(object).where(table.notna(), None)
    print_table([*table], cells.itertuples(index=False, name=None), as_json)
