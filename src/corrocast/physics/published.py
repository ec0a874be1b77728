"""Runs a published model of CO2 corrosion on rows of conditions, within its validity range."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from corrocast.domain.arrays import Floats, Mask
from corrocast.physics import co2, norsok

# No source states these models' error. They differ from each other, and from wells, by about this
# factor, so it is taken for the 90% interval until surveys give a better one.
ERROR_FACTOR = 3
BRINE_KG_M3, WATER_PA_S = 1024, 1e-3  # Cold water is the most viscous, so it shears the most.
CHLORIDE_MG_PER_MOL = 35_450
MOST_CHLORIDE = 3 * CHLORIDE_MG_PER_MOL  # The pH's salt terms are not trusted in stronger brine.
SLACK = 1e-9  # A limit that is written in another unit still passes after rounding.


class Limit(NamedTuple):
    words: str
    low: float
    high: float
    unit: str = ""


class Refusal(NamedTuple):
    cause: str
    aggressive: bool


TITLES = {"norsok_m506": "NORSOK M-506", "de_waard_1995": "de Waard 1995"}
VALIDITY = {
    "norsok_m506": {
        "temperature": Limit("the temperature", 5, 150, " degC"),
        "total_pressure": Limit("the pressure", 1, 1000, " bar"),
        "fugacity": Limit("the fugacity of CO2", 0.1, 10, " bar"),
        "ph": Limit("the pH", 3.5, 6.5),
        "shear": Limit("the shear", 1, 150, " Pa"),
    },
    "de_waard_1995": {
        "temperature": Limit("the temperature", 20, 90, " degC"),
        "total_pressure": Limit("the pressure", 0.3, 1000, " bar"),
        "pco2": Limit("the pressure of CO2", 0.3, 20, " bar"),
        "ph": Limit("the pH", 3, 6.5),
        "velocity": Limit("the velocity", 1.5, 13, " m/s"),
    },
}


@dataclass(frozen=True)
class Evaluation:
    """A refused row has NaN for its rates."""

    rate: Floats  # This is in mm/y.
    bare_rate: Floats  # This is without glycol and inhibitor.
    values: dict[str, Floats]  # These are the conditions, with those that were worked out.
    refusals: dict[int, Refusal]


def _or(values: Floats, default: Floats | float) -> Floats:
    return np.where(np.isnan(values), default, values)


def _refusals(model: str, values: dict[str, Floats], calculated: Mask) -> dict[int, Refusal]:
    found = {
        row: Refusal(
            f"the pH is not calculated above {MOST_CHLORIDE:,} mg/L of chloride, so give ph", False
        )
        for row in np.flatnonzero(calculated & (values["chloride"] > MOST_CHLORIDE)).tolist()
    }
    for key, (words, low, high, unit) in VALIDITY[model].items():
        inside = (values[key] >= low * (1 - SLACK)) & (values[key] <= high * (1 + SLACK))
        for row in np.flatnonzero(~inside).tolist():
            value = values[key][row]
            hint = " by calculation" if key == "ph" and calculated[row] else ""
            cause = (
                f"{words} is {value:.4g}{unit}{hint}, and {TITLES[model]} holds only from "
                f"{low:g} to {high:g}{unit}"
            )
            aggressive = bool(value < low if key == "ph" else value > high)
            if row not in found or aggressive > found[row].aggressive:
                found[row] = Refusal(cause, aggressive)
    return found


def evaluate(model: str, given: Mapping[str, Floats]) -> Evaluation:
    """Takes the conditions in °C, bar, mg/L, percent and SI units, with NaN for what is not given.

    Without a pH or bicarbonate, the water is taken as condensed, which is the most corrosive.
    """
    celsius, total = given["temperature"], given["total_pressure"]

    def of(key: str, default: Floats | float = np.nan) -> Floats:
        return _or(given.get(key, np.full(len(celsius), np.nan)), default)

    with np.errstate(all="ignore"):  # Whatever is not finite is refused below.
        fugacity = co2.fugacity(celsius, given["pco2"], total)
        bicarbonate, chloride = of("bicarbonate", 0), of("chloride", 0)
        ph = norsok.in_situ_ph(
            celsius, fugacity, total, bicarbonate, chloride / CHLORIDE_MG_PER_MOL
        )
        velocity, diameter = of("velocity"), of("diameter")
        values = {**given, "fugacity": fugacity, "chloride": chloride, "velocity": velocity}
        if model == "norsok_m506":
            fluid = of("density", BRINE_KG_M3), of("viscosity", WATER_PA_S)
            shear = norsok.wall_shear(
                velocity, diameter, *fluid, of("roughness", norsok.ROUGHNESS_M)
            )
            values |= {"ph": of("ph", ph), "shear": of("shear", shear)}
            bare = norsok.norsok_m506(celsius, fugacity, values["ph"], values["shear"])
        else:
            ph = np.where(bicarbonate > 0, ph, co2.pure_water_ph(celsius, fugacity))
            values["ph"] = of("ph", ph)
            bare = co2.de_waard_1995(celsius, fugacity, values["ph"], velocity, diameter)
    refusals = _refusals(model, values, np.isnan(of("ph")))
    bare[list(refusals)] = np.nan
    inhibited = co2.inhibitor_factor(of("inhibitor_efficiency", 0), of("inhibitor_availability", 0))
    # Glycol and an inhibitor do not multiply their effects, so only the stronger counts.
    left = np.minimum(co2.glycol_factor(of("glycol", 0)), inhibited)
    return Evaluation(bare * left, bare, values, refusals)
