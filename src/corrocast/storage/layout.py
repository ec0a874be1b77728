"""Where a site keeps things. Nothing stores an absolute path, so a site can be moved."""

import hashlib
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, date, datetime
from pathlib import Path
from threading import get_ident

# The demo writes its example files into a folder of this name, and `init` labels what lies in one.
SIMULATED_FOLDER = "simulated"


def slug(name: str) -> str:
    """A user's name as a folder, table or tag: safe anywhere, and distinct for distinct names."""
    if re.fullmatch(r"[a-z][a-z0-9]{0,23}", name):
        return name
    stem = "_".join(re.findall(r"[a-z][a-z0-9]*", name.lower()))[:24].rstrip("_") or "n"
    return f"{stem}_{hashlib.sha256(name.encode()).hexdigest()[:8]}"


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A scratch path that becomes `path` in one step, so no reader sees half a file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{path.name}.{os.getpid()}-{get_ident()}.partial")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def write_file(path: Path, content: str | bytes) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(content.encode() if isinstance(content, str) else content)


def flush(path: Path) -> None:
    """Waits until a file and its name are on the disk, where they outlast a power cut."""
    for entry in (path, path.parent):
        descriptor = os.open(entry, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def write_durably(path: Path, content: bytes) -> None:
    """Writes a file that the ledger is about to name."""
    write_file(path, content)
    flush(path)


@dataclass(frozen=True)
class Layout:
    root: Path  # absolute

    @property
    def state(self) -> Path:
        return self.root / "state"

    @property
    def reports(self) -> Path:
        return self.root / "reports"

    @property
    def ledger(self) -> Path:
        return self.state / "ledger.sqlite"

    @property
    def logs(self) -> Path:
        return self.state / "logs"

    @property
    def served(self) -> Path:
        return self.state / "served"

    @property
    def all_readings(self) -> Path:
        return self.state / "readings"

    @property
    def spare_ledger(self) -> Path:
        return self.state / "spare" / "ledger-copy.sqlite"

    def spare(self, path: Path) -> Path:
        """Gives the place of the second copy of something that no night could make again."""
        return self.state / "spare" / path.relative_to(self.state)

    def place_aside(self, path: Path) -> Path:
        """Gives a new place for something that a repair takes out of use."""
        moment = f"{datetime.now(UTC):%Y-%m-%dT%H%M%S.%f}"
        return self.state / "set-aside" / moment / path.relative_to(self.state)

    def named(self, path: Path) -> str:
        """Gives a path as messages name it, from the site's folder."""
        return path.relative_to(self.root).as_posix()

    def home(self, library: str) -> Path:
        return self.state / library

    def readings(self, source: str) -> Path:
        return self.all_readings / slug(source)

    def screened(self, subject: str) -> Path:
        return self.state / "screened" / slug(subject)

    def features(self, subject: str) -> Path:
        return self.state / "features" / slug(subject)

    def training(self, problem: str) -> Path:
        """Closed folds and search results, which the next night reuses."""
        return self.state / "training" / slug(problem)

    def monitoring(self, subject: str) -> Path:
        return self.state / "monitoring" / slug(subject)

    def adaptation(self, problem: str) -> Path:
        return self.state / "monitoring" / f"{slug(problem)}.json"

    def report(self, night: date) -> Path:
        return self.reports / night.isoformat()


def set_aside(layout: Layout, path: Path) -> None:
    """Takes a file out of use without deleting it, since a person may yet rescue part of it."""
    place = layout.place_aside(path)
    place.parent.mkdir(parents=True)
    path.rename(place)
