"""Declares a sensor, a factor or a probe."""

from datetime import date, datetime
from functools import cached_property
from math import inf
from typing import Annotated, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from corrocast.config.strict import Strict, suggest
from corrocast.domain.history import RATE
from corrocast.domain.kinds import KINDS, Kind
from corrocast.domain.units import conversion, convert


def _whole_day(given: object) -> object:
    """JSON has no dates, and Pydantic would take the text of a whole day for its midnight."""
    return date.fromisoformat(given) if isinstance(given, str) and ":" not in given else given


Moment = Annotated[datetime | date, BeforeValidator(_whole_day)]


class UnitChange(Strict):
    """From this time on, the files hold the variable in another unit."""

    start: Moment = Field(alias="from")
    unit: str


class ControlRange(Strict):
    """Holds the values within which a sensor is to be kept. Either end may be open."""

    min: float | None = None
    max: float | None = None

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.min is None and self.max is None:
            raise ValueError("give a lowest value, a highest value or both")
        if self.ends[0] >= self.ends[1]:
            raise ValueError("the lowest value must be below the highest")
        return self

    @property
    def ends(self) -> tuple[float, float]:
        return (-inf if self.min is None else self.min, inf if self.max is None else self.max)

    @property
    def closed_ends(self) -> list[float]:
        return [end for end in (self.min, self.max) if end is not None]

    def __str__(self) -> str:
        if self.min is None:
            return f"at most {self.max:g}"
        return f"at least {self.min:g}" if self.max is None else f"{self.min:g} to {self.max:g}"


def _named_ends(given: object) -> object:
    if given is None or isinstance(given, dict | ControlRange):
        return given
    if not isinstance(given, list | tuple) or len(given) != 2:
        raise ValueError("write it as [7.7, 8.2], or with one end as { min = 80 } or { max = 400 }")
    low, high = given
    return {"min": None if low == -inf else low, "max": None if high == inf else high}


class Variable(Strict):
    kind: str = "number"
    column: str | None = None
    source: str | None = None  # It is read from this source alone; see `fed_by`.
    unit: str | None = None
    saturates_at: float | None = None
    min: float | None = None
    max: float | None = None
    rests_at: tuple[float, ...] = ()  # At these values it is flat without being stuck.
    unit_changes: tuple[UnitChange, ...] = ()
    target: Annotated[ControlRange | None, BeforeValidator(_named_ends)] = None

    @field_validator("kind")
    @classmethod
    def _known_kind(cls, kind: str) -> str:
        if kind not in KINDS:
            raise ValueError(f"unknown kind {kind!r}; {suggest(kind, KINDS)}")
        return kind

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.unit and self.nature.unit:
            conversion(self.unit, self.nature.unit)
        for change in self.unit_changes:
            if not self.column_unit:
                raise ValueError("unit_changes needs a unit to convert into")
            conversion(change.unit, self.column_unit)
        if self.min is not None and self.max is not None and self.min >= self.max:
            raise ValueError("min must be below max")
        return self

    @property
    def nature(self) -> Kind:
        return KINDS[self.kind]

    @property
    def column_unit(self) -> str | None:
        """Gives the unit of the numbers in the files."""
        return self.unit

    @property
    def is_cumulative(self) -> bool:
        return self.column_unit != self.unit

    @cached_property
    def limits(self) -> tuple[float, float]:
        """Gives the lowest and highest possible values, in the declared unit."""
        low, high = self.nature.low, self.nature.high
        if self.nature.unit and self.unit:
            low, high = (convert(x, self.nature.unit, self.unit) for x in (low, high))
        elif self.nature.unit:  # Without a unit only the sign is known.
            low, high = (0.0 if low == 0 else -inf), inf
        return (low if self.min is None else self.min, high if self.max is None else self.max)


class Probe(Variable):
    kind: str = "rate"
    unit: str
    cumulative: str | None = None  # The column holds the metal lost so far, in this unit.
    pitting: str | None = None  # This is the column of the probe's imbalance, or pitting index.

    @field_validator("target")
    @classmethod
    def _no_control_range(cls, target: ControlRange | None) -> None:
        if target:
            raise ValueError("only a sensor has a target; a probe is held against its limit")

    @field_validator("cumulative")
    @classmethod
    def _a_length(cls, unit: str | None) -> str | None:
        conversion(unit or "mm", "mm")
        return unit

    @property
    def column_unit(self) -> str:
        return self.cumulative or self.unit


def fed_by(source: str, variables: dict[str, Variable]) -> dict[str, Variable]:
    """A source that some variables name feeds only those.

    A lab's rows of make-up water have the same columns as the circuit's, and must not mix in.
    """
    named = {key: variable for key, variable in variables.items() if variable.source == source}
    return named or {key: variable for key, variable in variables.items() if not variable.source}


def check_sources(sources: tuple[str, ...], variables: dict[str, Variable]) -> None:
    fed = {key for source in sources for key in fed_by(source, variables)}
    for key, variable in variables.items():
        if key not in fed and variable.source:
            hint = suggest(variable.source, sources)
            raise ValueError(f"{key} names {variable.source!r}, which is not in sources; {hint}")
        if key not in fed:
            raise ValueError(f"{key} needs the key source, as other sensors have named every one")


def check_keys(variables: dict[str, Variable]) -> dict[str, Variable]:
    """Keys become columns of exports and fields of requests, beside the product's own."""
    taken = {RATE, "time", "date", "issued", "mean", "low", "high", "unit", "band", "warnings"}
    for key in variables.keys() & taken:
        raise ValueError(f"the key {key!r} is reserved; rename it and set column = {key!r}")
    if not variables:
        raise ValueError("declare at least one")
    return variables
