"""A champion answers with a rate, its interval and its warnings."""

from dataclasses import dataclass, field, replace
from datetime import date

import numpy as np

from corrocast.domain.arrays import Floats, Mask


@dataclass(frozen=True)
class Predictions:
    """The arrays are in the card's unit, with a place for each row or day."""

    rate: Floats  # The typical value is as likely too high as too low.
    mean: Floats  # The expected value is the one for any sum over time.
    low: Floats  # The interval from `low` to `high` holds 90% of rates.
    high: Floats
    warnings: list[list[str]]
    dates: list[date] = field(default_factory=list)  # Only circuits have these.
    issued: list[date] = field(default_factory=list)  # Only forecasts have these.
    # These places are no evidence of a low rate, and have no band: an input lies outside the
    # trained range, a material is untested, or too much is missing. By default there are none.
    extrapolated: Mask = field(default_factory=lambda: np.zeros(0, bool))
    # A virtual sensor's rates hold this factor, which it carries over from its probe's last days.
    drift: Floats | float = 1.0
    # By place, this clause names a coupon nearby that corroded far faster than `rate`.
    contradicted: dict[int, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not len(self.extrapolated):
            object.__setattr__(self, "extrapolated", np.zeros(len(self.rate), bool))

    def __len__(self) -> int:
        return len(self.rate)

    def with_drift(self, drift: Floats) -> "Predictions":
        """A probe that has read low may be fouled, so the interval's top stays where it was."""
        return replace(self, high=self.high / np.minimum(drift, 1), drift=drift)

    def without_drift(self) -> "Predictions":
        """Gives what the sensors alone imply, which is the measure of a probe that drifts."""
        rate, mean, low = (figure / self.drift for figure in (self.rate, self.mean, self.low))
        high = self.high / np.maximum(self.drift, 1)
        return replace(self, rate=rate, mean=mean, low=low, high=high, drift=1.0)

    def without_fall(self) -> "Predictions":
        """Keeps a drift that raises the rates, and no other, as a verdict or a band must."""
        fall = np.minimum(self.drift, 1)
        rate, mean, low = (figure / fall for figure in (self.rate, self.mean, self.low))
        return replace(self, rate=rate, mean=mean, low=low, drift=self.drift / fall)
