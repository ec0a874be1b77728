"""Keeps the table that each version was trained on, in pieces that the versions share.

A piece is named by its checksum, so a night adds only the pieces that changed. The pieces lie
outside the version's folder, so that no bundle carries a plant's data and no damage to them stops a
model from answering.
"""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from corrocast.domain.errors import DamagedState
from corrocast.storage.digests import checksum
from corrocast.storage.layout import Layout, write_durably

INDEX = "training.json"  # This file of a version lists its pieces.
PIECES = "trained-on/"  # A piece's name begins with this, among a version's files and in `state/`.


def piece_name(content: bytes) -> str:
    return f"{PIECES}{checksum(content)}.parquet"


def _copies(layout: Layout, name: str) -> tuple[Path, Path]:
    return layout.state / name, layout.spare(layout.state / name)


def _sound(path: Path) -> bytes | None:
    content = path.read_bytes() if path.is_file() else b""
    return content if checksum(content) == path.stem else None


def _stored_names(layout: Layout) -> set[str]:
    folders = _copies(layout, PIECES)
    return {PIECES + path.name for folder in folders for path in folder.glob("*.parquet")}


def store_pieces(layout: Layout, files: dict[str, bytes]) -> dict[str, bytes]:
    """Stores the pieces among a version's files, and gives the other files."""
    for name in (name for name in files if name.startswith(PIECES)):
        for path in _copies(layout, name):
            if _sound(path) is None:
                write_durably(path, files[name])
    return {name: content for name, content in files.items() if not name.startswith(PIECES)}


def read_piece(layout: Layout, name: str) -> bytes:
    if content := next(filter(None, map(_sound, _copies(layout, name))), None):
        return content
    raise DamagedState(
        f"state/{name} and its spare copy are missing or damaged, so this version's data cannot "
        "be given. The model still answers. Restore the file from a backup"
    )


def check_pieces(layout: Layout) -> Iterator[str]:
    """Restores each damaged copy of a piece from its other copy."""
    for name in sorted(_stored_names(layout)):
        found = {path: _sound(path) for path in _copies(layout, name)}
        if content := next(filter(None, found.values()), None):
            for path in (path for path in found if not found[path]):
                write_durably(path, content)
                yield f"{layout.named(path)} was restored from its other copy."


def prune_pieces(layout: Layout, store: Path) -> None:
    """Removes the pieces that neither copy of any version in the model store lists."""
    unused = _stored_names(layout)
    for index in (*store.glob(f"*/*/{INDEX}"), *layout.spare(store).glob(f"*/*/{INDEX}")):
        with suppress(ValueError):  # The other copy of a damaged index speaks for it.
            unused.difference_update(json.loads(index.read_bytes())["pieces"])
    for name in unused:
        for path in _copies(layout, name):
            path.unlink(missing_ok=True)
