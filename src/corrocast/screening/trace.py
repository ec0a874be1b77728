"""One sensor's readings in their circuit, and every rule that flags them.

Each rule is one attribute of `Trace`, named as its flag, that gives the indices of the readings it
finds. The nightly flow asks for them inside Great Expectations; predictions ask directly.
"""

from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from zoneinfo import ZoneInfo

import numpy as np

from corrocast.domain.arrays import Floats, Ints
from corrocast.domain.circuit import Circuit
from corrocast.domain.readings import DAY_MS, EVER, NO_READINGS, Flag, Flags, Readings
from corrocast.domain.units import convert
from corrocast.domain.variable import RATE, Probe, Variable
from corrocast.screening.cleaning import recovering
from corrocast.screening.clock import end_of, instant
from corrocast.screening.cumulative import loss_per_day
from corrocast.screening.erratic import erratic_episodes
from corrocast.screening.flatline import flat_episodes, stuck_periods
from corrocast.screening.rhythm import after_gaps
from corrocast.screening.series import NOWHERE, Episode, Period, Series, during, where
from corrocast.screening.spikes import spikes
from corrocast.screening.unit_steps import in_declared_unit, unit_episodes

# A reading that several rules find gets the last of their flags.
PRECEDENCE = (
    Flag.GAP,
    Flag.SATURATED,
    Flag.CENSORED,
    Flag.SPIKE,
    Flag.STUCK,
    Flag.CLEANING,
    Flag.IMPOSSIBLE,
    Flag.NEGATIVE,
    Flag.UNIT_CHANGE,
    Flag.STOPPED,
    Flag.STATUS,
    Flag.EXCLUDED,
    Flag.FUTURE,
)
_RULES = [(flag.value, flag.name.lower()) for flag in PRECEDENCE]

CLOCK_SLACK = DAY_MS + DAY_MS // 12  # for a wrong clock or zone, and a day exported ahead
FIRST_STAMP = 631_152_000_000  # 1990: anything earlier is the zero of some logger's clock
LARGEST = 1e30  # historians write the largest number they can hold in place of no value


def possible(variable: Variable) -> tuple[float, float]:
    low, high = variable.limits
    return max(low, -LARGEST), min(high, LARGEST)


