"""What a champion answers."""

from dataclasses import dataclass, field
from datetime import date

import numpy as np

from corrocast.domain.arrays import Floats, Mask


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
    # These places are no evidence of a low rate, and have no band: an input lies outside the
    # trained range, a material is untested, or too much is missing. By default there are none.
    extrapolated: Mask = field(default_factory=lambda: np.zeros(0, bool))

    def __post_init__(self) -> None:
        if not len(self.extrapolated):
            object.__setattr__(self, "extrapolated", np.zeros(len(self.rate), bool))

    def __len__(self) -> int:
        return len(self.rate)
