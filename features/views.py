"""Feast's entities and views, generated from what a site declares."""

from datetime import timedelta
from pathlib import Path

from feast import Entity, FeatureView, Field, FileSource, ValueType
from feast.types import Array, Float64, String

from corrocast.config.circuit import Circuit
from corrocast.config.study import Study
from corrocast.storage.feature_files import DAYS, SPECIMENS, daily_field, factor_field, hourly_field
from corrocast.storage.layout import Layout, slug

WINDOW = "window.parquet"
CIRCUIT = Entity(name="circuit", value_type=ValueType.STRING)
SPECIMEN = Entity(name="specimen", value_type=ValueType.INT64)

# The same fields whatever the sensors, so that editing a circuit cannot break a running service.
WINDOW_FIELDS = {
    "first_day": String,
    "units": String,
    "daily": Array(Float64),
    "hourly": Array(Float64),
}


def view_name(subject: str, role: str) -> str:
    return f"{slug(subject)}_{role}"


def _view(
    subject: str, role: str, entity: Entity, path: Path, fields: dict[str, object]
) -> FeatureView:
    name = view_name(subject, role)
    return FeatureView(
        name=name,
        entities=[entity],
        schema=[Field(name=field, dtype=dtype) for field, dtype in fields.items()],
        source=FileSource(name=name, path=str(path), timestamp_field="day"),
        ttl=timedelta(hours=1),  # a day never stands in for the next
        online=role == "window",
    )


def circuit_views(layout: Layout, name: str, circuit: Circuit) -> list[FeatureView]:
    """Daily, hourly, and the window that is served."""
    folder, keys = layout.features(name), circuit.variables
    hourly = {hourly_field(key): Array(Float64) for key in keys}
    return [
        _view(name, "daily", CIRCUIT, folder / DAYS, {daily_field(key): Float64 for key in keys}),
        _view(name, "hourly", CIRCUIT, folder / DAYS, hourly),
        _view(name, "window", CIRCUIT, folder / WINDOW, WINDOW_FIELDS),
    ]


def study_view(layout: Layout, name: str, study: Study) -> FeatureView:
    fields = {"rate": Float64, "condition": String} | {
        factor_field(key): String if factor.nature.text else Float64
        for key, factor in study.factors.items()
    }
    return _view(name, "specimens", SPECIMEN, layout.features(name) / SPECIMENS, fields)
