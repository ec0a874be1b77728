"""A month's report, as `report --json` gives it."""

from datetime import date

from corrocast.domain.verdict import Level
from corrocast.records.card import Record
from corrocast.records.causes import Cause
from corrocast.records.track_record import TrackRecord


class MonthFinding(Record):
    verdict: Level
    text: str


class Excursion(Record):
    first: date
    last: date
    days: int  # So many of its days were over the limit.
    peak: float
    peak_day: date
    confirmed: bool  # A probe that is believed read over the limit.
    began_earlier: bool
    ended: bool  # A later day of the month is known to be within the limit.
    causes: list[Cause]
    explanation: str


class MonthRate(Record):
    """A probe's month, or a borrowed sensor's. A figure is None where no day has a rate."""

    name: str
    metal: str
    unit: str
    limit: float | None
    borrowed: str | None  # This names the lender.
    days: int  # The mean and the metal lost cover so many days.
    days_in_doubt: int
    days_idle: int  # These lack a rate because of a stop or a cleaning.
    days_unknown: int  # These have no believed rate, and nothing explains that.
    days_over: int
    mean: float | None
    highest: float | None
    previous_mean: float | None
    previous_days: int
    lost_um: float | None
    coupon_ratio: float | None
    daily: list[float | None]  # These three lists begin with the month before.
    in_doubt: list[bool]
    estimated: list[float | None]  # The virtual sensor stands in on the unknown days.
    excursions: list[Excursion]
    record: list[TrackRecord]


class MonthCoupon(Record):
    id: str
    alloy: str
    metal: str | None
    start: date | None
    end: date | None
    rate: float | None
    unit: str
    limit: float | None
    over: bool
    unreadable: bool
    probe_rate: float | None
    ratio: float | None
    days: int  # So many days of the month lie in its exposure.
    lost_um: float | None  # This is over those days, at its mean rate.
    remark: str


class MonthSensor(Record):
    sensor: str
    unit: str | None
    days: int  # So many days have a value that validation kept.
    mean: float | None
    target: str | None
    shares: dict[str, float] | None  # The parts are below, inside, above and unknown.
    previous_inside: float | None
    set_aside: list[str]  # These are validation's reasons.


class NightVerdict(Record):
    night: date
    verdict: Level
    reason: str
    action: str


class MonthCircuit(Record):
    name: str
    simulated: bool
    has_probe: bool
    verdict: Level
    findings: list[MonthFinding]  # The worst comes first.
    chemistry: str  # It names the sensors that were poorly kept.
    nights: list[NightVerdict]
    rates: list[MonthRate]
    coupons: list[MonthCoupon]
    sensors: list[MonthSensor]


class MonthWell(Record):
    name: str
    simulated: bool
    verdict: Level
    reason: str
    action: str


class MonthReport(Record):
    site: str
    month: str
    first: date
    last: date  # A month under way ends yesterday.
    days: int
    whole: bool
    previous_first: date
    written: date
    simulated: bool
    circuits: list[MonthCircuit]
    wells: list[MonthWell]
