"""Bounds the wait for a server, and says why it failed without giving away a credential."""

import re
from collections.abc import Callable, Iterable
from concurrent.futures import Future, wait
from threading import Thread
from typing import TypeVar

from corrocast.domain.errors import CorrocastError

Result = TypeVar("Result")

NOT_THERE = "its folder or bucket is not there; a share may not be mounted"
_LONGEST_CAUSE = 300  # A driver's first sentences name the fault, and the rest is its trace.
_SHORT_SECRET = 6  # A shorter one may be part of any word, so it is hidden only as a whole word.
# These are the project's extras with their packages, by kind of database or address.
_EXTRAS = {
    kind: (extra, package)
    for extra, package, kinds in (
        ("mssql", "pyodbc", "mssql+pyodbc"),
        ("mysql", "pymysql", "mysql+pymysql mariadb+pymysql"),
        ("oracle", "oracledb", "oracle+oracledb"),
        ("s3", "s3fs", "s3 s3a"),
        ("azure", "adlfs", "abfs abfss az adl"),
        ("gcs", "gcsfs", "gs gcs"),
        ("sftp", "paramiko", "sftp ssh"),
        ("smb", "smbprotocol", "smb"),
    )
    for kind in kinds.split()
}


class Outage(CorrocastError):
    """A source cannot be reached or asked. The message holds no credential."""


class Overdue(Outage):
    def __init__(self, seconds: float) -> None:
        super().__init__(
            f"there was no answer within {seconds:g} s. If it needs longer, raise the source's "
            "timeout_seconds"
        )


def missing_driver(kind: str, error: ImportError) -> Outage:
    if isinstance(error, ModuleNotFoundError) or error.__cause__:
        if kind in _EXTRAS:
            extra, package = _EXTRAS[kind]
            return Outage(
                f"the driver for {kind} is not installed. Run `pip install {package}`, or "
                f'`pip install ".[{extra}]"` in a clone of Corrocast'
            )
        if error.name:
            package = error.name.partition(".")[0].replace("MySQLdb", "mysqlclient")
            return Outage(f"the driver for {kind} is not installed. Run `pip install {package}`")
    return Outage(f"the driver for {kind} does not load: {error}")


def without_secrets(error: BaseException, secrets: Iterable[str]) -> str:
    """Gives a library's message on one line, fit for a page or a log."""
    text = str(error) or type(error).__name__
    for secret in sorted(filter(None, secrets), key=len, reverse=True):
        edge = r"\b" if len(secret) < _SHORT_SECRET and secret.isalnum() else ""
        text = re.sub(edge + re.escape(secret) + edge, "***", text)
    return " ".join(text.split())[:_LONGEST_CAUSE]


def in_background(work: Callable[[], Result]) -> Future[Result]:
    """An executor's threads are awaited at exit, so one that hung would keep the run alive."""
    outcome = Future[Result]()

    def run() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)

    Thread(target=run, daemon=True).start()
    return outcome


def awaited(outcome: Future[Result], seconds: float) -> Result:
    if not wait([outcome], seconds).done:
        raise Overdue(seconds)
    return outcome.result()


def within(seconds: float, work: Callable[[], Result]) -> Result:
    return awaited(in_background(work), seconds)
