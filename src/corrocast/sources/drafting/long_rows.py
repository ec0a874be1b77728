"""Recognises a row for each reading, and the columns that give a row its unit and qualifier."""

import re

import numpy as np

from corrocast.config.source import folded
from corrocast.domain.arrays import Ints
from corrocast.plurals import listing
from corrocast.sources.drafting.columns import Column, cells_at, spread
from corrocast.sources.drafting.corrosion import evidence
from corrocast.sources.drafting.headings import has_role, kinds_for, known_unit, says, split_unit
from corrocast.sources.drafting.sketch import Sketch
from corrocast.sources.drafting.vocabulary import CORROSION, DISSOLVED_METALS
from corrocast.sources.table import distinct

MAX_TAGS = 500  # Nobody would read a draft that lists more.
LONG_FILE_NUMBERS = 4  # Among more columns of numbers, only a plain heading makes a column the tag.
_BOUNDS = {"<", ">", "<=", ">=", "≤", "≥"}
# A lab's result is a reading at each of its stages, unless it is rejected.
_GOOD = re.compile(
    r"(?i)good|ok|valid(ated)?|192|accepted|approved|final|preliminary|provisional|completed?"
    r"|authori[sz]ed|released"
)


def is_unit_column(column: Column) -> bool:
    """A column called "Unit" may name a plant's units, so its cells decide."""
    if column.numeric or not column.cells:
        return False
    known = sum(bool(known_unit(cell)) and len(cell) > 1 for cell in column.cells)
    if not has_role(column.heading, "unit"):
        return known == len(column.cells)
    return bool(known) or any(re.search(r"[/%°]|^[CFK]$|^pH$", cell) for cell in column.cells)


def is_qualifier(found: Sketch, column: Column) -> bool:
    if column.numeric:
        return False
    texts = found.texts(column, found.rows).keys()
    return bool(texts & _BOUNDS) or (says(column.name, "qualifier") and max(map(len, texts)) <= 2)


def _names_measurements(column: Column) -> bool:
    return any(
        kinds_for(*split_unit(cell)) or says(cell, f"{CORROSION}|{DISSOLVED_METALS}")
        for cell in set(column.cells)
    )


def _tag_rank(column: Column) -> tuple[bool, bool, int]:
    """What was measured outranks where it was sampled."""
    plain = has_role(column.name, "analyte") or has_role(column.name, "tag")
    measured = _names_measurements(column) and not has_role(column.name, "plant")
    return plain and len(column.levels) > 1, measured or plain, len(column.levels)


def _tag_and_value(found: Sketch) -> tuple[Column, Column] | None:
    others = ("quality", "remark", "id", "plant")
    texts = [
        column
        for column in found.columns
        if column.cells
        and (
            not column.numeric or says(column.name, r"^(tag|variable|parameter) ?(id|index|code)$")
        )
        and not (is_unit_column(column) or is_qualifier(found, column))
    ]
    numbers = [column for column in found.columns if len(column.values) and column not in texts]
    values = [c for c in numbers if has_role(c.name, "value") and not kinds_for(c.name, None)]
    if not values and len(numbers) == 1 and not kinds_for(numbers[0].name, numbers[0].unit):
        values = numbers
    values += [c for c in texts if says(c.name, r"^(value|result)$")]  # Statuses may fill it.
    if not values or any(evidence(column, lab=False) for column in numbers):
        return None
    value = max(values, key=lambda c: (not says(c.name, "limit|min|max|id"), len(c.values)))
    tags = [
        column
        for column in texts
        if column is not value
        and (
            _tag_rank(column)[1]
            or (len(column.levels) > 1 and len(numbers) <= LONG_FILE_NUMBERS)
            or has_role(column.name, "name")
        )
        and (_tag_rank(column)[1] or not any(has_role(column.name, role) for role in others))
    ]
    tags = [c for c in tags if not has_role(c.name, "description")] or tags
    tags = tags or [c for c in texts if says(c.name, "^point") and c is not value]
    return (max(tags, key=_tag_rank), value) if tags else None


