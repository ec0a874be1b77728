"""Each circuit's newest 28 days in Feast's online store."""

import json
from datetime import UTC, date, datetime
from typing import Any

import numpy as np

from corrocast.config.policy import Policy
from corrocast.domain.history import WINDOW_DAYS, History
from corrocast.features.store import open_store, project_file
from corrocast.storage.layout import Layout, replacing


def materialize_window(store: Any, layout: Layout, circuit: str, history: History) -> None:
    """Always the whole window, so that late and corrected readings are served too."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    from corrocast.features.views import WINDOW, view_name

    window = history.window(max(history.days_with_values, default=history.last_day))
    stamp = datetime.combine(window.last_day, datetime.min.time(), UTC)
    row = {
        "circuit": circuit,
        "day": stamp,
        "first_day": window.first_day.isoformat(),
        "units": json.dumps(window.units),
        "daily": window.daily.ravel(),
        "hourly": window.hourly.ravel(),
    }
    with replacing(layout.features(circuit) / WINDOW) as scratch:
        pq.write_table(pa.table({field: [value] for field, value in row.items()}), scratch)
    store.materialize(stamp, stamp, feature_views=[view_name(circuit, "window")])


class OnlineStore:
    """For one thread at a time. It may be opened before the site's first run."""

    def __init__(self, layout: Layout, policy: Policy) -> None:
        self._layout, self._policy = layout, policy
        self._store: Any = None

    def window(self, circuit: str) -> History | None:
        if not project_file(self._layout).exists():
            return None
        from feast.errors import FeastObjectNotFoundException

        from corrocast.features.views import WINDOW_FIELDS, view_name

        # Kept only after a good read, so a new circuit or a lost connection reopens the store.
        store, self._store = self._store or open_store(self._layout, self._policy), None
        features = [f"{view_name(circuit, 'window')}:{field}" for field in WINDOW_FIELDS]
        try:
            row = store.get_online_features(features, [{"circuit": circuit}]).to_dict()
        except FeastObjectNotFoundException:
            return None
        self._store = store
        if row["units"][0] is None:
            return None
        return History(
            date.fromisoformat(row["first_day"][0]),
            json.loads(row["units"][0]),
            np.array(row["daily"][0], float).reshape(WINDOW_DAYS, -1),
            np.array(row["hourly"][0], float).reshape(WINDOW_DAYS, 24, -1),
        )
