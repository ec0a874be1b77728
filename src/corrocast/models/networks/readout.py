"""From a network's output to ln(rate)."""

from dataclasses import dataclass

import numpy as np

from corrocast.domain.arrays import Floats
from corrocast.models.estimator import Inputs

FARTHEST = 1e4  # standard deviations; inputs stop here, so that float32 cannot overflow
REACH = float(np.log(1e4))  # no answer lies further than this outside the measured log rates


@dataclass(frozen=True)
class Readout:
    """`shift + scale * output + x @ trend`, kept between `low` and `high`."""

    shift: Floats  # (horizons,)
    scale: float
    low: float
    high: float
    trend: Floats | None = None  # (a row's values, horizons)
    of_rate: bool = False  # the result is the rate itself, whose log is still to be taken

    def __call__(self, x: Inputs, outputs: Inputs) -> Floats:
        # Where a network gives every column of each day, the rate is the last.
        picked = outputs[..., -1] if outputs.ndim == 3 else outputs
        values = np.clip(self.base(x) + self.scale * picked, self.low, self.high)
        return np.asarray(np.log(values) if self.of_rate else values, dtype=np.float64)

    def base(self, x: Inputs) -> Floats:
        """What an output of zero stands for."""
        if self.trend is None:
            return self.shift
        return self.shift + x.reshape(len(x), len(self.trend)) @ self.trend

    def targets(self, x: Inputs, y: Floats) -> Floats:
        """The outputs that would give `y`."""
        return ((np.exp(y) if self.of_rate else y) - self.base(x)) / self.scale


def of_log_rate(y: Floats, shift: Floats, scale: float, trend: Floats | None = None) -> Readout:
    return Readout(shift, scale, float(np.nanmin(y)) - REACH, float(np.nanmax(y)) + REACH, trend)


def of_rate(y: Floats, shift: float, scale: float) -> Readout:
    """A network fitted to the rate itself can go below zero, so it stops at the lowest measured."""
    low, high = float(np.exp(y.min())), float(np.exp(y.max() + REACH))
    return Readout(np.array([shift]), scale, low, high, of_rate=True)


def spread(values: Floats) -> float:
    """A scale to divide by, even for a constant."""
    return max(float(np.nanstd(values)), 1e-6 * float(np.nanmax(np.abs(values))), 1e-12)
