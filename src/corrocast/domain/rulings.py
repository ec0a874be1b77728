"""A ruling is a person's decision about a site's data or alerts, with who, when and why."""

from dataclasses import dataclass
from datetime import date, datetime
from typing import Literal

RulingKind = Literal["exclude", "trust", "cleaning", "unit", "withdraw", "ack"]
OF_A_CIRCUIT: tuple[RulingKind, ...] = ("exclude", "trust", "cleaning", "unit")
NO_REASON = "No reason was given"


@dataclass(frozen=True)
class Signature:
    who: str
    when: datetime  # This is in the site's zone.
    why: str

    def as_json(self) -> dict[str, str]:
        return {"who": self.who, "when": self.when.isoformat(), "why": self.why}


@dataclass(frozen=True)
class Terms:
    """What a ruling says. Each kind fills only its own fields."""

    kind: RulingKind
    circuit: str | None = None
    sensor: str | None = None
    start: datetime | date | None = None
    end: datetime | date | None = None
    unit: str | None = None
    first_unit: str | None = None  # The readings began in this unit.
    file: str | None = None
    batches: tuple[int, ...] = ()  # These are the withdrawn versions, so a later one still counts.
    alert: int | None = None
    subject: str | None = None  # This is the alert's.


@dataclass(frozen=True)
class RecordedRuling:
    id: int
    terms: Terms
    made: Signature
    undone: Signature | None = None
