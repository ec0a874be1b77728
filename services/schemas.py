"""The shapes of requests and answers. The OpenAPI document is generated from them."""

import datetime
from typing import Annotated, Any, Literal, NotRequired

from pydantic import Field, InstanceOf, WithJsonSchema
from typing_extensions import TypedDict  # Pydantic needs this one before Python 3.12

from corrocast.records.answer import Warnings, says

MAX_BODY_BYTES = 16 * 2**20
MAX_LIFE_BYTES = 2**20
MAX_HELD_BYTES = 8 * MAX_BODY_BYTES  # of all the bodies that one worker has yet to answer
READ_SECONDS = 120
MAX_ROWS = 100_000  # or readings
MAX_VALUES = 1_500_000
MAX_SPAN_DAYS = 3660

# Checked against the champion's card afterwards, so Pydantic need not copy each one.
Row = Annotated[InstanceOf[dict[str, Any]], WithJsonSchema({"type": "object"})]
Rows = Annotated[list[Row], Field(min_length=1, max_length=MAX_ROWS, fail_fast=True)]


class CircuitQuestion(TypedDict):
    circuit: str
    readings: NotRequired[Rows | None]


class StudyQuestion(TypedDict):
    study: str
    rows: Rows


class Bounds(TypedDict):
    low: float | None
    high: float | None


class Input(TypedDict):
    kind: str
    unit: str | None
    possible: NotRequired[Annotated[Bounds, says("A number outside is refused.")]]
    trained: NotRequired[
        Annotated[Bounds, says("Outside, the interval widens and the band is null.")]
    ]
    levels: NotRequired[Annotated[list[str], says("The texts that are accepted.")]]
    trained_levels: NotRequired[list[str]]


class Problem(TypedDict):
    route: str
    unit: str
    champion: Annotated[str | None, says("Null while nothing can answer; warnings says why.")]
    version: str | None
    held: Annotated[Literal["pin", "rollback"] | None, says("A person's choice of version.")]
    error: Annotated[float | None, says("Mean |ln(predicted / measured)|, out of fold.")]
    baseline_error: float | None
    skill: bool
    simulated: bool
    timezone: Annotated[str, says("Of days, and of stamps without an offset.")]
    data_until: Annotated[datetime.date | None, says("The newest stored day.")]
    inputs: dict[str, Input]
    bands: Annotated[dict[str, float], says("Each band's top; above the last is severe.")]
    example: Annotated[dict[str, Any] | None, says("A body that the route answers.")]
    warnings: Warnings


class Problems(TypedDict):
    problems: dict[str, Problem]
    limits: dict[str, int]


class Error(TypedDict):
    error: str
    message: Annotated[str, says("Names the field and the row, which counts from 0.")]
