"""Gives a site the wells, surveys and logs that its sources have delivered."""

import re
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

import numpy as np

from corrocast.config.fleet import Fleet, LogKeys, SurveySheet
from corrocast.config.site import Site
from corrocast.config.source import folded
from corrocast.domain.logs import DEPTH, PEAK, Log
from corrocast.records.screening import Delivery
from corrocast.sources.batches import sheet_batches
from corrocast.sources.stamps import utc_day
from corrocast.sources.stored import source_sheets
from corrocast.sources.wells.entries import WellEntry
from corrocast.sources.wells.sheet_rows import SheetRow, sheet_rows
from corrocast.storage.alert_log import open_alerts
from corrocast.storage.layout import Layout
from corrocast.storage.ledger import ledger

SAME_MM = 0.015  # Two exports of one log differ by no more than their rounding.
MOST_WORDS = 40  # No name of a file or a well has more, and the search grows with their square.


@dataclass(frozen=True)
class Stray:
    """A row or a log that belongs to no well."""

    source: str
    origin: str
    well: str  # This is the name that it gives, if any.


class WellNames:
    """Finds a well by its name as a logger or a file's name spells it."""

    def __init__(self, names: Iterable[str]) -> None:
        self._exact = set(names)
        spelled = defaultdict(list)
        for name in self._exact:
            spelled[self._parts(name)].append(name)
        self._by_parts = {parts: found[0] for parts, found in spelled.items() if not found[1:]}

    @staticmethod
    def _parts(text: str) -> tuple[str, ...]:
        """Makes GR-01, gr 1 and GR01 alike."""
        return tuple(part.lstrip("0") for part in re.findall(r"\d+|[^\W\d_]+", text.casefold()))

    def find(self, text: str) -> str | None:
        return text if text in self._exact else self._by_parts.get(self._parts(text))

    def in_file_name(self, file: str) -> str | None:
        path = PurePosixPath(file)
        return self.in_words(path.stem) or self.in_words(path.parent.name)

    def in_words(self, text: str) -> str | None:
        """Gives the longest name among its words."""
        undated = re.sub(r"(19|20)\d\d[-_.]?\d\d[-_.]?\d\d", "", text)
        words = re.findall(r"[^\W_]+", undated)[:MOST_WORDS]
        runs = [words[a:b] for a in range(len(words)) for b in range(a + 1, len(words) + 1)]
        names = (self.find(" ".join(run)) for run in sorted(runs, key=len, reverse=True))
        return next(filter(None, names), None)


def _is_copy(one: Log, other: Log) -> bool:
    """Says whether two logs hold the same readings."""
    if one.method != other.method or one.stretches.shape != other.stretches.shape:
        return False
    if one.pits.shape != other.pits.shape or not np.allclose(
        one.pits[:, [DEPTH, PEAK]], other.pits[:, [DEPTH, PEAK]], 0, SAME_MM
    ):
        return False
    apart = np.abs(one.stretches[:, PEAK] - other.stretches[:, PEAK])
    # A reading on the edge of two stretches may fall either way.
    return bool(np.quantile(apart, 0.9) <= SAME_MM and apart.max() <= SAME_MM + 5 * one.noise)


def _stored_logs(db: sqlite3.Connection, site: Site, keys: LogKeys) -> Iterator[tuple[str, Log]]:
    """A new version of a file corrects its log of that day. One of another day joins it."""
    files: dict[tuple[str, str], list[Log]] = defaultdict(list)
    sound = keys.collars is True
    for batch, sheet in source_sheets(db, keys.sources):
        arrived = min(utc_day(batch.received), site.today())
        logs = map(Log.from_json, sheet.text.get("log", ()))
        new = [
            replace(log, file=batch.file, day=log.day or arrived, sound_collars=sound)
            for log in logs
        ]
        earlier = files[batch.source, batch.file]
        days = {(log.well, log.day) for log in new}
        kept = (old for old in earlier if not old.undated and (old.well, old.day) not in days)
        earlier[:] = [*(old for old in kept if not any(_is_copy(old, log) for log in new)), *new]
    return ((source, log) for (source, _), logs in files.items() for log in logs)


def _worth(log: Log) -> tuple[bool, bool]:
    return not log.only_means, log.has_mean


