"""`corrocast suggest`: the lab tests to run next."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

import corrocast
from corrocast.cli.common import HERE, JsonOption, SiteOption, print_json
from corrocast.domain.errors import InvalidInput
from corrocast.plurals import count as counted

if TYPE_CHECKING:
    from rich.console import RenderableType

    from corrocast.records.next_tests import NextTests


def _range(text: str) -> tuple[str, tuple[float, float]]:
    key, _, ends = text.partition("=")
    try:
        low, high = map(float, ends.split(":"))
    except ValueError:
        raise InvalidInput(f"--within {text!r}: write it like temperature=20:150") from None
    return key.strip(), (low, high)


def suggest(
    study: Annotated[str, typer.Argument(metavar="STUDY", help="Name the study.")],
    count: Annotated[int, typer.Option(help="Suggest this many tests.")] = 5,
    within: Annotated[
        list[str] | None,
        typer.Option(
            metavar="FACTOR=LOW:HIGH",
            help="Keep a factor within what the rig can hold. It may be repeated.",
        ),
    ] = None,
    site: SiteOption = HERE,
    as_json: JsonOption = False,
) -> None:
    """Suggest the lab tests that would most reduce the uncertainty of the wells' lives.

    If no well uses the study, they are those that would most improve its own rates.
    """
    from corrocast.cli.terminal import show
    from corrocast.records.next_tests import NextTests

    answer = corrocast.open_site(site).suggest(study, count, dict(map(_range, within or ())))
    if as_json:
        print_json(answer)
    else:
        show(_page(NextTests.model_validate(answer)))


def _page(answer: "NextTests") -> Iterator["RenderableType"]:
    from corrocast.cli.terminal import notes, table

    what = f"the lives of {counted(answer.wells, 'well')}" if answer.wells else "its rates"
    yield (
        f"With {counted(answer.rows, 'row')}, {answer.study} leaves {what} uncertain by a factor "
        f"of {answer.uncertainty:.3g} either way (90%)."
    )
    yield from notes("Read first", answer.warnings)
    factors = [f"{key}, {unit}" if unit else key for key, unit in answer.units.items()]
    yield from table(
        "The next tests, best first",
        [*factors, "Days", "Variance removed", "Factor left", "Helps most", "Beyond the lab's"],
        [
            [
                *test.conditions.values(),
                test.days,
                f"{test.reduction:.1%}",
                f"{test.uncertainty:.3g}",
                ", ".join(test.wells),
                ", ".join(test.beyond),
            ]
            for test in answer.tests
        ],
    )
