"""Declares the coupons of a circuit."""

from typing import Any, Self

from pydantic import Field, PositiveFloat, PositiveInt, field_validator, model_validator

from corrocast.config.strict import Strict, suggest
from corrocast.config.study import ExposureDates, WeightLoss
from corrocast.domain.alloys import METALS, Metal
from corrocast.domain.units import conversion


class MetalColumn(Strict):
    """Names the column in which each coupon's alloy is written."""

    column: str


class CouponRate(Strict):
    column: str | None = None
    unit: str

    @field_validator("unit")
    @classmethod
    def _a_rate(cls, unit: str) -> str:
        conversion(unit, "mm/y")
        return unit


class Coupons(Strict):
    sources: tuple[str, ...] = Field(min_length=1)
    metal: str | MetalColumn | None = None  # The default is the circuit's metal.
    rate: CouponRate | None = None  # With `weight_loss` it gives only the unit.
    weight_loss: WeightLoss | None = None
    period: ExposureDates
    id: str | None = None  # A later row with the same cell in this column corrects the earlier.
    limit: dict[Metal, PositiveFloat] | PositiveFloat | None = None  # It is in the coupons' unit.
    stale_after_days: PositiveInt | None = None  # The default is an exposure and a month.

    @model_validator(mode="before")
    @classmethod
    def _dates_in_either_place(cls, table: Any) -> Any:
        """A study has `period` inside `weight_loss`, and coupons may have it there or beside it."""
        if not isinstance(table, dict) or not isinstance(weighed := table.get("weight_loss"), dict):
            return table
        if "period" not in table:
            return table | ({"period": weighed["period"]} if "period" in weighed else {})
        if weighed.get("period") or weighed.get("duration"):
            return table
        return table | {"weight_loss": weighed | {"period": table["period"]}}

    @field_validator("limit", mode="before")
    @classmethod
    def _known_metals(cls, limit: object) -> object:
        for metal in limit if isinstance(limit, dict) else ():
            if metal not in METALS:
                raise ValueError(f"unknown metal {metal!r}; {suggest(metal, METALS)}")
        return limit

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if not (self.rate or self.weight_loss):
            raise ValueError('give rate = { column = "...", unit = "mpy" }, or weight_loss')
        if self.weight_loss and self.rate and self.rate.column:
            raise ValueError("give either a rate column or weight_loss, not both")
        if self.weight_loss and self.weight_loss.period not in (None, self.period):
            raise ValueError("give period once")
        if isinstance(self.metal, MetalColumn) and isinstance(self.limit, float):
            raise ValueError("give each metal its own limit, as in limit = { carbon_steel = 3 }")
        return self