def _distinct(logs: list[Log]) -> list[Log]:
    """Of a log's copies, the one with the most curves counts, with the date that any has."""
    kept: list[Log] = []
    for log in sorted(logs, key=lambda log: bool(log.undated)):
        for place, other in enumerate(kept):
            if (log.undated or log.day == other.day) and _is_copy(log, other):
                if _worth(log) > _worth(other):
                    kept[place] = replace(log, day=other.day, undated=other.undated)
                break
        else:
            kept.append(log)
    return kept


def _files(
    db: sqlite3.Connection, entry: Fleet | SurveySheet
) -> Iterator[tuple[str, Iterator[SheetRow]]]:
    """Gives the source and the rows of each file."""
    sheets = source_sheets(db, entry.sources, latest=True)
    columns = dict.fromkeys(given.column for _, given in entry.columns)
    absent = [name for name in columns if all(name not in sheet.text for _, sheet in sheets)]
    for batch, sheet in sheets:
        yield batch.source, sheet_rows(entry, batch.file, sheet, absent)


def _unreadable(site: Site, layout: Layout) -> list[str]:
    """Gives the files that the last run could not read."""
    alerts = (alert for alert in open_alerts(layout) if alert.subject in site.well_sources)
    causes = (alert.cause.partition(" ") for alert in alerts)
    return [file for cause, _, file in causes if cause == "unreadable"]


def read_fleet(
    site: Site, layout: Layout, deliveries: list[Delivery] | None = None
) -> tuple[Site, list[Stray]]:
    """Gives the site with all its wells, and what was delivered for none of them.

    `deliveries` are those of a run that has not yet raised its alerts.
    """
    if not site.well_sources:
        return site, []
    entries = {name: WellEntry(declared=well) for name, well in site.wells.items()}
    spelled, strays = {folded(name): name for name in entries}, []
    with ledger(layout) as db:
        for fleet in site.fleets.values():
            for source, listed in _files(db, fleet):
                rows: dict[str, list[SheetRow]] = defaultdict(list)
                for row in listed:
                    rows[spelled.setdefault(folded(row.well), row.well)].append(row)
                strays += [Stray(source, row.origin, "") for row in rows.pop("", ())]
                for name, own in rows.items():
                    entries.setdefault(name, WellEntry()).files.append((fleet, own))
        names = WellNames(entries)
        for sheet in site.surveys.values():
            for source, listed in _files(db, sheet):
                for row in listed:
                    if found := names.find(row.well):
                        entries[found].surveys.append((sheet, row))
                    else:
                        strays.append(Stray(source, row.origin, row.well))
        for keys in site.logs.values():
            declared = keys.well if isinstance(keys.well, str) else ""
            for source, log in _stored_logs(db, site, keys):
                found = names.find(log.well) or names.find(declared)
                # A file's name speaks only for a log that names no well itself.
                if found := found or (None if log.well else names.in_file_name(log.file)):
                    entries[found].logs.append(log)
                else:
                    strays.append(Stray(source, log.file, log.well))
                    if meant := names.in_words(log.well) or names.in_file_name(log.file):
                        told = f"{log.file} may be of this well, but names {log.well[:80]!r}."
                        entries[meant].unread.append(told)
    refused = (d for d in deliveries or () if d.outcome == "unreadable")
    tonight = [file.file for file in refused if file.source in site.well_sources]
    for file in _unreadable(site, layout) if deliveries is None else tonight:
        if found := names.in_file_name(file):
            entries[found].unread.append(f"{file} cannot be read.")
    for entry in entries.values():
        entry.logs = _distinct(entry.logs)
    wells = {name: entry.well(site) for name, entry in entries.items()}
    return site.model_copy(update={"wells": wells}), strays


class StoredFleet:
    """Keeps a site's wells between questions, and reads them again once a run has changed them."""

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self._kept: tuple[Site, object, Site] | None = None

    def of(self, declared: Site) -> Site:
        with ledger(self.layout) as db:
            batches = sheet_batches(db, declared.well_sources)
        revision = batches, _unreadable(declared, self.layout)
        if not self._kept or self._kept[0] is not declared or self._kept[1] != revision:
            self._kept = declared, revision, read_fleet(declared, self.layout)[0]
        return self._kept[2]
