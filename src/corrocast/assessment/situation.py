"""What `what-if` and `window` start from: a champion's effects, and the inputs' values."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from typing import Self

import numpy as np

from corrocast.assessment import given_values
from corrocast.assessment.champions import effects_of, measured_rates
from corrocast.assessment.course import Course
from corrocast.assessment.given_values import Given, Value
from corrocast.config.spec import ProblemSpec
from corrocast.config.variable import Variable
from corrocast.datasets.cases import WEEK
from corrocast.datasets.preprocessor import log_rate
from corrocast.domain.arrays import Floats
from corrocast.domain.errors import InvalidInput
from corrocast.domain.history import WINDOW_DAYS, History
from corrocast.inference.champion import LoadedModel
from corrocast.inference.effects import Effects
from corrocast.inference.input_checks import FROM_THE_PAST, Z90
from corrocast.inference.input_steps import carried
from corrocast.screening.indices import NEEDS, Indices

CYCLES = "cycles"
LEAST_COUPON_RATIO = 1.005  # A smaller ratio would print as 1.00.
LEVEL_DAYS = 3  # The median of so many days follows the probe quickly, and ignores one odd day.


@dataclass(frozen=True)
class Situation:
    model: LoadedModel
    day: date
    values: dict[str, Value]
    limit: float | None = None
    offset: float = 0  # The probe has lately read this much above the effects model, in ln(rate).
    caution: float = 0  # The top of an interval adds this to ln(rate).
    warnings: list[str] = field(default_factory=list)
    coupon_ratio: float | None = None  # The coupons lose this many times what the probe reads.

    @classmethod
    def of_study(cls, model: LoadedModel) -> Self:
        """A study starts from the median of each number, and the commonest of each level."""
        terms, values = effects_of(model).terms, dict[str, Value]()
        for key, trained in model.card.ranges.items():
            if term := terms.get(key):
                values[key] = term.levels[0] if term.levels else float(np.median(term.seen))
            elif trained.low is not None:
                values[key] = trained.low
        return cls(model, model.card.cutoff, values)

    @classmethod
    def of_circuit(cls, model: LoadedModel, history: History, limit: float | None) -> Self:
        """A circuit starts from its newest day, at the level that its probe has lately read."""
        effects, spec = effects_of(model), model.card.spec
        if not (days := model.predictor.inputs_of(history).days_with_values):
            raise InvalidInput(f"{spec.subject} has no values of the champion's inputs")
        history = history.between(max(days[-1] - timedelta(2 * WINDOW_DAYS), days[0]), days[-1])
        course, warnings = Course.of(model, history), []
        rates = measured_rates(model, history)[-WEEK:]
        if np.isnan(rates).all():
            warnings.append("no probe has a recent rate, so the virtual sensor sets the level")
            rates[-1] = model.predictor.estimate(history, days[-1:]).rate[0]
        misses = log_rate(rates, model.card.floor) - course.logs(course.parts)[-WEEK:]
        misses = misses[np.isfinite(rates)][-LEVEL_DAYS:] - effects.level
        offset, caution = float(np.median(misses)), max(float(misses[-1]), 0)
        if abs(offset) > 2 * effects.spread:
            read = f"the rate has lately been {np.exp(offset):.2g} times what its inputs explain"
            warnings.append(f"{read}; check the probe, and look for a cause that is not measured")
        # A low reading may be a fouled probe or a passing drift, so the top takes no comfort in it.
        caution = max(caution - offset, -offset, 0)
        for key in course.missing:
            warnings.append(f"{key} is missing; {FROM_THE_PAST}")
            term = effects.terms[key]
            caution += Z90 * abs(term.weights[0]) * term.leads
        ranges, inputs = model.card.ranges, course.history
        values: dict[str, Value] = {
            key: float(course.daily.get(key, carried(inputs.column(key), trained.low))[-1])
            for key, trained in ranges.items()
            if trained.low is not None
        }
        values |= _since_sampled(effects, course)
        return cls(model, days[-1], values, limit, offset, caution, warnings)

    @property
    def effects(self) -> Effects:
        return effects_of(self.model)

    @property
    def spec(self) -> ProblemSpec:
        return self.model.card.spec

    def named(self, name: str) -> tuple[str, Variable, float]:
        """Gives the input that a name stands for, how its values are written, and their worth."""
        inputs = self.spec.inputs
        indices = [] if self.spec.kind == "rate" else [n for n in NEEDS if n not in inputs]
        if (key := given_values.known_key(name, [*inputs, *indices])) in inputs:
            return key, inputs[key], 1
        if key != CYCLES:
            behind = ", ".join(Indices.of(inputs).keys_behind(key)) or "other inputs"
            raise InvalidInput(f"{key} is worked out from {behind}, so ask about one of those")
        if not (cycle := _cycle(self.spec, self.values)):
            raise InvalidInput(
                "cycles needs the kinds conductivity and makeup_conductivity, each with a unit. "
                "Without them, change conductivity by the same share: 4 to 6 cycles is +50%"
            )
        return cycle[0], Variable(min=1), cycle[1]

    def read(self, given: Given, as_changes: bool = False) -> dict[str, Value]:
        """Gives the values that a question names, by input and in their declared units."""
        found: dict[str, Value] = {}
        for name, text in given.items():
            key, variable, worth = self.named(name)
            if key in found:
                raise InvalidInput(f"{key} is given twice")
            if key not in self.values:
                raise InvalidInput(self.effects.left_out[key])
            if isinstance(start := self.values[key], str):
                if as_changes:
                    raise InvalidInput(f"{key} is a name, so set it instead of changing it")
                found[key] = self.model.predictor.spelled(key, str(text)[: given_values.LONGEST])
                continue
            if as_changes:
                value = given_values.changed(name, variable, text, start / worth)
            else:
                value = given_values.set_to(name, variable, text)
            found[key], trained = worth * value, self.model.card.ranges[key]
            # What training saw is possible, and the limits would load the slow unit library.
            if not (trained.low or 0) <= worth * value <= (trained.high or 0):
                given_values.refuse_impossible(name, variable, value)
        return found

    def carry(self, given: dict[str, Value], held: Iterable[str] = ()) -> dict[str, Value]:
        """Gives all values once some are set, with the inputs that move with those taken along."""
        along: dict[str, list[float]] = {}
        for key, value in given.items():
            if key in self.effects.terms and not isinstance(value, str):
                for other, moved in self.effects.moved(key, value, self.values).items():
                    along.setdefault(other, []).append(float(moved))
        taken = {key: float(np.mean(each)) for key, each in along.items() if key not in held}
        return self.values | taken | given

    def at(self, given: Given) -> Self:
        """Starts from other conditions. The inputs that move with those given follow them."""
        return replace(self, values=self.carry(self.read(given)))

    def by_coupons(self, ratio: float | None) -> Self:
        """The limit is on the metal, so coupons that lose more than the probe raise every top."""
        if not ratio or ratio <= LEAST_COUPON_RATIO:
            return self
        said = (
            f"the coupons lose {ratio:.2f} times what the probe reads, so the top of each interval "
            "is raised by that"
        )
        caution, warnings = self.caution + float(np.log(ratio)), [*self.warnings, said]
        return replace(self, caution=caution, warnings=warnings, coupon_ratio=ratio)

    def log_rate(self) -> float:
        """Gives the circuit's lasting ln(rate) under these values."""
        return self.effects.log_rate(self.values) + self.offset

    def variance(self, without: Iterable[str] = ()) -> float:
        """Gives the doubt of ln(rate), which grows as the inputs leave their usual values."""
        terms = (term for term in self.effects.acting if term.input not in without)
        shifts = (term.shift(0.0, self.effects.driver(term, self.values)) for term in terms)
        return float(sum(shift.error**2 for shift in shifts))

    def reach(self, variance: Floats | float) -> Floats:
        """Gives the distance in ln(rate) from a lasting rate to either end of its interval."""
        return np.asarray(np.hypot(self.effects.spread, Z90 * np.sqrt(variance)))


def _since_sampled(effects: Effects, course: Course) -> dict[str, float]:
    """A lab's result is days old, so it is moved on by what its lead has done since."""
    values = {}
    for term in (term for term in effects.terms.values() if term.sampled and not term.leads):
        changes = np.flatnonzero(np.diff(course.daily[term.input]))
        day = changes[-1] + 1 if len(changes) else 0
        then = {key: daily[day] for key, daily in course.daily.items()}
        moved = effects.moved(term.lead, course.daily[term.lead][-1], then)
        values[term.input] = float(moved[term.input])
    return values


def _cycle(spec: ProblemSpec, values: dict[str, Value]) -> tuple[str, float] | None:
    """Gives the conductivity sensor, and how much of it is one cycle."""
    inputs = {key: own for key, own in spec.inputs.items() if (own.kind,) in NEEDS[CYCLES]}
    indices, keys = Indices.of(inputs), list(inputs)
    if CYCLES not in indices.names:
        return None
    derived = indices.derive(keys, np.array([values.get(key, np.nan) for key in keys]))
    key = next(each.key for each in indices.inputs if each.kind == "conductivity")
    cycles = derived[indices.names.index(CYCLES)]
    return (key, float(values[key]) / cycles) if cycles > 0 else None
