"""The assets' verdicts as they stand now, from those that a run recorded."""

from datetime import date
from typing import Any

_ALL_CLEAR = ("ok", "no_limit")


def assets_now(recorded: dict[str, Any], as_of: date | None, failed: bool) -> dict[str, Any]:
    """`as_of` is the night that gave them, and `failed` says that a later run failed or is due.

    An all-clear then no longer holds, and an alarm still does.
    """
    return {
        name: {
            "verdict": "unknown",
            "reason": f"No run has judged it since the night of {as_of}. Then: {asset['reason']}",
            "action": "Mend the cause of the failure, and run the night again.",
        }
        if failed and asset["verdict"] in _ALL_CLEAR
        else asset
        for name, asset in recorded.items()
    }
