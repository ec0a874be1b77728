"""Every failure goes back over HTTP in one shape, with the status of its code."""

from typing import Annotated

from starlette.responses import JSONResponse
from typing_extensions import TypedDict  # Pydantic needs this one before Python 3.12.

from corrocast.domain.errors import (
    ConfigurationError,
    CorrocastError,
    InvalidInput,
    NoModel,
    StaleData,
    UnknownProblem,
)
from corrocast.records.answer import says

MAX_MESSAGE = 1000  # A message may quote the request, which can be of any length.
NO_ROUTE = "no such route; /docs.json lists them"


class ErrorBody(TypedDict):
    error: str
    message: Annotated[str, says("Names the field and the row, which counts from 0.")]


class Unauthorized(CorrocastError):
    """The key is missing or wrong."""


class NotFound(CorrocastError):
    """There is no such route or report."""


class WrongMethod(CorrocastError):
    """The route takes another method."""


class TooLarge(CorrocastError):
    """A request is over one of the stated limits."""


class TooSlow(CorrocastError):
    """A request's body did not arrive in time."""


class Busy(CorrocastError):
    """The worker has more large requests than it can answer in time."""


ERRORS: dict[type, tuple[int, str]] = {
    Unauthorized: (401, "unauthorized"),
    NotFound: (404, "not_found"),
    UnknownProblem: (404, "unknown_problem"),
    WrongMethod: (405, "method_not_allowed"),
    TooSlow: (408, "too_slow"),
    StaleData: (409, "stale_data"),
    TooLarge: (413, "too_large"),
    InvalidInput: (422, "invalid_input"),
    ConfigurationError: (422, "invalid_input"),
    CorrocastError: (500, "internal_error"),
    NoModel: (503, "no_model"),
    Busy: (503, "busy"),
}
_HEADERS = {
    "unauthorized": {"www-authenticate": 'Basic realm="Corrocast", charset="UTF-8"'},
    "too_slow": {"connection": "close"},
    "busy": {"retry-after": "5"},
}
# BentoML and FastAPI give these statuses themselves, each in a shape of its own.
LIBRARY_ERRORS = {
    404: NotFound(NO_ROUTE),
    405: WrongMethod("the route takes another method, which the Allow header names"),
    415: InvalidInput("the body must be JSON"),
    500: CorrocastError("the service failed; its log has the cause"),
    504: Busy("the request waited too long for its turn; send it again shortly"),
}


def error_response(error: CorrocastError) -> JSONResponse:
    status, code = next(ERRORS[kind] for kind in type(error).__mro__ if kind in ERRORS)
    body = ErrorBody(error=code, message=str(error)[:MAX_MESSAGE])
    return JSONResponse(body, status, _HEADERS.get(code))
