"""Child processes that end with their parent, even when the parent is killed outright.

The parent holds the child's standard input open. When that closes, for whatever reason, the child
stops its own process group, and with it anything that it has started.
"""

import multiprocessing
import os
import runpy
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import IO

from corrocast.runtime.garbage import collect_seldom

GRACE_SECONDS = 15  # A server ends its open requests in this time.


@contextmanager
def spawn(
    module: str,
    args: Sequence[str] = (),
    env: Mapping[str, str] | None = None,
    output: IO[bytes] | None = None,
) -> Iterator["subprocess.Popen[bytes]"]:
    """Runs `python -m module`. Leaving the block asks it to stop, then ends its whole group."""
    with subprocess.Popen(
        [sys.executable, "-P", "-m", __name__, module, *args],
        stdin=subprocess.PIPE,
        stdout=output,
        stderr=output,
        env={**os.environ, **(env or {})},
        start_new_session=True,
    ) as child:
        try:
            yield child
        finally:
            child.terminate()
            with suppress(subprocess.TimeoutExpired):
                child.wait(GRACE_SECONDS)
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(child.pid, signal.SIGKILL)


def stop_on_signals() -> None:
    """A shell starts a background job with SIGINT ignored, so that handler is set as well."""
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.default_int_handler)


def end_with_parent() -> None:
    """A child of `multiprocessing` calls this first, and so ends with its parent too."""

    def wait() -> None:
        parent = multiprocessing.parent_process()
        assert parent
        parent.join()
        os._exit(1)

    threading.Thread(target=wait, daemon=True).start()


def _end_group_at_eof(stdin: int) -> None:
    os.read(stdin, 1)
    os.killpg(0, signal.SIGKILL)


if __name__ == "__main__":
    threading.Thread(target=_end_group_at_eof, args=[os.dup(0)], daemon=True).start()
    collect_seldom()
    del sys.argv[0]
    runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
