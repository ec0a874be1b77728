"""Drafts the tables of a circuit or a study from the columns that were found."""

import re
import unicodedata
from collections.abc import Iterable

import numpy as np

from corrocast.config.draft import Draft
from corrocast.config.source import folded
from corrocast.config.study import CASING_STEELS, COUPON_UNITS
from corrocast.config.variable import Variable, check_keys
from corrocast.domain.history import RATE
from corrocast.domain.kinds import KINDS
from corrocast.sources.drafting.headings import has_role, kinds_for, measures
from corrocast.sources.drafting.sketch import SAMPLE_ROWS, Column, Sketch
from corrocast.sources.numbers import STATES

UNNAMED = "PUT THE COLUMN'S NAME HERE"
_LAB_KINDS = ("duration", "chromium", "material")
_USUAL_UNITS = {"length": "mm", "width": "mm", "thickness": "mm", "hole": "mm"}
TREND_STEPS = 50  # Fewer readings than this may run one way by chance.
BACK_STEP_SHARE = 0.02  # Cumulative metal loss turns back in less than this share of its steps.


def fresh_key(name: str, taken: set[str], fallback: str) -> str:
    """Makes a bare TOML key that the product does not reserve, and adds it to `taken`."""
    plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode().lower()
    stem = "_".join(re.findall(r"[a-z0-9]+", plain))[:40].strip("_") or fallback
    try:
        check_keys({stem: Variable()})
    except ValueError:
        stem = f"{stem}_{fallback}"
    numbered = (f"{stem}_{number}" for number in range(2, len(taken) + 3))
    taken.add(key := next(key for key in (stem, *numbered) if key not in taken))
    return key


def kind_of(column: Column, lab: bool) -> str | None:
    """Gives the likeliest kind for which most of the column's values are possible."""
    for kind in kinds_for(column.name, column.unit, " ".join(column.below)):
        nature, values = KINDS[kind], column.values
        if kind == RATE and column.numeric:
            return kind
        if nature.text or not column.numeric or (kind in _LAB_KINDS and not lab):
            continue
        low, high = Variable(kind=kind, unit=column.unit).limits
        possible = np.isin(values, (0, 1)) if nature.state else (values >= low) & (values <= high)
        if possible.mean() > 0.5 and not (nature.state and lab):
            return kind
    return None


def _rates(columns: list[Column], lab: bool) -> list[Column]:
    """Gives the columns that measure corrosion, with those in a unit of rate first."""
    found = [column for column in columns if kind_of(column, lab) == RATE]
    return sorted(found, key=lambda column: not measures(column.unit, "mm/y"))


def _coupon_columns(columns: list[Column]) -> dict[str, Column]:
    found: dict[str, Column] = {}
    for column in (column for column in columns if column.numeric):
        for part, unit in {"blank": "g", **COUPON_UNITS}.items():
            timed = part == "duration"
            named = kind_of(column, lab=True) == part if timed else has_role(column.name, part)
            if named and (not column.unit or measures(column.unit, unit)):
                found.setdefault(part, column)
                break
    return found


def _weighed(parts: Iterable[str]) -> bool:
    return "loss" in parts or {"before", "after"} <= set(parts)


def period_of(found: Sketch) -> dict[str, str]:
    """Names the columns of the dates in and out, where a rate has to be worked out from them."""
    parts = _coupon_columns(found.columns)
    if "duration" in parts or not _weighed(parts) or _rates(found.columns, lab=True):
        return {}
    period = {
        end: c.heading for c in found.dates for end in ("start", "end") if has_role(c.name, end)
    }
    return period if len(set(period.values())) == 2 else {}


def is_lab(found: Sketch) -> bool:
    """Dated rows are a lab's too, if they are specimens with an outcome."""
    if "time" not in found.keys or _weighed(_coupon_columns(found.columns)):
        return True
    specimens = any(
        has_role(column.name, "id")
        or {"material", "duration"} & set(kinds_for(column.name, column.unit))
        for column in found.columns
        if len(set(column.cells)) > 1 and (not column.numeric or len(column.cells) < SAMPLE_ROWS)
    )
    return specimens and "tag" not in found.keys and bool(_rates(found.columns, lab=True))


def _declare_number(draft: Draft, key: str, column: Column, lab: bool) -> bool:
    kind = kind_of(column, lab)
    if not kind and not lab and column.cells and {*map(folded, column.cells)} <= STATES.keys():
        why = 'on and off count as 1 and 0 only with kind = "running" or "maintenance"'
        draft.offer(key, {"kind": "running", "column": column.heading}, why)
        return False
    named = column.heading if column.heading != key else None
    guess = " and ".join(["kind"] * bool(kind) + ["unit"] * bool(column.unit))
    guess += " from the heading" if guess else ""
    if kind and KINDS[kind].unit and not column.unit:
        guess += f'; the file gives no unit, so add one, such as unit = "{KINDS[kind].unit}"'
    draft.set(key, {"kind": kind, "column": named, "unit": column.unit}, guess)
    return True


def _why_left_out(column: Column, rates: list[Column]) -> str | None:
    if column in rates:
        return "another measure of corrosion would give the answer away"
    if has_role(column.name, "counter") or has_role(column.name, "id"):
        return "looks like a label or a counter"
    return None if column.numeric else "holds no numbers"


