"""The assets' verdicts as they stand now, from those that a run recorded."""

from datetime import date

Verdicts = dict[str, dict[str, str]]  # These are by asset, as JSON.

_ALL_CLEAR = ("ok", "no_limit")


def dated(recorded: Verdicts, as_of: date) -> Verdicts:
    """Adds the night that gave them, since `run --only` leaves verdicts of several nights."""
    return {name: asset | {"as_of": as_of.isoformat()} for name, asset in recorded.items()}


def in_doubt(asset: dict[str, str]) -> dict[str, str]:
    """Once a later run has failed or is due, an all-clear no longer holds, and an alarm does."""
    if asset["verdict"] not in _ALL_CLEAR:
        return asset
    since, reason = asset["as_of"], asset["reason"]
    return asset | {
        "verdict": "unknown",
        "reason": f"No run has judged it since the night of {since}. Then: {reason}",
        "action": "Mend the cause of the failure, and run the night again.",
    }
