"""The shapes of requests and answers. The OpenAPI document is generated from them."""

import datetime
from typing import Annotated, Any, Literal, NotRequired

from pydantic import Field, InstanceOf, WithJsonSchema
from typing_extensions import TypedDict  # Pydantic needs this one before Python 3.12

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


def _says(description: str) -> Any:
    return Field(description=description)


Warnings = Annotated[list[str], _says("Reasons to doubt the figures, in plain words.")]


class Prediction(TypedDict):
    issued: NotRequired[Annotated[datetime.date, _says("A forecast's last day of readings.")]]
    date: NotRequired[Annotated[datetime.date, _says("A circuit's day, in the site's zone.")]]
    rate: Annotated[
        float | None,
        _says("As likely too high as too low. Null for a day without a usable reading."),
    ]
    mean: Annotated[float | None, _says("The expected value: use it for any sum over time.")]
    low: Annotated[float | None, _says("The bottom of a 90% interval.")]
    high: Annotated[float | None, _says("The top of a 90% interval.")]
    band: Annotated[
        str | None,
        _says(
            "The rating of the rate, where the site declares bands. Null when an input is outside "
            "the trained range, a material is untested, or most inputs are missing."
        ),
    ]
    warnings: Warnings


class Answer(TypedDict):
    problem: str
    model: str
    version: str
    unit: Annotated[str, _says("Of rate, mean, low and high.")]
    data_until: Annotated[
        datetime.date,
        _says("The newest day of readings used; for a study, the night it was trained."),
    ]
    data_age_days: Annotated[int, _says("From data_until to today, in the site's zone.")]
    skill: Annotated[bool, _says("Whether the model beats its baseline beyond noise.")]
    simulated: Annotated[bool, _says("Whether the model learnt from simulated data.")]
    warnings: Annotated[
        list[str], _says("Those about the whole answer, such as a damaged champion.")
    ]
    predictions: list[Prediction]


class Bounds(TypedDict):
    low: float | None
    high: float | None


class Input(TypedDict):
    kind: str
    unit: str | None
    possible: NotRequired[Annotated[Bounds, _says("A number outside is refused.")]]
    trained: NotRequired[
        Annotated[Bounds, _says("Outside, the interval widens and the band is null.")]
    ]
    levels: NotRequired[Annotated[list[str], _says("The texts that are accepted.")]]
    trained_levels: NotRequired[list[str]]


class Problem(TypedDict):
    route: str
    unit: str
    champion: Annotated[str | None, _says("Null while nothing can answer; warnings says why.")]
    version: str | None
    held: Annotated[Literal["pin", "rollback"] | None, _says("A person's choice of version.")]
    error: Annotated[float | None, _says("Mean |ln(predicted / measured)|, out of fold.")]
    baseline_error: float | None
    skill: bool
    simulated: bool
    timezone: Annotated[str, _says("Of days, and of stamps without an offset.")]
    data_until: Annotated[datetime.date | None, _says("The newest stored day.")]
    inputs: dict[str, Input]
    bands: Annotated[dict[str, float], _says("Each band's top; above the last is severe.")]
    example: Annotated[dict[str, Any] | None, _says("A body that the route answers.")]
    warnings: Warnings


class Problems(TypedDict):
    problems: dict[str, Problem]
    limits: dict[str, int]


class Error(TypedDict):
    error: str
    message: Annotated[str, _says("Names the field and the row, which counts from 0.")]
