"""What validation keeps: its outcome, what that rests on, every flagged reading and an outline."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import pyarrow as pa
import pyarrow.parquet as pq
from pydantic import TypeAdapter, ValidationError

from corrocast.domain.readings import Flags, Readings
from corrocast.records.screening import Screening, ScreeningBasis, SensorProfile
from corrocast.storage.layout import Layout, replacing, write_file

if TYPE_CHECKING:
    from pyarrow.dataset import Dataset

Flagged = dict[str, tuple[Readings, Flags]]
_READINGS = pa.schema(
    {
        "time": pa.int64(),
        "sensor": pa.string(),
        "value": pa.float64(),
        "flag": pa.uint8(),
        "file": pa.string(),
        "line": pa.int32(),
        "note": pa.string(),
    }
)
_GROUP_ROWS = 65_536  # A chart reads only the groups of rows that touch its period.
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


def _outline_file(layout: Layout, circuit: str) -> Path:
    return layout.screened(circuit) / "outline.parquet"


def _save_readings(path: Path, sensors: Flagged) -> None:
    tables = [_READINGS.empty_table()]
    for key, (readings, flags) in sensors.items():
        if len(flags) and (origin := readings.origin) is not None:
            files, notes = pa.array(origin.files), pa.array(origin.notes)
            columns = [readings.time, pa.repeat(key, len(flags)), readings.value, flags]
            columns += [files.take(origin.file), origin.line, notes.take(origin.note)]
            tables.append(pa.table(columns, schema=_READINGS))
    with replacing(path) as scratch:
        pq.write_table(pa.concat_tables(tables), scratch, row_group_size=_GROUP_ROWS)


def save_flags(layout: Layout, circuit: str, flagged: Flagged) -> None:
    """The file is replaced in one step, since a page may be reading it."""
    _save_readings(whole := layout.screened(circuit) / "flags" / "all.parquet", flagged)
    for path in set(_flag_files(layout, circuit)) - {whole}:
        path.unlink()


def save_outline(layout: Layout, circuit: str, outline: Flagged) -> None:
    _save_readings(_outline_file(layout, circuit), outline)


def load_flags(layout: Layout, circuit: str) -> Iterator[tuple[int, str, float, int, str, int]]:
    """Gives each flagged reading's time, sensor, value, flag, file and line, oldest first."""
    for path in _flag_files(layout, circuit):
        table = pq.ParquetFile(path).read(_READINGS.names[:-1]).sort_by("time")
        yield from zip(*(column.to_pylist() for column in table.columns), strict=True)


def _between(paths: list[Path], start: int, end: int) -> "Dataset":
    from pyarrow.dataset import dataset, field

    return dataset(paths, _READINGS).filter((field("time") >= start) & (field("time") < end))


def flags_between(layout: Layout, circuit: str, start: int, end: int) -> "Dataset":
    """Gives a period's flagged readings, each sensor's in the order of time."""
    return _between(_flag_files(layout, circuit), start, end)


def outline_between(layout: Layout, circuit: str, start: int, end: int) -> "Dataset | None":
    """A circuit that an earlier release screened has no outline."""
    path = _outline_file(layout, circuit)
    return _between([path], start, end) if path.exists() else None
