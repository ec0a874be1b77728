"""An error as the cause of a failure."""

import logging

from corrocast.domain.errors import CorrocastError

_LONGEST = 500  # A library's message can hold a whole table, and the log has all of it.


def explain(error: BaseException) -> str:
    """Our own errors and the system's say enough, but another's text needs its type."""
    if isinstance(error, CorrocastError):
        return str(error)
    text = str(error) if isinstance(error, OSError) else f"{type(error).__name__}: {error}"
    return text[:_LONGEST]


def failure(step: str, error: BaseException) -> str:
    """Logs the error, and gives its line in the run's `failures`."""
    line = f"{step}: {explain(error)}"
    logging.getLogger("corrocast").error("Failed to %s", line, exc_info=error)
    return line
