"""A study's rows from the sheets that were delivered: corrections, repeats, levels and rates."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import chain
from math import nan
from unicodedata import normalize

import numpy as np

from corrocast.config.site import Site
from corrocast.config.source import folded
from corrocast.config.study import COUPON_UNITS, Measured, Study, WeightLoss
from corrocast.config.variable import Variable
from corrocast.domain.arrays import Floats, Texts
from corrocast.domain.history import RATE
from corrocast.domain.readings import DAY_MS
from corrocast.domain.specimens import Factors, LabRows, Provenance
from corrocast.domain.units import convert, quantity
from corrocast.physics.weight_loss import coupon_area, weight_loss_rate
from corrocast.sources.lab_files import Sheet
from corrocast.sources.numbers import Notes, Numbers, as_declared
from corrocast.sources.recipes import label_column, period_columns, study_columns
from corrocast.storage.digests import digest

_NO_LEVEL = {"", "-", "n/a", "#n/a", "nan", "null", "#value!", "#ref!"}
_KEY_DIGITS = 16  # Among a million rows, the odds that two share a key are under 1 in 10 million.


@dataclass(frozen=True)
class Specimen:
    file: str
    sheet: Sheet
    row: int
    corrected: "Specimen | None" = None  # It answers for the columns that this row's file lacks.
    id: str = ""
    arrival: int = 0  # This counts the deliveries before the one that first gave these cells.

    def text(self, column: str) -> str:
        if column not in self.sheet.text:
            return self.corrected.text(column) if self.corrected else ""
        return self.sheet.text[column][self.row]

    def number(self, column: str) -> tuple[float, str]:
        if column not in self.sheet.value:
            return self.corrected.number(column) if self.corrected else (nan, "")
        return self.sheet.value[column][self.row], self.sheet.note[column][self.row]

    def unchanged_from(self, earlier: "Specimen") -> bool:
        shared = self.sheet.text.keys() & earlier.sheet.text.keys()
        return all(self.text(column) == earlier.text(column) for column in shared)


def every_row(file: str, sheet: Sheet) -> list[Specimen]:
    return [Specimen(file, sheet, row) for row in range(len(sheet.line))]


def _latest(claims: Iterable[Specimen]) -> Specimen:
    first, *later = sorted(claims, key=lambda claim: claim.arrival)
    for row in later:
        lacking = first.corrected or first.sheet.text.keys() - row.sheet.text.keys()
        first = replace(row, corrected=first) if lacking else row
    return first


def _shared_parts(deliveries: list[tuple[str, Sheet]]) -> set[tuple[str, str]]:
    """Finds the parts that were read from one version of a file, as by two of a study's sources.

    Any other part replaces the earlier ones, since it comes from editing one source's keys.
    """
    parts: dict[tuple[str, str], set[str]] = {}
    for file, sheet in deliveries:
        parts.setdefault((file, sheet.content), set()).add(sheet.part)
    return {(file, part) for (file, _), found in parts.items() if len(found) > 1 for part in found}


def current_rows(study: Study, deliveries: list[tuple[str, Sheet]]) -> list[Specimen]:
    """Gives the rows that count, from every version of every file in the order of their arrival.

    A row with no id is known by its cells, and by how many like it come before it in its file.
    """
    numbers, texts = study_columns(study)
    identity = label_column(study, study.id) if study.id else None
    named: dict[str, dict[str, Specimen]] = {}  # These are held by id, and then by file.
    # These are the rows of the latest version of each file, or of each part that a source takes.
    unnamed: dict[tuple[str, str], list[Specimen]] = {}
    shared = _shared_parts(deliveries)
    first_seen: dict[str, int] = {}
    for arrival, (file, sheet) in enumerate(deliveries):
        origin = (file, sheet.part if (file, sheet.part) in shared else "")
        unnamed[file, ""] = []
        unnamed[origin], last, repeats = [], {}, Counter[str]()
        for row in every_row(file, sheet):
            if identity and (name := folded(row.text(identity))):
                last[name] = replace(row, id=row.text(identity))
            elif any(row.text(column) for column in numbers + texts):
                cells = digest([*map(row.number, numbers), *(folded(row.text(c)) for c in texts)])
                repeats[cells] += 1
                key = f"{cells[:_KEY_DIGITS]}-{repeats[cells]}"
                since = first_seen.setdefault(key, arrival)
                unnamed[origin].append(replace(row, id=key, arrival=since))
        for name, row in last.items():
            # Editing one row of a file must not bring back its others, corrected since elsewhere.
            earlier = named.setdefault(name, {}).get(file)
            since = earlier.arrival if earlier and row.unchanged_from(earlier) else arrival
            named[name][file] = replace(row, arrival=since)
    distinct: dict[str, Specimen] = {}
    for row in chain.from_iterable(unnamed.values()):
        distinct.setdefault(row.id, row)
    return [*(_latest(claims.values()) for claims in named.values()), *distinct.values()]


def _objects(items: list[str] | list[str | None]) -> Texts:
    return np.array(items, dtype=object)


def _numbers(rows: list[Specimen], column: str, variable: Variable) -> tuple[Floats, Texts]:
    notes, cells = Notes(), [row.number(column) for row in rows]
    numbers = Numbers(
        np.array([value for value, _ in cells], float),
        np.array([notes.code(note) for _, note in cells], np.int32),
    )
    as_declared(numbers, notes.texts, variable)
    texts = [row.text(column) if note else "" for row, note in zip(rows, numbers.note, strict=True)]
    return numbers.value, _objects(texts)


def _levels(rows: list[Specimen], column: str, declared: list[str]) -> Texts:
    """Spellings that differ in case or spaces become the declared one, or else the commonest."""
    cells = [" ".join(normalize("NFC", row.text(column)).replace("\0", "").split()) for row in rows]
    counts = Counter(cells)
    spellings = [*sorted(counts, key=lambda cell: (counts[cell], cell)), *declared]
    level: dict[str, str | None] = {folded(spelling): spelling for spelling in spellings}
    level |= dict.fromkeys(_NO_LEVEL)
    return _objects([cell if cell in declared else level[folded(cell)] for cell in cells])


def _weighed(
    rows: list[Specimen], coupons: WeightLoss, densities: Floats, unit: str
) -> tuple[Floats, Texts]:
    size = {"blank": np.zeros(len(rows)), "hole": np.zeros(len(rows)), "density": densities}
    why, bound = _objects([""] * len(rows)), _objects([""] * len(rows))
    if not coupons.density:
        why[np.isnan(densities)] = "the material has no declared density"
    for name, given in coupons.given.items():
        if not isinstance(given, Measured):
            size[name] = np.full(len(rows), quantity(given, COUPON_UNITS[name]))
            continue
        value, texts = _numbers(rows, given.column, Variable(unit=given.unit))
        size[name] = convert(value, given.unit, COUPON_UNITS[name])
        usable = np.isfinite(value) if name in ("loss", "blank") else value > 0
        usable |= (value == 0) & (name == "hole")
        if name == "loss":
            bound = texts  # a censored loss bounds the rate the same way
        else:
            usable &= texts == ""
        for row in np.flatnonzero(~usable):
            why[row] = f"{given.column} is {rows[row].text(given.column) or 'empty'}"
    if period := coupons.period:
        days = np.array([row.number(period.end)[0] - row.number(period.start)[0] for row in rows])
        size["duration"] = convert(days, "day", COUPON_UNITS["duration"])
        for row in np.flatnonzero(~(days > 0)):
            dates = (rows[row].text(column) or "empty" for column in (period.start, period.end))
            why[row] = "the exposure runs from {} to {}".format(*dates)
    loss = size["loss"] if coupons.loss else size["before"] - size["after"]
    sides = ("length", "width", "thickness", "hole")
    area = size["area"] if coupons.area else coupon_area(*(size[side] for side in sides))
    why[(why == "") & ~(area > 0)] = "the hole is larger than the coupon"
    with np.errstate(all="ignore"):
        rate = weight_loss_rate(loss - size["blank"], area, size["duration"], size["density"])
    return np.where(why == "", convert(rate, "mm/y", unit), nan), np.where(why == "", bound, why)


def lab_rows(site: Site, study: Study, rows: list[Specimen], rated: bool = True) -> LabRows:
    factors: Factors = {}
    notes = {RATE: _objects([""] * len(rows))}
    for key, factor in study.factors.items():
        if factor.nature.text:
            declared = list(site.materials) if factor.kind == "material" else []
            factors[key] = _levels(rows, factor.column or key, declared)
            notes[key] = _objects([row.text(factor.column or key) for row in rows])
            notes[key][np.array([level is not None for level in factors[key]], bool)] = ""
        else:
            factors[key], notes[key] = _numbers(rows, factor.column or key, factor)
    rate = np.full(len(rows), nan)
    if rated and study.weight_loss:
        names = factors[study.material_key] if study.material_key else [None] * len(rows)
        by_name = {name: study.density_of(name or "", site.materials) for name in set(names)}
        densities = np.array([by_name[name] for name in names], float)
        rate, notes[RATE] = _weighed(rows, study.weight_loss, densities, study.unit)
    elif rated:
        rate, notes[RATE] = _numbers(rows, study.rate.column or RATE, study.rate)
    return LabRows(
        factors=factors,
        rate=rate,
        group=_groups(study, rows, factors),
        file=_objects([row.file for row in rows]),
        line=np.array([row.sheet.line[row.row] for row in rows], np.int64),
        notes=notes,
        provenance=_provenance(study, rows),
    )


def _provenance(study: Study, rows: list[Specimen]) -> Provenance:
    days = np.full((2, len(rows)), nan)
    for place, column in enumerate(period_columns(study)):
        days[place] = [row.number(column)[0] for row in rows]
    start, end = np.round(days * DAY_MS).astype("datetime64[ms]")
    arrivals = np.array([row.arrival for row in rows], np.int64)
    return Provenance(_objects([row.id for row in rows]), start, end, arrivals)


def _groups(study: Study, rows: list[Specimen], factors: Factors) -> Texts:
    """Gives the declared label, or else the condition, which is every factor but the duration."""
    keys = [key for key, factor in study.factors.items() if factor.kind != "duration"]
    columns = [factors[key].tolist() for key in keys or study.factors]
    conditions = [
        ", ".join(f"{cell:.12g}" if isinstance(cell, float) else str(cell) for cell in cells)
        for cells in zip(*columns, strict=True)
    ]
    if not study.group:
        return _objects(conditions)
    labels = _levels(rows, label_column(study, study.group), [])
    return _objects([label or own for label, own in zip(labels, conditions, strict=True)])
