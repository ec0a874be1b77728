"""Reads a problem's model versions and its champion from BentoML's store, without loading it."""

import json
import sqlite3
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from corrocast.domain.errors import CorrocastError, NoModel
from corrocast.storage.digests import checksum
from corrocast.storage.layout import Layout, slug
from corrocast.storage.ledger import ledger

if TYPE_CHECKING:
    from corrocast.records.card import Holdout, ModelCard
    from corrocast.records.standing import Promotion

CARD, CHECKSUMS = "card.json", "checksums.json"
Hold = Literal["pin", "rollback"]


class DamagedModel(CorrocastError):
    """A version's files are not the ones that were stored."""


@dataclass(frozen=True)
class Champion:
    version: str
    model: str
    folder: Path
    held: Hold | None  # No night undoes a person's choice.


@dataclass(frozen=True)
class Version:
    version: str
    model: str
    fingerprint: str
    error: float
    folder: Path
    served: bool  # It has been the champion.
    rejected: bool  # A person rolled back from it.


def untrained(problem: str) -> NoModel:
    return NoModel(f"{problem} has no champion yet; `corrocast run` trains one")


def model_store(layout: Layout) -> Path:
    return layout.home("bentoml") / "models"


def version_folder(layout: Layout, problem: str, version: int | str) -> Path:
    return model_store(layout) / slug(problem) / str(version)


def champions_in(
    db: sqlite3.Connection, layout: Layout, only: str | None = None
) -> dict[str, Champion]:
    rows = db.execute(
        "SELECT problem, version, model, held FROM champions "
        "JOIN versions USING (problem, version) "
        "WHERE problem = coalesce(?, problem) ORDER BY problem",
        (only,),
    )
    return {
        problem: Champion(str(version), model, version_folder(layout, problem, version), held)
        for problem, version, model, held in rows
    }


def versions_in(db: sqlite3.Connection, layout: Layout, problem: str) -> list[Version]:
    rows = db.execute(
        "SELECT version, model, fingerprint, error, served, rejected FROM versions "
        "WHERE problem = ? AND NOT pruned ORDER BY version DESC",
        (problem,),
    )
    folder = partial(version_folder, layout, problem)
    return [
        Version(str(number), model, fingerprint, error, folder(number), bool(served), bool(undone))
        for number, model, fingerprint, error, served, undone in rows
    ]


def champions(layout: Layout) -> dict[str, Champion]:
    with ledger(layout) as db:
        return champions_in(db, layout)


def champion_of(layout: Layout, problem: str) -> Champion | None:
    with ledger(layout) as db:
        return champions_in(db, layout, problem).get(problem)


def versions(layout: Layout, problem: str) -> list[Version]:
    """Gives the stored versions, newest first. Under a pin or rollback the first may not serve."""
    with ledger(layout) as db:
        return versions_in(db, layout, problem)


def predecessors(stored: list[Version], version: str) -> list[Version]:
    """Gives the earlier champions that nobody rolled back from, newest first."""
    return [v for v in stored if int(v.version) < int(version) and v.served and not v.rejected]


def promotions(layout: Layout, problem: str | None = None) -> list["Promotion"]:
    """Gives the changes of champion, newest first."""
    from corrocast.records.standing import Promotion

    with ledger(layout) as db:
        rows = db.execute(
            "SELECT problem, CAST(version AS TEXT) AS version, model, action, day, error, reason "
            "FROM promotions JOIN versions USING (problem, version) "
            "WHERE problem = coalesce(?, problem) ORDER BY id DESC",
            (problem,),
        )
        return [Promotion(**row) for row in rows]


def damage(folder: Path) -> str | None:
    """Says what is wrong with a version's files, if anything."""
    name = CHECKSUMS
    try:
        sums = dict(json.loads((folder / name).read_bytes()))
        for name in dict.fromkeys([CARD, *sums]):
            if checksum((folder / name).read_bytes()) != sums.get(name):
                return f"{name} has changed since it was stored"
    except (OSError, ValueError, TypeError):
        return f"{name} cannot be read"
    return None


def damage_remedy(champion: Champion) -> str:
    """No night replaces a version that a person holds, so they must release it."""
    step = "`corrocast unpin` lets another serve" if champion.held else "the next run trains anew"
    return f"`corrocast repair` restores it from its spare copy; failing that, {step}."


def load_card(folder: Path) -> "ModelCard":
    from corrocast.records.card import ModelCard

    try:
        return ModelCard.model_validate_json((folder / CARD).read_bytes())
    except (OSError, ValueError):
        raise DamagedModel(f"{folder / CARD} is damaged") from None


def load_holdout(folder: Path) -> "Holdout":
    from corrocast.records.card import Holdout

    return Holdout.model_validate_json((folder / "holdout.json").read_bytes())
