"""Gives a draft a local file to look at, wherever the data lies, and says how to reach it later."""

import filecmp
import glob
import os
import re
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path, PurePosixPath

import pyarrow as pa

from corrocast.config.source import Source
from corrocast.domain.errors import ConfigurationError
from corrocast.sources.drafting.sketch import Sketch
from corrocast.sources.files import listing, source_files
from corrocast.storage.layout import Layout


@dataclass(frozen=True)
class Query:
    database: str  # This environment variable holds the URL.
    table: str | None = None
    query: str | None = None


@dataclass(frozen=True, eq=False)
class Origin:
    path: Path
    name: str  # This is the path or the address as the user knows it.
    keys: dict[str, str] = field(default_factory=dict)  # A file that is to be copied has none.
    remark: str = ""
    whole_table: bool = False  # Its query is the draft's own, and may be narrowed.

    @property
    def parts(self) -> tuple[str, ...]:
        """Gives the names of its folders and its own, without the ending."""
        path = PurePosixPath(self.name if self.keys else self.path.resolve().as_posix())
        return (*path.parent.parts, path.stem)


def is_address(given: str) -> bool:
    return "://" in given


def from_address(address: str, scratch: Path) -> list[Origin]:
    if not (files := source_files(scratch, Source(files=address))):
        raise ConfigurationError(f"No file was found at {address}.")
    return [Origin(path, name, {"files": address}) for name, path in files.items()]


def from_database(asked: Query, scratch: Path) -> Origin:
    from corrocast.sources.database import write_sample

    path = scratch / f"{len(list(scratch.iterdir()))}.parquet"
    query, more = write_sample(asked.database, path, query=asked.query, table=asked.table)
    remark = "Drafted from the first rows alone, so a later tag or plant is missing here." * more
    name = (asked.table or asked.database).rpartition(".")[2]
    return Origin(
        path, name, {"database": asked.database, "query": query}, remark, bool(asked.table)
    )


def since_added(keys: dict[str, str], found: Sketch) -> dict[str, str]:
    """Narrows a table's query to the new rows, if the database can compare its times."""
    from corrocast.sources.database import Database

    if not isinstance(time := found.keys["time"][0], str):
        return keys
    server, typed = Database(Source.model_validate(keys)), found.table.typed(time)
    if server.kind == "sqlite":  # It keeps times as text, which sorts rightly only as ISO.
        cells = next(column.cells for column in found.dates if column.heading == time)
        comparable = all(re.match(r"\d{4}-\d\d-\d\d", cell) for cell in cells)
    else:
        comparable = typed is not None and pa.types.is_temporal(typed.type)
    narrow = {"query": f"{keys['query']} where {server.quoted(time)} >= :since"}
    return keys | narrow if comparable else keys


def narrowed(address: str, own: list[str], others: list[str]) -> str:
    """Gives a pattern that finds one source's files at an address, and no other's."""
    if not others:
        return address
    ending = PurePosixPath(own[0]).suffix
    common = os.path.commonprefix(own).removesuffix(ending)  # noqa: RUF071
    # The part of a name from its last date or number on changes from one export to the next.
    folder, _, name = common.rpartition("/")
    stem = re.sub(r"((19|20)\d\d.*|(?<=[-_ ])\d+)$", "", name)
    for prefix in (f"{folder}/{stem}", common):
        if not any(other.startswith(prefix) and other.endswith(ending) for other in others):
            deeper = any("/" in file.removeprefix(prefix) for file in own)
            return f"{glob.escape(prefix)}{'*/**/*' if deeper else '*'}{ending}"
    if own[1:]:
        raise ConfigurationError(
            f"{own[0]} and {others[0]} differ in their plant or their columns, and no pattern "
            "tells such files apart. Give --from an address for each kind."
        )
    return glob.escape(own[0])


def place(site: Path, folder: str, paths: list[Path]) -> tuple[str, dict[Path, Path]]:
    """Gives the pattern of an inbox's folder, and the file that each of its paths will hold."""
    ending, home = glob.escape(paths[0].suffix.lower()), paths[0].resolve().parent
    if home.is_relative_to(site / "inbox"):
        pattern = f"{glob.escape(home.relative_to(site).as_posix())}/*{ending}"
        there = set(listing(Layout(site), Source(files=pattern))[0].values())
        if there == {path.resolve() for path in paths}:
            return pattern, {path: path for path in sorted(there)}
    placed: dict[Path, Path] = {}
    for path in paths:
        stem = path.stem.lstrip(".~$")  # It would otherwise be passed over as hidden.
        for number in count(1):
            name = f"{stem}{f'-{number}' * (number > 1)}{path.suffix}"
            target = site / "inbox" / folder / name
            free = not target.exists() or filecmp.cmp(target, path, shallow=False)
            if free and target not in placed:
                placed[target] = path
                break
    return f"inbox/{folder}/*{ending}", placed
