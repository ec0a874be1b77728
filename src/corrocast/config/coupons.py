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
    """The column in which each coupon's alloy is written."""


class CouponRate(Strict):
    column: str | None = None
    """The column of the rate. Leave it out with `weight_loss`."""
    unit: str
    """The unit of the coupons' rates and limits."""

    @field_validator("unit")
    @classmethod
    def _a_rate(cls, unit: str) -> str:
        conversion(unit, "mm/y")
        return unit


class Coupons(Strict):
    sources: tuple[str, ...] = Field(min_length=1)
    """The sources that hold the lab's rows, one for each coupon."""
    metal: str | MetalColumn | None = None
    """The metal or alloy of all coupons, or the column that names each one's, as in `{ column =
    "Alloy" }`. The default is the circuit's metal."""
    rate: CouponRate | None = None
    """The column and unit of the rate. With `weight_loss` it gives only the unit, whose default is
    that of the circuit's first probe, or of the probe that it borrows, or else mpy. The `limit` and
    `bands` of a circuit without a probe are in that unit too."""
    weight_loss: WeightLoss | None = None
    """The masses and the size from which the rate is worked out, in place of a column of rates."""
    period: ExposureDates
    """The columns of the dates on which each coupon went in and came out. Give it here or inside
    `weight_loss`."""
    id: str | None = None
    """The column that names each coupon. A later row with the same name corrects the earlier
    one."""
    limit: dict[Metal, PositiveFloat] | PositiveFloat | None = None
    """The limit of each metal in the coupons' unit, such as `{ carbon_steel = 3, copper_alloy = 0.3
    }`. One number serves if no column names the metal."""
    stale_after_days: PositiveInt | None = None
    """For how many days after it came out a coupon can keep a circuit `ok`. The default is its
    exposure and 30 days more."""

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
