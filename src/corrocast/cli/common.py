"""Holds what the commands share: their options, and how they print."""

import csv
import json
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import corrocast
from corrocast.domain.errors import ConfigurationError
from corrocast.storage.layout import Layout

if TYPE_CHECKING:
    from rich.console import Console

    from corrocast.config.site import Site

SiteOption = Annotated[
    Path, typer.Option("--site", metavar="DIR", help="Work on the site in this folder.")
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
ProblemArgument = Annotated[
    str, typer.Argument(metavar="PROBLEM", help="Name the problem, such as primary/sensor.")
]
CircuitArgument = Annotated[
    str, typer.Argument(metavar="CIRCUIT", help="Name the circuit, such as primary.")
]
HERE = Path()


def quantity_option(sentence: str) -> Any:
    """Declares an option that takes a number with its unit."""
    return typer.Option(metavar="QUANTITY", help=sentence)


def open_site(folder: Path) -> tuple["Site", Layout]:
    opened = corrocast.open_site(folder)
    return opened.declared, opened.layout


def require_files(paths: Iterable[Path]) -> None:
    for path in paths:
        if not path.is_file():
            raise ConfigurationError(f"{path} is not a file.")


def console() -> "Console":
    """Markup is off, so that users' names print as they are."""
    from rich.console import Console

    out = Console(markup=False, highlight=False, emoji=False)
    if not out.is_terminal:  # In a pipe, a sentence or a row stays on one line for grep.
        out.width = 1200
    return out


def print_json(answer: object) -> None:
    print(json.dumps(answer, default=str, allow_nan=False))


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]], as_json: bool) -> None:
    """Prints CSV, or a JSON object with the key `rows`."""
    from corrocast.reports.csv_cells import csv_cell

    if as_json:
        plain = ([None if cell != cell else cell for cell in row] for row in rows)
        print_json({"rows": [dict(zip(header, row, strict=True)) for row in plain]})
        return
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(map(csv_cell, header))
    writer.writerows(map(csv_cell, row) for row in rows)
