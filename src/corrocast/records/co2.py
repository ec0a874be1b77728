"""The question that `corrocast co2` and /v1/co2 take, and their answer."""

from typing import Annotated

from pydantic import Field

from corrocast.config.co2 import ModelName
from corrocast.config.conditions import Number
from corrocast.config.measures import Name, Pressure
from corrocast.config.strict import Strict
from corrocast.records.answer import says
from corrocast.records.card import Record

Text = Annotated[str, Field(max_length=80)]


class Co2Question(Strict):
    """Each quantity but the pH is a text with its unit, such as "60 degC"."""

    model: ModelName = "norsok_m506"
    temperature: Text
    pressure: Annotated[Pressure, says("The total pressure.")]
    co2: Annotated[Text, says('A mole share such as "1 %", or a partial pressure.')]
    ph: Number | None = None
    bicarbonate: Text | None = None
    chloride: Text | None = None
    shear: Text | None = None
    velocity: Text | None = None
    diameter: Text | None = None
    density: Text | None = None
    viscosity: Text | None = None
    roughness: Text | None = None
    glycol: Text | None = None
    inhibitor_efficiency: Text | None = None
    inhibitor_availability: Text | None = None
    material: Name | None = None


class Co2Rate(Record):
    model: ModelName
    rate: float
    low: float  # This and the next bound an interval that is set by rule.
    high: float
    bare_rate: float  # This is without glycol and inhibitor.
    unit: str
    fugacity_bar: float
    ph: float
    shear_pa: float | None  # Only NORSOK M-506 uses it.
    assumptions: list[str]
    warnings: list[str]
