"""An alert tells a person of something that they should look at."""

from dataclasses import asdict, dataclass, field
from datetime import date
from typing import Literal

from corrocast.domain.rulings import Signature
from corrocast.domain.signs import Sign
from corrocast.domain.verdict import Level

AlertKind = Literal["corrosion", "inspection", "chemistry", "data", "drift", "model"]
FOULED = "fouled"  # This is the cause when a probe reads far under its virtual sensor.
UNWATCHED = "unwatched"  # This is the cause when an asset leaves site.toml with an alarm open.
_INTERNAL = ("signs", "by_coupons", "repeats")


@dataclass(frozen=True)
class Alert:
    """Kind, subject and cause identify it from night to night."""

    kind: AlertKind
    subject: str  # This is "primary", "primary/ph", "primary/sensor", or a source's name.
    cause: str  # This is a short stable word, such as "stale".
    since: date
    message: str
    action: str = ""  # It says what to do.
    verdict: Level | None = None  # An alert that carries an asset's verdict names it.
    link: str = field(default="", compare=False)  # This is a path under the site's reports/.
    id: int | None = field(default=None, compare=False)  # The ledger gives it.
    acknowledged: Signature | None = field(default=None, compare=False)
    worsened: str = field(default="", compare=False)  # It says how, until that is acknowledged.
    signs: tuple[Sign, ...] = field(default=(), compare=False)  # Only a night's own has these.
    # These two are its verdict's. Later nights go by them, and never by the message's wording.
    by_coupons: bool = field(default=False, compare=False)
    repeats: str = field(default="", compare=False)

    @property
    def asset(self) -> str:
        """Gives the circuit, well, study or source that the subject begins with."""
        return self.subject if self.verdict else self.subject.partition("/")[0]

    def as_json(self) -> dict[str, object]:
        fields = {name: value for name, value in asdict(self).items() if name not in _INTERNAL}
        acknowledged = self.acknowledged and self.acknowledged.as_json()
        return fields | {"since": self.since.isoformat(), "acknowledged": acknowledged}
