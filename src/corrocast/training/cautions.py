"""Where a question leaves what the champion was trained on: warnings, and a wider interval."""

from dataclasses import dataclass

import numpy as np

from corrocast.domain.arrays import Floats, Mask, Texts
from corrocast.domain.card import ModelCard
from corrocast.domain.source import folded
from corrocast.domain.specimens import Factors
from corrocast.domain.strict import suggest
from corrocast.problems.lab_views import POWER_LAWS
from corrocast.training.artefact import Recipe

Z90 = 1.645
# Added to both sides of the interval, in ln(rate):
PER_SPAN = 0.3  # for leaving the trained range by about its own width
PER_LOG = 0.5  # per e-fold beyond the range of a factor that acts as a power law
UNTESTED_STEEL = 0.4
PER_CHROMIUM = 0.45  # per % from the nearest tested steel; 3Cr to 9Cr is that steep in CO2
WIDEST = 6.0


@dataclass(frozen=True)
class Doubts:
    """By case. An interval's side becomes hypot(side × stretch, √variance) + margin."""

    warnings: list[list[str]]
    stretch: Floats
    variance: Floats
    margin: Floats
    extrapolated: Mask

    def warn(self, cases: Mask, text: str) -> None:
        for case in np.flatnonzero(cases).tolist():
            self.warnings[case].append(text)

    def widen(self, side: Floats) -> Floats:
        wider = np.sqrt((side * self.stretch[:, None]) ** 2 + self.variance[:, None])
        return np.asarray(np.minimum(wider + self.margin[:, None], side + WIDEST))


