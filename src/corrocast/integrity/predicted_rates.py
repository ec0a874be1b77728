"""A well's rate from its study's champion."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from typing import TYPE_CHECKING

import numpy as np

from corrocast.config.conditions import Period, Values
from corrocast.config.site import Site
from corrocast.config.variable import Variable
from corrocast.config.well import Well
from corrocast.domain.errors import InvalidInput, NoModel
from corrocast.domain.specimens import Factors
from corrocast.domain.units import convert
from corrocast.integrity.exposure import Exposure, Guess, Rates, yearly
from corrocast.integrity.tested_range import is_aggressive, is_far
from corrocast.records.card import HIDES_LOSS, ModelCard

if TYPE_CHECKING:
    from corrocast.inference.predictor import Predictor


@dataclass(frozen=True)
class WellRates:
    by_depth: dict[float | None, Exposure]
    outside: list[str]  # Each factor that leaves the lab's range has a sentence here.
    guesses: dict[float | None, list[Guess]]


class WellModel:
    """The champion, asked about one well's conditions."""

    def __init__(self, well: Well, site: Site, predictor: "Predictor") -> None:
        self.well, self.site, self.predictor = well, site, predictor
        self.card: ModelCard = predictor.card
        self.factors = self.card.spec.inputs
        study = site.studies[str(well.study)]
        self.periods = well.periods(study)
        # An edited unit may correct a label or change the numbers' meaning, so none is converted.
        if _meanings(study.factors) != _meanings(self.factors) or study.unit != self.card.spec.unit:
            raise NoModel(
                f"the champion of {self.card.spec.name} was trained on other factors or units than "
                "site.toml now declares; `corrocast run` trains a new one (unpin it, if pinned)"
            )

    def rates(self) -> Rates:
        card, well = self.card, self.well
        prediction = self.predict(well.material)
        warnings = list(prediction.outside)
        if warnings:
            warnings.append("Outside that range the interval is widened by rule, not by evidence.")
        warnings.append(self._stretch())
        if not card.skill:
            warnings.append(
                "The champion has no skill: it does not beat the median rate beyond noise, so the "
                "conditions barely inform these figures."
            )
        if well.material and not self._keys("material", "chromium"):
            warnings.append(f"The study has no factor for the material: {well.material} is unused.")
        assumptions = ["The last conditions at each depth last for the rest of the life."]
        if self._make_up > 1:
            assumptions.append(
                f"The champion gives {card.loss_ratio:.0%} of the metal lost by unseen coupons, so "
                f"its rates are multiplied by {self._make_up:.2g}."
            )
        ends = (well.conditions[listed[-1].row].end for listed in self.periods.values())
        if last := min(filter(None, ends), default=None):
            warnings.append(f"The conditions end on {last}; the last ones are taken to go on.")
        return Rates(
            source=f"{card.model}, the champion of {card.spec.name}",
            basis="predicted",
            unit=card.spec.unit,
            by_depth=prediction.by_depth,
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

    def predict(self, material: str | None, since: date | None = None) -> WellRates:
        """Predicts for the string in the well, or for a new one from `since` on."""
        periods = {depth: _from(listed, since) for depth, listed in self.periods.items()}
        rows = [period for listed in periods.values() for period in listed]
        supplied = self._supplied(material)
        swapped = self._keys("chromium") if material != self.well.material else []
        tables = [supplied | row.values | {key: supplied[key] for key in swapped} for row in rows]
        factors: Factors = {
            key: np.array([table.get(key) for table in tables], object if f.nature.text else float)
            for key, f in self.factors.items()
        }
        answer = self.predictor.rate(factors)
        for place in np.flatnonzero(~np.isfinite(answer.mean + answer.high)):
            cause = "; ".join(answer.warnings[place]) or "the champion gives no finite rate"
            raise InvalidInput(f"conditions.{rows[place].row}: {cause}")
        scale, by_depth, first = yearly(self.card.spec.unit, self.well.wall_unit), {}, 0
        guesses = {}
        for depth, listed in periods.items():
            own = slice(first, first := first + len(listed))
            starts = [period.start.toordinal() for period in listed]
            mean, high = (rate[own] * self._make_up for rate in (answer.mean, answer.high))
            by_depth[depth] = Exposure.of(starts, mean, answer.low[own], high, scale)
            guesses[depth] = list(self._guesses(listed, tables[own]))
        outside = (self._outside(key, set(values.tolist())) for key, values in factors.items())
        return WellRates(by_depth, list(filter(None, outside)), guesses)

    def is_tested(self, material: str) -> bool:
        """A study that knows steels only by their chromium has tested those within its range."""
        supplied = self._supplied(material)
        keys = self._keys("material") or self._keys("chromium")
        return not any(self._outside(key, {supplied[key]}) for key in keys)

    def _guesses(self, periods: list[Period], tables: list[Values]) -> Iterator[Guess]:
        ends = [*(period.start for period in periods[1:]), None]
        for period, end, table in zip(periods, ends, tables, strict=True):
            for key, value in table.items():
                factor, tested, unit = self.factors[key], self.card.ranges[key], self._unit(key)
                if isinstance(value, str):
                    if factor.kind == "material" and value not in tested.levels:
                        cause = f"{value} was never tested"
                        yield Guess(period.start, end, cause, self._is_leaner(value, key), True)
                elif is_far(factor, tested, value):
                    cause = (
                        f"{key} is {value:.5g}{unit}, far outside the tested {tested.low:.5g} to "
                        f"{tested.high:.5g}{unit}"
                    )
                    aggressive = is_aggressive(factor, tested, value)
                    void = aggressive or factor.kind == "chromium"
                    yield Guess(period.start, end, cause, aggressive, void)
        if not self.card.skill:
            yield Guess(periods[0].start, None, "the champion has no skill")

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
        values: Values = dict(self._longest_tests)
        if material in self.site.materials:
            values |= dict.fromkeys(self._keys("material"), material)
            for key in self._keys("chromium"):
                percent = self.site.materials[material].chromium
                values[key] = convert(percent, "%", self.factors[key].unit or "%")
        return values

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


def _meanings(factors: dict[str, Variable]) -> dict[str, tuple[str, str | None]]:
    return {key: (factor.kind, factor.unit) for key, factor in factors.items()}


def _from(periods: list[Period], day: date | None) -> list[Period]:
    return periods[max(sum(period.start <= day for period in periods) - 1, 0) :] if day else periods
