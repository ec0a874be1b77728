"""What validation found in a circuit or a study."""

from datetime import date, datetime
from typing import Literal

from pydantic import JsonValue

from corrocast.domain.alerts import Alert
from corrocast.records.card import Record


class Delivery(Record):
    """One file of the inbox, and what came of it."""

    source: str
    file: str  # relative to the site
    outcome: Literal["stored", "known", "unreadable"]
    rows: int = 0
    cause: str | None = None
    line: int | None = None
    remarks: list[str] = []  # what was understood or passed over, in plain words


class Finding(Record):
    """Readings of one sensor, near in time, that were flagged for one reason."""

    sensor: str  # or a study's factor, or `rate`
    flag: str
    kept: bool
    count: int
    start: datetime | None = None  # in the site's zone; absent for lab rows
    end: datetime | None = None
    file: str  # of the first reading
    line: int
    detail: str  # in plain words: what was seen


class Tally(Record):
    readings: int
    set_aside: int
    flags: dict[str, int]


class Screening(Record):
    subject: str
    fingerprint: str  # changes whenever the features or specimens do
    tallies: dict[str, Tally]  # by sensor or factor
    findings: list[Finding]  # newest first
    alerts: list[Alert]  # the `data` alerts that hold tonight
    expectations: list[dict[str, JsonValue]]  # GX's results


class SensorProfile(Record):
    """A sensor's whole history, reduced to what a page can draw quickly."""

    first_day: date
    good_share: list[float | None]  # of each day from then on
    flagged_time: list[datetime]  # a bounded sample that keeps every kind of flag
    flagged_value: list[float | None]
    flagged_as: list[str]
    histogram_edges: list[float]
    histogram_counts: list[int]
