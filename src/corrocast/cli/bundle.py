"""`corrocast bundle`."""

from pathlib import Path
from shlex import quote
from typing import Annotated

import typer

from corrocast.cli.common import HERE, JsonOption, SiteOption, open_site, print_json

OutputOption = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE", dir_okay=False, help="Also write an archive for `bentoml import`."
    ),
]


def bundle(
    site: SiteOption = HERE, output: OutputOption = None, as_json: JsonOption = False
) -> None:
    """Build a self-contained Bento of the service and the champions."""
    from dataclasses import asdict

    from corrocast.services.bundle import build_bundle

    built = build_bundle(open_site(site)[1], output)
    if as_json:
        print_json({**asdict(built), "output": output})
        return
    print(f"Built {built.tag}, with")
    for problem, version in built.versions.items():
        print(f"  {problem}, version {version}")
    print(f"Folder: {built.path}\nIts README.md says how to serve it.")
    if output:
        # On Python 3.11, BentoML takes only an absolute path.
        print(f"Archive: {output}\nImport it with: bentoml import {quote(str(output.resolve()))}")
