"""The outcome of a run, as `run --json`, `status` and the morning page give it."""

from dataclasses import dataclass
from datetime import date
from typing import Literal

from corrocast.domain.history import History
from corrocast.domain.predictions import Predictions
from corrocast.records.card import Entry, Record

Status = Literal["ok", "warning", "failed"]


class Standing(Record):
    """A problem after the night. Without a champion, `reason` says what it needs."""

    champion: str | None = None
    version: str | None = None
    promoted: bool = False
    skill: bool = False
    reason: str
    error: float | None = None
    baseline_error: float | None = None
    leaderboard: list[Entry] = []
    simulated: bool = False


class Promotion(Record):
    """A line of a problem's history."""

    problem: str
    version: str
    model: str
    action: Literal["promoted", "held", "rollback", "pin", "unpin"]
    day: date
    error: float
    reason: str


@dataclass(frozen=True)
class Outlook:
    """A circuit's measured past, and what its champions say of it."""

    history: History
    estimates: Predictions | None  # These cover at most the last year.
    forecast: Predictions | None
    skilled: bool = False  # This is true if the virtual sensor beats its baseline.
