"""Drafts the line of one sensor, factor or rate, or the comment that says why it is left out."""

from corrocast.config.draft import Draft
from corrocast.config.placeholders import NO_COLUMN, NO_UNIT
from corrocast.domain.kinds import KINDS
from corrocast.sources.drafting.columns import Column
from corrocast.sources.drafting.corrosion import (
    Evidence,
    evidence,
    is_metal_loss,
    unit_of_rate,
    why_no_cause,
)
from corrocast.sources.numbers import STATES

Line = tuple[dict[str, object], str]  # These are a key's value and the reason for the guess.


def rate_line(column: Column, lab: bool) -> Line:
    if not lab and is_metal_loss(column):
        why = "" if column.unit else '; the file gives NO unit of length, such as "um" or "mil"'
        lost = column.unit or NO_UNIT
        return {"column": column.heading, "unit": "um/y", "cumulative": lost}, (
            f"looks like metal lost so far{why}"
        )
    unit, why = unit_of_rate(column, lab)
    if evidence(column, lab) == Evidence.HINT:
        why = f"only this column may be the corrosion rate, and {why}"
    return {"column": column.heading, "unit": unit}, why


def missing_rate(why: str) -> Line:
    return {"column": NO_COLUMN, "unit": NO_UNIT}, why


def why_left_out(column: Column, rates: list[Column], lab: bool) -> str | None:
    if column.is_label:
        return "looks like a label or a counter"
    return why_no_cause(column, rates, lab) or (None if column.numeric else "holds no numbers")


def declare_number(
    draft: Draft, key: str, column: Column, lab: bool, source: str | None = None
) -> bool:
    """Says whether the column was declared, and not merely offered."""
    kind = column.kind(lab)
    if not kind and not lab and column.cells and column.levels <= STATES.keys():
        why = 'on and off count as 1 and 0 only with kind = "running" or "maintenance"'
        draft.offer(key, {"kind": "running", "column": column.heading}, why)
        return False
    named = column.heading if column.heading != key else None
    guess = " and ".join(["kind"] * bool(kind) + ["unit"] * bool(column.unit))
    guess += " from the heading" if guess else ""
    if kind and KINDS[kind].unit and not column.unit:
        guess += f'; the file gives no known unit, so add one, such as unit = "{KINDS[kind].unit}"'
    draft.set(key, {"kind": kind, "column": named, "unit": column.unit, "source": source}, guess)
    return True
