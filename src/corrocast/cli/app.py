"""The `corrocast` command. Each command imports what it needs when it runs, to start quickly."""

import io
import sqlite3
import sys
from typing import Annotated

import typer

from corrocast.cli.bundle import bundle
from corrocast.cli.causes import what_if, why, window
from corrocast.cli.check import check
from corrocast.cli.choose import pin, rollback, unpin
from corrocast.cli.co2 import co2
from corrocast.cli.explain import explain
from corrocast.cli.export import export
from corrocast.cli.init import init
from corrocast.cli.life import life
from corrocast.cli.month import record, report
from corrocast.cli.predict import predict
from corrocast.cli.recover import repair, withdraw
from corrocast.cli.rulings import ack, cleaning, exclude, rulings, trust, undo, unit_change
from corrocast.cli.run import demo, run, status
from corrocast.cli.serve import serve
from corrocast.cli.sources import corrections, refetch
from corrocast.cli.suggest import suggest
from corrocast.cli.up import up
from corrocast.cli.versions import compare, training
from corrocast.domain.errors import CorrocastError

app = typer.Typer(
    help="Corrosion rates from plant and lab data, retrained and checked every night.",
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
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None: ...


for command in (
    *(demo, init, check, run, status, explain, life, predict),
    *(why, what_if, window),
    *(ack, exclude, trust, cleaning, unit_change, rulings, undo),
    *(rollback, pin, unpin, withdraw, repair, serve, up, bundle),
):
    app.command()(command)
app.command()(refetch)
export.command()(corrections)
app.command()(compare)
export.command()(training)
app.command()(co2)
app.command()(suggest)
app.command()(report)
export.command()(record)
app.add_typer(export, name="export")


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # A scheduler's locale may be ASCII.
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        app()
    except (CorrocastError, OSError, sqlite3.Error) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(error.exit_status if isinstance(error, CorrocastError) else 1)
