"""Stops, outages and rulings. Each is one finding, whatever its length and its sensors."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from corrocast.config.circuit import Circuit, Ruling
from corrocast.domain.arrays import Ints
from corrocast.domain.readings import HOUR_MS, Flag, Flags
from corrocast.plurals import count
from corrocast.records.screening import Finding
from corrocast.screening.clock import local
from corrocast.screening.episodes import Period, where
from corrocast.screening.rules import FIRST_STAMP, SensorRules, ruled_periods

OF_PERIODS = (Flag.GAP, Flag.STOPPED, Flag.EXCLUDED)
TRUSTED = "trusted"  # This names a finding. No reading carries it as a flag.
# The tags of one feed are not all read at once, so their silences differ by about this much.
_SAME_OUTAGE, _SAME_OUTAGE_SHARE = 2 * HOUR_MS, 0.1


class Stretch(NamedTuple):
    """One sensor's part in a finding."""

    key: str
    sensor: SensorRules
    first: int  # These are places among the sensor's readings.
    last: int
    readings: int

    @property
    def start(self) -> int:
        return int(self.sensor.time[self.first])

    @property
    def end(self) -> int:
        return int(self.sensor.time[self.last])


def duration(span: float) -> str:
    """Words a span of milliseconds in its two largest units."""
    hours, minutes = divmod(round(span / 60_000), 60)
    parts = {"day": hours // 24, "hour": hours % 24, "minute": 0 if hours >= 24 else minutes}
    return " ".join(count(n, unit) for unit, n in parts.items() if n) or "under a minute"


def finding_of(stretches: list[Stretch], flag: str, kept: bool, detail: str) -> Finding:
    """A probe leads where there is one, since its rate is what the others explain."""
    lead = next((stretch for stretch in stretches if stretch.sensor.is_probe), stretches[0])
    origin, zone = lead.sensor.readings.origin, lead.sensor.zone
    return Finding(
        sensor=lead.key,
        others=[stretch.key for stretch in stretches if stretch is not lead],
        flag=flag,
        kept=kept,
        count=sum(stretch.readings for stretch in stretches),
        start=local(min(stretch.start for stretch in stretches), zone),
        end=local(max(stretch.end for stretch in stretches), zone),
        file=origin.files[origin.file[lead.first]] if origin else "",
        line=int(origin.line[lead.first]) if origin else 0,
        detail=detail,
    )


def _within(
    key: str, sensor: SensorRules, places: Ints, periods: Iterable[Period]
) -> Iterator[tuple[Period, Stretch]]:
    time = sensor.time[places]
    for period in periods:
        first, after = time.searchsorted(period).tolist()
        if first < after:
            yield period, Stretch(key, sensor, places[first], places[after - 1], after - first)


def _stops(sensors: dict[str, SensorRules], flags: dict[str, Flags]) -> Iterator[Finding]:
    stops = defaultdict(list)
    for key, sensor in sensors.items():
        places = where(flags[key] == Flag.STOPPED)
        for period, stretch in _within(key, sensor, places, _joined(sensor.stops)):
            stops[period].append(stretch)
    newest = max((int(s.time[-1]) for s in sensors.values() if len(s.time)), default=0)
    for (start, end), stretches in stops.items():
        lasted = f"was stopped for {duration(end - start)}" if end <= newest else "is still stopped"
        yield finding_of(stretches, "stopped", False, f"the circuit {lasted}")


def _joined(periods: list[Period]) -> list[Period]:
    """Two `running` tags may tell of one stop."""
    joined: list[Period] = []
    for start, end in sorted(periods):
        if joined and start <= joined[-1][1]:
            start, earlier_end = joined.pop()
            end = max(end, earlier_end)
        joined.append((start, end))
    return joined


def _silences(key: str, sensor: SensorRules, flags: Flags) -> Iterator[Stretch]:
    """A silence counts even if its next reading has a worse flag, but not for a false stamp."""
    for after in sensor.found("gap").tolist():
        ruled_out = flags[after - 1] == flags[after] == Flag.EXCLUDED
        if not (ruled_out or flags[after] == Flag.FUTURE or sensor.time[after - 1] < FIRST_STAMP):
            yield Stretch(key, sensor, after - 1, after, 1)


def _coincide(one: Stretch, other: Stretch) -> bool:
    slack = max(_SAME_OUTAGE, _SAME_OUTAGE_SHARE * (one.end - one.start))
    return one.key != other.key and max(other.start - one.start, abs(other.end - one.end)) <= slack


def _outages(sensors: dict[str, SensorRules], flags: dict[str, Flags]) -> Iterator[Finding]:
    silences = (each for key in sensors for each in _silences(key, sensors[key], flags[key]))
    outages: list[list[Stretch]] = []
    for silence in sorted(silences, key=lambda silence: silence.start):
        if same := [o for o in outages[-len(sensors) :] if _coincide(o[0], silence)]:
            same[0].append(silence)
        else:
            outages.append([silence])
    for outage in outages:
        start, end = max(each.start for each in outage), min(each.end for each in outage)
        zone, stops = outage[0].sensor.zone, outage[0].sensor.stops
        stopped = any(first <= (start + end) / 2 < after for first, after in stops)
        detail = f"nothing was read for {duration(end - start)}{', in a stop' if stopped else ''}"
        found = finding_of(outage, "gap", True, detail)
        yield found.model_copy(update={"start": local(start, zone), "end": local(end, zone)})


def _ruled(
    rulings: tuple[Ruling, ...], sensors: dict[str, SensorRules], flags: dict[str, Flags]
) -> Iterator[tuple[str, list[Stretch]]]:
    """Gives the reason and the readings of each ruling that covers any."""
    for ruling in rulings:
        stretches = []
        for key, sensor in sensors.items():
            for period in ruled_periods([ruling], sensor.zone, key):
                first, after = sensor.time.searchsorted(period).tolist()
                if len(true := first + where(flags[key][first:after] != Flag.FUTURE)):
                    stretches.append(Stretch(key, sensor, true[0], true[-1], len(true)))
        if stretches:
            yield ruling.reason, stretches


def _trusted(
    circuit: Circuit, sensors: dict[str, SensorRules], flags: dict[str, Flags]
) -> Iterator[Finding]:
    unruled = {key: replace(s, trusted=[]).flags() for key, s in sensors.items() if s.trusted}
    for reason, stretches in _ruled(circuit.trust, sensors, flags):
        spared = Counter[int]()
        for key, _, first, last, _ in stretches:
            would, has = unruled[key][first : last + 1], flags[key][first : last + 1]
            spared.update(would[(would != has) & (would != Flag.GOOD)].tolist())
        told = ", ".join(count(n, f"{Flag(f).name.lower()} reading") for f, n in spared.items())
        effect = f"this lifts the flags of {told}" if told else "this lifts no flag"
        yield finding_of(stretches, TRUSTED, True, f"trusted as “{reason}”; {effect}")


def period_findings(
    circuit: Circuit, sensors: dict[str, SensorRules], flags: dict[str, Flags]
) -> Iterator[Finding]:
    yield from _stops(sensors, flags)
    yield from _outages(sensors, flags)
    for reason, stretches in _ruled(circuit.exclude, sensors, flags):
        yield finding_of(stretches, "excluded", False, f"excluded as “{reason}”")
    yield from _trusted(circuit, sensors, flags)
