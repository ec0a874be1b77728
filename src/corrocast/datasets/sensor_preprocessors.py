"""These preprocessors give a virtual sensor its columns. The probe is not among its cases."""

from itertools import pairwise
from typing import Any, ClassVar, cast

import numpy as np

from corrocast.config.spec import ProblemSpec
from corrocast.datasets.cases import WEEK, CircuitCases, Dataset
from corrocast.datasets.lags import fading_means, forward_filled
from corrocast.datasets.preprocessor import Preprocessor, log_rate
from corrocast.datasets.scaler import FEWEST_FOR_SKEW, zero_shift
from corrocast.domain.arrays import Floats, Ints, Mask
from corrocast.screening.indices import Indices

HALF_LIVES_DAYS = (1.0, 3.0, 9.0)  # The longest has faded to an eighth within the 28 days.
RECENT_DAYS = 1.5  # One short lag serves a kernel better than several, which blur its distances.
WEEKEND = [6, 0]  # These are the remainders of a Saturday's and a Sunday's ordinal.
NO_TRUE_ZERO = ("temperature", "ph", "orp")  # A ratio of two such values means nothing.
ROOT = 4  # The fourth root lies between the log and the rate itself.
HELD_CHANGES = 2  # A value that is read once a day and held changes no more often in its hours.
MOVING_SHARE = 0.1  # With fewer days that move, hours would only repeat the daily rows.


class Daily(Preprocessor[CircuitCases]):
    """The columns are the day's means, as the cooling-water paper has them."""

    logs: ClassVar[bool] = False

    def table(self, cases: CircuitCases) -> Floats:
        return forward_filled(cases.daily)[:, -1]


