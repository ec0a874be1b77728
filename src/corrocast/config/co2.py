"""Declares the conditions that a published model of CO2 corrosion takes."""

import re
from collections.abc import Mapping
from functools import cache
from typing import TYPE_CHECKING, Literal

from corrocast.config.study import Material
from corrocast.config.variable import Variable
from corrocast.domain.alloys import find_alloy

if TYPE_CHECKING:
    from corrocast.config.well import Well

ModelName = Literal["norsok_m506", "de_waard_1995"]
MOST_CHROMIUM = 1.0  # With more than this percentage, chromium begins to slow CO2 corrosion.
_API_GRADE = re.compile(
    r"(api5l|api5ct)?((h40|[jk]55|m65|[ln]80|c9[05]|[rt]95|[cp]110|q125)(type)?[1q]?|x[4-8]\d|b)"
)


class OptionalFactor(Variable):
    """A row may leave it out."""


class PublishedConditions:
    """It stands where a study would, for a well's conditions to be read against."""

    def __init__(self) -> None:
        percent = OptionalFactor(unit="%", min=0, max=100)
        self.factors = {
            "temperature": Variable(kind="temperature", unit="degC"),
            "total_pressure": Variable(kind="total_pressure", unit="bar"),
            "pco2": Variable(kind="co2_pressure", unit="bar"),
            "ph": OptionalFactor(kind="ph"),
            "bicarbonate": OptionalFactor(unit="mg/L", min=0, max=20_000),
            "chloride": OptionalFactor(kind="chloride", unit="mg/L"),
            "shear": OptionalFactor(unit="Pa", min=0),
            "velocity": OptionalFactor(kind="velocity", unit="m/s"),
            "diameter": OptionalFactor(unit="m", min=0.001, max=10),
            "density": OptionalFactor(unit="kg/m3", min=0.5, max=3000),
            "viscosity": OptionalFactor(unit="Pa*s", min=1e-6, max=10),
            "roughness": OptionalFactor(unit="m", min=0, max=0.01),
            **dict.fromkeys(("glycol", "inhibitor_efficiency", "inhibitor_availability"), percent),
        }


published_conditions = cache(PublishedConditions)


def _check_units(given: Mapping[str, float | str]) -> None:
    """No study declares these factors' units, so a bare number could be in any."""
    for key, factor in published_conditions().factors.items():
        if factor.unit and not isinstance(value := given.get(key, ""), str):
            raise ValueError(f'{key}: write it with its unit, such as "{value:g} {factor.unit}"')


def check_row(model: str, values: Mapping[str, float | str], has_bore: bool = False) -> None:
    """Raises ValueError unless the row holds what the model needs."""
    if float(values["pco2"]) > float(values["total_pressure"]) * (1 + 1e-9):
        raise ValueError("the pressure of CO2 exceeds the total pressure")
    if ("inhibitor_efficiency" in values) != ("inhibitor_availability" in values):
        raise ValueError(
            'give inhibitor_efficiency and inhibitor_availability together, such as "90 %" and '
            '"95 %": the availability is the share of the time that the full dose is there'
        )
    if model == "norsok_m506" and "shear" in values:
        return
    if "velocity" not in values or not (has_bore or "diameter" in values):
        other = ", or shear" if model == "norsok_m506" else ""
        raise ValueError(f"{model} needs velocity and diameter{other}")


def is_carbon_steel(name: str, materials: Mapping[str, Material]) -> bool:
    """A name that is not declared counts only if it is plainly a carbon steel or an API grade."""
    metal = alloy.metal if (alloy := find_alloy(name)) else None
    if declared := materials.get(name):
        steel = (declared.metal or metal) in (None, "carbon_steel")
        return steel and declared.chromium <= MOST_CHROMIUM
    plain = re.sub(r"[\s_-]", "", name.lower())
    return bool(_API_GRADE.fullmatch(plain)) or (metal == "carbon_steel" and "cr" not in plain)


def check_steel(model: str, name: str | None, materials: Mapping[str, Material]) -> None:
    if name and not is_carbon_steel(name, materials):
        raise ValueError(
            f"material: {model} covers only carbon steels with up to {MOST_CHROMIUM:g}% chromium, "
            f"and {name!r} is not known to be one"
        )


def check_well(well: "Well", materials: Mapping[str, Material]) -> None:
    """Raises ValueError unless the well's published model covers its steel and has its inputs."""
    model = str(well.model)
    check_steel(model, well.material, materials)
    for row in (well.throughout, *well.conditions):
        _check_units(row.given if row else {})
    for listed in well.periods(published_conditions()).values():
        for period in listed:
            try:
                check_row(model, period.values, bool(well.bore or well.od))
            except ValueError as error:
                raise ValueError(f"conditions.{period.row}: {error}") from None
