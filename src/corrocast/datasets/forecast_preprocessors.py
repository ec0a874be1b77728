"""A circuit's last weeks as columns. The probe is the last key of a forecast's cases."""

from dataclasses import replace
from typing import Any, ClassVar, cast

import numpy as np

from corrocast.config.spec import HORIZON_DAYS, ProblemSpec
from corrocast.datasets.cases import WEEK, Labelled, Windows
from corrocast.datasets.lags import fading_means, fading_medians, held, medians
from corrocast.datasets.preprocessor import Lesson, View, log_rate, rate_floor
from corrocast.domain.arrays import Floats, Ints
from corrocast.domain.history import WINDOW_DAYS

DEAD_AFTER_DAYS = 3  # without a reading; from then on even persistence takes the virtual sensor
EPOCH = 719_163  # the ordinal of 1 January 1970
LEVEL, WEEKDAY, LEAD = range(3)  # the families of `Levels`


def silent_days(cases: Windows) -> Ints:
    """Days since the probe's last value; 28 when the window has none."""
    seen = np.isfinite(cases.daily[:, ::-1, -1])
    return np.where(seen.any(axis=1), seen.argmax(axis=1), WINDOW_DAYS)


class Ahead(View[Windows]):
    def logs_of_rate(self, cases: Windows) -> Floats:
        """(cases, 28 days): the probe, or the virtual sensor where the probe is silent."""
        probe = cases.daily[:, :, -1]
        if cases.virtual is not None:
            probe = np.where(np.isnan(probe), cases.virtual, probe)
        return log_rate(probe, self.floor)

    def with_logs(self, cases: Windows) -> Floats:
        return np.concatenate(
            [cases.daily[:, :, :-1], self.logs_of_rate(cases)[:, :, None]], axis=2
        )

    def decode(self, output: Floats, cases: Windows) -> Floats:
        """A rate that the probe has just shown is possible, whatever training saw."""
        shown = self.logs_of_rate(cases)
        low = np.fmin.reduce(shown, axis=1, keepdims=True, initial=self.bounds[0])
        high = np.fmax.reduce(shown, axis=1, keepdims=True, initial=self.bounds[1])
        return np.asarray(np.minimum(np.maximum(output, low), high))


class LastRate(Ahead):
    """One column: the newest ln(rate), unscaled."""

    def table(self, cases: Windows) -> Floats:
        newest = np.where(silent_days(cases) < DEAD_AFTER_DAYS, silent_days(cases), 0)
        return np.take_along_axis(self.logs_of_rate(cases)[:, ::-1], newest[:, None], axis=1)

    def encode(self, cases: Windows) -> Floats:
        return self.table(cases)


def _calendar(days: Ints) -> Floats:
    """Sine and cosine of the weekday, the day of the year and the season."""
    dates = (days - EPOCH).astype("datetime64[D]")
    of_year = (dates - dates.astype("datetime64[Y]")).astype(float)
    season = (dates.astype("datetime64[M]").astype(int) + 1) % 12 // 3
    turns = 2 * np.pi * np.stack([days % WEEK / WEEK, of_year / 365.25, season / 4], axis=-1)
    return np.stack([np.sin(turns), np.cos(turns)], axis=-1).reshape(*days.shape, 6)


class LastWeek(Ahead):
    """Seven days of the sensors, the calendar and ln(rate), as the cooling-water paper has them."""

    logs: ClassVar[bool] = False

    def table(self, cases: Windows) -> Floats:
        return held(self.with_logs(cases))[:, -WEEK:]

    @staticmethod
    def _dated(scaled: Floats, last_day: Ints) -> Floats:
        calendar = _calendar(last_day[:, None] + np.arange(1 - WEEK, 1))
        return np.concatenate([scaled[:, :, :-1], calendar, scaled[:, :, -1:]], axis=2)

    def encode(self, cases: Windows) -> Floats:
        return self._dated(super().encode(cases), cases.day)

    def lesson(self, train: Labelled) -> Lesson:
        assert train.detail is not None
        lesson = super().lesson(train)
        future = np.concatenate([train.detail[:, :, :-1], lesson.y[:, :, None]], axis=2)
        days = cast(Windows, train.cases).day + HORIZON_DAYS
        return replace(
            lesson,
            future=self._dated(self.scaler.standardise(future), days),
            anchor=(self.scaler.centre[-1], 1 / (self.scaler.gain[-1] or 1)),
        )


class Levels(Ahead):
    """Levels of ln(rate), then what may lead it, standardised.

    The levels are the newest, two fading means, three fading medians, the long run, and the
    median of each weekday ahead.
    """

    logs: ClassVar[bool] = False

    long_run: float  # the median in training

    @classmethod
    def facts(cls, spec: ProblemSpec, train: Labelled) -> dict[str, Any]:
        measured = train.measured[np.isfinite(train.measured)]
        return {"long_run": np.median(log_rate(measured, rate_floor(measured)))}

    def table(self, cases: Windows) -> Floats:
        """How each input has moved: over the evening, the last days and the last weeks."""
        daily = self.with_logs(cases)
        today = held(daily)[:, -1]
        short, middle, long = fading_means(daily, (1.0, 3.0, 9.0))[:, 0].transpose(1, 0, 2)
        evening = fading_means(cases.hourly[:, -24:], (3.0,))[:, 0, 0]
        evening[:, -1] = log_rate(evening[:, -1], self.floor)
        return np.concatenate(
            [evening - today, today - short, short - middle, middle - long], axis=1
        )

    def encode(self, cases: Windows) -> Floats:
        rates = self.logs_of_rate(cases)
        typical = fading_medians(rates, (1.5, 4.0, 12.0))
        weekdays = medians(rates.reshape(len(cases), -1, WEEK))
        levels = [
            rates[:, -1:],
            fading_means(rates[:, :, None], (2.0, 7.0))[:, 0, :, 0],
            typical,
            np.full((len(cases), 1), self.long_run),
            np.where(np.isnan(weekdays), typical[:, -1:], weekdays),
        ]
        return np.concatenate([*levels, super().encode(cases)], axis=1)

    @property
    def families(self) -> list[int]:
        return [LEVEL] * 7 + [WEEKDAY] * WEEK + [LEAD] * len(self.scaler.centre)
