"""Registers a circuit's or study's views, and reads its training data back through Feast."""

from typing import Any

import numpy as np
import pandas as pd

from corrocast.config.site import Site
from corrocast.domain.history import History
from corrocast.domain.specimens import Specimens
from corrocast.features.views import CIRCUIT, SPECIMEN, circuit_views, study_view
from corrocast.storage.feature_files import history_from, specimens_from
from corrocast.storage.layout import Layout


def register(store: Any, site: Site, layout: Layout, subject: str) -> list[Any]:
    """Done before every use, as the registry holds absolute paths and the site may have moved."""
    if subject in site.circuits:
        entity, views = CIRCUIT, circuit_views(layout, subject, site.circuits[subject])
    else:
        entity, views = SPECIMEN, [study_view(layout, subject, site.studies[subject])]
    store.apply([entity, *views])
    return views


def _retrieve(store: Any, views: list[Any], entities: dict[str, Any]) -> Any:
    features = [
        f"{view.name}:{field.name}" for view in views if not view.online for field in view.features
    ]
    return store.get_historical_features(pd.DataFrame(entities), features).to_arrow()


def read_history(store: Any, views: list[Any], circuit: str, like: History) -> History:
    days = pd.date_range(like.first_day, like.last_day, tz="UTC", unit="us")
    table = _retrieve(store, views, {"circuit": circuit, "event_timestamp": days})
    table = table.sort_by("event_timestamp").rename_columns({"event_timestamp": "day"})
    return history_from(table, like.units)


def read_specimens(store: Any, views: list[Any], like: Specimens) -> Specimens:
    entities = {"specimen": np.arange(len(like)), "event_timestamp": pd.Timestamp(0, tz="UTC")}
    return specimens_from(_retrieve(store, views, entities).sort_by("specimen"), list(like.factors))
