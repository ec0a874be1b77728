"""A published model's figure, to stand beside a study's champion where that extrapolates."""

from collections.abc import Mapping

import numpy as np

from corrocast.config.co2 import MOST_CHROMIUM, is_carbon_steel
from corrocast.config.spec import ProblemSpec
from corrocast.domain.arrays import Floats, Mask
from corrocast.domain.kinds import KINDS
from corrocast.domain.specimens import Factors
from corrocast.domain.units import convert
from corrocast.physics.norsok import REFERENCE_SHEAR_PA
from corrocast.physics.published import TITLES, evaluate
from corrocast.records.answer import PublishedRate

PIPE_METRES = 0.1  # An autoclave has no bore, so its velocity is taken to be in such a pipe.
_KINDS = ("temperature", "co2_pressure", "total_pressure", "velocity", "ph", "chloride", "chromium")


def second_opinions(
    spec: ProblemSpec,
    factors: Factors,
    wanted: Mask,
    known: Mapping[str, Floats] | None = None,
) -> dict[int, PublishedRate]:
    """Gives, by row, the first model that covers the steel and the conditions, in the study's unit.

    `known` has what the caller knows beyond the study's factors, such as a well's diameter.
    """
    if not wanted.any():
        return {}
    given, wanted = dict(known or {}), wanted.copy()
    for key, factor in reversed(spec.inputs.items()):
        unit = KINDS[factor.kind].unit
        if key not in factors:
            continue
        if factor.kind == "material":
            names = factors[key].tolist()
            plain = {name for name in set(names) if name and is_carbon_steel(name, spec.materials)}
            wanted &= np.array([name in plain for name in names], bool)
        elif factor.kind in _KINDS and (factor.unit or not unit):
            values = np.asarray(factors[key], float)
            given[factor.kind] = convert(values, str(factor.unit), unit) if unit else values
    if "chromium" in given:
        wanted &= given["chromium"] <= MOST_CHROMIUM
    if not (wanted.any() and {"temperature", "co2_pressure"} <= given.keys()):
        return {}
    rows = np.flatnonzero(wanted)
    given = {key: values[rows] for key, values in given.items()}
    given["pco2"], absent = given["co2_pressure"], np.full(len(rows), np.nan)
    # Without a total pressure the gas is pure CO2, at no less than the atmosphere's pressure.
    given["total_pressure"] = np.fmax(
        given.get("total_pressure", absent), np.maximum(given["pco2"], 1)
    )
    given["shear"] = np.where(np.isnan(given.get("velocity", absent)), REFERENCE_SHEAR_PA, np.nan)
    given.setdefault("diameter", np.full(len(rows), PIPE_METRES))
    found: dict[int, PublishedRate] = {}
    for model in TITLES:
        rates = convert(evaluate(model, given).rate, "mm/y", spec.unit)
        for row, rate in zip(rows.tolist(), rates.tolist(), strict=True):
            if rate == rate:
                found.setdefault(row, PublishedRate(model=model, rate=rate))
        if len(found) == len(rows):
            break
    return found


def in_words(opinion: PublishedRate, unit: str) -> str:
    title = TITLES[opinion["model"]]
    return f"{title} gives {opinion['rate']:.3g} {unit} for bare carbon steel"
