"""The assets' verdicts as they stand now, from those that a run recorded."""

from datetime import date
from typing import Any


def assets_now(recorded: dict[str, Any], as_of: date | None, failed: bool) -> dict[str, Any]:
    """`as_of` is the night that gave them, and `failed` says that a later run failed or is due."""
    return recorded
