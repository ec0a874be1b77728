"""`export`: a circuit's daily values, flagged readings, coupons and past predictions, as CSV."""

from typing import TYPE_CHECKING

from corrocast import open_site
from corrocast.cli.common import (
    HERE,
    CircuitArgument,
    JsonOption,
    ProblemArgument,
    SiteOption,
    print_table,
)

if TYPE_CHECKING:
    import pandas as pd


def daily(circuit: CircuitArgument, site: SiteOption = HERE, as_json: JsonOption = False) -> None:
    """Print each day's time-weighted mean of each sensor, and the probe's rate."""
    table = open_site(site).daily(circuit)
    rows = ((day.date(), *values) for day, *values in table.itertuples(name=None))
    print_table(["date", *table], rows, as_json)


def flags(circuit: CircuitArgument, site: SiteOption = HERE, as_json: JsonOption = False) -> None:
    """Print each flagged reading, with the file and line that it came from."""
    table = open_site(site).flags(circuit)
    rows = ((at.isoformat(), *rest) for at, *rest in table.itertuples(index=False, name=None))
    print_table([*table], rows, as_json)


def coupons(circuit: CircuitArgument, site: SiteOption = HERE, as_json: JsonOption = False) -> None:
    """Print each coupon's rate, and that of the probe of its metal over the same days."""
    _print_dated(open_site(site).coupons(circuit), ("start", "end"), as_json)


def record(problem: ProblemArgument, site: SiteOption = HERE, as_json: JsonOption = False) -> None:
    """Print each estimate or forecast on record, with what the probe then read."""
    _print_dated(open_site(site).record(problem), ("issued", "date"), as_json)


def _print_dated(table: "pd.DataFrame", days: tuple[str, ...], as_json: bool) -> None:
    table = table.assign(**{column: table[column].dt.date for column in days})
    cells = table.astype(object).where(table.notna(), None)
    print_table([*table], cells.itertuples(index=False, name=None), as_json)
