"""A kind gives a sensor or factor its dimension and its physically possible values."""

from dataclasses import dataclass
from math import inf


@dataclass(frozen=True)
class Kind:
    meaning: str
    unit: str | None = None  # The bounds, and the physics that uses the kind, are in this unit.
    low: float = -inf
    high: float = inf
    text: bool = False
    state: bool = False
    rests_at_zero: bool = False  # A stopped pump or dosing reads zero for as long as it lasts.
    sampled: bool = False  # It changes slowly, and is usually measured in a laboratory.
    effect: bool = False  # It follows the rate, so it is shown and no model learns from it.


KINDS = {
    "number": Kind("Anything that has no kind of its own."),
    "ph": Kind("The pH.", low=0, high=14),
    "orp": Kind("The oxidation-reduction potential.", "mV", -2500, 2500),
    "chlorine": Kind("The residual of chlorine.", "mg/L", 0, 1e4, rests_at_zero=True),
    "inhibitor": Kind(
        "A corrosion inhibitor's residual, tracer or dose.", low=0, rests_at_zero=True
    ),
    "conductivity": Kind("The conductivity of the circuit's water.", "uS/cm", 0, 2e6),
    "makeup_conductivity": Kind(
        "The conductivity of the make-up water.", "uS/cm", 0, 2e6, sampled=True
    ),
    "calcium_hardness": Kind("The calcium hardness.", "mg/L as CaCO3", 0, 7e5, sampled=True),
    "alkalinity": Kind("The alkalinity.", "mg/L as CaCO3", 0, 7e5, sampled=True),
    "tds": Kind("The total dissolved solids.", "mg/L", 0, 1e6, sampled=True),
    "sulfate": Kind("The concentration of sulfate.", "mg/L as SO4", 0, 7e5, sampled=True),
    "corrosion_product": Kind(
        "Iron or copper in the water. It follows the rate, so it is charted and no model learns "
        "from it.",
        low=0,
        sampled=True,
        effect=True,
    ),
    "flow": Kind("The flow by volume.", "m3/h", 0, rests_at_zero=True),
    "velocity": Kind("The velocity of the fluid.", "m/s", 0, 350, rests_at_zero=True),
    "temperature": Kind("A temperature.", "degC", -90, 1700),
    "chloride": Kind("The concentration of chloride.", "mg/L as Cl", 0, 7e5, sampled=True),
    "co2_pressure": Kind("The partial pressure of CO2.", "bar", 0, 3000),
    "total_pressure": Kind("The total pressure.", "bar", 0, 3000),
    "duration": Kind("How long a specimen was exposed.", "day", 0),
    "chromium": Kind("The share of chromium in the steel, by mass.", "%", 0, 100),
    "rate": Kind("A corrosion rate.", "mm/y", 0),
    "material": Kind("A specimen's alloy: a built-in steel or an entry of `materials`.", text=True),
    "category": Kind("A specimen's class, such as the name of its inhibitor.", text=True),
    "running": Kind("Whether the circuit runs.", low=0, high=1, state=True),
    "maintenance": Kind("Whether the circuit is under maintenance.", low=0, high=1, state=True),
}
