"""What validation keeps: its outcome, its memo for the next night, and every flagged reading."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from pydantic import TypeAdapter, ValidationError

from corrocast.domain.readings import Flags, Readings
from corrocast.records.memo import Memo
from corrocast.records.screening import Screening, SensorProfile
from corrocast.storage.layout import Layout, replacing, write_file

_SCREENING, _MEMO, _PROFILES = "screening.json", "memo.json", "profiles.json"
_Profiles = dict[str, SensorProfile]


def _load(path: Path, kind: Any) -> Any:
    """None for a damaged file too: all of these can be made again from the readings."""
    try:
        return TypeAdapter(kind).validate_json(path.read_bytes())
    except (FileNotFoundError, ValidationError):
        return None


def load_screening(layout: Layout, subject: str) -> Screening | None:
    screening: Screening | None = _load(layout.screened(subject) / _SCREENING, Screening)
    return screening


def save_screening(layout: Layout, screening: Screening) -> None:
    write_file(layout.screened(screening.subject) / _SCREENING, screening.model_dump_json())


def load_memo(layout: Layout, subject: str) -> Memo | None:
    memo: Memo | None = _load(layout.screened(subject) / _MEMO, Memo)
    return memo


def save_memo(layout: Layout, subject: str, memo: Memo) -> None:
    write_file(layout.screened(subject) / _MEMO, memo.model_dump_json())


def load_profiles(layout: Layout, circuit: str) -> _Profiles:
    return _load(layout.screened(circuit) / _PROFILES, _Profiles) or {}


def save_profiles(layout: Layout, circuit: str, profiles: _Profiles) -> None:
    write_file(layout.screened(circuit) / _PROFILES, TypeAdapter(_Profiles).dump_json(profiles))


def _flag_files(layout: Layout, circuit: str) -> list[Path]:
    return sorted((layout.screened(circuit) / "flags").glob("*.parquet"))


def drop_flags(layout: Layout, circuit: str, from_month: str) -> None:
    for path in _flag_files(layout, circuit):
        if path.stem >= from_month:
            path.unlink()


def save_flags(
    layout: Layout, circuit: str, month: str, flagged: dict[str, tuple[Readings, Flags]]
) -> None:
    tables = []
    for key, (readings, flags) in flagged.items():
        if len(flags) and (origin := readings.origin) is not None:
            used, file = np.unique(origin.file, return_inverse=True)
            columns = {
                "time": readings.time,
                "sensor": pa.repeat(key, len(flags)),
                "value": readings.value,
                "flag": flags,
                "file": pa.array([origin.files[index] for index in used]).take(file),
                "line": origin.line,
            }
            tables.append(pa.table(columns))
    if tables:
        with replacing(layout.screened(circuit) / "flags" / f"{month}.parquet") as scratch:
            pq.write_table(pa.concat_tables(tables), scratch)


def load_flags(layout: Layout, circuit: str) -> Iterator[tuple[int, str, float, int, str, int]]:
    """Time, sensor, value, flag, file and line, oldest first."""
    for path in _flag_files(layout, circuit):
        table = pq.ParquetFile(path).read().sort_by("time")
        yield from zip(*(column.to_pylist() for column in table.columns), strict=True)
