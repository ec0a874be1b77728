"""Tells the corrosion rate from its doses, its effects and its other measures."""

import re
from enum import IntEnum

import numpy as np

from corrocast.config.placeholders import NO_UNIT
from corrocast.sources.drafting import vocabulary as known
from corrocast.sources.drafting.columns import Column
from corrocast.sources.drafting.headings import is_rate_unit, kinds_for, measures, says
from corrocast.sources.other_waters import MAKEUP

TREND_STEPS = 50  # Fewer readings than this may run one way by chance.
BACK_STEP_SHARE = 0.02  # Cumulative metal loss turns back in less than this share of its steps.
COPY_VALUES = 5  # Fewer different values than this may be in proportion by chance.
COPY_SPREAD = 0.02  # Rounding moves a converted value by less than this share of the largest.
_SCALED = r"(?i)[x×*]\s?10+|10\s?\^|10\s?[-−⁻]|\b1e[-+]?\d|/\s?100"
_EXTREME = r"\b(max|min|peak)\w*"


class Evidence(IntEnum):
    """Says how surely a column holds a corrosion rate."""

    NONE = 0
    HINT = 1  # It is called "rate" or "CR", or holds the metal lost so far.
    NAME = 2
    UNIT = 3
    NAME_AND_UNIT = 4


def _told(column: Column, pattern: str) -> bool:
    return says(column.name, pattern) or says(column.description, pattern)


def _is_condition(column: Column) -> bool:
    return _told(column, known.DOSE) or _told(column, known.CONDITION)


def evidence(column: Column, lab: bool) -> Evidence:
    if not column.numeric or _told(column, known.NOT_THE_RATE) or _told(column, known.PITTING):
        return Evidence.NONE
    corrosion = _told(column, known.CORROSION)
    named = (corrosion and _told(column, known.RATE_WORD)) or _told(column, known.RATE_SIGNS)
    if is_rate_unit(column.unit):
        if _told(column, r"\bpits?\b|locali[sz]ed|crevice"):
            return Evidence.NONE
        return Evidence.NAME_AND_UNIT if named or corrosion else Evidence.UNIT
    if not lab and is_metal_loss(column):
        return Evidence.HINT
    if _is_condition(column) or _told(column, known.EFFECTS) or column.unit == "%":
        return Evidence.NONE
    if measures(column.unit, "m3/h"):  # It is a dose, whatever it is called.
        return Evidence.NONE
    if named:
        return Evidence.NAME
    if column.unit or (lab and _among_elements(column)):
        return Evidence.NONE
    if corrosion:  # "pH corr" is a corrected pH.
        return Evidence.NONE if column.kind(lab) else Evidence.NAME
    return Evidence.HINT if says(column.name, known.RATE_HINTS) else Evidence.NONE


def _among_elements(column: Column) -> bool:
    """Papers write CR for the rate, and Cr for chromium."""
    return column.name in ("Cr", "cr") or says(column.name, r"\bcr (content|wt|eq)")


def is_metal_loss(column: Column) -> bool:
    if _told(column, known.RATE_WORD) or _told(column, known.NOT_THE_RATE):
        return False
    of_metal = _told(column, known.METAL_LOSS) and _told(column, f"{known.CORROSION}|loss")
    if column.unit:
        probed = of_metal or _told(column, f"{known.CORROSION}|\\ber\\b")
        return probed and measures(column.unit, "mm") and not _told(column, r"\bpit")
    steps = np.diff(column.values)
    rising = (
        len(steps) > TREND_STEPS
        and steps.any()
        and min((steps < 0).mean(), (steps > 0).mean()) < BACK_STEP_SHARE
    )
    return of_metal and (bool(rising) or _told(column, "loss|depth|cumul"))


def is_copy(column: Column, rate: Column) -> bool:
    """A column in proportion to the rate is the rate in another unit, whatever it is called."""
    if not np.array_equal(column.rows, rate.rows):
        return False
    both = np.isfinite(column.numbers) & np.isfinite(rate.numbers)
    own, other = column.numbers[both], rate.numbers[both]
    if min(len(set(own)), len(set(other))) < COPY_VALUES:
        return False
    misfit = own - other * (own @ other) / (other @ other)
    return bool(np.abs(misfit).max() < COPY_SPREAD * np.ptp(own))


def rates_among(columns: list[Column], lab: bool) -> list[Column]:
    """Gives the columns that may each be a rate of their own, the surest first."""
    found = {column: evidence(column, lab) for column in columns}
    least = min(max([Evidence.HINT, *found.values()]), Evidence.NAME)
    rates: list[Column] = []
    for column in sorted(columns, key=lambda column: -found[column]):
        if found[column] >= least and not any(_repeats(column, rate) for rate in rates):
            rates.append(column)
    return [rate for rate in rates if not says(rate.name, _EXTREME)] or rates


def _repeats(column: Column, rate: Column) -> bool:
    """Two probes may agree, so only a column in another unit repeats one."""
    return column.unit != rate.unit and is_copy(column, rate)


def unit_of_rate(column: Column, lab: bool) -> tuple[str, str]:
    """Gives the unit or its placeholder, and the reason."""
    if re.search(_SCALED, " ".join([column.heading, *column.below])):
        return NO_UNIT, "the heading scales the numbers; save them in mpy, mm/y or um/y"
    if column.unit and is_rate_unit(column.unit):
        return column.unit, "from the heading"
    if column.unit:
        why = f"{column.unit} is no depth in a year; save it in mpy, mm/y or um/y"
        as_it_is = f', or to predict it as it is write kind = "number", unit = "{column.unit}"'
        return NO_UNIT, why + as_it_is * lab
    return NO_UNIT, 'the file gives NO known unit; write "mpy", "mm/y" or "um/y"'


def is_corrosion_product(column: Column, lab: bool) -> bool:
    if column.unit and not (measures(column.unit, "mg/L") or measures(column.unit, "mol/L")):
        return False
    if not column.numeric or _told(column, MAKEUP) or _told(column, known.DOSE):
        return False
    dissolved = column.unit or not lab or _told(column, r"dissolved|total|soluble|\bions?\b|ppm")
    return _told(column, known.DISSOLVED_METALS) or bool(
        dissolved and _told(column, known.METAL_SYMBOLS)
    )


def why_no_cause(column: Column, rates: list[Column], lab: bool) -> str | None:
    """Says why a column must not be an input of the models, if corrosion is what moves it."""
    if is_corrosion_product(column, lab):
        return "a corrosion product follows the rate, and does not cause it"
    about = _told(column, known.CORROSION) or _told(column, known.RATE_SIGNS)
    about |= bool(re.search(r"(?<![A-Za-z])CR(?![A-Za-z])", column.name)) and column.unit != "%"
    measure = (
        _told(column, known.EFFECTS)
        or evidence(column, lab)
        or (not lab and _told(column, known.WALL) and measures(column.unit, "mm"))
        or (about and not _is_condition(column) and not column.kind(lab))
        or (is_rate_unit(column.unit) and not _told(column, "rain|precipit|evapor"))
        or (not kinds_for(column.name, column.unit) and any(is_copy(column, r) for r in rates))
    )
    return "another measure of corrosion would give the answer away" if measure else None
