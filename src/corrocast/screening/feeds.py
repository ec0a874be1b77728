"""The `data` alerts: one for each cause, naming the feed."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from fnmatch import fnmatch

import numpy as np

from corrocast.config.site import Site
from corrocast.domain.alerts import Alert
from corrocast.domain.history import RATE
from corrocast.domain.readings import DAY_MS, EVER, Flag, Flags, file_of
from corrocast.records.screening import Delivery, Screening, SensorStatus
from corrocast.screening.clock import end_of, local
from corrocast.screening.episodes import where
from corrocast.screening.findings import unit_story
from corrocast.screening.rhythm import DAILY, MONTHLY, usual_spacing
from corrocast.screening.rules import FIRST_STAMP, SensorRules, ruled_periods

_MISSED_READINGS = 3  # One or two may be missed over a weekend or a holiday.
_SYMPTOMS = {
    Flag.STATUS: "a status in place of each value",
    Flag.NEGATIVE: "negative values",
    Flag.IMPOSSIBLE: "impossible values",
    Flag.STUCK: "one value, as if stuck",
    Flag.SPIKE: "wild values",
    Flag.DEAD: "next to nothing, as a dead probe does",
}


def sensor_status(sensor: SensorRules, flags: Flags) -> SensorStatus | None:
    """A sensor has no status until it has a reading whose stamp can be believed."""
    time, believed = sensor.time, flags != Flag.FUTURE
    if not believed.any() or time[last := int(where(believed)[-1])] < FIRST_STAMP:
        return None
    sound = where(believed & ~np.isin(flags, list(_SYMPTOMS)))
    origin = sensor.readings.origin
    return SensorStatus(
        time=int(time[last]),
        flag=int(flags[last]),
        file=origin.files[origin.file[last]] if origin else "",
        spacing=int(usual_spacing(time[: last + 1], np.array([last]))[0]),
        last_sound=int(time[sound[-1]]) if len(sound) else None,
        says_stopped=bool(sensor.variable.kind == "running" and sensor.readings.value[last] == 0),
        unit_steps=[(e.start, e.end, e.units) for e in sensor.episodes if e.cause == "unit"],
    )


def unreadable_alerts(
    sources: Sequence[str], as_of: date, deliveries: list[Delivery]
) -> list[Alert]:
    return [
        Alert(
            "data",
            file.source,
            "down",
            as_of,
            f"The feed {file.source!r} ({file.file}) is down: {file.cause}",
        )
        if file.outage
        else Alert(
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
    """Explains a feed that has given nothing, unless an unreadable file does so already."""
    files = [file for file in deliveries if file.source == source]
    if not files:
        message = f"The feed {source!r} is missing: no file matches {site.sources[source].files}."
        return [Alert("data", source, "missing", as_of, message)]
    if any(file.outcome == "unreadable" for file in files):
        return []
    message = f"The feed {source!r} is empty: its files hold no readings up to {as_of}."
    message = " ".join([message, *(told for told in files[-1].remarks if "the key where" in told)])
    return [Alert("data", source, "empty", as_of, message)]


def study_alerts(
    site: Site, screening: Screening, as_of: date, deliveries: list[Delivery]
) -> list[Alert]:
    """A lab has no rhythm, so it is never stale."""
    study = screening.subject
    sources = site.studies[study].sources
    alerts = unreadable_alerts(sources, as_of, deliveries)
    for source in sources:  # A mistyped `where` empties one source while the others go on.
        rows = {file.rows for file in deliveries if file.source == source}
        if not screening.tallies[RATE].readings or (site.sources[source].where and rows == {0}):
            alerts += barren_alerts(site, source, as_of, deliveries)
    undeclared = {f.sensor: f for f in screening.findings if f.flag == "undeclared_material"}
    for key, found in undeclared.items():
        message = (
            f"{found.file}, line {found.line}: {found.detail} (such rows are set aside until "
            "site.toml has a [materials.NAME] for them)"
        )
        alerts.append(Alert("data", f"{study}/{key}", "undeclared_material", as_of, message))
    return alerts


@dataclass
class Feeds:
    """A circuit's feeds at the end of a night."""

    site: Site
    name: str
    as_of: date
    deliveries: list[Delivery]
    statuses: dict[str, SensorStatus]

    def __post_init__(self) -> None:
        self.circuit, self.end = self.site.circuits[self.name], end_of(self.as_of, self.site.zone)
        self.last_sound = {
            k: s.last_sound for k, s in self.statuses.items() if s.last_sound is not None
        }

    def alerts(self) -> list[Alert]:
        alerts = unreadable_alerts(self.circuit.sources, self.as_of, self.deliveries)
        fed = defaultdict(list)
        for key, status in self.statuses.items():
            fed[self._source_of(status.file)].append(key)
        absent = [k for k in self.circuit.variables if k not in self.statuses and self._watched(k)]
        if absent and (barren := [source for source in self.circuit.sources if source not in fed]):
            for source in barren:
                alerts += barren_alerts(self.site, source, self.as_of, self.deliveries)
        else:
            alerts += map(self._absent, absent)
        for source, keys in fed.items():
            alerts += self._of_source(source, keys)
        return alerts

    def _source_of(self, file: str) -> str:
        """A file that has left the inbox is matched by the sources' patterns."""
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
        return max(least, _MISSED_READINGS * (self.statuses[key].spacing or MONTHLY))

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
        newest = max(self.statuses[key].time for key in keys)
        keys = [key for key in keys if self._watched(key)]
        for key in keys:
            yield from self._unit(source, key)
        # A state may be written only on change, so its silence means nothing.
        if not (keys := [key for key in keys if not self.circuit.variables[key].nature.state]):
            return
        # The alert comes a night before the service starts to refuse questions about the circuit.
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
        if len(faulty) == len(keys) > 1 and {self.statuses[k].flag for k in keys} == {Flag.STATUS}:
            message = f"The feed {source!r} is empty: it sends a status in place of every value."
            yield self._alert(source, "empty", self._sound_until(keys), message)
            return
        for key in keys:
            if newest - self.statuses[key].time > self._patience(key, DAILY):
                yield from self._silent(source, key)
            elif key in faulty:
                yield self._faulty(source, key)

    def _sound_until(self, keys: list[str]) -> int:
        return max((self.last_sound[k] for k in keys if k in self.last_sound), default=self.end)

    def _is_faulty(self, key: str) -> bool:
        status = self.statuses[key]
        lasted = status.time - self.last_sound.get(key, -EVER)
        return status.flag in _SYMPTOMS and lasted > self._patience(key, DAILY)

    def _silent(self, source: str, key: str) -> Iterator[Alert]:
        if not any(status.says_stopped for status in self.statuses.values()):
            last = self.statuses[key].time
            message = (
                f"The {self._column(key)} has had no readings since {self._when(last)}, while the "
                f"rest of the feed {source!r} goes on. It may have been renamed or dropped."
            )
            yield self._alert(f"{self.name}/{key}", "missing", last, message)

    def _faulty(self, source: str, key: str) -> Alert:
        since = f"since {self._when(self.last_sound[key])}" if key in self.last_sound else "so far"
        message = (
            f"The {self._column(key)} of the feed {source!r} has had no usable reading {since}: it "
            f"gives {_SYMPTOMS[Flag(self.statuses[key].flag)]}. Check the instrument, or rule on "
            "the period with `corrocast exclude` or `corrocast trust`."
        )
        return self._alert(f"{self.name}/{key}", "faulty", self._sound_until([key]), message)

    def _unit(self, source: str, key: str) -> Iterator[Alert]:
        for began, ended, units in self.statuses[key].unit_steps:
            if ended < self.end:
                continue
            declared = self.circuit.variables[key].column_unit
            start = f"from = {local(began, self.site.zone):%Y-%m-%dT%H:%M:%S}"
            changes = f'{{ {start}, unit = "{units[1]}" }}'
            real = f'the same entry with unit = "{declared}"'
            if units[1] == declared:
                real = "only the last of those entries"
                changes = f'{{ from = 1990-01-01, unit = "{units[0]}" }}, {changes}'
            message = (
                f"The {self._column(key)} of the feed {source!r} {unit_story(units)} at "
                f"{self._when(began)}. Later readings are held out. If the unit did change, "
                f"give {key} unit_changes = [{changes}] in site.toml; if the step is real, give it "
                f"{real}. `corrocast unit-change` does the same without a change to site.toml."
            )
            yield self._alert(f"{self.name}/{key}", "unit_change", began, message)
