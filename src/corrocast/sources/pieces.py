"""Cuts a query's result into pieces that each hold every row of their stretch of time."""

import re
from collections.abc import Generator, Iterator
from contextlib import closing
from datetime import date
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corrocast.config.query import masked
from corrocast.config.source import Source
from corrocast.domain.errors import UnreadableFile
from corrocast.sources import database
from corrocast.sources.cells import stacked
from corrocast.sources.table import matching
from corrocast.sources.time_headings import date_part

# The hour that autumn repeats lies within one such block, so its two passes stay together.
_BLOCK_HOURS = 6
_ISO_DAY = r"^\d{4}-\d\d-\d\d"
_NAME, _QUOTES = r""""[^"]+"|`[^`]+`|\[[^\]]+\]|\w+""", '"`[]'


class Piece(NamedTuple):
    rows: pa.Table
    whole: bool  # No other piece has a row between its first stamp and its last.
    last: bool


def time_place(rows: pa.Table, source: Source) -> int | None:
    if source.paired or not source.time_columns:
        return None
    places = matching(rows.column_names, source.time_columns[:1])
    return next((found[0] for found in places.values()), None)


def _sorts_by_time(stamps: pa.ChunkedArray) -> bool:
    if not pa.types.is_string(stamps.type):
        return True
    return pc.all(pc.match_substring_regex(stamps, _ISO_DAY)).as_py() is not False


def _compared(query: str) -> set[str]:
    """Gives the columns that are held against `:since` as they stand, under each name."""
    found = re.findall(rf"(?i)({_NAME})\s*(?:>=?|\sbetween)\s*:since", query)
    found += re.findall(rf"(?i):since\s*<=?\s*(?:\w+\.)?({_NAME})(?![\w(])", query)
    aliases = re.findall(rf"(?i)(?:select|,)\s*(?:\w+\.)?({_NAME})\s+(?:as\s+)?({_NAME})", query)
    names = {name.strip(_QUOTES).casefold() for name in found}
    pairs = ([name.strip(_QUOTES).casefold() for name in pair] for pair in aliases)
    return names | {alias for name, alias in pairs if name in names}


def check_comparable(server: database.Database, rows: pa.Table, source: Source) -> None:
    """SQLite compares `20/03/2024` with `:since` letter by letter, and puts numbers before it.

    So it drops rows unseen, or all of them, where any other database would refuse the query.
    """
    if server.kind != "sqlite" or not (names := _compared(source.query or "")):
        return
    if not len(rows):
        with closing(server.pieces(source.query or "", None, cells=1)) as every_row:
            rows, _ = next(every_row)
    for name, stamps in zip(rows.column_names, rows.columns, strict=True):
        if name.casefold() not in names or pa.types.is_null(stamps.type):
            continue
        if not pa.types.is_string(stamps.type) or not _sorts_by_time(stamps):
            raise UnreadableFile(
                source.database or "",
                f"{name!r} is not text that begins like 2024-03-20, so it cannot be compared with "
                ":since. Take that condition out of the query, or for Unix time write "
                "strftime('%s', :since)",
            )


def _in_time_order(query: str, place: int, kind: str) -> str | None:
    if kind == "mssql":  # It takes neither WITH nor a bare ORDER BY inside another query.
        if re.match(r"(?i)\s*with\b", words := masked(query)):
            return None
        order = re.search(r"(?is)\border\s+by\b[^()]*$", words)
        if order and not re.search(r"(?i)\b(top|offset)\b", words):
            query = query[: order.start()]
    return f"SELECT * FROM (\n{query}\n) corrocast ORDER BY {place + 1}"


def _last_block(stamps: pa.ChunkedArray) -> int:
    """Gives the first row of the block of time in which ordered stamps end."""
    if pa.types.is_string(stamps.type):
        blocks = pc.utf8_slice_codeunits(stamps, 0, len("2024-03-20"))
    elif pa.types.is_timestamp(stamps.type):
        blocks = pc.floor_temporal(stamps.cast(pa.timestamp("us")), _BLOCK_HOURS, "hour")
    else:
        blocks = pc.floor(stamps) if pa.types.is_floating(stamps.type) else stamps
    if not blocks[-1].is_valid:
        return len(stamps)
    return int(np.argmax(pc.equal(blocks, blocks[-1]).fill_null(False).to_numpy()))


def _recut(ordered: Iterator[tuple[pa.Table, bool]], place: int) -> Iterator[Piece]:
    held: list[pa.Table] = []
    for arrived, more in ordered:
        rows = stacked([*held, arrived])
        end = _last_block(rows.column(place)) if more else len(rows)
        held = [rows.slice(end)]
        if end or not more:
            yield Piece(rows.slice(0, end), whole=True, last=not more)


def plant_pieces(source: Source, since: date) -> Generator[Piece, None, None]:
    """Runs the query as it is written. If it fills more than a piece, asks again in time order.

    Only that order lets a fetch resume, and a usual night does not make the server sort.
    """
    server, query = database.Database(source), source.query or ""
    with closing(server.pieces(query, since, database.PIECE_CELLS)) as written:
        rows, more = next(written)
        check_comparable(server, rows, source)
        place, ordered = time_place(rows, source), None
        # An order by the day of the month, or by the month, would mix every stretch of time.
        leads = len(source.time_columns) < 3 or date_part(source.time_columns[0]) not in ("d", "m")
        if more and leads and place is not None and _sorts_by_time(rows.column(place)):
            ordered = _in_time_order(query, place, server.kind)
        if place is None or ordered is None:
            yield Piece(rows, whole=not more, last=not more)
            yield from (Piece(rows, whole=False, last=not more) for rows, more in written)
            return
    with closing(server.pieces(ordered, since, database.PIECE_CELLS, ahead=True)) as arriving:
        yield from _recut(arriving, place)
