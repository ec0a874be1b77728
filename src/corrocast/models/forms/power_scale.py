"""A Box-Cox scale lets a study's effects add in a power of the rate, and not only in its log."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from corrocast.domain.arrays import Floats
from corrocast.models.graph import Graph

LEAST_POWER = 1e-5  # This power is as good as the log, and can still be divided by.


@dataclass(frozen=True)
class PowerScale:
    """A value is (exp(power * z) - 1) / power, where z is ln(rate) standardised."""

    level: float
    spread: float
    power: float
    ends: Floats  # These are the lowest and highest trained ln(rate).

    @classmethod
    def of(cls, y: Floats, power: float) -> Self:
        power = power if abs(power) > LEAST_POWER else LEAST_POWER
        return cls(y.mean(), max(y.std(), 1e-9), power, np.array([y.min(), y.max()]))

    def standard(self, y: Floats) -> Floats:
        return (y - self.level) / self.spread

    def apply(self, y: Floats) -> Floats:
        return np.asarray(np.expm1(self.power * self.standard(y)) / self.power)

    def by_power(self, y: Floats) -> Floats:
        """Gives the derivative of `apply` by the power."""
        z = self.standard(y)
        return np.asarray((z * np.exp(self.power * z) - self.apply(y)) / self.power)

    def invert(self, values: Floats) -> Floats:
        """Gives ln(rate). It runs straight beyond the trained rates, where a power has a pole."""
        inside = np.clip(values, *self.apply(self.ends))
        base = 1 + self.power * inside
        z = np.log(base) / self.power + (values - inside) / np.maximum(base, 1)
        return np.asarray(self.level + self.spread * z)

    def draw(self, graph: Graph, values: str) -> str:
        add, (low, high) = graph.add, self.apply(self.ends)
        inside = add("Min", add("Max", values, low), high)
        base = add("Add", add("Mul", inside, self.power), 1.0)
        beyond = add("Div", add("Sub", values, inside), add("Max", base, 1.0))
        z = add("Add", add("Div", add("Log", base), self.power), beyond)
        return add("Add", add("Mul", z, self.spread), self.level)
