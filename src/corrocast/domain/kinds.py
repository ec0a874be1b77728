"""A kind gives a sensor or factor its dimension and its physically possible values."""

from dataclasses import dataclass
from math import inf


@dataclass(frozen=True)
class Kind:
    unit: str | None = None  # The bounds, and the physics that uses the kind, are in this unit.
    low: float = -inf
    high: float = inf
    text: bool = False
    state: bool = False
    rests_at_zero: bool = False  # A stopped pump or dosing reads zero for as long as it lasts.
    sampled: bool = False  # It changes slowly, and is usually measured in a laboratory.
    effect: bool = False  # It follows the rate, so it is shown and no model learns from it.


KINDS = {
    "number": Kind(),
    "ph": Kind(low=0, high=14),
    "orp": Kind("mV", -2500, 2500),
    "chlorine": Kind("mg/L", 0, 1e4, rests_at_zero=True),
    "inhibitor": Kind(low=0, rests_at_zero=True),  # It may be a tracer, a residual or a dose.
    "conductivity": Kind("uS/cm", 0, 2e6),
    "makeup_conductivity": Kind("uS/cm", 0, 2e6, sampled=True),
    "calcium_hardness": Kind("mg/L as CaCO3", 0, 7e5, sampled=True),
    "alkalinity": Kind("mg/L as CaCO3", 0, 7e5, sampled=True),
    "tds": Kind("mg/L", 0, 1e6, sampled=True),
    "sulfate": Kind("mg/L as SO4", 0, 7e5, sampled=True),
    "corrosion_product": Kind(low=0, sampled=True, effect=True),
    "flow": Kind("m3/h", 0, rests_at_zero=True),
    "velocity": Kind("m/s", 0, 350, rests_at_zero=True),
    "temperature": Kind("degC", -90, 1700),
    "chloride": Kind("mg/L as Cl", 0, 7e5, sampled=True),
    "co2_pressure": Kind("bar", 0, 3000),
    "total_pressure": Kind("bar", 0, 3000),
    "duration": Kind("day", 0),
    "chromium": Kind("%", 0, 100),
    "rate": Kind("mm/y", 0),
    "material": Kind(text=True),
    "category": Kind(text=True),
    "running": Kind(low=0, high=1, state=True),
    "maintenance": Kind(low=0, high=1, state=True),
}
