"""The answers of `why` and `what-if` in words, the same in the terminal and on the page."""

from collections.abc import Mapping
from typing import Literal

from corrocast.domain.verdict import DOUBTFUL
from corrocast.records.answer import Answer
from corrocast.records.causes import Basis, WhatIf, Why

Stands = Literal["over", "perhaps over", "not known to be under", "under"]


def stands(rate: float, high: float, limit: float, doubted: bool) -> Stands:
    if rate > limit:
        return "over"
    if high >= limit:
        return "perhaps over"
    return "not known to be under" if doubted else "under"


def in_doubt(found: Answer | Basis) -> bool:
    """Says whether the circuit's verdict forbids the answer to read as an all-clear."""
    return found.get("verdict") in DOUBTFUL


def against_limit(standing: Stands, limit: float, unit: str) -> str:
    return f"It is {standing} the limit of {amount(limit, unit)}."


def why_sentence(found: Why) -> str:
    return (
        f"The rate was {amount(found['rate'], found['unit'])}, {times(found['ratio'])} its normal "
        f"of {amount(found['normal'])} ({found['normal_from']} to {found['normal_to']})."
    )


def what_if_sentences(found: WhatIf) -> list[str]:
    before, unit = amount(found["before"], found["unit"]), found["unit"]
    if found["after"] is None:
        return [f"The rate starts at {before}.", "The data gives no number for this change."]
    low, high = amount(found["low"] or 0), amount(found["high"] or 0)
    ratio, *ends = (
        times(x or 0) for x in (found["ratio"], found["ratio_low"], found["ratio_high"])
    )
    return [
        f"The lasting rate goes from {before} to {amount(found['after'], unit)} "
        f"(90%: {low} to {high}).",
        f"That is {ratio} (90%: {' to '.join(ends)}).",
    ]


def amount(value: float | str, unit: str | None = None) -> str:
    """Gives three significant digits, but every digit before the point."""
    if isinstance(value, str):
        return value
    return f"{value:{'.0f' if 100 <= abs(value) < 1e9 else '.3g'}} {unit or ''}".strip()


def times(factor: float) -> str:
    """A small change needs more digits than a large one."""
    return f"×{factor:.2f}" if 0.1 <= factor < 1.5 else f"×{amount(float(f'{factor:.2g}'))}"


def held_at(values: Mapping[str, float | str], units: Mapping[str, str | None]) -> str:
    each = (f"{key} {amount(value, units[key])}" for key, value in values.items())
    return f"Held: {', '.join(each)}."
