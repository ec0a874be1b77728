"""Declares a study of lab or field specimens, and the materials that they are made of."""

from functools import cached_property
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, PositiveFloat, model_validator

from corrocast.config.strict import Strict
from corrocast.config.variable import Probe, Variable, check_keys
from corrocast.domain.alloys import Metal, find_alloy
from corrocast.domain.bands import OILFIELD_MM_Y, Rating
from corrocast.domain.units import conversion, quantity


class Material(Strict):
    chromium: float = Field(ge=0, le=100)
    """The share of chromium, in mass percent. It is needed unless `metal` names a metal other than
    stainless steel, for which the default is 0."""
    density: PositiveFloat | None = None
    """The density in g/cm³. The default is that of the known alloy of this name or metal, or else
    steel's if the material holds chromium."""
    metal: Metal | None = None
    """The metal whose limit holds for a circuit's coupon of this material."""

    def is_taken_for_steel(self, name: str) -> bool:
        steel = find_alloy("steel")
        return bool(
            steel and self.density == steel.density and not (self.metal or find_alloy(name))
        )


CASING_STEELS = {
    "P110": {"chromium": 0.02, "density": 7.86},
    "P110-3Cr": {"chromium": 2.78, "density": 7.86},
    "P110-9Cr": {"chromium": 8.65, "density": 7.67},
    "P110-13Cr": {"chromium": 12.8, "density": 7.70},
}


def with_known_materials(declared: object) -> object:
    """Adds the casing steels, and what a material's name or metal says of it.

    Steel's density would give another metal a plausible wrong rate. So a material that is not known
    gets it only if it holds chromium, and validation then says so.
    """
    if not isinstance(declared, dict):
        return declared
    materials: dict[str, object] = {}
    for name, keys in (CASING_STEELS | declared).items():
        if isinstance(keys, dict):
            metal, alloy = keys.get("metal"), find_alloy(name)
            if metal and not (alloy and alloy.metal == metal):
                alloy = find_alloy(str(metal))
            alloy = alloy or (find_alloy("steel") if keys.get("chromium") else None)
            keys = ({"density": alloy.density} if alloy else {}) | keys
            keys = ({"chromium": 0} if metal and metal != "stainless_steel" else {}) | keys
        materials[name] = keys
    return materials


class Measured(Strict):
    column: str
    """The column that holds the measurement."""
    unit: str
    """The unit of that column."""


class ExposureDates(Strict):
    """Names the columns of the dates on which a coupon went in and came out."""

    start: str
    """The column of the date on which the coupon went in."""
    end: str
    """The column of the date on which the coupon came out."""


# The weight-loss equation takes each measurement in these units.
COUPON_UNITS = {
    **dict.fromkeys(("before", "after", "loss", "blank"), "g"),
    **dict.fromkeys(("length", "width", "thickness", "hole"), "cm"),
    "area": "cm2",
    "duration": "hour",
    "density": "g/cm3",
}


class WeightLoss(Strict):
    """These give a coupon's rate. Each is a column, or one quantity for all, such as "22 cm2"."""

    before: Measured | str | None = None
    """The mass before the exposure. Give `before` and `after`, or `loss`."""
    after: Measured | str | None = None
    """The mass after the exposure and the cleaning."""
    loss: Measured | str | None = None
    """The mass that was lost."""
    blank: Measured | str | None = None
    """The mass that cleaning takes from an unexposed coupon. The default is 0."""
    area: Measured | str | None = None
    """The exposed area. Give this, or `length`, `width` and `thickness`."""
    length: Measured | str | None = None
    """The length of a strip, all six of whose faces count."""
    width: Measured | str | None = None
    """The width of the strip."""
    thickness: Measured | str | None = None
    """The thickness of the strip."""
    hole: Measured | str | None = None
    """The diameter of a round mounting hole in the strip, for which the area is corrected."""
    duration: Measured | str | None = None
    """How long the exposure lasted. Give this or `period`."""
    period: ExposureDates | None = None
    """The columns of the dates in and out, as in `{ start = "Date in", end = "Date out" }`."""
    density: Measured | str | None = None
    """The density of the metal. The default is that of each specimen's material."""

    @model_validator(mode="after")
    def _complete(self) -> Self:
        given = self.given
        if given.keys() & {"before", "after", "loss"} not in ({"before", "after"}, {"loss"}):
            raise ValueError("give either before and after, or loss")
        if bool(self.duration) == bool(self.period):
            raise ValueError("give either duration, or period with the dates in and out")
        sides = {"length", "width", "thickness"}
        if given.keys() & {"area", "hole", *sides} not in ({"area"}, sides, {"hole", *sides}):
            raise ValueError("give either area, or length, width and thickness")
        for name, measured in given.items():
            if isinstance(measured, Measured):
                conversion(measured.unit, COUPON_UNITS[name])
            elif quantity(measured, COUPON_UNITS[name]) <= 0 and name not in ("blank", "hole"):
                raise ValueError(f"{name} must be above zero")
        return self

    @property
    def given(self) -> dict[str, Measured | str]:
        return {name: given for name, given in self if isinstance(given, Measured | str)}


