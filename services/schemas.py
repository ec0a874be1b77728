"""The shapes of requests and answers. The OpenAPI document is generated from them."""

from typing import Annotated, Any, NotRequired

from pydantic import Field, InstanceOf, WithJsonSchema
from typing_extensions import TypedDict  # Pydantic needs this one before Python 3.12

from corrocast.api.listing import ListedProblem
from corrocast.api.rows import MAX_SPAN_DAYS
from corrocast.records.answer import says

MAX_BODY_BYTES = 16 * 2**20
MAX_LIFE_BYTES = 2**20
MAX_HELD_BYTES = 8 * MAX_BODY_BYTES  # of all the bodies that one worker has yet to answer
READ_SECONDS = 120
MAX_ROWS = 100_000  # or readings
MAX_VALUES = 1_500_000

LIMITS = {
    "body_bytes": MAX_BODY_BYTES,
    "life_body_bytes": MAX_LIFE_BYTES,
    "rows": MAX_ROWS,
    "values": MAX_VALUES,
    "span_days": MAX_SPAN_DAYS,
}

# Checked against the champion's card afterwards, so Pydantic need not copy each one.
Row = Annotated[InstanceOf[dict[str, Any]], WithJsonSchema({"type": "object"})]
Rows = Annotated[list[Row], Field(min_length=1, max_length=MAX_ROWS, fail_fast=True)]


class CircuitQuestion(TypedDict):
    circuit: str
    probe: NotRequired[str | None]
    readings: NotRequired[Rows | None]


class StudyQuestion(TypedDict):
    study: str
    rows: Rows


class Problems(TypedDict):
    problems: dict[str, ListedProblem]
    limits: dict[str, int]


class Error(TypedDict):
    error: str
    message: Annotated[str, says("Names the field and the row, which counts from 0.")]
