"""A question that leaves what the champion was trained on gets warnings and a wider interval."""

from dataclasses import replace

import numpy as np

from corrocast.config.source import folded
from corrocast.config.strict import suggest
from corrocast.datasets.cases import CircuitCases
from corrocast.datasets.lab_preprocessors import Declared, chromium_of
from corrocast.datasets.lags import fading_means, forward_filled
from corrocast.datasets.level_effects import rows_by_level
from corrocast.domain.arrays import Floats, Ints, Mask, Texts
from corrocast.domain.history import RATE
from corrocast.domain.specimens import Factors
from corrocast.inference.artefact import Artefact
from corrocast.inference.doubts import Doubts
from corrocast.inference.possible import impossible
from corrocast.inference.trained_ranges import EDGE, InputRange
from corrocast.records.card import ModelCard

Z90 = 1.645  # A 90% interval reaches so many standard deviations to either side.
# These three margins are added to both sides of the interval, in ln(rate).
UNTESTED = 0.4  # A level or an input whose effect was not learnt may move the rate by half.
PER_CHROMIUM = 0.45  # This is per % from the nearest tested steel; 3Cr to 9Cr is that steep in CO2.
LUMPED = 3.0  # A level that the model takes for any other may be twentyfold out.
NEAR_CEILING = 0.5  # A blend may stay this far in ln(rate) under a ceiling that one model hits.
RECENT_HALF_LIFE_DAYS = 3.0  # An upset counts for as long as the models' lags carry it.
MOST_HINTS, LONGEST_QUOTE = 20, 80  # These bound the time and text that a file of bad levels takes.
FROM_THE_PAST = "its last value or a typical one is used"


