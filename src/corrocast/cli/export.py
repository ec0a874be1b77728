"""`export`: a circuit's daily values and flagged readings, as the last run stored them."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from corrocast.cli.common import HERE, JsonOption, SiteOption, open_site, print_table

if TYPE_CHECKING:
    from corrocast.config.site import Site
    from corrocast.domain.history import History
    from corrocast.storage.layout import Layout

export = typer.Typer(help="Print a circuit's stored data as CSV.", no_args_is_help=True)
CircuitArgument = Annotated[str, typer.Argument(metavar="CIRCUIT", help="Such as primary.")]


def _validated(folder: Path, circuit: str) -> tuple["Site", "Layout", "History"]:
    from corrocast.domain.errors import CorrocastError
    from corrocast.storage.feature_files import load_history

    site, layout = open_site(folder)
    site.circuit(circuit)
    if (history := load_history(layout, circuit)) is None:
        raise CorrocastError(
            f"{circuit} has nothing stored yet. Run `corrocast run --until ingest` first."
        )
    return site, layout, history


@export.command()
def daily(circuit: CircuitArgument, site: SiteOption = HERE, as_json: JsonOption = False) -> None:
    """A row a day: the time-weighted mean of each sensor, and the probe's rate."""
    *_, history = _validated(site, circuit)
    days = zip(history.days, history.daily.tolist(), strict=True)
    print_table(["date", *history.keys], ([day, *values] for day, values in days), as_json)


@export.command()
def flags(circuit: CircuitArgument, site: SiteOption = HERE, as_json: JsonOption = False) -> None:
    """A row for each flagged reading, with the file and line that it came from."""
    from math import isfinite

    from corrocast.domain.readings import Flag
    from corrocast.screening.clock import local
    from corrocast.storage.screenings import load_flags

    declared, layout, _ = _validated(site, circuit)
    zone, verdicts = declared.zone, [(flag.name.lower(), flag.kept) for flag in Flag]
    rows = (
        (
            local(at, zone).isoformat(),
            key,
            value if isfinite(value) else None,
            *verdicts[flag],
            *origin,
        )
        for at, key, value, flag, *origin in load_flags(layout, circuit)
    )
    print_table(["time", "sensor", "value", "flag", "kept", "file", "line"], rows, as_json)
