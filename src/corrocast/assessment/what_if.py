"""Gives the lasting rate under other conditions, or says why the data cannot."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import numpy as np

from corrocast.assessment.champions import basis, beyond_training
from corrocast.assessment.given_values import Given, Value, from_and_to
from corrocast.assessment.situation import Situation
from corrocast.domain.errors import InvalidInput
from corrocast.domain.predictions import Predictions
from corrocast.inference.doubts import WIDEST
from corrocast.inference.effects import Term, unshown
from corrocast.inference.input_checks import Z90
from corrocast.records.causes import Move, WhatIf

# A follower still moves with its lead if it strays by no more than this share of the lead's move.
ALONG = 0.25
UNMOVED = 1e-9  # A smaller change of score is rounding.


@dataclass
class RateChange:
    """Holds the change of ln(rate), or the reasons why there is no number for it."""

    size: float = 0
    variance: float = 0
    refusals: list[str] = field(default_factory=list)


def _of_level(term: Term, before: Value, after: Value, total: RateChange) -> None:
    shift = term.shift(np.array(before, object), np.array(after, object))
    if not (shift.sure and before in term.levels and after in term.levels):
        total.refusals.append(f"{unshown(term.input)} from {before} to {after}")
    total.size += float(shift.size)
    total.variance += float(shift.error) ** 2


def _of_cause(start: Situation, end: Situation, asked: list[str], total: RateChange) -> None:
    """`asked` are those of one cause's inputs that the question changes."""
    effects, key = start.effects, asked[0]
    lead, *followers = effects.group(effects.terms[key].lead)
    moves = {
        term.input: [float(effects.driver(term, each.values)) for each in (start, end)]
        for term in (lead, *followers)
    }
    step, shifts = np.diff(moves[lead.input])[0], [lead.shift(*moves[lead.input])]
    for term in followers:
        before, after = moves[term.input]
        if abs(after - before) <= UNMOVED + ALONG * abs(term.slope * step):
            continue
        if not (term.weights and term.ends[0] <= after <= term.ends[1]):
            total.refusals.append(
                f"{term.input} and {lead.input} have always moved together, so the data cannot "
                "show the effect of one without the other"
            )
            return
        shifts.append(term.shift(before, after))
    size = float(sum(shift.size for shift in shifts))
    error = float(sum(shift.error for shift in shifts))  # Their errors are not independent.
    sure = shifts[0].sure if len(shifts) == 1 else abs(size) > 2 * error
    slopes = {k: size * (float(end.values[k]) - float(start.values[k])) for k in asked}
    if not sure:
        total.refusals.append(f"{unshown(' and '.join(asked))} over this range")
    elif all(effects.contrary(start.spec, k, slope) for k, slope in slopes.items()):
        total.refusals.append(effects.against_its_kind(start.spec, key))
    total.size += size
    total.variance += error**2


def _rate_change(start: Situation, end: Situation, asked: Iterable[str]) -> RateChange:
    total, causes = RateChange(), dict[str, list[str]]()
    for key in asked:
        if (term := start.effects.terms.get(key)) is None:
            total.refusals.append(start.effects.left_out[key])
        elif term.levels:
            _of_level(term, start.values[key], end.values[key], total)
        else:
            causes.setdefault(term.lead, []).append(key)
    for keys in causes.values():
        _of_cause(start, end, keys, total)
    return total


def _predicted(start: Situation, end: Situation) -> Predictions:
    """Gives a study's rates at both ends, as `predict` would."""
    factors = {
        key: np.array([value, end.values[key]], object if isinstance(value, str) else float)
        for key, value in start.values.items()
    }
    predicted = start.model.predictor.rate(factors)
    for rate, warnings in zip(predicted.rate, predicted.warnings, strict=True):
        if np.isnan(rate):
            raise InvalidInput(warnings[0])
    return predicted


