"""Opens a site's feature store for a client, first making it whole if need be."""

from typing import TYPE_CHECKING

from corrocast.config.policy import Policy
from corrocast.features.materialize import restore
from corrocast.features.repository import connect
from corrocast.storage.layout import Layout
from corrocast.storage.ruled_site import load_ruled_site

if TYPE_CHECKING:
    from feast import FeatureStore


def open_store(layout: Layout, policy: Policy) -> "FeatureStore":
    if layout.home("features").exists():
        site = load_ruled_site(layout)
        for subject in (*site.circuits, *site.studies):
            restore(site, layout, subject)
    return connect(layout, policy)
