"""The leaderboard comes from every candidate's out-of-fold predictions for the same cases."""

from collections.abc import Callable
from dataclasses import replace
from datetime import date
from functools import cached_property

import numpy as np

from corrocast.datasets.cases import Cases, CircuitCases, spread_out
from corrocast.datasets.level_effects import rows_by_level
from corrocast.datasets.preprocessor import log_rate, rate_floor
from corrocast.datasets.problem import ProblemData
from corrocast.domain.arrays import Floats, Ints, Mask
from corrocast.inference.intervals import (
    Calibration,
    PointPrediction,
    calibrate,
    discord_of,
    ends,
    lift_alone,
)
from corrocast.inference.pipeline import Ensemble
from corrocast.records.card import Entry, Holdout, Score
from corrocast.training.blend import BLEND, blend_weights
from corrocast.training.scores import (
    Gain,
    explains_variation,
    gain_by_group,
    gain_in_time,
    score,
    tracking,
)

TRAINING_ROWS = 300  # The error on so many rows is steady, and costs a long history little.
LEARNING = 0.2  # A circuit's errors shrink with this power of its days: by 13% when they double.


class OutOfFold:
    """A candidate is a model or the blend."""

    def __init__(
        self,
        problem: ProblemData,
        ensembles: list[Ensemble],
        predicted: dict[str, Floats],
        blend: bool,
    ) -> None:
        """`ensembles` are those of the problem's folds, then the one fitted on all the data."""
        self.floor = rate_floor(problem.whole.measured)
        truth = log_rate(problem.test.measured, self.floor)
        self.problem, kept = problem.scored()
        self.truth, self.ensembles = truth[kept], ensembles[-len(self.problem.folds) - 1 :]
        self.predicted = {name: own[kept] for name, own in predicted.items()}
        steels = self.problem.materials
        self._materials = {} if steels is None else rows_by_level(steels)
        self.fold = np.empty(len(kept), np.int64)
        for place, fold in enumerate(self.problem.folds):
            self.fold[fold.test] = place
        self._weights = {name: [{name: 1.0}] * len(self.ensembles) for name in predicted}
        if blend and len(predicted) > 1:
            known = [*(np.where(fold.known, truth, np.nan) for fold in problem.folds), truth]
            known = known[-len(self.ensembles) :]
            self._add_blend([blend_weights(predicted, own, problem.spec.kind) for own in known])

    def _add_blend(self, weights: list[dict[str, float]]) -> None:
        blended = np.zeros(self.truth.shape)
        for fold, own in zip(self.problem.folds, weights[:-1], strict=True):
            for name, weight in own.items():
                blended[fold.test] += weight * self.predicted[name][fold.test]
        self._weights[BLEND], self.predicted[BLEND] = weights, blended

    def final(self, name: str) -> tuple[Ensemble, dict[str, float]]:
        """Gives the models that were fitted on all the data, and this candidate's weights."""
        return self.ensembles[-1], self._weights[name][-1]

    def retest(self, name: str, cases: Cases, most: int | None = None) -> Floats:
        """Predicts altered cases out of fold, with NaN beyond the `most` tried in a fold."""
        predicted = np.full(self.truth.shape, np.nan)
        for place, fold in enumerate(self.problem.folds):
            test = fold.test[spread_out(len(fold.test), most or len(fold.test))]
            weights = self._weights[name][place]
            predicted[test] = self.ensembles[place].predict(cases.take(test), weights)
        return predicted

    def misses(self, predicted: Floats) -> Floats:
        return np.asarray(np.abs(np.maximum(predicted, np.log(self.floor)) - self.truth))

    def gain(self, winner: str, loser: str) -> Gain:
        misses = self.misses(self.predicted[loser]) - self.misses(self.predicted[winner])
        gains = np.nanmean(misses, axis=1)
        if self.problem.spec.kind == "rate":
            group, own = self.problem.test.group, self.misses(self.predicted[winner])
            materials = list(self._materials.values()) or [np.arange(len(group))]
            explains = explains_variation(own, self.truth, materials, group)
            return replace(gain_by_group(gains, group), explains=explains)
        if self.problem.spec.kind == "forecast":
            return gain_in_time(gains)
        follows = tracking(self.predicted[winner][:, 0], self.truth[:, 0], self.fold)
        return replace(gain_in_time(gains), tracking=follows)

    def _point(
        self, predicted: Floats, cases: Cases, weights: dict[str, float] | None
    ) -> PointPrediction:
        problem, point = self.problem, PointPrediction.of(predicted, cases, self.floor)
        if problem.in_time:
            days = np.array([len(fold.train) for fold in problem.folds])[self.fold, None]
            return replace(point, handicap=(len(problem.whole) / days) ** LEARNING)
        if not weights:
            return point
        members = [self.predicted[model] for model in weights]
        return replace(point, discord=discord_of(members, weights))

    def calibration(
        self, predicted: Floats, cases: Cases, weights: dict[str, float] | None = None
    ) -> Calibration:
        """With a blend's `weights`, a study's intervals follow its members' discord. Cases
        that were not tried have NaN, and do not count."""
        point, problem = self._point(predicted, cases, weights), self.problem
        truth = np.where(np.isnan(predicted), np.nan, self.truth)
        return calibrate(point, truth, problem.test.group, self.fold, problem.in_time)

    def _around(self, name: str, fit: Callable[..., Calibration] = calibrate) -> Floats:
        """Gives each fold's interval and lift, as calibrated on the other folds alone."""
        tested = self.problem.test
        point = self._point(self.predicted[name], tested.cases, self._weights[name][-1])
        around = np.empty((3, *self.truth.shape))
        for place in range(len(self.problem.folds)):
            rest = self.fold != place
            others = (self.truth[rest], tested.group[rest], self.fold[rest], self.problem.in_time)
            around[:, ~rest] = fit(point.take(rest), *others).around(point.take(~rest))
        return around

    def _parts(self) -> dict[str, Mask | Ints]:
        """Marks each day ahead of a forecast, or each material of a study."""
        seen = np.isfinite(self.truth)
        if self.problem.spec.kind == "forecast":
            days = np.arange(seen.shape[1])
            return {f"day {day + 1}": seen & (days == day) for day in days if seen[:, day].any()}
        return dict(self._materials)

    def _score(self, name: str, among: Mask | Ints) -> Score:
        measured = self.problem.test.measured
        return score(np.exp(self.predicted[name][among]), measured[among], self.floor)

    def loss_ratio(self, name: str) -> float:
        seen = np.isfinite(self.truth)
        expected = np.exp(self.predicted[name] + self._around(name, lift_alone)[2])
        return float(expected[seen].sum() / np.exp(self.truth[seen]).sum())

    @cached_property
    def _on_training_rows(self) -> tuple[dict[str, Floats], Floats]:
        """Gives each final model's ln(rate) for rows that it was fitted on, and their rates."""
        whole, final = self.problem.whole, self.ensembles[-1]
        rows = whole.take(spread_out(len(whole), TRAINING_ROWS))
        cases, models = final.fill_probe(rows.cases), self.predicted.keys() - {BLEND}
        encoded: dict[type, Floats] = {}
        fitted = {name: final.pipelines[name].predict(cases, encoded) for name in sorted(models)}
        return fitted, rows.measured

    def _training_error(self, name: str) -> float:
        fitted, measured = self._on_training_rows
        logs = sum(weight * fitted[model] for model, weight in self._weights[name][-1].items())
        return score(np.exp(logs), measured, self.floor).error

    def entry(self, name: str, seconds: float) -> Entry:
        return Entry(
            model=name,
            score=self._score(name, np.isfinite(self.truth)),
            by={part: self._score(name, among) for part, among in self._parts().items()},
            loss_ratio=self.loss_ratio(name),
            seconds=round(seconds, 2),
            folds=[self._score(name, fold.test).error for fold in self.problem.folds],
            training_error=self._training_error(name),
        )

    def holdout(self, name: str) -> Holdout:
        tested, predicted = self.problem.test, self.predicted[name]
        below, above, _ = self._around(name)
        low, high = ends(predicted, below, above, self.floor)
        seen = np.flatnonzero(np.isfinite(tested.measured[:, 0]))
        if isinstance(tested.cases, CircuitCases):
            days = tested.cases.day[seen] + (self.problem.spec.kind == "forecast")
            labels = [date.fromordinal(day).isoformat() for day in days.tolist()]
        else:
            materials = self.problem.materials
            labels = ["" if materials is None else materials[row] or "" for row in seen]
        return Holdout(
            measured=tested.measured[seen, 0].tolist(),
            predicted=np.exp(predicted[seen, 0]).tolist(),
            low=low[seen, 0].tolist(),
            high=high[seen, 0].tolist(),
            labels=labels,
        )
