"""Reads a circuit's newest 28 days from Feast's online store."""

from collections import defaultdict
from datetime import date, timedelta
from typing import TYPE_CHECKING, Any

import numpy as np

from corrocast.config.policy import Policy
from corrocast.domain.history import WINDOW_DAYS, History
from corrocast.features.repository import connect
from corrocast.features.tables import CIRCUIT, LAST_DAY, feast_name
from corrocast.storage.layout import Layout
from corrocast.storage.publications import load_publication, publication_file
from corrocast.storage.ruled_site import load_ruled_site

if TYPE_CHECKING:
    from feast import FeatureStore


class OnlineStore:
    """It serves one thread at a time, and may be opened before the site's first run."""

    def __init__(self, layout: Layout, policy: Policy) -> None:
        self._layout, self._policy = layout, policy
        self._store: FeatureStore | None = None
        self._published: dict[str, int] = {}  # This is when each circuit's record was written.

    def window(self, circuit: str) -> History | None:
        if not self._is_published(circuit):
            return None
        # A new publication may bring new fields or new files, so the store is opened afresh.
        written = publication_file(self._layout, circuit).stat().st_mtime_ns
        if self._published.get(circuit) != written:
            self._published[circuit], self._store = written, None
        # The store is kept only after a good read, so that a lost connection is made again.
        store, self._store = self._store or connect(self._layout, self._policy), None
        window = _read_window(store, circuit)
        self._store = store
        return window

    def _is_published(self, circuit: str) -> bool:
        """A store that is lost or of format 1 is filled here, so that serving waits for no run.

        So is that of a moved or copied site, which has nothing in PostgreSQL yet.
        """
        layout, held = self._layout, load_publication(self._layout, circuit)
        lacking = not held or (self._policy.postgres and held.root != str(layout.root))
        if lacking and layout.features(circuit).exists():
            from corrocast.features.materialize import restore

            if circuit in (site := load_ruled_site(layout)).circuits:
                restore(site, layout, circuit)
        return load_publication(layout, circuit) is not None


def _read_window(store: "FeatureStore", circuit: str) -> History | None:
    view = store.get_feature_view(feast_name(circuit, "window"), allow_registry_cache=True)
    features = [f"{view.name}:{field.name}" for field in view.features]
    row = store.get_online_features(features, [{CIRCUIT: circuit}]).to_dict()
    by_key: dict[str, dict[str, Any]] = defaultdict(dict)
    for field in (field for field in view.features if field.name != LAST_DAY):
        by_key[field.tags["key"]][field.tags["part"]] = row[field.name][0]
    # A sensor that has just been added is in the registry before it has values.
    held = {key: parts for key, parts in by_key.items() if parts["days"] is not None}
    if not held:
        return None
    daily, hourly = (
        np.stack([np.array(parts[part], float) for parts in held.values()], axis=-1)
        for part in ("days", "hours")
    )
    return History(
        date.fromisoformat(row[LAST_DAY][0]) - timedelta(WINDOW_DAYS - 1),
        {key: parts["unit"] for key, parts in held.items()},
        daily,
        hourly.reshape(WINDOW_DAYS, 24, -1),
    )
