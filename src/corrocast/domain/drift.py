"""What the drift check found in a circuit or a study."""

from typing import Literal

from corrocast.domain.card import Record


class ColumnDrift(Record):
    column: str
    of: Literal["inputs", "predictions", "requests"]
    verdict: Literal["steady", "drifted", "not calibrated", "no data"]
    distance: float | None = None
    threshold: float | None = None
    detail: str = ""


class Drift(Record):
    subject: str
    columns: list[ColumnDrift]
