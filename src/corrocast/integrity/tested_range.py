"""How far a well's conditions lie from those that its study tested."""

from corrocast.config.variable import Variable
from corrocast.datasets.lab_preprocessors import POWER_LAWS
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


def is_far(factor: Variable, tested: TrainedRange, value: float) -> bool:
    """A well outlasts every test, so its duration is never held against it."""
    if tested.low is None or tested.high is None or factor.kind == "duration":
        return False
    nearest = min(max(value, tested.low), tested.high)
    width = tested.high - tested.low or abs(tested.high)
    if factor.kind in POWER_LAWS and not nearest / FAR_RATIO <= value <= nearest * FAR_RATIO:
        return value != nearest
    return abs(value - nearest) > FAR_WIDTHS * width


def is_aggressive(factor: Variable, tested: TrainedRange, value: float) -> bool:
    """The value is one that lies outside the tested range."""
    above = tested.high is not None and value > tested.high
    return factor.kind not in (MILD_WHEN_HIGH if above else MILD_WHEN_LOW)
