"""The `data` alerts: one for each cause, naming the feed."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from fnmatch import fnmatch

from corrocast.config.site import Site
from corrocast.domain.alerts import Alert
from corrocast.domain.readings import DAY_MS, EVER, Flag, file_of
from corrocast.records.memo import Episode, Months, Pulse
from corrocast.records.screening import Delivery
from corrocast.screening.clock import end_of, local
from corrocast.screening.findings import unit_story
from corrocast.screening.months import FAULTS, of_sensor
from corrocast.screening.rhythm import DAILY
from corrocast.screening.rules import ruled_periods

_MISSED_READINGS = 3
_UNKNOWN_SPACING = 32 * DAY_MS  # a reading alone in its month is monthly at best
_SYMPTOMS = {
    Flag.STATUS: "a status in place of each value",
    Flag.NEGATIVE: "negative values",
    Flag.IMPOSSIBLE: "impossible values",
    Flag.STUCK: "one value, as if stuck",
    Flag.SPIKE: "wild values",
    Flag.DEAD: "next to nothing, as a dead probe does",
}


def unreadable_alerts(
    sources: Sequence[str], as_of: date, deliveries: list[Delivery]
) -> list[Alert]:
    return [
        Alert(
            "data",
            file.source,
            f"unreadable {file.file}",
            as_of,
            f"{file.file}{f', line {file.line},' if file.line else ''} of the feed "
            f"{file.source!r} cannot be read: {file.cause}",
        )
        for file in deliveries
        if file.outcome == "unreadable" and file.source in sources
    ]


def barren_alerts(site: Site, source: str, as_of: date, deliveries: list[Delivery]) -> list[Alert]:
    """For a feed that has given nothing. An unreadable file is already cause enough."""
    files = [file for file in deliveries if file.source == source]
    if not files:
        message = f"The feed {source!r} is missing: no file matches {site.sources[source].files}."
        return [Alert("data", source, "missing", as_of, message)]
    if any(file.outcome == "unreadable" for file in files):
        return []
    message = f"The feed {source!r} is empty: its files hold no readings up to {as_of}."
    return [Alert("data", source, "empty", as_of, message)]


@dataclass
class Feeds:
    """A circuit's feeds at the end of a night."""

    site: Site
    name: str
    as_of: date
    deliveries: list[Delivery]
    months: Months
    episodes: dict[str, list[Episode]]

    def __post_init__(self) -> None:
        self.circuit, self.end = self.site.circuits[self.name], end_of(self.as_of, self.site.zone)
        self.pulses: dict[str, Pulse] = {}
        self.last_sound: dict[str, int] = {}
        for key in self.circuit.variables:
            for month in of_sensor(self.months, key).values():
                if month.pulse:
                    self.pulses[key] = month.pulse
                if month.last_sound is not None:
                    self.last_sound[key] = month.last_sound

    def alerts(self) -> list[Alert]:
        alerts = unreadable_alerts(self.circuit.sources, self.as_of, self.deliveries)
        fed = defaultdict(list)
        for key, pulse in self.pulses.items():
            fed[self._source_of(pulse.file)].append(key)
        absent = [k for k in self.circuit.variables if k not in self.pulses and self._watched(k)]
        if absent and (barren := [source for source in self.circuit.sources if source not in fed]):
            for source in barren:
                alerts += barren_alerts(self.site, source, self.as_of, self.deliveries)
        else:
            alerts += map(self._absent, absent)
        for source, keys in fed.items():
            alerts += self._of_source(source, keys)
        return alerts

    def _source_of(self, file: str) -> str:
        """By its pattern when the file has left the inbox."""
        file, sources = file_of(file), self.circuit.sources
        listed = (d.source for d in self.deliveries if d.file == file and d.source in sources)
        matching = (
            s for s in sources if fnmatch(file, self.site.sources[s].files.replace("**/", ""))
        )
        return next(listed, None) or next(matching, sources[0])

    def _watched(self, key: str) -> bool:
        excluded = ruled_periods(self.circuit.exclude, self.site.zone, key)
        return not any(start < self.end <= end for start, end in excluded)

    def _patience(self, key: str, least: int) -> int:
        return max(least, _MISSED_READINGS * (self.pulses[key].spacing or _UNKNOWN_SPACING))

    def _when(self, stamp: int) -> str:
        return f"{local(stamp, self.site.zone):%Y-%m-%d %H:%M}"

    def _alert(self, subject: str, cause: str, stamp: int, message: str) -> Alert:
        since = min(local(stamp, self.site.zone).date(), self.as_of)
        return Alert("data", subject, cause, since, message)

    def _column(self, key: str) -> str:
        return f"column {self.circuit.variables[key].column or key!r}"

    def _absent(self, key: str) -> Alert:
        feeds = " or ".join(map(repr, self.circuit.sources))
        message = (
            f"The {self._column(key)} has no readings in the feed {feeds}: it is missing or empty. "
            "If it has another name, set `column` in site.toml."
        )
        return Alert("data", f"{self.name}/{key}", "missing", self.as_of, message)

    def _of_source(self, source: str, keys: list[str]) -> Iterator[Alert]:
        newest = max(self.pulses[key].time for key in keys)
        keys = [key for key in keys if self._watched(key)]
        for key in keys:
            yield from self._unit(source, key)
        # A state may be written only on change, so its silence means nothing.
        if not (keys := [key for key in keys if not self.circuit.variables[key].nature.state]):
            return
        # A night before the service would start to refuse questions about the circuit.
        least = max(self.site.policy.stale_after_days - 1, 1) * DAY_MS
        advice = "Check that the export still runs."
        files = [file for file in self.deliveries if file.source == source]
        if files and files[-1].outcome != "unreadable" and not files[-1].rows:
            least, advice = DAILY, f"Its last file, {files[-1].file}, is empty."
        if self.end - newest > min(self._patience(key, least) for key in keys):
            message = (
                f"The feed {source!r} is stale: its newest reading for {self.name} is of "
                f"{self._when(newest)}. {advice}"
            )
            yield self._alert(source, "stale", newest, message)
            return
        faulty = [key for key in keys if self._is_faulty(key)]
        if len(faulty) == len(keys) > 1 and {self.pulses[k].flag for k in keys} == {Flag.STATUS}:
            message = f"The feed {source!r} is empty: it sends a status in place of every value."
            yield self._alert(source, "empty", self._sound_until(keys), message)
            return
        for key in keys:
            if newest - self.pulses[key].time > self._patience(key, DAILY):
                yield from self._silent(source, key)
            elif key in faulty:
                yield self._faulty(source, key)

    def _sound_until(self, keys: list[str]) -> int:
        return max((self.last_sound[k] for k in keys if k in self.last_sound), default=self.end)

    def _is_faulty(self, key: str) -> bool:
        pulse = self.pulses[key]
        lasted = pulse.time - self.last_sound.get(key, -EVER)
        return pulse.flag in FAULTS and lasted > self._patience(key, DAILY)

    def _silent(self, source: str, key: str) -> Iterator[Alert]:
        stopped = any(
            variable.kind == "running"
            and [*of_sensor(self.months, state).values()][-1].last[1] == 0
            for state, variable in self.circuit.sensors.items()
            if state in self.pulses
        )
        if not stopped:
            last = self.pulses[key].time
            message = (
                f"The {self._column(key)} has had no readings since {self._when(last)}, while the "
                f"rest of the feed {source!r} goes on. It may have been renamed or dropped."
            )
            yield self._alert(f"{self.name}/{key}", "missing", last, message)

    def _faulty(self, source: str, key: str) -> Alert:
        since = f"since {self._when(self.last_sound[key])}" if key in self.last_sound else "so far"
        message = (
            f"The {self._column(key)} of the feed {source!r} has had no usable reading {since}: it "
            f"gives {_SYMPTOMS[Flag(self.pulses[key].flag)]}. Check the instrument, or list the "
            "period under exclude (or trust) in site.toml."
        )
        return self._alert(f"{self.name}/{key}", "faulty", self._sound_until([key]), message)

    def _unit(self, source: str, key: str) -> Iterator[Alert]:
        for step in self.episodes.get(key, []):
            if step.cause != "unit" or step.end < self.end:
                continue
            declared = self.circuit.variables[key].column_unit
            start = f"from = {local(step.start, self.site.zone):%Y-%m-%dT%H:%M:%S}"
            changes = f'{{ {start}, unit = "{step.units[1]}" }}'
            real = f'the same entry with unit = "{declared}"'
            if step.units[1] == declared:
                real = "only the last of those entries"
                changes = f'{{ from = 1990-01-01, unit = "{step.units[0]}" }}, {changes}'
            message = (
                f"The {self._column(key)} of the feed {source!r} {unit_story(step)} at "
                f"{self._when(step.start)}. Later readings are held out. If the unit did change, "
                f"give {key} unit_changes = [{changes}] in site.toml; if the step is real, give it "
                f"{real}."
            )
            yield self._alert(f"{self.name}/{key}", "unit_change", step.start, message)
