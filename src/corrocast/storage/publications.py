"""The record of what each circuit and study has in the feature store. It is read without Feast."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from filelock import FileLock

from corrocast.storage.layout import Layout, slug, write_file

# These files lie in state/feast/.
PROJECT, SETTINGS = "project", "feature_store.yaml"
REGISTRY, ONLINE = "registry.db", "online.sqlite"


@dataclass(frozen=True)
class Publication:
    digest: str  # It changes with the values, their names and the database.
    root: str  # Feast's offline store takes only absolute paths, which lie under this folder.
    files: list[str]  # These are the offline store's files, from the site's folder.


def feast_lock(layout: Layout) -> FileLock:
    """A run and a service may both fill the store, and Feast's DuckDB serves one thread at once."""
    return FileLock(layout.state / "feast.lock", is_singleton=True)


def publication_file(layout: Layout, subject: str) -> Path:
    return layout.home("feast") / f"{slug(subject)}.done"


def read_publication(path: Path) -> Publication | None:
    """A damaged record counts as none, and so does the bare digest that format 1 kept here."""
    try:
        return Publication(**json.loads(path.read_bytes()))
    except (OSError, ValueError, TypeError):
        return None


def load_publication(layout: Layout, subject: str) -> Publication | None:
    return read_publication(publication_file(layout, subject))


def save_publication(layout: Layout, subject: str, publication: Publication) -> None:
    write_file(publication_file(layout, subject), json.dumps(asdict(publication)))


def discard_format_1(layout: Layout, subject: str) -> None:
    """Removes the first release's store, all of which is made again from the screened features.

    Its registry goes after its online store, so that what a kill interrupts is done again.
    """
    home = layout.home("feast")
    if (home / "registry.sqlite").exists():
        for pattern in ("*.done", f"{ONLINE}*", "registry.sqlite*"):
            for path in home.glob(pattern):
                path.unlink()
    (layout.features(subject) / "window.parquet").unlink(missing_ok=True)
