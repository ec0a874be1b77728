"""What the drift check found in a circuit or a study."""

from typing import Literal

from corrocast.records.card import Record

Stream = Literal["inputs", "predictions", "requests"]
DriftVerdict = Literal["steady", "drifted", "not calibrated", "no data"]


class ColumnDrift(Record):
    column: str
    of: Stream
    verdict: DriftVerdict
    distance: float | None = None
    threshold: float | None = None
    detail: str = ""


class Drift(Record):
    subject: str
    columns: list[ColumnDrift]
