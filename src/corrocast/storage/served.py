"""Logs served predictions for monitoring, as a file of JSON lines for each problem and day."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from typing import Any

import orjson

from corrocast.storage.layout import Layout, slug

MAX_DAY_BYTES = 8_000_000  # This holds about 40,000 predictions; a day's later ones are not logged.
READ_PER_DAY = 500  # A busier day is read as an even sample.


def log_served(
    layout: Layout, problem: str, day: date, rows: Iterable[Mapping[str, object]]
) -> None:
    path = layout.served / slug(problem) / f"{day}.jsonl"
    path.parent.mkdir(parents=True, exist_ok=True)
    # Workers can share the file, as this is one appending write. A line begins with its newline, so
    # that one cut short by a kill spoils no other.
    with path.open("ab", buffering=0) as log:
        if log.tell() < MAX_DAY_BYTES:
            log.write(b"".join(b"\n" + orjson.dumps(row) for row in rows))


def served_requests(layout: Layout, problem: str, since: date) -> list[dict[str, Any]]:
    """Gives each request's inputs by key, its `rate` and its `time` as ISO text, oldest first."""
    rows = []
    for path in sorted((layout.served / slug(problem)).glob("*.jsonl")):
        if path.stem >= since.isoformat():
            lines = path.read_bytes().splitlines()
            for line in lines[:: len(lines) // READ_PER_DAY + 1]:
                with suppress(orjson.JSONDecodeError):
                    entry = orjson.loads(line)
                    rows.append({**entry["inputs"], "rate": entry["rate"], "time": entry["time"]})
    return rows


def prune_served(layout: Layout, days: int) -> None:
    oldest = datetime.now(UTC).date() - timedelta(days)
    for path in layout.served.glob("*/*.jsonl"):
        if path.stem < oldest.isoformat():
            path.unlink(missing_ok=True)
