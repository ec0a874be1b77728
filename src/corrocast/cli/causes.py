"""`corrocast why`, `what-if` and `window`: what moved the rate, and what would move it."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import corrocast
from corrocast.cli.common import HERE, JsonOption, SiteOption, print_json
from corrocast.domain.errors import InvalidInput
from corrocast.storage.layout import slug

if TYPE_CHECKING:
    from rich.console import RenderableType

    from corrocast.records.causes import Basis, WhatIf, Why, Window

Page = Iterator["RenderableType"]
Target = Annotated[
    str,
    typer.Argument(
        metavar="CIRCUIT[.PROBE]",
        help="Name the circuit or probe, such as primary or primary.steel.",
    ),
]
AtOption = Annotated[
    list[str] | None,
    typer.Option(
        "--at", metavar="INPUT=VALUE", help="Start from this value in place of the present one."
    ),
]
MARKS = {"under": "#", "over": "x", "": " "}
MOST_ROWS = 16  # A taller picture would scroll the answer away.


def why(
    circuit: Target,
    date: Annotated[
        str | None,
        typer.Option(metavar="YYYY-MM-DD", help="Explain this day. The default is the newest."),
    ] = None,
    site: SiteOption = HERE,
    as_json: JsonOption = False,
) -> None:
    """Show what moved a day's rate from its recent normal."""
    found = corrocast.open_site(site).why(circuit, date)
    _print(found, _why(found), as_json)


def what_if(
    problem: Annotated[
        str, typer.Argument(metavar="PROBLEM", help="Name a circuit, a probe or a study.")
    ],
    values: Annotated[
        list[str] | None,
        typer.Option(
            "--set",
            metavar="INPUT=VALUE",
            help='Set an input, as in ph=8.2, "inlet=86 degF" or material=P110. Both ends may be'
            ' given, as in "cycles=4 to 6".',
        ),
    ] = None,
    changes: Annotated[
        list[str] | None,
        typer.Option(
            "--change",
            metavar="INPUT=CHANGE",
            help='Change an input by an amount, a share or a multiple, as in inlet=+3, "inlet=-5'
            ' degF", ptsa=-20% or flow=x1.5.',
        ),
    ] = None,
    at: AtOption = None,
    hold: Annotated[
        list[str] | None,
        typer.Option(metavar="INPUT", help="Keep this input from moving along with another."),
    ] = None,
    alone: Annotated[
        bool, typer.Option("--alone", help="Move only the inputs that are given.")
    ] = False,
    site: SiteOption = HERE,
    as_json: JsonOption = False,
) -> None:
    """Show the rate that would last under other conditions."""
    given = _pairs("--set", values), _pairs("--change", changes), _pairs("--at", at)
    found = corrocast.open_site(site).what_if(problem, *given, hold or (), alone)
    _print(found, _what_if(found), as_json)


def window(
    circuit: Target,
    inputs: Annotated[
        list[str], typer.Argument(metavar="INPUT...", help="Name one or two inputs.")
    ],
    at: AtOption = None,
    limit: Annotated[
        float | None, typer.Option(help="Use this limit in place of the probe's own.")
    ] = None,
    picture: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE.svg", help="Write the picture here. The default is under reports/."
        ),
    ] = None,
    site: SiteOption = HERE,
    as_json: JsonOption = False,
) -> None:
    """Show the ranges of one or two inputs that keep the rate under the limit."""
    opened = corrocast.open_site(site)
    name = "-".join(["window", *(slug(part) for part in (circuit, *inputs))])
    path = picture or opened.layout.reports / f"{name}.svg"
    found = opened.window(circuit, inputs, at=_pairs("--at", at), limit=limit, picture=path)
    _print(found, _window(found), as_json)


def _pairs(option: str, texts: Iterable[str] | None) -> dict[str, str]:
    """Reads a command's `INPUT=VALUE` options."""
    found: dict[str, str] = {}
    for text in texts or ():
        key, equals, value = (part.strip() for part in text.partition("="))
        if not (key and equals and value):
            raise InvalidInput(f"{option} {text[:80]}: write it as INPUT=VALUE, such as ph=8.2")
        if key in found:
            raise InvalidInput(f"{option}: {key[:80]} is given twice")
        found[key] = value
    return found


def _print(found: "Basis", page: Page, as_json: bool) -> None:
    if as_json:
        return print_json(found)
    from corrocast.cli.terminal import notes, show

    heading = f"{found['problem']}, version {found['version']}, {found['date']}"
    return show([heading, *notes("Read first", found["warnings"]), "", *page])


def _why(found: "Why") -> Page:
    from corrocast.assessment.cause_words import times, why_sentence
    from corrocast.cli.terminal import notes

    yield why_sentence(found)
    texts = [cause["text"] for cause in found["causes"]]
    yield from notes("Causes", [*texts, f"unexplained: {times(found['unexplained'])}"])


def _what_if(found: "WhatIf") -> Page:
    from corrocast.assessment.cause_words import (
        against_limit,
        held_at,
        in_doubt,
        stands,
        what_if_sentences,
    )
    from corrocast.cli.terminal import table

    yield " ".join(what_if_sentences(found))
    if found["after"] is not None and (limit := found["limit"]):
        doubted = found["extrapolated"] or in_doubt(found)
        standing = stands(found["after"], found["high"] or 0, limit, doubted)
        yield against_limit(standing, limit, found["unit"])
    yield from table(
        "Changes",
        ["Input", "Before", "After", "Unit", "Moves with"],
        [[m["input"], m["before"], m["after"], m["unit"], m["follows"]] for m in found["changes"]],
    )
    if found["held"]:
        yield f"\n{held_at(found['held'], found['units'])}"


def _window(found: "Window") -> Page:
    from corrocast.assessment.cause_words import in_doubt
    from corrocast.assessment.window import in_words
    from corrocast.reports.window_picture import states

    yield from in_words(found)
    if not found["axes"]:
        return
    (key, across), *second = found["axes"].items()
    rows = ["".join(MARKS[state] for state in row) for row in states(found)]
    labels = [f"{value:g}" for value in second[0][1]] if second else [""]
    yield f"\n{second[0][0]}" if second else ""
    for place in range(len(rows) - 1, -1, -(len(rows) // MOST_ROWS + 1)):
        yield f"{labels[place]:>8} |{rows[place]}|"
    yield f"{'':10}{across[0]:<8g}{key:^{max(len(across) - 16, 0)}}{across[-1]:>8g}"
    marked = "unconfirmed" if in_doubt(found) else "under the limit"
    yield f"\n# {marked}, x may be over the limit, blank no evidence\nPicture: {found['picture']}"
