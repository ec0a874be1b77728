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
    run_at: time = time(2, 0)
    """The time of day at which `corrocast up` runs the night, in the site's zone."""
    run_limit_minutes: float = Field(default=360, gt=0, le=7 * 24 * 60)
    """A run that lasts longer is stopped and reported. Six hours is far beyond any measured night,
    and ends a hung one before the working day."""
    stale_after_days: PositiveInt = 3
    """The age in days beyond which readings are stale. A stale feed raises an alert, stale evidence
    gives no verdict of `ok`, and the service refuses a question about a circuit whose newest day is
    stale."""
    notify: tuple[EnvironmentVariable, ...] = ()
    """The names of environment variables, each of which holds one Apprise URL, or several with
    spaces between them. Notices of alerts go to all of them."""
    remind_after_days: int = Field(default=7, ge=0, le=365)
    """The number of nights after which an alert that nobody has acknowledged is sent again. With 0
    there are no reminders."""
    keep_versions: int = Field(default=10, ge=2)
    """How many model versions are kept for each problem."""
    keep_report_days: PositiveInt = 400
    """For how many nights the reports are kept."""
    keep_log_days: PositiveInt = 30
    """For how many days logs, served requests and Prefect's runs are kept."""
    dask: Annotated[str, AfterValidator(_a_cluster)] | None = None
    """Trains on Dask: `"local"` starts workers on this computer, and an address such as
    `"tcp://host:8786"` uses that scheduler."""
    dask_wait_seconds: int = Field(default=60, gt=0, le=86_400)
    """How long a training waits for Dask's scheduler or for a worker. Workers that are already
    running register in seconds."""
    postgres: EnvironmentVariable | None = None
    """The name of the environment variable that holds a URL such as
    `postgresql://user:password@host/database`. Feast then keeps its registry and online store
    there."""
