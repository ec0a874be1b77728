"""A water circuit: its sensors and its corrosion probe."""

from datetime import date, datetime
from functools import cached_property
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, PositiveFloat, model_validator

from corrocast.config.strict import Strict, suggest
from corrocast.config.variable import RATE, Probe, Variable, check_keys
from corrocast.domain.bands import COOLING_WATER_MPY, Rating


class Ruling(Strict):
    """A period that a person ruled out, or vouched for. A date in `to` is included whole."""

    start: datetime | date = Field(alias="from")
    end: datetime | date | None = Field(default=None, alias="to")
    sensor: str | None = None  # every sensor and the probe when absent
    reason: str = Field(min_length=1)


class Circuit(Strict):
    sources: tuple[str, ...] = Field(min_length=1)
    probe: Probe
    sensors: Annotated[dict[str, Variable], AfterValidator(check_keys)]
    loop: Literal["open", "closed"] | None = None
    metal: Literal["carbon_steel", "copper_alloy"] | None = None
    bands: dict[str, PositiveFloat] | None = None  # upper bounds in the probe's unit
    limit: PositiveFloat | None = None
    preset: Literal["paper_primary", "paper_secondary"] | None = None
    cleanings: tuple[datetime | date, ...] = ()
    exclude: tuple[Ruling, ...] = ()
    trust: tuple[Ruling, ...] = ()  # real, though it looks stuck, wild or freshly cleaned

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        for key, sensor in self.sensors.items():
            if sensor.nature.text:
                raise ValueError(f"the sensor {key!r} must be a number, not a {sensor.kind}")
        for period in (*self.exclude, *self.trust):
            if period.sensor is not None and period.sensor not in self.variables:
                hint = suggest(period.sensor, self.variables)
                raise ValueError(f"a period names the unknown sensor {period.sensor!r}; {hint}")
        return self

    @property
    def variables(self) -> dict[str, Variable]:
        """The sensors, then the probe."""
        return {**self.sensors, RATE: self.probe}

    @cached_property
    def rating(self) -> Rating:
        if self.bands:
            return Rating.of(self.bands, self.probe.unit, self.probe.unit)
        if self.loop and self.metal:
            return Rating.of(COOLING_WATER_MPY[self.loop, self.metal], "mpy", self.probe.unit)
        return Rating({})

    @property
    def alarm_limit(self) -> float | None:
        return self.limit or self.rating.tops.get("good")
