"""Looks over `state/` before a run, so that no night builds on something damaged."""

from corrocast.domain.site import Site
from corrocast.storage import derived
from corrocast.storage.layout import Layout
from corrocast.storage.ledger import damaged_ledger, is_sound, ledger
from corrocast.storage.runs import is_held


def check_state(site: Site, layout: Layout) -> list[str]:
    """Mends what it can, and gives a note on each thing that it did.

    It raises `DamagedState` for what needs `repair`. The caller holds the site's lock, and has
    not yet started Prefect's server.
    """
    with ledger(layout, write=True):  # This brings an older format up to date.
        pass
    if not is_sound(layout.ledger):
        raise damaged_ledger(layout, "is damaged")
    notes: list[str] = []
    for subject in (*site.circuits, *site.studies):
        notes += derived.check_subject(layout, subject)
    notes += derived.check_caches(layout)
    notes += derived.check_feast(layout, embedded=site.policy.postgres is None)
    if not is_held(layout, "up"):
        notes += derived.check_prefect(layout)
    return notes
