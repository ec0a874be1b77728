"""Things that a person should look at."""

from dataclasses import asdict, dataclass
from datetime import date
from typing import Any, Literal

AlertKind = Literal["corrosion", "data", "drift", "model"]


@dataclass(frozen=True)
class Alert:
    """Kind, subject and cause identify it from night to night."""

    kind: AlertKind
    subject: str  # "primary", "primary/ph", "primary/sensor", or a source's name
    cause: str  # a short stable word, such as "stale"
    since: date
    message: str

    def as_json(self) -> dict[str, Any]:
        return asdict(self) | {"since": self.since.isoformat()}
