"""What goes back over HTTP, and the status that each failure has."""

from dataclasses import dataclass

import orjson

from corrocast.domain.errors import (
    ConfigurationError,
    CorrocastError,
    InvalidInput,
    NoModel,
    StaleData,
    UnknownProblem,
)
from corrocast.services.schemas import Error

ERRORS = {
    "unauthorized": 401,
    "not_found": 404,
    "unknown_problem": 404,
    "method_not_allowed": 405,
    "too_slow": 408,
    "stale_data": 409,
    "too_large": 413,
    "invalid_input": 422,
    "internal_error": 500,
    "no_model": 503,
    "busy": 503,
}
_HEADERS = {"too_slow": [("connection", "close")], "busy": [("retry-after", "5")]}
MAX_MESSAGE = 1000  # a message may quote the request


class TooLarge(CorrocastError):
    """A request is over one of the stated limits."""


class TooSlow(CorrocastError):
    """A request's body did not arrive in time."""


class Busy(CorrocastError):
    """The worker holds as many large bodies as it may."""


_CODES: tuple[tuple[type[CorrocastError], str], ...] = (
    (UnknownProblem, "unknown_problem"),
    (StaleData, "stale_data"),
    (TooLarge, "too_large"),
    (TooSlow, "too_slow"),
    (Busy, "busy"),
    (NoModel, "no_model"),
    (InvalidInput, "invalid_input"),
    (ConfigurationError, "invalid_input"),
)


@dataclass(frozen=True)
class Reply:
    body: bytes
    status: int = 200
    content_type: str = "application/json"
    headers: tuple[tuple[str, str], ...] = ()
    problem: str = ""  # these two label the metrics
    version: str = ""


def refusal(code: str, message: str, *headers: tuple[str, str]) -> Reply:
    body = Error(error=code, message=message[:MAX_MESSAGE])
    return Reply(orjson.dumps(body), ERRORS[code], headers=headers)


def refusal_for(error: CorrocastError) -> Reply:
    code = next((code for kind, code in _CODES if isinstance(error, kind)), "internal_error")
    return refusal(code, str(error), *_HEADERS.get(code, ()))
