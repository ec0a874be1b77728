"""Sorts a problem's inputs into causes. Those that move together are one cause."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from corrocast.config.variable import Variable
from corrocast.datasets.cases import WEEK
from corrocast.domain.arrays import Floats, Mask
from corrocast.inference.effects import Scale, Term
from corrocast.inference.trained_ranges import NO_TRUE_ZERO

LEAST_PAIRS = 8  # Fewer pairs of values correlate closely by chance.
# Inputs move together if their values correlate by the first figure, and their weekly changes by
# the second. Two that only share a season are thus kept apart.
TOGETHER = (0.8, 0.6)
TOGETHER_SAMPLED = (0.65, 0.25)  # A lab's scatter hides some of a correlation.
TOGETHER_ALIKE = (0.7, 0.2)  # Two thermometers in one water need less proof.
# A year of monthly samples follows some sensor by chance, so the two correlations must also reach
# so many of their standard errors.
SAMPLED_PROOF = (3.5, 1.7)
KNEE = 0.1  # Under this share of the median, the scale turns linear, so that zero has a place.
# The rate makes these, so they rise with it and explain nothing.
_PRODUCTS = re.compile(
    r"(?<![a-z])(iron|fe|copper|cu|imbalance|pitting|corrosion|metal.loss)(?![a-z])", re.IGNORECASE
)
_INDICES = ("lsi", "rsi", "psi", "larson_skold")


@dataclass(frozen=True)
class Column:
    """Holds an input's values by day or row, with NaN where it was not freshly measured."""

    key: str
    variable: Variable
    values: Floats
    sampled: bool = False

    @property
    def measured(self) -> Mask:
        return np.isfinite(self.values)

    @cached_property
    def scores(self) -> Floats:
        return self.scale.score(self.values)

    @cached_property
    def scale(self) -> Scale:
        """Concentrations and flows act by their ratios, so they are scored by their logs."""
        seen, kind = self.values[self.measured], self.variable.kind
        linear = kind in {"ph", *NO_TRUE_ZERO} or self.variable.nature.state or seen.min() < 0
        knee = None if linear else KNEE * float(np.median(seen[seen > 0]))
        plain = Scale(knee=knee).score(seen)
        return Scale(knee=knee, centre=np.median(plain), spread=plain.std())


def no_cause(key: str, variable: Variable, in_circuit: bool) -> str | None:
    """Says why an input is no cause, if its declaration shows that."""
    if not in_circuit:
        return None
    if key.lower() in _INDICES:
        return f"{key} is worked out from other inputs, so ask about one of those"
    named = variable.kind == "number" and _PRODUCTS.search(key)
    return follows_the_rate(key) if named or variable.kind == "rate" else None


def follows_the_rate(key: str) -> str:
    return f"{key} follows the rate, so it is an effect of corrosion and no cause"


def correlation(one: Floats, other: Floats) -> float:
    both = np.isfinite(one) & np.isfinite(other)
    if both.sum() < LEAST_PAIRS or not (np.ptp(one[both]) and np.ptp(other[both])):
        return 0.0
    return float(np.corrcoef(one[both], other[both])[0, 1])


def _alike(one: Column, other: Column) -> bool:
    kinds = {(column.variable.kind, column.variable.unit) for column in (one, other)}
    return len(kinds) == 1 and one.variable.kind == "temperature"


def _closeness(column: Column, lead: Column, in_time: bool) -> float:
    """Gives the strength of the correlation if the two move together, and otherwise 0."""
    of_values, of_changes = TOGETHER_ALIKE if in_time and _alike(column, lead) else TOGETHER
    if column.sampled:
        error = max(int((column.measured & lead.measured).sum()) - 3, 1) ** -0.5
        by_chance = np.tanh(error * np.array(SAMPLED_PROOF))
        of_values, of_changes = np.maximum(TOGETHER_SAMPLED, by_chance)
    if abs(close := correlation(column.scores, lead.scores)) < of_values:
        return 0
    if in_time:
        pairs = np.array([column.scores, lead.scores])[:, column.measured & lead.measured]
        apart = 1 if column.sampled else WEEK
        if np.sign(close) * correlation(*(pairs[:, apart:] - pairs[:, :-apart])) < of_changes:
            return 0
    return abs(close)


def _following(column: Column, lead: Column, in_time: bool) -> dict[str, str | float]:
    """Gives the line along which an input moves with its lead."""
    own, led = (each.scores[column.measured & lead.measured] for each in (column, lead))
    close = correlation(own, led)
    # A lab's scatter is all its own. Of two sensors, either may be the one that strays.
    slope = (close if column.sampled else np.sign(close)) * own.std() / led.std()
    if in_time and close > 0 and _alike(column, lead):  # They move degree for degree.
        slope = lead.scale.spread / column.scale.spread
    return {"lead": lead.key, "slope": float(slope), "offset": float(np.mean(own - slope * led))}


def grouped(columns: list[Column], log_rates: Floats, in_time: bool) -> dict[str, Term]:
    """Gives each input a term that names its lead. The best measured input of a cause leads it."""

    def rank(column: Column) -> tuple[bool, float, bool, float]:
        coverage = round(3 * float(column.measured.mean()))
        close = abs(correlation(column.scores, log_rates))
        return column.sampled, -coverage, column.variable.kind == "number", -close

    terms = {
        c.key: Term(input=c.key, lead=c.key, scale=c.scale, sampled=c.sampled) for c in columns
    }
    leads: list[Column] = []
    for column in sorted(columns, key=rank):
        if any(close := [_closeness(column, lead, in_time) for lead in leads]):
            line = _following(column, leads[int(np.argmax(close))], in_time)
            terms[column.key] = terms[column.key].model_copy(update=line)
        else:
            leads.append(column)
    return terms
