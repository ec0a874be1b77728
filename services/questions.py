"""A request's body, checked against the champion's card and turned into arrays."""

from collections.abc import Collection, Iterable
from datetime import datetime
from typing import Any, TypeVar
from zoneinfo import ZoneInfo

import numpy as np
from pydantic import TypeAdapter, ValidationError
from pydantic_core import from_json

from corrocast.config.site import describe
from corrocast.config.strict import suggest
from corrocast.config.variable import Variable
from corrocast.domain.arrays import Floats, Ints
from corrocast.domain.errors import InvalidInput
from corrocast.domain.readings import DAY_MS, Readings
from corrocast.domain.specimens import Factors
from corrocast.records.life import LifeQuestion
from corrocast.screening.checks import LARGEST
from corrocast.screening.trace import FIRST_STAMP
from corrocast.services.replies import TooLarge
from corrocast.services.schemas import (
    MAX_ROWS,
    MAX_SPAN_DAYS,
    MAX_VALUES,
    CircuitQuestion,
    Rows,
    StudyQuestion,
)

Question = TypeVar("Question")

_CIRCUIT, _STUDY = TypeAdapter(CircuitQuestion), TypeAdapter(StudyQuestion)
_JSON_TYPES = {bool: "true or false", str: "text", list: "a list", dict: "an object"}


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


def _refuse_unknown(fields: Iterable[str], known: Collection[str], where: str) -> None:
    for field in fields:
        if field not in known:
            raise InvalidInput(f"{where}{field[:80]}: unknown field; {suggest(field, known)}")


def _question(body: bytes, shape: TypeAdapter[Question], known: Collection[str]) -> Question:
    parsed = _json_object(body)
    _refuse_unknown(parsed, known, "")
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


def _refuse_unknown_columns(rows: Rows, known: set[str], name: str) -> None:
    if not all(map(known.issuperset, rows)):
        for place, row in enumerate(rows):
            _refuse_unknown(row, sorted(known), f"{name}[{place}].")


def _numbers(rows: Rows, key: str, name: str) -> Floats:
    """NaN where absent or null."""
    cells: list[Any] = [row.get(key) for row in rows]
    for place, cell in enumerate(cells):
        if type(cell) in (float, int):
            if not -LARGEST <= cell <= LARGEST:
                raise InvalidInput(
                    f"{name}[{place}].{key}: must be a finite number under {LARGEST:g}; "
                    "send null for a missing value"
                )
        elif cell is not None:
            found = _JSON_TYPES[type(cell)]
            raise InvalidInput(f"{name}[{place}].{key}: must be a number, not {found}")
    return np.array(cells, float)


def _texts(rows: Rows, key: str) -> Any:
    cells = [row.get(key) for row in rows]
    for place, cell in enumerate(cells):
        if type(cell) is int:  # a category such as a batch's number
            cells[place] = str(cell)
        elif cell is not None and (type(cell) is not str or len(cell) > 1000):
            raise InvalidInput(f"rows[{place}].{key}: must be a name, as text")
    return np.array(cells, object)


def factors_from(rows: Rows, inputs: dict[str, Variable]) -> Factors:
    _refuse_unknown_columns(rows, set(inputs), "rows")
    return {
        key: _texts(rows, key) if factor.nature.text else _numbers(rows, key, "rows")
        for key, factor in inputs.items()
    }


def _times(rows: Rows, zone: ZoneInfo) -> Ints:
    seconds: list[float] = []
    for place, row in enumerate(rows):
        try:
            stamp = datetime.fromisoformat(row["time"])
        except (KeyError, TypeError, ValueError):
            raise InvalidInput(
                f'readings[{place}].time: must be an ISO 8601 time, such as "2025-03-01T14:00:00"'
            ) from None
        if stamp.tzinfo is None:
            stamp = stamp.replace(tzinfo=zone)
            if seconds and stamp.timestamp() <= seconds[-1]:
                # The clock went back, so this is the repeated autumn hour's second pass.
                stamp = max(stamp, stamp.replace(fold=1), key=datetime.timestamp)
        seconds.append(stamp.timestamp())
    times: Ints = np.rint(np.array(seconds) * 1000).astype(np.int64)
    if times.min() < FIRST_STAMP:
        raise InvalidInput(f"readings[{times.argmin()}].time: must not be before 1990")
    if np.ptp(times) > MAX_SPAN_DAYS * DAY_MS:
        raise InvalidInput(
            f"readings[{times.argmax()}].time: over {MAX_SPAN_DAYS} days after "
            f"readings[{times.argmin()}].time, which is the most that one request may span"
        )
    return times


def readings_from(
    rows: Rows, variables: dict[str, Variable], zone: ZoneInfo
) -> tuple[dict[str, Readings], dict[str, Ints]]:
    """Each variable's readings, and the row of each. Of two for one time, the later row wins."""
    _refuse_unknown_columns(rows, {"time", *variables}, "readings")
    times = _times(rows, zone)
    order = np.argsort(times, kind="stable")
    readings, places = {}, {}
    for key in variables:
        values = _numbers(rows, key, "readings")
        given = order[~np.isnan(values[order])]
        last = np.ones(len(given), bool)
        last[:-1] = times[given[1:]] != times[given[:-1]]
        places[key] = given[last]
        readings[key] = Readings(times[places[key]], values[places[key]])
    return readings, places
