"""Recognises a table of specimens, and drafts it as a study."""

from corrocast.config.draft import Draft
from corrocast.config.placeholders import NO_COLUMN
from corrocast.config.source import folded
from corrocast.config.study import CASING_STEELS
from corrocast.domain.history import RATE
from corrocast.plurals import listing
from corrocast.sources.drafting.columns import SAMPLE_ROWS, Column, fresh_key
from corrocast.sources.drafting.corrosion import evidence, rates_among, why_no_cause
from corrocast.sources.drafting.coupon_sheet import (
    alloy_column,
    coupon_columns,
    draft_weight_loss,
    is_weighed,
)
from corrocast.sources.drafting.headings import has_role, kinds_for, says
from corrocast.sources.drafting.sketch import Sketch
from corrocast.sources.drafting.variables import (
    Line,
    declare_number,
    missing_rate,
    rate_line,
    why_left_out,
)

FEW_GROUPS = 5  # Fewer groups than this could not fill the folds, and are more likely a factor.


def is_study(found: Sketch) -> bool:
    """Dated rows are a lab's too, if they are specimens with an outcome."""
    if "time" not in found.keys or is_weighed(coupon_columns(found.columns)):
        return True
    of_plants = any(has_role(column.heading, "plant") for column in found.columns)
    specimens = any(
        (has_role(column.name, "id") and not of_plants)
        or {"material", "duration"} & set(kinds_for(column.name, column.unit))
        for column in found.columns
        if len(column.levels) > 1 and not evidence(column, lab=True)
        if not column.numeric or len(column.cells) < SAMPLE_ROWS
        if not (column.numeric and "material" in kinds_for(column.name, None))
    )
    return specimens and "tag" not in found.keys and bool(rates_among(found.columns, lab=True))


def _the_rate(rates: list[Column]) -> tuple[Line, list[Column]]:
    """A study has one rate, so several that are as likely are the user's to choose from."""
    if not rates:
        return missing_rate("NO column looks like a corrosion rate, so name it"), []
    best = [rate for rate in rates if evidence(rate, lab=True) == evidence(rates[0], lab=True)]
    best = [rate for rate in best if says(rate.name, r"\b(mean|average|avg)\b")] or best
    best = [rate for rate in best if not says(rate.name, r"\b(initial|baseline)\b")] or best
    # One name in several units is one rate, however it was rounded.
    one = len({rate.name for rate in best}) == 1 and len({rate.unit for rate in best}) == len(best)
    if best[1:] and not one:
        return missing_rate(f"choose one of {listing(repr(rate.heading) for rate in best)}"), []
    return rate_line(best[0], lab=True), best[:1]


def _is_built_in_material(column: Column) -> bool:
    return bool(column.cells) and column.levels <= {folded(name) for name in CASING_STEELS}


def draft_study(
    draft: Draft,
    name: str,
    source: str,
    columns: list[Column],
    period: dict[str, str],
    for_wells: bool,
) -> dict[str, Column]:
    """Gives the factors. A well names its steel, so for wells an alloy is of the kind material."""
    rates, parts = rates_among(columns, lab=True), coupon_columns(columns)
    weighed, used = not rates and is_weighed(parts), list[Column]()
    draft.table(f"studies.{draft.key(name)}", {"sources": [source]})
    if not weighed:
        line, used = _the_rate(rates)
        draft.set(RATE, *line)
    groups = (c for c in columns if has_role(c.name, "group") and len(c.levels) >= FEW_GROUPS)
    if group := next(groups, None):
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
        draft.table(f"studies.{draft.key(name)}.weight_loss")
        weighing = draft_weight_loss(draft, parts, period, any(map(_is_built_in_material, columns)))
        used += [column for column in weighing if column is not parts.get("duration")]
    draft.table(f"studies.{draft.key(name)}.factors")
    taken, declared, alloy = set[str](), dict[str, Column](), alloy_column(columns)
    for column in (column for column in columns if column not in used):
        key = fresh_key(column.name, taken, "factor")
        if column in (parts.get("before"), parts.get("blank")):
            draft.offer(key, {"column": column.heading}, "a weighing is no condition of the test")
        elif column is alloy and for_wells:
            draft.set(key, {"kind": "material", "column": column.heading}, "it names the steels")
            declared[key] = column
        elif _declare_factor(draft, key, column, rates, column is alloy):
            declared[key] = column
    if not declared:
        draft.set(fresh_key("", taken, "factor"), {"column": NO_COLUMN}, "NO factor was found")
    return declared


def _declare_factor(
    draft: Draft, key: str, column: Column, rates: list[Column], is_alloy: bool
) -> bool:
    named, levels = column.heading if column.heading != key else None, len(column.levels)
    effect = why_no_cause(column, rates, lab=True)
    if _is_built_in_material(column):
        draft.set(key, {"kind": "material", "column": named}, "these are the built-in steels")
    elif is_alloy and not effect:
        why = 'for kind = "material", give each a [materials.NAME] table with its chromium'
        draft.set(key, {"kind": "category", "column": named}, why)
    elif effect or has_role(column.name, "remark") or has_role(column.name, "judgement"):
        draft.offer(key, {"column": column.heading}, effect or "it is no condition of the test")
        return False
    elif not (column.numeric or column.is_label) and 0 < levels <= max(2, len(column.cells) // 2):
        draft.set(key, {"kind": "category", "column": named}, f"{levels} different texts")
    elif reason := why_left_out(column, rates, lab=True):
        draft.offer(key, {"column": column.heading}, reason)
        return False
    else:
        declare_number(draft, key, column, lab=True)
    return True
