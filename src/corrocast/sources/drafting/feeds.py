"""Divides a table into feeds, each of which holds the readings of one plant."""

import re
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from corrocast.config.source import folded
from corrocast.domain.arrays import Ints
from corrocast.sources.drafting.columns import Column
from corrocast.sources.drafting.corrosion import rates_among
from corrocast.sources.drafting.headings import has_role, says, words
from corrocast.sources.drafting.labels import IN_HEADING, MAYBE_IN_HEADING, Label, short_name
from corrocast.sources.drafting.long_rows import tag_columns
from corrocast.sources.drafting.sketch import Sketch
from corrocast.sources.drafting.times import times_of
from corrocast.sources.formats.grid import Unreadable
from corrocast.sources.other_waters import MAKEUP
from corrocast.sources.stamps import NO_TIME
from corrocast.sources.table import distinct

MAX_PLANTS = 200  # A draft of more circuits could not be checked by eye.
REPEATED_SHARE = 0.2  # Corrections and the autumn hour repeat fewer of a table's times than this.


@dataclass(eq=False)
class Feed:
    sketch: Sketch
    rows: Ints
    columns: list[Column]
    places: list[str]  # These are the names of its folders, its file and its sheet.
    where: dict[str, str] = field(default_factory=dict)
    prefix: str = ""  # Its headings name their plant with these words.
    shared: bool = False  # Its table holds other plants too.
    remark: str = ""

    @property
    def cells(self) -> list[str]:
        return [self.prefix] if self.prefix else list(filter(None, self.where.values()))

    @cached_property
    def label(self) -> Label:
        label = Label.of(self.places, self.sketch.titles, self.cells)
        return Label.of([], [], self.cells) if self.shared else label

    @property
    def name(self) -> str:
        named = words(" ".join(self.cells))
        if self.where and len(named) <= 2:  # A bare "A" or "2" needs its column's heading.
            named = words(f"{next(iter(self.where))} {named}")
        return named or short_name(self.places[::-1])

    @cached_property
    def is_makeup(self) -> bool:
        return any(says(text, MAKEUP) for text in self.cells or self.places[-1:])

    @cached_property
    def rates(self) -> list[Column]:
        return rates_among(self.columns, lab=False)

    @cached_property
    def times(self) -> Ints:
        """Gives the time of each row of the whole table."""
        return _table_times(self.sketch)

    @cached_property
    def moments(self) -> Ints:
        times = self.times[self.rows]
        return np.unique(times[times != NO_TIME])

    @cached_property
    def span(self) -> tuple[int, int]:
        return (int(self.moments[0]), int(self.moments[-1])) if len(self.moments) else (0, 0)

    @cached_property
    def step(self) -> float:
        return float(np.median(np.diff(self.moments))) if len(self.moments) > 1 else 0.0


def _table_times(found: Sketch) -> Ints:
    if found.times is None:
        found.times = times_of(found)
    return found.times


def _codes(found: Sketch, heading: str) -> Ints:
    """Numbers the cells, so that those that differ only in case or spaces are one."""
    cells, which = distinct(found.table.text(heading))
    return np.asarray(np.unique([folded(cell) for cell in cells], return_inverse=True)[1][which])


def _repeated(keys: list[Ints], rows: Ints) -> float:
    """Gives the share of the rows that repeat the keys of another."""
    ordered = np.stack([key[rows] for key in keys])
    ordered = ordered[:, np.lexsort(ordered)]
    return float((np.diff(ordered) == 0).all(axis=0).sum() / max(len(rows), 1))


def _may_name_plants(column: Column) -> bool:
    whole = np.all(column.values % 1 == 0) and not column.unit and not column.kind(lab=False)
    return bool(column.cells) and bool(not column.numeric or whole)


def _is_headed_as_plant(column: Column) -> bool:
    """Whole numbers under "Tower" or "Site ID" name plants, and those under "Dew point" do not."""
    numbering = says(column.heading, r"^\w+$|\b(id|no|nr|number|code)$") and not column.is_label
    return has_role(column.heading, "plant") and (numbering or not column.numeric)


