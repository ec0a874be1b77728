"""Checks quantities that users write with their unit, such as "4.5 in", and their dates."""

import re
from collections.abc import Callable
from datetime import date
from functools import lru_cache
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field

from corrocast.domain.units import difference, quantity

_SLACK = 1e-9  # A bound that is written in another unit still passes after rounding.

# A fleet asks for the same few sizes many thousand times.
measure = lru_cache(maxsize=8192)(quantity)


@lru_cache(maxsize=1024)
def unit_of(text: str) -> str:
    return re.sub(r"^\s*[-+.\d]+([eE][-+]?\d+)?", "", text).strip()


def _between(
    low: float, high: float, unit: str, read: Callable[[str, str], float] = measure
) -> BeforeValidator:
    def check(text: object) -> str:
        if not isinstance(text, str):
            raise ValueError(f'write a number with its unit, in quotes, such as "4.5 {unit}"')
        if not low * (1 - _SLACK) <= read(text, unit) <= high * (1 + _SLACK):
            raise ValueError(f"{text!r} must lie between {low:g} and {high:g} {unit}")
        return text

    return BeforeValidator(check)


def _not_a_number(day: object) -> object:
    if isinstance(day, int | float):
        raise ValueError("write a whole date, such as 2013-01-01")
    return day


def _in_living_memory(day: date) -> date:
    if not 1850 <= day.year <= 2200:
        raise ValueError(f"{day} must lie between the years 1850 and 2200")
    return day


_Text = Annotated[str, Field(max_length=80)]
# The bounds lie far beyond real pipes, so that they refuse only a slip of unit or digit.
Diameter = Annotated[_Text, _between(1, 10_000, "mm")]
Thickness = Annotated[_Text, _between(0.01, 500, "mm")]
Tolerance = Annotated[_Text, _between(0, 2, "mm")]
Depth = Annotated[_Text, _between(0, 1e7, "m")]  # It may be a distance along a line.
Pressure = Annotated[_Text, _between(0.001, 1000, "MPa")]
# No gauge's zero may stand for the pressure across a wall, since margins are divided by it.
DesignPressure = Annotated[_Text, _between(0.001, 1000, "MPa", difference)]
Strength = Annotated[_Text, _between(10, 3000, "MPa")]
Rate = Annotated[_Text, _between(0, 10_000, "mm/y")]
Interval = Annotated[_Text, _between(0.01, 50, "y")]
Name = Annotated[str, Field(min_length=1, max_length=200)]
Day = Annotated[date, BeforeValidator(_not_a_number), AfterValidator(_in_living_memory)]
