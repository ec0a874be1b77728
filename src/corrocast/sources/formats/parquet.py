"""Reads Parquet, whose columns keep their types."""

from contextlib import suppress
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from corrocast.sources.formats.grid import SAMPLE_CELLS, Body, Grid, Row, Typed, as_text


def _decoded(column: Typed) -> Typed:
    """Only text gains from a dictionary, as a long file repeats its few tags."""
    if pa.types.is_dictionary(column.type) and column.type.value_type != pa.string():
        return column.cast(column.type.value_type)
    return column


def _first_cells(column: Typed) -> list[str]:
    with suppress(pa.ArrowException):  # A column of binary data need not be one that is read.
        return list(as_text(column).fill_null("").to_pylist())
    return [""] * len(column)


def parquet_grid(path: Path) -> Grid:
    """Its lines are counted as in the same table saved as CSV: the first row is line 2."""
    schema = pq.read_schema(path)
    texts = [kind.name for kind in schema if kind.type in (pa.string(), pa.large_string())]
    file = pq.ParquetFile(path, read_dictionary=texts)

    def body(_: Row, places: list[int]) -> Body:
        typed = {place: _decoded(file.read([schema.names[place]]).column(0)) for place in places}
        return Body(np.arange(2, file.metadata.num_rows + 2, dtype=np.int32), {}, typed)

    first = next(file.iter_batches(SAMPLE_CELLS), None) if file.metadata.num_rows else None
    rows = zip(*map(_first_cells, first.columns if first else ()), strict=True)
    below = [Row(line, list(cells)) for line, cells in enumerate(rows, start=2)]
    return Grid([Row(1, schema.names)], body, below=below)
