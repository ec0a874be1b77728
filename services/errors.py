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


class HttpError(CorrocastError):
    """A failure that only a request over HTTP can meet."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


STATUSES = {
    "unauthorized": 401,
    "forbidden": 403,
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
_CODES: dict[type | tuple[type, ...], str] = {
    UnknownProblem: "unknown_problem",
    StaleData: "stale_data",
    NoModel: "no_model",
    (InvalidInput, ConfigurationError): "invalid_input",
    CorrocastError: "internal_error",
}
_HEADERS = {
    "unauthorized": {"www-authenticate": 'Basic realm="Corrocast", charset="UTF-8"'},
    "too_slow": {"connection": "close"},
    "busy": {"retry-after": "5"},
}
# BentoML and FastAPI give these statuses themselves, each in a shape of its own.
LIBRARY_ERRORS = {
    404: HttpError("not_found", NO_ROUTE),
    405: HttpError("method_not_allowed", "the Allow header names the method that this route takes"),
    415: InvalidInput("the body must be JSON"),
    500: CorrocastError("the service failed; its log has the cause"),
    504: HttpError("busy", "the request waited too long for its turn; send it again shortly"),
}


def error_response(error: CorrocastError) -> JSONResponse:
    codes = (code for kind, code in _CODES.items() if isinstance(error, kind))
    code = error.code if isinstance(error, HttpError) else next(codes)
    body = ErrorBody(error=code, message=str(error)[:MAX_MESSAGE])
    return JSONResponse(body, STATUSES[code], _HEADERS.get(code))
