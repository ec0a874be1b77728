"""The labelled tables that Great Expectations is given. docs/python.md describes them."""

from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd

from corrocast.domain.arrays import Ints
from corrocast.domain.history import RATE
from corrocast.domain.readings import EVER, Flag, Flags, Origin, Readings
from corrocast.domain.specimens import LabRows
from corrocast.screening.episodes import where
from corrocast.screening.rules import FIRST_STAMP, SensorRules

GROUP = "row/group"


def note_column(key: str) -> str:
    return f"{key}/note"


def _stamps(time: Ints) -> pd.DatetimeIndex:
    return pd.DatetimeIndex(time, dtype="datetime64[ms, UTC]", copy=False)


def _instants(column: pd.Series, zone: ZoneInfo) -> Ints:
    if column.dtype.kind not in "MO" or column.isna().any():
        raise ValueError(f"the column {column.name!r} must hold a date and time in every row")
    is_text = column.dtype.kind == "O"
    times = pd.DatetimeIndex(pd.to_datetime(column, format="ISO8601") if is_text else column)
    times = times if times.tz else times.tz_localize(zone)
    return np.asarray((times if times.unit == "ms" else times.as_unit("ms")).asi8)


def readings_table(readings: dict[str, Readings]) -> pd.DataFrame:
    """Gives a row for each stored reading, sensor after sensor."""
    origins = [series.origin for series in readings.values() if series.origin]
    lengths = [len(series.time) for series in readings.values()]
    sensor = np.arange(len(readings), dtype=np.int32).repeat(lengths)
    # Each sensor numbers its own notes.
    notes = [pd.Categorical.from_codes(origin.note, origin.notes) for origin in origins]
    columns = {
        "time": _stamps(np.concatenate([series.time for series in readings.values()])),
        "sensor": pd.Categorical.from_codes(sensor, list(readings)),
        "value": np.concatenate([series.value for series in readings.values()]),
        "note": pd.api.types.union_categoricals(notes),
        "received": _stamps(np.concatenate([origin.received[origin.file] for origin in origins])),
    }
    return pd.DataFrame(columns, copy=False)


def readings_of(
    table: pd.DataFrame, keys: list[str], zone: ZoneInfo
) -> tuple[dict[str, Readings], dict[str, Ints]]:
    """Gives each sensor's readings in the order of time, and the table's row that holds each."""
    if missing := [name for name in ("time", "sensor", "value") if name not in table]:
        raise ValueError(f"a table of readings needs the columns {', '.join(missing)}")
    time = _instants(table["time"], zone)
    value = pd.to_numeric(table["value"], errors="coerce").to_numpy(float, na_value=np.nan)
    noted, received = np.zeros(len(table), np.int32), np.broadcast_to(EVER, len(table))
    if "note" in table:
        noted[table["note"].notna() & (table["note"] != "")] = 1
    if "received" in table:
        received = _instants(table["received"], zone)
    # The rules ask only when each reading arrived and whether it has a note.
    each = np.arange(len(table), dtype=np.int32)
    every = Readings(time, value, Origin([], received, each, each, ["", "noted"], noted))
    readings, rows = {}, {}
    for key in keys:
        own = where((table["sensor"] == key).to_numpy(bool, na_value=False))
        rows[key] = own = own[time[own].argsort(kind="stable")]
        # The night's table is in order, and slices of it take no more memory.
        in_order = len(own) and (np.diff(own) == 1).all()
        readings[key] = every.take(slice(own[0], own[-1] + 1) if in_order else own)
        if not np.diff(readings[key].time).all():
            raise ValueError(f"{key!r} has two readings with the same time")
    return readings, rows


def sensors_table(sensors: dict[str, SensorRules], flags: dict[str, Flags]) -> pd.DataFrame:
    """Gives a row for each time and a column for each sensor, which suits GX's own expectations.

    A team's suite must see bad values, so only exclusions and false stamps are left out.
    """
    columns = {}
    for key, sensor in sensors.items():
        shown = ~np.isin(flags[key], (Flag.FUTURE, Flag.EXCLUDED)) & (sensor.time >= FIRST_STAMP)
        time = _stamps(sensor.time[shown]).tz_convert(sensor.zone)
        columns[key] = pd.Series(sensor.value[shown], time)
    return pd.DataFrame(columns).sort_index().rename_axis("time").reset_index()


def lab_table(rows: LabRows) -> pd.DataFrame:
    notes = {note_column(key): texts for key, texts in rows.notes.items()}
    cited = {GROUP: rows.group, "row/file": rows.file, "row/line": rows.line}
    return pd.DataFrame({**rows.factors, RATE: rows.rate, **notes, **cited})