def _ends(
    start: Situation, values: Given, changes: Given, hold: Iterable[str], alone: bool
) -> tuple[Situation, Situation, dict[str, Value]]:
    """Gives the conditions before and after, and the values that the question itself names."""
    numbers = {name for name in values if not start.named(name)[1].nature.text}
    spans = {n: from_and_to(text) if n in numbers else (None, text) for n, text in values.items()}
    start = start.at({name: first for name, (first, _) in spans.items() if first is not None})
    given = start.read({name: last for name, (_, last) in spans.items()})
    changed, held = start.read(changes, as_changes=True), {start.named(name)[0] for name in hold}
    for key in (given.keys() & changed.keys()) | (held & {*given, *changed}):
        raise InvalidInput(f"{key} is given twice; set it, change it or hold it")
    if not (given := given | changed):
        raise InvalidInput("set or change at least one input")
    after = start.carry(given, start.values if alone else held)
    return start, replace(start, values=after), given


def _differs(before: Value, after: Value) -> bool:
    if isinstance(before, str) or isinstance(after, str):
        return before != after
    return abs(after - before) > UNMOVED * abs(before)


def what_if(
    start: Situation, values: Given, changes: Given, hold: Iterable[str] = (), alone: bool = False
) -> WhatIf:
    """`hold` names inputs that stay as they are, and `alone` holds all that are not given."""
    start, end, given = _ends(start, values, changes, hold, alone)
    moved = [key for key, value in start.values.items() if _differs(value, end.values[key])]
    asked = [key for key in given if key in moved]
    change, notes = _rate_change(start, end, asked), start.warnings
    # A sampled follower has no effect of its own, so its lead's warning speaks for it.
    terms = start.effects.terms
    along = {key for key in moved if key not in given and not terms[key].weights}
    beyond = beyond_training(start.model, {k: v for k, v in end.values.items() if k not in along})
    outside = beyond_training(start.model, start.values) | beyond
    outside = {key: outside[key] for key in [*asked, *outside] if key in outside}
    doubt, extrapolated = Z90 * change.variance**0.5, bool(outside)
    size, least, most = change.size, change.size - doubt, change.size + doubt
    if start.spec.kind == "rate":
        predicted = _predicted(start, end)
        before, after = predicted.rate.tolist()
        extrapolated |= bool(predicted.extrapolated.any())  # Its material may be untested.
        low, high = float(predicted.low[1]), float(predicted.high[1])
        notes = [text for text in predicted.warnings[1] if "trained range" not in text]
        if asked and not change.refusals and (after - before) * size <= 0:
            change.refusals.append(
                "the champion and the rows' overall trend disagree on this change"
            )
        size = float(np.log(after / before))
        least, most = min(least, size - doubt), max(most, size + doubt)
    else:
        level = start.log_rate()
        reach = float(start.reach(end.variance()))
        margin = max((each for key, (_, each) in beyond.items() if key in terms), default=0)
        ends = level + np.array([0, size, size - reach, size + reach + start.caution + margin])
        before, after, low, high = np.exp(ends.clip(-(WIDEST**2), WIDEST**2)).tolist()
    if abs(size) > WIDEST:
        change.refusals.append("the change is too far from anything in the data")

    def stated(figure: float) -> float | None:
        return None if change.refusals else float(figure)

    def mover(key: str) -> str | None:
        together = (k for k in asked if k in terms and terms[k].lead == terms[key].lead)
        return None if key in given else next(together, None)

    warnings = [*(text for text, _ in outside.values()), *change.refusals, *notes]
    ratio, ratio_low, ratio_high = np.exp(np.clip([size, least, most], -2 * WIDEST, 2 * WIDEST))
    return WhatIf(
        **basis(start.model, start.day, warnings),
        before=before,
        after=stated(after),
        low=stated(low),
        high=stated(high),
        ratio=stated(ratio),
        ratio_low=stated(ratio_low),
        ratio_high=stated(ratio_high),
        limit=start.limit,
        coupon_ratio=start.coupon_ratio,
        extrapolated=extrapolated,
        units=start.spec.input_units,
        changes=[
            Move(
                input=key,
                before=start.values[key],
                after=end.values[key],
                unit=start.spec.inputs[key].unit,
                follows=mover(key),
            )
            for key in dict.fromkeys([*given, *moved])
        ],
        held={k: start.values[k] for k in terms if k in start.values.keys() - {*given, *moved}},
    )
