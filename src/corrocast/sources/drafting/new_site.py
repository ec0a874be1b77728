"""Makes a site's folder from files: copies of them in its inbox, and a drafted `site.toml`."""

import filecmp
import glob
import os
import shutil
import tomllib
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from zoneinfo import available_timezones

from pydantic import ValidationError

from corrocast.config.draft import Draft
from corrocast.config.site import Site, describe
from corrocast.config.source import Source, folded
from corrocast.domain.errors import ConfigurationError
from corrocast.sources.drafting.sketch import Column, Sketch, sketch
from corrocast.sources.drafting.subjects import (
    draft_circuit,
    draft_study,
    fresh_key,
    is_lab,
    period_of,
)
from corrocast.sources.files import source_files
from corrocast.storage.layout import replacing, write_file

_OF_TIME = ("time", "time_format", "timezone", "paired")


@dataclass(frozen=True)
class Drafted:
    site: Site
    files: list[str]  # These are relative to the site.
    guesses: list[str]


def _computer_zone() -> str:
    linked = str(Path("/etc/localtime").resolve()).partition("zoneinfo/")[2]
    name = os.environ.get("TZ", "").removeprefix(":") or linked
    return name if name in available_timezones() else "UTC"


def _grouped(sketches: list[Sketch]) -> list[list[Sketch]]:
    """Groups the files that one source can read, which have one type and the same headings."""
    groups: dict[object, list[Sketch]] = {}
    for found in sketches:
        groups.setdefault((found.path.suffix.lower(), found.headings), []).append(found)
    return list(groups.values())


def _place(folder: Path, source: str, paths: list[Path]) -> tuple[str, dict[Path, Path]]:
    """Gives the source's pattern, and the file that each path of the site will hold."""
    ending, home = glob.escape(paths[0].suffix.lower()), paths[0].resolve().parent
    if home.is_relative_to(folder / "inbox"):
        pattern = f"{glob.escape(home.relative_to(folder).as_posix())}/*{ending}"
        there = set(source_files(folder, Source(files=pattern)).values())
        if there == {path.resolve() for path in paths}:
            return pattern, {path: path for path in sorted(there)}
    placed: dict[Path, Path] = {}
    for path in paths:
        stem = path.stem.lstrip(".~$")  # It would otherwise be passed over as hidden.
        for number in count(1):
            name = f"{stem}{f'-{number}' * (number > 1)}{path.suffix}"
            target = folder / "inbox" / source / name
            free = not target.exists() or filecmp.cmp(target, path, shallow=False)
            if free and target not in placed:
                placed[target] = path
                break
    return f"inbox/{source}/*{ending}", placed


def _source_keys(group: list[Sketch], lab: bool) -> dict[str, tuple[object, str]]:
    """What one file proves outranks what another suggests."""
    keys: dict[str, tuple[object, str]] = {}
    for found in group:
        for key, (value, guess) in found.keys.items():
            # A guessed order of day and month would give a wrong exposure that looks right.
            proven = key == "time_format" and not guess and period_of(found)
            if (proven or not (lab and key in _OF_TIME)) and (key not in keys or not guess):
                keys[key] = value, guess
    return keys


def draft_site(
    folder: Path, files: list[Path], timezone: str | None = None, encoding: str | None = None
) -> Drafted:
    """Writes nothing unless every file was understood, and replaces nothing."""
    folder = folder.resolve()
    if (folder / "site.toml").exists():
        raise ConfigurationError(f"{folder / 'site.toml'} exists. Edit it, or name another folder.")
    try:
        Source(files="*", encoding=encoding, timezone=timezone)
        draft, placed = _draft(folder, [sketch(path, encoding) for path in files], timezone)
        site = Site.model_validate(tomllib.loads(draft.text))
    except ValidationError as error:
        raise ConfigurationError(describe(error)) from None
    for target, path in placed.items():
        if not target.exists():
            with replacing(target) as scratch:
                shutil.copyfile(path, scratch)
    write_file(folder / "site.toml", draft.text)
    return Drafted(site, [path.relative_to(folder).as_posix() for path in placed], draft.guesses)


def _draft(
    folder: Path, sketches: list[Sketch], timezone: str | None
) -> tuple[Draft, dict[Path, Path]]:
    groups = [(group, is_lab(group[0])) for group in _grouped(sketches)]
    draft, names, placed = Draft(), set[str](), dict[Path, Path]()
    draft.comment("Drafted by `corrocast init`. Check each line that is marked as a guess.")
    draft.comment("`corrocast check` shows what is understood, and `corrocast run` trains.")
    draft.set("name", folder.name or "Site")
    if not all(lab for _, lab in groups):
        why = "" if timezone else "this computer's; it must be that of the plant's clocks"
        draft.set("timezone", timezone or _computer_zone(), why)
    plant: dict[str, list[Column]] = {}
    labs: dict[str, tuple[list[Column], dict[str, str]]] = {}
    for group, lab in groups:
        source = fresh_key("lab" if lab else "plant", names, "source")
        pattern, copies = _place(folder, source, [found.path for found in group])
        placed |= copies
        draft.table(f"sources.{source}", {"files": pattern})
        for key, (value, guess) in _source_keys(group, lab).items():
            draft.set(key, value, guess)
        for remark in group[0].remarks:
            draft.comment(remark)
        # Each column keeps its fullest sample, as one file may hold nothing but statuses.
        samples = [column for found in group for column in found.columns]
        columns = {column.heading: column for column in samples}
        for column in samples:
            if len(column.values) > len(columns[column.heading].values):
                columns[column.heading] = column
        if lab:
            labs[source] = list(columns.values()), period_of(group[0])
        else:
            plant[source] = list(columns.values())
    if plant:
        joined: list[Column] = []
        for found in plant.values():
            earlier = {folded(column.heading) for column in joined}
            joined += [column for column in found if folded(column.heading) not in earlier]
        draft_circuit(draft, "main", list(plant), joined)
    for source, (found, period) in labs.items():
        draft_study(draft, source, source, found, period)
    return draft, placed
