"""Declares what a well's wall is exposed to, by depth and period, as a study's factors."""

from bisect import bisect
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from itertools import pairwise
from typing import Annotated, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    ValidationError,
    ValidatorFunctionWrapHandler,
    WrapValidator,
    model_validator,
)

from corrocast.config.co2 import OptionalFactor
from corrocast.config.measures import Day, Depth, Name, Pressure
from corrocast.config.strict import suggest
from corrocast.config.variable import Variable
from corrocast.domain.units import convert, quantity

MAX_FACTORS = 200  # No study has so many, and the bound keeps a request small.
SUPPLIED = ("material", "chromium", "duration")  # The well or the champion can supply these.
LARGEST_VALUE = 1e30  # A larger number could overflow a model's 32-bit floats.

Number = Annotated[float, Field(strict=True, allow_inf_nan=False)]
Values = dict[str, float | str]


def _one_message(value: object, check: ValidatorFunctionWrapHandler) -> object:
    try:
        return check(value)
    except ValidationError:
        dated = "; a period's keys are 'from' and 'to'" if isinstance(value, date) else ""
        raise ValueError(f"write a finite number or a short text{dated}") from None


class Environment(BaseModel):
    """Any other key is a factor of the study: a number in its unit, or a text such as "70 degC"."""

    model_config = ConfigDict(frozen=True, extra="allow", serialize_by_alias=True)
    __pydantic_extra__: dict[str, Annotated[Number | Name, WrapValidator(_one_message)]] = Field(
        init=False
    )

    co2_mole_percent: Annotated[Number, Field(ge=0, le=100)] | None = None
    """The share of CO2 in the gas, in mole percent. With `total_pressure`, it takes the place of
    the factor for the partial pressure of CO2."""
    total_pressure: Pressure | None = None
    """The total pressure, which is absolute unless its unit is a gauge one such as `barg` or
    `psig`."""

    @model_validator(mode="after")
    def _bounded(self) -> Self:
        if len(self.__pydantic_extra__) > MAX_FACTORS:
            raise ValueError(f"at most {MAX_FACTORS} factors")
        return self

    @property
    def given(self) -> Values:
        own = {key: getattr(self, key) for key in Environment.model_fields}
        return {key: v for key, v in own.items() if v is not None} | self.__pydantic_extra__


class Condition(Environment):
    depth: Depth | None = None
    """The depth, or the distance along a line, at which the conditions hold. Leave it out if they
    hold all along the well."""
    start: Day | None = Field(default=None, alias="from")
    """The first day of the period. The default is the day of the installation."""
    end: Day | None = Field(default=None, alias="to")
    """The day on which the period ends. The default is the start of the next one at this depth, and
    the last period goes on for the rest of the life. A gap or an overlap is an error."""


@dataclass(frozen=True)
class Period:
    """A period lasts until the next one at its depth starts, and the last one never ends."""

    row: int  # This is its place in `conditions`.
    start: date
    values: Values


def in_sequence(rows: Sequence[tuple[int, Condition]], installed: date) -> list[tuple[int, date]]:
    """Orders one depth's rows, each with its first day in service. Refuses gaps and overlaps."""
    rows = sorted(rows, key=lambda row: row[1].start or installed)
    for place, row in rows:
        if row.end and row.end < (row.start or installed):
            raise ValueError(f"conditions.{place}: it ends on {row.end}, before it starts")
    starts = [row.start or installed for _, row in rows]
    if starts[0] > installed:
        raise ValueError(
            f"conditions.{rows[0][0]}: a gap from the installation on {installed} to {starts[0]}"
        )
    for (first, earlier), (second, later) in pairwise(rows):
        start = later.start or installed
        # `to` may be a period's last day or the next one's first: people write both.
        between = (start - earlier.end).days if earlier.end else 0
        if between < 0 or start == (earlier.start or installed):
            raise ValueError(f"conditions.{first} and conditions.{second} overlap from {start}")
        if between > 1:
            raise ValueError(
                f"conditions.{first} and conditions.{second} leave a gap from {earlier.end} to "
                f"{start}; a well corrodes while it is shut in, so give those conditions too"
            )
    in_service = sum(start <= installed for start in starts) - 1
    places = [place for place, _ in rows]
    return [(p, max(s, installed)) for p, s in zip(places, starts, strict=True)][in_service:]


