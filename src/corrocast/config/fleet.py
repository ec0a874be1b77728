"""Declares the sheets that hold wells and surveys, and the logs that were run in wells."""

from functools import cached_property
from typing import Annotated, Any, ClassVar, Self

from pydantic import AfterValidator, ConfigDict, Field, TypeAdapter, model_validator

from corrocast.config.measures import Day, Name
from corrocast.config.strict import Strict, suggest
from corrocast.config.survey import Survey
from corrocast.config.well_keys import WellKeys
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
    """The heading of the column."""
    unit: Annotated[str, AfterValidator(_known_unit)] | None = None
    """The unit of the column. Without it, the cells of a quantity name their own, as in `3 1/2
    in`."""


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
    """The sources that hold the sheet."""
    well: Column | Name
    """The column of the wells' names, or the name of the one well that all rows are about."""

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
    """The keys of a row of a well's `conditions`, each as a column or as one value for all rows."""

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
    """The sources that hold the logs, as LAS files or tables. No other entry may use them."""
    well: Column | Name | None = None
    """The well's name, or its column. The default is `WELL` in the header, a column `Well`, or a
    well's name within the file's name."""
    date: Column | Day | None = None
    """The day of the log, or its column. The default is `DATE` in the header, a column `Date`, or a
    date such as `2026-06-01` within the file's name."""
    depth: Column | None = None
    """The curve of depths. The default is `DEPT`, `DEPTH`, `MD`, or the first curve of a LAS
    file."""
    max_bore: Column | None = None
    """The curve of the largest inside diameter. The default is `IDMX`, `IDMAX`, `MAXID`, `MXID`,
    `MAXDIA`, `DMAX`, `Max ID` or the like."""
    mean_bore: Column | None = None
    """The curve of the mean inside diameter. The default is `IDAV`, `IDAVG`, `AVEID`, `AVEDIA`,
    `ID`, `CALI` or the like."""
    min_wall: Column | None = None
    """The curve of the least thickness. The default is `THMN`, `THMIN`, `MINTHK`, `WTMN`, `Min
    wall` or the like."""
    mean_wall: Column | None = None
    """The curve of the mean thickness. The default is `THAV`, `THAVG`, `THK`, `WT`, `Thickness` or
    the like."""
    fingers: Column | None = None
    """The curves of each finger's radius, where `column` is their name without the number. The
    default is eight or more curves named like `FING01`, `RAD01`, `R01`, `F01` or `ARM01`."""
    collars: Annotated[bool, Field(strict=True)] | None = None
    """`true` says that the connections were made with the recess that the log shows. `false` is for
    a pipe without collars, such as coiled tubing, or with worn connections: every feature is then a
    pit. If the key is left out, evenly spaced features that would matter as wear keep the well from
    `ok`, until a repeat log shows that they have not grown."""
