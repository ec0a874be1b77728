"""Finds the ranges of one or two inputs that keep the top of the interval under the limit."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from corrocast.assessment.cause_words import amount, held_at, in_doubt
from corrocast.assessment.champions import basis, beyond_training
from corrocast.assessment.situation import Situation
from corrocast.domain.arrays import Floats, Mask
from corrocast.domain.errors import InvalidInput
from corrocast.records.causes import Ranges, Window

MOST_VALUES = 68  # An input is tried at up to so many round values.
NEAR, LEAST_DAYS = 0.12, 3  # Evidence is so many days within this share of each input's range.


def round_values(low: float, high: float, most: int = MOST_VALUES) -> Floats:
    least = (high - low) / most or 1
    steps = 10 ** np.floor(np.log10(least)) * np.array([1, 2, 5, 10])
    step = steps[steps >= least][0]
    return np.asarray(np.arange(np.ceil(low / step), np.floor(high / step) + 1) * step).round(12)


@dataclass(frozen=True)
class InputSweep:
    """Holds what one input does to ln(rate) at each value, from where it starts."""

    values: Floats
    shift: Floats
    variance: Floats
    near: Mask  # This marks the trained days that lie near each value, as (values, days).

    @classmethod
    def of(cls, start: Situation, key: str, worth: float) -> Self | str:
        """Gives the reason instead, if the input's effect cannot be shown."""
        effects = start.effects
        if key not in effects.terms:
            return effects.left_out[key]
        seen, lead = np.array(effects.terms[key].seen), effects.terms[effects.terms[key].lead]
        values = round_values(seen.min() / worth, seen.max() / worth)
        if isinstance(refusal := effects.response(start.spec, key, values * worth), str):
            return refusal
        driver = effects.driver(lead, effects.moved(key, values * worth, start.values))
        shift = lead.shift(effects.driver(lead, start.values), driver).size
        near = np.abs(values[:, None] * worth - seen) <= NEAR * np.ptp(seen)
        near &= ((driver >= lead.ends[0]) & (driver <= lead.ends[1]))[:, None]
        return cls(values, shift, lead.shift(0.0, driver).error ** 2, near)


def _runs(safe: Mask) -> list[tuple[int, int]]:
    """Gives the first and last place of each unbroken run."""
    edges = np.flatnonzero(np.diff(safe, prepend=False, append=False)).reshape(-1, 2)
    return [(first, stop - 1) for first, stop in edges.tolist() if stop - first > 1]


def _largest_box(safe: Mask) -> list[list[tuple[int, int]]]:
    """Gives the largest box of safe cells as its places along each input, or nothing."""
    best, most = [], 0
    for top in range(len(safe)):
        rows = np.logical_and.accumulate(safe[top:], axis=0)
        counts = rows.cumsum(axis=1)
        widths = counts - np.maximum.accumulate(np.where(rows, 0, counts), axis=1)
        areas = (widths - 1) * np.arange(len(rows))[:, None]
        if areas.max() > most:
            down, last = divmod(int(areas.argmax()), safe.shape[1])
            best, most = [[(last - widths[down, last] + 1, last), (top, top + down)]], areas.max()
    return best


def _highs(start: Situation, axes: list[InputSweep], leads: list[str]) -> Floats:
    """Gives the interval's top, with a row for each value of a second input."""
    zero, always = np.zeros(1), np.ones((1, axes[0].near.shape[1]), bool)
    across, down, *_ = (*axes, InputSweep(zero, zero, zero, always))
    variance = start.variance(leads) + across.variance + down.variance[:, None]
    logs = start.log_rate() + start.caution + across.shift + down.shift[:, None]
    days = down.near.astype(float) @ across.near.T.astype(float)
    return np.where(days >= LEAST_DAYS, np.exp(logs + start.reach(variance)), np.nan)


def _ranges(labels: list[str], axes: list[InputSweep], safe: Mask) -> Ranges:
    boxes = _largest_box(safe) if axes[1:] else [[run] for row in safe for run in _runs(row)]
    return [
        {
            label: (float(axis.values[first]), float(axis.values[last]))
            for label, axis, (first, last) in zip(labels, axes, box, strict=True)
        }
        for box in boxes
    ]


