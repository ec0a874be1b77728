"""Keeps Python's garbage collector from slowing the import of large libraries."""

import gc

# Imports make millions of objects that live for good. At Python's default of 700, the collector
# walks through them again and again, and finds nothing.
_OBJECTS_BETWEEN_COLLECTIONS = 50_000


def collect_seldom() -> None:
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
