"""`corrocast init`: a new site, drafted from the user's own files."""

from pathlib import Path
from typing import Annotated

import typer

from corrocast.cli.common import HERE, JsonOption, SiteOption, print_json, require_files


def init(
    files: Annotated[
        list[Path],
        typer.Option("--from", metavar="FILE...", help="Historian exports and lab files."),
    ],
    folder: Annotated[
        Path | None, typer.Argument(metavar="DIR", help="The new site's folder.")
    ] = None,
    more: Annotated[list[Path] | None, typer.Argument(metavar="", hidden=True)] = None,
    timezone: Annotated[
        str | None, typer.Option(help="Of the plant's clocks, such as Europe/Madrid.")
    ] = None,
    encoding: Annotated[
        str | None, typer.Option(help="Of text files that are not UTF-8, such as cp1252.")
    ] = None,
    site: SiteOption = HERE,
    as_json: JsonOption = False,
) -> None:
    """Draft a commented site.toml from your own files, and copy them into its inbox."""
    import shlex

    from corrocast.cli.terminal import notes, show
    from corrocast.domain.errors import ConfigurationError
    from corrocast.sources.drafting.new_site import draft_site

    files, folder = [*files, *(more or [])], folder or site
    if folder.is_file():
        raise ConfigurationError(f"{folder} is a file. Write: corrocast init DIR --from FILE...")
    require_files(files)
    drafted = draft_site(folder, list(dict.fromkeys(files)), timezone, encoding)
    path, where = folder / "site.toml", shlex.quote(str(folder))
    problems = list(drafted.site.problems)
    if as_json:
        found = {"files": drafted.files, "problems": problems, "guesses": drafted.guesses}
        print_json({"site": path, **found})
        return
    print(f"Wrote {path}, for {', '.join(problems)}.")
    show(notes("In the inbox", drafted.files))
    show(notes("Guesses to check, marked in the file", drafted.guesses))
    show(notes("Next", [f"corrocast check --site {where}", f"corrocast run --site {where}"]))
