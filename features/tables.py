"""The tables behind Feast's views, in which each row is stamped when its values became known."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from datetime import timedelta
from zoneinfo import ZoneInfo

import pyarrow as pa

from corrocast.config.study import Study
from corrocast.domain.arrays import Ints
from corrocast.domain.history import RATE, History
from corrocast.domain.specimens import Specimens
from corrocast.screening.clock import end_of, instant
from corrocast.storage.feature_files import column_of, lists_of
from corrocast.storage.layout import slug

KNOWN_AT = "known_at"
CIRCUIT, SPECIMEN = "circuit", "specimen"
GROUP, LAST_DAY = "fold_group", "last_day"
_EXPOSURE = ("exposed_from", "exposed_to")
# These names are taken by our own columns, or by those that Feast adds during a join.
_TAKEN = {KNOWN_AT, CIRCUIT, SPECIMEN, GROUP, LAST_DAY, *_EXPOSURE}
_TAKEN |= {"time", "event_timestamp", "event_expire_timestamp", "entity_row_id", "rn"}
# A day's values stand until the next day ends, and the longest local day has 25 hours.
_LONGEST_DAY = timedelta(hours=25)
Joins = dict[tuple[str, ...], pa.Table]  # Each table is under the features that were joined.


@dataclass(frozen=True)
class ViewTable:
    """One view's rows. The metadata of each feature's column become its tags in Feast."""

    role: str
    entity: str
    table: pa.Table
    ttl: timedelta  # Zero means that a row never expires.
    served: pa.Table | None = None  # The online store gets this row, if the view is online.


def feast_name(subject: str, role: str) -> str:
    """Names a view or feature service. PostgreSQL's names of tables leave a subject 33 letters."""
    plain = len(subject) <= 33 and re.fullmatch(r"[a-z][a-z0-9]*(_[a-z0-9]+)*", subject)
    return f"{subject if plain else slug(subject)}_{role}"


def _field_names(keys: Collection[str]) -> dict[str, str]:
    """A field is named by its key, unless Feast would misread that or DuckDB confuse it."""
    uses = Counter(name.lower() for key in keys for name in (key, f"{key}_hourly"))

    def is_usable(key: str) -> bool:
        alone = uses[key.lower()] == 1 and key.lower() not in {*_TAKEN, RATE}
        return alone and bool(re.fullmatch(r"[^\W_]+([-_ ][^\W_]+)*", key))

    return {key: key if key == RATE or is_usable(key) else slug(f"{key}:") for key in keys}


def _stamps(milliseconds: list[int] | list[int | None]) -> pa.Array:
    return pa.array(milliseconds, pa.timestamp("ms", "UTC")).cast(pa.timestamp("us", "UTC"))


def _with_feature(table: pa.Table, name: str, values: pa.Array, **tags: str | None) -> pa.Table:
    metadata = {tag: text for tag, text in tags.items() if text is not None}
    return table.append_column(pa.field(name, values.type, metadata=metadata), values)


def circuit_tables(circuit: str, history: History, zone: ZoneInfo) -> list[ViewTable]:
    """Gives the daily means, the hourly means, and the newest window of both, which is served."""

    def rows_of(part: History) -> pa.Table:
        stamps = _stamps([end_of(day, zone) for day in part.days])
        return pa.table({CIRCUIT: pa.array([circuit] * len(part), pa.string()), KNOWN_AT: stamps})

    window = history.window(max(history.days_with_values, default=history.last_day))
    daily = hourly = rows_of(history)
    newest = rows_of(window)[-1:]
    recent = _with_feature(newest, LAST_DAY, pa.array([window.last_day.isoformat()]))
    for place, (key, name) in enumerate(_field_names(history.keys).items()):
        tags = {"key": key, "unit": history.units[key]}
        daily = _with_feature(daily, name, column_of(history.daily[:, place]), **tags)
        newest = _with_feature(newest, name, column_of(window.daily[-1:, place]))
        hours = lists_of(history.hourly[:, :, place])
        hourly = _with_feature(hourly, f"{name}_hourly", hours, **tags)
        # The unit is stored with the values, so that no reader pairs a new unit with old values.
        parts = {
            "days": lists_of(window.daily[:, place].reshape(1, -1)),
            "hours": lists_of(window.hourly[:, :, place].reshape(1, -1)),
            "unit": pa.array([history.units[key]], pa.string()),
        }
        for part, values in parts.items():
            recent = _with_feature(recent, f"{name}_{part}", values, key=key, part=part)
    return [
        ViewTable("daily", CIRCUIT, daily, _LONGEST_DAY, newest),
        ViewTable("hourly", CIRCUIT, hourly, _LONGEST_DAY),
        ViewTable("window", CIRCUIT, recent, _LONGEST_DAY, recent),
    ]


def study_table(study: Study, specimens: Specimens, received: Ints, zone: ZoneInfo) -> ViewTable:
    """A specimen is known from the end of the day on which it came out, or else once `received`."""
    origin = specimens.provenance
    assert origin is not None
    known = [
        end_of(end.date(), zone) if end else arrived
        for end, arrived in zip(origin.end.tolist(), received.tolist(), strict=True)
    ]
    table = pa.table({SPECIMEN: column_of(origin.id), KNOWN_AT: _stamps(known)})
    for key, name in _field_names(specimens.factors).items():
        unit = study.factors[key].unit if key in study.factors else None
        table = _with_feature(table, name, column_of(specimens.factors[key]), key=key, unit=unit)
    table = _with_feature(table, RATE, column_of(specimens.rate), key=RATE, unit=study.unit)
    table = _with_feature(table, GROUP, column_of(specimens.group))
    for name, times in zip(_EXPOSURE, (origin.start, origin.end), strict=True):
        stamps = _stamps([time and instant(time, zone) for time in times.tolist()])
        table = _with_feature(table, name, stamps)
    return ViewTable("specimens", SPECIMEN, table, timedelta(0))
