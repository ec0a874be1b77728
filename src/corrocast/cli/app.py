"""The `corrocast` command. Each command imports what it needs when it runs, to start quickly."""

import sys

import typer

from corrocast.cli.explain import explain
from corrocast.cli.life import life
from corrocast.domain.errors import CorrocastError

app = typer.Typer(
    help="Corrosion rates from plant and lab data, retrained and checked every night.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
)


@app.callback()
def _commands() -> None: ...


app.command()(explain)
app.command()(life)


def main() -> None:
    try:
        app()
    except CorrocastError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(error.exit_status)
