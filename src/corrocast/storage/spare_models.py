"""Keeps a second copy of each model version, since no night can train a past version again."""

import shutil
from collections.abc import Iterator
from pathlib import Path

from corrocast.storage.layout import Layout, write_durably, write_file
from corrocast.storage.ledger import ledger
from corrocast.storage.training_data import check_pieces
from corrocast.storage.versions import champions_in, damage, versions_in

_DESCRIPTION = "model.yaml"  # BentoML writes this file, so the checksums do not cover it.


def copy_version(folder: Path, into: Path) -> None:
    shutil.rmtree(into, ignore_errors=True)
    for path in filter(Path.is_file, folder.rglob("*")):
        write_durably(into / path.relative_to(folder), path.read_bytes())


def _soundness(folder: Path) -> tuple[bool, int]:
    """Of two copies whose checksums hold, the one with the shorter description was cut."""
    description = folder / _DESCRIPTION
    return not damage(folder), description.stat().st_size if description.exists() else 0


def check_models(layout: Layout) -> Iterator[str]:
    """Restores each damaged copy of a version from its other copy."""
    yield from check_pieces(layout)
    with ledger(layout) as db:
        stored = [versions_in(db, layout, problem) for problem in champions_in(db, layout)]
    for versions in stored:
        for version in versions:
            copies = (version.folder, layout.spare(version.folder))
            (low, worse), (high, better) = sorted((_soundness(copy), copy) for copy in copies)
            if high[0] and low < high:
                # A version of format 1 gets its first spare here, which is no damage.
                if worse == version.folder or worse.exists():
                    fault = damage(worse) or f"{_DESCRIPTION} was not whole"
                    yield f"{layout.named(worse)} was restored from its other copy: {fault}."
                copy_version(better, worse)
        latest, newest = versions[0].folder.with_name("latest"), versions[0].version
        if not latest.exists() or latest.read_bytes() != newest.encode():
            write_file(latest, newest)
