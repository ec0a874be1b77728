"""`corrocast rollback`, `pin` and `unpin`: a person's choice of champion."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from corrocast.cli.common import (
    HERE,
    JsonOption,
    ProblemArgument,
    SiteOption,
    open_site,
    print_json,
)

if TYPE_CHECKING:
    from corrocast.storage.layout import Layout
    from corrocast.storage.versions import Champion

VersionArgument = Annotated[
    str, typer.Argument(metavar="VERSION", help="Give the version's number.")
]


def _choose(
    folder: Path, problem: str, as_json: bool, choice: Callable[["Layout", str], "Champion"]
) -> None:
    from corrocast.reports.revised_models import revise_models_page

    site, layout = open_site(folder)
    site.problem(problem)
    _show(problem, choice(layout, problem), as_json)
    revise_models_page(site, layout)


def _show(problem: str, champion: "Champion", as_json: bool) -> None:
    model, version, held = champion.model, champion.version, champion.held
    if as_json:
        print_json({"problem": problem, "champion": model, "version": version, "held": held})
    elif held:
        print(f"{problem} serves version {version} ({model}) until `corrocast unpin {problem}`.")
    else:
        print(f"{problem} serves version {version} ({model}), and nightly runs may replace it.")


def rollback(
    problem: ProblemArgument, site: SiteOption = HERE, as_json: JsonOption = False
) -> None:
    """Reject the champion and serve the one before it, until `unpin`."""
    from corrocast.services import registry

    _choose(site, problem, as_json, registry.rollback)


def pin(
    problem: ProblemArgument,
    version: VersionArgument,
    site: SiteOption = HERE,
    as_json: JsonOption = False,
) -> None:
    """Serve a stored version, until `unpin`."""
    from corrocast.services import registry

    _choose(site, problem, as_json, partial(registry.pin, version=version))


def unpin(problem: ProblemArgument, site: SiteOption = HERE, as_json: JsonOption = False) -> None:
    """Release a pin or a rollback, so that the newest version that was not rejected serves."""
    from corrocast.services import registry

    _choose(site, problem, as_json, registry.unpin)
