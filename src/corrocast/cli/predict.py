"""`corrocast predict`: the champion's answers for the rows of files."""

from pathlib import Path
from typing import Annotated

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

FilesArgument = Annotated[
    list[Path],
    typer.Argument(
        metavar="FILE...", help="Give one file for each source of the problem, in order."
    ),
]
FIGURES = ("rate", "mean", "low", "high", "unit", "band", "warnings")


def predict(
    problem: ProblemArgument,
    files: FilesArgument,
    site: SiteOption = HERE,
    as_json: JsonOption = False,
) -> None:
    """Print the champion's predictions for the readings or rows of files, storing nothing."""
    from corrocast.api.batch import predict_files

    require_files(files)
    answer = predict_files(*open_site(site), problem, files)
    rows = [{**row, "unit": answer["unit"]} for row in answer["predictions"]]
    if as_json:
        print_json({**answer, "predictions": rows})
    else:
        for warning in answer["warnings"]:
            typer.echo(f"warning: {warning}", err=True)
        header = [*(key for key in rows[0] if key not in (*FIGURES, "published")), *FIGURES]
        print_table(header, ([row[key] for key in header] for row in rows), as_json=False)
