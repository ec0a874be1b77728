"""A circuit's sensors as columns. The probe is not among a virtual sensor's cases at all."""

from dataclasses import replace
from itertools import pairwise
from typing import Any, ClassVar, cast

import numpy as np

from corrocast.config.spec import ProblemSpec
from corrocast.datasets.cases import Labelled, Windows
from corrocast.datasets.lags import fading_means, held
from corrocast.datasets.preprocessor import Lesson, View, log_rate
from corrocast.domain.arrays import Floats, Mask

HALF_LIVES_DAYS = (1.0, 3.0, 9.0)
ROOT = 4


class Daily(View[Windows]):
    """The day's means, as the cooling-water paper has them."""

    logs: ClassVar[bool] = False

    def table(self, cases: Windows) -> Floats:
        return held(cases.daily)[:, -1]


class Differenced(View[Windows]):
    """Adds the gaps between temperatures, which tell of heat load and of dew."""

    pairs: list[tuple[int, int]]

    @classmethod
    def facts(cls, spec: ProblemSpec, train: Labelled) -> dict[str, Any]:
        sensors = list(spec.inputs.values())
        places = [place for place, sensor in enumerate(sensors) if sensor.kind == "temperature"]
        return {
            "pairs": [(a, b) for a, b in pairwise(places) if sensors[a].unit == sensors[b].unit]
        }

    def widened(self, values: Floats) -> Floats:
        gaps = [values[..., [second]] - values[..., [first]] for first, second in self.pairs]
        return np.concatenate([values, *gaps], axis=-1)

    @property
    def families(self) -> list[int]:
        width = len(self.keys) + len(self.pairs)
        return [column // width for column in range(len(self.scaler.centre))]


class Lagged(Differenced):
    """The day's means and their fading past, since films and deposits answer over days."""

    def table(self, cases: Windows) -> Floats:
        daily = self.widened(cases.daily)
        past = fading_means(daily, HALF_LIVES_DAYS)[:, 0]
        return np.concatenate([held(daily)[:, -1], *past.transpose(1, 0, 2)], axis=1)


def _moves_within_days(hours: Floats) -> bool:
    """A value that is read once a day and held changes at most twice in the day's hours."""
    changes = (np.abs(np.diff(held(hours), axis=1)) > 0).sum(axis=1).max(axis=1)
    return bool(np.mean(changes > 2) >= 0.1)


class Hourly(Differenced):
    """A row an hour, averaged to the day afterwards: a daily mean hides the two hours that bite."""

    half_lives_hours: ClassVar[tuple[float, ...]] = (2.0,)
    half_lives_days: ClassVar[tuple[float, ...]] = ()

    @classmethod
    def suits(cls, spec: ProblemSpec, train: Labelled) -> bool:
        assert train.detail is not None
        sensors = cast(Windows, train.cases).hourly[:, -24:]
        return _moves_within_days(sensors) and _moves_within_days(train.detail[:, :, None])

    def table(self, cases: Windows) -> Floats:
        daily, hourly = self.widened(cases.daily), self.widened(cases.hourly)
        recent = fading_means(hourly, self.half_lives_hours, ends=24)
        layers = np.concatenate([held(hourly)[:, -24:, None], recent], axis=2)
        layers = np.where(np.isnan(layers), held(daily)[:, None, -1:], layers)
        if self.half_lives_days:
            past = fading_means(daily, self.half_lives_days).repeat(24, axis=1)
            layers = np.concatenate([layers, past], axis=2)
        return layers.reshape(len(cases) * 24, -1)

    @staticmethod
    def _watched(cases: Windows) -> Mask:
        """The hours with a reading, or all of a day that has none."""
        watched = np.asarray(np.isfinite(cases.hourly[:, -24:]).any(axis=2))
        return np.asarray(watched | ~watched.any(axis=1, keepdims=True))

    def decode(self, output: Floats, cases: Windows) -> Floats:
        rates = np.exp(output.reshape(-1, 24))
        day = np.mean(rates, axis=1, keepdims=True, where=self._watched(cases))
        return super().decode(np.log(day), cases)

    def lesson(self, train: Labelled) -> Lesson:
        assert train.detail is not None
        cases = cast(Windows, train.cases)
        rows = np.flatnonzero(np.isfinite(train.detail) & self._watched(cases))
        rates = log_rate(train.detail.reshape(-1, 1)[rows], self.floor)
        return Lesson(self.encode(cases)[rows], rates, rows // 24)


class HourlyRecent(Hourly):
    half_lives_hours: ClassVar[tuple[float, ...]] = (2.0, 12.0)
    half_lives_days: ClassVar[tuple[float, ...]] = (3.0,)


class HourlyLagged(HourlyRecent):
    half_lives_days: ClassVar[tuple[float, ...]] = (0.1, *HALF_LIVES_DAYS)  # 0.1: the day itself


class HourlyRoots(HourlyLagged):
    """The model learns the rate's fourth root instead of its log, so that the hours which make up
    most of a day's loss count for more than those near the probe's floor."""

    def lesson(self, train: Labelled) -> Lesson:
        lesson = super().lesson(train)
        return replace(lesson, y=ROOT * np.exp((lesson.y - self.bounds[1]) / ROOT))

    def decode(self, output: Floats, cases: Windows) -> Floats:
        logs = ROOT * np.log(np.maximum(output / ROOT, 1e-9)) + self.bounds[1]
        return super().decode(np.maximum(logs, self.bounds[0]), cases)
