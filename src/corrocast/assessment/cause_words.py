"""The answers of `why` and `what-if` in words, the same in the terminal and on the page."""

from typing import Literal

from corrocast.assessment.situation import amount, times
from corrocast.records.causes import WhatIf, Why

Stands = Literal["over", "perhaps over", "not known to be under", "under"]


def stands(rate: float, high: float, limit: float, extrapolated: bool) -> Stands:
    if rate > limit:
        return "over"
    if high >= limit:
        return "perhaps over"
    return "not known to be under" if extrapolated else "under"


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
