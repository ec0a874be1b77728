"""The shapes of requests and answers, from which BentoML's schema and the OpenAPI are made."""

from typing import Annotated, Any, Self

import bentoml
from bentoml.exceptions import InvalidArgument
from pydantic import ConfigDict, Field, ValidationError, WithJsonSchema, create_model
from pydantic_core import from_json
from starlette.requests import Request
from typing_extensions import TypedDict  # Pydantic needs this one before Python 3.12.

from corrocast.api.listing import ListedProblem
from corrocast.api.rows import refuse_unknown
from corrocast.config.strict import describe, read_question
from corrocast.domain.errors import CorrocastError, InvalidInput
from corrocast.records.answer import says
from corrocast.records.co2 import Co2Question
from corrocast.records.life import LifeQuestion
from corrocast.services.errors import HttpError
from corrocast.services.exchange import current_exchange
from corrocast.services.limits import MAX_ROWS, MAX_VALUES

# A row's fields are those of the champion, so the answerer checks them.
PostedRows = Annotated[
    list[dict[str, Any]], Field(min_length=1, max_length=MAX_ROWS, fail_fast=True)
]
# BentoML's client cannot send None for a field whose schema is the usual `anyOf` with an array.
_ROWS_OR_NULL = {"type": ["array", "null"], "items": {"type": "object"}, "minItems": 1}
ABSENT = object()  # It marks a key of a well that was not sent, which differs from a null.


def _json_object(body: bytes) -> dict[str, Any]:
    # These are counted first, since parsing costs many times the body's size in memory.
    if body.count(b"{") > MAX_ROWS + 1 or body.count(b"[") > MAX_ROWS:
        raise HttpError("too_large", f"a request holds at most {MAX_ROWS:,} rows or readings")
    if body.count(b",") > MAX_VALUES:
        raise HttpError("too_large", f"a request holds at most {MAX_VALUES:,} values")
    try:
        parsed = from_json(body, allow_inf_nan=True)  # A NaN is refused later, by field and row.
    except ValueError as error:
        raise InvalidInput(f"the body is not JSON: {error}") from None
    if not isinstance(parsed, dict):
        raise InvalidInput("the body must be a JSON object")
    return parsed


class JsonRequest(bentoml.IODescriptor):  # type: ignore[misc]
    """It is read as JSON whatever its content type, and an unknown field is refused."""

    model_config = ConfigDict(strict=True, extra="forbid")

    @classmethod
    async def from_http_request(cls, request: Request, serde: object) -> Self:
        try:
            parsed = _json_object(await request.body())
            refuse_unknown(parsed, cls.model_fields, "")
            return cls(**parsed)
        except ValidationError as error:
            fault: CorrocastError = InvalidInput(describe(error))
        except CorrocastError as error:
            fault = error
        current_exchange().refuse(fault)
        raise InvalidArgument(str(fault))


class CircuitRequest(JsonRequest):
    circuit: str
    probe: Annotated[str | None, says("One of the circuit's named probes.")] = None
    readings: Annotated[
        PostedRows | None,
        WithJsonSchema(_ROWS_OR_NULL),
        says("Each has a `time` and the inputs. Without them, the stored days are used."),
    ] = None


class ForecastRequest(CircuitRequest):
    plan: Annotated[
        PostedRows | None,
        WithJsonSchema(_ROWS_OR_NULL),
        says("Each has a `date` of the coming week, and the daily means expected of any sensors."),
    ] = None


class StudyRequest(JsonRequest):
    study: str
    rows: PostedRows


# The values are left for LifeQuestion to check. Given their nested schemas, BentoML's client
# would silently drop a mistyped key.
_WELL_KEYS: dict[str, Any] = {
    key: (Any, Field(default_factory=lambda: ABSENT)) for key in LifeQuestion.model_fields
}
LifeRequest = create_model("LifeRequest", __base__=JsonRequest, **_WELL_KEYS)
_CO2_KEYS: dict[str, Any] = dict.fromkeys(Co2Question.model_fields, (Any, None))
Co2Request = create_model("Co2Request", __base__=JsonRequest, **_CO2_KEYS)


def life_question(keys: dict[str, object]) -> LifeQuestion:
    return read_question(LifeQuestion, {k: v for k, v in keys.items() if v is not ABSENT})


class ProblemList(TypedDict):
    problems: dict[str, ListedProblem]
    limits: dict[str, int]
