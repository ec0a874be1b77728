"""A well's rate from its study's champion."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from functools import partial
from operator import itemgetter
from typing import TYPE_CHECKING

import numpy as np

from corrocast.config.conditions import Period, Values
from corrocast.config.site import Site
from corrocast.config.study import Material
from corrocast.config.variable import Variable
from corrocast.config.well import Well
from corrocast.domain.errors import InvalidInput, NoModel
from corrocast.domain.predictions import Predictions
from corrocast.domain.specimens import Factors
from corrocast.domain.units import convert
from corrocast.integrity.exposure import Guess, Rates, ordered, yearly
from corrocast.integrity.tested_range import is_aggressive, near_range, position_in
from corrocast.integrity.well_prediction import Periods, WellPrediction
from corrocast.records.card import HIDES_LOSS, ModelCard

if TYPE_CHECKING:
    from corrocast.inference.predictor import Predictor


@dataclass(frozen=True)
class Question:
    """The rows of one string of pipe, for the champion."""

    model: "WellModel"
    periods: Periods
    factors: Factors


class WellModel:
    """The champion, asked about one well's conditions."""

    def __init__(self, well: Well, site: Site, predictor: "Predictor") -> None:
        self.well, self.site, self.predictor = well, site, predictor
        self.card: ModelCard = predictor.card
        self.factors, self.unit = self.card.spec.inputs, self.card.spec.unit
        study = site.studies[str(well.study)]
        self.periods = well.periods(study)
        # An edited unit may correct a label or change the numbers' meaning, so none is converted.
        if _meanings(study.factors) != _meanings(self.factors) or study.unit != self.card.spec.unit:
            raise NoModel(
                f"the champion of {self.card.spec.name} was trained on other factors or units than "
                "site.toml now declares; `corrocast run` trains a new one (unpin it, if pinned)"
            )

    def rates(self, asked: Question, prediction: WellPrediction) -> Rates:
        card, well = self.card, self.well
        warnings = self.outside(asked)
        if warnings:
            warnings.append("Outside that range the interval is widened by rule, not by evidence.")
        warnings += [*prediction.contradictions, self._stretch()]
        if not card.skill:
            warnings.append(
                "The champion has no skill: it does not beat the median rate beyond noise, so the "
                "conditions barely inform these figures."
            )
        if well.material and not self._keys("material", "chromium"):
            warnings.append(f"The study has no factor for the material: {well.material} is unused.")
        assumptions = []
        if self._make_up > 1:
            assumptions.append(
                f"The champion gives {card.loss_ratio:.0%} of the metal lost by unseen coupons, so "
                f"its rates are multiplied by {self._make_up:.2g}."
            )
        return Rates(
            source=f"{card.model}, the champion of {card.spec.name}",
            basis="predicted",
            unit=card.spec.unit,
            by_depth=prediction.exposures(),
            warnings=warnings,
            assumptions=assumptions,
            simulated=card.spec.simulated,
            card=card,
            guesses=prediction.guesses,
        )

    @property
    def candidates(self) -> list[str]:
        """Gives those that the well names, or else every material that was tested."""
        named = self.well.candidates
        if named is None:
            named = tuple(m for key in self._keys("material") for m in self.card.ranges[key].levels)
        own = [self.well.material] if named and self.well.material else []
        return [name for name in dict.fromkeys([*own, *named]) if name in self.site.materials]

    @property
    def _make_up(self) -> float:
        """A champion that is known to miss lost metal must not lengthen a life by that much."""
        ratio = self.card.loss_ratio
        return 1 / ratio if 0 < ratio < HIDES_LOSS else 1

    def question(self, material: str | None, since: date | None = None) -> Question:
        """Asks for the string in the well, or for a new one from `since` on."""
        periods = {depth: from_day(listed, since) for depth, listed in self.periods.items()}
        rows = [period.values for listed in periods.values() for period in listed]
        supplied = self._supplied(material)
        swapped = self._keys("chromium") if material != self.well.material else []
        factors: Factors = {}
        for key, factor in self.factors.items():
            default = supplied.get(key)
            cells = [default if key in swapped else row.get(key, default) for row in rows]
            factors[key] = np.array(cells, object if factor.nature.text else float)
        return Question(self, periods, factors)

    def read(self, asked: Question, answer: Predictions, own: slice) -> WellPrediction:
        """`own` holds the question's rows among those of the answer."""
        mean, high = (rate[own] * self._make_up for rate in (answer.mean, answer.high))
        rows = [(depth, period) for depth, listed in asked.periods.items() for period in listed]
        for place in np.flatnonzero(~np.isfinite(mean + high)).tolist():
            cause = "; ".join(answer.warnings[own][place]) or "the champion gives no finite rate"
            raise InvalidInput(f"conditions.{rows[place][1].row}: {cause}")
        guesses: dict[float | None, list[Guess]] = {depth: [] for depth in asked.periods}
        far = [False] * len(rows)
        coupons = [answer.contradicted.get(row) for row in range(own.start, own.stop)]
        found = [(place, coupon, True, False) for place, coupon in enumerate(coupons) if coupon]
        found += self._guesses(asked)
        for place, cause, aggressive, void in sorted(found, key=itemgetter(0)):
            depth, period = rows[place]
            end = next((p.start for at, p in rows[place + 1 : place + 2] if at == depth), None)
            guesses[depth].append(Guess(period.start, end, cause, aggressive, void))
            far[place] = True
        for depth, listed in () if self.card.skill else asked.periods.items():
            guesses[depth].append(Guess(listed[0].start, None, "the champion has no skill"))
        texts = [cells.tolist() for cells in asked.factors.values() if cells.dtype == object]
        position = [
            position_in(self.factors[key], self.card.ranges[key], cells)
            for key, cells in asked.factors.items()
            if cells.dtype != object
        ]
        return WellPrediction(
            asked.periods,
            ordered(mean, answer.low[own], high) * yearly(self.unit, self.well.wall_unit),
            np.reshape(position, (-1, len(rows))).T,
            [(self.well.material, *kind) for kind in zip(far, *texts, strict=True)],
            guesses,
            answer.extrapolated[own],
            tuple(f"{text[0].upper()}{text[1:]}." for text in dict.fromkeys(coupons) if text),
        )

    def outside(self, asked: Question) -> list[str]:
        """Gives a sentence for each factor that leaves the lab's range."""
        found = (self._outside(key, set(cells.tolist())) for key, cells in asked.factors.items())
        return list(filter(None, found))

    def is_tested(self, material: str) -> bool:
        """A study that knows steels only by their chromium has tested those within its range."""
        supplied = self._supplied(material)
        keys = self._keys("material") or self._keys("chromium")
        return not any(self._outside(key, {supplied[key]}) for key in keys)

    def _guesses(self, asked: Question) -> Iterator[tuple[int, str, bool, bool]]:
        """Gives the row, the cause, and whether the guess is aggressive and void."""
        for key, cells in asked.factors.items():
            factor, tested, unit = self.factors[key], self.card.ranges[key], self._unit(key)
            low, high = near_range(factor, tested)
            for row, value in enumerate(cells.tolist()):
                if factor.nature.text:
                    if factor.kind == "material" and value not in tested.levels:
                        yield row, f"{value} was never tested", self._is_leaner(value, key), True
                elif not low <= value <= high:
                    cause = (
                        f"{key} is {value:.5g}{unit}, far outside the tested {tested.low:.5g} to "
                        f"{tested.high:.5g}{unit}"
                    )
                    aggressive = is_aggressive(factor, tested, value)
                    yield row, cause, aggressive, aggressive or factor.kind == "chromium"

    def _is_leaner(self, material: str, key: str) -> bool:
        """Says whether it has less chromium than every steel that was tested."""
        steels = self.site.materials
        tested = (steels[name] for name in self.card.ranges[key].levels if name in steels)
        return all(steels[material].chromium < steel.chromium for steel in tested)

    def _unit(self, key: str) -> str:
        return f" {unit}" if (unit := self.factors[key].unit) else ""

    def _keys(self, *kinds: str) -> list[str]:
        return [key for key, factor in self.factors.items() if factor.kind in kinds]

    @property
    def _longest_tests(self) -> dict[str, float]:
        longest = {key: self.card.ranges[key].high for key in self._keys("duration")}
        return {key: duration for key, duration in longest.items() if duration is not None}

    def _supplied(self, material: str | None) -> Values:
        return {**self._longest_tests, **steel_values(self.factors, self.site.materials, material)}

    def _outside(self, key: str, values: set[float | str]) -> str | None:
        tested, unit = self.card.ranges[key], self._unit(key)
        if self.factors[key].nature.text:
            new = sorted(str(value) for value in values if value not in tested.levels)
            return (
                f"Outside the lab's range: {key} {', '.join(new)} was not tested." if new else None
            )
        if tested.low is None or tested.high is None:
            return f"Outside the lab's range: {key} was never measured."
        slack = 1e-9 * max(abs(tested.low), abs(tested.high))
        numbers = sorted(map(float, values))
        if tested.low - slack <= numbers[0] and numbers[-1] <= tested.high + slack:
            return None
        here = " to ".join(dict.fromkeys(f"{numbers[end]:.5g}" for end in (0, -1)))
        return (
            f"Outside the lab's range: {key} is {here}{unit} here and was tested from "
            f"{tested.low:.5g} to {tested.high:.5g}{unit}."
        )

    def _stretch(self) -> str:
        for key, longest in self._longest_tests.items():
            return (
                f"The longest test lasted {longest:.4g}{self._unit(key)}. Its rate is "
                f"stretched to the whole life, unless the conditions give {key}."
            )
        return (
            "The study does not say how long its tests lasted. Their rates, often of days, are "
            "stretched to years."
        )


