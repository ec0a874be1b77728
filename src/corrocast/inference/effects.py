"""The effects model says what each input does to ln(rate). It is stored as plain numbers.

A champion is chosen to predict. It may be flat beyond its range, share an effect wrongly among
inputs that move together, or lean on an input that only follows the rate. This model is additive,
keeps such inputs apart, and knows how sure each effect is.
"""

from collections.abc import Mapping
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from corrocast.config.spec import ProblemSpec
from corrocast.domain.arrays import Floats, Mask
from corrocast.records.card import Record

EFFECTS = "effects.json"
STEPS_A_DAY = 8  # Steps of three hours show a short upset, at a third of the cost of hours.
# These are the time constants, in days, with which the rate may follow an input.
LAGS = (0.0, 0.12, 0.3, 0.7, 1.5, 3.0, 6.0)
OTHER_LAGS = (0.0, 1.5, 6.0)  # A part of an effect may come sooner or later than the rest.
SURE = 3.0  # Many inputs are tried, so an effect must be this many standard errors to be shown.
# The data cannot reveal all that is wrong with the model, such as inputs that act together. These
# shares of an effect are added to its standard error.
FORM_ERROR = 0.1
SAMPLED_ERROR = 0.35  # A lab's scatter, and its blindness between samples, dilute an effect.
BEYOND_ERROR = 0.25  # This share is of the part that lies outside the trained range.

# More of such an input raises the rate (1) or lowers it (-1).
KIND_SIGNS = {
    **dict.fromkeys(("chloride", "sulfate", "chlorine", "orp", "co2_pressure"), 1),
    **dict.fromkeys(("conductivity", "tds", "temperature"), 1),
    **dict.fromkeys(("ph", "inhibitor", "alkalinity", "calcium_hardness", "chromium"), -1),
}
BULK_KINDS = ("conductivity", "tds")  # They measure harmful and protective ions together.


def implied_sign(spec: ProblemSpec, key: str) -> int:
    """Gives the direction in which an input's kind moves the rate, or 0 if it may go either way."""
    kind = spec.inputs[key].kind
    if kind == "temperature" and (spec.kind == "rate" or not spec.circuit.loop):
        return 0  # Heat lays down scale in an autoclave, and dries a surface in the open air.
    if kind == "ph" and spec.kind != "rate" and spec.circuit.metal not in (None, "carbon_steel"):
        return 0  # Copper, zinc and aluminium also dissolve in alkaline water.
    return KIND_SIGNS.get(kind, 0)


def lagged(steps: Floats, days: float) -> Floats:
    """Passes (steps, columns) through a first-order lag, as if the first step had always held."""
    if not days:
        return steps
    keep = np.exp(-1 / (days * STEPS_A_DAY))
    late = days * STEPS_A_DAY * (1 - keep)  # This share of a step's change shows in later steps.
    kernel = np.append(1 - late, late * (1 - keep) * keep ** np.arange(10 * days * STEPS_A_DAY))
    size = 1 << (len(steps) + len(kernel)).bit_length()
    product = np.fft.rfft(steps - steps[0], size, axis=0) * np.fft.rfft(kernel, size)[:, None]
    return np.asarray(np.fft.irfft(product, size, axis=0)[: len(steps)] + steps[0])


def by_day(steps: Floats) -> Floats:
    return np.asarray(steps.reshape(-1, STEPS_A_DAY, *steps.shape[1:]).mean(axis=1))


def day_of_logs(steps: Floats) -> Floats:
    """Gives the log of each day's mean, from the logs of its steps."""
    return np.log(by_day(np.exp(steps)))


class Scale(Record):
    """Turns values into standard scores. Above `knee` the scale is logarithmic."""

    knee: float | None = None
    centre: float = 0
    spread: float = 1

    def score(self, values: ArrayLike) -> Floats:
        plain = np.asarray(values, float)
        plain = np.arcsinh(plain / self.knee) if self.knee else plain
        return np.asarray((plain - self.centre) / self.spread)

    def value(self, scores: ArrayLike) -> Floats:
        plain = np.asarray(scores, float) * self.spread + self.centre
        return np.asarray(self.knee * np.sinh(plain.clip(-50, 50)) if self.knee else plain)


class Shift(NamedTuple):
    """These are changes of ln(rate), with their standard errors."""

    size: Floats
    error: Floats
    sure: Mask


