"""A predictor is a loaded champion. It needs no training library, and threads may share it."""

from dataclasses import replace
from datetime import date, timedelta
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from corrocast.config.spec import HORIZON_DAYS
from corrocast.datasets.cases import WEEK, Cases, CircuitCases, StudyCases
from corrocast.datasets.forecast_filter import standing_rise
from corrocast.datasets.forecast_preprocessors import DEAD_AFTER_DAYS, silent_days
from corrocast.datasets.preprocessor import log_rate
from corrocast.domain.arrays import Floats
from corrocast.domain.errors import CorrocastError, InvalidInput
from corrocast.domain.history import WINDOW_DAYS, History
from corrocast.domain.predictions import Predictions
from corrocast.domain.specimens import Factors
from corrocast.inference.adaptation import Adaptation
from corrocast.inference.artefact import Artefact
from corrocast.inference.doubts import Doubts
from corrocast.inference.effects import EFFECTS, Effects
from corrocast.inference.input_checks import InputChecks
from corrocast.inference.intervals import PointPrediction, discord_of, ends
from corrocast.inference.level_checks import apply_level_checks
from corrocast.inference.pipeline import blended
from corrocast.inference.plan_checks import CheckedPlan
from corrocast.records.card import ModelCard
from corrocast.storage.digests import checksum

CASES_AT_ONCE = 2000  # This bounds the memory that a long file takes.
MAY_LAST = (
    "the probe has risen; the forecast expects that to pass, and its top allows that it lasts"
)