def ask_together(questions: Sequence[Question]) -> Iterator[Callable[[], WellPrediction]]:
    """Asks one champion once. Each answer is read by a call, which raises if a row was refused."""
    if not questions:
        return
    keys, first = questions[0].factors, 0
    answer = questions[0].model.predictor.rate(
        {key: np.concatenate([asked.factors[key] for asked in questions]) for key in keys}
    )
    for asked in questions:
        own = slice(first, first := first + sum(map(len, asked.periods.values())))
        yield partial(asked.model.read, asked, answer, own)


def steel_values(
    factors: dict[str, Variable], materials: dict[str, Material], name: str | None
) -> Values:
    """Gives the factors that a well's material fills."""
    values: Values = {}
    for key, factor in factors.items():
        if name in materials and factor.kind == "material":
            values[key] = name
        elif name in materials and factor.kind == "chromium":
            values[key] = convert(materials[name].chromium, "%", factor.unit or "%")
    return values


def _meanings(factors: dict[str, Variable]) -> dict[str, tuple[str, str | None]]:
    return {key: (factor.kind, factor.unit) for key, factor in factors.items()}


def from_day(periods: list[Period], day: date | None) -> list[Period]:
    return periods[max(sum(period.start <= day for period in periods) - 1, 0) :] if day else periods