@dataclass
class Trace:
    key: str
    variable: Variable
    readings: Readings
    zone: ZoneInfo
    now: int = EVER
    exclusions: list[Period] = field(default_factory=list)
    stops: list[Period] = field(default_factory=list)
    cleanings: list[Period] = field(default_factory=list)
    known: list[Episode] = field(default_factory=list)  # trusted up to `since`
    since: int = -EVER

    def __post_init__(self) -> None:
        self.time = self.readings.time
        self.is_state = self.variable.nature.state
        self.cumulative = self.variable.cumulative if isinstance(self.variable, Probe) else None
        self._read = in_declared_unit(self.variable, self.zone, self.readings)

    @cached_property
    def value(self) -> Floats:
        """In the declared unit; for a cumulative probe, the rate, or NaN while it has none."""
        if not self.cumulative:
            return self._read
        sound = self._usable.without(self.spike, self.unit_change)
        rate = np.full(len(self.time), np.nan)
        rate[sound.place] = loss_per_day(sound)
        return convert(rate, f"{self.cumulative}/day", self.variable.unit or "")

    def flags(self) -> Flags:
        flags = np.zeros(len(self.time), np.uint8)
        for flag, rule in _RULES if len(flags) else ():
            if len(found := getattr(self, rule)):
                flags[found] = flag
        return flags

    @cached_property
    def future(self) -> Ints:
        latest: Ints | int = self.now
        if (origin := self.readings.origin) is not None and len(self.time):
            latest = np.minimum(origin.received, self.now)[origin.file]
        elif not len(self.time) or self.time[-1] <= self.now:
            return NOWHERE
        return where(self.time > latest + CLOCK_SLACK)

    @cached_property
    def excluded(self) -> Ints:
        return during(self.time, self.exclusions)

    @cached_property
    def status(self) -> Ints:
        return where(np.isnan(self._read))

    @cached_property
    def stopped(self) -> Ints:
        return during(self.time, self.stops)

    @cached_property
    def misdated(self) -> Ints:
        if not len(self.time) or self.time[0] >= FIRST_STAMP:
            return NOWHERE
        return where(self.time < FIRST_STAMP)

    @cached_property
    def out_of_range(self) -> Ints:
        low, high = possible(self.variable)
        return where((self.value < low) | (self.value > high))

    @property
    def impossible(self) -> Ints:
        if len(self.misdated):
            return np.union1d(self.misdated, self.out_of_range)
        return self.out_of_range

    @property
    def negative(self) -> Ints:
        if not len(outside := self.out_of_range) or self.variable.limits[0] < 0:
            return NOWHERE
        return outside[self.value[outside] < 0]

    @cached_property
    def saturated(self) -> Ints:
        top = self.variable.saturates_at
        return NOWHERE if top is None else where(self._read >= top)

    @cached_property
    def censored(self) -> Ints:
        """A number that came with a note, such as "<0.05", is a bound."""
        if (origin := self.readings.origin) is None:
            return NOWHERE
        return where((origin.note != 0) & np.isfinite(self._read))

    @property
    def gap(self) -> Ints:
        return NOWHERE if self.is_state else after_gaps(self.time)

    @cached_property
    def cleaning(self) -> Ints:
        if not self.cleanings:
            return NOWHERE
        series = self._live if self.cumulative else self._live.without(self.out_of_range)
        return during(self.time, recovering(series, self.cleanings))

    @cached_property
    def unit_change(self) -> Ints:
        return during(self.time, [(step.start, step.end) for step in self._unit_steps])

    @property
    def stuck(self) -> Ints:
        return self._usable.during(stuck_periods(self._flats))

    @cached_property
    def spike(self) -> Ints:
        if self.is_state:
            return NOWHERE
        lone = spikes(self._usable)
        wild = self._usable.during([(spell.start, spell.end) for spell in self._wild_spells])
        return np.union1d(lone, wild) if len(wild) else lone

    @property
    def episodes(self) -> list[Episode]:
        return self._unit_steps + self._flats + self._wild_spells

    @cached_property
    def _live(self) -> Series:
        """The numbers that claim to be of the running circuit."""
        every = Series(self.time, self._read, np.arange(len(self.time)))
        absurd = where(~(np.abs(self._read) <= LARGEST))
        return every.without(absurd, self.future, self.misdated, self.excluded, self.stopped)

    @cached_property
    def _usable(self) -> Series:
        """Those that no simpler rule explains."""
        if self.cumulative:
            return self._live
        return self._live.without(self.out_of_range, self.saturated, self.censored, self.cleaning)

    @cached_property
    def _unit_steps(self) -> list[Episode]:
        if self.is_state:
            return []
        series = self._live.without(self.cleaning)
        return unit_episodes(series, self.variable, self.zone, self.known, self.since)

    @cached_property
    def _flats(self) -> list[Episode]:
        if self.is_state or self.cumulative:
            return []
        rests = {*self.variable.rests_at, *([0.0] if self.variable.nature.rests_at_zero else [])}
        return flat_episodes(self._usable, rests, self.known, self.since)

    @cached_property
    def _wild_spells(self) -> list[Episode]:
        if self.key != RATE or self.cumulative:
            return []
        return erratic_episodes(self._usable, self.known, self.since)

    def periods_at(self, state: bool) -> list[Period]:
        """Of a state tag. It may be written only on change, so a reading holds until the next."""
        holds = (self.flags() == Flag.GOOD) & ((self._read >= 0.5) == state)
        turns = self.time[where(np.diff(holds, prepend=False))].tolist()
        return list(zip(turns[::2], [*turns[1::2], EVER], strict=False))


def exclusions_of(circuit: Circuit, zone: ZoneInfo, key: str) -> list[Period]:
    return [
        (instant(period.start, zone), EVER if period.end is None else end_of(period.end, zone))
        for period in circuit.exclude
        if period.sensor in (None, key)
    ]


def trace_circuit(
    circuit: Circuit,
    zone: ZoneInfo,
    readings: dict[str, Readings],
    now: int = EVER,
    known: dict[str, list[Episode]] | None = None,
    since: int = -EVER,
) -> dict[str, Trace]:
    """Every variable, in order. `known` holds the episodes of an earlier screening."""
    traces = {
        key: Trace(
            key,
            variable,
            readings.get(key, NO_READINGS),
            zone,
            now,
            exclusions_of(circuit, zone, key),
            known=known.get(key, []) if known else [],
            since=since,
        )
        for key, variable in circuit.variables.items()
    }
    stops: list[Period] = []
    cleanings = [
        (instant(at, zone), instant(at, zone) if isinstance(at, datetime) else end_of(at, zone))
        for at in circuit.cleanings
    ]
    for trace in traces.values():
        if trace.variable.kind == "running":
            stops += trace.periods_at(False)
        elif trace.variable.kind == "maintenance":
            cleanings += trace.periods_at(True)
    for trace in traces.values():
        if not trace.is_state:
            trace.stops = stops
    traces[RATE].cleanings = cleanings
    return traces
