"""The `corrocast` command. Each command imports what it needs when it runs, to start quickly."""

import io
import sqlite3
import sys
from collections.abc import Callable
from typing import Annotated

import typer

from corrocast.cli.bundle import bundle
from corrocast.cli.causes import what_if, why, window
from corrocast.cli.check import check
from corrocast.cli.choose import pin, rollback, unpin
from corrocast.cli.co2 import co2
from corrocast.cli.explain import explain
from corrocast.cli.export import coupons, daily, flags, record
from corrocast.cli.init import init
from corrocast.cli.life import life
from corrocast.cli.month import report
from corrocast.cli.predict import forecast, predict
from corrocast.cli.recover import repair, withdraw
from corrocast.cli.rulings import ack, cleaning, exclude, rulings, trust, undo, unit_change
from corrocast.cli.run import demo, run, status
from corrocast.cli.schema import schema
from corrocast.cli.serve import serve
from corrocast.cli.sources import corrections, refetch
from corrocast.cli.suggest import suggest
from corrocast.cli.up import up
from corrocast.cli.versions import compare, training
from corrocast.domain.errors import CorrocastError

app = typer.Typer(
    help="Predict corrosion rates from plant and lab data, retrained and checked every night.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"corrocast {version('corrocast')}")
        raise typer.Exit


@app.callback()
def _commands(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version and exit.")
    ] = False,
) -> None: ...


_PANELS: dict[str, tuple[Callable[..., None], ...]] = {
    "Set up a site": (demo, init, check, schema),
    "Run the night": (run, status, up),
    "Ask": (predict, forecast, explain, why, what_if, window, life, co2, suggest, report),
    "Rule on readings and alerts": (ack, exclude, trust, cleaning, unit_change, rulings, undo),
    "Choose and serve models": (compare, rollback, pin, unpin, serve, bundle),
    "Recover": (withdraw, refetch, repair),
}
for panel, commands in _PANELS.items():
    for command in commands:
        app.command(rich_help_panel=panel)(command)

export = typer.Typer(help="Print stored data as CSV.", no_args_is_help=True)
for command in (daily, flags, coupons, record, corrections, training):
    export.command()(command)
app.add_typer(export, name="export", rich_help_panel="Ask")


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # A scheduler's locale may be ASCII.
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        app()
    except (CorrocastError, OSError, sqlite3.Error) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(error.exit_status if isinstance(error, CorrocastError) else 1)
