"""What a champion answers."""

from dataclasses import dataclass, field
from datetime import date

from corrocast.domain.arrays import Floats


@dataclass(frozen=True)
class Predictions:
    """Flat arrays in the card's unit, a place per row or day."""

    rate: Floats  # typical value: as likely too high as too low
    mean: Floats  # expected value, for any sum over time
    low: Floats  # 90% interval
    high: Floats
    warnings: list[list[str]]
    dates: list[date] = field(default_factory=list)  # circuits only
    issued: list[date] = field(default_factory=list)  # forecasts only

    def __len__(self) -> int:
        return len(self.rate)
