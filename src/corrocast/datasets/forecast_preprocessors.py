"""These preprocessors turn a circuit's last weeks, with its probe, into a forecast's columns."""

from dataclasses import replace
from typing import Any, ClassVar, cast

import numpy as np

from corrocast.config.spec import HORIZON_DAYS, ProblemSpec
from corrocast.datasets.cases import WEEK, CircuitCases, Dataset
from corrocast.datasets.forecast_filter import project, trained_odds
from corrocast.datasets.forecast_weekdays import by_weekday, weekday_profile
from corrocast.datasets.lags import fading_means, fading_medians, forward_filled, medians
from corrocast.datasets.preprocessor import Preprocessor, log_rate, rate_floor
from corrocast.datasets.training_data import RateColumn, TrainingData
from corrocast.domain.arrays import Floats, Ints
from corrocast.domain.history import RATE, WINDOW_DAYS

DEAD_AFTER_DAYS = 3  # After so long a silence, even persistence takes the virtual sensor's rate.
EPOCH = 719_163  # This is the ordinal of 1 January 1970.
CALENDAR_COLUMNS = 6
PROJECTION, LEAD = range(2)  # These are the families of the columns of `Projections`.
MEDIAN_HALF_LIVES_DAYS = (1.5, 4.0, 12.0)
# The last hours, the evening and the whole day are fading means with these half-lives.
HALF_LIVES_HOURS = (1.5, 6.0, 1000.0)
# Each of them is held against the next, and the last against the log of the day's mean, which a
# spike lifts. The gaps move the day's level by these shares.
HOURS_WEIGHTS = (0.25, 1.1, 0.3)


def silent_days(cases: CircuitCases) -> Ints:
    """Counts the days since the probe's last value, which are 28 if it has none."""
    seen = np.isfinite(cases.probe[:, ::-1])
    return np.where(seen.any(axis=1), seen.argmax(axis=1), WINDOW_DAYS)


class ForecastPreprocessor(Preprocessor[CircuitCases]):
    logs: ClassVar[bool] = False

    def logs_of_rate(self, cases: CircuitCases) -> Floats:
        """Gives ln(rate) by case and day, from the virtual sensor where the probe is silent."""
        probe = cases.probe
        if cases.virtual is not None:
            probe = np.where(np.isnan(probe), cases.virtual, probe)
        return log_rate(probe, self.floor)

    def with_rate(self, columns: Floats, rates: Floats) -> Floats:
        """Gives a copy of these columns, one for each key, with `rates` in that of the probe."""
        columns = columns.copy()
        columns[..., self.keys.index(RATE)] = rates
        return columns

    def decode(self, output: Floats, cases: CircuitCases) -> Floats:
        """A rate that the probe has just shown is possible, whatever training saw."""
        shown = self.logs_of_rate(cases)
        low = np.fmin.reduce(shown, axis=1, keepdims=True, initial=self.bounds[0])
        high = np.fmax.reduce(shown, axis=1, keepdims=True, initial=self.bounds[1])
        return np.asarray(np.minimum(np.maximum(output, low), high))


class LastRate(ForecastPreprocessor):
    """The only column is the newest ln(rate), unscaled."""

    def table(self, cases: CircuitCases) -> Floats:
        newest = np.where(silent_days(cases) < DEAD_AFTER_DAYS, silent_days(cases), 0)
        return np.take_along_axis(self.logs_of_rate(cases)[:, ::-1], newest[:, None], axis=1)

    def encode(self, cases: CircuitCases) -> Floats:
        return self.table(cases)


def _calendar(days: Ints) -> Floats:
    """Gives the sine and cosine of the weekday, the day of the year and the season."""
    dates = (days - EPOCH).astype("datetime64[D]")
    of_year = (dates - dates.astype("datetime64[Y]")).astype(float)
    season = (dates.astype("datetime64[M]").astype(int) + 1) % 12 // 3
    turns = 2 * np.pi * np.stack([days % WEEK / WEEK, of_year / 365.25, season / 4], axis=-1)
    return np.stack([np.sin(turns), np.cos(turns)], axis=-1).reshape(*days.shape, CALENDAR_COLUMNS)


class LastWeek(ForecastPreprocessor):
    """A row is seven days of sensors, calendar and ln(rate), as in the cooling-water paper."""

    def table(self, cases: CircuitCases) -> Floats:
        return forward_filled(self.with_rate(cases.daily, self.logs_of_rate(cases)))[:, -WEEK:]

    def _dated(self, scaled: Floats, last_day: Ints) -> Floats:
        calendar = _calendar(last_day[:, None] + np.arange(1 - WEEK, 1))
        probe = self.keys.index(RATE)
        return np.concatenate([np.delete(scaled, probe, 2), calendar, scaled[..., [probe]]], axis=2)

    def encode(self, cases: CircuitCases) -> Floats:
        return self._dated(super().encode(cases), cases.day)

    def training_data(self, spec: ProblemSpec, train: Dataset) -> TrainingData:
        assert train.future is not None
        data, probe = super().training_data(spec, train), self.keys.index(RATE)
        future = self.scaler.standardise(self.with_rate(train.future, data.y))
        future = self._dated(future, cast(CircuitCases, train.cases).day + HORIZON_DAYS)
        centre, scale = self.scaler.centre[probe], 1 / (self.scaler.gain[probe] or 1)
        column = RateColumn(len(self.keys) - 1 + CALENDAR_COLUMNS, centre, scale)
        return replace(data, future=future.astype(np.float32), rate_column=column)


