"""Checks quantities that users write with their unit, such as "4.5 in", and their dates."""

import re
from collections.abc import Callable
from dataclasses import dataclass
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


@dataclass(frozen=True)
class Between:
    """Checks a quantity's bounds. The schema of `site.toml` reads them from here too."""

    low: float
    high: float
    unit: str
    read: Callable[[str, str], float] = measure

    def __call__(self, text: object) -> str:
        if not isinstance(text, str):
            raise ValueError(f'write a number with its unit, in quotes, such as "4.5 {self.unit}"')
        if not self.low * (1 - _SLACK) <= self.read(text, self.unit) <= self.high * (1 + _SLACK):
            raise ValueError(f"{text!r} must lie between {self}")
        return text

    def __str__(self) -> str:
        return f"{self.low:g} and {self.high:g} {self.unit}"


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
Diameter = Annotated[_Text, BeforeValidator(Between(1, 10_000, "mm"))]
Thickness = Annotated[_Text, BeforeValidator(Between(0.01, 500, "mm"))]
Tolerance = Annotated[_Text, BeforeValidator(Between(0, 2, "mm"))]
# A depth may be a distance along a line.
Depth = Annotated[_Text, BeforeValidator(Between(0, 1e7, "m"))]
Pressure = Annotated[_Text, BeforeValidator(Between(0.001, 1000, "MPa"))]
# No gauge's zero may stand for the pressure across a wall, since margins are divided by it.
DesignPressure = Annotated[_Text, BeforeValidator(Between(0.001, 1000, "MPa", difference))]
Strength = Annotated[_Text, BeforeValidator(Between(10, 3000, "MPa"))]
Rate = Annotated[_Text, BeforeValidator(Between(0, 10_000, "mm/y"))]
Interval = Annotated[_Text, BeforeValidator(Between(0.01, 50, "y"))]
Name = Annotated[str, Field(min_length=1, max_length=200)]
Day = Annotated[date, BeforeValidator(_not_a_number), AfterValidator(_in_living_memory)]
