"""What can be said of an asset, which is a circuit or a well."""

from dataclasses import dataclass
from datetime import date
from typing import Literal, get_args

Level = Literal["over", "suspect", "unknown", "inspect", "no_limit", "ok"]
WORST_FIRST: tuple[Level, ...] = get_args(Level)


@dataclass(frozen=True)
class Verdict:
    level: Level
    reason: str  # Whole sentences that quote what was read.
    action: str = ""  # What to do, in whole sentences; it is empty when nothing is needed.
    since: date | None = None  # When the evidence began, where that is known.

    @property
    def rank(self) -> int:
        """The worst verdict has the lowest rank."""
        return WORST_FIRST.index(self.level)

    def as_json(self) -> dict[str, str]:
        return {"verdict": self.level, "reason": self.reason, "action": self.action}