class Leads(ForecastPreprocessor):
    """The columns are the standardised moves that may lead the rate."""

    long_run: float  # This is the median ln(rate) in training.

    def table(self, cases: CircuitCases) -> Floats:
        """Gives how each input has moved over the evening, the last days and the last weeks."""
        daily = self.with_rate(cases.daily, self.logs_of_rate(cases))
        today = forward_filled(daily)[:, -1]
        short, middle, long = fading_means(daily, (1.0, 3.0, 9.0))[:, 0].transpose(1, 0, 2)
        evening = fading_means(cases.hourly[:, -24:], (3.0,))[:, 0, 0]
        evening = self.with_rate(evening, log_rate(evening[:, self.keys.index(RATE)], self.floor))
        return np.concatenate(
            [evening - today, today - short, short - middle, middle - long], axis=1
        )


class Levels(Leads):
    """Champions of earlier releases have levels of ln(rate) before the leads.

    The levels are the newest, two fading means, three fading medians, the long run, and the
    median of each weekday ahead.
    """

    def encode(self, cases: CircuitCases) -> Floats:
        rates = self.logs_of_rate(cases)
        typical = fading_medians(rates, MEDIAN_HALF_LIVES_DAYS)
        weekdays = medians(rates.reshape(len(cases), -1, WEEK))
        levels = [
            rates[:, -1:],
            fading_means(rates[:, :, None], (2.0, 7.0))[:, 0, :, 0],
            typical,
            np.full((len(cases), 1), self.long_run),
            np.where(np.isnan(weekdays), typical[:, -1:], weekdays),
        ]
        return np.concatenate([*levels, super().encode(cases)], axis=1)


def _last_hours(cases: CircuitCases, floor: float) -> Floats:
    """Gives how far the probe's ln(rate) ended the day above the day's own."""
    hours = log_rate(cases.hourly[:, -24:, [cases.keys.index(RATE)]], floor)
    means = fading_means(hours, HALF_LIVES_HOURS)[:, 0, :, 0]
    return np.asarray(-np.diff(means, append=log_rate(cases.probe[:, -1:], floor)) @ HOURS_WEIGHTS)


class Projections(Leads):
    """Four projections of ln(rate) come before the leads, each with a column for every day ahead.

    They are the filters' and three fading medians. All follow the weekdays and the last hours.
    """

    weekdays: list[float]
    usual_evening: float  # A daily cycle ends every day this far from its mean.
    odds: list[float] = [0]  # These are the filters' log odds from training.

    @classmethod
    def learned_fields(cls, spec: ProblemSpec, train: Dataset) -> dict[str, Any]:
        cases, floor = cast(CircuitCases, train.cases), rate_floor(train.measured)
        rates, coming = log_rate(cases.probe, floor), log_rate(train.measured, floor)
        long_run, weekdays = np.nanmedian(coming), weekday_profile(rates, cases.day)
        past, ahead = by_weekday(long_run + weekdays, cases.day)
        return {
            "long_run": long_run,
            "weekdays": weekdays.tolist(),
            "odds": trained_odds(rates - past, np.isfinite(rates), coming - ahead)
            .round(3)
            .tolist(),
            "usual_evening": np.nan_to_num(medians(_last_hours(cases, floor)[None])[0]),
        }

    def encode(self, cases: CircuitCases) -> Floats:
        past, ahead = by_weekday(self.long_run + np.array(self.weekdays), cases.day)
        departures = self.logs_of_rate(cases) - past
        filtered, kept = project(departures, np.isfinite(cases.probe), self.odds)
        typical = np.nan_to_num(fading_medians(departures, MEDIAN_HALF_LIVES_DAYS))
        evening = np.nan_to_num(_last_hours(cases, self.floor) - self.usual_evening)
        ahead = ahead + kept * evening[:, None]
        projections = [ahead + own for own in (filtered, *typical.T[:, :, None])]
        return np.concatenate([*projections, super().encode(cases)], axis=1)

    @property
    def families(self) -> list[int]:
        projections = (1 + len(MEDIAN_HALF_LIVES_DAYS)) * HORIZON_DAYS
        return [PROJECTION] * projections + [LEAD] * len(self.scaler.centre)
