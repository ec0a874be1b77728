"""A value outside an input's trained range widens the interval with its distance."""

from dataclasses import dataclass

import numpy as np

from corrocast.config.variable import Variable
from corrocast.datasets.lab_preprocessors import POWER_LAWS
from corrocast.domain.arrays import Floats, Mask

# A season sets a circuit a new record every few days. One by less than this share of the range's
# width is at its edge, and keeps its band. A study's rows are chosen, and get no such allowance.
EDGE = 0.1
# A wide range must not hide an upset, so the allowance is also limited.
EDGE_PH = 0.1  # The scale of pH is logarithmic, so a little more is an upset.
EDGE_BELOW = 0.2  # This share of the lowest value leaves a lost dose or flow always outside.
EDGE_SAMPLED = 0.05  # Two analyses of one water differ by this share, and a few span little more.
NO_TRUE_ZERO = {"temperature", "orp"}  # A share of these means nothing.
ROUNDING = 1e-9  # A unit conversion may move a value by this share.
# No data shows what happens beyond it, so these margins are added to both sides of the interval
# however well the held-out edges were predicted. They are in ln(rate).
PER_SPAN = 0.3  # This is for leaving the trained range by about its own width.
PER_LOG = 0.5  # A power law gets this for each e-fold beyond the range, as a square root would.
PER_PH = 0.7  # Each unit below the range doubles the rate, which a strong acid exceeds.


@dataclass(frozen=True)
class InputRange:
    variable: Variable
    low: float
    high: float
    edge: float = 0
    # Below the range and above it, a unit of distance adds so much to the square of a side.
    growth: tuple[float, float] = (0, 0)

    def __str__(self) -> str:
        return f"{self.low:.4g} to {self.high:.4g} {self.variable.unit or ''}".rstrip()

    def distance(self, values: Floats) -> Floats:
        """Gives the distance to the range, which is 0 inside it and for a missing value."""
        apart = np.abs(values - np.clip(values, self.low, self.high))
        return np.where(apart > ROUNDING * max(abs(self.low), abs(self.high)), apart, 0)

    def outside(self, values: Floats) -> Mask:
        """Marks the values beyond the range's edge."""
        above = below = self.edge * (self.high - self.low)
        if self.variable.kind == "ph":
            above = below = min(above, EDGE_PH)
        elif self.low > 0 and self.variable.kind not in NO_TRUE_ZERO:
            below = min(below, EDGE_BELOW * self.low)
        if self.edge and self.variable.nature.sampled:
            above, below = max(above, EDGE_SAMPLED * self.high), max(below, EDGE_SAMPLED * self.low)
        return np.asarray(self.distance(values) > np.where(values < self.low, below, above))

    def widths_away(self, values: Floats) -> Floats:
        return self.distance(values) / (self.high - self.low or abs(self.high) or 1)

    def variance(self, values: Floats) -> Floats:
        growth = np.where(values < self.low, *self.growth)
        return np.asarray(growth * np.log1p(self.widths_away(values)))

    def margin(self, values: Floats) -> Floats:
        margin = PER_SPAN * np.log1p(self.widths_away(values))
        if self.variable.kind == "ph":
            return np.asarray(np.maximum(margin, PER_PH * (self.low - values)))
        if self.variable.kind in POWER_LAWS and self.low > 0:
            ratio = np.maximum(values / np.clip(values, self.low, self.high), 0.01)
            return np.asarray(np.maximum(margin, PER_LOG * np.abs(np.log(ratio))))
        return np.asarray(margin)
