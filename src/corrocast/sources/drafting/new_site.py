"""Makes a site's folder from the user's data: a drafted `site.toml`, and copies in its inbox."""

import os
import shutil
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from zoneinfo import available_timezones

from pydantic import ValidationError

from corrocast.config.placeholders import unfilled, with_stand_ins
from corrocast.config.schema import SCHEMA_FILE, SCHEMA_LINE, schema_text
from corrocast.config.site import Site
from corrocast.config.source import Source
from corrocast.config.strict import describe
from corrocast.domain.errors import ConfigurationError
from corrocast.sources.drafting.assembly import assemble
from corrocast.sources.drafting.origins import Origin, Query, from_address, from_database
from corrocast.storage.layout import replacing, write_file


@dataclass(frozen=True)
class Drafted:
    site: Site  # Its placeholders have stand-ins.
    files: list[str]  # These are relative to the site.
    guesses: list[str]
    placeholders: list[str]


def _computer_zone() -> str:
    linked = str(Path("/etc/localtime").resolve()).partition("zoneinfo/")[2]
    name = os.environ.get("TZ", "").removeprefix(":") or linked
    return name if name in available_timezones() else "UTC"


def _origins(given: Path | str | Query, scratch: Path) -> list[Origin]:
    if isinstance(given, Path):
        return [Origin(given, str(given))]
    if isinstance(given, Query):
        return [from_database(given, scratch)]
    return from_address(given, scratch)


def draft_site(
    folder: Path,
    data: Sequence[Path | str | Query],
    timezone: str | None = None,
    encoding: str | None = None,
) -> Drafted:
    """Takes files, fsspec addresses and queries. It writes nothing unless all were understood."""
    folder = folder.resolve()
    if (folder / "site.toml").exists():
        raise ConfigurationError(f"{folder / 'site.toml'} exists. Edit it, or name another folder.")
    try:
        Source(files="*", encoding=encoding, timezone=timezone)
        with TemporaryDirectory(prefix="corrocast-") as scratch:
            origins = [origin for given in data for origin in _origins(given, Path(scratch))]
            why = "" if timezone else "this computer's; it must be that of the plant's clocks"
            draft, placed = assemble(folder, origins, (timezone or _computer_zone(), why), encoding)
        table = tomllib.loads(draft.text)
        site = Site.model_validate(with_stand_ins(table))
    except ValidationError as error:
        raise ConfigurationError(describe(error)) from None
    for target, path in placed.items():
        if not target.exists():
            with replacing(target) as copy:
                shutil.copyfile(path, copy)
    write_file(folder / SCHEMA_FILE, schema_text())
    write_file(folder / "site.toml", SCHEMA_LINE + draft.text)
    files = [path.relative_to(folder).as_posix() for path in placed]
    return Drafted(site, files, draft.guesses, [".".join(place) for place in unfilled(table)])