def plant_columns(found: Sketch, rows: Ints, timed: bool) -> list[Column]:
    """Finds them by their heading or, under any heading, as what tells rows of one time apart."""
    possible = list(filter(_may_name_plants, found.columns))
    named = [
        column
        for column in possible
        if _is_headed_as_plant(column)
        or all(IN_HEADING.search(words(cell)) for cell in set(column.cells))
    ]
    # A logger may be exchanged, and a plant is not.
    named = [c for c in named if not says(c.heading, "controller|device|logger|equipment")]
    if not timed:
        return named
    keys = [_table_times(found)] + [_codes(found, column.heading) for column in named]
    keys += [_codes(found, str(found.keys["tag"][0]))] if "tag" in found.keys else []
    if (repeated := _repeated(keys, rows)) > REPEATED_SHARE:
        for column in sorted(possible, key=lambda column: (column.numeric, len(column.levels))):
            few = 2 * len(column.levels) <= len(column.cells)
            role = any(has_role(column.name, role) for role in ("remark", "counter", "quality"))
            rest = _repeated([*keys, _codes(found, column.heading)], rows)
            if few and not role and rest < repeated * REPEATED_SHARE:
                return [*named, column]
        found.remarks.append(
            f"{repeated:.0%} of the rows repeat an earlier row's time, and the later row wins. "
            "If they are of several plants, give each plant a source with its own `where`."
        )
    return named


def by_plant(found: Sketch, rows: Ints, plants: list[Column]) -> list[tuple[dict[str, str], Ints]]:
    """Gives each plant's `where` and its rows."""
    if not plants or not len(rows):
        return [({}, rows)]
    codes = np.stack([_codes(found, column.heading)[rows] for column in plants])
    _, first, which = np.unique(codes, axis=1, return_index=True, return_inverse=True)
    if len(first) > MAX_PLANTS:
        cause = f"{plants[0].heading!r} names {len(first):,} plants, and a draft takes {MAX_PLANTS}"
        raise Unreadable(f"{cause}; draft from the rows of a few, and add the others by `where`")
    return [
        (
            {column.heading: found.table.cell(column.heading, rows[first[n]]) for column in plants},
            rows[which.ravel() == n],
        )
        for n in np.argsort(first)
    ]


def _named_by(pattern: re.Pattern[str], columns: list[Column]) -> tuple[dict[Column, str], int]:
    """Gives the plant in each heading, and how many instruments several plants have."""
    named: dict[Column, str] = {}
    rests: dict[str, set[str]] = {}
    for column in columns:
        if match := pattern.search(name := words(column.name)):
            named[column] = match[0]
            rests.setdefault(re.sub(r"\d|\s", "", name.replace(match[0], "")), set()).add(match[0])
    return named, sum(bool(rest and len(plants) > 1) for rest, plants in rests.items())


def _by_heading(columns: list[Column]) -> dict[str, list[Column]]:
    """Divides "Tower A pH" from "Tower B pH". A column without a plant's name serves every one."""
    named, alike = _named_by(IN_HEADING, columns)
    if not alike:
        named, alike = _named_by(MAYBE_IN_HEADING, columns)
        if alike < 2 or len({named.get(r) for r in rates_among(columns, lab=False)} - {None}) < 2:
            return {"": columns}
    return {
        plant: [column for column in columns if named.get(column, plant) == plant]
        for plant in dict.fromkeys(named.values())
    }


def feeds_of(found: Sketch, places: list[str]) -> list[Feed]:
    stamped = found.rows[_table_times(found)[found.rows] != NO_TIME]
    rows = stamped if len(stamped) else found.rows
    found.columns = [found.within(column, rows) for column in found.columns]
    plants = plant_columns(found, rows, timed=len(stamped) > 0)
    found.columns = [column for column in found.columns if column not in plants]
    parts = by_plant(found, rows, plants)
    if len(parts) == 2 and not all(any(where.values()) for where, _ in parts):
        for column in plants:  # Only some rows say which plant it is, and all say the same.
            found.leave_out(column, "it names one plant")
        parts = [({}, rows)]
    for date in found.dates if "paired" not in found.keys else ():
        if date.heading not in np.ravel([found.keys["time"][0]]):
            found.leave_out(date, "it is another date")
    feeds = []
    for where, own in parts:
        if "tag" in found.keys:
            columns = tag_columns(found, own)
        else:
            columns = [found.within(column, own) for column in found.columns]
            # A plant that leaves a column empty does not have that instrument.
            columns = [
                c
                for c, whole in zip(columns, found.columns, strict=True)
                if c.cells or not whole.cells or not parts[1:]
            ]
        feeds += [Feed(found, own, c, places, where, p) for p, c in _by_heading(columns).items()]
    for column in list(found.columns) if "tag" in found.keys else ():
        found.leave_out(column, "each row's reading is in the column of values")
    for feed in feeds:
        feed.shared = len(feeds) > 1
        if feed.where and not feed.cells:
            feed.remark = "These rows name no plant. If a blank means the one above, fill it in."
    return feeds
