"""The run that is under way, and the last ones that broke off.

They are small files beside the ledger, because a run must be able to fail when the ledger cannot
be read. A site whose runs all ended has none of them.
"""

import json
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict, dataclass, field
from datetime import UTC, date, datetime, timedelta
from pathlib import Path
from typing import Literal

from filelock import FileLock

from corrocast.storage.layout import Layout, write_file
from corrocast.storage.runs import Run, RunOutcome, Scope, last_run, stamp

Slot = Literal["begun", "night", "ingest", "asset"]  # "begun" has not ended; the others broke off.

INTERRUPTED = "finish: the run was interrupted, and the next one takes up its work"
# Nights start 24 hours apart, or 25 when the clocks go back, and a scheduler may be late.
OVERDUE_AFTER = timedelta(hours=26)
# A report waits for each notification service, so it can take minutes, but never this long.
_REPORT_SECONDS = 600


@dataclass(frozen=True)
class Attempt:
    as_of: date
    scope: Scope
    started: str = field(default_factory=stamp)
    process: int = 0
    failures: list[str] = field(default_factory=lambda: [INTERRUPTED])
    report: str | None = None
    undelivered: list[str] | None = None  # It is None until its notice has been tried.
    only: str | None = None

    def as_run(self) -> Run:
        outcome = RunOutcome(
            failures=self.failures, report=self.report, undelivered=self.undelivered
        )
        if self.only:
            outcome["only"] = self.only
        return Run(0, self.as_of, self.scope, self.started, outcome)


def _path(layout: Layout, slot: Slot) -> Path:
    return layout.state / f"attempt-{slot}.json"


def save_attempt(layout: Layout, slot: Slot, attempt: Attempt) -> None:
    path = _path(layout, slot)
    try:
        write_file(path, json.dumps(asdict(attempt), default=str))
    except OSError:
        path.touch()  # A full disk still takes an empty file, which reads as a failure.
        raise


def load_attempt(layout: Layout, slot: Slot) -> Attempt | None:
    path = _path(layout, slot)
    try:
        written, content = datetime.fromtimestamp(path.stat().st_mtime, UTC), path.read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        return None
    try:
        fields = json.loads(content)
        return Attempt(**fields | {"as_of": date.fromisoformat(fields["as_of"])})
    except (ValueError, TypeError, KeyError):  # That the file is there is evidence enough.
        night = written.astimezone().date() - timedelta(1)
        return Attempt(night, "night" if slot == "begun" else slot, stamp(written))


def end_attempt(
    layout: Layout, scope: Scope, broken: Attempt | None = None, only: str | None = None
) -> None:
    """A run's end replaces the failure of the last run of its kind, and a night's those of all."""
    if scope == "night":
        _path(layout, "ingest").unlink(missing_ok=True)
        _path(layout, "asset").unlink(missing_ok=True)
    if scope != "backfill":  # An earlier night's report says nothing of today.
        if broken:
            save_attempt(layout, scope, broken)
        elif (last := load_attempt(layout, scope)) and last.only in (only, None):
            _path(layout, scope).unlink(missing_ok=True)
    _path(layout, "begun").unlink(missing_ok=True)


@contextmanager
def reporting(layout: Layout) -> Iterator[None]:
    """Lets one process at a time report a failure. The site stays free for the next run."""
    lock = FileLock(layout.state / "attempt.lock", timeout=_REPORT_SECONDS, is_singleton=True)
    with ExitStack() as stack:
        with suppress(OSError):  # A failure that is told twice is better than one never told.
            stack.enter_context(lock)
        yield


def latest_night(layout: Layout, finished: bool = False) -> Run | None:
    """Gives the last whole night that was tried, however it ended."""
    broken = load_attempt(layout, "night")
    return broken.as_run() if broken else last_run(layout, "night", finished=finished)


def overdue(night: Run | None, now: datetime) -> str | None:
    """Words the failure of a site whose nights have stopped, whatever should have started them."""
    if night is None or now - (started := datetime.fromisoformat(night.started)) < OVERDUE_AFTER:
        return None
    return (
        f"start: no night has run since {started:%Y-%m-%d %H:%M} UTC. "
        "Check that cron or `corrocast up` still starts it"
    )