class InputChecks:
    def __init__(self, card: ModelCard, artefact: Artefact) -> None:
        manifest, inputs = artefact.manifest, card.spec.inputs
        self._card, self._manifest, self._reach = card, manifest, manifest.reach
        self.texts = {
            key: set(card.ranges[key].levels) for key in inputs if inputs[key].nature.text
        }
        self.numbers = [key for key in inputs if key not in self.texts]
        ranges = [card.ranges[key] for key in self.numbers]
        self._low = np.array([trained.low for trained in ranges], float)
        self._high = np.array([trained.high for trained in ranges], float)
        hourly = [manifest.hourly.get(key, (-np.inf, np.inf)) for key in self.numbers]
        self._hourly = np.array(hourly, float).reshape(-1, 2).T
        edge = 0 if card.spec.kind == "rate" else EDGE
        self._ranges = {
            key: InputRange(inputs[key], low, high, edge, self._growth(key))
            for key, low, high in zip(self.numbers, self._low, self._high, strict=True)
            if low <= high
        }
        self._fitted = ~np.isnan(self._low) & ~np.isin(self.numbers, manifest.sparse)
        preprocessors = [pipeline.preprocessor for pipeline in artefact.ensemble.pipelines.values()]
        # A forecast follows its probe to any height.
        ceiling = np.inf if card.spec.kind == "forecast" else preprocessors[0].bounds[1]
        self._highest = ceiling - NEAR_CEILING
        self._lumped = {
            key: {
                level
                for preprocessor in preprocessors
                if isinstance(preprocessor, Declared)
                for level in preprocessor.lumped(key, trained)
            }
            for key, trained in self.texts.items()
        }
        self._missed = {
            key: {level: check.shift for level, check in checks.items() if check.shift}
            for key, checks in manifest.levels.items()
        }
        limits = np.array([manifest.limits.get(key, (None, None)) for key in self.numbers], float)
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

    def _growth(self, key: str) -> tuple[float, float]:
        """An input that matters may turn beyond the data, even if it did not at the edges."""
        if not (edges := self._manifest.edges.get(key)):
            return 0, 0
        below, above = (Z90**2 * (variance + self._reach[key] ** 2) for variance in edges)
        return below, above

    def _steels(self, key: str) -> dict[str, float]:
        """Gives the declared materials' chromium, if there are tested ones to place them among."""
        chromium = chromium_of(self._card.spec, key)
        return chromium if self.texts[key] & chromium.keys() else {}

    def spelled(self, key: str, cells: Texts) -> Texts:
        """Spells levels as training or `site.toml` did, whatever their case and spaces here."""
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
            variable = self._card.spec.inputs[key]
            cause = impossible(numbers[row, place], variable.limits, variable.unit)
            causes.setdefault(row, []).append(f"{key}: {cause}")
        for key, trained in self.texts.items():
            levels = factors[key].tolist()
            if not (unseen := set(levels) - trained - {None}):
                continue
            known = sorted(trained | self._steels(key).keys())
            material = self._card.spec.inputs[key].kind == "material"
            what = "is not a declared material" if material else "was not seen in training"
            messages = {}
            for count, level in enumerate(sorted(unseen.difference(known), key=str)):
                quoted = str(level)[:LONGEST_QUOTE]
                hint = f"; {suggest(quoted, known)}" if count < MOST_HINTS else ""
                messages[level] = f"{key}: {quoted!r} {what}{hint}"
            for row, level in enumerate(levels):
                if level in messages:
                    causes.setdefault(row, []).append(messages[level])
        return {row: "; ".join(causes[row]) for row in sorted(causes)}

    def of_rows(self, numbers: Floats, factors: Factors) -> Doubts:
        """`numbers` has the shape (cases, numeric inputs)."""
        filled = "a typical value is used"
        doubts, missing = self._of_numbers(numbers, filled)
        for key, trained in self.texts.items():
            if (empty := np.equal(factors[key], np.array(None))).any():
                self._missing(doubts, key, empty, filled)
            if trained:
                missing[key] = empty
            plain = trained.issuperset(levels := set(factors[key].tolist()) - {None})
            odd = (self._lumped[key], self._missed.get(key, {}))
            if not plain or any(level in some for level in levels for some in odd):
                self._of_levels(doubts, key, factors[key])
        doubts.extrapolated[self._mostly(missing, len(numbers))] = True
        return doubts

    def of_days(self, cases: CircuitCases, silent: bool = False, dead: bool = False) -> Doubts:
        """A forecast's probe that is `silent` today, or `dead`, has a warning of its own."""
        cases = cases.select(self.numbers)
        today = cases.daily[:, -1].copy()
        if silent:
            today[:, cases.keys.index(RATE)] = self._low[cases.keys.index(RATE)]
        doubts, missing = self._of_numbers(today, FROM_THE_PAST)
        self._of_upsets(doubts, cases)
        missing.pop(RATE, None)
        if self._card.spec.kind == "sensor":
            doubts.extrapolated[self._mostly(missing, len(cases))] = True
        elif dead:  # The sensors alone speak, and their weight without the probe is not known.
            doubts.extrapolated[np.any(list(missing.values()), axis=0) | (not missing)] = True
        return doubts

    def of_answers(self, doubts: Doubts, predicted: Floats) -> None:
        """Inputs that are each in range may still combine to a rate that the models cut off."""
        if (beyond := (predicted[:, 0] > self._highest) & ~doubts.extrapolated).any():
            text = "the rate is far above any in training, and the true one may be higher still"
            doubts.discredit(beyond, text, UNTESTED)

    def _mostly(self, missing: dict[str, Mask], count: int) -> Mask:
        """Marks where most inputs are missing, by their number or by their effect on the rate."""
        if not missing:
            return np.ones(count, bool)
        gaps = np.array(list(missing.values()), float).reshape(len(missing), count)
        effects = np.array([self._reach[key] ** 2 for key in missing])
        # A controller's readings often come without the lab's, which count by their effect alone.
        spec = self._card.spec
        counted = [spec.kind == "rate" or not spec.inputs[key].nature.sampled for key in missing]
        most = 2 * gaps[counted].sum(axis=0) > sum(counted)
        return np.asarray(most | gaps.all(axis=0) | (effects @ gaps > effects.sum() / 2))

    def _of_numbers(self, numbers: Floats, filled: str) -> tuple[Doubts, dict[str, Mask]]:
        """Also marks where each fitted input is missing. `filled` says what stands in for it."""
        doubts, gaps = Doubts.none(len(numbers), self._always), np.isnan(numbers)
        usual = (numbers >= self._low) & (numbers <= self._high) & self._fitted
        for place in np.flatnonzero(~usual.all(axis=0)).tolist():
            key, given = self.numbers[place], ~gaps[:, place]
            if key not in self._ranges:
                doubts.discredit(given, f"{key} is ignored: training had no value of it", UNTESTED)
                continue
            few = f"{key} is ignored: training had too few values of it"
            if self._fitted[place]:
                self._missing(doubts, key, ~given, filled)
            elif self._card.spec.kind == "rate":  # The few rows that state it may be the worst.
                doubts.discredit(given, few, UNTESTED)
            else:
                doubts.warn(given, few)
            self._of_values(doubts, key, numbers[:, place])
        fitted = np.flatnonzero(self._fitted).tolist()
        return doubts, {self.numbers[place]: gaps[:, place] for place in fitted}

    def _missing(self, doubts: Doubts, key: str, cases: Mask, filled: str) -> None:
        doubts.warn(cases, f"{key} is missing; {filled}")
        doubts.variance[cases] += (Z90 * self._reach[key]) ** 2

    def _of_values(self, doubts: Doubts, key: str, values: Floats) -> None:
        trained = self._ranges[key]
        beyond, outside = trained.distance(values) > 0, trained.outside(values)
        doubts.warn(beyond & ~outside, f"{key} is at the edge of the trained range, {trained}")
        doubts.warn(outside, f"{key} is outside the trained range, {trained}")
        doubts.extrapolate(beyond, trained, values)
        if self._card.spec.kind != "rate" and key != RATE:
            # The models follow a trend for one more width of the range at most.
            for case in np.flatnonzero(outside & (trained.widths_away(values) > 1)).tolist():
                doubts.warnings[case].append(
                    f"{key} is {values[case]:.4g}{self._unit(key)}, so far outside the trained "
                    "range that the true rate may be many times this one"
                )

    def _of_upsets(self, doubts: Doubts, cases: CircuitCases) -> None:
        """Finds what a day's mean does not show: an upset of the last days, or of a few hours."""
        # Most sensors never leave their ranges, which one pass over all of them shows.
        hours, (low, high) = cases.hourly[:, -24:], self._hourly
        strayed = ((cases.daily < self._low) | (cases.daily > self._high)).any(axis=(0, 1))
        strayed |= ((hours < low) | (hours > high)).any(axis=(0, 1))
        if not strayed.any():
            return
        newest = forward_filled(cases.daily)[:, -1]
        recent = fading_means(cases.daily, (RECENT_HALF_LIFE_DAYS,))[:, 0, 0]
        for place, key in enumerate(self.numbers):
            if key == RATE or not strayed[place] or not (daily := self._ranges.get(key)):
                continue
            told = daily.outside(cases.daily[:, -1, place])
            signs = [(daily, past[:, place], "in the last days") for past in (newest, recent)]
            if ends := self._manifest.hourly.get(key):
                hourly = replace(daily, low=ends[0], high=ends[1])
                own = hours[:, :, place]
                # The second furthest hour counts, since one alone may be a glitch.
                second = np.argsort(hourly.distance(own), axis=1)[:, -2]
                signs.append((hourly, own[np.arange(len(own)), second], "for some hours"))
            for trained, values, when in signs:
                if (upset := trained.outside(values) & ~told).any():
                    doubts.warn(upset, f"{key} was outside the trained range, {trained}, {when}")
                    doubts.extrapolate(upset, trained, values)
                    told |= upset

    def _of_levels(self, doubts: Doubts, key: str, cells: Texts) -> None:
        for level, rows in rows_by_level(cells).items():
            if level not in self.texts[key]:
                self._untested(doubts, key, level, rows)
            elif level in self._lumped[key]:
                text = f"the model cannot tell {key} {level} from other rare levels; train it again"
                doubts.discredit(rows, text, LUMPED)
            elif shift := self._missed.get(key, {}).get(level):
                text = (
                    f"the model does not follow the coupons of {key} {level}; its answer is "
                    f"multiplied by {np.exp(shift):.3g} to match them"
                )
                doubts.discredit(rows, text, UNTESTED)

    def _untested(self, doubts: Doubts, key: str, steel: str, rows: Ints) -> None:
        chromium = self._steels(key)
        tested = [chromium[name] for name in self.texts[key] & chromium.keys()]
        apart = min(abs(chromium[steel] - other) for other in tested)
        text = f"{key} {steel} has no coupons; predicted from its {chromium[steel]:g}% chromium"
        doubts.discredit(rows, text, UNTESTED + PER_CHROMIUM * apart)