class Study(Strict):
    sources: tuple[str, ...] = Field(min_length=1)
    """The sources of the specimens, whose rows are taken together."""
    rate: Probe
    """The column and unit of the measured rate, and its possible values. With `weight_loss` it
    takes no column and may be left out, for mm/y."""
    weight_loss: WeightLoss | None = None
    """The masses and the size from which the rate is worked out, in place of a column of rates."""
    factors: Annotated[dict[str, Variable], AfterValidator(check_keys)]
    """The conditions from which the rate is predicted, each under a key of your choice."""
    group: str | None = None
    """A column whose equal rows stay together in one fold of the cross-validation. By default, rows
    stay together that agree in all factors but the duration."""
    id: str | None = None
    """The column that names each specimen. A later row with the same name corrects the earlier
    one."""
    preset: Literal["paper"] | None = None
    """Trains the published CNN-LSTM."""
    bands: Literal["oilfield"] | dict[str, PositiveFloat] | None = None
    """The rating bands: `"oilfield"`, or your own upper bounds by name in the rate's unit."""

    @model_validator(mode="before")
    @classmethod
    def _weighed_coupons_need_no_rate(cls, table: Any) -> Any:
        weighed = isinstance(table, dict) and table.get("weight_loss")
        return {"rate": {"unit": "mm/y"}} | table if weighed else table

    @model_validator(mode="after")
    def _one_way_to_a_rate(self) -> Self:
        for key, variable in {**self.factors, "rate": self.rate}.items():
            if variable.target or variable.source:
                raise ValueError(f"{key}: only a circuit's sensor takes target or source")
        if self.weight_loss and self.rate.column:
            raise ValueError("give either a rate column or weight_loss, not both")
        if self.weight_loss and not self.weight_loss.density and not self.material_key:
            raise ValueError('weight_loss needs a material factor, or density = "7.86 g/cm3"')
        return self

    @property
    def material_key(self) -> str | None:
        return next((key for key, f in self.factors.items() if f.kind == "material"), None)

    def density_of(self, name: str, materials: dict[str, Material]) -> float | None:
        return materials[name].density if name in materials else None

    @property
    def exposure(self) -> ExposureDates | None:
        return self.weight_loss.period if self.weight_loss else None

    @property
    def unit(self) -> str:
        return self.rate.unit

    @cached_property
    def rating(self) -> Rating:
        if self.bands == "oilfield":
            return Rating.of(OILFIELD_MM_Y, "mm/y", self.unit)
        return Rating.of(self.bands or {}, self.unit, self.unit)


class CouponStudy(Study):
    """A circuit's coupons are read as a study is, and always have their dates."""

    period: ExposureDates

    @property
    def exposure(self) -> ExposureDates:
        return self.period

    def density_of(self, name: str, materials: dict[str, Material]) -> float | None:
        """No model needs a coupon's chromium, so a known alloy need not be declared."""
        alloy = find_alloy(name)
        return super().density_of(name, materials) or (alloy.density if alloy else None)
