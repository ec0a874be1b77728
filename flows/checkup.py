"""Looks over `state/` before a run, so that no night builds on something damaged."""

from corrocast.config.site import Site
from corrocast.sources.inbox import check_store
from corrocast.storage import derived
from corrocast.storage.layout import Layout
from corrocast.storage.runs import is_held
from corrocast.storage.spare_models import check_models


def check_state(site: Site, layout: Layout) -> list[str]:
    """Mends what it can, and gives a note on each thing that it did.

    It raises `DamagedState` for what needs `repair`, and `ConfigurationError` for a source that
    may have been renamed. The caller holds the site's lock, and has not started Prefect's server.
    """
    notes = [*check_store(site, layout), *check_models(layout)]
    for subject in (*site.circuits, *site.studies):
        notes += derived.check_subject(layout, subject)
    notes += derived.check_caches(layout)
    notes += derived.check_feast(layout, embedded=site.policy.postgres is None)
    if not is_held(layout, "up"):
        notes += derived.check_prefect(layout)
    return notes
