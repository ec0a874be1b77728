"""Finds damage in what a night derives from the readings, and discards it to be made again."""

import json
import re
import shutil
import sqlite3
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from corrocast.storage.layout import Layout, write_file
from corrocast.storage.ledger import connect, is_sound
from corrocast.storage.publications import (
    ONLINE,
    PROJECT,
    REGISTRY,
    SETTINGS,
    feast_lock,
    publication_file,
    read_publication,
)

_PASSWORD = re.compile(r".+:.{8,}", re.DOTALL)  # A shorter one is what a cut left of ours.
_FEAST_PROJECT = re.compile(r"site_[0-9a-f]{12}")


def _files(*folders: Path) -> list[Path]:
    found = (path for folder in folders for path in folder.rglob("*"))
    return sorted(path for path in found if path.is_file() and not path.name.startswith("."))


def _inventory(layout: Layout, subject: str) -> Path:
    return layout.screened(subject) / "inventory.json"


def take_inventory(layout: Layout, subject: str) -> None:
    """Lists what validation left, so that the next run notices a file that has gone since."""
    files = _files(layout.features(subject), layout.screened(subject))
    write_file(_inventory(layout, subject), json.dumps([layout.named(path) for path in files]))


def is_readable(path: Path) -> bool:
    """Reads a file whole, as the kind that its name gives. Of other kinds, any content will do."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        if path.suffix == ".parquet":
            with pq.ParquetFile(path) as file:
                file.read(use_threads=False)
        elif path.suffix == ".json":
            json.loads(path.read_bytes())
        elif path.suffix == ".npz" or path.parent.name == "training":
            with zipfile.ZipFile(path):
                pass
        return path.stat().st_size > 0
    except (OSError, ValueError, pa.ArrowException, zipfile.BadZipFile, zlib.error):
        return False


def _discard(paths: Iterable[Path]) -> None:
    for path in paths:
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)


def _note(layout: Layout, path: Path, sequel: str) -> str:
    return f"{layout.named(path)} was missing or damaged. {sequel}"


def check_subject(layout: Layout, subject: str) -> Iterator[str]:
    """A subject's features and flags depend on each other, so they go together."""
    folders = [layout.screened(subject), layout.features(subject)]
    files, inventory = _files(*folders), _inventory(layout, subject)
    with suppress(FileNotFoundError, ValueError):
        files += [layout.root / name for name in json.loads(inventory.read_bytes())]
    if fault := next((path for path in dict.fromkeys(files) if not is_readable(path)), None):
        _discard([publication_file(layout, subject), *folders])
        yield _note(layout, fault, f"The next night screens {subject} again from its readings.")
    inventory.unlink(missing_ok=True)  # The run that follows may rightly remove files.


def check_caches(layout: Layout) -> Iterator[str]:
    """Each of these files stands alone, and is written again when it is found missing."""
    files = _files(layout.home("monitoring"), layout.home("training"))
    for path in (*files, *layout.state.glob("last_site.json")):
        if is_readable(path):
            continue
        if path.parent == layout.home("monitoring") and path.suffix == ".json":
            # Without its record of misses, a problem's intervals would be narrower than they were.
            yield _note(layout, path, "Its intervals are at their widest until the next night.")
        else:
            path.unlink()
            yield _note(layout, path, "It was discarded, and will be made again.")


def check_feast(layout: Layout, embedded: bool) -> list[str]:
    """`embedded` is false when the registry and the online store are in PostgreSQL."""
    home = layout.home("feast")
    with feast_lock(layout):
        records = list(home.glob("*.done"))
        published = filter(None, map(read_publication, records))
        needed = [layout.root / name for held in published for name in held.files]
        if needed:
            needed += [home / PROJECT, home / SETTINGS]
            needed += [home / REGISTRY, home / ONLINE] if embedded else []
        present = [path for name in (PROJECT, REGISTRY, ONLINE) if (path := home / name).exists()]
        faults = [path for path in dict.fromkeys(needed + present) if not _feast_can_read(path)]
        if not faults:
            return []
        _discard([*records, *faults])
        if home / ONLINE in faults:
            _discard(home.glob(f"{ONLINE}-*"))
    return [_note(layout, faults[0], "The next night fills the feature store again.")]


def _feast_can_read(path: Path) -> bool:
    from google.protobuf.empty_pb2 import Empty
    from google.protobuf.message import DecodeError

    if not path.exists():
        return False
    if path.name == ONLINE:
        # The online store stays empty until a circuit has been published.
        return is_sound(path) or not (path.stat().st_size or any(path.parent.glob("*/*_window.*")))
    if path.name == PROJECT:
        return bool(_FEAST_PROJECT.fullmatch(path.read_text(errors="replace")))
    if path.name == SETTINGS:
        return path.read_bytes().endswith(b"\n...\n")  # This is YAML's mark for a document's end.
    if path.name == REGISTRY:
        try:  # A message of any type must be whole to parse, so this needs no import of Feast.
            return bool(Empty().ParseFromString(path.read_bytes()))
        except DecodeError:
            return False
    return is_readable(path)


def _has_runs(database: Path) -> bool:
    try:
        with connect(database) as db:
            return db.execute("SELECT 1 FROM flow_run LIMIT 1").fetchone() is not None
    except sqlite3.OperationalError:
        return False


def check_prefect(layout: Layout) -> Iterator[str]:
    """The site's own server must not be running. Its history of runs is only for display."""
    home = layout.home("prefect")
    password, database = home / "password", home / "database" / "prefect.db"
    if password.exists() and not _PASSWORD.fullmatch(password.read_text(errors="replace")):
        password.unlink()
        yield _note(layout, password, "A new password takes its place.")
    if database.parent.exists():
        sound = is_sound(database)
        # Losing its log can set the database back to when its tables were half made.
        if not sound or not _has_runs(database):
            _discard([database.parent])
        if not sound:
            yield _note(layout, database, "Prefect's list of past runs starts afresh.")
