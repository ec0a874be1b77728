"""Turns a database driver's rows into typed Arrow tables."""

from collections.abc import Sequence
from datetime import date, time
from decimal import Decimal
from operator import itemgetter
from types import NoneType
from typing import Any

import pyarrow as pa

_ONE_TYPE = (str, bool, int, float, date, time)


def _spelled(cell: object) -> str | None:
    if isinstance(cell, bytes | memoryview):  # MySQL gives a BIT column as one byte.
        return str(cell[0]) if len(cell) == 1 else None
    return None if cell is None else str(cell)


def _column(cells: list[Any]) -> pa.Array:
    """SQLite's columns may mix types, and Arrow would take a number among dates for a date."""
    kinds = set(map(type, cells)) - {NoneType}
    try:
        if Decimal in kinds and kinds <= {Decimal, int, float}:
            return pa.array([None if cell is None else float(cell) for cell in cells], pa.float64())
        if kinds <= {int, float} or (len(kinds) == 1 and issubclass(kinds.pop(), _ONE_TYPE)):
            return pa.array(cells)
    except (pa.ArrowException, OverflowError, ValueError):
        pass  # An integer may be too large for Arrow.
    return pa.array([*map(_spelled, cells)], pa.string())


def as_table(names: list[str], rows: Sequence[Sequence[Any]]) -> pa.Table:
    columns = [_column([*map(itemgetter(place), rows)]) for place in range(len(names))]
    return pa.Table.from_arrays(columns, names)


def stacked(tables: list[pa.Table]) -> pa.Table:
    """Joins runs of rows. A column whose type differs between them takes one that holds all."""
    columns = []
    for parts in zip(*(table.columns for table in tables), strict=True):
        kinds = {part.type for part in parts} - {pa.null()}
        kind = pa.float64() if kinds == {pa.int64(), pa.float64()} else pa.string()
        if len(kinds) == 1 or (kinds and all(getattr(each, "tz", None) for each in kinds)):
            kind = min(kinds, key=str)
        chunks = [chunk for part in parts for chunk in part.cast(kind, safe=False).chunks]
        columns.append(pa.chunked_array(chunks, kind))
    return pa.Table.from_arrays(columns, tables[0].column_names)
