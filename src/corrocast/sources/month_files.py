"""Stores a source's readings as a Parquet file for each UTC month, with a row group per column.

Each file has a spare copy. The ledger lists a file before it is written, and a later commit makes
it the current one. A file that the ledger does not list is never deleted.
"""

import io
import json
import sqlite3
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from corrocast.domain.errors import DamagedState
from corrocast.sources.deliveries import NOTHING, Series
from corrocast.storage.digests import checksum
from corrocast.storage.layout import Layout, slug, write_durably
from corrocast.storage.ledger import REPAIR, ledger

_SCHEMA = pa.schema(
    pa.field(name, pa.from_numpy_dtype(column.dtype), nullable=False)
    for name, column in NOTHING._asdict().items()
)
_PACKED = dict.fromkeys(("time", "note", "line", "batch"), "DELTA_BINARY_PACKED")


def month_of(time: int) -> str:
    return str(np.datetime64(time, "ms").astype("datetime64[M]"))


def month_edges(month: str) -> list[int]:
    """Gives the first moment of a month, and that of the next."""
    edges = (np.datetime64(month) + np.arange(2)).astype("datetime64[ms]")
    return list(edges.view(np.int64).tolist())


def encode(columns: dict[str, Series]) -> bytes:
    schema = _SCHEMA.with_metadata({"columns": json.dumps([*columns])})
    sink = io.BytesIO()  # It hands its content over without a copy.
    with pq.ParquetWriter(
        sink,
        schema,
        compression="none",
        use_dictionary=False,
        column_encoding=_PACKED,
        write_statistics=False,
    ) as writer:
        for series in columns.values():
            writer.write_table(pa.table(list(series), schema), len(series.time))
    return sink.getvalue()


def decode(content: bytes, wanted: list[str] | None = None) -> dict[str, Series] | None:
    """Gives the wanted columns, or all of them. What is not a whole month's file gives None."""
    try:
        with pq.ParquetFile(pa.BufferReader(content)) as file:
            columns = json.loads(file.schema_arrow.metadata[b"columns"])
            return {
                column: Series._make(
                    part.to_numpy() for part in file.read_row_group(place, use_threads=False)
                )
                for place, column in enumerate(columns)
                if wanted is None or column in wanted
            }
    except (OSError, pa.ArrowException, KeyError, TypeError, ValueError):
        return None


@dataclass
class Month:
    copies: tuple[Path, ...] = ()  # The file comes first, and then its spare.
    revisions: dict[str, str] = field(default_factory=dict)  # Each column has its own.
    size: int | None = None  # Size and checksum are unknown until a file of format 1 is listed.
    checksum: str | None = None

    def sound_copies(self) -> Iterator[tuple[Path, bytes]]:
        for path in self.copies:
            with suppress(OSError):
                content = path.read_bytes()
                if self.checksum == checksum(content) or (
                    self.checksum is None and decode(content) is not None
                ):
                    yield path, content

    @property
    def lost(self) -> DamagedState:
        file = self.copies[0]
        return DamagedState(f"{file} is missing or damaged, with no sound spare. {REPAIR}")

    def read(self, columns: list[str]) -> dict[str, Series]:
        if not any(column in self.revisions for column in columns):
            return {}
        for _, content in self.sound_copies():
            return decode(content, columns) or {}
        raise self.lost


def copies_of(layout: Layout, listed: str) -> tuple[Path, Path]:
    path = layout.all_readings / listed
    return path, layout.spare(path)


def listed_as(source: str, file: str) -> str:
    return f"{slug(source)}/{file}"


def stored_months(db: sqlite3.Connection, layout: Layout, source: str) -> dict[str, Month]:
    rows = db.execute(
        "SELECT month, file, revisions, size, checksum FROM reading_months "
        "LEFT JOIN reading_files ON path = ? || file WHERE source = ? ORDER BY month",
        (listed_as(source, ""), source),
    )
    return {
        month: Month(copies_of(layout, listed_as(source, file)), json.loads(revisions), *sums)
        for month, file, revisions, *sums in rows
    }


def store_files(layout: Layout, contents: dict[str, bytes]) -> None:
    """Lists files in the ledger, and then writes both copies of each."""
    with ledger(layout, write=True) as db:
        rows = [(listed, len(content), checksum(content)) for listed, content in contents.items()]
        db.executemany("REPLACE INTO reading_files VALUES (?, ?, ?)", rows)
    for listed, content in contents.items():
        for path in copies_of(layout, listed):
            write_durably(path, content)


def delete_replaced(layout: Layout) -> None:
    """This waits for the next night, since someone may still be reading a file just replaced."""
    with ledger(layout, write=True) as db:
        current = {listed_as(*row) for row in db.execute("SELECT source, file FROM reading_months")}
        for listed in {row[0] for row in db.execute("SELECT path FROM reading_files")} - current:
            for path in copies_of(layout, listed):
                path.unlink(missing_ok=True)
            db.execute("DELETE FROM reading_files WHERE path = ?", (listed,))
