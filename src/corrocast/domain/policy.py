"""How a site is operated: schedule, serving, notification, retention and scale."""

from datetime import time

from pydantic import Field, PositiveInt

from corrocast.domain.strict import Strict


class Policy(Strict):
    run_at: time = time(2, 0)  # the site's local time
    stale_after_days: PositiveInt = 3
    notify: tuple[str, ...] = ()  # names of environment variables that hold Apprise URLs
    keep_versions: int = Field(default=10, ge=2)
    keep_report_days: PositiveInt = 400
    keep_log_days: PositiveInt = 30
    dask: str | None = None  # "local", or a scheduler's address
    postgres: str | None = None  # name of the environment variable that holds its URL
