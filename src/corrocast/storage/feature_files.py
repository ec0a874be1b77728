"""Each circuit's hourly and daily means and each study's specimens, as screening leaves them."""

import json
from dataclasses import asdict, fields
from datetime import date
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from corrocast.domain.arrays import Floats
from corrocast.domain.history import History
from corrocast.domain.specimens import Provenance, Specimens
from corrocast.storage.layout import Layout, replacing, slug

DAYS, AS_READ, SPECIMENS = "days.parquet", "as_read.parquet", "specimens.parquet"


def column_of(values: NDArray[Any]) -> pa.Array:
    """Objects are text, and NaN becomes null."""
    return pa.array(values, pa.string() if values.dtype == object else None, from_pandas=True)


def lists_of(matrix: Floats) -> pa.Array:
    """Gives each row of a matrix as one list."""
    offsets = np.arange(len(matrix) + 1, dtype=np.int32) * matrix.shape[1]
    return pa.ListArray.from_arrays(offsets, matrix.ravel())


def _floats(values: pa.Array) -> Floats:
    """Arrow's own conversion loads pandas, which is a quarter of a quick command's time."""
    return np.asarray(values if values.null_count else np.from_dlpack(values), float)


def history_from(
    first_day: date,
    units: dict[str, str | None],
    daily: list[pa.ChunkedArray],
    hourly: list[pa.ChunkedArray],
) -> History:
    """Takes a column of means and a column of lists of 24 means for each key of `units`."""
    hours = [_floats(column.combine_chunks().flatten()).reshape(-1, 24) for column in hourly]
    days = [_floats(column.combine_chunks()) for column in daily]
    return History(first_day, units, np.stack(days, axis=-1), np.stack(hours, axis=-1))


def write_table(path: Path, table: pa.Table) -> None:
    with replacing(path) as scratch:
        # Means seldom repeat, so a dictionary or compression only costs time.
        pq.write_table(table, scratch, use_dictionary=False, compression="none")


def save_history(layout: Layout, circuit: str, history: History, as_read: bool = False) -> None:
    """One file holds a row a day, so that hourly and daily values are always of the same night."""
    days = np.datetime64(history.first_day) + np.arange(len(history))
    columns = {"day": pa.array(days.astype("datetime64[us]"))}
    for place, key in enumerate(history.keys):
        columns[f"daily_{slug(key)}"] = history.daily[:, place]
        columns[f"hourly_{slug(key)}"] = lists_of(history.hourly[:, :, place])
    table = pa.table(columns, metadata={"keys": json.dumps(history.units)})
    write_table(layout.features(circuit) / (AS_READ if as_read else DAYS), table)


def load_history(layout: Layout, circuit: str, as_read: bool = False) -> History | None:
    """The history as read includes the readings that screening only suspects."""
    if not (path := layout.features(circuit) / (AS_READ if as_read else DAYS)).exists():
        return None
    table = pq.ParquetFile(path).read()
    units = json.loads(table.schema.metadata[b"keys"])
    return history_from(
        table["day"][0].as_py().date() if len(table) else date(1970, 1, 1),
        units,
        [table[f"daily_{slug(key)}"] for key in units],
        [table[f"hourly_{slug(key)}"] for key in units],
    )


def save_specimens(layout: Layout, study: str, specimens: Specimens) -> None:
    arrays = {f"factor_{slug(key)}": values for key, values in specimens.factors.items()}
    arrays |= {"rate": specimens.rate, "condition": specimens.group}
    arrays |= asdict(specimens.provenance) if specimens.provenance else {}
    columns = {name: column_of(values) for name, values in arrays.items()}
    table = pa.table(columns, metadata={"keys": json.dumps(list(specimens.factors))})
    write_table(layout.features(study) / SPECIMENS, table)


def load_specimens(layout: Layout, study: str) -> Specimens | None:
    if not (path := layout.features(study) / SPECIMENS).exists():
        return None
    table = pq.ParquetFile(path).read()
    keys = json.loads(table.schema.metadata[b"keys"])
    factors = {key: table[f"factor_{slug(key)}"].to_numpy() for key in keys}
    provenance = None
    if "id" in table.column_names:
        provenance = Provenance(*(table[field.name].to_numpy() for field in fields(Provenance)))
    return Specimens(factors, table["rate"].to_numpy(), table["condition"].to_numpy(), provenance)
