"""`corrocast predict` and `forecast`: the champion's answers for files, or for the stored days."""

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
    print_table,
    require_files,
)

if TYPE_CHECKING:
    from corrocast.records.answer import Answer

FilesArgument = Annotated[
    list[Path],
    typer.Argument(
        metavar="FILE...", help="Give one file for each source of the problem, in order."
    ),
]
PlanOption = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Forecast with these daily means of any sensors, by date."),
]
FIGURES = ("rate", "mean", "low", "high", "unit", "band", "warnings")


def predict(
    problem: ProblemArgument,
    files: FilesArgument,
    plan: PlanOption = None,
    site: SiteOption = HERE,
    as_json: JsonOption = False,
) -> None:
    """Print the champion's predictions for the readings or rows of files, storing nothing."""
    from corrocast.api.batch import predict_files

    require_files([*files, plan] if plan else files)
    _print(predict_files(*open_site(site), problem, files, plan), as_json)


def forecast(
    circuit: Annotated[
        str, typer.Argument(metavar="CIRCUIT[.PROBE]", help="Name it, such as primary.")
    ],
    plan: PlanOption = None,
    site: SiteOption = HERE,
    as_json: JsonOption = False,
) -> None:
    """Print the seven days after a circuit's newest stored day, with or without a plan."""
    from corrocast.api.answering import Answerer

    require_files([plan] if plan else [])
    declared, layout = open_site(site)
    name = circuit.removesuffix("/forecast")
    asset, _, probe = (name, "", "") if name in declared.circuits else name.partition(".")
    _print(Answerer(layout).forecast(asset, probe or None, plan=plan), as_json)


def _print(answer: "Answer", as_json: bool) -> None:
    rows = [{**row, "unit": answer["unit"]} for row in answer["predictions"]]
    if as_json:
        print_json({**answer, "predictions": rows})
    else:
        for warning in answer["warnings"]:
            typer.echo(f"warning: {warning}", err=True)
        header = [*(key for key in rows[0] if key not in (*FIGURES, "published")), *FIGURES]
        print_table(header, ([row[key] for key in header] for row in rows), as_json=False)
