"""The answers of `why`, `what-if` and `window`, from the command, the service and Python alike."""

import datetime
from typing import Annotated, NotRequired

from pydantic import WithJsonSchema
from typing_extensions import TypedDict  # Pydantic needs this one before Python 3.12.

from corrocast.records.answer import CircuitVerdict, Warnings, says

# OpenAPI tools understand a plain array better than the `prefixItems` that a tuple would give.
_PAIR = {"type": "array", "items": {"type": "number"}, "minItems": 2, "maxItems": 2}
Ranges = list[dict[str, Annotated[tuple[float, float], WithJsonSchema(_PAIR)]]]
CouponRatio = Annotated[
    float | None, says("Coupons over probe, if they lose more. `high` is multiplied by it.")
]


class Basis(TypedDict):
    verdict: NotRequired[CircuitVerdict]
    problem: str
    version: str
    unit: Annotated[str, says("Of every rate in the answer.")]
    simulated: bool
    date: Annotated[datetime.date, says("The circuit's day, or the night a study was trained.")]
    warnings: Warnings


class Cause(TypedDict):
    input: str
    factor: Annotated[float, says("The cause multiplied the rate by this.")]
    normal: Annotated[float, says("The input's mean on the normal days.")]
    value: Annotated[float, says("The input's mean on the day.")]
    unit: str | None
    together_with: Annotated[list[str], says("The inputs that move with it, and share the factor.")]
    text: str


class Why(Basis):
    rate: float
    measured: Annotated[bool, says("False where the virtual sensor stands in for the probe.")]
    normal: Annotated[float, says("The usual rate from `normal_from` to `normal_to`.")]
    normal_from: datetime.date
    normal_to: datetime.date
    ratio: Annotated[float, says("Rate over normal: the factors times `unexplained`.")]
    causes: Annotated[list[Cause], says("The largest comes first, whether it raises or lowers.")]
    unexplained: float


class Move(TypedDict):
    input: str
    before: float | str
    after: float | str
    unit: str | None
    follows: Annotated[str | None, says("The input that takes it along, if it was not given.")]


class WhatIf(Basis):
    before: Annotated[float, says("The rate if the starting conditions lasted.")]
    after: Annotated[float | None, says("The lasting rate; null if the data cannot show it.")]
    low: Annotated[float | None, says("The bottom of a 90% interval for `after`.")]
    high: Annotated[float | None, says("The top of a 90% interval for `after`.")]
    ratio: Annotated[float | None, says("After over before.")]
    ratio_low: Annotated[float | None, says("The bottom of a 90% interval for `ratio`.")]
    ratio_high: Annotated[float | None, says("The top of a 90% interval for `ratio`.")]
    limit: float | None
    coupon_ratio: CouponRatio
    extrapolated: Annotated[bool, says("Whether an input lies outside the trained range.")]
    changes: list[Move]
    held: Annotated[dict[str, float | str], says("The inputs that stay as they are.")]
    units: dict[str, str | None]


class Window(Basis):
    limit: float
    ranges: Annotated[
        Ranges,
        says("Each gives every input a range. Anywhere inside it, `high` is under the limit."),
    ]
    coupon_ratio: CouponRatio
    probe_ranges: Annotated[
        Ranges, says("In these the probe reads under the limit, whatever the coupons lose.")
    ]
    unconfirmed_ranges: Annotated[
        Ranges, says("The model's ranges, while a verdict in doubt leaves the two above empty.")
    ]
    now: Annotated[dict[str, float], says("The inputs' own starting values.")]
    held: Annotated[dict[str, float | str], says("The ranges hold with the others at these.")]
    together_with: Annotated[dict[str, list[str]], says("These move with each input.")]
    units: dict[str, str | None]
    axes: Annotated[dict[str, list[float]], says("The values that were tried.")]
    high: Annotated[
        list[list[float | None]],
        says("A row along the first input for each value of the second. Null without evidence."),
    ]
    picture: Annotated[str | None, says("The SVG file, where the command or Python wrote one.")]
