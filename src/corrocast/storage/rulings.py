"""The ledger's record of rulings. Each is one short transaction, so none waits for a run."""

import json
import sqlite3
from dataclasses import asdict
from datetime import date, datetime

from corrocast.domain.rulings import OF_A_CIRCUIT, RecordedRuling, Signature, Terms
from corrocast.storage.layout import Layout
from corrocast.storage.ledger import ledger


def read_signature(text: str) -> Signature:
    signed = json.loads(text)
    return Signature(signed["who"], datetime.fromisoformat(signed["when"]), signed["why"])


def _terms(text: str) -> Terms:
    terms = json.loads(text)
    for key in ("start", "end"):
        if moment := terms[key]:
            terms[key] = (datetime if ":" in moment else date).fromisoformat(moment)
    return Terms(**terms | {"batches": tuple(terms["batches"])})


def all_rulings(db: sqlite3.Connection) -> list[RecordedRuling]:
    """Gives them oldest first, with those that were undone."""
    return [
        RecordedRuling(number, _terms(terms), read_signature(made), undo and read_signature(undo))
        for number, terms, made, undo in db.execute("SELECT * FROM rulings ORDER BY id")
    ]


def circuit_rulings(layout: Layout) -> list[RecordedRuling]:
    """Gives the standing rulings of the kinds that `site.toml` can hold too."""
    with ledger(layout) as db:
        return [r for r in all_rulings(db) if r.terms.kind in OF_A_CIRCUIT and not r.undone]


def record(db: sqlite3.Connection, terms: Terms, made: Signature, number: int | None = None) -> int:
    texts = json.dumps(asdict(terms), default=str), json.dumps(made.as_json())
    added = db.execute("INSERT INTO rulings VALUES (?, ?, ?, NULL)", (number, *texts))
    assert added.lastrowid is not None
    return added.lastrowid


def record_undoing(db: sqlite3.Connection, ruling: int, undone: Signature) -> None:
    db.execute("UPDATE rulings SET undone = ? WHERE id = ?", (json.dumps(undone.as_json()), ruling))
    db.execute("UPDATE alert_watch SET acknowledgement = NULL WHERE acknowledgement = ?", (ruling,))


def copy_rulings(layout: Layout, into: Layout) -> None:
    """A bundle must screen a question's readings as its site does."""
    with ledger(into, write=True) as db:
        for ruling in circuit_rulings(layout):
            record(db, ruling.terms, ruling.made, ruling.id)
