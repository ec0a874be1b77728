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

# Keys become columns of exports and fields of requests, beside these of the product's own.
RESERVED_KEYS = (RATE, "time", "date", "issued", "mean", "low", "high", "unit", "band", "warnings")


def _whole_day(given: object) -> object:
    """JSON has no dates, and Pydantic would take the text of a whole day for its midnight."""
    return date.fromisoformat(given) if isinstance(given, str) and ":" not in given else given


Moment = Annotated[datetime | date, BeforeValidator(_whole_day)]


class UnitChange(Strict):
    """From this time on, the files hold the variable in another unit."""

    start: Moment = Field(alias="from")
    """The date or time from which the files hold the other unit."""
    unit: str
    """The unit that the files hold from then on."""


class ControlRange(Strict):
    """Holds the values within which a sensor is to be kept. Either end may be open."""

    min: float | None = None
    """The lowest value that is in range."""
    max: float | None = None
    """The highest value that is in range."""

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
    """What is measured. The kind gives the dimension, the possible values and the meaning to the
    models."""
    column: str | None = None
    """The column in the files, or the tag in a long file. The default is the entry's own key."""
    source: str | None = None
    """For a circuit only: the one source that this is read from. That source then feeds only the
    sensors that name it, so the make-up water's calcium is never taken for the tower's. Two sources
    that pick different rows of one table are refused without it."""
    unit: str | None = None
    """The unit of the values in the files, and of all that comes out. If the kind has a dimension
    and no unit is given, only the sign is checked and no physics is applied."""
    saturates_at: float | None = None
    """The top of the instrument's scale."""
    min: float | None = None
    """The lowest possible value, below which a reading is set aside. The default is the kind's."""
    max: float | None = None
    """The highest possible value, above which a reading is set aside. The default is the kind's."""
    rests_at: tuple[float, ...] = ()
    """Values at which it may lie flat without being stuck, such as `[0.02]` for a detection floor
    or a set point."""
    unit_changes: tuple[UnitChange, ...] = ()
    """The times from which the files hold another unit. Those values are converted into `unit`."""
    target: Annotated[ControlRange | None, BeforeValidator(_named_ends)] = None
    """For a circuit's sensor only: its control range, in its unit. Write `[7.7, 8.2]`, or with an
    open end `{ min = 80 }`, `{ max = 2600 }` or `[80, inf]`. The ends are in range."""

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
    """A probe's values are rates, so this needs no setting."""
    unit: str
    """The unit of the rate, such as `"mpy"` or `"mm/y"`, in the files and in all that comes out."""
    cumulative: str | None = None
    """For a circuit's probe whose column holds the metal lost so far, the unit of length of that
    column, such as `"um"`."""
    pitting: str | None = None
    """For a circuit's probe, the column of its imbalance or pitting index, which is in the probe's
    unit."""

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
    for key in variables.keys() & RESERVED_KEYS:
        raise ValueError(f"the key {key!r} is reserved; rename it and set column = {key!r}")
    if not variables:
        raise ValueError("declare at least one")
    return variables
