"""The values that a sensor, a probe or a factor can take."""

from math import isfinite

from corrocast.config.variable import Variable
from corrocast.domain.arrays import Floats, Ints
from corrocast.screening.episodes import where

LARGEST = 1e30  # Historians write the largest number that they can hold in place of no value.


def outside(values: Floats, low: float, high: float) -> Ints:
    return where((values < low) | (values > high))


def possible(variable: Variable) -> tuple[float, float]:
    low, high = variable.limits
    return max(low, -LARGEST), min(high, LARGEST)


def possible_values(variable: Variable) -> str:
    low, high = variable.limits
    unit = f" {variable.unit}" if variable.unit else ""
    if isfinite(high):
        return f"{low:.6g} to {high:.6g}{unit}" if isfinite(low) else f"at most {high:.6g}{unit}"
    return f"at least {low:.6g}{unit}" if isfinite(low) else "ordinary numbers"
