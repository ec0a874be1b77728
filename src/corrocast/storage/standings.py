"""Records where each problem stands: its latest training, and the champion that serves now."""

import json
from dataclasses import dataclass

from corrocast.records.card import Entry
from corrocast.records.standing import Standing
from corrocast.storage.layout import Layout
from corrocast.storage.ledger import ledger
from corrocast.storage.versions import CARD, Champion, damage, damage_remedy


@dataclass(frozen=True)
class TrainingRecord:
    fingerprint: str
    reason: str
    leaderboard: list[Entry]


def save_training(layout: Layout, problem: str, training: TrainingRecord) -> None:
    board = json.dumps([entry.model_dump(mode="json") for entry in training.leaderboard])
    with ledger(layout, write=True) as db:
        db.execute(
            "REPLACE INTO trainings VALUES (?, ?, ?, ?)",
            (problem, training.fingerprint, training.reason, board),
        )


def last_training(layout: Layout, problem: str) -> TrainingRecord | None:
    with ledger(layout) as db:
        row = db.execute("SELECT * FROM trainings WHERE problem = ?", (problem,)).fetchone()
    if row is None:
        return None
    board = [Entry.model_validate(entry) for entry in json.loads(row["leaderboard"])]
    return TrainingRecord(row["fingerprint"], row["reason"], board)


def with_champion(standing: Standing, champion: Champion | None) -> Standing:
    """Gives the standing with the figures of the version that serves."""
    if champion is None:
        return standing
    known: dict[str, object] = {"champion": champion.model, "version": champion.version}
    if standing.version not in (None, champion.version):
        known |= {"promoted": False, "reason": "The champion has changed since the last run."}
    if champion.held:
        known["reason"] = f"A {champion.held} holds version {champion.version} until `unpin`."
    if fault := damage(champion.folder):
        # Without a champion the site's status cannot be ok, and the reason is shown.
        known |= dict.fromkeys(("champion", "error", "baseline_error"))
        known |= {"skill": False, "promoted": False}
        known["reason"] = (
            f"Version {champion.version} is damaged: {fault}, in {champion.folder}. "
            + damage_remedy(champion)
        )
    else:
        # Plain JSON is read, as checking the card's units would load Pint and slow `status`.
        card = json.loads((champion.folder / CARD).read_bytes())
        known |= {field: card[field] for field in ("skill", "error", "baseline_error")}
        known["simulated"] = card["spec"]["simulated"]
    return standing.model_copy(update=known)
