"""One sensor's readings in their circuit, and every rule that flags them.

Each rule is one attribute of `SensorRules`, listed in `RULES`, that gives the indices of the
readings it finds. The night asks for them inside Great Expectations, and predictions ask directly.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from math import inf
from zoneinfo import ZoneInfo

import numpy as np

from corrocast.config.circuit import Circuit, Ruling
from corrocast.config.variable import Probe, Variable
from corrocast.domain.arrays import Floats, Ints
from corrocast.domain.readings import DAY_MS, EVER, NO_READINGS, Flag, Flags, Readings
from corrocast.domain.units import convert
from corrocast.screening.caching import cached_attribute
from corrocast.screening.cleaning import recovering
from corrocast.screening.clock import end_of, instant
from corrocast.screening.collapse import dead_episodes
from corrocast.screening.cumulative import loss_per_day
from corrocast.screening.episodes import NOWHERE, Episode, Period, Subset, during, periods, where
from corrocast.screening.erratic import erratic_episodes
from corrocast.screening.flatline import flat_episodes, stuck_periods
from corrocast.screening.halts import halts
from corrocast.screening.limits import LARGEST, outside, possible
from corrocast.screening.rhythm import after_gaps
from corrocast.screening.sentinels import unlisted_sentinels
from corrocast.screening.spikes import spikes
from corrocast.screening.unit_steps import in_declared_unit, unit_episodes

# A reading that several rules find gets the flag of the last.
RULES = {
    "gap": Flag.GAP,
    "saturated": Flag.SATURATED,
    "censored": Flag.CENSORED,
    "spike": Flag.SPIKE,
    "dead": Flag.DEAD,
    "stuck": Flag.STUCK,
    "cleaning": Flag.CLEANING,
    "impossible": Flag.IMPOSSIBLE,
    "negative": Flag.NEGATIVE,
    "unit_change": Flag.UNIT_CHANGE,
    "stopped": Flag.STOPPED,
    "status": Flag.STATUS,
    "excluded": Flag.EXCLUDED,
    "misdated": Flag.IMPOSSIBLE,
    "future": Flag.FUTURE,
}

CLOCK_SLACK = DAY_MS + DAY_MS // 12  # This allows for a wrong zone and a day exported ahead.
FIRST_STAMP = 631_152_000_000  # Anything before 1990 is the zero of some logger's clock.


def in_the_future(readings: Readings, now: int) -> Ints:
    """Gives the readings stamped later than now, or than the arrival of their file."""
    time, origin = readings.time, readings.origin
    if origin is None:
        return where(time > now + CLOCK_SLACK) if len(time) and time[-1] > now else NOWHERE
    return where(time > np.minimum(origin.received[origin.file], now) + CLOCK_SLACK)


@dataclass
class SensorRules:
    variable: Variable
    readings: Readings
    zone: ZoneInfo
    now: int = EVER
    exclusions: list[Period] = field(default_factory=list)
    trusted: list[Period] = field(default_factory=list)
    stops: list[Period] = field(default_factory=list)
    cleanings: list[Period] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.time = self.readings.time
        self.is_state = self.variable.nature.state
        self.cumulative = self.variable.cumulative if isinstance(self.variable, Probe) else None
        self.is_probe = isinstance(self.variable, Probe)
        self._is_rate = self.is_probe and not self.cumulative
        self._read = in_declared_unit(self.variable, self.zone, self.readings)

    @cached_attribute
    def value(self) -> Floats:
        """It is in the declared unit. A cumulative probe gives its rate, or NaN for none."""
        if not self.cumulative:
            return self._read
        return self.slope(self._usable)

    def slope(self, losses: Subset) -> Floats:
        """Gives a cumulative probe's rate at each reading, from the sound ones of `losses`."""
        sound = losses.without(self.spike, self.stuck, self.unit_change)
        rate = np.full(len(self.time), np.nan)
        rate[sound.place] = loss_per_day(sound)
        return convert(rate, f"{self.cumulative}/day", self.variable.unit or "")

    def shown(self, flag: int) -> Floats:
        """Gives the values that explain a flag. Limits apply to the rate, not to the loss."""
        return self.value if flag in (Flag.NEGATIVE, Flag.IMPOSSIBLE) else self._read

    def found(self, rule: str) -> Ints:
        return getattr(self, rule) if len(self.time) else NOWHERE

    def flags(self) -> Flags:
        flags = np.zeros(len(self.time), np.uint8)
        for rule, flag in RULES.items():
            if len(places := self.found(rule)):
                flags[places] = flag
        return flags

    @cached_attribute
    def future(self) -> Ints:
        return in_the_future(self.readings, self.now)

    @cached_attribute
    def excluded(self) -> Ints:
        return during(self.time, self.exclusions)

    @cached_attribute
    def status(self) -> Ints:
        blank = where(np.isnan(self._read))
        return np.union1d(blank, self.sentinel) if len(self.sentinel) else blank

    @cached_attribute
    def sentinel(self) -> Ints:
        """A probe's high number may be the top of its scale, so it is never taken for a code."""
        if self.is_state:
            return NOWHERE
        found = unlisted_sentinels(self._stamped, positive_too=not self.is_probe)
        meant = [*self.variable.rests_at, self.variable.saturates_at or inf]
        return self._doubted(found[~np.isin(self._read[found], meant)]) if len(found) else found

    @cached_attribute
    def stopped(self) -> Ints:
        return during(self.time, self.stops)

    @cached_attribute
    def misdated(self) -> Ints:
        if not len(self.time) or self.time[0] >= FIRST_STAMP:
            return NOWHERE
        return where(self.time < FIRST_STAMP)

    @cached_attribute
    def impossible(self) -> Ints:
        return outside(self.value, *possible(self.variable))

    @property
    def negative(self) -> Ints:
        if not len(self.impossible) or self.variable.limits[0] < 0:
            return NOWHERE
        return outside(self.value, 0, inf)

    @cached_attribute
    def saturated(self) -> Ints:
        top = self.variable.saturates_at
        return NOWHERE if top is None else where(self._read >= top)

    @cached_attribute
    def censored(self) -> Ints:
        """A number that came with a note, such as "<0.05", is a bound."""
        if (origin := self.readings.origin) is None:
            return NOWHERE
        return where((origin.note != 0) & np.isfinite(self._read))

    @property
    def gap(self) -> Ints:
        return NOWHERE if self.is_state else after_gaps(self.time)

    @cached_attribute
    def cleaning(self) -> Ints:
        if not self.cleanings:
            return NOWHERE
        series = self._live if self.cumulative else self._live.without(self.impossible)
        return self._doubted(during(self.time, recovering(series, self.cleanings)))

    @cached_attribute
    def unit_change(self) -> Ints:
        return during(self.time, periods(self._unit_steps))

    @property
    def stuck(self) -> Ints:
        return self._doubted(self._usable.during(stuck_periods(self._flats)))

    @property
    def dead(self) -> Ints:
        return self._doubted(self._usable.during(periods(self._collapses)))

    @cached_attribute
    def spike(self) -> Ints:
        return np.union1d(self.lone, self.wild) if len(self.wild) else self.lone

    @cached_attribute
    def lone(self) -> Ints:
        return NOWHERE if self.is_state else self._doubted(spikes(self._usable, self.variable.kind))

    @cached_attribute
    def wild(self) -> Ints:
        return self._doubted(self._usable.during(periods(self._erratic)))

    def _doubted(self, places: Ints) -> Ints:
        """Leaves out the readings that a person vouched for."""
        return (
            np.delete(places, during(self.time[places], self.trusted)) if self.trusted else places
        )

    @property
    def episodes(self) -> list[Episode]:
        return self._unit_steps + self._flats + self._erratic + self._collapses

    @cached_attribute
    def numbers(self) -> Subset:
        """These readings hold a number and a true stamp, and nobody ruled them out."""
        return self._stamped.without(self.sentinel)

    @cached_attribute
    def _stamped(self) -> Subset:
        every = Subset(self.time, self._read, np.arange(len(self.time)))
        absurd = where(~(np.abs(self._read) <= LARGEST))
        return every.without(absurd, self.future, self.misdated, self.excluded)

    @cached_attribute
    def _live(self) -> Subset:
        """These numbers claim to be of the running circuit."""
        return self.numbers.without(self.stopped)

    @cached_attribute
    def _usable(self) -> Subset:
        """No simpler rule explains these."""
        if self.cumulative:
            return self._live
        return self._live.without(self.impossible, self.saturated, self.censored, self.cleaning)

    @cached_attribute
    def _unit_steps(self) -> list[Episode]:
        if self.is_state:
            return []
        series = self._live.without(self.cleaning)
        return unit_episodes(series, self.variable, self.zone)

    @cached_attribute
    def _flats(self) -> list[Episode]:
        if self.is_state:
            return []
        if self.cumulative:
            return halts(self._usable)
        rests = {*self.variable.rests_at, *([0.0] if self.variable.nature.rests_at_zero else [])}
        return flat_episodes(self._usable, rests)

    @cached_attribute
    def _erratic(self) -> list[Episode]:
        return erratic_episodes(self._usable) if self._is_rate else []

    @cached_attribute
    def _collapses(self) -> list[Episode]:
        if not self._is_rate:
            return []
        # A wild probe's level says nothing of what its replacement should read.
        return dead_episodes(self._usable.without(self.wild), self.variable.rests_at)

    def periods_at(self, state: bool) -> list[Period]:
        """A state tag may be written only on change, so each reading holds until the next."""
        holds = (self.flags() == Flag.GOOD) & ((self._read >= 0.5) == state)
        turns = self.time[where(np.diff(holds, prepend=False))].tolist()
        return list(zip(turns[::2], [*turns[1::2], EVER], strict=False))


