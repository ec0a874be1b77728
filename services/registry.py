"""Keeps model versions in BentoML's store, and chooses the one that serves.

A version exists once the ledger names it. Its folder is complete before that, so a kill between
the two leaves only a folder, which the next promotion replaces.
"""

import json
import os
import shutil
import sqlite3
from datetime import date
from pathlib import Path
from types import ModuleType

from corrocast.domain.errors import ConfigurationError, CorrocastError
from corrocast.inference.champion import unusable
from corrocast.records.card import ModelCard
from corrocast.storage.digests import checksum
from corrocast.storage.layout import Layout, slug, write_file
from corrocast.storage.ledger import ledger
from corrocast.storage.spare_models import copy_version
from corrocast.storage.training_data import prune_pieces, store_pieces
from corrocast.storage.versions import (
    CARD,
    CHECKSUMS,
    Champion,
    DamagedModel,
    Hold,
    Version,
    champions_in,
    damage,
    load_card,
    model_store,
    predecessors,
    untrained,
    version_folder,
    versions_in,
)


def bentoml_at(layout: Layout) -> ModuleType:
    """Imports BentoML with its home in the site, or it would make folders in the user's."""
    os.environ["BENTOML_HOME"] = str(layout.home("bentoml"))
    import bentoml

    module: ModuleType = bentoml
    return module


def _store(layout: Layout, card: ModelCard, files: dict[str, bytes]) -> None:
    """Saves into a separate store and then moves it, so that the real one never holds half."""
    bentoml, name = bentoml_at(layout), slug(card.spec.name)
    from bentoml._internal.models import ModelStore

    files = {**store_pieces(layout, files), CARD: card.model_dump_json().encode()}
    files[CHECKSUMS] = json.dumps({file: checksum(files[file]) for file in files}).encode()
    staging = layout.home("bentoml") / "staging"
    folder = version_folder(layout, card.spec.name, card.version)
    for leftover in (staging, folder):
        shutil.rmtree(leftover, ignore_errors=True)
    with bentoml.models.create(
        f"{name}:{card.version}",
        labels={"kind": card.spec.kind, "model": card.model},
        metadata={"problem": card.spec.name, "error": float(card.error), "skill": card.skill},
        _model_store=ModelStore(staging),
    ) as model:
        for file, content in files.items():
            write_file(Path(model.path) / file, content)
    folder.parent.mkdir(parents=True, exist_ok=True)
    (staging / name / card.version).rename(folder)
    folder.chmod(folder.parent.stat().st_mode)  # BentoML made it as a private scratch folder.
    write_file(folder.with_name("latest"), card.version)
    shutil.rmtree(staging)
    copy_version(folder, layout.spare(folder))


def _enter(db: sqlite3.Connection, card: ModelCard) -> None:
    db.execute(
        "INSERT INTO versions (problem, version, model, fingerprint, error) VALUES (?, ?, ?, ?, ?)",
        (card.spec.name, card.version, card.model, card.fingerprint, card.error),
    )


def _record(
    db: sqlite3.Connection, problem: str, version: str, action: str, day: date, reason: str
) -> None:
    db.execute(
        "INSERT INTO promotions (problem, version, action, day, reason) VALUES (?, ?, ?, ?, ?)",
        (problem, version, action, day.isoformat(), reason),
    )


def _crown(db: sqlite3.Connection, problem: str, version: str, held: Hold | None) -> None:
    db.execute("REPLACE INTO champions VALUES (?, ?, ?)", (problem, version, held))
    db.execute(
        "UPDATE versions SET served = 1, rejected = 0 WHERE problem = ? AND version = ?",
        (problem, version),
    )


def promote(layout: Layout, card: ModelCard, files: dict[str, bytes], reason: str) -> bool:
    """Stores the next version and says if it serves, as it does unless a person's choice holds."""
    problem = card.spec.name
    bentoml_at(layout)  # This slow import is kept out of the transaction.
    with ledger(layout, write=True) as db:
        champion = champions_in(db, layout).get(problem)
        newest = next(iter(versions_in(db, layout, problem)), None)
        same = newest and (newest.fingerprint, newest.model) == (card.fingerprint, card.model)
        if champion and newest and same and not unusable(newest.folder):
            return champion.version == newest.version
        version = str(int(newest.version) + 1 if newest else 1)
        card = card.model_copy(update={"version": version, "reason": reason})
        _store(layout, card, files)
        _enter(db, card)
        if champion and champion.held:
            waits = f"Stored, but a {champion.held} holds version {champion.version}. {reason}"
            _record(db, problem, version, "held", card.cutoff, waits)
            return False
        _crown(db, problem, version, None)
        _record(db, problem, version, "promoted", card.cutoff, reason)
        return True


def _standing(
    db: sqlite3.Connection, layout: Layout, problem: str
) -> tuple[Champion, list[Version]]:
    if (champion := champions_in(db, layout).get(problem)) is None:
        raise untrained(problem)
    return champion, versions_in(db, layout, problem)


