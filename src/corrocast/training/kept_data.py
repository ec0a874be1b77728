"""Packs a job's table among its version's files, and reads it back."""

import json
from itertools import pairwise
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from corrocast.datasets.cases import Cases, CircuitCases
from corrocast.storage.layout import Layout
from corrocast.storage.training_data import INDEX, piece_name, read_piece
from corrocast.training.job import DATE

PIECE_DAYS = 128  # A night rewrites only the newest piece, and twenty years are under 60 files.
FITTED = "day/fitted"  # This column marks the days that the served model took as its cases.


def _parquet(table: pa.Table) -> bytes:
    sink = pa.BufferOutputStream()
    pq.write_table(table.combine_chunks(), sink, use_dictionary=False, compression="zstd")
    return bytes(sink.getvalue())


def pack_table(table: pa.Table, fitted: Cases) -> dict[str, bytes]:
    """The calendar cuts a circuit's days, so that equal days give equal pieces on every night."""
    table, cuts, marks = table.select(sorted(table.column_names)), [0, len(table)], None
    if isinstance(fitted, CircuitCases):
        first = table[DATE][0].as_py().toordinal()
        cuts[1:1] = range(PIECE_DAYS - first % PIECE_DAYS, len(table), PIECE_DAYS)
        marks = (fitted.day - first).tolist()
    parts = (table.take(np.arange(*ends)) for ends in pairwise(cuts))
    pieces = {piece_name(content): content for content in map(_parquet, parts)}
    return pieces | {INDEX: json.dumps({"pieces": list(pieces), "fitted": marks}).encode()}


def kept_table(layout: Layout, folder: Path) -> pa.Table | None:
    """Gives a version's `Job.data`, or None if it was stored by a release that kept none."""
    if not (folder / INDEX).exists():
        return None
    index = json.loads((folder / INDEX).read_bytes())
    pieces = (pa.BufferReader(read_piece(layout, name)) for name in index["pieces"])
    table = pa.concat_tables(pq.ParquetFile(piece).read() for piece in pieces)
    if index["fitted"] is None:
        return table
    return table.append_column(FITTED, pa.array(np.isin(np.arange(len(table)), index["fitted"])))