def ruled_periods(rulings: Iterable[Ruling], zone: ZoneInfo, key: str) -> dict[Period, str]:
    """Gives the periods that concern a sensor, each with its reason."""
    return {
        (instant(ruled.start, zone), end_of(ruled.end, zone) if ruled.end else EVER): ruled.reason
        for ruled in rulings
        if ruled.sensor in (None, key)
    }


def circuit_rules(
    circuit: Circuit,
    zone: ZoneInfo,
    readings: dict[str, Readings],
    now: int = EVER,
) -> dict[str, SensorRules]:
    """Gives the rules of every sensor and probe, in their declared order."""
    sensors = {
        key: SensorRules(
            variable,
            readings.get(key, NO_READINGS),
            zone,
            now,
            list(ruled_periods(circuit.exclude, zone, key)),
            list(ruled_periods(circuit.trust, zone, key)),
        )
        for key, variable in circuit.variables.items()
    }
    stops: list[Period] = []
    cleanings = [
        (instant(at, zone), instant(at, zone) if isinstance(at, datetime) else end_of(at, zone))
        for at in circuit.cleanings
    ]
    for sensor in sensors.values():
        if sensor.variable.kind == "running":
            stops += sensor.periods_at(False)
        elif sensor.variable.kind == "maintenance":
            cleanings += sensor.periods_at(True)
    for sensor in sensors.values():
        if not sensor.is_state:
            sensor.stops = stops
        if sensor.is_probe:
            sensor.cleanings = cleanings
    return sensors