class Cautions:
    def __init__(self, card: ModelCard, recipe: Recipe) -> None:
        self._card, self._reach, inputs = card, recipe.reach, card.spec.inputs
        self.texts = {
            key: set(card.ranges[key].levels) for key in inputs if inputs[key].nature.text
        }
        self.numbers = [key for key in inputs if key not in self.texts]
        ranges = [card.ranges[key] for key in self.numbers]
        self._low = np.array([trained.low for trained in ranges], float)
        self._high = np.array([trained.high for trained in ranges], float)
        limits = np.array([recipe.limits.get(key, (None, None)) for key in self.numbers], float)
        largest = float(np.finfo(np.float32).max)
        self._least = np.nan_to_num(limits.reshape(-1, 2)[:, 0], nan=-largest)
        self._most = np.nan_to_num(limits.reshape(-1, 2)[:, 1], nan=largest)
        self._spellings = {
            key: {folded(level): level for level in [*self._steels(key), *sorted(trained)]}
            for key, trained in self.texts.items()
        }
        self._always = []
        if not card.skill:
            self._always.append("no skill: the model does not beat the baseline beyond noise")
        if card.spec.simulated:
            self._always.append("trained on simulated data")

    def _steels(self, key: str) -> dict[str, float]:
        """The declared materials' chromium, if the factor has tested ones to place them among."""
        spec = self._card.spec
        if spec.inputs[key].kind != "material" or not self.texts[key] & spec.materials.keys():
            return {}
        return {name: material.chromium for name, material in spec.materials.items()}

    def spelled(self, key: str, cells: Texts) -> Texts:
        """Levels as training or `site.toml` wrote them, whatever their case and spaces here."""
        levels = cells.tolist()
        if not (other := set(levels) - self.texts[key] - {None}):
            return cells
        known = self._spellings[key] | {"": None}
        right = {level: known.get(folded(str(level)), level) for level in other}
        return np.array([right.get(level, level) for level in levels], object)

    def _unit(self, key: str) -> str:
        return f" {unit}" if (unit := self._card.spec.inputs[key].unit) else ""

    def refusals(self, numbers: Floats, factors: Factors) -> dict[int, str]:
        causes: dict[int, list[str]] = {}
        for row, place in np.argwhere((numbers < self._least) | (numbers > self._most)).tolist():
            key = self.numbers[place]
            shown = f"{numbers[row, place]:g}{self._unit(key)}"
            causes.setdefault(row, []).append(f"{key}: {shown} is impossible")
        for key, trained in self.texts.items():
            levels = factors[key].tolist()
            if not (unseen := set(levels) - trained - {None}):
                continue
            known = sorted(trained | self._steels(key).keys())
            material = self._card.spec.inputs[key].kind == "material"
            what = "is not a declared material" if material else "was not seen in training"
            messages = {}
            for count, level in enumerate(sorted(unseen.difference(known), key=str)):
                hint = f"; {suggest(str(level)[:80], known)}" if count < 20 else ""
                messages[level] = f"{key}: {str(level)[:80]!r} {what}{hint}"
            for row, level in enumerate(levels):
                if level in messages:
                    causes.setdefault(row, []).append(messages[level])
        return {row: "; ".join(causes[row]) for row in sorted(causes)}

    def assess(self, numbers: Floats, factors: Factors, filled: str) -> Doubts:
        """`numbers` is (cases, numeric inputs); `filled` says what stands in for a missing one."""
        count = len(numbers)
        warnings = [self._always.copy() for _ in range(count)]
        doubts = Doubts(
            warnings, np.ones(count), np.zeros(count), np.zeros(count), np.zeros(count, bool)
        )
        usual = (numbers >= self._low) & (numbers <= self._high)
        for place in np.flatnonzero(~usual.all(axis=0)).tolist():
            key, values = self.numbers[place], numbers[:, place]
            if np.isnan(self._low[place]):
                doubts.warn(~np.isnan(values), f"{key} is ignored: training had no value of it")
                continue
            self._missing(doubts, key, np.isnan(values), filled)
            self._outside(doubts, key, values, self._low[place], self._high[place])
        for key, trained in self.texts.items():
            for level in sorted(set(factors[key].tolist()) - trained, key=str):
                rows = np.asarray(factors[key] == level)
                if level is None:
                    self._missing(doubts, key, rows, filled)
                else:
                    self._untested(doubts, key, level, rows)
        return doubts

    def _missing(self, doubts: Doubts, key: str, cases: Mask, filled: str) -> None:
        doubts.warn(cases, f"{key} is missing; {filled}")
        doubts.variance[cases] += (Z90 * self._reach[key]) ** 2

    def _outside(self, doubts: Doubts, key: str, values: Floats, low: float, high: float) -> None:
        nearest = np.clip(values, low, high)
        # The slack forgives a unit conversion's rounding.
        cases = np.abs(values - nearest) > 1e-9 * max(abs(low), abs(high))
        if not cases.any():
            return
        values, nearest = values[cases], nearest[cases]
        spans = np.log1p(np.abs(values - nearest) / (high - low or abs(high) or 1))
        margin = PER_SPAN * spans
        if self._card.spec.inputs[key].kind in POWER_LAWS and low > 0:
            folds = np.abs(np.log(np.maximum(values / nearest, 0.01)))
            margin = np.maximum(margin, PER_LOG * folds)
        doubts.stretch[cases] += spans
        doubts.margin[cases] += margin
        doubts.extrapolated[cases] = True
        trained = f"{low:.4g} to {high:.4g}{self._unit(key)}"
        doubts.warn(cases, f"{key} is outside the trained range, {trained}")

    def _untested(self, doubts: Doubts, key: str, steel: str, rows: Mask) -> None:
        chromium = self._steels(key)
        tested = [chromium[name] for name in self.texts[key] & chromium.keys()]
        apart = min(abs(chromium[steel] - other) for other in tested)
        doubts.margin[rows] += UNTESTED_STEEL + PER_CHROMIUM * apart
        doubts.extrapolated[rows] = True
        text = f"{key} {steel} has no coupons; predicted from its {chromium[steel]:g}% chromium"
        doubts.warn(rows, text)
