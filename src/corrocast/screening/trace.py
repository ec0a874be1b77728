"""One sensor's readings in their circuit, and every rule that flags them.

Each rule is one attribute of `Trace`, listed in `RULES`, that gives the indices of the readings it
finds. The nightly flow asks for them inside Great Expectations; predictions ask directly.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from math import inf, nextafter
from zoneinfo import ZoneInfo

import numpy as np

from corrocast.domain.arrays import Floats, Ints
from corrocast.domain.circuit import Circuit, Ruling
from corrocast.domain.memo import Episode
from corrocast.domain.readings import DAY_MS, EVER, NO_READINGS, Flag, Flags, Readings
from corrocast.domain.units import convert
from corrocast.domain.variable import RATE, Probe, Variable
from corrocast.screening.checks import LARGEST, Check, outside, possible
from corrocast.screening.cleaning import recovering
from corrocast.screening.clock import end_of, instant
from corrocast.screening.collapse import dead_episodes
from corrocast.screening.cumulative import loss_per_day
from corrocast.screening.erratic import erratic_episodes
from corrocast.screening.flatline import flat_episodes, stuck_periods
from corrocast.screening.halts import halts
from corrocast.screening.once import once
from corrocast.screening.rhythm import after_gaps
from corrocast.screening.series import NOWHERE, Period, Series, during, periods, where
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

CLOCK_SLACK = DAY_MS + DAY_MS // 12  # for a wrong clock or zone, and a day exported ahead
FIRST_STAMP = 631_152_000_000  # 1990: anything earlier is the zero of some logger's clock


def in_the_future(readings: Readings, now: int) -> Ints:
    """Stamped later than now, or than the moment that their file was received."""
    time, origin = readings.time, readings.origin
    if origin is None:
        return where(time > now + CLOCK_SLACK) if len(time) and time[-1] > now else NOWHERE
    return where(time > (np.minimum(origin.received, now) + CLOCK_SLACK)[origin.file])


@dataclass
class Trace:
    key: str
    variable: Variable
    readings: Readings
    zone: ZoneInfo
    now: int = EVER
    exclusions: list[Period] = field(default_factory=list)
    trusted: list[Period] = field(default_factory=list)
    stops: list[Period] = field(default_factory=list)
    cleanings: list[Period] = field(default_factory=list)
    known: list[Episode] = field(default_factory=list)  # final up to `since`
    since: int = -EVER

    def __post_init__(self) -> None:
        self.time = self.readings.time
        self.is_state = self.variable.nature.state
        self.cumulative = self.variable.cumulative if isinstance(self.variable, Probe) else None
        self._is_rate = self.key == RATE and not self.cumulative
        self._read = in_declared_unit(self.variable, self.zone, self.readings)

    @once
    def value(self) -> Floats:
        """In the declared unit; for a cumulative probe, the rate, or NaN while it has none."""
        if not self.cumulative:
            return self._read
        return self.slope(self._usable)

    def slope(self, losses: Series) -> Floats:
        """Gives a cumulative probe's rate at each reading, from the sound ones of `losses`."""
        sound = losses.without(self.spike, self.stuck, self.unit_change)
        rate = np.full(len(self.time), np.nan)
        rate[sound.place] = loss_per_day(sound)
        return convert(rate, f"{self.cumulative}/day", self.variable.unit or "")

    def shown(self, flag: int) -> Floats:
        """The values that explain a flag: limits apply to the rate, the rest to what was read."""
        return self.value if flag in (Flag.NEGATIVE, Flag.IMPOSSIBLE) else self._read

    def flags(self, found: Mapping[str, Ints] | None = None) -> Flags:
        """From what each rule found, when that is already known."""
        flags = np.zeros(len(self.time), np.uint8)
        for rule, flag in RULES.items() if len(flags) else ():
            if len(places := getattr(self, rule) if found is None else found.get(rule, NOWHERE)):
                flags[places] = flag
        return flags

    def checks(self) -> list[Check]:
        """The rules that this sensor's declaration and circuit call for."""
        top, moves = self.variable.saturates_at, not self.is_state
        applies = {
            "gap": moves,
            "saturated": top is not None,
            "spike": moves,
            "dead": self._is_rate,
            "stuck": moves,
            "cleaning": self.cleanings,
            "negative": self.variable.limits[0] >= 0,
            "unit_change": moves and self.variable.unit,
            "stopped": self.stops,
            "excluded": self.exclusions,
        }
        bounds = {"impossible": possible(self.variable), "negative": (0, inf)}
        if top is not None and not self.cumulative:
            bounds["saturated"] = (-inf, nextafter(top, -inf))
        return [
            Check(rule, partial(getattr, self, rule), bounds.get(rule))
            for rule in RULES
            if applies.get(rule, True)
        ]

    @once
    def future(self) -> Ints:
        return in_the_future(self.readings, self.now)

    @once
    def excluded(self) -> Ints:
        return during(self.time, self.exclusions)

    @once
    def status(self) -> Ints:
        return where(np.isnan(self._read))

    @once
    def stopped(self) -> Ints:
        return during(self.time, self.stops)

    @once
    def misdated(self) -> Ints:
        if not len(self.time) or self.time[0] >= FIRST_STAMP:
            return NOWHERE
        return where(self.time < FIRST_STAMP)

    @once
    def impossible(self) -> Ints:
        return outside(self.value, *possible(self.variable))

    @property
    def negative(self) -> Ints:
        if not len(self.impossible) or self.variable.limits[0] < 0:
            return NOWHERE
        return outside(self.value, 0, inf)

    @once
    def saturated(self) -> Ints:
        top = self.variable.saturates_at
        return NOWHERE if top is None else where(self._read >= top)

    @once
    def censored(self) -> Ints:
        """A number that came with a note, such as "<0.05", is a bound."""
        if (origin := self.readings.origin) is None:
            return NOWHERE
        return where((origin.note != 0) & np.isfinite(self._read))

    @property
    def gap(self) -> Ints:
        return NOWHERE if self.is_state else after_gaps(self.time)

    @once
    def cleaning(self) -> Ints:
        if not self.cleanings:
            return NOWHERE
        series = self._live if self.cumulative else self._live.without(self.impossible)
        return self._doubted(during(self.time, recovering(series, self.cleanings)))

    @once
    def unit_change(self) -> Ints:
        return during(self.time, periods(self._unit_steps))

    @property
    def stuck(self) -> Ints:
        return self._doubted(self._usable.during(stuck_periods(self._flats)))

    @property
    def dead(self) -> Ints:
        return self._doubted(self._usable.during(periods(self._collapses)))

    @once
    def spike(self) -> Ints:
        return np.union1d(self.lone, self.wild) if len(self.wild) else self.lone

    @once
    def lone(self) -> Ints:
        return NOWHERE if self.is_state else self._doubted(spikes(self._usable, self.variable.kind))

    @once
    def wild(self) -> Ints:
        return self._doubted(self._usable.during(periods(self._wild_spells)))

    def _doubted(self, places: Ints) -> Ints:
        """Less those that a person vouched for."""
        return (
            np.delete(places, during(self.time[places], self.trusted)) if self.trusted else places
        )

    @property
    def episodes(self) -> list[Episode]:
        return self._unit_steps + self._flats + self._wild_spells + self._collapses

    @once
    def numbers(self) -> Series:
        """The readings that hold a number, have a true stamp and that nobody ruled out."""
        every = Series(self.time, self._read, np.arange(len(self.time)))
        absurd = where(~(np.abs(self._read) <= LARGEST))
        return every.without(absurd, self.future, self.misdated, self.excluded)

    @once
    def _live(self) -> Series:
        """The numbers that claim to be of the running circuit."""
        return self.numbers.without(self.stopped)

    @once
    def _usable(self) -> Series:
        """Those that no simpler rule explains."""
        if self.cumulative:
            return self._live
        return self._live.without(self.impossible, self.saturated, self.censored, self.cleaning)

    @once
    def _unit_steps(self) -> list[Episode]:
        if self.is_state:
            return []
        series = self._live.without(self.cleaning)
        return unit_episodes(series, self.variable, self.zone, self.known, self.since)

    @once
    def _flats(self) -> list[Episode]:
        if self.is_state:
            return []
        if self.cumulative:
            return halts(self._usable, self.known, self.since)
        rests = {*self.variable.rests_at, *([0.0] if self.variable.nature.rests_at_zero else [])}
        return flat_episodes(self._usable, rests, self.known, self.since)

    @once
    def _wild_spells(self) -> list[Episode]:
        return erratic_episodes(self._usable, self.known, self.since) if self._is_rate else []

    @once
    def _collapses(self) -> list[Episode]:
        if not self._is_rate:
            return []
        # A wild probe's level says nothing of what its replacement should read.
        return dead_episodes(
            self._usable.without(self.wild), self.variable.rests_at, self.known, self.since
        )

    def periods_at(self, state: bool) -> list[Period]:
        """Of a state tag. It may be written only on change, so a reading holds until the next."""
        holds = (self.flags() == Flag.GOOD) & ((self._read >= 0.5) == state)
        turns = self.time[where(np.diff(holds, prepend=False))].tolist()
        return list(zip(turns[::2], [*turns[1::2], EVER], strict=False))


def ruled_periods(rulings: Iterable[Ruling], zone: ZoneInfo, key: str) -> dict[Period, str]:
    """Those that concern a sensor, each with its reason."""
    return {
        (instant(ruled.start, zone), end_of(ruled.end, zone) if ruled.end else EVER): ruled.reason
        for ruled in rulings
        if ruled.sensor in (None, key)
    }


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
            list(ruled_periods(circuit.exclude, zone, key)),
            list(ruled_periods(circuit.trust, zone, key)),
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
