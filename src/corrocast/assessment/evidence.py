"""All that is known of a circuit on a night, day by day."""

from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from typing import Self
from zoneinfo import ZoneInfo

import numpy as np

from corrocast.assessment.probe_record import ProbeRecord
from corrocast.assessment.upsets import Upsets, find_upsets
from corrocast.config.circuit import ProbedCircuit, Ruling
from corrocast.domain.arrays import Floats, Mask
from corrocast.domain.history import RATE, History
from corrocast.domain.predictions import Predictions
from corrocast.screening.clock import local
from corrocast.screening.rules import ruled_periods

Days = tuple[date, date]  # Both ends are included.


def probe_record(
    circuit: ProbedCircuit, screened: History | None, as_read: History | None, as_of: date
) -> ProbeRecord | None:
    """Gives None for a circuit that has no stored readings, as it is declared, up to that night."""
    if not (screened and as_read) or as_of < screened.first_day:
        return None
    if not {(key, v.unit) for key, v in circuit.variables.items()} <= screened.units.items():
        return None
    days = screened.first_day, min(screened.last_day, as_of)
    return ProbeRecord(circuit, screened.between(*days), as_read.between(*days))


def ruled_days(rulings: tuple[Ruling, ...], zone: ZoneInfo, key: str = RATE) -> list[Days]:
    """Gives the days of the rulings that concern the probe, or that sensor."""
    periods = ruled_periods(rulings, zone, key)
    return [(local(start, zone).date(), local(end - 1, zone).date()) for start, end in periods]


@dataclass(frozen=True)
class Estimates:
    """The virtual sensor's figures for each day of a record, or NaN."""

    rate: Floats
    low: Floats
    high: Floats
    reliable: Mask  # The model has skill, and the inputs are within its trained range.

    @classmethod
    def of(cls, made: Predictions | None, skilled: bool, days: History) -> Self:
        figures, reliable = np.full((3, len(days)), np.nan), np.zeros(len(days), bool)
        if made:
            places = np.array([(day - days.first_day).days for day in made.dates])
            held = (places >= 0) & (places < len(days))
            figures[:, places[held]] = made.rate[held], made.low[held], made.high[held]
            reliable[places[held]] = skilled & ~made.extrapolated[held]
        return cls(figures[0], figures[1], figures[2], reliable)


@dataclass(frozen=True)
class CircuitEvidence:
    probe: ProbeRecord
    zone: ZoneInfo
    as_of: date
    fresh_days: int  # Evidence that is older proves nothing about tonight.
    estimated: Predictions | None = None
    skilled: bool = False
    forecast: Predictions | None = None
    lately_forecast: float = 0  # Recent nights forecast up to this rate for a day to come.
    fouled: list[Days] = field(default_factory=list)  # The probe read far under its estimate.
    doubt_of_limit: str = ""  # It says why the limit can raise an alarm, and give no all-clear.

    @property
    def circuit(self) -> ProbedCircuit:
        return self.probe.circuit

    @cached_property
    def estimates(self) -> Estimates:
        return Estimates.of(self.estimated, self.skilled, self.probe.screened)

    @cached_property
    def upsets(self) -> Upsets:
        limit = self.circuit.alarm_limit or np.inf
        return find_upsets(self.probe, limit, self._failed, self._vouched_for)

    @cached_property
    def _failed(self) -> Mask:
        failed = self.during(self.fouled) | self.probe.frozen | self.probe.lifeless
        return failed & ~self._vouched_for

    @cached_property
    def _vouched_for(self) -> Mask:
        return self.during(ruled_days(self.circuit.trust, self.zone))

    def during(self, periods: list[Days]) -> Mask:
        days = self.probe.screened.first_day.toordinal() + np.arange(len(self.probe.screened))
        inside = [(days >= a.toordinal()) & (days <= b.toordinal()) for a, b in periods]
        return np.asarray(np.any([np.zeros(len(days), bool), *inside], axis=0))

    @cached_property
    def disbelieved(self) -> Mask:
        """Marks the days on which a probe that screening passed is frozen or contradicted."""
        doubted = self._failed
        if self.circuit.alarm_limit:
            unanswered = self.upsets.unanswered
            doubted = doubted | unanswered | np.append(unanswered[1:], False)
        return doubted & ~self._vouched_for

    @cached_property
    def believed(self) -> Floats:
        """Gives the probe's daily rates that nothing puts in doubt."""
        return np.where(self.disbelieved, np.nan, self.probe.trusted)

    def is_fresh(self, place: int) -> bool:
        return (self.as_of - self.probe.day(place)).days <= self.fresh_days

    def doubted_days(self) -> list[date]:
        """Gives the days whose measured rate must train nothing."""
        doubted = np.isfinite(self.probe.measured) & self.disbelieved
        return [self.probe.day(place) for place in np.flatnonzero(doubted).tolist()]

    def rates(self, as_read: bool) -> History:
        """Gives the probe's daily rates that are beyond doubt, or all that nothing explains."""
        probe = self.probe
        daily = np.fmax(probe.read, probe.measured) if as_read else self.believed
        hourly = np.broadcast_to(daily[:, None, None], (len(daily), 24, 1))
        return History(probe.day(0), {RATE: self.circuit.probe.unit}, daily[:, None], hourly)
