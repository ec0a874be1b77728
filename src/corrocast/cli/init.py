"""`corrocast init`: a new site, drafted from the user's own files."""

from pathlib import Path
from typing import Annotated

import typer

from corrocast.cli.common import HERE, JsonOption, SiteOption, print_json, require_files


def init(
    files: Annotated[
        list[str] | None,
        typer.Option(
            "--from",
            metavar="FILE...",
            help="Read these files, which are copied into the inbox. An address such as "
            "s3://bucket/*.csv is read where it is.",
        ),
    ] = None,
    folder: Annotated[
        Path | None, typer.Argument(metavar="DIR", help="Make the new site in this folder.")
    ] = None,
    more: Annotated[list[str] | None, typer.Argument(metavar="", hidden=True)] = None,
    database: Annotated[
        str | None,
        typer.Option(
            metavar="VARIABLE",
            help="Read the database whose SQLAlchemy URL is in this environment variable.",
        ),
    ] = None,
    tables: Annotated[
        list[str] | None,
        typer.Option(
            "--table",
            metavar="NAME",
            help="Read this table or view of the database. It may be repeated.",
        ),
    ] = None,
    queries: Annotated[
        list[str] | None,
        typer.Option(
            "--query", metavar="SQL", help="Read the result of this query. It may be repeated."
        ),
    ] = None,
    timezone: Annotated[
        str | None,
        typer.Option(
            help="Give the zone of the plant's clocks, such as Europe/Madrid. The default is "
            "this computer's."
        ),
    ] = None,
    encoding: Annotated[
        str | None,
        typer.Option(help="Give the encoding of text that Excel did not save, such as cp1250."),
    ] = None,
    site: SiteOption = HERE,
    as_json: JsonOption = False,
) -> None:
    """Draft a commented site.toml from your own files or database, and fill its inbox."""
    import shlex

    from corrocast.cli.terminal import notes, show
    from corrocast.domain.errors import ConfigurationError
    from corrocast.sources.drafting.new_site import draft_site
    from corrocast.sources.drafting.origins import Query, is_address

    given, folder = dict.fromkeys([*(files or []), *(more or [])]), folder or site
    if folder.is_file():
        raise ConfigurationError(f"{folder} is a file. Write: corrocast init DIR --from FILE...")
    if bool(database) != bool(tables or queries):
        raise ConfigurationError("--database goes with --table NAME or --query SQL.")
    if not (files or database):
        raise ConfigurationError("Name your data with --from FILE... or with --database VARIABLE.")
    data: list[Path | str | Query] = [name if is_address(name) else Path(name) for name in given]
    require_files(path for path in data if isinstance(path, Path))
    data += [Query(str(database), table=table) for table in tables or ()]
    data += [Query(str(database), query=query) for query in queries or ()]
    drafted = draft_site(folder, data, timezone, encoding)
    path, where = folder / "site.toml", shlex.quote(str(folder))
    problems = list(drafted.site.problems)
    if as_json:
        found = {"files": drafted.files, "problems": problems, "guesses": drafted.guesses}
        print_json({"site": path, **found, "placeholders": drafted.placeholders})
        return
    wells = ["the wells"] if drafted.site.well_sources else []
    print(f"Wrote {path}, for {', '.join([*(problems or drafted.site.circuits), *wells])}.")
    show(notes("In the inbox", drafted.files))
    show(notes("Guesses to check, marked in the file", drafted.guesses))
    show(notes("Placeholders to fill, without which no run starts", drafted.placeholders))
    show(notes("Next", [f"corrocast check --site {where}", f"corrocast run --site {where}"]))
