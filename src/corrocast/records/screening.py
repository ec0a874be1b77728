"""What validation found in a circuit or a study."""

from datetime import date, datetime
from typing import Literal

from pydantic import JsonValue

from corrocast.domain.alerts import Alert
from corrocast.domain.readings import EVER
from corrocast.records.card import Record


class Delivery(Record):
    """One file of the inbox, and what came of it."""

    source: str
    file: str  # It is relative to the site.
    outcome: Literal["stored", "known", "unreadable"]
    rows: int = 0
    cause: str | None = None
    line: int | None = None
    remarks: list[str] = []  # These say what was understood or passed over.
    outage: bool = False  # The database or the place of the files was out of reach.
    corrects: str | None = None  # This says how much of the stored data it replaced.


class Finding(Record):
    """Readings near in time that were flagged for one reason, or a stop, an outage or a ruling."""

    sensor: str  # In a study, this is a factor or `rate`.
    flag: str
    kept: bool
    count: int
    start: datetime | None = None  # Times are in the site's zone. Lab rows have none.
    end: datetime | None = None
    file: str  # The file and the line are those of the first reading.
    line: int
    detail: str  # This says what was seen, in plain words.
    others: list[str] = []  # These sensors share the stop, the outage or the ruling.
    lines: list[int] = []  # A finding in a lab's file has the line of each of its rows.

    @property
    def sensors(self) -> list[str]:
        return [self.sensor, *self.others]


class Tally(Record):
    readings: int
    set_aside: int
    flags: dict[str, int]


class ColumnSummary(Record):
    """How a declared column was understood. The range is of the values that were kept."""

    column: str
    kind: str
    unit: str | None
    low: float | None = None
    median: float | None = None
    high: float | None = None
    levels: list[str] = []
    first: datetime | None = None
    last: datetime | None = None
    minutes_apart: float | None = None
    days: int | None = None  # This many days have a value.


class Screening(Record):
    subject: str
    fingerprint: str  # It changes whenever the features or specimens do.
    tallies: dict[str, Tally]  # There is one for each sensor or factor.
    findings: list[Finding]  # The newest comes first.
    alerts: list[Alert]  # These are the `data` alerts that hold tonight.
    expectations: list[dict[str, JsonValue]]  # These are GX's results, also of a team's suites.
    columns: dict[str, ColumnSummary] = {}
    usable: int = 0  # This counts the days with a measured rate, or the rows to train on.


class SensorStatus(Record):
    """How a sensor stood at its newest reading. Times are in ms since the epoch."""

    time: int
    flag: int
    file: str
    spacing: int  # This is its usual spacing, or 0 when that is unknown.
    last_sound: int | None  # This is the newest reading that shows no fault of the sensor.
    says_stopped: bool  # It is a `running` tag, and reads 0.
    unit_steps: list[tuple[int, int, tuple[str, str]]]  # Each has a start, an end and two units.


class ScreeningBasis(Record):
    """What a stored screening rests on, by which a later night tells whether it still holds."""

    files: str = ""  # This is a digest of the readings, the settings and the suites.
    newest: int = -EVER  # This is the last reading that counted.
    waiting: int = EVER  # This is the first reading that lay after the night's end.
    statuses: dict[str, SensorStatus] = {}
    suite_alerts: list[Alert] = []  # These last as long as the screening does.
    ruled: str | None = None  # This is a digest of the rulings and withdrawals that it knew of.


class SensorProfile(Record):
    """A sensor's whole history, reduced to what a page can draw quickly."""

    first_day: date
    good_share: list[float | None]  # There is one for each day from then on.
    flagged_time: list[datetime]  # This is a bounded sample with every kind of flag.
    flagged_value: list[float | None]
    flagged_as: list[str]
    histogram_edges: list[float]
    histogram_counts: list[int]
