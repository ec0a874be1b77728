"""The log of served predictions, which monitoring reads: JSON lines, a file a problem and day."""

from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from typing import Any

import orjson

from corrocast.storage.layout import Layout, slug

MAX_DAY_BYTES = 8_000_000  # about 40,000 predictions; later ones of that day are not logged
READ_PER_DAY = 500  # a busier day is read as an even sample


def log_served(layout: Layout, problem: str, day: date, rows: Iterable[dict[str, Any]]) -> None:
    path = layout.served / slug(problem) / f"{day}.jsonl"
    path.parent.mkdir(parents=True, exist_ok=True)
    # One appending write, so that workers can share the file. A line begins with its newline, so
    # that one cut short by a kill spoils no other.
    with path.open("ab", buffering=0) as log:
        if log.tell() < MAX_DAY_BYTES:
            log.write(b"".join(b"\n" + orjson.dumps(row) for row in rows))


def served_requests(layout: Layout, problem: str, since: date) -> list[dict[str, Any]]:
    """Oldest first: the inputs by key (None where absent), `rate`, and `time` as ISO text."""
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
