"""Hourly and daily features and specimens as Parquet. Feast's offline store reads these files."""

import json
from datetime import date
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from corrocast.domain.history import History
from corrocast.domain.specimens import Specimens
from corrocast.storage.layout import Layout, replacing, slug

DAYS, AS_READ, SPECIMENS = "days.parquet", "as_read.parquet", "specimens.parquet"


def daily_field(key: str) -> str:
    return f"daily_{slug(key)}"


def hourly_field(key: str) -> str:
    return f"hourly_{slug(key)}"


def factor_field(key: str) -> str:
    return f"factor_{slug(key)}"


def _write(path: Path, columns: dict[str, Any], keys: object) -> None:
    table = pa.table(columns, metadata={"keys": json.dumps(keys)})
    with replacing(path) as scratch:
        # Means seldom repeat, so a dictionary or compression only costs time.
        pq.write_table(table, scratch, use_dictionary=False, compression="none")


def _stamps(days: Any) -> Any:
    """A local day is stamped as its midnight in UTC: the stamp is a label, not an instant."""
    return pa.array(days.astype("datetime64[us]"), pa.timestamp("us", "UTC"))


def save_history(layout: Layout, circuit: str, history: History, as_read: bool = False) -> None:
    """A row a day, in one file, so that hourly and daily values are always of the same night."""
    count = len(history)
    columns = {
        "circuit": pa.array([circuit] * count, pa.string()),
        "day": _stamps(np.datetime64(history.first_day) + np.arange(count)),
    }
    offsets = np.arange(count + 1, dtype=np.int32) * 24
    for place, key in enumerate(history.keys):
        columns[daily_field(key)] = history.daily[:, place]
        hours = history.hourly[:, :, place].ravel()
        columns[hourly_field(key)] = pa.ListArray.from_arrays(offsets, hours)
    _write(layout.features(circuit) / (AS_READ if as_read else DAYS), columns, history.units)


def history_from(table: Any, units: dict[str, str | None]) -> History:
    """From an Arrow table with the stored fields, sorted by day."""
    daily = [table[daily_field(key)].to_numpy() for key in units]
    hourly = [table[hourly_field(key)].combine_chunks().flatten() for key in units]
    return History(
        table["day"][0].as_py().date() if len(table) else date(1970, 1, 1),
        units,
        np.stack(daily, axis=-1),
        np.stack([np.asarray(hours).reshape(-1, 24) for hours in hourly], axis=-1),
    )


def load_history(layout: Layout, circuit: str, as_read: bool = False) -> History | None:
    """The history as read includes the readings that screening only suspects."""
    if not (path := layout.features(circuit) / (AS_READ if as_read else DAYS)).exists():
        return None
    table = pq.ParquetFile(path).read()
    return history_from(table, json.loads(table.schema.metadata[b"keys"]))


def save_specimens(layout: Layout, study: str, specimens: Specimens) -> None:
    columns = {
        "specimen": np.arange(len(specimens)),
        "day": _stamps(np.zeros(len(specimens), "datetime64[D]")),  # coupons have no time
        "rate": specimens.rate,
        "condition": pa.array(specimens.group, pa.string()),
    }
    for key, values in specimens.factors.items():
        kind = pa.string() if values.dtype == object else pa.float64()
        columns[factor_field(key)] = pa.array(values, kind)
    _write(layout.features(study) / SPECIMENS, columns, list(specimens.factors))


def specimens_from(table: Any, keys: list[str]) -> Specimens:
    factors = {key: table[factor_field(key)].to_numpy() for key in keys}
    return Specimens(factors, table["rate"].to_numpy(), table["condition"].to_numpy())


def load_specimens(layout: Layout, study: str) -> Specimens | None:
    if not (path := layout.features(study) / SPECIMENS).exists():
        return None
    table = pq.ParquetFile(path).read()
    return specimens_from(table, json.loads(table.schema.metadata[b"keys"]))