class Predictor:
    adaptation = Adaptation()  # A site's champion is given its problem's record when it is loaded.

    def __init__(self, card: ModelCard, files: dict[str, bytes]) -> None:
        for name, expected in card.checksums.items():
            if checksum(files.get(name, b"")) != expected:
                raise CorrocastError(
                    f"The model of {card.spec.name} is damaged: {name} has changed."
                )
        artefact = self._artefact = Artefact.unpack(files)
        self.card, self._manifest, self._ensemble = card, artefact.manifest, artefact.ensemble
        self._units = card.spec.input_units
        self._checks = InputChecks(card, artefact)
        self._effects = files.get(EFFECTS)

    @cached_property
    def effects(self) -> Effects | None:
        """A forecast has none, and neither has a version that an earlier release stored."""
        return Effects.model_validate_json(self._effects) if self._effects else None

    @property
    def fitted_until(self) -> date:
        """Gives the newest day that a virtual sensor was fitted on, if it records one."""
        drifts = (pipeline.drift for pipeline in self._ensemble.pipelines.values())
        return date.fromordinal(max((drift.last_day for drift in drifts if drift), default=1))

    def spelled(self, key: str, level: str) -> str:
        return str(self._checks.spelled(key, np.array([level], object))[0])

    @classmethod
    def load(cls, folder: Path) -> Self:
        try:
            card = ModelCard.model_validate_json((folder / "card.json").read_bytes())
            return cls(card, {name: (folder / name).read_bytes() for name in card.checksums})
        except (OSError, ValueError, KeyError) as error:
            cause = str(error).splitlines()[0]
            raise CorrocastError(f"The model in {folder} is damaged: {cause}") from None

    def _members(self, cases: Cases) -> list[Floats]:
        if 0 < len(cases) <= CASES_AT_ONCE:
            return self._ensemble.members(cases, self._manifest.weights)
        members = np.empty((len(self._manifest.weights), len(cases), 1))
        for start in range(0, len(cases), CASES_AT_ONCE):
            places = np.arange(start, min(start + CASES_AT_ONCE, len(cases)))
            members[:, places] = self._members(cases.take(places))
        return list(members)

    def _point(self, cases: Cases) -> PointPrediction:
        members, weights = self._members(cases), self._manifest.weights
        point = PointPrediction.of(blended(members, weights), cases, self.card.floor)
        if not self._manifest.calibration.discord:
            return point
        return replace(point, discord=discord_of(members, weights))

    def _adapted(self, cases: CircuitCases, doubts: Doubts, may_narrow: bool) -> Floats:
        """Gives each case's factor on the width. An estimate may not know its own day's probe."""
        known = cases.day - (self.card.spec.kind == "sensor")
        factor = self.adaptation.after(known, int(self.card.version or 0))
        return doubts.adapt(factor if may_narrow else np.maximum(factor, 1))

    def _answer(
        self, cases: Cases, doubts: Doubts, blindness: float = 0, plan: CheckedPlan | None = None
    ) -> Predictions:
        """`blindness` moves the interval, from 0 to 1, towards that of a dead probe."""
        point = self._point(cases)
        if plan:
            point = replace(point, predicted=plan.week.log_rates(np.array(plan.model.weights)))
        self._checks.of_answers(doubts, predicted := point.predicted)
        around = np.array(self._manifest.calibration.around(point))
        if plan:
            around = plan.model.around(plan.week, point, around)
        if blindness and self._manifest.blind:
            around += blindness * np.maximum(self._manifest.blind.around(point) - around, 0)
        below, above, lift = around
        if isinstance(cases, StudyCases):
            predicted, lift = apply_level_checks(self._manifest.levels, cases, predicted, lift)
        elif self.adaptation.speaks_for(self.card.spec.unit):
            below, above = around[:2] * self._adapted(
                cases, doubts, may_narrow=not (blindness or plan)
            )
        below, above = (plan.widen(s, doubts) if plan else doubts.widen(s) for s in (below, above))
        low, high = ends(predicted, below, above, self.card.floor)
        rate, mean = np.exp(predicted), np.exp(predicted + lift)
        contradicted = {}
        if isinstance(cases, StudyCases) and self._manifest.fast:
            contradicted = self._manifest.fast.heed(cases, rate, high, doubts)
        figures = rate.ravel(), mean.ravel(), low.ravel(), high.ravel()
        extrapolated = doubts.extrapolated.repeat(predicted.shape[1])
        return Predictions(
            *figures, doubts.warnings, extrapolated=extrapolated, contradicted=contradicted
        )

    def _table(self, factors: Factors) -> tuple[Floats, Factors]:
        """Gives the numbers side by side, and every factor by key. An absent one is empty."""
        count = len(next(iter(factors.values()), ()))
        keys = self._checks.numbers
        columns = [factors[key] if key in factors else np.full(count, np.nan) for key in keys]
        numbers = np.array(columns, float).reshape(len(keys), count)
        texts = {
            key: self._checks.spelled(key, np.asarray(factors.get(key, [None] * count), object))
            for key in self._checks.texts
        }
        return numbers.T, dict(zip(keys, numbers, strict=True)) | texts

    def rate(self, factors: Factors) -> Predictions:
        """A row that cannot be answered has NaN, and the cause as its warning."""
        numbers, factors = self._table(factors)
        if not (refused := self._checks.refusals(numbers, factors)):
            return self._answer(StudyCases(factors), self._checks.of_rows(numbers, factors))
        kept = np.delete(np.arange(len(numbers)), list(refused))
        some = self.rate(StudyCases(factors).take(kept).factors)
        rate, mean, low, high = values = np.full((4, len(numbers)), np.nan)
        values[:, kept] = some.rate, some.mean, some.low, some.high
        answered = iter(some.warnings)
        warnings = [
            [refused[row]] if row in refused else next(answered) for row in range(len(rate))
        ]
        extrapolated = np.ones(len(numbers), bool)
        extrapolated[kept] = some.extrapolated
        contradicted = {int(kept[row]): text for row, text in some.contradicted.items()}
        return Predictions(
            rate, mean, low, high, warnings, extrapolated=extrapolated, contradicted=contradicted
        )

    def inputs_of(self, history: History) -> History:
        """Gives the columns that this model reads, from a history of its whole circuit."""
        return history.with_rate(self.card.spec.probe).select(self._units)

    def estimate(self, history: History, days: list[date] | None = None) -> Predictions:
        """Gives the virtual sensor's rate for those days, or for each day with sensor values."""
        history = self.inputs_of(history)
        if days is None:
            days = history.days_with_values
        places = np.array([(day - history.first_day).days for day in days], np.int64)
        cases = CircuitCases.of(history, places)
        answer = replace(self._answer(cases, self._checks.of_days(cases)), dates=list(days))
        return answer.with_drift(np.exp(self._ensemble.drift(cases, self._manifest.weights)[:, 0]))

    def _top(
        self, high: Floats, cases: CircuitCases, doubts: Doubts, plan: CheckedPlan | None
    ) -> Floats:
        """The filters expect a rise to pass, as most do, but nothing says that this one will."""
        stays = standing_rise(log_rate(cases.probe[0], self.card.floor))
        top = np.maximum(high, np.exp(stays + (plan.week.effect[0] if plan else 0)))
        if (top > high).any():
            doubts.warnings[0].insert(0, MAY_LAST)
        return np.asarray(top)

    def forecast(self, window: History, plan: Floats | None = None) -> Predictions:
        """Forecasts the seven days after the window's last.

        `plan` has those days' expected means, with a column for each sensor and NaN in its gaps.
        """
        cases = CircuitCases.of(self.inputs_of(window), np.array([len(window) - 1]))
        if not cases.forecastable[0]:
            raise InvalidInput(
                f"readings: a forecast needs at least {WEEK} days of history, "
                f"with a reading in the last {WEEK}"
            )
        issued = window.last_day
        silence = int(silent_days(cases)[0])
        # A probe that is read weekly is silent for three days on average, and for six at most.
        dead = silence >= DEAD_AFTER_DAYS and silence > 2 * self._manifest.usual_silence + 1
        doubts = self._checks.of_days(cases, silence > 0, dead)
        if silence:
            doubts.warnings[0].append(_silent_probe(silence, issued))
        blindness = min(max(silence - self._manifest.usual_silence, 0) / WEEK, 1)
        checked = None
        if plan is not None:
            plain = self._point(cases).predicted
            checked = CheckedPlan.of(self.card, self._artefact, self._checks, cases, plan, plain)
        answer = self._answer(cases, doubts, blindness, checked)
        high = self._top(answer.high, cases, doubts, checked)
        if checked and (outside := checked.doubts.extrapolated).any():
            # A value in the wrong unit, or any other that was never seen, must bring no comfort.
            high[outside] = np.maximum(high, self.forecast(window).high)[outside]
        answer = replace(
            answer,
            high=high,
            warnings=[doubts.warnings[0].copy() for _ in range(HORIZON_DAYS)],
            dates=[issued + timedelta(ahead + 1) for ahead in range(HORIZON_DAYS)],
            issued=[issued] * HORIZON_DAYS,
        )
        return checked.told(answer) if checked else answer


def _silent_probe(days: int, issued: date) -> str:
    if days < DEAD_AFTER_DAYS:
        return f"rate is missing: the probe's last value is of {issued - timedelta(days)}"
    since = f"since {issued - timedelta(days)}" if days < WINDOW_DAYS else "in these readings"
    return f"the probe has no rate {since}; the forecast leans on the virtual sensor"
