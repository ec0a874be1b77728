"""A small process beside each run, which reports the run's death and ends a run that hangs.

The run holds the watchdog's standard input open, and the system closes it however the run dies.
"""

import faulthandler
import os
import pkgutil
import select
import signal
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from corrocast.storage.layout import Layout

# It is given the site, the id of the run's process, and the cause if the watchdog killed it.
Report = Callable[[Layout, int, str | None], None]

_STDIN, _STDERR = 0, 2
_TRACE_SHARE = 0.99  # Just before the limit, the run writes to its log where each thread waits.


@contextmanager
def watched(layout: Layout, minutes: float, report: Report) -> Iterator[None]:
    """The watchdog has a session of its own, so a signal to the run's group spares it."""
    args = [layout.root, os.getpid(), minutes, f"{report.__module__}:{report.__name__}"]
    command = [sys.executable, "-P", "-m", __name__, *map(str, args)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True) as watchdog:
        faulthandler.dump_traceback_later(_TRACE_SHARE * 60 * minutes, file=_STDERR)
        try:
            yield
        finally:
            faulthandler.cancel_dump_traceback_later()
            watchdog.kill()


def _watch(folder: Path, run: int, minutes: float, report: str) -> None:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # A shutdown sends it to every process.
    cause = None
    if not select.select([_STDIN], [], [], 60 * minutes)[0]:
        cause = f"finish: the run was stopped after {minutes:g} minutes (policy.run_limit_minutes)"
        with suppress(ProcessLookupError):
            os.kill(run, signal.SIGKILL)
    # The report's module is imported only now, so that a sound night pays nothing for it.
    pkgutil.resolve_name(report)(Layout(folder), run, cause)


if __name__ == "__main__":
    _watch(Path(sys.argv[1]), int(sys.argv[2]), float(sys.argv[3]), sys.argv[4])
