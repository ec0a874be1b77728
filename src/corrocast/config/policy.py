"""Declares how a site is operated: its schedule, notification, retention and scale."""

import re
from datetime import time
from typing import Annotated

from pydantic import AfterValidator, Field, PositiveInt

from corrocast.config.strict import Strict


def _a_name(text: str) -> str:
    # The message leaves the text out, as it may be a secret.
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", text):
        raise ValueError("give the name of an environment variable, and put the URL in that")
    return text


def _a_cluster(text: str) -> str:
    if text != "local" and not re.fullmatch(r"((tcp|tls)://)?[^\s/]+:\d+", text):
        raise ValueError('give "local" or a scheduler\'s address, such as "tcp://host:8786"')
    return text


EnvironmentVariable = Annotated[str, AfterValidator(_a_name)]


class Policy(Strict):
    run_at: time = time(2, 0)  # This is the site's local time.
    # Six hours is far beyond any measured night, and ends a hung one before the working day.
    run_limit_minutes: float = Field(default=360, gt=0, le=7 * 24 * 60)
    stale_after_days: PositiveInt = 3
    notify: tuple[EnvironmentVariable, ...] = ()  # Each holds Apprise URLs.
    remind_after_days: int = Field(default=7, ge=0, le=365)  # Zero sends no reminders.
    keep_versions: int = Field(default=10, ge=2)
    keep_report_days: PositiveInt = 400
    keep_log_days: PositiveInt = 30
    dask: Annotated[str, AfterValidator(_a_cluster)] | None = None
    # Workers that are already running register in seconds.
    dask_wait_seconds: int = Field(default=60, gt=0, le=86_400)
    postgres: EnvironmentVariable | None = None  # It holds the database's URL.