def guess_long_layout(found: Sketch) -> None:
    if "paired" in found.keys or not (pair := _tag_and_value(found)):
        return
    found.take("tag", pair[0], "a row for each reading")
    found.take("value", pair[1])
    if column := next((c for c in found.columns if is_qualifier(found, c)), None):
        found.take("qualifier", column)
    if column := next(filter(is_unit_column, found.columns), None):
        found.take("unit_column", column)
    qualities = (c for c in found.columns if c.cells and has_role(c.name, "quality"))
    if column := next(qualities, None):
        codes = [code for code, _ in found.texts(column, found.rows).most_common()]
        good = [*filter(_GOOD.fullmatch, codes)] or codes[:1]
        found.take("quality", column)
        found.keys["good"] = (
            [int(code) if code.isascii() and code.isdigit() else code for code in good],
            f"the likeliest of {listing(map(repr, codes))}; the historian's manual knows",
        )


def tag_columns(found: Sketch, rows: Ints) -> list[Column]:
    """Gives a column for each tag in those rows, in the unit that most of its rows have."""
    tag, value = (str(found.keys[key][0]) for key in ("tag", "value"))
    about = [name for name in found.table.places if has_role(name, "description") and name != tag]
    about += [str(found.keys["unit_column"][0])] if "unit_column" in found.keys else []
    tags, which = distinct(found.table.text(tag))
    codes = [code for code in np.unique(which[rows]).tolist() if tags[code]]
    events = [tags[code] for code in codes if tags[code].startswith("$")]  # Such is $RT_OFF$.
    if passed := events + [tags[code] for code in codes[MAX_TAGS:]]:
        found.remarks.append(f"These tags are left out: {listing(passed)}.")
    columns: dict[str, Column] = {}
    for code in codes[:MAX_TAGS]:
        if tags[code] not in events:
            own = rows[which[rows] == code]
            below = [_commonest(cells_at(found.table, name, spread(own))) for name in about]
            below.append(split_unit(value)[1] or "")
            sample = cells_at(found.table, value, spread(own))
            columns.setdefault(folded(tags[code]), Column(tags[code], own, sample, below))
    return list(columns.values())


def _commonest(cells: list[str]) -> str:
    return max(dict.fromkeys(filter(None, cells)), key=cells.count, default="")


def guess_companions(found: Sketch) -> None:
    """In a wide table, a column of units or qualifiers belongs to one column of numbers."""
    owned: dict[str, dict[str, str]] = {"unit_column": {}, "qualifier": {}}
    for column in list(found.columns):
        unit = is_unit_column(column)
        if not (unit or is_qualifier(found, column)) or not (owner := _owner(found, column)):
            continue
        pairs = owned["unit_column" if unit else "qualifier"]
        if owner.heading in pairs:
            continue
        if unit:
            owner.told(_commonest(column.cells))
        pairs[owner.heading] = column.heading
        found.columns.remove(column)
    for key, pairs in owned.items():
        if pairs:
            found.keys[key] = pairs, "each column of numbers, with the column that describes it"


def _owner(found: Sketch, companion: Column) -> Column | None:
    numbers = [column for column in found.columns if column.numeric]
    stem = re.sub(r"(?i)units?|uom|qualif\w*|flag|[\W_]", "", companion.heading).lower()
    place = found.table.places[companion.heading]

    def likelihood(column: Column) -> tuple[bool, int, bool]:
        apart = found.table.places[column.heading] - place
        named = bool(stem) and stem in re.sub(r"[\W_]", "", column.heading).lower()
        # A unit follows its number, and a qualifier stands on either side of it.
        return named, -abs(apart), (apart < 0) == is_unit_column(companion)

    return max(numbers, key=likelihood, default=None)
