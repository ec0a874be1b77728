"""A verdict says how an asset stands. An asset is a circuit or a well."""

from dataclasses import dataclass, field
from datetime import date
from typing import Literal, get_args

from corrocast.domain.signs import Sign

Level = Literal["over", "suspect", "unknown", "inspect", "no_limit", "ok"]
WORST_FIRST: tuple[Level, ...] = get_args(Level)
DOUBTFUL: tuple[Level, ...] = ("over", "suspect", "unknown")  # No model may overrule these.


@dataclass(frozen=True)
class Verdict:
    level: Level
    reason: str  # It quotes what was read, in whole sentences.
    action: str = ""  # It says what to do, and is empty when nothing is needed.
    since: date | None = None  # The evidence began on this day, where that is known.
    signs: tuple[Sign, ...] = field(default=(), compare=False)  # These lie behind an alarm.
    by_coupons: bool = False  # It is an alarm that rests on coupons, wholly or in part.
    repeats: str = ""  # For lack of evidence, it stands on these words of the open alert.
    has_own_alert: bool = False  # An alert of another cause tells of it already.

    @property
    def rank(self) -> int:
        """The worst verdict has the lowest rank."""
        return WORST_FIRST.index(self.level)

    def as_json(self) -> dict[str, str]:
        return {"verdict": self.level, "reason": self.reason, "action": self.action}
