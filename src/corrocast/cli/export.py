"""`export`: a circuit's daily values, flagged readings and coupons, as the last run stored them."""

from corrocast import open_site
from corrocast.cli.common import HERE, CircuitArgument, JsonOption, SiteOption, print_table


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
    table = open_site(site).coupons(circuit)
    table = table.assign(start=table["start"].dt.date, end=table["end"].dt.date)
    cells = table.astype(object).where(table.notna(), None)
    print_table([*table], cells.itertuples(index=False, name=None), as_json)