def periods_at(depth: float | None, given: dict[float | None, list[Period]]) -> list[Period]:
    """Interpolates between the depths above and below. Beyond the last, its conditions hold."""
    if depth is None or depth in given or None in given:
        return given.get(depth) or given[None]
    known = sorted(at for at in given if at is not None)
    below = bisect(known, depth)
    if below in (0, len(known)):
        return given[known[min(below, len(known) - 1)]]
    near, far = sorted(known[below - 1 : below + 1], key=lambda at: abs(at - depth))
    share, periods = (depth - near) / (far - near), []
    for day in sorted({period.start for period in (*given[near], *given[far])}):
        own, other = ([p for p in given[at] if p.start <= day][-1] for at in (near, far))
        values = dict(own.values)
        for key, value in own.values.items():
            if not isinstance(value, str) and not isinstance(to := other.values.get(key, ""), str):
                values[key] = value + share * (to - value)
        periods.append(Period(own.row, day, values))
    return periods


def factor_values(given: Values, factors: dict[str, Variable]) -> Values:
    """Gives a row's values in the study's units. Refuses unknown, missing and impossible ones."""
    own = ("depth", "from", "to", *Environment.model_fields)
    for key in sorted(given.keys() - factors.keys() - set(own)):
        raise ValueError(f"unknown key {key[:80]!r}; {suggest(key, [*factors, *own])}")
    if "co2_mole_percent" in given:
        given = given | _partial_pressure(given, factors)
    values: Values = {}
    for key, factor in factors.items():
        if factor.kind == "material" and key in given:
            raise ValueError(f"{key}: set the well's own key `material` instead")
        if key in given:
            try:
                values[key] = _value(given[key], factor)
            except ValueError as error:
                raise ValueError(f"{key}: {error}") from None
        elif factor.kind not in SUPPLIED and not isinstance(factor, OptionalFactor):
            other = ", or co2_mole_percent" if factor.kind == "co2_pressure" else ""
            raise ValueError(f"the study's factor {key!r} is missing; give it{other}")
    return values


def _partial_pressure(given: Values, factors: dict[str, Variable]) -> Values:
    """Gives the partial pressure of CO2 by Dalton's law."""
    keys = [key for key, factor in factors.items() if factor.kind == "co2_pressure"]
    if len(keys) != 1 or not (unit := factors[keys[0]].unit):
        raise ValueError("co2_mole_percent needs one factor of kind co2_pressure, with a unit")
    if keys[0] in given:
        raise ValueError(f"give {keys[0]} or co2_mole_percent, not both")
    if "total_pressure" not in given:
        raise ValueError('co2_mole_percent needs total_pressure, such as "20 MPa"')
    total = quantity(str(given["total_pressure"]), "bar")  # The law needs an absolute unit.
    return {keys[0]: convert(total * float(given["co2_mole_percent"]) / 100, "bar", unit)}


def _value(value: float | str, factor: Variable) -> float | str:
    if factor.nature.text:
        return value if isinstance(value, str) else f"{value:.12g}"
    if isinstance(value, str):
        if not factor.unit:
            raise ValueError("no unit is declared for it, so write a plain number")
        value = float(f"{quantity(value, factor.unit):.12g}")
    low, high = factor.limits
    if not max(low, -LARGEST_VALUE) <= value <= min(high, LARGEST_VALUE):
        raise ValueError(f"{value:g} is outside the possible values, {low:g} to {high:g}")
    return value
