"""A readout turns a network's output into ln(rate)."""

from dataclasses import dataclass

import numpy as np

from corrocast.domain.arrays import Floats
from corrocast.models.estimator import Inputs

FARTHEST = 1e4  # Inputs stop at so many standard deviations, so that float32 cannot overflow.
REACH = float(np.log(1e4))  # No answer lies further than this outside the measured log rates.


@dataclass(frozen=True)
class Readout:
    """It gives `shift + scale * output + x @ trend`, kept between `low` and `high`."""

    shift: Floats  # Each day ahead has its own.
    scale: float
    low: float
    high: float
    trend: Floats | None = None  # The shape is (a row's values, days ahead).
    of_rate: bool = False  # The result is then the rate itself, whose log is still to be taken.
    column: int | None = None  # Where a network gives every column of each day, this is the rate.

    def __call__(self, x: Inputs, outputs: Inputs) -> Floats:
        picked = outputs if self.column is None else outputs[..., self.column]
        values = np.clip(self.base(x) + self.scale * picked, self.low, self.high)
        return np.asarray(np.log(values) if self.of_rate else values, dtype=np.float64)

    def base(self, x: Inputs) -> Floats:
        """Gives what an output of zero stands for."""
        if self.trend is None:
            return self.shift
        return self.shift + x.reshape(len(x), len(self.trend)) @ self.trend

    def targets(self, x: Inputs, y: Floats) -> Floats:
        """Gives the outputs that would give `y`."""
        return ((np.exp(y) if self.of_rate else y) - self.base(x)) / self.scale


def of_log_rate(y: Floats, shift: Floats, scale: float, trend: Floats | None = None) -> Readout:
    return Readout(shift, scale, float(np.nanmin(y)) - REACH, float(np.nanmax(y)) + REACH, trend)


def of_rate(y: Floats, shift: float, scale: float) -> Readout:
    """A network fitted to the rate itself can go below zero, so it stops at the lowest measured."""
    low, high = float(np.exp(y.min())), float(np.exp(y.max() + REACH))
    return Readout(np.array([shift]), scale, low, high, of_rate=True)


def spread(values: Floats) -> float:
    """Gives a scale to divide by, even for a constant."""
    return max(float(np.nanstd(values)), 1e-6 * float(np.nanmax(np.abs(values))), 1e-12)
