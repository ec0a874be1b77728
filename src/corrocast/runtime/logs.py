"""Our messages go to the terminal; everything that the libraries print goes to the site's log."""

import logging
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import date
from pathlib import Path

from corrocast.storage.layout import Layout


def log_file(layout: Layout, name: str) -> Path:
    layout.logs.mkdir(parents=True, exist_ok=True)
    return layout.logs / f"{date.today()}-{name}.log"


class _MessageOnly(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return f"[{record.relativeCreated / 1000:4.0f} s] {record.getMessage()}"


@contextmanager
def only_our_messages(layout: Layout) -> Iterator[None]:
    """Redirects the descriptors themselves, since TensorFlow writes to them from C++."""
    ours, saved = logging.getLogger("corrocast"), {fd: os.dup(fd) for fd in (1, 2)}
    with log_file(layout, "run").open("a") as log, open(saved[2], "w", closefd=False) as screen:
        brief, full = logging.StreamHandler(screen), logging.StreamHandler(log)
        brief.setFormatter(_MessageOnly())
        full.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
        ours.handlers, ours.propagate = [brief, full], False
        ours.setLevel(logging.INFO)
        sys.stdout.flush()
        for fd in saved:
            os.dup2(log.fileno(), fd)
        try:
            yield
        finally:
            ours.handlers = [logging.NullHandler()]
            for stream in (sys.stdout, sys.stderr, log):
                with suppress(OSError):  # A full disk must not hide the run's own error.
                    stream.flush()
            for fd, original in saved.items():
                os.dup2(original, fd)