def _choose(
    db: sqlite3.Connection, problem: str, chosen: Version, held: Hold | None, reason: str
) -> Champion:
    if held and (fault := unusable(chosen.folder)):
        raise DamagedModel(
            f"version {chosen.version} of {problem} is damaged: {fault}. Nothing was changed; "
            "`corrocast pin` can choose another"
        )
    _crown(db, problem, chosen.version, held)
    _record(db, problem, chosen.version, held or "unpin", date.today(), reason)
    return Champion(chosen.version, chosen.model, chosen.folder, held)


def rollback(layout: Layout, problem: str) -> Champion:
    """Reject the champion, and hold the one before it until `unpin`."""
    with ledger(layout, write=True) as db:
        champion, stored = _standing(db, layout, problem)
        if not (earlier := predecessors(stored, champion.version)):
            raise CorrocastError(
                f"{problem} has no champion before version {champion.version} to roll back to"
            )
        db.execute(
            "UPDATE versions SET rejected = 1 WHERE problem = ? AND version = ?",
            (problem, champion.version),
        )
        reason = f"A person rolled back from version {champion.version}."
        return _choose(db, problem, earlier[0], "rollback", reason)


def pin(layout: Layout, problem: str, version: str) -> Champion:
    """Hold any stored version until `unpin`."""
    with ledger(layout, write=True) as db:
        stored = {v.version: v for v in _standing(db, layout, problem)[1]}
        if version not in stored:
            raise ConfigurationError(
                f"{problem} has no version {version!r}; choose from {', '.join(stored)}"
            )
        return _choose(db, problem, stored[version], "pin", "A person pinned it.")


def _unheld(champion: Champion, stored: list[Version]) -> Version:
    """Without a hold, the newest sound version that nobody rolled back from serves."""
    sound = (v for v in stored if not v.rejected and not unusable(v.folder))
    return next(sound, next(v for v in stored if v.version == champion.version))


def unpin(layout: Layout, problem: str) -> Champion:
    """Release a pin or a rollback."""
    with ledger(layout, write=True) as db:
        champion, stored = _standing(db, layout, problem)
        if not champion.held:
            return champion
        reason = f"A person released the {champion.held} on version {champion.version}."
        return _choose(db, problem, _unheld(champion, stored), None, reason)


def copy_champion(card: ModelCard, layout: Layout, into: Layout) -> None:
    """Make one version the only one, and the champion, of its problem in another site's state."""
    problem, version = card.spec.name, card.version
    with ledger(into, write=True) as db:
        shutil.copytree(
            version_folder(layout, problem, version), version_folder(into, problem, version)
        )
        _enter(db, card)
        _crown(db, problem, version, None)


def enter_stored_versions(layout: Layout) -> int:
    """Enters the sound versions that the ledger has lost, and counts them.

    A problem that is left without a sound champion gets the newest that nobody rolled back from.
    """
    folders = model_store(layout).glob("*/*/")
    cards = [load_card(folder) for folder in folders if folder.is_dir() and not damage(folder)]
    with ledger(layout, write=True) as db:
        known = {tuple(row) for row in db.execute("SELECT problem, version FROM versions")}
        lost = [card for card in cards if (card.spec.name, int(card.version)) not in known]
        for card in lost:
            _enter(db, card)
        for problem in {card.spec.name for card in cards}:
            champion = champions_in(db, layout).get(problem)
            if champion is None or not champion.folder.exists():
                stored = versions_in(db, layout, problem)
                sound = (v for v in stored if not v.rejected and not damage(v.folder))
                if not (champion and champion.held) and (newest := next(sound, None)):
                    _crown(db, problem, newest.version, None)
    return len(lost)


def prune(layout: Layout, keep: int) -> None:
    """Keep each problem's newest versions, its champion, and whatever could take over from it."""
    with ledger(layout, write=True) as db:
        for problem, champion in champions_in(db, layout).items():
            stored = versions_in(db, layout, problem)
            earlier = predecessors(stored, champion.version)
            stand_in = next((v for v in earlier if not damage(v.folder)), champion)
            released = _unheld(champion, stored) if champion.held else champion
            kept = [*stored[: max(keep, 1)], *earlier[:1]]
            safe = {champion.version, stand_in.version, released.version}
            safe.update(v.version for v in kept)
            db.executemany(
                "UPDATE versions SET pruned = 1 WHERE problem = ? AND version = ?",
                [(problem, v.version) for v in stored if v.version not in safe],
            )
        pruned = db.execute("SELECT problem, version FROM versions WHERE pruned").fetchall()
    # Folders go only after the ledger lets go of them. Those that a kill left go the next time.
    gone = {version_folder(layout, *row) for row in pruned}
    gone.intersection_update(model_store(layout).glob("*/*"))
    for folder in gone:
        shutil.rmtree(layout.spare(folder), ignore_errors=True)
        shutil.rmtree(folder)
    if gone:
        prune_pieces(layout, model_store(layout))