class Term(Record):
    """A term is one input's part of ln(rate).

    Inputs that move together are one cause, whose `lead` carries the effect. The term of each
    other input has only the effect of its departure from the lead.
    """

    input: str
    lead: str
    scale: Scale = Scale()
    slope: float = 1  # A follower's score is about `offset + slope ×` its lead's.
    offset: float = 0
    sampled: bool = False  # It is measured on fewer than half of the days.
    ends: tuple[float, float] = (0, 0)  # Training saw this range of `driver`.
    knots: list[float] = []  # The line bends at these values of `driver`.
    levels: list[str] = []  # A material or category has an effect for each of these.
    lag: float = 0
    weights: list[float] = []  # They weigh `basis`. An input without them has no effect of its own.
    covariance: list[list[float]] = []
    passing: list[float] = []  # These parts act by OTHER_LAGS, and leave the lasting effect alone.
    seen: list[float] = []  # These are its values in the trained days or rows.

    @property
    def leads(self) -> bool:
        return self.lead == self.input

    def basis(self, driver: ArrayLike) -> Floats:
        """Each bend faces away from the middle, so that the first column is the slope there."""
        column, knots = np.asarray(driver)[..., None], np.array(self.knots)
        if self.levels:
            return np.asarray(column == np.array(self.levels, object), float)
        bends = np.where(knots < 0, np.minimum(column - knots, 0), np.maximum(column - knots, 0))
        return np.concatenate([column, bends], axis=-1)

    def lasting(self, driver: ArrayLike) -> Floats:
        return np.asarray(self.basis(driver) @ np.array(self.weights))

    def course(self, driver: Floats) -> Floats:
        """Gives the term in each step, as the rate follows the input with its lags."""
        line = driver[:, None]
        course = lagged(self.lasting(line) - sum(self.passing) * line, self.lag)
        for weight, days in zip(self.passing, OTHER_LAGS, strict=True):
            course = course + weight * lagged(line, days)
        return course[:, 0]

    def weigh(self, change: Floats) -> Shift:
        """`change` is a difference of two values of `basis`."""
        size = change @ np.array(self.weights)
        error = np.sqrt(np.abs((change @ np.array(self.covariance) * change).sum(axis=-1)))
        share = SAMPLED_ERROR if self.sampled else FORM_ERROR
        return Shift(size, np.hypot(error, share * size), np.abs(size) > SURE * error)

    def shift(self, before: ArrayLike, after: ArrayLike) -> Shift:
        """Gives the lasting effect of moving `driver`."""
        whole = self.weigh(self.basis(after) - self.basis(before))
        if self.levels:
            return whole
        ends = (np.clip(np.asarray(end), *self.ends) for end in (before, after))
        inside = np.diff([*np.broadcast_arrays(*map(self.lasting, ends))], axis=0)[0]
        return whole._replace(error=np.hypot(whole.error, BEYOND_ERROR * (whole.size - inside)))


class Effects(Record):
    terms: dict[str, Term]
    left_out: dict[str, str]  # Each of these inputs has the reason why it is no cause.
    level: float  # ln(rate) is this and the terms.
    spread: float  # A day's ln(rate) exceeds the model's by more than this on one day in twenty.

    @property
    def acting(self) -> list[Term]:
        return [term for term in self.terms.values() if term.weights]

    @cached_property
    def medians(self) -> dict[str, float]:
        return {key: float(np.median(term.seen)) for key, term in self.terms.items() if term.seen}

    def log_rate(self, values: Mapping[str, ArrayLike]) -> float:
        """Gives ln(rate) if these values lasted."""
        return self.level + sum(float(t.lasting(self.driver(t, values))) for t in self.acting)

    def group(self, lead: str) -> list[Term]:
        """Gives a cause's inputs, with its lead first."""
        members = (term for term in self.terms.values() if term.lead == lead)
        return sorted(members, key=lambda term: not term.leads)

    def driver(self, term: Term, values: Mapping[str, ArrayLike]) -> Floats:
        """Gives a lead's score, a follower's departure from its lead, or the names of levels."""
        if term.levels:
            return np.asarray(values[term.input], object)
        own = term.scale.score(values[term.input])
        if term.leads:
            return own
        return own - term.offset - term.slope * self.terms[term.lead].scale.score(values[term.lead])

    def moved(self, key: str, to: ArrayLike, start: Mapping[str, ArrayLike]) -> dict[str, Floats]:
        """Gives the values of a cause's inputs when one is moved and the others follow it."""
        term = self.terms[key]
        step = (term.scale.score(to) - term.scale.score(start[key])) / term.slope
        return {
            other.input: other.scale.value(
                other.scale.score(start[other.input]) + other.slope * step
            )
            for other in self.group(term.lead)
        } | {key: np.asarray(to, float)}

    def contrary(self, spec: ProblemSpec, key: str, slope: ArrayLike) -> Mask:
        """Marks where the rate's slope along an input goes against what the kinds imply.

        A cause may go either way if its inputs pull both ways, as calcium and chloride do.
        """
        term = self.terms[key]
        signs = {implied_sign(spec, key)}
        if signs == {0} or spec.inputs[key].kind in BULK_KINDS:
            signs = self._signs(spec, term)
        return _against(signs, slope)

    def contrary_cause(self, spec: ProblemSpec, lead: str, slope: float) -> bool:
        return bool(_against(self._signs(spec, self.terms[lead]), slope))

    def _signs(self, spec: ProblemSpec, along: Term) -> set[int]:
        return {
            implied_sign(spec, term.input) * int(np.sign(term.slope * along.slope))
            for term in self.group(along.lead)
        } - {0}

    def response(self, spec: ProblemSpec, key: str, values: Floats) -> Shift | str:
        """Gives the effect of moving a cause from its median, or the reason why none is shown."""
        if key not in self.terms:
            return self.left_out[key]
        lead, start = self.terms[self.terms[key].lead], self.medians
        moved = self.moved(key, values, start)
        shift = lead.shift(self.driver(lead, start), self.driver(lead, moved))
        if not shift.sure.any():
            return unshown(key)
        if (shift.sure & self.contrary(spec, key, shift.size * (values - start[key]))).any():
            return self.against_its_kind(spec, key)
        return shift

    def against_its_kind(self, spec: ProblemSpec, key: str) -> str:
        others = [term.input for term in self.group(self.terms[key].lead) if term.input != key]
        kind = spec.inputs[key].kind if implied_sign(spec, key) else "such an input"
        blame = (
            f"; it moves with {', '.join(others)}" if others else "; another cause may hide there"
        )
        return f"in this data the effect of {key} goes against what {kind} implies{blame}"


def _against(signs: set[int], slope: ArrayLike) -> Mask:
    return np.asarray(np.asarray(slope) * sum(signs) < 0)


def unshown(key: str) -> str:
    return f"the data cannot show an effect of {key}"
