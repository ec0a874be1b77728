"""How far a well's conditions lie from those that its study tested."""

from math import inf

import numpy as np

from corrocast.config.variable import Variable
from corrocast.datasets.lab_preprocessors import POWER_LAWS
from corrocast.domain.arrays import Floats
from corrocast.records.card import TrainedRange

# Mechanisms change beyond the tests, as when a passive film fails, and no widening by rule covers
# that. A value is far out beyond this share of the tested range's width.
FAR_WIDTHS = 0.25
FAR_RATIO = 2  # A factor that acts as a power law is also far out at twice or half the range's end.
# The mild side of each kind is named. Both sides of any other kind may be the aggressive one.
MILD_WHEN_HIGH = ("ph", "chromium", "inhibitor")
MILD_WHEN_LOW = (
    *("temperature", "co2_pressure", "total_pressure", "chloride"),
    *("velocity", "flow", "conductivity", "chlorine", "orp"),
)


def _width(low: float, high: float) -> float:
    return high - low or abs(high)


def near_range(factor: Variable, tested: TrainedRange) -> tuple[float, float]:
    """Gives the values that are not far out. A well outlasts every test, so any duration is."""
    if tested.low is None or tested.high is None or factor.kind == "duration":
        return -inf, inf
    beyond = FAR_WIDTHS * _width(tested.low, tested.high)
    low, high = tested.low - beyond, tested.high + beyond
    if factor.kind in POWER_LAWS:
        return max(low, tested.low / FAR_RATIO), min(high, tested.high * FAR_RATIO)
    return low, high


def position_in(factor: Variable, tested: TrainedRange, values: Floats) -> Floats:
    """Gives the values in widths of the range from its middle, as logs for a power law."""
    if tested.low is None or tested.high is None:
        return np.zeros(len(values))
    low, high = tested.low, tested.high
    if factor.kind in POWER_LAWS and 0 < low < high:
        low, high, values = np.log(low), np.log(high), np.log(np.maximum(values, low * 1e-6))
    return (values - (low + high) / 2) / (_width(low, high) or 1)


def is_aggressive(factor: Variable, tested: TrainedRange, value: float) -> bool:
    """The value is one that lies outside the tested range."""
    above = tested.high is not None and value > tested.high
    return factor.kind not in (MILD_WHEN_HIGH if above else MILD_WHEN_LOW)