def window(start: Situation, names: Sequence[str], limit: float | None = None) -> Window:
    """`limit` replaces the probe's own."""
    effects, limit = start.effects, start.limit if limit is None else limit
    if limit is None or not 0 < limit < np.inf:
        raise InvalidInput(f"limit: give one above 0, or declare it for {start.spec.target}")
    if not 1 <= len(names) <= 2:
        raise InvalidInput("inputs: name one or two")
    named = [start.named(name) for name in names]
    labels = [key if worth == 1 else "cycles" for key, _, worth in named]
    groups = [effects.group(effects.terms[k].lead) if k in effects.terms else [] for k, *_ in named]
    leads = [
        group[0].input if group else key for group, (key, *_) in zip(groups, named, strict=True)
    ]
    if len(set(leads)) < len(leads):
        raise InvalidInput(f"{' and '.join(labels)} move together as one cause, so name only one")
    moving = {term.input for group in groups for term in group} | {key for key, *_ in named}
    held = {key: value for key, value in start.values.items() if key not in moving}
    beyond = beyond_training(start.model, {k: v for k, v in held.items() if k in effects.terms})
    found = [InputSweep.of(start, key, worth) for key, _, worth in named]
    warnings = [f"{text}, so there is no evidence for a window" for text, _ in beyond.values()]
    warnings += [f"{text}, so it has no window" for text in found if isinstance(text, str)]
    axes = [] if warnings else [axis for axis in found if isinstance(axis, InputSweep)]
    high = _highs(start, axes, leads) if axes else np.empty((0, 0))
    ranges = _ranges(labels, axes, high < limit)
    if axes and not ranges:
        top = amount(limit, start.spec.unit)
        warnings.append(f"no range with evidence keeps the rate surely under {top}")
    return Window(
        **basis(start.model, start.day, warnings + start.warnings),
        picture=None,
        limit=limit,
        ranges=ranges,
        coupon_ratio=start.coupon_ratio,
        probe_ranges=_ranges(labels, axes, high < limit * (start.coupon_ratio or 1)),
        unconfirmed_ranges=[],
        now={
            label: float(start.values[key]) / worth
            for label, (key, _, worth) in zip(labels, named, strict=True)
            if key in start.values
        },
        held={key: value for key, value in held.items() if key in effects.terms},
        together_with={
            label: [term.input for term in group if term.input != label]
            for label, group in zip(labels, groups, strict=True)
        },
        units=start.spec.input_units | dict.fromkeys(set(labels) - set(start.spec.inputs)),
        axes={label: axis.values.tolist() for label, axis in zip(labels, axes, strict=False)},
        high=[[None if x != x else float(f"{x:.4g}") for x in row] for row in high.tolist()],
    )


def in_words(found: Window) -> list[str]:
    def listed(ranges: Ranges) -> str:
        boxes = (
            " and ".join(
                f"{key} from {low:g} to {high:g} {found['units'][key] or ''}".strip()
                for key, (low, high) in box.items()
            )
            for box in ranges
        )
        return ", or ".join(boxes)

    under = f"under {amount(found['limit'], found['unit'])} with"
    sentences = [f"The rate stays {under} {listed(found['ranges'])}."]
    if not found["ranges"]:
        sentences = ["There is no window."]
    if in_doubt(found):
        sentences = [f"No range is known to be safe while the verdict is {found['verdict']}."]
    if unconfirmed := found["unconfirmed_ranges"]:
        sentences += [f"The model points to {listed(unconfirmed)}, which nothing confirms."]
    if found["probe_ranges"] != found["ranges"]:
        probed = listed(found["probe_ranges"])
        sentences += [f"Without the coupons, the probe reads {under} {probed}."]
    together = ((key, others) for key, others in found["together_with"].items() if others)
    sentences += [f"{key} takes {', '.join(others)} along." for key, others in together]
    return sentences + [held_at(found["held"], found["units"])] * bool(found["held"])
