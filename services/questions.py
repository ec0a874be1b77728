"""A request's body, parsed within the limits."""

from collections.abc import Collection
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError
from pydantic_core import from_json

from corrocast.api.rows import refuse_unknown
from corrocast.config.site import describe
from corrocast.domain.errors import InvalidInput
from corrocast.records.life import LifeQuestion
from corrocast.services.replies import TooLarge
from corrocast.services.schemas import MAX_ROWS, MAX_VALUES, CircuitQuestion, StudyQuestion

Question = TypeVar("Question")

_CIRCUIT, _STUDY = TypeAdapter(CircuitQuestion), TypeAdapter(StudyQuestion)


def _json_object(body: bytes) -> dict[str, Any]:
    # Counted first, since parsing costs many times the body's size in memory.
    if body.count(b"{") > MAX_ROWS + 1 or body.count(b"[") > MAX_ROWS:
        raise TooLarge(f"a request holds at most {MAX_ROWS:,} rows or readings")
    if body.count(b",") > MAX_VALUES:
        raise TooLarge(f"a request holds at most {MAX_VALUES:,} values")
    try:
        parsed = from_json(body, allow_inf_nan=True)  # so that a NaN is refused by field and row
    except ValueError as error:
        raise InvalidInput(f"the body is not JSON: {error}") from None
    if not isinstance(parsed, dict):
        raise InvalidInput("the body must be a JSON object")
    return parsed


def _question(body: bytes, shape: TypeAdapter[Question], known: Collection[str]) -> Question:
    parsed = _json_object(body)
    refuse_unknown(parsed, known, "")
    try:
        return shape.validate_python(parsed, strict=True)
    except ValidationError as error:
        raise InvalidInput(describe(error)) from None


def circuit_question(body: bytes) -> CircuitQuestion:
    return _question(body, _CIRCUIT, CircuitQuestion.__annotations__)


def study_question(body: bytes) -> StudyQuestion:
    return _question(body, _STUDY, StudyQuestion.__annotations__)


def life_question(body: bytes) -> LifeQuestion:
    try:
        return LifeQuestion.model_validate(_json_object(body))
    except ValidationError as error:
        raise InvalidInput(describe(error)) from None
