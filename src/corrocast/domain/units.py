"""Converts units with Pint, and accepts the spellings that the trade writes."""

import re
from contextlib import suppress
from functools import cache, lru_cache
from math import isclose
from typing import TYPE_CHECKING, Any, TypeVar

from corrocast.domain.arrays import Floats
from corrocast.domain.unit_spellings import (
    DEFINITIONS,
    EQUIVALENT,
    for_pint,
    plain,
    without_basis,
    without_gauge,
)

if TYPE_CHECKING:
    from pint import Unit, UnitRegistry

Number = TypeVar("Number", float, Floats)

# To Pint, these are a millipascal, a coulomb and a farad.
_MISTYPED = {"mPa": "MPa", "C": "degC", "F": "degF"}
_ATMOSPHERE_PA = 101_325.0  # A gauge reads zero at this pressure.
# These are the grams in one equivalent, by which a concentration "as" one becomes "as" another.
_EQUIVALENTS = (
    {"caco3": 50.04, "ca": 20.04, "mg": 12.15, "hco3": 61.02, "so4": 48.03}
    | {"cl": 35.45, "nacl": 58.44, EQUIVALENT: 1.0},
    {"po4": 94.97, "p": 30.97},
    {"no3": 62.0, "no2": 46.01, "nh3": 17.03, "n": 14.01},
    {"sio2": 60.08, "si": 28.09},
)
# A plain mg/L does not mean these, so they convert only into a unit that says what it counts.
_UNUSUAL_BASES = {"ca", "mg", "hco3", "nacl", "p", "n", "si"}
_QUANTITY = re.compile(r"\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)\s*(\S.*?)\s*")
_FASTEST_RATE_UNIT = 1e4  # In mm/y, this lies between a millimetre a day and a metre a day.
_FAR = 2.0**20  # The scale is measured this far from zero, so that an offset costs no precision.


@cache
def _registry() -> "UnitRegistry[Any]":
    from pint import UnitRegistry

    registry: UnitRegistry[Any] = UnitRegistry()
    for definition in DEFINITIONS:
        registry.define(definition)
    return registry


def _parse(unit: str) -> tuple["Unit", bool, str]:
    """Gives Pint's unit, whether it is a gauge pressure, and the substance that it counts."""
    if unit in _MISTYPED:
        raise ValueError(f"unknown unit {unit!r}; did you mean {_MISTYPED[unit]!r}?")
    bare, basis = without_basis(plain(unit))
    bare, gauge = without_gauge(bare)
    with suppress(Exception):  # Pint's parser raises many unrelated types.
        if spelled := for_pint(bare):
            return _registry().parse_units(spelled), gauge, basis
    raise ValueError(f"unknown unit {unit!r}")


def _basis_ratio(basis: str, into: str) -> float | None:
    for grams in _EQUIVALENTS:
        if basis in grams and into in grams:
            return grams[into] / grams[basis]
    alike = basis == into or not basis or (not into and basis not in _UNUSUAL_BASES)
    return 1.0 if alike and EQUIVALENT not in (basis, into) else None


@lru_cache(maxsize=1024)
def conversion(unit: str, into: str) -> tuple[float, float]:
    """Gives the scale and offset between two units. Raises ValueError if they do not convert."""
    if unit == into:
        return 1.0, 0.0
    (source, from_gauge, basis), (target, into_gauge, into_basis) = _parse(unit), _parse(into)
    try:
        zero, far = (float(_registry().convert(x, source, target)) for x in (0.0, _FAR))
    except TypeError:
        raise ValueError(f"{unit!r} cannot be converted to {into!r}") from None
    if (ratio := _basis_ratio(basis, into_basis)) is None:
        raise ValueError(
            f"{unit!r} cannot be converted to {into!r}, which counts another substance"
        )
    air = _registry().convert(_ATMOSPHERE_PA, "Pa", target) if from_gauge != into_gauge else 0.0
    scale = (far - zero) / _FAR * ratio
    offset = zero + air * (from_gauge - into_gauge)
    return 1.0 if isclose(scale, 1, rel_tol=1e-12) else scale, offset


def written_conversion(unit: str, into: str) -> tuple[float, float] | None:
    """Converts from a unit that a file gives, whose spelling nobody can mend. None is a refusal."""
    unit = unit.strip("[]") if unit[:1] == "[" else re.sub(r"^\((.*)\)$", r"\1", unit)
    if plain(unit).casefold() == plain(into).casefold():
        return 1.0, 0.0  # This holds for a unit that Pint lacks too, such as NTU.
    try:
        return conversion(_MISTYPED.get(unit, unit), _MISTYPED.get(into, into))
    except ValueError:
        return None


def is_rate(unit: str) -> bool:
    """A velocity is a length over a time as well, but nobody gives it by the year."""
    found = written_conversion(unit, "mm/y")
    return found is not None and found[0] < _FASTEST_RATE_UNIT


def convert(value: Number, unit: str, into: str) -> Number:
    scale, offset = conversion(unit, into)
    return value * scale + offset


def _number_and_unit(text: str, into: str) -> tuple[float, str]:
    if len(text) > 80 or not (match := _QUANTITY.fullmatch(text)) or match[2][0] in "0123456789.,":
        raise ValueError(f'{text[:80]!r} needs a number and a unit, such as "4.5 {into}"')
    return float(match[1]), match[2]


def quantity(text: str, into: str) -> float:
    """Converts a text such as "4.5 in" to a number in another unit."""
    return convert(*_number_and_unit(text, into), into)


@lru_cache(maxsize=1024)
def difference(text: str, into: str) -> float:
    """Converts a stress, or the pressure across a wall, to which no atmosphere is added."""
    number, unit = _number_and_unit(text, into)
    return number * conversion(unit, into)[0]