class Differenced(Preprocessor[CircuitCases]):
    """Adds the gaps between temperatures, which tell of heat load and of dew, and the indices."""

    pairs: list[tuple[int, int]]
    indices: Indices = Indices()

    @classmethod
    def learned_fields(cls, spec: ProblemSpec, train: Dataset) -> dict[str, Any]:
        sensors = list(spec.inputs.values())
        places = [place for place, sensor in enumerate(sensors) if sensor.kind == "temperature"]
        return {
            "pairs": [(a, b) for a, b in pairwise(places) if sensors[a].unit == sensors[b].unit],
            "indices": Indices.of(spec.inputs),
        }

    def widened(self, values: Floats) -> Floats:
        gaps = [values[..., [second]] - values[..., [first]] for first, second in self.pairs]
        # A late sample must not stop the indices from following the sensors that are still read.
        known = forward_filled(values) if self.indices.names else values
        return np.concatenate([values, *gaps, self.indices.derive(self.keys, known)], axis=-1)

    @property
    def families(self) -> list[int]:
        """Each lag is a family. The indices are one more, so that they can be dropped together."""
        measured = len(self.keys) + len(self.pairs)
        width, columns = measured + len(self.indices.names), range(len(self.scaler.centre))
        return [column // width if column % width < measured else -1 for column in columns]


class Lagged(Differenced):
    """The day's means come with their fading past, since films and deposits answer over days."""

    def table(self, cases: CircuitCases) -> Floats:
        daily = self.widened(cases.daily)
        past = fading_means(daily, HALF_LIVES_DAYS)[:, 0]
        return np.concatenate([forward_filled(daily)[:, -1], *past.transpose(1, 0, 2)], axis=1)


def _skew(values: Floats) -> float:
    centred = values - values.mean()
    return float(abs(np.mean(centred**3)) / centred.std() ** 3)


def _evener_as_log(column: Floats) -> bool:
    values = column[np.isfinite(column)]
    positive = values[values > 0]
    if len(positive) < max(FEWEST_FOR_SKEW, len(values) / 2) or values.min() < 0:
        return False
    if np.ptp(values) < 1e-9 * values.max():
        return False
    return _skew(np.log(values + zero_shift(values))) < _skew(values)


class Evened(Differenced):
    """A sensor's columns are shown as logs wherever that makes them less skewed, since amounts
    tend to act on a rate by their ratios. Columns of the calendar follow those of the sensors."""

    calendar: ClassVar[int]  # This counts the calendar's columns.

    amounts: list[int]  # These are the places of the sensors whose scale may have a true zero.

    @classmethod
    def learned_fields(cls, spec: ProblemSpec, train: Dataset) -> dict[str, Any]:
        kinds = [sensor.kind for sensor in spec.inputs.values()]
        amounts = [place for place, kind in enumerate(kinds) if kind not in NO_TRUE_ZERO]
        return super().learned_fields(spec, train) | {"amounts": amounts}

    def logged(self, table: Floats) -> Mask:
        width = len(self.keys) + len(self.pairs) + len(self.indices.names)
        logged = np.zeros(table.shape[1], bool)
        for place in range(table.shape[1] - self.calendar):
            logged[place] = place % width in self.amounts and _evener_as_log(table[:, place])
        return logged

    @property
    def families(self) -> list[int]:
        return super().families[: -self.calendar] + [-2] * self.calendar


class Recent(Evened):
    """The day's means come with one fading mean, and with the weekend, when a plant's load may
    differ. A forecast's plan has no hours, so none are read."""

    calendar: ClassVar[int] = len(WEEKEND)

    def table(self, cases: CircuitCases) -> Floats:
        daily = self.widened(cases.daily)
        past = fading_means(daily, (RECENT_DAYS,))[:, 0, 0]
        weekend = cases.day[:, None] % WEEK == WEEKEND
        return np.column_stack([forward_filled(daily)[:, -1], past, weekend])


def _moves_within_days(hours: Floats) -> bool:
    changes = (np.abs(np.diff(forward_filled(hours), axis=1)) > 0).sum(axis=1).max(axis=1)
    return bool(np.mean(changes > HELD_CHANGES) >= MOVING_SHARE)


class Hourly(Differenced):
    """Each hour is a row, averaged to the day afterwards, since a daily mean hides short upsets."""

    half_lives_hours: ClassVar[tuple[float, ...]] = (2.0,)
    half_lives_days: ClassVar[tuple[float, ...]] = ()

    @classmethod
    def suits(cls, spec: ProblemSpec, train: Dataset) -> bool:
        assert train.hourly_rate is not None
        sensors = cast(CircuitCases, train.cases).hourly[:, -24:]
        return _moves_within_days(sensors) and _moves_within_days(train.hourly_rate[:, :, None])

    def table(self, cases: CircuitCases) -> Floats:
        daily, hourly = self.widened(cases.daily), self.widened(cases.hourly)
        recent = fading_means(hourly, self.half_lives_hours, ends=24)
        layers = np.concatenate([forward_filled(hourly)[:, -24:, None], recent], axis=2)
        layers = np.where(np.isnan(layers), forward_filled(daily)[:, None, -1:], layers)
        if self.half_lives_days:
            past = fading_means(daily, self.half_lives_days).repeat(24, axis=1)
            layers = np.concatenate([layers, past], axis=2)
        return layers.reshape(len(cases) * 24, -1)

    @staticmethod
    def _watched(cases: CircuitCases) -> Mask:
        """Marks the hours with a reading, or all those of a day that has none."""
        watched = np.asarray(np.isfinite(cases.hourly[:, -24:]).any(axis=2))
        return np.asarray(watched | ~watched.any(axis=1, keepdims=True))

    def decode(self, output: Floats, cases: CircuitCases) -> Floats:
        rates = np.exp(output.reshape(-1, 24))
        day = np.mean(rates, axis=1, keepdims=True, where=self._watched(cases))
        return super().decode(np.log(day), cases)

    def training_rows(self, train: Dataset) -> tuple[Floats, Floats, Ints]:
        assert train.hourly_rate is not None
        cases = cast(CircuitCases, train.cases)
        rows = np.flatnonzero(np.isfinite(train.hourly_rate) & self._watched(cases))
        rates = log_rate(train.hourly_rate.reshape(-1, 1)[rows], self.floor)
        return self.encode(cases)[rows], rates, rows // 24


class DailyOnly(Lagged):
    """A model on these columns enters only where the hourly ones cannot."""

    @classmethod
    def suits(cls, spec: ProblemSpec, train: Dataset) -> bool:
        return not Hourly.suits(spec, train)


class HourlyRecent(Hourly):
    half_lives_hours: ClassVar[tuple[float, ...]] = (2.0, 12.0)
    half_lives_days: ClassVar[tuple[float, ...]] = (3.0,)


class HourlyClocked(Evened, HourlyRecent):
    """The time of day and the weekend stand in for the sun and the shifts that no sensor reads."""

    calendar: ClassVar[int] = 3

    def table(self, cases: CircuitCases) -> Floats:
        angle = np.tile(np.arange(24), len(cases)) * np.pi / 12
        weekend = np.isin(cases.day % WEEK, WEEKEND).repeat(24)
        return np.column_stack([super().table(cases), np.sin(angle), np.cos(angle), weekend])


class HourlyLagged(HourlyRecent):
    half_lives_days: ClassVar[tuple[float, ...]] = (0.1, *HALF_LIVES_DAYS)  # 0.1 is the day.


class HourlyRoots(HourlyLagged):
    """The model learns the rate's fourth root instead of its log, so that the hours which make up
    most of a day's loss count for more than those near the probe's floor."""

    def training_rows(self, train: Dataset) -> tuple[Floats, Floats, Ints]:
        x, y, case = super().training_rows(train)
        return x, ROOT * np.exp((y - self.bounds[1]) / ROOT), case

    def decode(self, output: Floats, cases: CircuitCases) -> Floats:
        logs = ROOT * np.log(np.maximum(output / ROOT, 1e-9)) + self.bounds[1]
        return super().decode(np.maximum(logs, self.bounds[0]), cases)
