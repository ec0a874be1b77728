"""Reads the values and changes that a question gives its inputs, as people type them."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from corrocast.config.strict import suggest
from corrocast.config.variable import Variable
from corrocast.domain.errors import InvalidInput
from corrocast.domain.units import conversion
from corrocast.inference.possible import impossible
from corrocast.inference.trained_ranges import NO_TRUE_ZERO

Value = float | str
Given = Mapping[str, Value]

LONGEST = 200  # No value is longer, and a message quotes it.
LARGEST = 1e12  # No input is larger, and the sums must not overflow.
_AMOUNT = re.compile(r"([-+x×*]?)\s*((?:\d[\d.,]*|[.,]\d+)(?:[eE][-+]?\d+)?)\s*(.*)", re.DOTALL)
_THOUSANDS = re.compile(r"[1-9]\d{0,2}(,\d{3})+(\.\d*)?")
_FROM_TO = re.compile(r"(?:from\s+)?(.+?)(?:\s+to\s+|\s*(?:\.\.|->|→)\s*)(.+)")
_UNITS = {"c": "degC", "f": "degF", "°c": "degC", "°f": "degF", "us/cm": "uS/cm", "mv": "mV"}


@dataclass(frozen=True)
class Amount:
    sign: str
    number: float
    unit: str

    @classmethod
    def of(cls, key: str, given: Value) -> "Amount":
        text = str(given).strip().replace("\N{MINUS SIGN}", "-").replace("\N{EN DASH}", "-")
        try:
            if len(text) > LONGEST or not (match := _AMOUNT.fullmatch(text)):
                raise ValueError
            sign, digits, unit = match.groups()
            number = float(digits.replace(",", "" if _THOUSANDS.fullmatch(digits) else "."))
            if number > LARGEST:
                raise ValueError
        except ValueError:
            example = "such as 8.2, 30 degC, +3 or -20%"
            raise InvalidInput(f"{key}: {text[:80]!r} is no amount; write one {example}") from None
        return cls(sign, -number if sign == "-" else number, unit)

    def conversion(self, key: str, variable: Variable) -> tuple[float, float]:
        if self.unit.lower() in ("", (variable.unit or variable.kind).lower()):
            return 1, 0
        if not variable.unit:
            raise InvalidInput(f"{key}: it has no declared unit, so give the number alone")
        try:
            return conversion(_UNITS.get(self.unit.lower(), self.unit), variable.unit)
        except ValueError as error:
            raise InvalidInput(f"{key}: {error}; it is in {variable.unit}") from None

    @property
    def is_multiple(self) -> bool:
        return self.sign not in ("", "+", "-") or self.unit in ("x", "×")


def known_key(name: str, keys: Iterable[str]) -> str:
    known = list(keys)
    if found := [key for key in known if key == name] or [
        key for key in known if key.lower() == name.strip().lower()
    ]:
        return found[0]
    raise InvalidInput(f"unknown input {name[:80]!r}; {suggest(name, known)}")


def from_and_to(given: Value) -> tuple[Value | None, Value]:
    """Splits "4 to 6". A unit after the second value holds for the first too."""
    text = str(given).strip()
    if len(text) > LONGEST or not (match := _FROM_TO.fullmatch(text)):
        return None, given
    start, end = (_AMOUNT.fullmatch(part.lstrip("\N{MINUS SIGN}")) for part in match.groups())
    unit = end[3] if start and end and not start[3] else ""
    return f"{match[1]} {unit}", match[2]


def refuse_impossible(key: str, variable: Variable, value: float) -> None:
    low, high = variable.limits
    if not (low <= value <= high and abs(value) <= LARGEST):
        raise InvalidInput(f"{key}: {impossible(value, variable.limits, variable.unit)}")


def set_to(key: str, variable: Variable, given: Value) -> float:
    amount = Amount.of(key, given)
    percent = amount.unit == "%" and variable.unit != "%"
    if amount.is_multiple or percent or amount.sign == "+":
        raise InvalidInput(f"{key}: {given} is a change and no value, so give it as a change")
    scale, offset = amount.conversion(key, variable)
    return amount.number * scale + offset


def changed(key: str, variable: Variable, given: Value, start: float) -> float:
    """A percentage is always a share of the present value."""
    amount = Amount.of(key, given)
    if not (amount.is_multiple or amount.unit == "%"):
        return start + amount.number * amount.conversion(key, variable)[0]
    if variable.kind in ("ph", *NO_TRUE_ZERO):
        raise InvalidInput(f"{key}: its scale has no true zero, so give an amount such as +0.3")
    if amount.is_multiple and amount.unit not in ("", "x", "×"):
        raise InvalidInput(f"{key}: a multiple has no unit; write it as x1.5")
    factor = amount.number if amount.is_multiple else 1 + amount.number / 100
    return start * factor
