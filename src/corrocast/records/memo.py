"""What screening keeps of a circuit between nights, so that only new months are screened."""

from typing import NamedTuple

from pydantic import JsonValue

from corrocast.domain.readings import EVER
from corrocast.records.card import Record


class Episode(NamedTuple):
    """A state of a sensor that may last for years. Times are in ms, and the end is not included."""

    cause: str  # "frozen", "railed", "resting", "erratic", "dead" or "unit"
    start: int
    end: int = EVER
    level: float = 0  # the flat value, how far the probe used to step, or a dead one's mark
    units: tuple[str, str] = ("", "")  # that the readings seem to be in, before and after


class Spell(NamedTuple):
    """Readings with one flag, each within a day or so of the one before."""

    flag: int
    start: int
    end: int
    readings: int
    low: float | None
    high: float | None
    file: str  # these three are of the first reading
    line: int
    note: str


class Pulse(NamedTuple):
    """How a sensor's feed stood at its newest reading."""

    time: int
    flag: int
    file: str
    spacing: int  # usual, or 0 when unknown


class SensorMonth(Record):
    readings: list[int]  # by day
    kept: list[int]
    spells: list[Spell]
    marks: list[tuple[int, float | None, int]]  # a sample of the flagged: time, value, flag
    last: tuple[int, float | None]  # the reading before next month's first
    pulse: Pulse | None  # absent when every stamp is false
    last_sound: int | None  # the newest reading that shows no fault of the sensor


Months = dict[str, dict[str, SensorMonth]]  # by local month, as "2025-03", in order; then by key


class Memo(Record):
    settings: str  # a digest of all in `site.toml` that screening depends on
    revisions: dict[str, str] = {}
    fingerprint: str = ""
    newest: int = -EVER  # of the readings that counted
    waiting: int = EVER  # the first reading that did not count yet, being after the night's end
    unfinished: int = EVER  # what is stored from then on may be half written
    months: Months = {}
    episodes: dict[str, list[Episode]] = {}
    expectations: list[dict[str, JsonValue]] = []
