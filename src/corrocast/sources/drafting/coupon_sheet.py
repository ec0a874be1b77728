"""Recognises weighed coupons, and drafts those that hung in a circuit as its `coupons`."""

from collections.abc import Iterable

from corrocast.config.draft import Draft
from corrocast.config.placeholders import NO_COLUMN, NO_UNIT
from corrocast.config.study import COUPON_UNITS
from corrocast.domain.alloys import find_alloy
from corrocast.sources.drafting.columns import Column
from corrocast.sources.drafting.corrosion import rates_among
from corrocast.sources.drafting.feeds import Feed, by_plant, plant_columns
from corrocast.sources.drafting.headings import has_role, kinds_for, measures
from corrocast.sources.drafting.sketch import Sketch
from corrocast.sources.drafting.variables import rate_line

_SIDES = ["length", "width", "thickness"]


def coupon_columns(columns: list[Column]) -> dict[str, Column]:
    found: dict[str, Column] = {}
    for column in (column for column in columns if column.numeric):
        for part, unit in {"blank": "g", **COUPON_UNITS}.items():
            timed = part == "duration"
            named = column.kind(lab=True) == part if timed else has_role(column.name, part)
            if named and (not column.unit or measures(column.unit, unit)):
                found.setdefault(part, column)
                break
    return found


def is_weighed(parts: Iterable[str]) -> bool:
    return "loss" in parts or {"before", "after"} <= set(parts)


def period_of(found: Sketch) -> dict[str, str]:
    """Names the columns of the dates in and out."""
    period = {
        end: c.heading for c in found.dates for end in ("start", "end") if has_role(c.name, end)
    }
    return period if len(set(period.values())) == 2 else {}


def alloy_column(columns: list[Column]) -> Column | None:
    named = (c for c in columns if "material" in kinds_for(c.name, None) and not c.unit and c.cells)
    known = (c for c in columns if c.cells and not c.numeric and all(map(find_alloy, set(c.cells))))
    return next(named, None) or next(known, None)


def is_coupon_sheet(found: Sketch) -> bool:
    """A rack's coupons have dates in and out. A lab's specimens have conditions of their own."""
    parts, rates = coupon_columns(found.columns), rates_among(found.columns, lab=True)
    conditions = [c for c in found.columns if c.kind(lab=True) not in (None, "duration")]
    named = any(has_role(column.heading, "plant") for column in found.columns)
    told = is_weighed(parts) or (rates and (alloy_column(found.columns) or not conditions))
    return bool(period_of(found) and told and (named or not conditions))


def coupon_feeds(found: Sketch, places: list[str]) -> list[Feed]:
    plants = plant_columns(found, found.rows, timed=False)
    columns = [column for column in found.columns if column not in plants]
    parts = by_plant(found, found.rows, plants)
    return [
        Feed(
            found,
            rows,
            [found.within(c, rows) for c in columns],
            places,
            where,
            "",
            bool(parts[1:]),
        )
        for where, rows in parts
    ]


def draft_weight_loss(
    draft: Draft, parts: dict[str, Column], period: dict[str, str], has_density: bool
) -> list[Column]:
    """Gives the columns that it used."""
    masses = ["before", "after"] if {"before", "after"} <= parts.keys() else ["loss"]
    size = [*_SIDES, "hole"] if "area" not in parts and set(_SIDES) <= parts.keys() else ["area"]
    used = []
    for part in (*masses, "blank", *size, "duration", "density"):
        usual = COUPON_UNITS[part]
        if column := parts.get(part):
            doubt = "" if column.unit else f'; the file gives NO unit, such as "{usual}"'
            keys = {"column": column.heading, "unit": column.unit or NO_UNIT}
            draft.set(part, keys, f"from the heading{doubt}")
            used.append(column)
        elif part == "duration" and period:
            draft.set("period", period, "the dates in and out")
        elif part in ("area", "duration"):
            why = f'NO column looks like it; name one, or give one value as {part} = "1 {usual}"'
            draft.set(part, {"column": NO_COLUMN, "unit": NO_UNIT}, why)
        elif part == "density" and not has_density:
            draft.set(part, "7.86 g/cm3", "that of carbon steel")
    return used


def draft_coupons(
    draft: Draft, circuit: str, sources: list[str], columns: list[Column], period: dict[str, str]
) -> None:
    table = f"circuits.{draft.key(circuit)}.coupons"
    draft.table(table, {"sources": sources})
    rates, used = rates_among(columns, lab=True)[:1], list[Column]()
    if alloy := alloy_column(columns):
        draft.set("metal", {"column": alloy.heading}, "it names each coupon's alloy")
        used.append(alloy)
    else:
        draft.set("metal", "carbon_steel", "NO column names the coupons' alloy")
    labels = (c for c in columns if has_role(c.name, "id") and len(c.levels) == len(c.cells))
    if label := next((column for column in labels if not column.numeric), None):
        draft.set("id", label.heading, "a later row with the same label corrects the earlier one")
        used.append(label)
    if rates:
        draft.set("period", period, "the dates in and out")
        draft.set("rate", *rate_line(rates[0], lab=True))
    else:
        draft.set("rate", {"unit": "mpy"})
        draft.table(f"{table}.weight_loss")
        parts = coupon_columns(columns)
        parts.pop("duration", None)
        used += draft_weight_loss(draft, parts, period, has_density=True)
    for column in (column for column in columns if column not in used + rates):
        draft.comment(f'The column "{column.heading}" is left out: the rate does not need it.')