def _declare_rate(draft: Draft, key: str, rates: list[Column], usual: str) -> None:
    if not rates:
        why = "NO column looks like a corrosion rate; nothing can be trained until one is named"
        draft.set(key, {"column": UNNAMED, "unit": usual}, why)
        return
    column = rates[0]
    steps = np.diff(column.values)
    rising = (
        len(steps) > TREND_STEPS
        and steps.any()
        and min((steps < 0).mean(), (steps > 0).mean()) < BACK_STEP_SHARE
    )
    if key == "probe" and (measures(column.unit, "mm") or (not column.unit and rising)):
        lost = {"column": column.heading, "unit": "um/y", "cumulative": column.unit or "um"}
        why = "" if column.unit else "; the file gives NO unit of length, so check it"
        draft.set(key, lost, f"looks like metal lost so far{why}")
    elif measures(column.unit, "mm/y"):
        draft.set(key, {"column": column.heading, "unit": column.unit}, "from the heading")
    else:
        why = "from the heading; the file gives NO unit of rate, so check it"
        draft.set(key, {"column": column.heading, "unit": usual}, why)


def draft_circuit(draft: Draft, name: str, sources: list[str], columns: list[Column]) -> None:
    rates = _rates(columns, lab=False)
    draft.table(f"circuits.{name}", {"sources": sources})
    _declare_rate(draft, "probe", rates, "mpy")
    draft.offer("loop", "open", 'or "closed"; with metal it picks the rating bands')
    draft.offer("metal", "carbon_steel", 'or "copper_alloy"')
    draft.table(f"circuits.{name}.sensors")
    taken, declared = set[str](), False
    for column in columns:
        if column in rates[:1]:
            continue
        key = fresh_key(column.name, taken, "sensor")
        if why := _why_left_out(column, rates):
            draft.offer(key, {"column": column.heading}, why)
        else:
            declared |= _declare_number(draft, key, column, lab=False)
    if not declared:
        draft.set(fresh_key("", taken, "sensor"), {"column": UNNAMED}, "NO sensor was found")


def _declare_weight_loss(
    draft: Draft, parts: dict[str, Column], period: dict[str, str], has_density: bool
) -> None:
    sides = ["length", "width", "thickness"]
    masses = ["before", "after"] if {"before", "after"} <= parts.keys() else ["loss"]
    size = [*sides, "hole"] if "area" not in parts and set(sides) <= parts.keys() else ["area"]
    for part in (*masses, "blank", *size, "duration", "density"):
        usual = _USUAL_UNITS.get(part, COUPON_UNITS[part])
        if column := parts.get(part):
            doubt = "" if column.unit else "; the file gives NO unit, so check it"
            why = f"from the heading{doubt}"
            draft.set(part, {"column": column.heading, "unit": column.unit or usual}, why)
        elif part == "duration" and period:
            draft.set("period", period, "the dates in and out")
        elif part in ("area", "duration"):
            why = f'NO column looks like it; name one, or give one value as {part} = "1 {usual}"'
            draft.set(part, {"column": UNNAMED, "unit": usual}, why)
        elif part == "density" and not has_density:
            draft.set(part, "7.86 g/cm3", "that of carbon steel")


def _is_built_in_material(column: Column) -> bool:
    known = {folded(name) for name in CASING_STEELS}
    return bool(column.cells) and {folded(cell) for cell in column.cells} <= known


def draft_study(
    draft: Draft, name: str, source: str, columns: list[Column], period: dict[str, str]
) -> None:
    rates, parts = _rates(columns, lab=True), _coupon_columns(columns)
    weighed = not rates and _weighed(parts)
    draft.table(f"studies.{name}", {"sources": [source]})
    if not weighed:
        _declare_rate(draft, RATE, rates, "mm/y")
    used = rates[:1] + [column for part, column in parts.items() if part != "duration"]
    if group := next((column for column in columns if has_role(column.name, "group")), None):
        draft.set("group", group.heading, "rows of one group stay in one fold")
        used.append(group)
    if label := next((column for column in columns if has_role(column.name, "id")), None):
        why = "a later row with the same label corrects the earlier one"
        if label.numeric or len(set(label.cells)) < len(label.cells):
            draft.offer("id", label.heading, f"only if no two specimens share a label: {why}")
        else:
            draft.set("id", label.heading, why)
        used.append(label)
    if weighed:
        draft.table(f"studies.{name}.weight_loss")
        _declare_weight_loss(draft, parts, period, any(map(_is_built_in_material, columns)))
    draft.table(f"studies.{name}.factors")
    taken, declared = set[str](), False
    for column in (column for column in columns if column not in used):
        key = fresh_key(column.name, taken, "factor")
        declared |= _declare_factor(draft, key, column, rates)
    if not declared:
        draft.set(fresh_key("", taken, "factor"), {"column": UNNAMED}, "NO factor was found")


def _declare_factor(draft: Draft, key: str, column: Column, rates: list[Column]) -> bool:
    named = column.heading if column.heading != key else None
    metal = "material" in kinds_for(column.name, None) and not column.unit
    levels = len({folded(cell) for cell in column.cells})
    if _is_built_in_material(column):
        draft.set(key, {"kind": "material", "column": named}, "these are the built-in steels")
    elif metal and levels:
        why = 'for kind = "material", give each a [materials.NAME] table with its chromium'
        draft.set(key, {"kind": "category", "column": named}, why)
    elif has_role(column.name, "outcome") or has_role(column.name, "remark"):
        draft.offer(key, {"column": column.heading}, "does not look like a condition of the test")
        return False
    elif not column.numeric and 0 < levels <= max(2, len(column.cells) // 2):
        draft.set(key, {"kind": "category", "column": named}, f"{levels} different texts")
    elif reason := _why_left_out(column, rates):
        draft.offer(key, {"column": column.heading}, reason)
        return False
    else:
        _declare_number(draft, key, column, lab=True)
    return True
