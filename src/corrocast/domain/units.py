"""Converts units with Pint, and accepts the spellings that the trade writes."""

import re
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any, TypeVar

from corrocast.domain.arrays import Floats

if TYPE_CHECKING:
    from pint import Unit, UnitRegistry

Number = TypeVar("Number", float, Floats)

_TRADE = {
    "mpy": "(thou/year)",
    "y": "year",
    "gpm": "(gallon/minute)",
    "ppm": "(mg/L)",  # Plants mean parts per million in water.
    "ppb": "(ug/L)",
    "mil": "thou",  # Pint's mil is an angle.
    "mils": "thou",
    "psia": "psi",
    "bara": "bar",
}
# To Pint, three of these are a millipascal, a coulomb and a farad.
_MISTYPED = {"mPa": "MPa", "mpa": "MPa", "Mpa": "MPa", "MPY": "mpy", "C": "degC", "F": "degF"}
# Pint evaluates powers, so a unit is kept short and its exponents to one digit.
_SPELLING = re.compile(r"(?:[^\W\d_]|[_%°/() ²³]|\*(?!\*)|(?<=[a-zA-Z])\^?-?\d(?![\d^])){1,40}")
_QUANTITY = re.compile(r"\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)\s*(\S.*?)\s*")
_FAR = 2.0**20  # The scale is measured this far from zero, so that an offset costs no precision.


@cache
def _registry() -> "UnitRegistry[Any]":
    from pint import UnitRegistry

    return UnitRegistry()


def _parse(unit: str) -> "Unit":
    if unit in _MISTYPED:
        raise ValueError(f"unknown unit {unit!r}; did you mean {_MISTYPED[unit]!r}?")
    spelled = re.sub(r"[A-Za-z]+", lambda word: _TRADE.get(word[0], word[0]), unit)
    spelled = re.sub(r"(?<=[a-zA-Z])(\d)", r"**\1", spelled)
    try:
        if _SPELLING.fullmatch(unit):
            return _registry().parse_units(spelled)
    except Exception:  # Pint's parser raises many unrelated types.
        raise ValueError(f"unknown unit {unit!r}") from None
    raise ValueError(f"unknown unit {unit!r}")


@lru_cache(maxsize=1024)
def conversion(unit: str, into: str) -> tuple[float, float]:
    """Gives the scale and offset between two units. Raises ValueError if they do not convert."""
    if unit == into:
        return 1.0, 0.0
    source, target = _parse(unit), _parse(into)
    try:
        zero, far = (float(_registry().convert(x, source, target)) for x in (0.0, _FAR))
    except TypeError:
        raise ValueError(f"{unit!r} cannot be converted to {into!r}") from None
    return (far - zero) / _FAR, zero


def convert(value: Number, unit: str, into: str) -> Number:
    scale, offset = conversion(unit, into)
    return value * scale + offset


def quantity(text: str, into: str) -> float:
    """Converts a text such as "4.5 in" to a number in another unit."""
    if len(text) > 80 or not (match := _QUANTITY.fullmatch(text)) or match[2][0] in "0123456789.,":
        raise ValueError(f'{text[:80]!r} needs a number and a unit, such as "4.5 {into}"')
    return convert(float(match[1]), match[2], into)
