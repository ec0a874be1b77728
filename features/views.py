"""Feast's entities, views and feature services, generated from what a site declares."""

from pathlib import Path

import pyarrow as pa
from feast import Entity, FeatureService, FeatureStore, FeatureView, Field, FileSource, ValueType
from feast.types import Array, Float64, String, UnixTimestamp

from corrocast.config.spec import ProblemSpec
from corrocast.features.tables import KNOWN_AT, ViewTable, feast_name

_TYPES = {
    pa.float64(): Float64,
    pa.list_(pa.float64()): Array(Float64),
    pa.string(): String,
    pa.timestamp("us", "UTC"): UnixTimestamp,
}


def _entity(name: str) -> Entity:
    return Entity(name=name, value_type=ValueType.STRING)


def _view(subject: str, rows: ViewTable, path: Path) -> FeatureView:
    def field(column: pa.Field) -> Field:
        tags = {tag.decode(): text.decode() for tag, text in (column.metadata or {}).items()}
        return Field(name=column.name, dtype=_TYPES[column.type], tags=tags)

    name = feast_name(subject, rows.role)
    return FeatureView(
        name=name,
        entities=[_entity(rows.entity)],
        schema=[field(column) for column in rows.table.schema if column.name != KNOWN_AT],
        source=FileSource(name=name, path=str(path), timestamp_field=KNOWN_AT),
        ttl=rows.ttl,
        online=rows.served is not None,
        tags={"subject": subject},
    )


def service_name(spec: ProblemSpec) -> str:
    return feast_name(spec.target, spec.kind)


def _service(spec: ProblemSpec, views: list[FeatureView]) -> FeatureService:
    """Lists what a problem trains on, which leaves out the circuit's other probes."""
    keys = {*spec.inputs, spec.probe, None}
    return FeatureService(
        name=service_name(spec),
        features=[
            view[[field.name for field in view.features if field.tags.get("key") in keys]]
            for view in views
        ],
        tags={"subject": spec.subject, "problem": spec.name},
    )


def publish(
    store: FeatureStore, subject: str, problems: list[ProblemSpec], files: dict[Path, ViewTable]
) -> None:
    """Replaces a subject's definitions and online rows, and leaves what other teams have added."""
    views = {rows.role: _view(subject, rows, path) for path, rows in files.items()}
    trained_on = [view for role, view in views.items() if role != "window"]
    wanted = [*views.values(), *(_service(spec, trained_on) for spec in problems)]
    names = {definition.name for definition in wanted}
    own = {"subject": subject}  # Without the tag, Feast would build every subject's definitions.
    held = (*store.list_feature_views(tags=own), *store.list_feature_services(tags=own))
    outdated = [old for old in held if old.name not in names]
    entities = map(_entity, {rows.entity for rows in files.values()})
    store.apply([*entities, *wanted], objects_to_delete=outdated, partial=False)
    for rows in files.values():
        if rows.served is not None:
            # `write_to_online_store` skips an empty row, which would leave a withdrawn one served.
            store.provider.ingest_df(views[rows.role], rows.served.to_pandas())
