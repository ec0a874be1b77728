"""Declares the sheets that hold wells and surveys, and the logs that were run in wells."""

from functools import cached_property
from typing import Annotated, Any, ClassVar, Self

from pydantic import AfterValidator, ConfigDict, Field, TypeAdapter, model_validator

from corrocast.config.measures import Day, Name
from corrocast.config.strict import Strict, suggest
from corrocast.config.survey import Survey
from corrocast.config.well import WellKeys
from corrocast.domain.units import conversion

DATE_KEYS = ("installed", "service_changed", "date", "from", "to")
# These keys are never numbers, whatever their cells look like.
_TEXTS = ("well", "study", "model", "circuit", "material", "grade", "candidates", "assumptions")
FLAG_KEYS = ("even_wear", "pit")


def _known_unit(unit: str) -> str:
    conversion(f" {unit}", unit)  # The space keeps it from passing unread as the same unit.
    return unit


class Column(Strict):
    """Without a unit, a quantity's cells must name their own, as in "4.5 in"."""

    column: Name
    unit: Annotated[str, AfterValidator(_known_unit)] | None = None


_COLUMNS = TypeAdapter(dict[str, Column])


def columns_in(keys: dict[str, Any]) -> dict[str, Column]:
    return {key: given for key, given in keys.items() if isinstance(given, Column)}


def constants_in(keys: dict[str, Any]) -> dict[str, Any]:
    return {key: given for key, given in keys.items() if not isinstance(given, Column)}


def holds_numbers(key: str) -> bool:
    return key not in (*DATE_KEYS, *FLAG_KEYS, *_TEXTS)


def _with_columns(keys: dict[str, Any]) -> dict[str, Any]:
    named = {key: own for key, own in keys.items() if isinstance(own, dict) and "column" in own}
    return keys | _COLUMNS.validate_python(named)  # An error then names its key.


class _Sheets(Strict):
    """Each further key is a column, or one value for all rows."""

    model_config = ConfigDict(extra="allow")
    further: ClassVar[tuple[str, ...]]

    sources: tuple[str, ...] = Field(min_length=1)
    well: Column | Name

    @model_validator(mode="before")
    @classmethod
    def _name_the_nearest_key(cls, table: object) -> object:
        if not isinstance(table, dict):
            return table
        known = [*cls.model_fields, *cls.further]
        for key in table.keys() - set(known):
            raise ValueError(f"unknown key {key[:80]!r}; {suggest(key, known)}")
        return _with_columns(table)

    @cached_property
    def keys(self) -> dict[str, Any]:
        return {"well": self.well, **(self.model_extra or {})}

    @cached_property
    def columns(self) -> list[tuple[str, Column]]:
        return list(columns_in(self.keys).items())


class Fleet(_Sheets):
    further = tuple(key for key in WellKeys.model_fields if key not in ("conditions", "surveys"))

    conditions: Annotated[dict[str, Any], AfterValidator(_with_columns)] = {}

    @cached_property
    def columns(self) -> list[tuple[str, Column]]:
        return [*columns_in(self.keys).items(), *columns_in(self.conditions).items()]


class SurveySheet(_Sheets):
    further = tuple(key for key in Survey.model_fields if key not in ("scatter", "origin"))

    @model_validator(mode="after")
    def _dated_and_measured(self) -> Self:
        if "date" not in self.keys or not self.keys.keys() & {"wall", "bore"}:
            raise ValueError("give date, and wall or bore")
        return self


class LogKeys(Strict):
    """A curve that is not named here is found by its usual mnemonics."""

    sources: tuple[str, ...] = Field(min_length=1)
    well: Column | Name | None = None
    date: Column | Day | None = None
    depth: Column | None = None
    max_bore: Column | None = None
    mean_bore: Column | None = None
    min_wall: Column | None = None
    mean_wall: Column | None = None
    fingers: Column | None = None  # Its `column` is what the fingers' names share, such as "FING".
    collars: Annotated[bool, Field(strict=True)] = True  # Evenly spaced features are collars.
