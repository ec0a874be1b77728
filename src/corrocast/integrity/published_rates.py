"""A published model's rate, for one set of conditions or for a well that has no coupons."""

import re
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from corrocast.config.co2 import check_row, check_steel, published_conditions
from corrocast.config.conditions import Values, factor_values
from corrocast.config.study import Material
from corrocast.config.well import Well
from corrocast.domain.arrays import Floats
from corrocast.domain.errors import InvalidInput
from corrocast.domain.units import convert
from corrocast.integrity.exposure import Guess, Rates, yearly
from corrocast.integrity.well_prediction import WellPrediction, rows_of
from corrocast.physics.published import ERROR_FACTOR, TITLES, VALIDITY, Evaluation, evaluate
from corrocast.records.co2 import Co2Question, Co2Rate

UNIT = "mm/y"
BOUNDS = np.array([[1], [1 / ERROR_FACTOR], [ERROR_FACTOR]])
WARNINGS = [
    f"The interval is a factor of {ERROR_FACTOR} either way, by rule: no test of this steel or "
    "water supports it.",
    "The model leaves out H2S, oxygen, organic acids, oil wetting and top-of-line corrosion.",
]
_SHARE = re.compile(r"\s*(\d+\.?\d*|\.\d+)\s*(?:(?:mol|mole|vol)?\s*(%)\s*(?:mol|vol)?|ppmv?)\s*")
_POWER_LAWS = ("total_pressure", "fugacity", "pco2", "shear", "velocity")


def _evaluated(model: str, rows: Sequence[Values]) -> Evaluation:
    keys = {key for row in rows for key in row}
    return evaluate(model, {k: np.array([row.get(k) for row in rows], float) for k in keys})


def _assumptions(model: str, rows: Sequence[Values], material: str | None) -> Iterator[str]:
    def some(*without: str, given: Sequence[str] = ()) -> bool:
        return any(
            not any(row.get(key) for key in without) and all(row.get(key) for key in given)
            for row in rows
        )

    if not material:
        yield "The steel is taken to be carbon steel."
    if some("ph", "bicarbonate"):
        yield "No pH or bicarbonate is given, so the water is unbuffered, like condensed water."
    if some(given=("ph", "bicarbonate")):
        yield "The given pH is taken as the one in situ, and the bicarbonate is unused."
    if model == "norsok_m506" and (some("shear", "density") or some("shear", "viscosity")):
        yield "The shear is that of brine in a straight pipe, unless density and viscosity differ."
    if model == "de_waard_1995":
        yield "No credit is taken for a protective scale."
    if some(given=("glycol", "inhibitor_efficiency")):
        yield "Of glycol and inhibitor, only the stronger counts."


def co2_rate(question: Co2Question, materials: Mapping[str, Material]) -> Co2Rate:
    """Raises InvalidInput outside the model's range, and for an alloy that it does not cover."""
    model, others = question.model, {"model", "material", "pressure", "co2"}
    given: Values = question.model_dump(exclude_none=True, exclude=others)
    given["total_pressure"] = question.pressure
    if share := _SHARE.fullmatch(question.co2):
        given["co2_mole_percent"] = float(share[1]) / (1 if share[2] else 1e4)
    else:
        given["pco2"] = question.co2
    try:
        check_steel(model, question.material, materials)
        values = factor_values(given, published_conditions().factors)
        check_row(model, values)
    except ValueError as error:
        cause = str(error).replace("pco2:", 'co2 (a pressure, or a share such as "1 %"):')
        raise InvalidInput(cause) from None
    found = _evaluated(model, [values])
    for refusal in found.refusals.values():
        raise InvalidInput(refusal.cause)
    rate, low, high = (BOUNDS * found.rate).ravel().tolist()
    return Co2Rate(
        model=model,
        rate=rate,
        low=low,
        high=high,
        bare_rate=found.bare_rate[0],
        unit=UNIT,
        fugacity_bar=found.values["fugacity"][0],
        ph=found.values["ph"][0],
        shear_pa=found.values["shear"][0] if model == "norsok_m506" else None,
        assumptions=list(_assumptions(model, [values], question.material)),
        warnings=WARNINGS,
    )


def bore_metres(well: Well) -> float | None:
    return convert(well.new_bore, well.wall_unit, "m") if well.bore or well.od else None


def _position(model: str, found: Evaluation, kept: list[int]) -> Floats:
    """Gives the conditions in widths of the validity range, and the protection in decades."""
    tenth = np.maximum(found.rate[kept] / found.bare_rate[kept], 1e-3)
    columns = [np.log10(tenth)]
    for key, limit in VALIDITY[model].items():
        scale = np.log if key in _POWER_LAWS else np.asarray
        low, high = scale(limit.low), scale(limit.high)
        columns.append((scale(found.values[key][kept]) - (low + high) / 2) / (high - low))
    return np.column_stack(columns)


def published_prediction(well: Well) -> tuple[Rates, WellPrediction | None]:
    """A depth that ever leaves the model's range gets no prediction, and needs a survey."""
    model, periods = str(well.model), well.periods(published_conditions())
    bore: Values = {"diameter": metres} if (metres := bore_metres(well)) else {}
    rows = [bore | period.values for listed in periods.values() for period in listed]
    found, guesses = _evaluated(model, rows), {}
    kept: list[int] = []
    for depth, own in rows_of(periods).items():
        places = range(own.start, own.stop)
        if refused := [found.refusals[row] for row in places if row in found.refusals]:
            cause, aggressive = max(refused, key=lambda refusal: refusal.aggressive)
            guesses[depth] = [Guess(periods[depth][-1].start, None, cause, aggressive, True)]
        else:
            kept += places
    prediction = None
    if kept:
        prediction = WellPrediction(
            {depth: listed for depth, listed in periods.items() if depth not in guesses},
            BOUNDS * found.rate[kept] * yearly(UNIT, well.wall_unit),
            _position(model, found, kept),
            ["carbon steel"] * len(kept),
            guesses,
            np.zeros(len(kept), bool),
        )
    rates = Rates(
        source=f"the published model {TITLES[model]}",
        basis="predicted",
        unit=UNIT,
        by_depth=prediction.exposures() if prediction else {},
        warnings=WARNINGS,
        assumptions=list(_assumptions(model, rows, well.material)),
        guesses=guesses,
    )
    return rates, prediction
