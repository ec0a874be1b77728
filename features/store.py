"""Opens a site's feature store for a client, first making it whole if need be."""

from typing import TYPE_CHECKING

from corrocast.config.policy import Policy
from corrocast.config.site import load_site
from corrocast.features.materialize import restore
from corrocast.features.repository import connect
from corrocast.storage.layout import Layout

if TYPE_CHECKING:
    from feast import FeatureStore


def open_store(layout: Layout, policy: Policy) -> "FeatureStore":
    if layout.home("features").exists():
        site = load_site(layout.root)
        for subject in (*site.circuits, *site.studies):
            restore(site, layout, subject)
    return connect(layout, policy)
