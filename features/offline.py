"""Reads a problem's training table from Feast's offline store, through its feature service."""

from datetime import timedelta

import pyarrow as pa
from feast import FeatureService, FeatureStore

from corrocast.config.site import Site
from corrocast.config.spec import ProblemSpec
from corrocast.domain.history import RATE
from corrocast.features.materialize import restore
from corrocast.features.repository import connect
from corrocast.features.tables import GROUP, KNOWN_AT, SPECIMEN, Joins
from corrocast.features.views import service_name
from corrocast.storage.layout import Layout
from corrocast.storage.publications import feast_lock
from corrocast.training import job


def _join(store: FeatureStore, service: FeatureService) -> pa.Table:
    """Joins each day or specimen at the moment when it became known."""
    view = store.get_feature_view(service.feature_view_projections[0].name)
    entities = store.provider.offline_store.pull_all_from_table_or_query(
        store.config, view.batch_source, view.join_keys, [], KNOWN_AT
    ).to_df()
    entities = entities.rename(columns={KNOWN_AT: "event_timestamp"})
    entities["time"] = entities.index  # A join shuffles the rows, and no feature has this name.
    return store.get_historical_features(entities, service).to_arrow().sort_by("time")


def training_table(
    site: Site, layout: Layout, spec: ProblemSpec, joins: Joins | None = None
) -> pa.Table:
    """Gives `Job.data`. Problems that are given the same `joins` join the same features once."""
    joins = {} if joins is None else joins
    with feast_lock(layout):
        restore(site, layout, spec.subject)
        store = connect(layout, site.policy)
        service = store.get_feature_service(service_name(spec))
        views = service.feature_view_projections
        wanted = tuple(f"{view.name}:{field.name}" for view in views for field in view.features)
        if wanted not in joins:
            joins[wanted] = _join(store, service)
    table, labels = joins[wanted], {SPECIMEN: job.SPECIMEN_ID, GROUP: job.SPECIMEN_GROUP}
    for projection in views:
        for field in (field for field in projection.features if "key" in field.tags):
            key = RATE if field.tags["key"] == spec.probe else field.tags["key"]
            hourly = pa.types.is_list(table[field.name].type)
            labels[field.name] = job.hourly_label(key) if hourly else key
    columns = {label: table[name] for name, label in labels.items() if name in table.column_names}
    if spec.kind != "rate":
        ends = (stamp - timedelta(seconds=1) for stamp in table["event_timestamp"].to_pylist())
        columns[job.DATE] = pa.array([end.astimezone(site.zone).date() for end in ends])
    return pa.table(columns)
