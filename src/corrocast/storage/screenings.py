"""What validation keeps: its outcome, what that rests on, and every flagged reading."""

from collections.abc import Iterator
from pathlib import Path
from typing import TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from pydantic import TypeAdapter, ValidationError

from corrocast.domain.readings import Flags, Readings
from corrocast.records.screening import Screening, ScreeningBasis, SensorProfile
from corrocast.storage.layout import Layout, replacing, write_file

_SCREENING, _BASIS, _PROFILES = "screening.json", "basis.json", "profiles.json"
_Profiles = dict[str, SensorProfile]
_Stored = TypeVar("_Stored")


def _load(path: Path, kind: type[_Stored]) -> _Stored | None:
    """A damaged file gives None too, since all of these can be made again from the readings."""
    try:
        return TypeAdapter(kind).validate_json(path.read_bytes())
    except (FileNotFoundError, ValidationError):
        return None


def load_screening(layout: Layout, subject: str) -> Screening | None:
    return _load(layout.screened(subject) / _SCREENING, Screening)


def save_screening(layout: Layout, screening: Screening) -> None:
    write_file(layout.screened(screening.subject) / _SCREENING, screening.model_dump_json())


def load_basis(layout: Layout, subject: str) -> ScreeningBasis | None:
    return _load(layout.screened(subject) / _BASIS, ScreeningBasis)


def save_basis(layout: Layout, subject: str, basis: ScreeningBasis) -> None:
    write_file(layout.screened(subject) / _BASIS, basis.model_dump_json())


def drop_basis(layout: Layout, subject: str) -> None:
    """A screening that is cut short then leaves nothing that passes for current."""
    for name in (_BASIS, "memo.json"):  # Version 0.1 kept the second.
        (layout.screened(subject) / name).unlink(missing_ok=True)


def load_profiles(layout: Layout, circuit: str) -> _Profiles:
    return _load(layout.screened(circuit) / _PROFILES, _Profiles) or {}


def save_profiles(layout: Layout, circuit: str, profiles: _Profiles) -> None:
    write_file(layout.screened(circuit) / _PROFILES, TypeAdapter(_Profiles).dump_json(profiles))


def _flag_files(layout: Layout, circuit: str) -> list[Path]:
    """Version 0.1 wrote one for each month."""
    return sorted((layout.screened(circuit) / "flags").glob("*.parquet"))


def save_flags(layout: Layout, circuit: str, flagged: dict[str, tuple[Readings, Flags]]) -> None:
    for path in _flag_files(layout, circuit):
        path.unlink()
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
        with replacing(layout.screened(circuit) / "flags" / "all.parquet") as scratch:
            pq.write_table(pa.concat_tables(tables), scratch)


def load_flags(layout: Layout, circuit: str) -> Iterator[tuple[int, str, float, int, str, int]]:
    """Gives each flagged reading's time, sensor, value, flag, file and line, oldest first."""
    for path in _flag_files(layout, circuit):
        table = pq.ParquetFile(path).read().sort_by("time")
        yield from zip(*(column.to_pylist() for column in table.columns), strict=True)
