"""Lab or field specimens, and the materials that they are made of."""

from functools import cached_property
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, PositiveFloat

from corrocast.domain.bands import OILFIELD_MM_Y, Rating
from corrocast.domain.strict import Strict
from corrocast.domain.variable import Probe, Variable, check_keys


class Material(Strict):
    chromium: float = Field(ge=0, le=100)  # mass percent
    density: PositiveFloat = 7.86  # g/cm³


CASING_STEELS = {
    "P110": {"chromium": 0.02, "density": 7.86},
    "P110-3Cr": {"chromium": 2.78, "density": 7.86},
    "P110-9Cr": {"chromium": 8.65, "density": 7.67},
    "P110-13Cr": {"chromium": 12.8, "density": 7.70},
}


class Study(Strict):
    sources: tuple[str, ...] = Field(min_length=1)
    rate: Probe
    factors: Annotated[dict[str, Variable], AfterValidator(check_keys)]
    group: str | None = None
    id: str | None = None
    preset: Literal["paper"] | None = None
    bands: Literal["oilfield"] | dict[str, PositiveFloat] | None = None

    @property
    def unit(self) -> str:
        """Of the study's rates, measured and predicted."""
        return self.rate.unit

    @cached_property
    def rating(self) -> Rating:
        if self.bands == "oilfield":
            return Rating.of(OILFIELD_MM_Y, "mm/y", self.unit)
        return Rating.of(self.bands or {}, self.unit, self.unit)
